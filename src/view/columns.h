/*
 * The columns that rows of weights share: a main weight with its bar, a second one, a name, and
 * a module. They give way as the window narrows. In a comparison the main weight is shown three
 * times: base, current and change.
 */
#pragma once

#include "view/view.h"

struct columns {
    const struct answer *answer;
    const char *main, *second; /* headings; `second` may be NULL */
    enum bucket_use main_use;  /* FOR_SELF or FOR_CHAIN: what it is a share of */
    enum sort_order main_order, second_order, order;
    int64_t longest; /* the weight, or change, whose bar is full */
    bool has_modules, no_bar;
};

enum fold { FOLD_NONE, FOLD_LEAF, FOLD_CLOSED, FOLD_OPEN };

struct name_cell {
    const char *name, *module;
    enum role role;   /* its category's */
    enum fold fold;   /* FOLD_NONE in a list that is no tree */
    int depth, shift; /* `shift` levels are scrolled off to the left */
    bool is_match;
};

/* Makes the full bar long enough for this row. */
void columns_fit(struct columns *columns, const int64_t weights[SIDE_COUNT]);
void columns_draw_heading(const struct columns *columns, struct pen *pen, const char *name);
/* The two halves of that, for a view with columns of its own in between. */
void columns_draw_weight_headings(const struct columns *columns, struct pen *pen);
void columns_draw_title(struct pen *pen, int width, const char *title, bool is_sorted);

/* NULL weights are unknown. */
void columns_draw_main(const struct columns *columns, struct pen *pen, const int64_t *weights,
                       enum role role);
/* A weight of NO_NUMBER is unknown; `at_least` marks one that is a lower bound. */
void columns_draw_second(const struct columns *columns, struct pen *pen, int64_t weight,
                         int64_t whole, bool at_least);
/* Returns the part of the line that shows it is selected. */
struct pen columns_draw_name(const struct columns *columns, struct pen *pen,
                             const struct name_cell *name);
/* "Function", as a heading. */
const char *grouping_title(enum grouping by);
enum role change_role(int64_t change);
