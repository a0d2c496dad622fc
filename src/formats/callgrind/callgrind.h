/* What the parts of the callgrind reader share. */
#pragma once

#include "base/sort.h"
#include "load/reader.h"

enum name_kind { NAME_OBJECT, NAME_FILE, NAME_FUNCTION };

struct callgrind_names {
    struct idmap texts; /* by kind and number */
    bool has_suffixes;  /* the writer may be valgrind */
    bool lost_callers;
};

enum { MOST_POSITIONS = 3 };

struct routine {
    struct frame_ids ids;
    uint32_t mapping;
    uint32_t entry;  /* the stack of a place in it that has no line */
    uint32_t total;  /* a sample, or NO_ID */
    uint32_t thread; /* of that */
};

/* The texts that name a function. */
struct where {
    uint32_t object, file, name;
};

struct callgrind {
    struct load *ld;
    struct builder *b;
    struct callgrind_names names;
    VEC(struct routine) routines;
    VEC(struct keyed) places; /* with their stacks */
    uint32_t place;           /* the latest */
    struct idmap routine_ids, place_ids;
    id_vec samples; /* by stack, for the current thread */

    id_vec metrics;
    uint32_t calls, thread; /* NO_ID until they are needed */
    int64_t pid, tid;
    uint32_t program;                        /* text */
    int position_count, line_at, address_at; /* the latter are columns, or -1 */
    uint64_t position[MOST_POSITIONS];

    struct where here, callee; /* of a callee, NO_ID is the default */
    uint32_t routine;
    int64_t call_count; /* if the next line is a call's, else NO_NUMBER */

    bool has_marks, recurs_unmarked;
    const char *last_key; /* with which the writer ends a file; or NULL */
    bool has_ended;
    i64_vec costs;
};

/* ---- names.c ---- */

/* The text of "name", of "(12) name", which also defines 12, or of "(12)". 0 if it is unknown. */
uint32_t callgrind_name(struct callgrind_names *names, struct load *ld, enum name_kind kind,
                        struct span value);
/* What valgrind has added to a function's name: '2 for recursion, 'batch'main for callers. */
struct span callgrind_suffix(struct span name);
/* The start of a suffix that says that the function was active already; or nothing. */
struct span callgrind_mark(struct span suffix);

/* ---- costs.c ---- */

/* Finds or adds it. */
uint32_t callgrind_routine(struct callgrind *c, struct where where);
/* Gives the capture its metric of calls. */
void callgrind_expect_calls(struct callgrind *c);
/* A position, and what the current function or call costs there. False after load_fail. */
bool callgrind_read_costs(struct callgrind *c, struct span line);
