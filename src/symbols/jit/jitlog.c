#include "symbols/jit/jitlog.h"

static const struct jitlog_format *const formats[JITLOG_KINDS] = {
    [JITLOG_SNAPSHOT] = &jitlog_snapshot,
    [JITLOG_PERF_MAP] = &jitlog_perf_map,
    [JITLOG_V8] = &jitlog_v8,
    [JITLOG_DUMP] = &jitlog_dump,
};

const char *jitlog_name(enum jitlog_kind kind)
{
    return formats[kind]->name;
}

const char *jitlog_summary(enum jitlog_kind kind)
{
    return formats[kind]->summary;
}

enum jitlog_kind jitlog_detect(struct span head, enum probe *certainty)
{
    enum jitlog_kind best = JITLOG_SNAPSHOT;

    *certainty = PROBE_NO;
    for (enum jitlog_kind kind = 0; kind < JITLOG_KINDS; kind++) {
        enum probe answer = formats[kind]->probe(head);

        if (answer > *certainty) {
            *certainty = answer;
            best = kind;
        }
    }
    return best;
}

int64_t jitlog_pid_in_name(const char *path)
{
    struct span name = span_basename(span_of(path)), digits = {0};
    uint64_t pid;

    if (span_strip_prefix(&name, "perf-")) {
        digits = span_field(&name, '.');
    } else if (span_strip_prefix(&name, "isolate-")) {
        span_field(&name, '-');
        digits = span_field(&name, '-');
    }
    return span_to_u64(digits, &pid) && pid <= INT32_MAX ? (int64_t)pid : -1;
}

struct jitlog *jitlog_read(enum jitlog_kind kind, struct input *in, uint64_t max_size,
                           struct warnings *warnings, struct error *err)
{
    struct span content;

    if (!input_peek_all(in, max_size, &content)) {
        *err = in->error;
        error_locate(err, "%s", in->name);
        input_close(in);
        return NULL;
    }
    if (in->state == INPUT_DAMAGED)
        warnings_add(warnings, WARN_DAMAGE, in->name, 0, "%s; later code has no names",
                     in->error.text);

    struct jitlog *log = NEW(struct jitlog);
    *log = (struct jitlog){
        .kind = kind, .name = in->name, .pid = jitlog_pid_in_name(in->name), .in = in};
    formats[kind]->parse(log, content, warnings);
    return log;
}

void jitlog_free(struct jitlog *log)
{
    if (!log)
        return;
    vec_free(&log->codes);
    vec_free(&log->steps);
    vec_free(&log->lines);
    input_close(log->in);
    free(log);
}

void jitlog_create(struct jitlog *log, struct jit_code code, uint64_t time)
{
    vec_push(&log->steps, (struct jit_step){.action = STEP_CREATE,
                                            .id = (uint32_t)log->codes.len,
                                            .address = code.start,
                                            .time = time});
    vec_push(&log->codes, code);
}

const struct jit_line *jitlog_line(const struct jitlog *log, const struct jit_code *code,
                                   uint64_t offset)
{
    size_t low = 0, high = code->line_count;

    while (low < high) {
        size_t middle = (low + high) / 2;

        if (log->lines.at[code->first_line + middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &log->lines.at[code->first_line + low - 1] : NULL;
}
