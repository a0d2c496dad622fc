/* What the two halves of Threads share: threads.c builds and moves, and threads_draw.c draws. */
#pragma once

#include "analysis/thread_folds.h"
#include "view/columns.h"

enum { LEAST_LABEL = 16 };

/* A column of shares. It tells nothing if all are the same, or its only one is unknown. */
struct shares {
    struct human first;
    size_t rows;
    bool differ;
};

struct threads_view {
    struct list list;
    struct columns columns;
    thread_rows rows;
    struct thread_lines lines;
    id_vec shown;         /* lines */
    struct idmap folds;   /* by key: 1 where the user opened it, 0 where they closed it */
    bool opens_processes; /* unless the user says otherwise */
    bool has_folds[2], has_lengths;
    struct shares running[2], in_main[2]; /* in each section */
    int label_width, activity_width;      /* that they would like */
};

static inline const struct thread_line *line_at(const struct threads_view *t, size_t index)
{
    return &t->lines.list.at[t->shown.at[index]];
}

static inline bool is_open(const struct threads_view *t, const struct thread_line *line)
{
    uint32_t chosen = idmap_get(&t->folds, line->key);

    return line->kind != OF_ONE_THREAD &&
           (chosen == NO_ID ? t->opens_processes && line->kind == OF_PROCESS && !line->depth
                            : chosen);
}

/* Widens the columns for a line whose activity is known. */
void threads_fit_line(struct threads_view *t, const struct thread_line *line);
void threads_draw_heading(struct list *list, int section, struct pen *pen);
void threads_draw_row(struct list *list, size_t index, struct pen *pen);
void threads_draw_detail(struct view *view, struct area pane);
