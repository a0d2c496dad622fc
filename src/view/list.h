/*
 * What the views that are made of rows share: the cursor, scrolling, the mouse and the way from
 * match to match. A list has one section, or two that are stacked and scroll apart. Only the rows
 * on screen are ever drawn.
 */
#pragma once

#include "view/view.h"

struct row {
    uint64_t key; /* survives a rebuild; never 0 */
    struct target target;
    bool is_match;
};

/* The start of each list view's own struct. `build` sets the first two. */
struct list {
    struct view view;
    size_t count;
    size_t split; /* where the second section starts */
    size_t cursor;
    bool first_is_minor; /* so it gets less when lines are short */
    /* As last drawn: */
    struct section {
        int top, height;
    } sections[2];
    struct words names; /* of the rows on screen, while they are being drawn */
};

struct list_ops {
    struct row (*row)(const struct list *list, size_t index);
    void (*draw_heading)(struct list *list, int section, struct pen *pen);
    void (*draw_row)(struct list *list, size_t index, struct pen *pen);
    /* For list_judge; a row within noise is drawn dim. */
    struct verdict (*judge)(struct list *list, size_t index, struct noise *noise);
    /* With this, both sections are always shown; it says what an empty one lacks. */
    const char *const *when_empty;
};

void list_draw(struct view *view, struct area body);
struct verdict list_judge(struct view *view);
bool list_gesture(struct view *view, enum gesture gesture);
enum click list_click(struct view *view, int x, int y);
struct target list_target(const struct view *view);
void list_follow(struct view *view, const struct target *target);

/* Moves the cursor as the user would, so that it is followed from now on. */
void list_select(struct list *list, size_t index);
/* The row with this key, or `count`. */
size_t list_find(const struct list *list, uint64_t key);
/* For `build`: says why a list is empty, if it is. */
void list_explain_empty(struct list *list, const char *what);
