#include "formats/perf_data/samples.h"

#include <inttypes.h>

#include "base/human.h"
#include "base/limits.h"
#include "formats/perf_data/tracing.h"

/* A task's samples that lack the user part of their chain. */
struct deferral {
    uint64_t cookie;   /* that the entries in `incomplete` wait for */
    uint64_t of_wait;  /* the cookie of the chain that it left the CPU with, or 0 */
    id_vec incomplete; /* in the ledger */
};

void perf_samples_init(struct perf_samples *s, struct perf_chains *chains)
{
    *s = (struct perf_samples){.machine = chains->machine,
                               .chains = chains,
                               .ledger = {.ld = chains->machine->recording->ld,
                                          .thread_of = perf_machine_thread,
                                          .reader = chains->machine},
                               .timelines.ledger = &s->ledger};
}

void perf_samples_free(struct perf_samples *s)
{
    for (size_t i = 0; i < s->deferrals.len; i++)
        vec_free(&s->deferrals.at[i].incomplete);
    vec_free(&s->deferrals);
    perf_timelines_free(&s->timelines);
    perf_ledger_free(&s->ledger);
    memo_free(&s->counter_ids);
    vec_free(&s->counters);
}

/* Moves the clock on, unless the record's time makes no sense. */
static void advance(struct perf_samples *s, const struct perf_record *record)
{
    if (record->origin.time && record->origin.time <= LIMIT_TIME)
        perf_timelines_advance(&s->timelines, record->origin.time);
}

/* Moves the clock on to the record, and returns its task. */
static struct perf_task *advance_to_task(struct perf_samples *s, const struct perf_record *record)
{
    advance(s, record);
    return perf_machine_task(s->machine, record->origin.pid, record->origin.tid);
}

static struct perf_source source_of(const struct perf_task *task, const struct perf_record *record)
{
    return (struct perf_source){task->index, task->process->name, record->origin.cpu};
}

/* ---- Deferred chains ---- */

static struct deferral *deferral_of(struct perf_samples *s, const struct perf_task *task)
{
    if (task->index >= s->deferrals.len)
        vec_resize(&s->deferrals, s->machine->tasks.len);
    return &s->deferrals.at[task->index];
}

/* The ledger's entries from `first` on have a chain with this cookie, unless it is 0. */
static void defer(struct perf_samples *s, const struct perf_task *task, uint64_t cookie,
                  size_t first)
{
    for (size_t i = first; cookie && i < s->ledger.entries.len; i++) {
        struct deferral *deferral = deferral_of(s, task);

        if (deferral->cookie != cookie) {
            s->never_completed += deferral->incomplete.len;
            deferral->incomplete.len = 0;
        }
        deferral->cookie = cookie;
        vec_push(&deferral->incomplete, (uint32_t)i);
    }
}

void perf_samples_complete(struct perf_samples *s, const struct perf_record *record,
                           struct fields *body)
{
    uint64_t cookie = fields_u64(body);
    struct span entries = fields_array(body, fields_u64(body), sizeof(uint64_t));
    struct perf_task *task = advance_to_task(s, record);
    struct deferral *deferral = deferral_of(s, task);

    if (body->overran || cookie != deferral->cookie)
        return;
    uint32_t callers = perf_chain_of_deferred(s->chains, task, entries);
    while (deferral->incomplete.len) {
        struct perf_entry *entry =
            &s->ledger.entries.at[deferral->incomplete.at[--deferral->incomplete.len]];

        entry->stack = perf_chain_graft(s->chains, callers, entry->stack);
    }
}

/* ---- Switches and samples ---- */

void perf_samples_switch(struct perf_samples *s, const struct perf_record *record)
{
    enum { IS_OUT = 0x2000, IS_PREEMPTED = 0x4000 };
    struct perf_task *task = advance_to_task(s, record);
    struct deferral *deferral = deferral_of(s, task);
    size_t first = s->ledger.entries.len;
    enum perf_switch direction = !(record->misc & IS_OUT)      ? SWITCH_IN
                                 : record->misc & IS_PREEMPTED ? SWITCH_PREEMPTED
                                                               : SWITCH_OUT;

    perf_timelines_set_exited(&s->timelines, task->index, task->has_exited);
    perf_timelines_switch(&s->timelines, source_of(task, record), task->tid, direction);
    defer(s, task, deferral->of_wait, first);
    if (direction == SWITCH_IN)
        deferral->of_wait = 0;
}

/* A sample that reads counters stands for the growth of each since it was last read. */
static void add_counters(struct perf_samples *s, struct perf_context context, uint32_t stack,
                         int64_t time, const struct perf_sample *sample)
{
    struct perf_recording *r = s->machine->recording;
    uint32_t task = context.source.task;

    for (struct fields all = perf_fields(r, sample->counters); all.rest.len;) {
        struct fields counter = perf_fields(r, fields_bytes(&all, sample->counter_size));
        struct fields at_id = fields_at(&counter, sample->counter_id_at);
        uint64_t value = fields_u64(&counter), id = fields_u64(&at_id);
        /* Each thread that inherits a counter starts one of its own, with the same id. */
        const uint64_t key[] = {id, sample->event->flags & EVENT_INHERIT ? task : 0};
        uint32_t *slot = memo_slot(&s->counter_ids, hash_record(key, sizeof key));

        if (*slot == NO_ID) {
            *slot = (uint32_t)s->counters.len;
            vec_push(&s->counters, 0);
        }
        uint64_t last = s->counters.at[*slot], growth = value >= last ? value - last : value;
        s->counters.at[*slot] = value;
        context.event = perf_event_of(r, id);
        if (context.event == NO_ID)
            continue;
        r->events.at[context.event].is_grouped |= sample->counters.len > sample->counter_size;
        if (growth)
            perf_ledger_add(&s->ledger, &context, stack, time, growth);
    }
}

void perf_samples_sample(struct perf_samples *s, const struct perf_record *record,
                         const struct perf_sample *sample)
{
    struct perf_task *task = perf_machine_task(s->machine, sample->pid, sample->tid);
    struct perf_context context = {source_of(task, record), .event = record->origin.event};
    enum perf_event_kind kind = sample->event->kind;
    bool is_summed = record->origin.time >= PERF_TIME_AT_EXIT;
    size_t first = s->ledger.entries.len;

    advance(s, record);
    perf_jit_advance(s->chains->locator.jit, task->process, s->timelines.now);
    struct perf_chain chain = perf_chain_of_sample(s->chains, task, sample);
    int64_t time = is_summed || !s->timelines.now ? NO_TIME : (int64_t)s->timelines.now;
    if (kind == EVENT_KIND_WAIT) /* the record does not tell which CPU it left */
        context.source.cpu = NO_ID;
    if (sample->counters.len)
        add_counters(s, context, chain.stack, time, sample);
    else
        perf_ledger_add(&s->ledger, &context, chain.stack, time, sample->period);
    perf_timelines_sample(&s->timelines, context.source, chain.stack, kind,
                          perf_sched_of(s->machine->recording, sample));
    defer(s, task, chain.cookie, first);
    if (kind == EVENT_KIND_SWITCH)
        deferral_of(s, task)->of_wait = chain.cookie;
    if (task->process->program != NO_ID)
        s->machine->images.at[task->process->program].samples++;
    s->has_chains |= sample->event->fields & (FIELD_CALLCHAIN | FIELD_STACK_USER) ||
                     sample->chain.len || sample->branches.len;
    s->summed_waits += is_summed;
    task->has_ticks |= context.event == 0;
    s->ticks += context.event == 0;
    s->samples++;
}

void perf_samples_pulse(struct perf_samples *s, const struct perf_record *record)
{
    const struct perf_event *ticks = s->machine->recording->events.at;

    advance(s, record);
    s->has_pulse = s->timelines.now != 0;
    if (ticks && ticks->flags & EVENT_FREQUENCY && ticks->period)
        s->timelines.period = 1000000000 / ticks->period;
    s->ledger.measures_running = s->timelines.period != 0;
    perf_timelines_pulse(&s->timelines);
}

void perf_samples_exit(struct perf_samples *s, const struct perf_record *record)
{
    if (!s->timelines.period)
        return;

    const struct perf_task *task = advance_to_task(s, record);
    perf_timelines_exit(&s->timelines, source_of(task, record));
    if (task->started && !task->has_ticks) {
        s->short_tasks++;
        s->short_time += MIN(s->timelines.now - task->started, s->timelines.period);
    }
}

void perf_samples_forget(struct perf_samples *s)
{
    size_t count = perf_timelines_forget(&s->timelines);

    for (size_t i = 0; count && i < s->deferrals.len; i++) {
        id_vec *incomplete = &s->deferrals.at[i].incomplete;
        size_t kept = 0;

        for (size_t k = 0; k < incomplete->len; k++)
            if (incomplete->at[k] >= count)
                incomplete->at[kept++] = incomplete->at[k] - (uint32_t)count;
        incomplete->len = kept;
    }
    if (count && builder_needs_pruning(s->machine->builder)) {
        perf_timelines_prune(&s->timelines, NULL);
        perf_chains_forget(s->chains);
    }
}

/* ---- The model ---- */

enum { FEW_EVENTS = 16 }; /* of more, as from "sched:*", only those with samples are metrics */

static void add_metrics(struct perf_samples *s)
{
    struct perf_recording *r = s->machine->recording;
    struct perf_metrics *m = &s->ledger.metrics;

    vec_resize(&m->events, r->events.len);
    for (size_t i = 0; i < s->ledger.contexts.len; i++)
        if (s->ledger.contexts.at[i].event < WALL_RUNNING)
            m->events.at[s->ledger.contexts.at[i].event].has_samples = true;
    for (uint32_t i = 0; i < r->events.len; i++) {
        const struct perf_event *event = &r->events.at[i];
        struct perf_metric *metric = &m->events.at[i];

        metric->kind = event->kind;
        metric->is_time = event->kind == EVENT_KIND_WAIT || perf_counts_time(event);
        metric->is_grouped = event->is_grouped;
        if (metric->has_samples || (r->events.len <= FEW_EVENTS && event->kind != EVENT_KIND_DUMMY))
            metric->name = event->name;
    }

    uint32_t preferred = perf_ledger_add_metrics(&s->ledger, s->timelines.switches);
    if (r->is_ours && s->ledger.wall != NO_ID) /* whoever asked for waits wants to see them */
        preferred = s->ledger.wall;
    if (preferred != NO_ID)
        builder_default_metric(s->machine->builder, preferred);
}

static void close_timelines(struct perf_samples *s, bool is_snapshot)
{
    for (uint32_t i = 0; i < s->machine->tasks.len; i++) {
        const struct perf_task *task = s->machine->tasks.at[i];
        struct deferral *deferral = deferral_of(s, task);
        size_t first = s->ledger.entries.len;

        perf_timelines_set_exited(&s->timelines, i, task->has_exited);
        perf_timelines_close(&s->timelines, i);
        if (is_snapshot) /* the rest of its chains may yet come */
            continue;
        defer(s, task, deferral->of_wait, first);
        s->never_completed += deferral->incomplete.len;
    }
}

/* The model has a weight for each sample in each metric. */
static bool check_size(const struct perf_samples *s)
{
    struct load *ld = s->machine->recording->ld;
    uint64_t limit = ld->request->symbols.max_size, count = builder_metric_count(ld->builder);

    return count <= FEW_EVENTS || count * s->ledger.entries.len * sizeof(int64_t) <= limit ||
           load_fail(ld,
                     "the weights of its %" PRIu64 " metrics are larger than the limit of %" PRIu64
                     " bytes; --max-size raises it",
                     count, limit);
}

/* A task gets its first tick after a whole period, so one that is shorter is never seen. */
static void warn_of_short_tasks(const struct perf_samples *s)
{
    enum { FEW = 10, ONE_IN = 5 };
    static const char remedy[] = "a higher --frequency shows them";
    struct load *ld = s->machine->recording->ld;
    double all = (double)s->short_time + (double)s->ticks * (double)s->timelines.period;

    if (s->short_tasks < FEW || (double)s->short_time * ONE_IN < all || !s->short_time)
        return;
    builder_capture(ld->builder)->missed_share = (double)s->short_time / all;
    builder_capture(ld->builder)->advice[LACK_SHORT_TASKS] = remedy;
    load_notice(ld,
                "%s threads or processes ended before their first sample, and may hold up to "
                "%.0f%% of the time on a CPU; %s",
                human_count((int64_t)s->short_tasks).text, 100 * (double)s->short_time / all,
                remedy);
}

static void advise(const struct perf_samples *s)
{
    const struct perf_recording *r = s->machine->recording;
    struct load *ld = r->ld;
    struct capture *capture = builder_capture(ld->builder);

    capture->advice[LACK_CHAINS] = "Record with perf record -g, or with --call-graph dwarf.";
    capture->advice[LACK_TIMES] = "Record with perf record -T.";
    capture->advice[LACK_BLOCKED] =
        "perf samples a thread only while it runs. To see it wait, record with -g -e cpu-clock -e "
        "context-switches/period=1/ --switch-events; as root, add -e sched:sched_waking to see who "
        "wakes it.";
    if (r->events.len && r->events.at[0].flags & EVENT_SWITCHES)
        capture->advice[LACK_BLOCKED] = "No thread has begun or ended a wait so far.";
    else if (r->is_ours)
        capture->advice[LACK_BLOCKED] = "Record with --waits to see threads wait.";
    perf_timelines_advise(&s->timelines,
                          r->is_ours ? NULL : "record with -g -e context-switches/period=1/ too");
    perf_metrics_advise(&s->ledger.metrics, ld->builder, s->summed_waits);
    warn_of_short_tasks(s);
    if (s->never_completed)
        load_notice(ld, "%s samples lack the user part of their chain, which was to come later",
                    human_count((int64_t)s->never_completed).text);
}

/* A recording lasts from its first pulse to its last, however few samples lie between. */
static void set_span(const struct perf_samples *s)
{
    struct builder *b = s->machine->builder;

    builder_origin(b, (int64_t)s->timelines.began);
    builder_capture(b)->start = MAX((int64_t)s->timelines.began, s->ledger.forgotten);
    builder_capture(b)->end = (int64_t)s->timelines.now;
}

bool perf_samples_finish(struct perf_samples *s, bool is_snapshot)
{
    perf_timelines_keep_window(&s->timelines);
    if (s->has_pulse)
        set_span(s);
    add_metrics(s);
    close_timelines(s, is_snapshot);

    bool ok = check_size(s) && perf_ledger_finish(&s->ledger);
    if (!s->has_chains && !s->has_pulse)
        builder_leaves_only(s->machine->builder);
    advise(s);
    return ok;
}
