/*
 * Rows of threads as a tree, in which a row sums up each of these: many processes of one name; a
 * process, among others, that has several threads; many threads of one name, but for a number at
 * its end; and the cut chains.
 */
#pragma once

#include "analysis/threads.h"

struct thread_line {
    struct thread_row row; /* a sum's group is made up; it has a label if one picks just that */
    struct ids groups;     /* that it consists of */
    uint64_t key;          /* survives a rebuild */
    uint32_t parent, end;  /* lines: NO_ID at the top; and the first that is not below it */
    int depth;
    bool has_activity;
    enum fold_kind { OF_PROGRAM, OF_PROCESS, OF_NAME, OF_CUT_CHAINS, OF_ONE_THREAD } kind;
    size_t count; /* of its processes, if it is OF_PROGRAM; else of its threads */
};

struct thread_lines {
    VEC(struct thread_line) list; /* depth first */
    struct arena arena;
};

/* Replaces `lines`. Without `folds`, no sum is made. */
void thread_lines_build(const struct answer *answer, const thread_rows *rows, bool folds,
                        struct thread_lines *lines);
/* Fills in `runs_in` and `waits_in` of some lines, which costs a pass over their buckets. */
void thread_lines_find_activity(const struct answer *answer, struct thread_lines *lines,
                                struct ids wanted);
/* The values that hold most of a line's weight. */
struct leaders thread_line_values(const struct answer *answer, const struct thread_line *line,
                                  const struct label_index *index);
void thread_lines_free(struct thread_lines *lines);
