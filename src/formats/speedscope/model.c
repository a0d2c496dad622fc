/* Turns a speedscope file's rows into the model. Each profile is a thread. */
#include <ctype.h>

#include "base/human.h"
#include "formats/json/scripts.h"
#include "formats/speedscope/speedscope.h"

struct modeller {
    struct speedscope *s;
    struct builder *builder;
    struct scripts scripts;
    uint32_t *locations; /* of each frame, or NO_ID */
    uint32_t *stacks;    /* of each node in s->stacks */
    uint32_t first_metric;
    const char *time_unit; /* of the metric `time`; any other unit names its own metric */
};

/* dotnet-trace's "Module!Type.Method(args)"; but not "operator!=", "Array#map!" or "vec![]". */
static struct span split_module(struct span *name)
{
    struct span module, rest;

    if (builder_is_address(*name) || !span_split(*name, '!', &module, &rest) || !rest.len ||
        !(isalpha((uint8_t)rest.at[0]) || strchr("_<?", rest.at[0])) || !module.len)
        return SPAN("");
    for (size_t i = 0; i < module.len; i++)
        if (strchr(" :#(<", module.at[i]))
            return SPAN("");
    *name = rest;
    return module;
}

/*
 * The format does not say whether a line is the function's first or the one being run, as py-spy's
 * and rbspy's are. speedscope itself writes a column where it has a script's definition.
 */
static bool is_definition(const struct speedscope *s, const struct speedscope_frame *row)
{
    struct span exporter = text_of(&s->strings, s->exporter);

    return span_starts(exporter, "pyinstrument") ||
           (span_starts(exporter, "speedscope@") && row->column);
}

static struct frame_text frame_of(const struct speedscope *s, const struct speedscope_frame *row)
{
    struct frame_text frame = {
        .name = row->name ? text_of(&s->strings, row->name) : SPAN("(anonymous)"),
        .file = text_of(&s->strings, row->file),
        .line = row->line,
        .start = is_definition(s, row) ? source_start(row->line, row->column) : 0,
    };

    frame_split_place(&frame);
    return frame;
}

static uint32_t location_of(struct modeller *m, uint32_t index)
{
    struct builder *b = m->builder;

    if (index >= m->s->frames.len) {
        load_damage(m->s->ld, "a stack names a frame that the file lacks; it counts as [unknown]");
        return builder_frame(b, NO_MAPPING, NO_OFFSET, &(struct frame_text){0});
    }
    if (m->locations[index] == NO_ID) {
        struct frame_text frame = frame_of(m->s, &m->s->frames.at[index]);
        struct span module = split_module(&frame.name);
        uint32_t mapping =
            module.len ? builder_mapping(b, module) : scripts_mapping(&m->scripts, b, frame.file);

        m->locations[index] = builder_frame(b, mapping, NO_OFFSET, &frame);
    }
    return m->locations[index];
}

/* The number after a word in `Process 7 Thread 9 "main"` or `Thread (9)`, or NO_NUMBER. */
static int64_t number_after(struct span name, const char *label)
{
    int64_t number;

    while (name.len) {
        if (!span_is(span_word(&name), label))
            continue;
        struct span word = span_word(&name);
        if (span_strip_prefix(&word, "("))
            span_strip_suffix(&word, ")");
        return span_to_i64(word, &number) ? number : NO_NUMBER;
    }
    return NO_NUMBER;
}

static uint32_t add_thread(struct modeller *m, size_t index)
{
    struct span name = text_of(&m->s->strings, m->s->profiles.at[index].name);
    uint32_t thread =
        builder_add_thread(m->builder, number_after(name, "Process"), number_after(name, "Thread"));
    struct buf numbered = {0};

    buf_printf(&numbered, "profile %zu", index + 1);
    builder_edit_thread(m->builder, thread)->name =
        builder_text(m->builder, name.len ? name : buf_span(&numbered));
    buf_free(&numbered);
    return thread;
}

/* A profile's name may hold its thread's, as in `Thread 9 "main"`, or be `CPU 2`. */
static uint32_t labels_of(struct modeller *m, const struct speedscope_profile *profile)
{
    struct span name = text_of(&m->s->strings, profile->name), ids, thread;
    int64_t cpu = number_after(name, "CPU");
    uint32_t label = NO_ID;

    if (span_strip_suffix(&name, "\"") && span_split(name, '"', &ids, &thread) &&
        span_find(ids, "Thread "))
        label = builder_label(m->builder, SPAN(LABEL_THREAD), thread);
    else if (cpu != NO_NUMBER && span_starts(name, "CPU "))
        label = builder_number_label(m->builder, SPAN(LABEL_CPU), cpu, SPAN(""));
    return builder_with_label(m->builder, NO_LABELS, label);
}

/* NULL unless it is one of the format's units of time or size. */
static const char *unit_of(const struct speedscope *s, const struct speedscope_profile *profile)
{
    static const char *const units[] = {"nanoseconds", "microseconds", "milliseconds", "seconds",
                                        "bytes"};

    for (size_t i = 0; i < ARRAY_LEN(units) && !profile->is_unweighted; i++)
        if (span_is(text_of(&s->strings, profile->unit), units[i]))
            return units[i];
    return NULL;
}

static uint32_t metric_of(struct modeller *m, const struct speedscope_profile *profile)
{
    const char *unit = unit_of(m->s, profile);
    bool is_time = unit && human_unit_nanoseconds(unit);

    if (is_time && !m->time_unit)
        m->time_unit = unit;
    const char *name = !unit                  ? profile->is_unweighted ? "samples" : "value"
                       : unit == m->time_unit ? "time"
                                              : unit;
    uint32_t metric = builder_metric(m->builder, span_of(name), span_of(unit ? unit : "count"),
                                     is_time ? METRIC_SPREAD : METRIC_AT_START);
    if (m->first_metric == NO_ID)
        m->first_metric = metric;
    if (metric != m->first_metric)
        load_notice(m->s->ld, "the profile '%.*s' has another unit than the first; see --metric %s",
                    SPAN_BRIEF(text_of(&m->s->strings, profile->name)), name);
    return metric;
}

static int64_t nanoseconds_of(struct decimal value, int64_t per_unit)
{
    return decimal_proportion(value.digits, per_unit, decimal_power(value.scale));
}

static bool add_profile(struct modeller *m, size_t index)
{
    const struct speedscope_profile *profile = &m->s->profiles.at[index];
    const char *unit = unit_of(m->s, profile);
    int64_t per_unit = unit ? human_unit_nanoseconds(unit) : 0;
    uint32_t thread = add_thread(m, index), metric = metric_of(m, profile);
    uint32_t labels = labels_of(m, profile);
    struct load *ld = m->s->ld;

    for (size_t i = profile->first_row; i < profile->end_row; i++) {
        const struct speedscope_row *row = &m->s->rows.at[i];
        uint32_t sample = builder_labelled_sample(m->builder, m->stacks[row->stack], thread, labels,
                                                  row->stack == TRIE_ROOT ? SAMPLE_BLOCKED : 0);

        if (per_unit)
            builder_time(m->builder, sample, nanoseconds_of(row->start, per_unit),
                         nanoseconds_of(row->weight, per_unit));
        if (!load_weigh(ld, sample, metric, row->weight) ||
            !progress_step(ld->progress, "samples", i, m->s->rows.len, ld->err))
            return false;
    }
    return true;
}

static void describe_capture(const struct speedscope *s)
{
    struct builder *b = s->ld->builder;
    struct capture *capture = builder_capture(b);
    size_t by_cpu = 0;
    bool adds_up_times = false;

    for (size_t i = 0; i < s->profiles.len; i++) {
        const struct speedscope_profile *profile = &s->profiles.at[i];
        const char *unit = unit_of(s, profile);

        by_cpu += number_after(text_of(&s->strings, profile->name), "CPU") != NO_NUMBER;
        adds_up_times |= profile->is_sampled && unit && human_unit_nanoseconds(unit);
    }
    if (adds_up_times)
        builder_fact(b, FACT_TIMES_IN_DOUBT,
                     "times are only cumulative weights, since the samples have no clock: "
                     "pauses may be missing, and threads may not line up");
    if (by_cpu && by_cpu < s->profiles.len)
        load_notice(s->ld, "the profiles of CPUs may repeat the samples of the others; "
                           "--thread picks among them");
    if (s->title)
        builder_fact(b, "title", "%s", strtab_text(&s->strings, s->title));
    if (s->exporter)
        builder_fact(b, "exporter", "%s", strtab_text(&s->strings, s->exporter));
    capture->advice[LACK_TIMES] = "Export with a unit of time, such as milliseconds.";
    capture->advice[LACK_THREAD_IDS] = "Profiles have names, not ids: give --thread a pattern.";
    capture->advice[LACK_BLOCKED] = "Only an empty stack says that a thread was idle.";
}

bool speedscope_build(void *state)
{
    struct speedscope *s = state;

    if (s->is_too_deep)
        return load_check_depth(s->ld, LIMIT_CHAIN + 1);

    struct modeller m = {
        .s = s,
        .builder = s->ld->builder,
        .locations = mem_ids(s->frames.len),
        .stacks = NEW_ARRAY(uint32_t, s->stacks.nodes.len),
        .first_metric = NO_ID,
    };
    bool ok = true;
    for (size_t i = 0; i < s->frames.len; i++)
        scripts_announce(&m.scripts, frame_of(s, &s->frames.at[i]).file);
    for (size_t i = 1; i < s->stacks.nodes.len; i++) {
        struct trie_node node = s->stacks.nodes.at[i];

        m.stacks[i] = builder_stack(m.builder, m.stacks[node.parent], location_of(&m, node.key));
    }
    for (size_t i = 0; ok && i < s->profiles.len; i++)
        ok = add_profile(&m, i);
    describe_capture(s);
    scripts_free(&m.scripts);
    free(m.locations);
    free(m.stacks);
    return ok;
}
