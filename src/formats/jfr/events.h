/* The events of a recording as samples, one chunk after another. */
#pragma once

#include "formats/jfr/constants.h"

enum { JFR_HEADER_SIZE = 68, JFR_SECOND = 1000000000 };

/* The first that a recording has is its default. */
enum jfr_metric {
    JFR_SAMPLES,
    JFR_CPU,
    JFR_WALL,
    JFR_ALLOC,
    JFR_LOCK,
    JFR_PARK,
    JFR_NATIVE,
    JFR_METRICS
};

struct jfr_clock {
    int64_t start; /* of the chunk, in nanoseconds from the capture's origin */
    uint64_t start_ticks;
    int64_t ticks_per_second; /* above 0 */
};

/* Starts zeroed, but for `constants.ld`. */
struct jfr_events {
    struct jfr_constants constants;
    struct jfr_clock clock;
    struct jfr_column {
        bool exists, has_weight; /* other than fallbacks */
        uint32_t metric;
    } columns[JFR_METRICS];
    bool samples_wall; /* async-profiler was told to */
    int64_t count, truncated, lost;
};

/* Reads the events of the chunk at the input's place. False after load_fail. */
bool jfr_read_events(struct jfr_events *e, const struct jfr_chunk *chunk, struct jfr_clock clock);
void jfr_finish_events(struct jfr_events *e);
