/*
 * The program's worker threads. They are made when first needed, and sleep when there is no work.
 *
 * A task that no worker has begun is run by whoever waits for it. So nothing depends on there being
 * a worker, and a task may start and wait for others.
 */
#pragma once

#include "base/mem.h"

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

/* Runs `run(context, part)` for each part below `count`, in any order and at once. */
void pool_for(size_t count, void (*run)(void *context, size_t part), void *context);
