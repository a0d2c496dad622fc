/* The records of a perf.data file, and the decoding of those whose layout depends on an event. */
#pragma once

#include "formats/perf_data/recording.h"

enum { PERF_RECORD_HEADER = 8 };

enum perf_record_type {
    RECORD_MMAP = 1,
    RECORD_LOST = 2,
    RECORD_COMM = 3,
    RECORD_EXIT = 4,
    RECORD_THROTTLE = 5,
    RECORD_FORK = 7,
    RECORD_SAMPLE = 9,
    RECORD_MMAP2 = 10,
    RECORD_LOST_SAMPLES = 13,
    RECORD_SWITCH = 14,
    RECORD_SWITCH_CPU_WIDE = 15,
    RECORD_KSYMBOL = 17,
    RECORD_CALLCHAIN_DEFERRED = 22,
    /* From here on they come from perf, not from the kernel, and have no time. */
    RECORD_ATTR = 64,
    RECORD_EVENT_TYPE = 65,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED2 = 83,
};

enum perf_mode {
    MODE_UNKNOWN,
    MODE_KERNEL,
    MODE_USER,
    MODE_HYPERVISOR,
    MODE_GUEST_KERNEL,
    MODE_GUEST_USER,
};

static inline enum perf_mode perf_mode_of(uint16_t misc)
{
    return (misc & 7) <= MODE_GUEST_USER ? (enum perf_mode)(misc & 7) : MODE_UNKNOWN;
}

/* The times from here up only sort a record last: perf record --off-cpu sums waits at its exit. */
#define PERF_TIME_AT_EXIT (UINT64_MAX << 32)

/* Whose a record is, and when it was made. */
struct perf_origin {
    uint32_t event;   /* or NO_ID */
    int32_t pid, tid; /* or -1 */
    uint32_t cpu;     /* or NO_ID */
    uint64_t time;    /* or 0 */
};

struct perf_record {
    uint32_t type;
    uint16_t misc;
    struct span body;
    struct perf_origin origin; /* set by perf_find_origin */
    const char *file;
    uint64_t offset; /* in that file: its own, or that of the compressed record that held it */
};

/*
 * The spans are arrays of 64-bit values, but for `raw` and `stack`; those that it lacks are empty.
 */
struct perf_sample {
    const struct perf_event *event;
    int32_t pid, tid;
    enum perf_mode mode;
    uint64_t ip, period;
    struct span counters; /* each has `counter_size` bytes, and begins with a value and an id */
    size_t counter_size, counter_id_at;
    struct span chain, raw;
    struct span branches; /* from, to, flags; only if they are a call stack */
    bool is_32_bit;
    struct span registers, stack;
};

/* Fills in the origin of a record that comes from the kernel. */
void perf_find_origin(const struct perf_recording *r, struct perf_record *record);
/* The record's event must be known. False if the record is too short for its fields. */
bool perf_parse_sample(const struct perf_recording *r, const struct perf_record *record,
                       struct perf_sample *sample);
/* Warns of damage: "FILE: byte N: what". Each `what` must be a literal. */
#define perf_damage(ld, record, what)                                                              \
    warnings_add((ld)->warnings, WARN_DAMAGE, (record)->file, 0, "byte %llu: " what,               \
                 (unsigned long long)(record)->offset)
