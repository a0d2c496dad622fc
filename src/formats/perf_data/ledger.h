/*
 * The samples of perf.data and perf script, on their way to the model. They reach it only at the
 * end: until then it is not known which event is the first with samples, nor what threads and
 * processes will be called, and a stack may lack its user part.
 */
#pragma once

#include "formats/perf_data/metrics.h"

/* In place of an event: time that counts in the metric `wall` alone. */
enum { WALL_RUNNING = INT32_MAX - 1, WALL_BLOCKED = INT32_MAX };

/* Why a task is off the CPU. */
enum perf_state {
    STATE_UNKNOWN,
    STATE_RUNNABLE,
    STATE_SLEEPING,
    STATE_IO,
    STATE_STOPPED,
    STATE_TRACED,
    STATE_IDLE,
    STATE_PARKED,
    STATE_DEAD,
};

/* Whose a record is, and where it was made. */
struct perf_source {
    uint32_t task;    /* the reader's own index */
    uint32_t process; /* text: its name at the time, or 0 */
    uint32_t cpu;     /* or NO_ID */
};

/* What samples have in common. There are few, so labels are made once for each. */
struct perf_context {
    struct perf_source source;
    uint32_t event; /* an index in `metrics`, WALL_RUNNING or WALL_BLOCKED */
    /* Of WALL_BLOCKED alone: */
    uint32_t state; /* a perf_state */
    uint32_t waker; /* a task, or NO_ID */
};

struct perf_entry {
    int64_t time; /* or NO_TIME */
    uint64_t weight;
    uint32_t stack, context;
};

/* Zeroed but for `ld`, it is ready. */
struct perf_ledger {
    struct load *ld;
    /* If a task is not its own thread in the model: gives that, with its last names. */
    uint32_t (*thread_of)(void *reader, uint32_t task);
    void *reader;
    struct perf_metrics metrics;
    uint32_t wall; /* a metric, or NO_ID; set by perf_ledger_add_metrics */
    VEC(struct perf_entry) entries;
    VEC(struct perf_context) contexts;
    struct memo context_ids;
    id_vec latest;         /* for each task, a context that it is likely to have again */
    bool measures_running; /* so WALL_RUNNING counts in `wall`, and the clock does not */
    int64_t forgotten;     /* all before this time has left the window; or 0 */
};

void perf_ledger_add(struct perf_ledger *l, const struct perf_context *context, uint32_t stack,
                     int64_t time, uint64_t weight);
/* Drops the oldest entries, as far as they ended before `forgotten`. Returns how many. */
size_t perf_ledger_forget(struct perf_ledger *l);
/* Once `metrics` has every event. Returns the default, or NO_ID. */
uint32_t perf_ledger_add_metrics(struct perf_ledger *l, bool has_wall);
/* Then adds the samples to the model. False after load_fail. */
bool perf_ledger_finish(struct perf_ledger *l);
/* As vec_unshare. */
void perf_ledger_unshare(struct perf_ledger *l);
void perf_ledger_free(struct perf_ledger *l);
