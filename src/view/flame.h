/* The state of the flame graph: flame.c moves about in it, and flame_draw.c lays it out. */
#pragma once

#include "analysis/outline.h"
#include "view/view.h"

/* Cells of one line. It is one branch, or a run of siblings that are each too narrow for a cell. */
struct box {
    uint32_t first, last;
    int left, right; /* right is excluded */
    bool is_narrow;
};

struct flame {
    struct view view;
    struct outline outline;
    uint8_t *matches;             /* by item, or NULL */
    struct outline_search search; /* for them: a match shows even in frames too narrow to draw */
    int64_t whole;                /* the width of the root */
    uint32_t zoom;                /* the branch that fills the width */
    uint32_t selected;            /* in the zoom, or on the way to it */
    VEC(uint64_t) selected_path;  /* the keys on the way there, which survive a rebuild */
    /* As last drawn. The root, "all", is level 0. */
    int top_level, first_line;
    uint64_t scrolled_for; /* the key of the zoom */
    VEC(struct box) boxes;
};

static inline const struct branch *flame_branch(const struct flame *flame, uint32_t id)
{
    return outline_branch(&flame->outline, id);
}

static inline int flame_level(const struct flame *flame, uint32_t branch)
{
    return flame_branch(flame, branch)->depth + 1;
}

/* What the branch's width is in proportion to. */
int64_t flame_width(const struct flame *flame, uint32_t branch);
void flame_draw(struct view *view, struct area body);
void flame_draw_detail(struct view *view, struct area pane);
struct verdict flame_judge(struct view *view);
