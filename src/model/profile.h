/*
 * The one model that every format becomes. It never changes once it is built.
 *
 *     sample -> bucket -> thread -> capture
 *                      -> label set
 *                      -> stack -> location -> mapping -> module
 *                                           -> frames  -> function -> module
 *
 * Rows refer to each other by index. Fields marked "text" are ids in `strings`, where 0 is "".
 */
#pragma once

#include "base/numbers.h"
#include "base/strtab.h"
#include "base/trie.h"
#include "base/warnings.h"

#define NO_TIME INT64_MIN
#define NO_NUMBER INT64_MIN /* a thread id, process id or count that the file does not give */
#define NO_OFFSET UINT64_MAX

enum {
    NO_MODULE = 0,  /* module 0 has the name "" */
    NO_MAPPING = 0, /* mapping 0 is of that module */
    EMPTY_STACK = TRIE_ROOT,
    NO_LABELS = TRIE_ROOT,
};

/* What a capture may lack. Its reader says how to record one that has it. */
enum lack {
    LACK_CHAINS,
    LACK_THREAD_IDS,
    LACK_TIMES,
    LACK_BLOCKED,
    LACK_WHOLE_CHAINS,
    LACK_CHAINS_OF_WAITS,
    LACK_LOST_SAMPLES,
    LACK_SHORT_TASKS,
    LACK_JIT_NAMES,
    LACK_COUNT
};

/* One input file. */
struct capture {
    const char *path;
    const char *format;             /* the reader's name */
    const char *kind;               /* what it is, in words. Only captures of one kind are summed */
    const char *advice[LACK_COUNT]; /* or NULL */
    bool is_base;                   /* given as the base of a comparison */
    bool has_chains;                /* some sample is more than a bare leaf */
    /* It has SAMPLE_EDGEs in place of chains; and then perhaps: */
    bool has_edges;
    bool states_totals;    /* of every function that is not `is_inner` */
    bool edges_are_bounds; /* what they cost is not known, but is no more than their weight */
    bool has_times;
    bool is_dump;        /* of every thread at some moments, when most wait in a library */
    bool is_damaged;     /* some of it was lost */
    bool marks_cuts;     /* its chains are whole, but for those of a SAMPLE_TRUNCATED */
    int64_t start, end;  /* nanoseconds, on the same clock as its samples */
    int64_t taken;       /* samples that the file says were taken, or NO_NUMBER */
    int64_t lost;        /* and that the recorder could not keep */
    double cut_share;    /* of its chains, as far as its reader can tell */
    double missed_share; /* of the running time, at most, in tasks too short to be sampled */
    const uint32_t *metrics;
    size_t metric_count;
    uint32_t run;    /* text: the same for captures that one run of a program wrote; or 0 */
    uint32_t labels; /* a label set that all its samples have */
    /* It counts from the start of its run, so an earlier one of that run overlaps it. */
    bool is_cumulative;
    /* A pattern, or NULL. Once addresses are named, such a symbol goes, with its callees. */
    const char *drop_frames;
    /*
     * A slow frame is a capture of its own, whose `frame_length` is not 0. The capture of a whole
     * run is what they are compared with, if it names their kind; and it may know of some.
     */
    int64_t frame_length;
    const char *frames_kind;     /* or NULL */
    const uint32_t *frame_files; /* texts */
    size_t frame_file_count;
};

/* In either order. */
bool captures_are_run_and_frame(const struct capture *a, const struct capture *b);

/* A program or library, by the last part of its path. */
struct module {
    uint32_t name;      /* text */
    bool is_main;       /* the program that was profiled */
    bool has_builds;    /* several, so an address is no name for a function */
    uint32_t base_name; /* text: what the base of a comparison calls it, if that differs; or 0 */
    const char
        *unlike; /* why its functions cannot be paired with the base's, as a clause; or NULL */
};

/* A module as one capture saw it. */
struct mapping {
    uint32_t module, capture;
    uint32_t path, build_id;       /* text; the build id is in lower-case hex */
    uint32_t debug_name, debug_id; /* text: its PDB, and that one's GUID and age; or 0 */
    uint64_t start, size;          /* at run time, or 0 */
    bool offsets_in_file;          /* its locations count from the file's start, not the image's */
    bool offsets_are_addresses;    /* or they are those that it was linked for */
    /* Symbols known to lie at these offsets, which tie a symbol file to the mapping. */
    struct anchor {
        uint32_t name; /* text, or 0 */
        uint64_t offset;
    } first, last;
    uint32_t symbols;            /* text: the file that named its addresses, or 0 */
    bool guessed;                /* nobody asked for that file, and nothing proves that it fits */
    bool proven;                 /* a build id shows that it fits */
    uint32_t remedy;             /* text: why it lacks symbols and how to get them, or 0 */
    uint32_t binary, debug_file; /* text: the files that hold its code and its lines, or 0 */
    uint32_t shared_file;        /* text: the DWARF that dwz moved out of those, or 0 */
    uint64_t binary_stamp;       /* tells whether the first has changed since */
    /* Generated code, whose locations count from the first of these bytes. */
    const uint8_t *code;
    uint32_t code_size;
};

/* A text that stands for its build: the build id, or else the file that named it; or 0. */
static inline uint32_t mapping_build(const struct mapping *mapping)
{
    return mapping->build_id ? mapping->build_id : mapping->symbols;
}

/* A function as a capture defines it. The engine decides which of one name are the same. */
struct function {
    uint32_t module;
    uint32_t name;  /* text. 0 for code that has no symbol: from `start`, or else all the rest */
    uint32_t file;  /* text, or 0 */
    bool is_symbol; /* `start` is an address, and not a place in the source */
    uint32_t build; /* then a text that stands for the build in which it is that */
    uint8_t sides;  /* that have it, as bits */
    uint64_t start; /* or 0 */
    /* Where a capture has several functions for one, by their callers or depth of recursion: */
    uint32_t plain_name; /* text, or 0 */
    bool is_inner;       /* it runs only while the plain one is active already */
    /* From a symbol's declaration: */
    bool is_local;       /* to its file, so others may have its name */
    uint32_t short_name; /* text: without the scope that was added to it; or 0 */
    uint64_t declared;   /* the source_start of a local one, or 0 */
};

static inline bool function_has_place(const struct function *function)
{
    return function->file || function->start || function->declared;
}

/* As a symbol table would have it. */
static inline uint32_t function_plain_name(const struct function *function)
{
    return function->plain_name ? function->plain_name : function->name;
}

static inline uint64_t source_start(uint32_t line, uint32_t column)
{
    return (uint64_t)line << 32 | column;
}

enum frame_flag {
    FRAME_KERNEL = 1 << 0,
    FRAME_JIT = 1 << 1,
    FRAME_INLINED = 1 << 2, /* into the frame before it */
    /* Named from machine code, where the lines of one function can come from several files. */
    FRAME_SYMBOL = 1 << 3,
    FRAME_BARE_NAME = 1 << 4, /* without parameters, so overloads in one file share it */
};

struct frame {
    uint32_t function, location;
    uint32_t file, line; /* text and number; 0 when unknown */
    uint32_t category;   /* text: the format's own, or 0 */
    uint8_t flags;
};

/* A place in the code, and the frames that it stands for: outermost first, at least one. */
struct location {
    uint64_t offset; /* in the mapping's module, or NO_OFFSET */
    uint32_t mapping;
    uint32_t first_frame;
    uint32_t into_symbol; /* bytes from the start of the outermost function, or NO_ID */
    uint32_t category;    /* text: given to each of its frames that has none */
    uint16_t frame_count;
    bool is_return; /* the call is the instruction before it */
    uint8_t flags;  /* given to each of its frames */
};

/* Samples of a thread with neither id nor name are grouped by their entry function. */
struct thread {
    uint32_t capture;
    uint32_t name, process; /* text */
    uint32_t root;    /* text: the frame that names it in its chains, which picks it too; or 0 */
    int64_t pid, tid; /* or NO_NUMBER */
    bool is_base;
    bool makes_frames; /* so a slow frame is its time */
    /* Samples that the file counts for it apart from any stack; those in the main program. */
    int64_t stated, stated_in_main; /* or NO_NUMBER */
};

enum sample_flag {
    SAMPLE_BLOCKED = 1 << 0, /* the file itself says so */
    /* For files that list leaves and chains apart: counts for self only, or in trees only. */
    SAMPLE_LEAF_ONLY = 1 << 1,
    SAMPLE_CHAIN_ONLY = 1 << 2,
    /*
     * Neither: the whole cost of the calls from the first frame of its stack to the second. With
     * one frame, that function's total.
     */
    SAMPLE_EDGE = SAMPLE_LEAF_ONLY | SAMPLE_CHAIN_ONLY,
    /* A blocked sample that is one whole wait, as long as its duration; for a CPU, or else. */
    SAMPLE_WAIT = 1 << 3,
    SAMPLE_CPU_WAIT = 1 << 4,
    SAMPLE_TRUNCATED = 1 << 5, /* the file says that its chain has lost its outer frames */
    SAMPLE_FLAG_BITS = 6,
};

/* Keys that mean the same in every format. The first four need no label, unless it overrides. */
#define LABEL_PROCESS "process" /* its name at the time */
#define LABEL_PID "pid"
#define LABEL_THREAD "thread"
#define LABEL_CAPTURE "capture"
#define LABEL_CPU "cpu"
#define LABEL_FRAME "frame"
#define LABEL_STATE "state"
#define LABEL_WAKER "waker" /* the name of the thread that ended a wait */
/* These follow from the rules. Any profile answers to them; it lists only what its files give. */
#define LABEL_OVERHEAD "overhead"
#define LABEL_WAIT "wait"
#define WAIT_FOR_LOCK "a lock"
/* The state of a SAMPLE_CPU_WAIT; and in parentheses, its leaf. */
#define CPU_WAIT "waiting for a CPU"
/* The function of time that is known to have been on a CPU, and no more. */
#define NOT_SAMPLED "(not sampled)"

struct label {
    uint32_t key;    /* in the profile's `label_keys` */
    uint32_t value;  /* text, never "" */
    uint32_t unit;   /* text, or 0 */
    uint32_t thread; /* that the value is the name of, which may have namesakes; or NO_ID */
    bool is_number;  /* the file has it as one */
};

struct label_key {
    uint32_t name; /* text */
    uint32_t value_count;
    bool is_left_out; /* for having too many values: its labels mean nothing */
};

/* All the samples that differ only in time and weight. Queries work on these. */
struct bucket {
    uint32_t stack, thread, labels;
    uint8_t flags;
};

static inline bool bucket_is_edge(const struct bucket *bucket)
{
    return (bucket->flags & SAMPLE_EDGE) == SAMPLE_EDGE;
}

enum side { SIDE_CURRENT, SIDE_BASE, SIDE_COUNT };

struct metric {
    const char *name, *unit;
    int scale;       /* weights are in units of 10^-scale */
    bool is_spread;  /* a weight accrues over its sample's duration, so a time range cuts it */
    bool is_grouped; /* it was recorded to be read beside the others that are */
    bool is_no_time; /* whatever its name suggests */
    bool on_side[SIDE_COUNT];
    int64_t magnitude;      /* the sum of absolute weights: no sum of weights can overflow */
    struct numbers weights; /* one for each sample */
};

/* Whether its weights stand for time, as samples and cycles do and bytes do not. */
bool metric_is_time(const struct metric *metric);

/* The instructions that a simulator has counted: work, though no time. */
#define METRIC_INSTRUCTIONS "Ir"
/* The name and unit of the metric that counts the calls along an edge, and into a function. */
#define METRIC_CALLS "calls"

static inline bool metric_counts_calls(const struct metric *metric)
{
    return strcmp(metric->unit, METRIC_CALLS) == 0;
}

/* Something that happened at a time, and is no sample. */
struct mark {
    const char *kind; /* "slow frame" */
    uint32_t capture;
    uint32_t thread; /* or NO_ID for all of them */
    uint32_t stack;
    int64_t start, duration;
};

/* A line of the info report. */
struct fact {
    uint32_t capture;
    const char *name, *value;
};

/* The fact that says why a capture's times may mislead. Whoever relies on them is told it. */
#define FACT_TIMES_IN_DOUBT "caution"
/* A clause on one that a dump reports. */
#define FACT_DEADLOCK "deadlock"

struct profile {
    struct strtab strings;
    VEC(struct capture) captures;
    VEC(struct module) modules;
    VEC(struct mapping) mappings;
    VEC(struct function) functions;
    VEC(struct frame) frames;
    VEC(struct location) locations;
    struct trie stacks; /* in depth-first order; a node's key is a location */
    VEC(struct thread) threads;
    VEC(struct label_key) label_keys;
    VEC(struct label) labels;
    struct trie label_sets;     /* a node's key is a label, which overrides those above it */
    VEC(struct bucket) buckets; /* in order of stack */
    VEC(struct metric) metrics;
    uint32_t default_metric;
    bool base_is_run; /* nobody gave a base: it is the run that the slow frames are of */
    bool has_edges;   /* every capture has */
    bool has_waits;   /* some sample is a SAMPLE_WAIT or SAMPLE_CPU_WAIT */

    /* In order of start, those without one first. A column that no sample needs is empty. */
    struct {
        id_vec bucket;
        i64_vec start;           /* nanoseconds; NO_TIME where not given */
        struct numbers duration; /* the same; 0 where not given */
        int64_t longest;         /* of the durations */
    } samples;

    VEC(struct mark) marks;
    VEC(struct fact) facts;
    struct warnings warnings;
    struct arena arena; /* paths, facts and code bytes */

    /* A snapshot of an input that goes on; and then the bytes read, and those in all or 0. */
    bool is_partial;
    uint64_t bytes_read, bytes_in_all;
    int64_t window; /* nanoseconds: what is older has been forgotten. Or 0 */
};

/* Is given snapshots, to keep, by the thread that loads. */
struct watcher {
    void (*take)(void *context, struct profile *snapshot);
    void *context;
    int64_t pace; /* milliseconds from one to the next, while they are cheap; 0 for every read */
};

void profile_free(struct profile *profile);

static inline const char *profile_text(const struct profile *profile, uint32_t text)
{
    return strtab_text(&profile->strings, text);
}

static inline const char *profile_module_name(const struct profile *profile, uint32_t module)
{
    return profile_text(profile, profile->modules.at[module].name);
}

static inline uint32_t profile_frame_module(const struct profile *profile, uint32_t frame)
{
    return profile->functions.at[profile->frames.at[frame].function].module;
}

/* The innermost frame of a stack, or NO_ID for the empty one. */
static inline uint32_t profile_leaf_frame(const struct profile *profile, uint32_t stack)
{
    if (stack == EMPTY_STACK)
        return NO_ID;
    const struct location *location = &profile->locations.at[profile->stacks.nodes.at[stack].key];
    return location->first_frame + location->frame_count - 1;
}

static inline int64_t sample_weight(const struct metric *metric, size_t sample)
{
    return numbers_at(&metric->weights, sample);
}

static inline int64_t sample_duration(const struct profile *profile, size_t sample)
{
    return numbers_at(&profile->samples.duration, sample);
}

/* The first capture that is not a base. There always is one. */
const struct capture *profile_first_capture(const struct profile *profile);
bool profile_has_base(const struct profile *profile);
bool profile_has_main(const struct profile *profile);
bool profile_has_chains(const struct profile *profile);
/* Whether every capture of that side has times, and the span that they cover. */
bool profile_times(const struct profile *profile, enum side side, int64_t *start, int64_t *end);
/* The value of one of a capture's facts, or NULL. */
const char *profile_fact(const struct profile *profile, uint32_t capture, const char *name);
/* A sentence on how to record what is lacking, or "". */
const char *profile_advice(const struct profile *profile, enum lack lack);
