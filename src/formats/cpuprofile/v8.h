/*
 * V8 profiles as they are read. A profile arrives in parts: the one part of a .cpuprofile
 * file, or the chunks of a DevTools trace in any order. All parts share one set of tables, and
 * own a stretch of each. Node ids mean nothing until v8_build has all the parts of a profile.
 */
#pragma once

#include "formats/json/common.h"

struct v8_function {
    uint32_t name, url;    /* in `strings` */
    uint32_t line, column; /* from 1; 0 when unknown */
};

struct v8_node {
    int64_t id, parent_id; /* or NO_NUMBER */
    int64_t hits;          /* bytes, in a heap profile */
    uint32_t parent;       /* an index in `nodes`, or NO_ID */
    uint32_t function;
    uint32_t first_tick, end_tick;
};

struct v8_child {
    int64_t id;
    uint32_t parent;
};

/* Samples that a node took on one line. */
struct v8_tick {
    uint32_t line, count;
};

enum v8_column { V8_SAMPLES, V8_DELTAS, V8_TIMESTAMPS, V8_LINES, V8_COLUMN_COUNT };

/* A place in all the tables. */
struct v8_extent {
    size_t nodes, children, columns[V8_COLUMN_COUNT];
};

/* Who asked for a profile. Of two that overlap, the one that is later here counts. */
enum v8_source { V8_OTHER, V8_INSPECTOR, V8_INTERNAL };

struct v8_part {
    struct v8_extent from, to;
    struct decimal start, end; /* microseconds, but seconds beside a `head` */
    bool has_start, has_end, has_head, has_nodes;
    bool is_chunk; /* it continues a profile that another part began */
    enum v8_source source;
    uint32_t run;    /* the number of its profile */
    int64_t written; /* when, or NO_TIME */
};

struct v8 {
    struct load *ld;
    struct json *json;
    struct strtab strings;
    struct memo function_ids, call_frames; /* both to an index in `functions` */
    VEC(struct v8_function) functions;
    VEC(struct v8_node) nodes;
    VEC(struct v8_child) children;
    VEC(struct v8_tick) ticks;
    i64_vec columns[V8_COLUMN_COUNT];
    VEC(struct v8_part) parts;
    struct v8_part open; /* the part being read */
    id_vec threads;      /* of each profile: the model's thread. Set before v8_build */
    bool is_heap;        /* nodes have sizes, not samples */
};

void v8_free(struct v8 *v8);

/* Reads a member of a profile into the open part. False, taking nothing, for any other key. */
bool v8_member(struct v8 *v8, struct span key);
/* Takes a whole object of such members. */
void v8_read_object(struct v8 *v8);
/* Takes one element of `samples`. */
void v8_add_sample(struct v8 *v8);
/* Ends the open part, and begins another. Profiles are numbered from 0. */
void v8_keep_part(struct v8 *v8, uint32_t profile, int64_t written);
void v8_drop_part(struct v8 *v8);

bool v8_build(struct v8 *v8);

/* ---- Between the files that build the model ---- */

/* One profile: its parts in order, its nodes by id, and when its samples were taken. */
struct v8_run {
    const struct v8_part *parts;
    size_t part_count; /* 0 if it is left out */
    uint32_t thread;
    /* Ids are nearly always small, and then index a table. */
    uint32_t *by_small_id;
    size_t small_count;
    struct idmap by_large_id;
    int64_t start, end;  /* the start may be NO_TIME; the end is that of the last sample */
    i64_vec times;       /* rising; empty if the profile has none */
    struct keyed *order; /* which sample each time is of, or NULL if they were in order */
};

static inline size_t v8_length(const struct v8_part *part, enum v8_column column)
{
    return part->to.columns[column] - part->from.columns[column];
}

static inline int64_t v8_cell(const struct v8 *v8, const struct v8_part *part,
                              enum v8_column column, size_t row)
{
    return row < v8_length(part, column) ? v8->columns[column].at[part->from.columns[column] + row]
                                         : NO_NUMBER;
}

size_t v8_total_length(const struct v8_run *run, enum v8_column column);
/* Times the runs, one for each of `threads`, and leaves out those that would repeat time. */
void v8_time_runs(const struct v8 *v8, struct v8_run *runs);
