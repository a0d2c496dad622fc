/* Turns a trace's threads, titles and sampled stacks into the model. */
#include <inttypes.h>

#include "base/sort.h"
#include "formats/trace_event/trace.h"

uint32_t trace_model_thread(struct trace *t, uint32_t thread)
{
    struct trace_thread *from = &t->threads.at[thread];
    struct builder *b = t->ld->builder;

    if (from->in_model == NO_ID) {
        from->in_model = builder_add_thread(b, from->pid.number, from->tid.number);
        struct thread *to = builder_edit_thread(b, from->in_model);
        to->name = builder_text(b, text_of(&t->strings, from->name));
        to->process = builder_text(b, text_of(&t->strings, t->process_names.at[from->process]));
    }
    return from->in_model;
}

static struct frame_text frame_of(const struct trace *t, const struct trace_title *title)
{
    struct frame_text frame = {
        .name = title->name ? text_of(&t->strings, title->name) : SPAN("(unnamed)"),
        .category = text_of(&t->strings, title->category),
        .file = text_of(&t->strings, title->place.file),
        .line = title->place.line,
        .start = source_start(title->place.start_line, title->place.start_column),
    };

    frame_split_place(&frame);
    /* In VizTracer's names the line is the function's first; in Hermes's, the one being run. */
    if (span_is(frame.category, "fee") || span_is(frame.category, "FEE"))
        frame.start = source_start(frame.line, 0);
    return frame;
}

/* Slices that repeat the time of others. */
static const struct summary {
    const char *category, *name; /* the whole of the one, a part of the other; NULL for any */
    const char *module;          /* given to slices whose names need have nothing in common */
    const char *notice, *pattern;
} summaries[] = {
    {.name = "Total ExecuteCompiler",
     .notice = "Clang's 'Total' slices repeat time that is already counted",
     .pattern = "^Total "},
    {.category = "critical path component",
     .module = "Critical Path",
     .notice = "the slices of Bazel's Critical Path repeat the time of other threads",
     .pattern = "@^Critical Path$"},
    {.category = "Trace",
     .name = "PyTorch Profiler (",
     .notice = "'PyTorch Profiler' slices span the recording, and are no work",
     .pattern = "PyTorch Profiler"},
};

/* Warns of a summary, once for each kind. Returns what the frame's module is named after. */
static struct span note_summary(struct trace_modeller *m, const struct frame_text *frame)
{
    for (size_t i = 0; i < ARRAY_LEN(summaries); i++) {
        const struct summary *summary = &summaries[i];

        if ((summary->category && !span_is(frame->category, summary->category)) ||
            (summary->name && !span_find(frame->name, summary->name)))
            continue;
        if (!(m->summaries_seen & 1U << i))
            load_notice(m->trace->ld, "%s; --ignore '%s' leaves them out", summary->notice,
                        summary->pattern);
        m->summaries_seen |= 1U << i;
        if (summary->module)
            return span_of(summary->module);
    }
    return frame->file;
}

static uint32_t add_location(struct trace_modeller *m, uint32_t id)
{
    const struct trace *t = m->trace;
    struct builder *b = t->ld->builder;
    struct frame_text frame = frame_of(t, &t->titles.at[id]);
    uint32_t mapping = scripts_mapping(&m->scripts, b, note_summary(m, &frame));

    if (t->titles.at[id].args) {
        buf_clear(&m->name);
        buf_add(&m->name, frame.name);
        buf_printf(&m->name, " [%s]", strtab_text(&t->strings, t->titles.at[id].args));
        frame.name = buf_span(&m->name);
    }
    return builder_frame(b, mapping, NO_OFFSET, &frame);
}

uint32_t trace_call(struct trace_modeller *m, uint32_t caller, uint32_t title)
{
    struct trace_use *use = &m->uses[title];

    if (use->stack == EMPTY_STACK)
        use->location = add_location(m, title);
    else if (use->caller == caller)
        return use->stack;
    use->caller = caller;
    return use->stack = builder_stack(m->trace->ld->builder, caller, use->location);
}

/* ---- Sampled stacks ---- */

/* Fills in the stack of each text that is the id of a frame. */
static bool build_stacks(struct trace_modeller *m, uint32_t *stacks)
{
    const struct trace *t = m->trace;
    uint32_t *rows = mem_ids(t->strings.texts.len + 1), *parents = mem_ids(t->frames.len);

    for (uint32_t i = 0; i < t->frames.len; i++)
        if (t->frames.at[i].id)
            rows[t->frames.at[i].id] = i;
    for (size_t i = 0; i < t->frames.len; i++) {
        uint32_t parent = t->frames.at[i].parent;

        parents[i] = rows[parent];
        if (parent && parents[i] == NO_ID)
            load_damage(t->ld, "stackFrames lacks the parent '%.*s'",
                        SPAN_BRIEF(text_of(&t->strings, parent)));
    }

    uint32_t *order = order_by_ancestry(t->ld, parents, t->frames.len);
    bool ok = order != NULL;
    for (size_t i = 0; ok && i < t->frames.len; i++) {
        const struct trace_frame *frame = &t->frames.at[order[i]];
        uint32_t caller = parents[order[i]] == NO_ID ? EMPTY_STACK : stacks[frame->parent];

        stacks[frame->id] = trace_call(m, caller, frame->title);
    }
    stacks[0] = EMPTY_STACK;
    free(order);
    free(parents);
    free(rows);
    return ok;
}

static void sort_samples(struct trace *t)
{
    struct keyed *order = NEW_ARRAY(struct keyed, t->samples.len);

    for (uint32_t i = 0; i < t->samples.len; i++)
        order[i] = (struct keyed){sort_rising(t->samples.at[i].time), i};
    sort_keyed(order, t->samples.len);
    for (size_t i = 0; i < t->samples.len; i++)
        order[i].key = t->samples.at[order[i].id].thread;
    sort_keyed(order, t->samples.len);
    sort_apply(t->samples.at, sizeof *t->samples.at, order, t->samples.len);
    free(order);
}

/* A sample lasts until its thread's next. That is its `time`, unless slices account for it. */
static bool add_samples(struct trace_modeller *m, bool has_slices)
{
    struct trace *t = m->trace;
    struct builder *b = t->ld->builder;
    uint32_t count = builder_metric(b, SPAN("samples"), SPAN("count"), METRIC_AT_START);
    uint32_t *stacks = mem_ids(t->strings.texts.len + 1);
    bool ok = build_stacks(m, stacks);

    sort_samples(t);
    for (size_t i = 0; ok && i < t->samples.len; i++) {
        const struct trace_sample *row = &t->samples.at[i];
        uint32_t stack = stacks[row->frame];

        if (stack == NO_ID) {
            load_damage(t->ld, "a sample names a frame that the file lacks; it has no stack");
            stack = EMPTY_STACK;
        }
        uint32_t sample = builder_sample(b, stack, trace_model_thread(t, row->thread), 0);
        ok = load_weigh(t->ld, sample, count, row->weight);
        if (!ok || row->time == NO_TIME)
            continue;
        bool lasts = !has_slices && i + 1 < t->samples.len && row[1].thread == row->thread;
        int64_t length = lasts ? row[1].time - row->time : 0;
        builder_time(b, sample, row->time, length);
        ok = load_weigh(t->ld, sample, m->time, in_microseconds(length));
    }
    free(stacks);
    return ok;
}

/* ---- The capture ---- */

static void describe_capture(const struct trace_modeller *m)
{
    const struct trace *t = m->trace;
    struct builder *b = t->ld->builder;
    struct capture *capture = builder_capture(b);

    if (m->stray_ends)
        load_notice(t->ld, "E events that match no open B are ignored (%" PRIu64 ")",
                    m->stray_ends);
    if (m->unclosed)
        load_notice(t->ld, "slices that never end last as long as their thread (%" PRIu64 ")",
                    m->unclosed);
    if (m->overlapping)
        load_notice(
            t->ld,
            "slices start inside another and end after it; the overlap counts once (%" PRIu64 ")",
            m->overlapping);
    if (t->other_events)
        builder_fact(b, "events without time", "%" PRIu64 " (instants, counters, async, flows)",
                     t->other_events);
    capture->advice[LACK_THREAD_IDS] = "Give each event a numeric tid.";
    capture->advice[LACK_BLOCKED] =
        "Slices are wall time; where events have tts or tdur, the metric 'cpu' leaves out waiting.";
}

bool trace_build(void *state)
{
    struct trace *t = state;
    struct trace_modeller m = {
        .trace = t,
        .uses = NEW_ARRAY(struct trace_use, t->titles.len),
        .open_counts = NEW_ARRAY(uint32_t, t->strings.texts.len + 1),
        .early_counts = NEW_ARRAY(uint32_t, t->strings.texts.len + 1),
        .time = builder_metric(t->ld->builder, SPAN("time"), SPAN("microseconds"), METRIC_SPREAD),
        .cpu = NO_ID,
    };
    const struct builder *b = t->ld->builder;
    bool ok = true;

    for (size_t i = 0; i < t->titles.len; i++)
        scripts_announce(&m.scripts, frame_of(t, &t->titles.at[i]).file);
    for (uint32_t i = 0; ok && i < t->threads.len; i++)
        ok = !t->threads.at[i].slices.len || trace_add_slices(&m, i);
    if (ok && t->samples.len)
        ok = add_samples(&m, builder_has_samples(b));
    describe_capture(&m);
    if (ok && !builder_has_samples(b) && t->other_events)
        ok = load_fail(t->ld, "this trace has no slice with a duration: only B, E and X events "
                              "give time, not instants, counters or async spans");
    scripts_free(&m.scripts);
    free(m.uses);
    free(m.open_counts);
    free(m.early_counts);
    buf_free(&m.name);
    return ok;
}
