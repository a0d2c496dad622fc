/*
 * The columns that rows of weights share: a main weight with its bar, a second one, a name, and
 * a module, with those of --column before the name. They give way as the window narrows, or if they
 * are the same in every row. In a comparison the main weight is shown three times: base, current
 * and change.
 */
#pragma once

#include "view/list.h"

enum { WIDE = 110 }; /* the columns from which a weight is given both as share and as amount */

struct columns {
    const struct answer *answer;
    const char *main, *second; /* headings; `second` may be NULL */
    enum sort_order main_order, second_order, order;
    int64_t whole[SIDE_COUNT], second_whole; /* what they are shares of */
    int least_second;                        /* room for another heading, to line up with it */
    bool has_modules, has_bar, marks_blocked;
    /* What columns_fit has seen: */
    struct fitted {
        size_t rows, long_names; /* the latter among the first rows */
        int64_t longest;         /* the weight, or change, whose bar is full */
        int64_t second;          /* of the latest row, as is the module */
        uint32_t module;
        bool seconds_differ, modules_differ;
        int name_width, module_width;
    } fitted;
};

enum fold { FOLD_NONE, FOLD_LEAF, FOLD_CLOSED, FOLD_OPEN, FOLD_CALLER };

enum bound { EXACT, AT_LEAST, AT_MOST };

struct cells {
    const int64_t *weights; /* NULL if they are unknown */
    int64_t blocked;        /* the part of the current one */
    int64_t second;         /* NO_NUMBER if it is unknown */
    const int64_t *sums;    /* for the answer's extras; or NULL */
    enum bound weights_are, second_is;
    const char *name;
    uint32_t module;
    enum role role; /* its category's */
    enum fold fold; /* FOLD_NONE in a list that is no tree */
    int depth;
    bool is_match, is_inlined;
    bool is_placeholder; /* it stands for no function */
};

/* With a bar, and shares that are of the whole answer. The main weight is what `order` sorts. */
struct columns columns_of(const struct answer *answer, const char *main, enum sort_order order);
/* The cells that follow from an item of the answer. */
struct cells cells_of_item(const struct answer *answer, uint32_t item);
/* To be called for every row, before any is drawn. */
void columns_fit(struct columns *columns, const struct cells *cells);

void columns_draw_heading(const struct columns *columns, struct pen *pen, const char *name);
/* Leaves the pen after the name, with the room that is left there. */
void columns_draw_row(const struct columns *columns, const struct list *list, struct pen *pen,
                      const struct cells *cells);
/* The parts of those, for a view with columns of its own. */
void columns_draw_weight_headings(const struct columns *columns, struct pen *pen);
void columns_draw_title(const struct columns *columns, struct pen *pen, int width,
                        const char *title, enum sort_order order);
void columns_draw_weights(const struct columns *columns, struct pen *pen,
                          const struct cells *cells);
void columns_draw_fold(struct pen *pen, enum fold fold);

static inline enum fold fold_of(bool has_children, bool is_open)
{
    return is_open ? FOLD_OPEN : has_children ? FOLD_CLOSED : FOLD_LEAF;
}

/* "Function", as a heading. */
const char *grouping_title(enum grouping by);
enum role change_role(int64_t change);
