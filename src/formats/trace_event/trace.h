/*
 * Trace events as they are read. They come in any order, so each thread's are kept, in 24 bytes
 * each, until the file ends.
 */
#pragma once

#include "formats/cpuprofile/v8.h"
#include "formats/json/scripts.h"

enum slice_phase { SLICE_WHOLE, SLICE_BEGIN, SLICE_END };

/* An X, B or E event. */
struct slice {
    int64_t start, duration;
    uint32_t title;
    unsigned phase : 2;
    unsigned cpu : 30; /* 0, or 1 + the index in `cpu_times` of its tdur; for B and E, its tts */
};

enum title_part { TITLE_NAME, TITLE_CATEGORY, TITLE_ARGS, TITLE_PART_COUNT };

/* The arguments that mean something in some events, which may say only later what they are. */
enum argument { ARGUMENT_NAME, ARGUMENT_FILENAME, ARGUMENT_LINE, ARGUMENT_SOURCE, ARGUMENT_COUNT };

/* What the event itself says of its code, apart from its name. Each is 0 if it says nothing. */
struct trace_place {
    uint32_t file; /* in `strings` */
    uint32_t line; /* the one being run */
    uint32_t start_line, start_column;
};

/* What a slice is called. The texts are in `strings`. */
struct trace_title {
    uint32_t name, category, args;
    struct trace_place place;
};

/* A pid or tid: a number, a text, or neither. */
struct trace_id {
    int64_t number, text;
};

struct trace_thread {
    struct trace_id pid, tid;
    uint32_t name, process; /* in `strings`; an index in `process_names` */
    uint32_t in_model;      /* or NO_ID */
    VEC(struct slice) slices;
};

/* A row of `stackFrames`, and one of `samples`. Their ids are texts. */
struct trace_frame {
    uint32_t id, parent, title;
};

struct trace_sample {
    int64_t time;
    struct decimal weight;
    uint32_t frame, thread;
};

struct trace {
    struct load *ld;
    struct json *json;
    struct v8 v8;       /* takes the CPU profiles of a DevTools trace */
    bool tells_by_args; /* slices apart */
    bool has_events;
    struct strtab strings;
    struct memo thread_ids, process_ids, title_ids, profile_ids;
    VEC(struct trace_thread) threads;
    uint32_t last_thread;
    id_vec process_names;
    VEC(struct trace_title) titles;
    i64_vec cpu_times;
    id_vec profile_threads; /* for each V8 profile */
    VEC(struct trace_frame) frames;
    VEC(struct trace_sample) samples;
    uint64_t other_events;
    /* Of the event being read: */
    struct buf title[TITLE_PART_COUNT], id;
    struct buf arguments[ARGUMENT_COUNT];
    bool has_arguments;
    struct digest title_key;
};

/* The model's thread for one of `threads`. */
uint32_t trace_model_thread(struct trace *trace, uint32_t thread);
/* Makes the model from a struct trace. */
bool trace_build(void *state);

/* ---- Between the files that build the model ---- */

/* The latest, which is likely to be the next too. */
struct trace_use {
    uint32_t location, caller;
    uint32_t stack; /* EMPTY_STACK before any */
};

struct trace_modeller {
    struct trace *trace;
    struct scripts scripts;
    struct trace_use *uses; /* of each title */
    uint32_t *open_counts;  /* for each name, its B events that are open */
    uint32_t *early_counts; /* for each name, its E events of this instant that matched nothing */
    uint32_t time, cpu;     /* metrics, or NO_ID */
    uint64_t stray_ends, unclosed, overlapping;
    unsigned summaries_seen; /* a bit for each kind */
    struct buf name;
};

/* The stack in which `caller` calls a title. */
uint32_t trace_call(struct trace_modeller *m, uint32_t caller, uint32_t title);
/* Turns a thread's slices into samples, and frees them. */
bool trace_add_slices(struct trace_modeller *m, uint32_t thread);
