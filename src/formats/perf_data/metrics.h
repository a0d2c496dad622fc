/*
 * The metrics of a recording's events, for perf.data and perf script alike.
 *
 * Each event is a metric. A hybrid CPU records an event once for each type of core, as
 * cpu_atom/cycles/P and cpu_core/cycles/P, and those also count in their sum, "cycles". The default
 * is the first event with samples, or its sum, and "samples" counts the records of that.
 */
#pragma once

#include "load/reader.h"

/* The event of perf record --off-cpu. Its periods are nanoseconds of waiting. */
#define PERF_OFF_CPU "offcpu-time"

/* What the samples of an event stand for. */
enum perf_event_kind {
    EVENT_KIND_OTHER,
    EVENT_KIND_DUMMY,    /* it takes no samples */
    EVENT_KIND_CLOCK,    /* nanoseconds on a CPU */
    EVENT_KIND_HARDWARE, /* work on a CPU, in another unit */
    EVENT_KIND_SWITCH,   /* leaving a CPU */
    EVENT_KIND_WAKING,   /* beginning to wake a task */
    EVENT_KIND_WAKEUP,   /* having woken it */
    EVENT_KIND_WAIT,     /* nanoseconds off the CPU */
};

/* The kind of a tracepoint of the system "sched", by its name there. */
enum perf_event_kind perf_sched_kind(struct span name);

struct perf_metric {
    const char *name; /* the event's; NULL if it is to have no metric of its own */
    enum perf_event_kind kind;
    bool is_time, is_grouped, has_samples;
    uint8_t rank;      /* only an event of the lowest can be the default */
    uint32_t own, sum; /* set by perf_metrics_add: metrics, or NO_ID */
};

/* A zeroed one has no events. */
struct perf_metrics {
    VEC(struct perf_metric) events;
    /* Set by perf_metrics_add; NO_ID if no event has samples. */
    uint32_t first;   /* of the lowest rank, the first event that has some */
    uint32_t clock;   /* the first of those that weighs time on a CPU, or NO_ID */
    uint32_t samples; /* the metric of that name */
};

/* Once every event is known: adds the metrics. Returns the default, or NO_ID. */
uint32_t perf_metrics_add(struct perf_metrics *metrics, struct builder *b);
/* Weighs a record of an event in each metric that it counts in. False after load_fail. */
bool perf_metrics_weigh(const struct perf_metrics *metrics, struct load *ld, uint32_t sample,
                        uint32_t event, int64_t period);
/* If an event measures waits, says where they count, and how many of its records have no time. */
void perf_metrics_advise(const struct perf_metrics *metrics, struct builder *b, uint64_t untimed);
