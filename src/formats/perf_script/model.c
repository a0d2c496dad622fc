/* Threads, metrics and locations from the records of `perf script`. */
#include "formats/perf_script/model.h"

/* Each metric is a column as long as the capture. */
enum { MOST_EVENTS = 256 };

struct script_weight {
    uint32_t sample, event;
    int64_t period;
};

static uint32_t thread_of(struct script_model *m, const struct script_header *header)
{
    struct builder *b = m->ld->builder;
    uint32_t name = builder_text(b, header->command);
    uint32_t *named = idmap_slot(&m->commands, name);
    uint32_t thread;

    if (header->tid != NO_NUMBER)
        thread = builder_thread(b, header->pid, header->tid);
    else
        thread = *named != NO_ID ? *named : builder_add_thread(b, NO_NUMBER, NO_NUMBER);
    if (*named == NO_ID)
        *named = thread;
    if (!m->threads.len || thread > vec_last(&m->threads))
        vec_push(&m->threads, thread);
    if (header->pid != NO_NUMBER && header->pid == header->tid)
        *idmap_slot(&m->processes, (uint64_t)header->pid) = name;
    builder_edit_thread(b, thread)->name = name; /* the latest, since threads rename themselves */
    return thread;
}

static uint32_t add_event(struct script_model *m, const struct script_header *header)
{
    struct span name = header->event;
    bool has_period = header->period != NO_NUMBER;
    struct perf_metric event = {.is_wait = span_starts(name, PERF_OFF_CPU), .has_samples = true};

    event.is_time = has_period && (event.is_wait || span_starts(name, "cpu-clock") ||
                                   span_starts(name, "task-clock"));
    if (name.len || has_period)
        event.name = name.len ? arena_copy(&m->arena, name) : "period";
    vec_push(&m->metrics.events, event);
    return (uint32_t)m->metrics.events.len - 1;
}

static uint32_t event_of(struct script_model *m, const struct script_header *header)
{
    struct digest key = hash_digest(header->event);
    uint32_t event = memo_get(&m->events, key);

    if (event == NO_ID && m->events.len == MOST_EVENTS) {
        load_skip(m->ld, "skipped a record of '%.*s': more events than the limit of %d",
                  SPAN_BRIEF(header->event), MOST_EVENTS);
    } else if (event == NO_ID) {
        event = add_event(m, header);
        *memo_slot(&m->events, key) = event;
    }
    return event;
}

struct script_sample script_model_sample(struct script_model *m, const struct script_header *header)
{
    struct script_sample sample = {
        .event = NO_ID,
        .time = header->time,
        .period = header->period == NO_NUMBER ? 1 : header->period,
    };

    if (span_starts(header->event, "PERF_RECORD_LOST"))
        load_notice(m->ld, "perf lost records while recording; perf record -m gives it more room");
    if (!span_starts(header->event, "PERF_RECORD_"))
        sample.event = event_of(m, header);
    if (sample.event != NO_ID)
        sample.thread = thread_of(m, header);
    m->summed_waits += header->has_time_field && header->time == NO_TIME;
    return sample;
}

void script_model_add(struct script_model *m, const struct script_sample *sample, uint32_t stack)
{
    struct builder *b = m->ld->builder;
    const struct perf_metric *event = &m->metrics.events.at[sample->event];
    uint32_t row = builder_sample(b, stack, sample->thread, event->is_wait ? SAMPLE_BLOCKED : 0);
    int64_t duration = event->is_wait && event->is_time ? sample->period : 0;

    if (sample->time != NO_TIME) /* a wait is reported as it ends */
        builder_time(b, row, sample->time - duration, duration);
    vec_push(&m->weights, (struct script_weight){
                              .sample = row, .event = sample->event, .period = sample->period});
}

bool script_model_weigh(struct script_model *m)
{
    perf_metrics_add(&m->metrics, m->ld->builder);
    for (size_t i = 0; i < m->weights.len; i++) {
        const struct script_weight *weight = &m->weights.at[i];

        if (!perf_metrics_weigh(&m->metrics, m->ld, weight->sample, weight->event, weight->period))
            return false;
    }
    return true;
}

static uint8_t flags_of(struct script_model *m, uint32_t mapping, struct span path)
{
    uint32_t *flags = idmap_slot(&m->module_kind, mapping);

    if (*flags == NO_ID) {
        *flags = frame_syntax_module_flags(path);
        vec_push(&m->mappings, mapping);
    }
    return (uint8_t)*flags;
}

/* Takes a frame's line, and its source row if one follows. Those keep their indent. */
static struct script_frame take_frame(struct span *text, struct frame_text *named)
{
    struct script_frame frame;

    script_frame(span_field(text, '\n'), &frame);
    *named = (struct frame_text){.name = frame.symbol, .flags = FRAME_SYMBOL};
    while (span_starts(*text, " "))
        script_source(span_field(text, '\n'), named);
    return frame;
}

/* A V8 name tells where its function is defined, and the source row only which line was running. */
static void add_generated(frame_text_vec *frames, struct frame_text named)
{
    size_t innermost = frames->len;

    frame_syntax_add_generated(frames, (struct frame_text){.name = named.name});

    struct frame_text *frame = &frames->at[innermost];
    if (!frame->file.len)
        frame->flags |= FRAME_SYMBOL;
    if (named.file.len) {
        frame->line_file = named.file;
        frame->line = named.line;
    }
}

uint32_t script_model_location(void *model, struct span text, uint8_t flags)
{
    struct script_model *m = model;
    struct builder *b = m->ld->builder;
    struct frame_text named;
    struct script_frame frame = take_frame(&text, &named);
    uint64_t address = frame.address;

    for (m->frames.len = 0; text.len; frame = take_frame(&text, &named))
        vec_push(&m->frames, named);
    if (span_is(frame.module, "inlined")) /* into a caller that was not unwound */
        frame.module.len = 0;

    uint32_t mapping = builder_mapping(b, frame.module);
    flags |= flags_of(m, mapping, frame.module);
    /* Where in its page a symbol starts is the same in every process, wherever that loaded it. */
    if (frame.into_symbol != NO_ID)
        named.start = (frame.address - frame.into_symbol - 1) % 4096 + 1;
    if (flags & FRAME_JIT)
        add_generated(&m->frames, named);
    else
        vec_push(&m->frames, named);
    for (size_t i = 0; i < m->frames.len; i++)
        m->frames.at[i].flags |= flags;
    if (!flags && span_is(frame.symbol, "main") && !frame_syntax_is_library(frame.module))
        builder_set_main(b, mapping);

    if (frame.symbol.len == 0) /* then its address is its name */
        address = frame.address;

    uint32_t location = frame_syntax_location(b, mapping, address, &m->frames);
    if (address == frame.address && frame.symbol.len)
        builder_edit_location(b, location)->into_symbol = frame.into_symbol;
    return location;
}

void script_model_comment(struct script_model *m, struct span line)
{
    static const char *const facts[] = {"captured on", "hostname", "os release",    "perf version",
                                        "arch",        "cpudesc",  "nrcpus online", "cmdline"};
    struct span name, value;

    if (!span_split(span_from(line, 1), ':', &name, &value))
        return;
    value = span_trim(value);
    for (size_t i = 0; i < ARRAY_LEN(facts); i++)
        if (span_is(span_trim(name), facts[i]))
            builder_fact(m->ld->builder, facts[i], "%.*s", (int)value.len, value.at);
}

/* A command starts as the first 15 bytes of its program's name. */
static void find_programs(struct script_model *m)
{
    struct builder *b = m->ld->builder;

    for (size_t i = 0; i < m->mappings.len; i++) {
        uint32_t mapping = m->mappings.at[i];
        const char *name = builder_module_name(b, builder_edit_mapping(b, mapping)->module);

        if (idmap_get(&m->module_kind, mapping) == 0 &&
            idmap_get(&m->commands, builder_text(b, span_head(span_of(name), 15))) != NO_ID)
            builder_set_main(b, mapping);
    }
}

static void name_processes(struct script_model *m)
{
    for (size_t i = 0; i < m->threads.len; i++) {
        struct thread *thread = builder_edit_thread(m->ld->builder, m->threads.at[i]);
        uint32_t name = idmap_get(&m->processes, (uint64_t)thread->pid);

        if (name != NO_ID)
            thread->process = name;
    }
}

void script_model_finish(struct script_model *m)
{
    struct capture *capture = builder_capture(m->ld->builder);

    capture->advice[LACK_CHAINS] =
        "Record with perf record -g, or --call-graph dwarf where there are no frame pointers.";
    capture->advice[LACK_THREAD_IDS] = "Print it with perf script -F +pid,+tid.";
    capture->advice[LACK_TIMES] = "Record with perf record -T, and print with -F +time.";
    capture->advice[LACK_BLOCKED] =
        "CPU events do not sample waiting threads; perf record -e sched:sched_switch -g shows "
        "where they wait.";
    perf_metrics_advise(&m->metrics, m->ld->builder, m->summed_waits);
    find_programs(m);
    name_processes(m);
    memo_free(&m->events);
    idmap_free(&m->commands);
    idmap_free(&m->processes);
    idmap_free(&m->module_kind);
    vec_free(&m->mappings);
    vec_free(&m->threads);
    vec_free(&m->frames);
    vec_free(&m->metrics.events);
    vec_free(&m->weights);
    arena_free(&m->arena);
}
