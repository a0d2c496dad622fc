#include "formats/perf_data/timelines.h"

#include "base/human.h"
#include "base/limits.h"

/*
 * Nanoseconds from the scheduler's decision that a task sleeps to its switch out. A wake-up from
 * another CPU can fall between the two. An older one kept the task from sleeping at all.
 */
enum { LONGEST_SWITCH = 20000 };

/* What a task has done lately. Times are 0 where there is none. */
struct timeline {
    uint64_t running_since, unsampled; /* its time on a CPU that no sample has taken yet */
    uint64_t left_at;                  /* when it was switched out, if it still is */
    uint64_t woken_at;
    uint32_t waker;            /* a task or NO_ID, if it has been woken */
    struct perf_source source; /* of its latest switch */
    struct leaving {           /* from the samples that were taken as it left */
        uint32_t stack, cpu;
        enum perf_state state;
    } leaving;
    bool has_tid, has_exited;
};

static const struct leaving unsampled = {.stack = EMPTY_STACK, .cpu = NO_ID};

enum perf_state perf_state_of(struct span letters)
{
    /* In order of precedence: before Linux 4.14, an idle kernel thread is "D|N". */
    static const struct {
        char letter;
        enum perf_state state;
    } states[] = {
        {'R', STATE_RUNNABLE}, {'I', STATE_IDLE},   {'N', STATE_IDLE},     {'t', STATE_TRACED},
        {'T', STATE_STOPPED},  {'P', STATE_PARKED}, {'S', STATE_SLEEPING}, {'D', STATE_IO},
        {'X', STATE_DEAD},     {'x', STATE_DEAD},   {'Z', STATE_DEAD},
    };

    for (size_t i = 0; letters.len && i < ARRAY_LEN(states); i++)
        if (memchr(letters.at, states[i].letter, letters.len))
            return states[i].state;
    return STATE_UNKNOWN;
}

static struct timeline *timeline_of(struct perf_timelines *t, uint32_t task)
{
    while (t->of_tasks.len <= task) {
        struct perf_source source = {.task = (uint32_t)t->of_tasks.len, .cpu = NO_ID};

        vec_push(&t->of_tasks, (struct timeline){.source = source, .leaving = unsampled});
    }
    return &t->of_tasks.at[task];
}

static uint64_t since(const struct perf_timelines *t, uint64_t start)
{
    return start && start < t->now ? t->now - start : 0;
}

static void set_tid(struct perf_timelines *t, uint32_t task, int32_t tid)
{
    *idmap_slot(&t->task_of_tid, (uint32_t)tid) = task;
    timeline_of(t, task)->has_tid = true;
}

/* ---- Waits ---- */

static void add_wait(struct perf_timelines *t, const struct timeline *line, uint64_t start,
                     uint64_t end, enum perf_state state, uint32_t waker)
{
    struct perf_context context = {line->source, WALL_BLOCKED, state, waker};

    if (start < end)
        perf_ledger_add(t->ledger, &context, line->leaving.stack, (int64_t)start, end - start);
}

static void end_wait(struct perf_timelines *t, struct timeline *line)
{
    if (since(t, line->left_at)) {
        bool was_woken = line->woken_at && line->leaving.state != STATE_RUNNABLE;
        uint64_t ready = was_woken ? MIN(MAX(line->woken_at, line->left_at), t->now) : t->now;

        add_wait(t, line, line->left_at, ready, line->leaving.state,
                 was_woken ? line->waker : NO_ID);
        add_wait(t, line, ready, t->now, STATE_RUNNABLE, NO_ID);
        t->waits++;
        t->waits_without_stack += line->leaving.stack == EMPTY_STACK;
    }
    line->left_at = line->woken_at = 0;
    line->leaving = unsampled;
}

static void leave(struct perf_timelines *t, struct timeline *line, struct perf_source source,
                  bool is_preempted)
{
    line->unsampled += since(t, line->running_since);
    line->running_since = 0;
    line->left_at = line->has_exited || line->leaving.state == STATE_DEAD ? 0 : t->now;
    line->has_exited &= is_preempted; /* after the last switch, its id is free for another */
    line->source = source;
    if (source.cpu == NO_ID)
        line->source.cpu = line->leaving.cpu;
    if (is_preempted)
        line->leaving.state = STATE_RUNNABLE;
    if (since(t, line->woken_at) > LONGEST_SWITCH)
        line->woken_at = 0;
}

void perf_timelines_switch(struct perf_timelines *t, struct perf_source source, int32_t tid,
                           enum perf_switch direction)
{
    if (tid <= 0) /* each CPU has an idle task, and all have the id 0 */
        return;

    struct timeline *line = timeline_of(t, source.task);
    t->switches++;
    if (!line->has_tid)
        set_tid(t, source.task, tid);
    if (direction == SWITCH_IN) {
        end_wait(t, line);
        line->running_since = t->now;
        line->source = source;
    } else {
        leave(t, line, source, direction == SWITCH_PREEMPTED);
    }
}

/*
 * A wake-up begins with sched_waking, in the waker. It is complete at sched_wakeup, which may fire
 * in an interrupt or the idle task of the target's CPU, and so counts only for want of the first.
 */
static void wake(struct perf_timelines *t, uint32_t sampled, struct perf_sched sched,
                 bool is_complete)
{
    uint32_t task = idmap_get(&t->task_of_tid, (uint32_t)sched.tid);

    if (task == NO_ID)
        return;

    struct timeline *line = timeline_of(t, task);
    bool is_on_cpu = !line->left_at;
    /* A wake-up from before the switch out is in doubt, and yields to a new one. */
    bool is_in_doubt = is_on_cpu || line->woken_at < line->left_at;

    if (is_on_cpu && (is_complete || task == sampled)) {
        line->woken_at = 0; /* it never went to sleep */
    } else if (!line->woken_at || (is_in_doubt && !is_complete)) {
        line->woken_at = t->now;
        line->waker = sched.is_own_act ? sampled : NO_ID;
    }
}

void perf_timelines_set_exited(struct perf_timelines *t, uint32_t task, bool has_exited)
{
    timeline_of(t, task)->has_exited = has_exited;
}

/* ---- Running ---- */

/* Enters a task's time on a CPU that no sample has taken yet, but for `spared` of it. */
static void add_running(struct perf_timelines *t, struct perf_source source, uint32_t stack,
                        uint64_t spared)
{
    struct timeline *line = timeline_of(t, source.task);
    uint64_t duration = line->unsampled + since(t, line->running_since);

    line->unsampled = MIN(duration, spared);
    line->running_since = line->running_since ? t->now : 0;
    if (duration > spared)
        perf_ledger_add(t->ledger, &(struct perf_context){.source = source, .event = WALL_RUNNING},
                        stack, (int64_t)t->now, duration - spared);
}

/* As in a kernel that may not be sampled. The next sample's function is not to blame for that. */
static void add_overdue(struct perf_timelines *t, struct perf_source source)
{
    enum { MOST_PERIODS = 3 };
    const struct timeline *line = timeline_of(t, source.task);

    if (t->period && (line->unsampled + since(t, line->running_since)) / MOST_PERIODS > t->period)
        add_running(t, source, EMPTY_STACK, t->period);
}

void perf_timelines_pulse(struct perf_timelines *t)
{
    for (uint32_t i = 0; i < t->of_tasks.len; i++)
        add_overdue(t, t->of_tasks.at[i].source);
}

void perf_timelines_exit(struct perf_timelines *t, struct perf_source source)
{
    if (!t->period || !t->switches)
        return;
    add_running(t, source, EMPTY_STACK, 0);
    timeline_of(t, source.task)->running_since = 0;
}

void perf_timelines_sample(struct perf_timelines *t, struct perf_source source, uint32_t stack,
                           enum perf_event_kind kind, struct perf_sched sched)
{
    if (kind == EVENT_KIND_SWITCH) {
        /* context-switches and sched_switch may both be there, and only one knows all this. */
        struct leaving *leaving = &timeline_of(t, source.task)->leaving;

        leaving->stack = stack;
        if (source.cpu != NO_ID)
            leaving->cpu = source.cpu;
        if (sched.tid > 0) {
            leaving->state = sched.state;
            set_tid(t, source.task, sched.tid);
        }
    } else if (kind == EVENT_KIND_WAKING || kind == EVENT_KIND_WAKEUP) {
        wake(t, source.task, sched, kind == EVENT_KIND_WAKEUP);
    } else if (kind == EVENT_KIND_HARDWARE || (kind == EVENT_KIND_CLOCK && t->period)) {
        /* It stands for its thread's time on a CPU since the last one. */
        t->has_hardware = true;
        if (!t->switches)
            return;
        add_overdue(t, source);
        add_running(t, source, stack, 0);
        timeline_of(t, source.task)->running_since = t->now;
    }
}

/* ---- A window, and snapshots ---- */

size_t perf_timelines_forget(struct perf_timelines *t)
{
    struct perf_ledger *l = t->ledger;

    if (l->ld->window && t->now <= LIMIT_TIME && since(t, t->began) > (uint64_t)l->ld->window)
        l->forgotten = MAX(l->forgotten, (int64_t)t->now - l->ld->window);
    return perf_ledger_forget(l);
}

void perf_timelines_prune(struct perf_timelines *t, uint32_t *also)
{
    VEC(uint32_t *) used = {0};

    for (size_t i = 0; i < t->ledger->entries.len; i++)
        vec_push(&used, &t->ledger->entries.at[i].stack);
    for (size_t i = 0; i < t->of_tasks.len; i++)
        vec_push(&used, &t->of_tasks.at[i].leaving.stack);
    if (also)
        vec_push(&used, also);
    builder_prune_stacks(t->ledger->ld->builder, used.at, used.len);
    vec_free(&used);
}

/* Times go on counting from the start, so that a range means the same in every snapshot. */
void perf_timelines_keep_window(struct perf_timelines *t)
{
    enum { SECOND = 1000000000 };
    struct load *ld = t->ledger->ld;

    if (!ld->window || !t->now || t->began > LIMIT_TIME)
        return;
    perf_timelines_forget(t);
    load_keep_window(ld);
    builder_origin(ld->builder, (int64_t)(t->began - t->began % SECOND));
}

struct perf_originals perf_timelines_set_aside(struct perf_timelines *t)
{
    struct perf_originals originals = {*t, *t->ledger};

    vec_unshare(&t->of_tasks);
    idmap_unshare(&t->task_of_tid);
    perf_ledger_unshare(t->ledger);
    return originals;
}

void perf_timelines_take_back(struct perf_timelines *t, const struct perf_originals *originals)
{
    perf_ledger_free(t->ledger);
    perf_timelines_free(t);
    *t = originals->timelines;
    *t->ledger = originals->ledger;
}

/* ---- The end ---- */

/* Waits last to the end of the recording. Running time that no event samples has no stack. */
void perf_timelines_close(struct perf_timelines *t, uint32_t task)
{
    struct timeline *line = timeline_of(t, task);

    if (!line->has_exited)
        end_wait(t, line);
    perf_timelines_exit(t, line->source);
    line->running_since = 0;
    if (!t->has_hardware)
        add_running(t, (struct perf_source){.task = task, .cpu = NO_ID}, EMPTY_STACK, 0);
}

void perf_timelines_advise(const struct perf_timelines *t, const char *to_get_stacks)
{
    struct load *ld = t->ledger->ld;

    if (!t->switches)
        return;
    builder_capture(ld->builder)->advice[LACK_BLOCKED] =
        "Time off the CPU counts in the metric wall alone.";
    builder_capture(ld->builder)->advice[LACK_CHAINS_OF_WAITS] =
        to_get_stacks ? "record every switch with -g; -F samples those too, so give a rate to the "
                        "clock alone, as in -e cpu-clock/freq=999/"
                      : "a wait has one only if it begins while it is recorded, and by root";
    builder_fact(ld->builder, "context switch records", "%s",
                 human_count((int64_t)t->switches).text);
    if (to_get_stacks && t->waits_without_stack > t->waits / 2)
        load_notice(ld, "time off the CPU has no stacks; to get them, %s", to_get_stacks);
}

void perf_timelines_free(struct perf_timelines *t)
{
    vec_free(&t->of_tasks);
    idmap_free(&t->task_of_tid);
}
