/*
 * Wall-clock time, for perf.data and perf script alike: follows each task on and off the CPU, and
 * enters its waits in the ledger.
 *
 *     switch out ------------ wake-up ----------------------- switch in
 *                state, waker         "(waiting for a CPU)"
 */
#pragma once

#include "formats/perf_data/ledger.h"

enum perf_switch { SWITCH_IN, SWITCH_OUT, SWITCH_PREEMPTED };

/* What a tracepoint of the scheduler says. Of any other sample, it is zero. */
struct perf_sched {
    int32_t tid;           /* of the task that leaves or is woken, outside any PID namespace */
    enum perf_state state; /* of one that leaves */
    bool is_own_act;       /* the sampled task woke it, and no interrupt did */
};

/* Zeroed but for `ledger`, it is ready. */
struct perf_timelines {
    struct perf_ledger *ledger;
    uint64_t began, now;           /* 0 until there is a time */
    VEC(struct timeline) of_tasks; /* as far as the last that has needed one */
    struct idmap task_of_tid;
    /* Nanoseconds from sample to sample, if known. All time on a CPU is then accounted for. */
    uint64_t period;
    bool has_hardware;
    uint64_t switches, waits, waits_without_stack;
};

/* From the letters that the kernel prints, such as "S", "R+" and "D|K". */
enum perf_state perf_state_of(struct span letters);

static inline void perf_timelines_advance(struct perf_timelines *t, uint64_t now)
{
    t->began = t->began ? t->began : now;
    t->now = now;
}

void perf_timelines_switch(struct perf_timelines *t, struct perf_source source, int32_t tid,
                           enum perf_switch direction);
void perf_timelines_sample(struct perf_timelines *t, struct perf_source source, uint32_t stack,
                           enum perf_event_kind kind, struct perf_sched sched);
/* With a period: enters the time on a CPU that is too long ago to be any later sample's. */
void perf_timelines_pulse(struct perf_timelines *t);
/* With a period: enters what is left of a task's time on a CPU. */
void perf_timelines_exit(struct perf_timelines *t, struct perf_source source);
/* A task that has exited may yet run, but does not wait after its last switch out. */
void perf_timelines_set_exited(struct perf_timelines *t, uint32_t task, bool has_exited);
/* Has the ledger drop what has left the load's window. Returns how many entries those were. */
size_t perf_timelines_forget(struct perf_timelines *t);
/* Drops the stacks that neither it nor its ledger has. `also` may point to one more. */
void perf_timelines_prune(struct perf_timelines *t, uint32_t *also);
/* Before the ledger is finished: cuts it to the window, if there is one. */
void perf_timelines_keep_window(struct perf_timelines *t);
/* At the end of the recording, for each of `of_tasks`. */
void perf_timelines_close(struct perf_timelines *t, uint32_t task);
/* If there were switches, says where waits count and what they lack. NULL is for our recordings. */
void perf_timelines_advise(const struct perf_timelines *t, const char *to_get_stacks);

/* For a snapshot: leaves copies of the timelines and their ledger in their place, and goes back. */
struct perf_originals {
    struct perf_timelines timelines;
    struct perf_ledger ledger;
};

struct perf_originals perf_timelines_set_aside(struct perf_timelines *t);
void perf_timelines_take_back(struct perf_timelines *t, const struct perf_originals *originals);
void perf_timelines_free(struct perf_timelines *t);
