#include "formats/jfr/events.h"

#include <inttypes.h>

#include "base/human.h"
#include "base/limits.h"

static const struct {
    const char *name, *unit;
    enum metric_kind kind;
} metrics[JFR_METRICS] = {
    [JFR_SAMPLES] = {"samples", "count", METRIC_AT_START},
    [JFR_CPU] = {"cpu", "nanoseconds", METRIC_AT_START},
    [JFR_WALL] = {"wall", "count", METRIC_SPREAD},
    [JFR_ALLOC] = {"alloc", "bytes", METRIC_AT_START},
    [JFR_LOCK] = {"lock", "nanoseconds", METRIC_SPREAD},
    [JFR_PARK] = {"park", "nanoseconds", METRIC_SPREAD},
    [JFR_NATIVE] = {"native", "count", METRIC_AT_START},
};

enum weight { WEIGHS_ONE, WEIGHS_AMOUNT, WEIGHS_TICKS, WEIGHS_WAIT };

static const struct kind {
    const char *event;
    enum jfr_metric metric;
    enum weight weight;
    bool is_fallback;
} kinds[] = {
    {"jdk.ExecutionSample", JFR_SAMPLES, WEIGHS_ONE, false},
    {"jdk.CPUTimeSample", JFR_CPU, WEIGHS_TICKS, false},
    {"profiler.WallClockSample", JFR_WALL, WEIGHS_AMOUNT, false},
    {"jdk.ObjectAllocationSample", JFR_ALLOC, WEIGHS_AMOUNT, false},
    {"jdk.ObjectAllocationInNewTLAB", JFR_ALLOC, WEIGHS_AMOUNT, true},
    {"jdk.ObjectAllocationOutsideTLAB", JFR_ALLOC, WEIGHS_AMOUNT, true},
    {"jdk.JavaMonitorEnter", JFR_LOCK, WEIGHS_WAIT, false},
    {"jdk.ThreadPark", JFR_PARK, WEIGHS_WAIT, false},
    {"jdk.NativeMethodSample", JFR_NATIVE, WEIGHS_ONE, false},
};

/* ---- Samples ---- */

/* Rounds toward 0, as the JDK's reader does. */
static int64_t nanoseconds(const struct jfr_events *e, int64_t ticks)
{
    int128 time = e->clock.ticks_per_second == JFR_SECOND
                      ? ticks
                      : (int128)ticks * JFR_SECOND / e->clock.ticks_per_second;

    return (int64_t)MAX(MIN(time, LIMIT_TIME), -LIMIT_TIME);
}

static struct jfr_column *column_of(struct jfr_events *e, enum jfr_metric which)
{
    struct jfr_column *column = &e->columns[which];

    if (!column->exists)
        column->metric = builder_metric(e->constants.ld->builder, span_of(metrics[which].name),
                                        span_of(metrics[which].unit), metrics[which].kind);
    column->exists = true;
    return column;
}

static void drop_fallbacks(struct jfr_events *e, struct jfr_column *column)
{
    if (!column->has_weight)
        builder_unweigh(e->constants.ld->builder, column->metric);
    column->has_weight = true;
}

/* A fallback counts only if the whole file has no better weights. */
static bool weigh(struct jfr_events *e, uint32_t sample, enum jfr_metric which, int64_t weight,
                  bool is_fallback)
{
    struct jfr_column *column = column_of(e, which);

    if (!is_fallback)
        drop_fallbacks(e, column);
    return (is_fallback && column->has_weight) ||
           load_weigh(e->constants.ld, sample, column->metric, decimal_whole(weight));
}

static int64_t weight_of(const struct jfr_events *e, const struct kind *kind,
                         const struct jfr_object *event)
{
    int64_t amount = event->of[JFR_AMOUNT].number;

    switch (kind->weight) {
    case WEIGHS_AMOUNT:
        return amount ? amount : event->of[JFR_SIZE].number;
    case WEIGHS_TICKS:
        return nanoseconds(e, amount);
    case WEIGHS_WAIT:
        return nanoseconds(e, event->of[JFR_DURATION].number);
    default:
        return 1;
    }
}

static bool add_sample(struct jfr_events *e, const struct kind *kind,
                       const struct jfr_object *event)
{
    struct builder *b = e->constants.ld->builder;
    struct bucket bucket;
    enum jfr_state state;

    if (!jfr_bucket(&e->constants, event, &bucket, &state))
        return false;
    if (kind->weight == WEIGHS_WAIT)
        bucket.flags |= SAMPLE_BLOCKED | SAMPLE_WAIT;
    if (kind->metric == JFR_LOCK)
        bucket.labels = jfr_with_lock(&e->constants, event, bucket.labels);
    e->count++;
    e->truncated += (bucket.flags & SAMPLE_TRUNCATED) != 0;

    uint32_t sample =
        builder_labelled_sample(b, bucket.stack, bucket.thread, bucket.labels, bucket.flags);
    int64_t ticks = (int64_t)((uint64_t)event->of[JFR_START].number - e->clock.start_ticks);
    builder_time(b, sample, e->clock.start + nanoseconds(e, ticks),
                 nanoseconds(e, event->of[JFR_DURATION].number));

    /* Unless it batches them, async-profiler tells wall samples from CPU ones by a state alone. */
    bool is_wall = kind->metric == JFR_SAMPLES && e->samples_wall &&
                   e->constants.by_async_profiler && state != JFR_STATE_DEFAULT;
    int64_t weight = weight_of(e, kind, event);
    return weigh(e, sample, kind->metric, MAX(weight, 0), kind->is_fallback || is_wall) &&
           (!is_wall || weigh(e, sample, JFR_WALL, 1, false));
}

/* ---- A chunk ---- */

static void note_setting(struct jfr_events *e, const struct jfr_object *setting)
{
    struct jfr_constants *k = &e->constants;

    jfr_text(k->chunk, setting->of[JFR_NAME], &k->name);
    jfr_text(k->chunk, setting->of[JFR_VALUE], &k->text);
    if (span_is(buf_span(&k->name), "event")) {
        e->samples_wall = span_is(buf_span(&k->text), "wall");
        if (k->text.len)
            builder_fact(k->ld->builder, "event", "%.*s", SPAN_BRIEF(buf_span(&k->text)));
    }
    e->samples_wall |= span_is(buf_span(&k->name), "wall");
}

/* Takes the next record if it is whole. Its `type` is NO_ID unless it is an event. */
static bool next_record(const struct jfr_chunk *c, uint64_t *offset, struct jfr_record *record,
                        uint32_t *type)
{
    if (!jfr_record_at(c, *offset, record))
        return false;
    *offset += record->size;
    *type = record->type_id > JFR_CHECKPOINT ? idmap_get(&c->type_of_id, record->type_id) : NO_ID;
    return true;
}

/* Reads what is said about the samples, and gives the kind of each type that has some. */
static void survey(struct jfr_events *e, const struct jfr_chunk *c, const struct kind **kind_of)
{
    uint32_t setting = jfr_type_named(c, "jdk.ActiveSetting"), type;
    uint32_t loss = jfr_type_named(c, "jdk.CPUTimeSamplesLost");
    bool *occurs = NEW_ARRAY(bool, c->types.len);
    struct jfr_record record;
    struct jfr_object event;

    for (uint64_t offset = JFR_HEADER_SIZE; next_record(c, &offset, &record, &type);) {
        if (type == NO_ID)
            continue;
        occurs[type] = true;
        if (type == setting || type == loss)
            jfr_take_object(c, &record.body, type, &event);
        if (type == setting)
            note_setting(e, &event);
        else if (type == loss)
            e->lost += (uint32_t)event.of[JFR_AMOUNT].number;
    }
    for (const struct kind *kind = kinds; kind < kinds + ARRAY_LEN(kinds); kind++) {
        type = jfr_type_named(c, kind->event);
        if (type == NO_ID || !occurs[type])
            continue;
        struct jfr_column *column = column_of(e, kind->metric); /* now, for the order of metrics */
        kind_of[type] = kind->is_fallback && column->has_weight ? NULL : kind;
        if (kind->metric == JFR_ALLOC && !kind->is_fallback)
            drop_fallbacks(e, column);
    }
    free(occurs);
}

bool jfr_read_events(struct jfr_events *e, const struct jfr_chunk *c, struct jfr_clock clock)
{
    struct load *ld = e->constants.ld;
    const struct kind **kind_of = NEW_ARRAY(const struct kind *, c->types.len);
    uint64_t base = input_offset(ld->in), offset = JFR_HEADER_SIZE, steps = 0;
    struct jfr_record record;
    struct jfr_object event;
    uint32_t type;
    bool ok = true;

    e->clock = clock;
    jfr_constants_begin(&e->constants, c);
    survey(e, c, kind_of);
    while (ok && next_record(c, &offset, &record, &type)) {
        if (type == NO_ID || !kind_of[type])
            continue;
        jfr_take_object(c, &record.body, type, &event);
        if (record.body.overran)
            load_damage(ld, "byte %" PRIu64 ": a damaged %s is skipped",
                        base + offset - record.size, kind_of[type]->event);
        else
            ok = add_sample(e, kind_of[type], &event) &&
                 progress_step(ld->progress, "events", steps++, 0, ld->err);
    }
    if (ok && offset < c->bytes.len)
        load_damage(ld, "byte %" PRIu64 ": a record's size is wrong; the rest of its chunk is lost",
                    base + offset);
    free((void *)kind_of);
    return ok;
}

/* ---- The whole ---- */

static void advise(const struct jfr_events *e, struct capture *capture)
{
    capture->marks_cuts = true;
    capture->advice[LACK_WHOLE_CHAINS] =
        "Record deeper stacks: java -XX:FlightRecorderOptions:stackdepth=2048, or asprof -j.";
    capture->advice[LACK_BLOCKED] =
        e->columns[JFR_WALL].exists ? "Waits are in the metric wall: m or --metric picks it."
        : e->columns[JFR_LOCK].exists
            ? "Waits for monitors are in the metric lock: m or --metric picks it."
        : e->columns[JFR_PARK].exists ? "Some waits are in the metric park: m or --metric picks it."
                                      : "Record with async-profiler's -e wall to see waits.";
}

void jfr_finish_events(struct jfr_events *e)
{
    struct load *ld = e->constants.ld;

    for (size_t which = JFR_METRICS; which-- > 0;)
        if (e->columns[which].exists)
            builder_default_metric(ld->builder, e->columns[which].metric);
    if (e->truncated)
        builder_fact(ld->builder, "truncated stacks", "%s of %s events (%s)",
                     human_count(e->truncated).text, human_count(e->count).text,
                     human_share(e->truncated, e->count).text);
    if (e->lost)
        load_notice(ld, "the JVM lost %s samples of the metric cpu; a longer period avoids that",
                    human_count(e->lost).text);
    advise(e, builder_capture(ld->builder));
}
