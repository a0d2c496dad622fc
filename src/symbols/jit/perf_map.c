/* Perf maps: "START SIZE NAME" on each line, in order of creation. */
#include "symbols/jit/jitlog.h"

static bool parse_line(struct span line, struct jit_code *code)
{
    *code = (struct jit_code){0};
    if (!span_to_hex(span_word(&line), &code->start) || !span_to_hex(span_word(&line), &code->size))
        return false;
    code->name = span_trim(line);
    return code->name.len > 0;
}

/* nm's letters b and d pass for sizes, so its lists are told by their functions: "T main". */
static bool is_from_nm(struct span line)
{
    struct span address = span_word(&line), type = span_word(&line);

    if (type.len == address.len)
        type = span_word(&line);
    return (span_is(type, "T") || span_is(type, "t")) && span_trim(line).len;
}

static enum probe probe_map(struct span head)
{
    size_t good = 0, bad = 0;

    while (head.len) {
        struct span line = span_trim(span_field(&head, '\n'));
        struct jit_code code;

        if (is_from_nm(line))
            return PROBE_NO;
        /* No code lies in the first page, but a line of three small numbers might say so. */
        if (parse_line(line, &code) && code.start >= 0x1000)
            good++;
        else
            bad += line.len > 0;
    }
    return good > bad ? PROBE_LIKELY : good && good == bad ? PROBE_MAYBE : PROBE_NO;
}

static void parse_map(struct jitlog *log, struct span content, struct warnings *warnings)
{
    for (uint64_t number = 1; content.len; number++) {
        struct span line = span_trim(span_field(&content, '\n'));
        struct jit_code code;

        if (!memchr(line.at, '\0', line.len) && parse_line(line, &code))
            jitlog_create(log, code, 0);
        else if (line.len && log->codes.len) /* above the first entry, it is a banner */
            warnings_add(warnings, WARN_DAMAGE, log->name, number,
                         "expected a start and a size in hex, and a name");
    }
}

const struct jitlog_format jitlog_perf_map = {
    .name = "perf-map", .summary = "perf map of JIT code", .probe = probe_map, .parse = parse_map};
