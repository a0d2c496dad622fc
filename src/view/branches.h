/*
 * A list whose rows are the open branches of one outline, or of two: what Tree and Calls share.
 * Folds are remembered by the names on a branch's path, so they outlast every change of query.
 */
#pragma once

#include "analysis/outline.h"
#include "view/columns.h"
#include "view/list.h"

struct branch_list {
    struct list list;
    struct outline outlines[2]; /* one for each section; the second may be unused */
    struct columns columns;
    uint64_t salt; /* tells the folds of one subject from another's */
    id_vec rows;
    uint8_t *matches;       /* by item, or NULL */
    bool has_matches;       /* some branch is one of them */
    struct idmap folds;     /* by key: 1 where the user opened it, 0 where they closed it */
    struct idmap suggested; /* opened for now, on the way to a match or the hottest leaf */
    uint64_t suggested_for; /* the selection whose hottest chain the user has closed */
};

/* Drops the rows, before the caller brings the outlines up to date. */
void branches_reset(struct branch_list *b);
/*
 * Then, with the columns set, searches them, opens the hottest chain if asked, and lists the rows.
 */
bool branches_finish(struct branch_list *b, bool suggests, struct error *err);
void branches_destroy(struct view *view);

struct row branches_row(const struct list *list, size_t index);
void branches_draw_row(struct list *list, size_t index, struct pen *pen);
void branches_draw_detail(struct view *view, struct area pane);
struct verdict branches_judge(struct list *list, size_t index, struct noise *noise);
bool branches_gesture(struct view *view, enum gesture gesture);
/* Moves to the view's place, or to a match. False if it is at neither. */
bool branches_follow(struct branch_list *b);
/* Opens the way to a branch, and selects it. */
void branches_reveal(struct branch_list *b, int section, uint32_t branch);
