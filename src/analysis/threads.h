/* The weight of each thread group, and what it did. The answer must have its thread groups. */
#pragma once

#include "analysis/entry.h"
#include "analysis/tally.h"

struct thread_row {
    struct entry entry; /* the id is a thread group; only `self` is used */
    /* Current weights, or NO_NUMBER where the capture cannot tell. */
    int64_t kept, running, in_main; /* with its blocked samples; without; with a leaf in the exe */
    bool is_known; /* false for a total that the file states and the filters cannot divide */
    /* Where it runs most, and where it waits most: items, or NO_ID. See threads_find_activity. */
    uint32_t runs_in, waits_in;
};

typedef VEC(struct thread_row) thread_rows;

/* Replaces `rows`: threads first, then groups by entry function. Applies the query's search. */
bool threads_build(const struct answer *answer, thread_rows *rows, struct error *err);
/* The same for a lane each: the current side's own threads, whatever the base can tell. */
bool threads_build_lanes(const struct answer *answer, thread_rows *rows, struct error *err);
/* Fills in `runs_in` and `waits_in`, which cost as much again. */
void threads_find_activity(const struct answer *answer, thread_rows *rows);
/* Adds the items that a thread group runs in, or else those that it waits in. */
void threads_tally(const struct answer *answer, uint32_t group, bool waits, struct tally *items);

/* The running weight to show people: NO_NUMBER where a wait would not have been seen. */
static inline int64_t thread_row_running(const struct answer *answer, const struct thread_row *row)
{
    return answer->selection->sees_waits ? row->running : NO_NUMBER;
}

static inline const struct thread_group *thread_row_group(const struct answer *answer,
                                                          const struct thread_row *row)
{
    return &answer->threads->list.at[row->entry.id];
}

/* Every wait ends in the same system call; this is the program's own innermost function there. */
uint32_t threads_waiting_item(const struct answer *answer, uint32_t node);
