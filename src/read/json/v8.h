/*
 * V8 CPU profiles as they are read. A profile arrives in parts: the one part of a .cpuprofile
 * file, or the chunks of a DevTools trace in any order. All parts share one set of tables, and
 * own a stretch of each. Node ids mean nothing until v8_build has all the parts of a profile.
 */
#pragma once

#include "read/json/common.h"

struct v8_function {
    uint32_t name, url;    /* in `strings` */
    uint32_t line, column; /* from 1; 0 when unknown */
};

struct v8_node {
    int64_t id, parent_id; /* or NO_NUMBER */
    int64_t hits;
    uint32_t parent; /* an index in `nodes`, or NO_ID */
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

struct v8_part {
    struct v8_extent from, to;
    struct decimal start, end; /* microseconds, but seconds beside a `head` */
    bool has_start, has_end, has_head, has_nodes;
    uint32_t profile;
    int64_t order; /* among the parts of its profile */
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
void v8_keep_part(struct v8 *v8, uint32_t profile, int64_t order);
void v8_drop_part(struct v8 *v8);

bool v8_build(struct v8 *v8);
