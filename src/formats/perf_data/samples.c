#include "formats/perf_data/samples.h"

#include <inttypes.h>

#include "base/human.h"
#include "base/limits.h"
#include "formats/perf_data/metrics.h"

/* In place of an event: time that counts in the metric `wall` alone. */
enum { WALL_RUNNING = UINT16_MAX - 1, WALL_BLOCKED = UINT16_MAX };

struct pending_sample {
    uint64_t time, weight;
    uint32_t stack, thread;
    uint16_t event;
    bool is_preempted;
};

/* What a task has done lately. Times are 0 where there is none. */
struct timeline {
    uint64_t running_since, unsampled; /* its time on a CPU that no sample has taken yet */
    uint64_t left_at;                  /* when it was switched out, if it still is */
    bool was_preempted;
    struct perf_chain leaving; /* from the sample that was taken as it left */
    uint64_t cookie;           /* that the samples in `incomplete` wait for */
    id_vec incomplete;
};

void perf_samples_init(struct perf_samples *s, struct perf_chains *chains)
{
    *s = (struct perf_samples){.machine = chains->machine, .chains = chains};
}

void perf_samples_free(struct perf_samples *s)
{
    for (size_t i = 0; i < s->timelines.len; i++)
        vec_free(&s->timelines.at[i].incomplete);
    vec_free(&s->timelines);
    vec_free(&s->pending);
    memo_free(&s->counter_ids);
    vec_free(&s->counters);
}

static struct timeline *timeline_of(struct perf_samples *s, const struct perf_task *task)
{
    if (task->index >= s->timelines.len)
        vec_resize(&s->timelines, s->machine->tasks.len);
    return &s->timelines.at[task->index];
}

/* Moves the clock on, unless the record's time makes no sense. */
static void advance(struct perf_samples *s, const struct perf_record *record)
{
    if (record->origin.time && record->origin.time <= LIMIT_TIME)
        s->now = record->origin.time;
}

/* Moves the clock on to the record, and returns its task. */
static struct perf_task *advance_to_task(struct perf_samples *s, const struct perf_record *record)
{
    advance(s, record);
    return perf_machine_task(s->machine, record->origin.pid, record->origin.tid);
}

static void add_pending(struct perf_samples *s, struct perf_task *task, struct perf_chain chain,
                        struct pending_sample pending)
{
    pending.stack = chain.stack;
    pending.thread = perf_machine_thread(s->machine, task);
    if (chain.cookie) {
        struct timeline *timeline = timeline_of(s, task);

        if (timeline->cookie != chain.cookie) {
            s->never_completed += timeline->incomplete.len;
            timeline->incomplete.len = 0;
        }
        timeline->cookie = chain.cookie;
        vec_push(&timeline->incomplete, (uint32_t)s->pending.len);
    }
    vec_push(&s->pending, pending);
}

void perf_samples_complete(struct perf_samples *s, const struct perf_record *record,
                           struct fields *body)
{
    uint64_t cookie = fields_u64(body);
    struct span entries = fields_array(body, fields_u64(body), sizeof(uint64_t));
    struct perf_task *task = advance_to_task(s, record);
    struct timeline *timeline = timeline_of(s, task);

    if (body->overran || cookie != timeline->cookie)
        return;
    uint32_t callers = perf_chain_of_deferred(s->chains, task, entries);
    while (timeline->incomplete.len) {
        struct pending_sample *pending =
            &s->pending.at[timeline->incomplete.at[--timeline->incomplete.len]];

        pending->stack = perf_chain_graft(s->chains, callers, pending->stack);
    }
}

/* ---- Wall-clock time ---- */

static uint64_t since(const struct perf_samples *s, uint64_t start)
{
    return start && start < s->now ? s->now - start : 0;
}

static void end_wait(struct perf_samples *s, struct perf_task *task, struct timeline *timeline)
{
    uint64_t duration = since(s, timeline->left_at);

    if (duration) {
        add_pending(s, task, timeline->leaving,
                    (struct pending_sample){.time = timeline->left_at,
                                            .weight = duration,
                                            .event = WALL_BLOCKED,
                                            .is_preempted = timeline->was_preempted});
        s->waits++;
        s->waits_without_stack += timeline->leaving.stack == EMPTY_STACK;
    }
    timeline->left_at = 0;
    timeline->leaving = (struct perf_chain){.stack = EMPTY_STACK};
}

void perf_samples_switch(struct perf_samples *s, const struct perf_record *record)
{
    enum { IS_OUT = 0x2000, IS_PREEMPTED = 0x4000 };
    struct perf_task *task = advance_to_task(s, record);
    struct timeline *timeline = timeline_of(s, task);

    if (task->tid <= 0) /* each CPU has an idle task, and all have the id 0 */
        return;
    s->switches++;
    if (record->misc & IS_OUT) {
        timeline->unsampled += since(s, timeline->running_since);
        timeline->running_since = 0;
        timeline->left_at = task->has_exited ? 0 : s->now;
        timeline->was_preempted = record->misc & IS_PREEMPTED;
    } else {
        end_wait(s, task, timeline);
        timeline->running_since = s->now;
    }
}

/* A sample that does not weigh time stands for its thread's time on a CPU since the last one. */
static void add_running(struct perf_samples *s, struct perf_task *task, struct perf_chain chain)
{
    struct timeline *timeline = timeline_of(s, task);
    uint64_t duration = timeline->unsampled + since(s, timeline->running_since);

    if (duration)
        add_pending(
            s, task, chain,
            (struct pending_sample){.time = s->now, .weight = duration, .event = WALL_RUNNING});
    timeline->unsampled = 0;
    timeline->running_since = s->now;
}

/* ---- Samples ---- */

/* A sample that reads counters stands for the growth of each since it was last read. */
static void add_counters(struct perf_samples *s, struct perf_task *task, struct perf_chain chain,
                         const struct perf_sample *sample)
{
    const struct perf_recording *r = s->machine->recording;

    for (struct fields all = perf_fields(r, sample->counters); all.rest.len;) {
        struct fields counter = perf_fields(r, fields_bytes(&all, sample->counter_size));
        struct fields at_id = fields_at(&counter, sample->counter_id_at);
        uint64_t value = fields_u64(&counter), id = fields_u64(&at_id);
        /* Each thread that inherits a counter starts one of its own, with the same id. */
        const uint64_t key[] = {id, sample->event->flags & EVENT_INHERIT ? task->index : 0};
        uint32_t *slot = memo_slot(&s->counter_ids, hash_record(key, sizeof key));

        if (*slot == NO_ID) {
            *slot = (uint32_t)s->counters.len;
            vec_push(&s->counters, 0);
        }
        uint64_t last = s->counters.at[*slot], growth = value >= last ? value - last : value;
        uint32_t event = perf_event_of(r, id);
        s->counters.at[*slot] = value;
        if (growth && event != NO_ID)
            add_pending(s, task, chain,
                        (struct pending_sample){
                            .time = s->now, .weight = growth, .event = (uint16_t)event});
    }
}

void perf_samples_sample(struct perf_samples *s, const struct perf_record *record,
                         const struct perf_sample *sample)
{
    struct perf_task *task = perf_machine_task(s->machine, sample->pid, sample->tid);
    uint16_t event = (uint16_t)record->origin.event;
    bool is_summed = record->origin.time >= PERF_TIME_AT_EXIT;

    advance(s, record);
    perf_jit_advance(s->chains->locator.jit, task->process, s->now);
    struct perf_chain chain = perf_chain_of_sample(s->chains, task, sample);
    if (sample->counters.len)
        add_counters(s, task, chain, sample);
    else
        add_pending(s, task, chain,
                    (struct pending_sample){
                        .time = is_summed ? 0 : s->now, .weight = sample->period, .event = event});
    if (sample->event->kind == EVENT_KIND_SWITCH)
        timeline_of(s, task)->leaving = chain;
    else if (sample->event->kind == EVENT_KIND_HARDWARE && s->switches)
        add_running(s, task, chain);
    if (task->process->program != NO_ID)
        s->machine->images.at[task->process->program].samples++;
    s->has_chains |= sample->event->fields & (FIELD_CALLCHAIN | FIELD_STACK_USER) ||
                     sample->chain.len || sample->branches.len;
    s->summed_waits += is_summed;
    s->samples++;
}

/* ---- The model ---- */

enum { FEW_EVENTS = 16 }; /* of more, as from "sched:*", only those with samples are metrics */

struct metrics {
    struct perf_metrics of_events;
    uint32_t clock; /* the first event with samples that weighs time on a CPU */
    uint32_t wall;
    bool has_hardware;
};

static struct metrics add_metrics(struct perf_samples *s)
{
    struct perf_recording *r = s->machine->recording;
    struct builder *b = s->machine->builder;
    struct metrics m = {.clock = NO_ID, .wall = NO_ID};

    vec_resize(&m.of_events.events, r->events.len);
    for (size_t i = 0; i < s->pending.len; i++)
        if (s->pending.at[i].event < WALL_RUNNING)
            m.of_events.events.at[s->pending.at[i].event].has_samples = true;
    for (uint32_t i = 0; i < r->events.len; i++) {
        const struct perf_event *event = &r->events.at[i];
        struct perf_metric *metric = &m.of_events.events.at[i];

        metric->is_wait = event->kind == EVENT_KIND_WAIT;
        metric->is_time = metric->is_wait || perf_counts_time(event);
        if (metric->has_samples || (r->events.len <= FEW_EVENTS && event->kind != EVENT_KIND_DUMMY))
            metric->name = event->name;
        if (!metric->has_samples)
            continue;
        m.clock = perf_counts_time(event) ? MIN(m.clock, i) : m.clock;
        m.has_hardware |= event->kind == EVENT_KIND_HARDWARE;
    }

    uint32_t preferred = perf_metrics_add(&m.of_events, b);
    if (preferred != NO_ID)
        builder_default_metric(b, preferred);
    if (s->switches)
        m.wall = builder_metric(b, SPAN("wall"), SPAN("nanoseconds"), METRIC_SPREAD);
    return m;
}

/* Waits last to the end of the recording. Running time that no event samples has no stack. */
static void close_timelines(struct perf_samples *s, const struct metrics *m)
{
    for (size_t i = 0; i < s->timelines.len; i++) {
        struct perf_task *task = s->machine->tasks.at[i];
        struct timeline *timeline = &s->timelines.at[i];

        if (!task->has_exited)
            end_wait(s, task, timeline);
        if (timeline->unsampled && m->clock == NO_ID && !m->has_hardware)
            add_pending(s, task, (struct perf_chain){.stack = EMPTY_STACK},
                        (struct pending_sample){
                            .time = s->now, .weight = timeline->unsampled, .event = WALL_RUNNING});
        s->never_completed += timeline->incomplete.len;
    }
}

static bool add_to_model(struct load *ld, const struct metrics *m, struct pending_sample pending,
                         uint8_t flags)
{
    struct builder *b = ld->builder;
    int64_t weight = (int64_t)pending.weight;

    if (pending.weight > INT64_MAX)
        return load_fail(ld, "a sample's period overflows the limit of 64 bits");
    if (pending.event == WALL_RUNNING && m->clock != NO_ID)
        return true;
    if (pending.is_preempted)
        pending.stack =
            builder_stack(b, pending.stack,
                          builder_frame(b, NO_MAPPING, NO_OFFSET,
                                        &(struct frame_text){.name = SPAN("(waiting for a CPU)"),
                                                             .flags = FRAME_KERNEL}));

    bool is_event = pending.event < WALL_RUNNING;
    bool is_wait =
        is_event ? m->of_events.events.at[pending.event].is_wait : pending.event == WALL_BLOCKED;
    int64_t duration = is_wait ? weight : 0;
    uint32_t sample =
        builder_sample(b, pending.stack, pending.thread, is_wait ? flags | SAMPLE_BLOCKED : flags);

    if (pending.time) /* an event reports a wait as it ends */
        builder_time(b, sample, (int64_t)pending.time - (is_event ? duration : 0), duration);
    if (is_event && !perf_metrics_weigh(&m->of_events, ld, sample, pending.event, weight))
        return false;
    if (m->wall == NO_ID || (is_event && pending.event != m->clock))
        return true;
    return load_weigh(ld, sample, m->wall, decimal_whole(weight));
}

/* The model has a weight for each sample in each metric. */
static bool check_size(const struct perf_samples *s)
{
    struct load *ld = s->machine->recording->ld;
    uint64_t limit = ld->request->symbols.max_size, count = builder_metric_count(ld->builder);

    return count <= FEW_EVENTS || count * s->pending.len * sizeof(int64_t) <= limit ||
           load_fail(ld,
                     "the weights of its %" PRIu64 " metrics are larger than the limit of %" PRIu64
                     " bytes; --max-size raises it",
                     count, limit);
}

static void advise(const struct perf_samples *s, const struct metrics *m)
{
    struct load *ld = s->machine->recording->ld;
    struct capture *capture = builder_capture(ld->builder);

    capture->advice[LACK_CHAINS] = "Record with perf record -g, or with --call-graph dwarf.";
    capture->advice[LACK_TIMES] = "Record with perf record -T.";
    capture->advice[LACK_BLOCKED] =
        s->switches ? "Time off the CPU counts in the metric wall alone."
                    : "perf samples a thread only while it runs. To see it wait, record with -g -e "
                      "cpu-clock -e context-switches/period=1/ --switch-events.";
    perf_metrics_advise(&m->of_events, ld->builder, s->summed_waits);
    if (s->switches)
        builder_fact(ld->builder, "context switch records", "%s",
                     human_count((int64_t)s->switches).text);
    if (s->waits_without_stack > s->waits / 2)
        load_notice(ld, "time off the CPU has no stacks; to get them, record with -g -e "
                        "context-switches/period=1/ too");
    if (s->never_completed)
        load_notice(ld, "%s samples lack the user part of their chain, which was to come later",
                    human_count((int64_t)s->never_completed).text);
}

bool perf_samples_finish(struct perf_samples *s)
{
    struct load *ld = s->machine->recording->ld;
    struct metrics metrics = add_metrics(s);
    uint8_t flags = s->has_chains ? 0 : SAMPLE_LEAF_ONLY;

    close_timelines(s, &metrics);
    bool ok = check_size(s);
    for (size_t i = 0; ok && i < s->pending.len; i++)
        ok = add_to_model(ld, &metrics, s->pending.at[i], flags);
    advise(s, &metrics);
    vec_free(&metrics.of_events.events);
    return ok;
}
