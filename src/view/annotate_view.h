/* What the parts of the Annotate view share. annotate.c builds it and moves in it. */
#pragma once

#include "analysis/annotate/annotate.h"
#include "view/columns.h"

enum { MOST_LANES = 6 };

/* The margin beside a row. Lane 0 is nearest to the code; jumps to one row share a lane. */
struct margin {
    struct lane {
        uint32_t target; /* the row that its arrow points to, if it goes either way */
        bool goes_up, goes_down;
    } lanes[MOST_LANES];
    uint32_t arrivals; /* how many jumps lead here */
};

struct annotate_view {
    struct list list;
    struct annotation annotation;
    uint32_t item;
    bool by_total;    /* else heat is self */
    id_vec hot;       /* the lines and instructions that have weight, hottest first */
    uint8_t *matches; /* for each row; NULL without a search */
    uint64_t *keys;   /* for each row */
    size_t shift;     /* characters of text that are scrolled off to the left */
    char remark[128];
    /* To keep the cursor where it was: */
    uint64_t search, line; /* hashes of the latest that was followed, and that was selected */

    /* For drawing: */
    struct margin *margins; /* for each row; NULL if nothing jumps */
    int lane_count;         /* that are in use */
    int amount_width, change_width, line_width, address_width;
    bool has_code, has_totals;

    /* For the noise of totals, made on first use: */
    uint32_t *run_of_stack;
    id_vec run_of_bucket;
};

static inline const struct listing_row *annotate_row_at(const struct annotate_view *v, size_t index)
{
    return &v->annotation.rows.at[index];
}

/* Whether `]` stops there. */
static inline bool annotate_is_ranked(const struct annotate_view *v, size_t index)
{
    const struct listing_row *row = annotate_row_at(v, index);

    return row->kind != ROW_CALLEE && !row->is_subtotal &&
           (weighs(row->self) || (v->by_total && weighs(row->total)));
}

/* In a comparison, what is hot is what changed. */
static inline int64_t annotate_heat(const struct annotate_view *v, size_t index)
{
    const struct listing_row *row = annotate_row_at(v, index);

    return llabs(weight_change(v->by_total ? row->total : row->self));
}

static inline bool is_wide(const struct pen *pen)
{
    return pen->canvas->width >= WIDE;
}

/* annotate_draw.c */
void annotate_measure(struct annotate_view *v);
void annotate_draw(struct view *view, struct area body);
void annotate_draw_heading(struct list *list, int section, struct pen *pen);
void annotate_draw_row(struct list *list, size_t index, struct pen *pen);
void annotate_draw_detail(struct view *view, struct area pane);

/* annotate_text.c: what follows the margin */
void annotate_draw_text(const struct annotate_view *v, size_t index, struct pen *pen);
/* Whole or not at all, since half a number is another number. Returns which. */
bool annotate_draw_whole(struct pen *pen, enum role role, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* Only the name itself is shortened. */
void annotate_draw_name(struct pen *pen, enum role role, const char *name, const char *suffix);

/* annotate_noise.c */
struct verdict annotate_judge(struct list *list, size_t index, struct noise *noise);

/* annotate_arrows.c */
void annotate_route_arrows(struct annotate_view *v);
void annotate_draw_margin(const struct annotate_view *v, size_t index, struct pen *pen);
