/* Threads, metrics and locations from the records of `perf script`. */
#include "formats/perf_script/model.h"

/* Each metric is a column as long as the capture. */
enum { MOST_EVENTS = 256 };

void script_model_init(struct script_model *m, struct load *ld)
{
    *m = (struct script_model){.ld = ld, .ledger.ld = ld, .timelines.ledger = &m->ledger};
}

static struct perf_source source_of(struct script_model *m, const struct script_header *header)
{
    struct builder *b = m->ld->builder;
    uint32_t name = builder_text(b, header->command);
    uint32_t *named = idmap_slot(&m->commands, name);
    uint32_t thread, process = NO_ID;

    if (header->tid != NO_NUMBER)
        thread = builder_thread(b, header->pid, header->tid);
    else
        thread = *named != NO_ID ? *named : builder_add_thread(b, NO_NUMBER, NO_NUMBER);
    if (*named == NO_ID)
        *named = thread;
    if (!m->threads.len || thread > vec_last(&m->threads))
        vec_push(&m->threads, thread);
    if (header->pid != NO_NUMBER && header->pid == header->tid)
        *idmap_slot(&m->processes, (uint64_t)header->pid) = process = name;
    else if (header->pid != NO_NUMBER)
        process = idmap_get(&m->processes, (uint64_t)header->pid);
    builder_edit_thread(b, thread)->name = name; /* the latest, since threads rename themselves */
    return (struct perf_source){thread, process == NO_ID ? 0 : process, header->cpu};
}

static enum perf_event_kind kind_of(struct span name)
{
    if (span_strip_prefix(&name, "sched:"))
        return perf_sched_kind(span_head(name, strcspn(name.at, ":/")));
    if (span_starts(name, PERF_OFF_CPU))
        return EVENT_KIND_WAIT;
    if (span_starts(name, "cpu-clock") || span_starts(name, "task-clock"))
        return EVENT_KIND_CLOCK;
    if (span_starts(name, "context-switches") || span_is(name, "cs") || span_starts(name, "cs/") ||
        span_starts(name, "cs:"))
        return EVENT_KIND_SWITCH;
    if (span_find(name, "cycles") || span_find(name, "instructions"))
        return EVENT_KIND_HARDWARE;
    return span_starts(name, "dummy") ? EVENT_KIND_DUMMY : EVENT_KIND_OTHER;
}

/* Which event has the first record is chance. Those that explain waits are recorded as extras. */
static uint8_t rank_of(enum perf_event_kind kind, struct span name)
{
    enum { WORK, WAITS, SCHEDULER };

    if (kind == EVENT_KIND_SWITCH || kind == EVENT_KIND_WAIT)
        return WAITS;
    return span_starts(name, "sched:") ? SCHEDULER : WORK;
}

static uint32_t add_event(struct script_model *m, const struct script_header *header)
{
    const char *name = arena_copy(&m->arena, header->event);
    bool has_period = header->period != NO_NUMBER;
    struct perf_metric event = {.kind = kind_of(span_of(name)), .has_samples = true};

    event.rank = rank_of(event.kind, header->event);
    event.is_time = has_period && (event.kind == EVENT_KIND_WAIT || event.kind == EVENT_KIND_CLOCK);
    event.is_grouped = *name && strstr(buf_text(&m->groups), arena_printf(&m->arena, ",%s,", name));
    if (*name || has_period)
        event.name = *name ? name : "period";
    vec_push(&m->ledger.metrics.events, event);
    return (uint32_t)m->ledger.metrics.events.len - 1;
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

/* The lines of --show-switch-events, --show-task-events and the like. */
static void take_side_band(struct script_model *m, const struct script_header *header)
{
    bool is_timed = header->time != NO_TIME && header->tid > 0 && header->tid <= INT32_MAX;

    if (span_starts(header->event, "PERF_RECORD_LOST"))
        load_notice(m->ld, "perf lost records while recording; perf record -m gives it more room");
    else if (is_timed && span_starts(header->event, "PERF_RECORD_SWITCH"))
        perf_timelines_switch(&m->timelines, source_of(m, header), (int32_t)header->tid,
                              script_switch(header->rest));
    else if (is_timed && m->timelines.switches && span_starts(header->event, "PERF_RECORD_EXIT"))
        perf_timelines_set_exited(&m->timelines, source_of(m, header).task, true);
}

struct script_sample script_model_sample(struct script_model *m, const struct script_header *header)
{
    struct script_sample sample = {
        .context.event = NO_ID,
        .time = header->time,
        .period = header->period == NO_NUMBER ? 1 : header->period,
    };

    m->summed_waits += header->has_time_field && header->time == NO_TIME;
    if (header->time > 0)
        perf_timelines_advance(&m->timelines, (uint64_t)header->time);
    if (span_starts(header->event, "PERF_RECORD_"))
        take_side_band(m, header);
    else
        sample.context.event = event_of(m, header);
    if (sample.context.event == NO_ID)
        return sample;

    enum perf_event_kind kind = m->ledger.metrics.events.at[sample.context.event].kind;
    sample.context.source = source_of(m, header);
    sample.sched = script_sched(kind, header);
    if (kind == EVENT_KIND_WAIT) /* the record does not tell which CPU it left */
        sample.context.source.cpu = NO_ID;
    return sample;
}

void script_model_add(struct script_model *m, const struct script_sample *sample, uint32_t stack)
{
    struct perf_sched sched = sample->sched;

    sched.is_own_act = sched.is_own_act && script_is_own_wake(&m->wakers, m->ld->builder, stack);
    perf_ledger_add(&m->ledger, &sample->context, stack, sample->time, (uint64_t)sample->period);
    perf_timelines_sample(&m->timelines, sample->context.source, stack,
                          m->ledger.metrics.events.at[sample->context.event].kind, sched);
}

static void name_processes(struct script_model *m)
{
    struct builder *b = m->ld->builder;

    for (size_t i = 0; i < m->threads.len; i++) {
        struct thread *thread = builder_edit_thread(b, m->threads.at[i]);
        uint32_t name = idmap_get(&m->processes, (uint64_t)thread->pid);

        if (name != NO_ID)
            thread->process = name;
    }
    /* A new thread can show that there was an exec before the main thread has a record again. */
    for (size_t i = 0; i < m->ledger.contexts.len; i++) {
        struct perf_source *source = &m->ledger.contexts.at[i].source;
        const struct thread *thread = builder_edit_thread(b, source->task);

        if (thread->tid != thread->pid && thread->name == thread->process)
            source->process = 0;
    }
}

static bool weigh(struct script_model *m)
{
    perf_timelines_keep_window(&m->timelines);
    for (uint32_t i = 0; i < m->timelines.of_tasks.len; i++)
        perf_timelines_close(&m->timelines, i);
    name_processes(m);

    uint32_t preferred = perf_ledger_add_metrics(&m->ledger, m->timelines.switches);
    if (preferred != NO_ID && m->ledger.metrics.first > 0) /* else the first capture's stays */
        builder_default_metric(m->ld->builder, preferred);
    return perf_ledger_finish(&m->ledger);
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
    if (flags & FRAME_KERNEL || mapping == NO_MAPPING)
        script_note_kernel(&m->wakers, location, frame.symbol);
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
    if (span_is(span_trim(name), "group") && span_strip_suffix(&value, "}") &&
        span_split_last(value, '{', &name, &value)) {
        buf_printf(&m->groups, ",%.*s,", (int)value.len, value.at);
        return;
    }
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

bool script_model_finish(struct script_model *m)
{
    struct capture *capture = builder_capture(m->ld->builder);
    bool ok = weigh(m);

    capture->advice[LACK_CHAINS] =
        "Record with perf record -g, or --call-graph dwarf where there are no frame pointers.";
    capture->advice[LACK_THREAD_IDS] = "Print it with perf script -F +pid,+tid.";
    capture->advice[LACK_TIMES] = "Record with perf record -T, and print with -F +time.";
    capture->advice[LACK_BLOCKED] =
        "CPU events do not sample waiting threads. To see where they wait and who wakes them, "
        "record with -g -e cpu-clock -e sched:sched_switch -e sched:sched_waking --switch-events, "
        "and print with --show-switch-events.";
    /* With any other -F, perf leaves out the chains of tracepoints. */
    perf_timelines_advise(
        &m->timelines, "record with -g -e sched:sched_switch too, and print with -F +ip,+sym,+dso");
    perf_metrics_advise(&m->ledger.metrics, m->ld->builder, m->summed_waits);
    find_programs(m);
    return ok;
}

void script_model_free(struct script_model *m)
{
    memo_free(&m->events);
    idmap_free(&m->commands);
    idmap_free(&m->processes);
    idmap_free(&m->module_kind);
    vec_free(&m->mappings);
    vec_free(&m->threads);
    vec_free(&m->frames);
    perf_timelines_free(&m->timelines);
    perf_ledger_free(&m->ledger);
    idmap_free(&m->wakers.roles);
    buf_free(&m->groups);
    arena_free(&m->arena);
}
