/*
 * Linux perf.data. The records are replayed in order of time:
 *
 *     container, stream -> order -> machine                threads and mappings
 *                                -> samples -> ledger        weights and labels
 *                                            -> metrics
 *                                         -> timelines     waits
 *                                         -> tracing       the scheduler's tracepoints
 *                                         -> chain         stacks
 *                                            -> user_stack unwinding
 *                                            -> locator    addresses to locations
 *                                               -> jit, codemap
 */
#include "base/clock.h"
#include "base/human.h"
#include "formats/perf_data/order.h"
#include "formats/perf_data/samples.h"
#include "formats/readers.h"

struct replay {
    struct load *ld;
    struct perf_recording recording;
    struct perf_container container;
    struct perf_order order;
    struct perf_machine machine;
    struct perf_jit jit;
    struct perf_chains chains;
    struct perf_samples samples;
    uint64_t lost_records, lost_samples, throttles;
    uint64_t last_loss; /* its time, or 0 */
    int64_t started;
};

static void replay_sample(struct replay *r, const struct perf_record *record)
{
    struct perf_sample sample;

    if (record->origin.event == NO_ID)
        perf_damage(r->ld, record, "a sample is of no known event, and is skipped");
    else if (!perf_parse_sample(&r->recording, record, &sample))
        perf_damage(r->ld, record, "a sample is shorter than its fields, and is skipped");
    else
        perf_samples_sample(&r->samples, record, &sample);
}

static void add_lost(uint64_t *sum, uint64_t count)
{
    *sum += MIN(count, INT64_MAX - *sum);
}

static void replay_record(struct replay *r, const struct perf_record *record)
{
    enum { LOST_BY_FILTER = 0x8000 };
    struct fields body = perf_fields(&r->recording, record->body);

    switch (record->type) {
    case RECORD_SAMPLE:
        replay_sample(r, record);
        break;
    case RECORD_SWITCH:
    case RECORD_SWITCH_CPU_WIDE:
        perf_samples_switch(&r->samples, record);
        break;
    case RECORD_CALLCHAIN_DEFERRED:
        perf_samples_complete(&r->samples, record, &body);
        break;
    case RECORD_LOST:
        fields_u64(&body); /* the event's id */
        add_lost(&r->lost_records, fields_u64(&body));
        r->last_loss = record->origin.time;
        break;
    case RECORD_LOST_SAMPLES:
        add_lost(&r->lost_samples, record->misc & LOST_BY_FILTER ? 0 : fields_u64(&body));
        if (r->recording.is_ours) /* which counts none, ten times a second */
            perf_samples_pulse(&r->samples, record);
        break;
    case RECORD_THROTTLE:
        r->throttles++;
        break;
    default:
        perf_machine_apply(&r->machine, record, &body);
        if (record->type == RECORD_EXIT)
            perf_samples_exit(&r->samples, record);
    }
    if (body.overran)
        perf_damage(r->ld, record, "a record is shorter than its fields, and is skipped");
}

static bool replay_all(struct replay *r)
{
    struct perf_record record;

    for (uint64_t count = 0; perf_order_next(&r->order, &record); count++) {
        /* In a pipe the events, and so the clock that JIT logs must share, come first. */
        if (count == 0)
            perf_jit_add_given(&r->jit);
        if (!progress_step(r->ld->progress, "records", count, 0, r->ld->err))
            return false;
        r->ld->state = NULL; /* it may wait for the end of a pipe */
        replay_record(r, &record);
        r->ld->state = r;
    }
    perf_locator_catch_up(&r->chains.locator, true);
    perf_samples_forget(&r->samples); /* losses and deferred chains go by the last window too */
    return !r->order.has_failed && perf_container_check(&r->container);
}

/* In our options. No rate limits switches, and a copied stack takes far more room. */
static const char *against_losses(const struct replay *r)
{
    bool has_copies = r->chains.user_stack.has_copies;

    if (r->samples.timelines.switches > r->samples.ticks)
        return has_copies ? "record without --waits, or with --call-graph fp"
                          : "record without --waits";
    return has_copies ? "lower --frequency, or copy less with --call-graph dwarf,BYTES"
                      : "lower --frequency";
}

static void state_losses(const struct replay *r)
{
    const struct perf_recording *recording = &r->recording;
    /* Newer perf repeats the lost records as lost samples, so the two are not added. */
    int64_t lost = (int64_t)MAX(r->lost_records, r->lost_samples);
    const char *slower = recording->is_ours ? "a lower --frequency" : "a lower -F";

    if (!r->last_loss || r->last_loss > (uint64_t)r->samples.ledger.forgotten)
        builder_capture(r->ld->builder)->lost = lost;
    if (recording->is_ours)
        builder_capture(r->ld->builder)->advice[LACK_LOST_SAMPLES] = against_losses(r);
    if (lost) {
        builder_fact(r->ld->builder, "lost samples", "%s", human_count(lost).text);
        load_damage(r->ld, "the kernel lost %s samples or other records while recording%s%s",
                    human_count(lost).text, r->lost_records ? "; " : "",
                    !r->lost_records     ? ""
                    : recording->is_ours ? against_losses(r)
                                         : "a lower -F or a larger -m avoids that");
    }
    if (r->throttles)
        load_notice(r->ld, "the kernel paused sampling %s times; %s avoids that",
                    human_count((int64_t)r->throttles).text, slower);
    if (r->order.late)
        load_notice(r->ld, "%s records are too far out of order, and may meet the wrong mappings",
                    human_count((int64_t)r->order.late).text);
    if (recording->events.len > 1 && recording->events.at[1].kind != EVENT_KIND_DUMMY &&
        !(recording->events.at[0].fields & (FIELD_ID | FIELD_IDENTIFIER)))
        load_damage(r->ld,
                    "its samples do not say which event they are of; all count as the first");
}

static bool finish(struct replay *r, bool is_snapshot)
{
    struct builder *b = r->ld->builder;

    perf_state_features(&r->recording);
    builder_fact(b, "records", "%s", human_count((int64_t)r->order.count).text);
    builder_fact(b, "ticks", "%s", human_count((int64_t)r->samples.samples).text);
    state_losses(r);
    perf_chains_finish(&r->chains, r->samples.samples);
    perf_jit_finish(&r->jit, is_snapshot);

    bool ok = perf_samples_finish(&r->samples, is_snapshot);
    perf_machine_finish(&r->machine, is_snapshot);
    builder_fact(b, "time to read", "%s", human_duration((clock_ms() - r->started) * 1000000).text);
    return ok;
}

static void perf_catch_up(void *replay)
{
    struct replay *r = replay;

    perf_samples_forget(&r->samples);
    perf_locator_catch_up(&r->chains.locator, false);
}

static bool perf_conclude(void *replay)
{
    struct replay *r = replay;
    struct perf_originals originals = perf_timelines_set_aside(&r->samples.timelines);
    bool ok = finish(r, true);

    perf_timelines_take_back(&r->samples.timelines, &originals);
    return ok;
}

static bool perf_read(struct load *ld)
{
    struct replay r = {.ld = ld, .recording.ld = ld, .started = clock_ms()};

    r.order.container = &r.container;
    perf_machine_init(&r.machine, &r.recording);
    r.jit.machine = &r.machine;
    perf_chains_init(&r.chains, &r.jit);
    perf_samples_init(&r.samples, &r.chains);

    bool ok =
        perf_container_open(&r.container, &r.recording) && replay_all(&r) && finish(&r, false);

    perf_samples_free(&r.samples);
    perf_chains_free(&r.chains);
    perf_jit_free(&r.jit);
    perf_machine_free(&r.machine);
    perf_order_free(&r.order);
    perf_container_close(&r.container);
    perf_recording_free(&r.recording);
    return ok;
}

static enum probe perf_probe(struct span head)
{
    return perf_is_container(head) ? PROBE_SURE : PROBE_NO;
}

const struct reader reader_perf_data = {
    .name = "perf-data",
    .summary = "Linux perf.data, as perf record writes it",
    .probe = perf_probe,
    .read = perf_read,
    .folder_head = "data",
    .streams = true,
    .catch_up = perf_catch_up,
    .conclude = perf_conclude,
};
