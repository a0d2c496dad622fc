/* The weight of each thread group, and what it did. The answer must have its thread groups. */
#pragma once

#include "analysis/entry.h"
#include "analysis/tally.h"
#include "engine/engine.h"

struct thread_row {
    struct entry entry; /* the id is a thread group, or NO_ID for a sum; `total` is not used */
    const struct thread_group *group;
    /* Current weights, or NO_NUMBER where the capture cannot tell. */
    int64_t kept, running, in_main; /* with its blocked samples; without; with a leaf in the exe */
    bool is_known; /* false for a total that the file states and the filters cannot divide */
    /* Where it runs most, and where it waits most: items, or NO_ID. Only thread_lines have them. */
    uint32_t runs_in, waits_in;
};

typedef struct {
    struct thread_row *at;
    size_t len;
    int64_t *sums; /* of their entries */
} thread_rows;

void thread_rows_free(thread_rows *rows);

/* The answer for a list. That of slow frames leaves out their run, which has none to compare. */
const struct answer *threads_ask(struct engine *engine, const struct query *query,
                                 struct error *err);
/* Replaces `rows`: threads first, then groups by entry function. Applies the query's search. */
bool threads_build(const struct answer *answer, thread_rows *rows, struct error *err);
/* The same for a lane each: the current side's own threads, whatever the base can tell. */
bool threads_build_lanes(const struct answer *answer, thread_rows *rows, struct error *err);

/* The items that threads run in, and those that they wait in. */
struct activity {
    struct tally runs, waits;
};

struct activity activity_new(const struct answer *answer);
void activity_free(struct activity *activity);
/* Adds some buckets, of groups by entry function or not. */
void threads_tally(const struct answer *answer, struct ids buckets, bool by_entry,
                   struct activity *activity);

/* The running weight to show people: NO_NUMBER where a wait would not have been seen. */
static inline int64_t thread_row_running(const struct answer *answer, const struct thread_row *row)
{
    return answer->selection->sees_waits ? row->running : NO_NUMBER;
}

/* The query's order, if rows of threads can have it. */
enum sort_order threads_order(const struct answer *answer);
/* Sorts rows that are `size` bytes long and start with a thread_row. */
void threads_sort(const struct answer *answer, void *rows, size_t count, size_t size);

/*
 * Every wait ends in the same system call; this is the program's own innermost function there, or
 * else the innermost outside the kernel. A wait for a CPU is no function's, and keeps its leaf.
 */
uint32_t threads_waiting_item(const struct answer *answer, uint32_t bucket);
