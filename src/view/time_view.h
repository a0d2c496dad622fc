/*
 * Time: the whole capture, whatever range the query has, as a heat map or as lanes. time.c holds
 * what the two layouts share: a cursor that is a moment, and the picking of a range.
 */
#pragma once

#include "analysis/threads.h"
#include "analysis/timeline.h"
#include "view/view.h"

struct heat {
    struct time_grid grid;
    int64_t chosen_period;      /* by zooming, or 0 */
    int64_t first, count;       /* the cells of all whole columns that the capture touches */
    int64_t *weights, *matched; /* by cell; `matched` is NULL without a search */
    int64_t hottest;
    int64_t left, bottom; /* the first column and row on screen */
    int cell_width, cell_height, lines;
    int halves; /* cells to a line: 2 with half-blocks, else 1 */
};

enum cell_kind { CELL_RUNNING, CELL_BLOCKED, CELL_KINDS };

struct lane_cell {
    int64_t time[CELL_KINDS];
    /* The function that took most of that time, by a majority vote, and a chain of it. */
    int64_t votes[CELL_KINDS];
    uint32_t item[CELL_KINDS], bucket[CELL_KINDS];
    bool is_match;
};

/* All that filling the cells needs of a bucket, so that a sample costs one cache miss. */
struct lane_bucket {
    uint32_t lane; /* NO_ID if it is not shown */
    uint32_t item;
    bool is_blocked, is_match;
};

struct lanes {
    thread_rows rows;
    struct extents extents;
    struct lane_bucket *buckets;
    size_t cursor, top;
    uint64_t cursor_key;  /* of that thread, to find it again */
    int64_t chosen_step;  /* by zooming, or 0 */
    int64_t step, origin; /* nanoseconds in a column, and at the left edge */
    int longest_label, label_width, columns, first_line, visible;
    int *depths; /* by lane: the lines that its usual chain would take */
    int tallest; /* the most lines that a lane gets; above 1 only if all lanes are on screen */
    struct lane_cell *cells; /* of the lanes and columns on screen */
    uint64_t cells_key;
    uint32_t cursor_leaf; /* the item that ends the chain in the cell at the cursor, or NO_ID */
};

struct time_view {
    struct view view;
    const struct time_ops *ops;
    int64_t start, end, cursor;
    struct time_range mark;  /* the cell where the range being picked starts */
    struct time_range range; /* that it has shown, or picked itself */
    uint8_t *holding;        /* by bucket: its chain has a match. Or NULL */
    struct area body;        /* as last drawn, without its canvas */
    int width;
    bool has_half_blocks;
    bool has_marks; /* not with a lane for each slow frame, whose marks would seem to be of all */
    struct arena arena;
    struct heat heat;
    struct lanes lanes;
};

struct time_ops {
    bool (*build)(struct time_view *t, struct error *err);
    /* Fits the layout to the window and the cursor. It comes before each of the rest. */
    void (*arrange)(struct time_view *t);
    struct time_range (*cell)(const struct time_view *t); /* under the cursor */
    void (*draw)(struct time_view *t, struct area body);
    void (*draw_detail)(struct time_view *t, struct area pane);
    bool (*gesture)(struct time_view *t, enum gesture gesture);
    bool (*click)(struct time_view *t, int x, int y);
};

extern const struct time_ops time_heat, time_lanes;

void heat_free(struct heat *heat);
void lanes_free(struct lanes *lanes);
/* Zooms so that so long a stretch around the cursor can be seen. */
void lanes_show(struct time_view *t, int64_t length);
/* Brings the cells up to date with the layout. */
void lanes_fill(struct time_view *t);
void lanes_draw(struct time_view *t, struct area body);
void lanes_draw_detail(struct time_view *t, struct area pane);
/* Whether the capture has marks on all threads, which take a line of their own. */
bool lanes_have_marks(const struct time_view *t);
/* The node that a cell mostly runs, or waits in; ROOT_NODE if it is empty. */
uint32_t lanes_cell_node(const struct time_view *t, const struct lane_cell *cell);
/* The first line of a lane that is on screen, in the body. */
int lanes_line(const struct lanes *lanes, size_t lane);

/* A lane of several lines shows its chains from the root down, and ends in what runs or waits. */
static inline int lanes_height(const struct lanes *lanes, size_t lane)
{
    return MIN(lanes->depths[lane], lanes->tallest);
}

/* The cells of a lane that is on screen. */
static inline const struct lane_cell *lanes_row(const struct lanes *lanes, size_t lane)
{
    return &lanes->cells[(lane - lanes->top) * (size_t)lanes->columns];
}

/* A short burst between waits still shows. */
static inline enum cell_kind lanes_cell_kind(const struct lane_cell *cell)
{
    int64_t running = cell->time[CELL_RUNNING];

    return running > 0 && running >= cell->time[CELL_BLOCKED] / 8 ? CELL_RUNNING : CELL_BLOCKED;
}

static inline int lanes_cursor_column(const struct time_view *t)
{
    return (int)((t->cursor - t->lanes.origin) / t->lanes.step);
}

/* The cell under the cursor; or, while a range is being picked, all from its start to there. */
struct time_range time_picked(const struct time_view *t);
/* A moment or a length of time, exactly: "1.25 s", "120 ms". */
struct human time_label(int64_t time);
/* Writes the times of time_picked, and returns it. */
struct time_range time_draw_picked(const struct time_view *t, struct pen *pen);
/* The hottest functions of a range, of one thread group or NO_ID, along the pane from a line on. */
void time_draw_hottest(const struct time_view *t, struct time_range range, uint32_t group,
                       struct area pane, int line);

static inline bool time_in(struct time_range range, int64_t from, int64_t to)
{
    return range.is_set && from < range.to && to > range.from;
}
