/*
 * The events on each task and CPU, and for each CPU the ring that they write to. A task passes its
 * events on to the threads and processes that it starts.
 */
#pragma once

#include "base/idmap.h"
#include "record/events.h"

struct ring {
    int fd;
    struct perf_event_mmap_page *page; /* NULL unless it is mapped */
    struct idmap owners; /* by task and role, the event whose records count; see rings.c */
};

struct rings {
    const struct events *events;
    struct ring *of_cpus; /* as in the events' `cpus` */
    size_t mapped_size;   /* of each */
    VEC(int) fds;         /* of all events */
    struct idmap numbers; /* the kernel's id of each, to its index in `fds` */
    VEC(enum event_role) roles;
    task_vec tasks; /* that have been attached */
    size_t ended;   /* the first so many of `fds` have no task left */
    bool may_overlap;
    struct idmap births; /* how often each tid has been given to a new task */
    uint64_t told_lost;
};

/* Each of these returns false with `err` set. Call rings_close all the same. */
bool rings_open(struct rings *rings, const struct events *events, bool is_busy, struct error *err);
bool rings_attach_task(struct rings *rings, struct proc_task task, struct error *err);
/* With its threads and descendants. Those of the latter that refuse are counted in `refused`. */
bool rings_attach_family(struct rings *rings, int32_t pid, size_t *refused, struct error *err);

/* Appends the records that have come, a CPU at a time. */
void rings_drain(struct rings *rings, struct buf *out);
/* Whether every task has ended, with all that it started. */
bool rings_have_ended(struct rings *rings);
void rings_stop(const struct rings *rings);
/* A record tells of lost ones only once there is room again, and something to write. */
uint64_t rings_untold_losses(const struct rings *rings);
void rings_close(struct rings *rings);
