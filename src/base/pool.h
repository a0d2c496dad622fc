/*
 * The program's worker threads. They are made when first needed, and sleep when there is no work.
 *
 * A task that no worker has begun is run by whoever waits for it. So nothing depends on there being
 * a worker, and a task may start and wait for others.
 */
#pragma once

#include <stdatomic.h>

#include "base/error.h"

/* What two threads write is best kept this far apart. */
enum { CACHE_LINE = 64 };

enum task_state { TASK_DONE, TASK_QUEUED, TASK_RUNNING };

/* A zeroed one is done. It must stay where it is until it is done again. */
struct task {
    void (*run)(void *context);
    void *context;
    enum task_state state; /* this and `next` are the pool's */
    struct task *next;
};

/* How many threads may work, with the caller's. 0 is as many as it has CPUs, and the default. */
void pool_set_jobs(unsigned jobs);
unsigned pool_jobs(void);

void task_start(struct task *task, void (*run)(void *context), void *context);
/* Takes back a task that no worker has begun. False if it is too late for that. */
bool task_withdraw(struct task *task);
/* The same, and runs it here. */
bool task_try(struct task *task);
/* Whether it is done, within this time. */
bool task_await(struct task *task, int milliseconds);
/* Returns when it is done; or with task_cancel, withdrawn. */
void task_finish(struct task *task);
void task_cancel(struct task *task);

/* A long task, done in case it is needed. It reports to `progress`, which stops it if it is not. */
struct errand {
    struct task task;
    struct progress progress;
    atomic_bool is_unwanted;
    _Atomic uint64_t done, total;
};

void errand_start(struct errand *errand, void (*run)(void *context), void *context);
/*
 * Passes its progress on until it is done, or withdraws it if it has not begun. False if the
 * waiting is cancelled.
 */
bool errand_await(struct errand *errand, const struct progress *progress, const char *what,
                  struct error *err);
void errand_cancel(struct errand *errand);

/* Runs `run(context, part)` for each part below `count`, in any order and at once. */
void pool_for(size_t count, void (*run)(void *context, size_t part), void *context);

/* ---- Passes over long arrays. Their results must not depend on where the stripes end. ---- */

enum { MOST_STRIPES = 8 }; /* more threads would only wait for memory */

struct stripe {
    size_t from, to;
    size_t number; /* stripes lie in this order */
};

/* Parts `count` indexes among the threads, as far as that is worth it. Returns into how many. */
size_t pool_stripes(size_t count, void (*run)(void *context, struct stripe stripe), void *context);
/* The same, where each adds into `width` zeroed sums of its own. Returns theirs, to free. */
int64_t *pool_sums(size_t count, size_t width,
                   void (*add)(const void *context, struct stripe stripe, int64_t *sums),
                   const void *context);
/* For tests, while no pass runs: the least that is worth a stripe. */
void pool_set_grain(size_t indexes);
