/* Which events a recording has: the best that this machine has, and that this user may open. */
#pragma once

#include <linux/perf_event.h>

#include "record/proc.h"
#include "record/recorder.h"

/* The first takes the samples, and tells of threads, mappings and switches. */
enum event_role { EVENT_TICKS, EVENT_LEAVING, EVENT_WAKING, EVENT_ROLES };

/* What ends each record but a sample. In the stream, an event's id is its role plus one. */
struct record_trailer {
    int32_t pid, tid;
    uint64_t time;
    uint32_t cpu, reserved;
    uint64_t id;
};

/* What starts a sample, after its header. */
struct sample_start {
    uint64_t id, ip;
    int32_t pid, tid;
};

struct events {
    struct event {
        struct perf_event_attr attr;
        const char *name;
    } of[EVENT_ROLES];
    size_t count;
    const char *tracing; /* the folder that describes the tracepoints, if there are any */
    bool has_kernel, counts_losses;
    id_vec cpus; /* that are online */
};

/* Says in `notes` what will be lacking. False, with the cause and a remedy, if all is refused. */
bool events_choose(struct events *events, const struct record_options *options, const char *name,
                   struct warnings *notes, struct error *err);
/* An event of ours that counts nothing, and can hold the ring that others write to. */
int events_open_holder(uint32_t cpu);
/* A descriptor; or -1, with errno set. */
int events_open(const struct event *event, int32_t tid, uint32_t cpu);
/* Sets the error for what events_open has just said of a task. */
void events_explain(int32_t tid, struct error *err);
