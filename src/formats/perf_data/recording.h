/*
 * What a perf.data file says about itself: its events, which give each record its layout, and
 * the optional "features", such as the host's name and the build ids of mapped files.
 */
#pragma once

#include "formats/perf_data/metrics.h"
#include "io/fields.h"

/* The bits of an event's sample_type. */
enum perf_field {
    FIELD_IP = 1 << 0,
    FIELD_TID = 1 << 1,
    FIELD_TIME = 1 << 2,
    FIELD_ADDR = 1 << 3,
    FIELD_READ = 1 << 4,
    FIELD_CALLCHAIN = 1 << 5,
    FIELD_ID = 1 << 6,
    FIELD_CPU = 1 << 7,
    FIELD_PERIOD = 1 << 8,
    FIELD_STREAM_ID = 1 << 9,
    FIELD_RAW = 1 << 10,
    FIELD_BRANCH_STACK = 1 << 11,
    FIELD_REGS_USER = 1 << 12,
    FIELD_STACK_USER = 1 << 13,
    FIELD_IDENTIFIER = 1 << 16,
};

enum perf_event_flag {
    EVENT_INHERIT = 1 << 1,
    EVENT_FREQUENCY = 1 << 10,
    EVENT_SAMPLE_ID_ALL = 1 << 18,
    EVENT_USE_CLOCKID = 1 << 25,
    EVENT_SWITCHES = 1 << 26,
};

enum event_type { TYPE_HARDWARE, TYPE_SOFTWARE, TYPE_TRACEPOINT, TYPE_CACHE, TYPE_RAW, TYPE_BREAK };

struct perf_event {
    const char *name;
    bool is_named; /* by the file; else the name is made from type and config */
    enum perf_event_kind kind;
    uint32_t type;
    uint64_t config, period, flags;
    uint64_t fields, read_format, branch_type, user_registers;
    int32_t clock;
    uint32_t max_chain; /* the kernel cuts chains at this many addresses */
    bool is_grouped;
    const struct perf_format *format; /* of its raw bytes, if they are of use */
};

enum perf_feature {
    FEATURE_TRACING = 1,
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_RELEASE = 4,
    FEATURE_VERSION = 5,
    FEATURE_ARCHITECTURE = 6,
    FEATURE_CPU_COUNT = 7,
    FEATURE_CPU = 8,
    FEATURE_MEMORY = 10,
    FEATURE_COMMAND = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_GROUPS = 17,
    FEATURE_DIRECTORY = 24,
    FEATURE_CLOCK = 29,
    FEATURE_COUNT = 256,
};

#define PERF_KERNEL "[kernel.kallsyms]"

struct perf_recording {
    struct load *ld;
    bool swapped;
    VEC(struct perf_event) events;
    struct idmap event_of_id;
    struct idmap build_ids;               /* text of a path to text */
    const char *about[FEATURE_CLOCK + 1]; /* features in words, or NULL */
    const char *gc_marker, *v8_log;       /* as the recorded command names them to V8, or NULL */
    bool is_directory;
    bool is_ours; /* profnav made it, so advice is in its options and not in perf's */
    struct arena arena;
};

static inline struct fields perf_fields(const struct perf_recording *r, struct span bytes)
{
    return (struct fields){.rest = bytes, .swapped = r->swapped};
}

/* ---- events.c ---- */

/* From a perf_event_attr and an array of ids. False after load_fail. */
bool perf_add_event(struct perf_recording *r, struct span attr, struct span ids);
void perf_name_event(struct perf_recording *r, uint32_t event, struct span name);
/* NO_ID if no event has this id. */
uint32_t perf_event_of(const struct perf_recording *r, uint64_t id);
/* Whether the event's weights are nanoseconds on a CPU. */
bool perf_counts_time(const struct perf_event *event);

/* ---- features.c ---- */

bool perf_wants_feature(uint64_t feature);
void perf_read_feature(struct perf_recording *r, uint64_t feature, struct span content);
/* One entry of the table of build ids, after its record header. */
void perf_read_build_id(struct perf_recording *r, uint16_t misc, struct fields *body);
/* As text in hex; 0 if it is all zero. */
uint32_t perf_build_id(struct perf_recording *r, struct span bytes);
/* Whether the recording says that it was made on another machine. */
bool perf_is_from_elsewhere(const struct perf_recording *r);
void perf_state_features(const struct perf_recording *r);
void perf_recording_free(struct perf_recording *r);
