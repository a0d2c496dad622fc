/*
 * A view draws the answer to a query, and keeps a cursor in it. It never changes the query itself:
 * the explorer asks it what is selected.
 */
#pragma once

#include "analysis/annotate/annotate.h"
#include "analysis/describe.h"
#include "analysis/entry.h"
#include "analysis/noise.h"
#include "analysis/tally.h"
#include "engine/engine.h"
#include "view/canvas.h"

/* What is selected, by name, so that another view or a later answer can find it again. */
struct target {
    enum target_kind { TARGET_NONE, TARGET_FRAME, TARGET_THREAD, TARGET_LABEL } kind;
    enum grouping by; /* of a frame: what its name stands for. May be BY_CATEGORY */
    const char *name, *module;
    uint32_t id;    /* a frame that has this name, or a thread group */
    bool is_nested; /* a package that stands for those inside it too */
    /* These last until the next build: */
    struct words labels; /* the filters that keep a TARGET_LABEL */
    struct ids groups;   /* that a TARGET_THREAD consists of; `id` is NO_ID for a sum */
};

/* What a key can ask of a view without changing the query. */
enum gesture {
    GESTURE_UP,
    GESTURE_DOWN,
    GESTURE_LEFT,
    GESTURE_RIGHT,
    GESTURE_PAGE_UP,
    GESTURE_PAGE_DOWN,
    GESTURE_HALF_UP,
    GESTURE_HALF_DOWN,
    GESTURE_FIRST,
    GESTURE_LAST,
    GESTURE_TOGGLE, /* open or close a node; in Time, start a range */
    GESTURE_EXPAND_HOTTEST,
    GESTURE_EXPAND_EACH, /* the hottest chain of every row at the top level */
    GESTURE_EXPAND_ALL,
    GESTURE_COLLAPSE_ALL,
    GESTURE_NEXT_MATCH,
    GESTURE_PREVIOUS_MATCH,
    GESTURE_NEXT_HOT,
    GESTURE_PREVIOUS_HOT,
    GESTURE_ZOOM_IN,
    GESTURE_ZOOM_OUT,
    GESTURE_CANCEL,
};

/* How far a gesture that turns a page, or half of one, moves on; negative backwards. Else 0. */
int gesture_pages(enum gesture gesture, int page);

/* A click on what was already selected toggles it, or else drills in. */
enum click { CLICK_MISSED, CLICK_SELECTED, CLICK_AGAIN, CLICK_DRILL };

/* Where the cursor is, in a form that survives a rebuild. */
struct place {
    uint64_t key;  /* of the selected row; 0 until the user has picked one */
    size_t top[2]; /* the first row on screen, in each section */
};

/* The start of each view's own struct. */
struct view {
    const struct view_ops *ops;
    struct engine *engine;
    struct query query;
    const struct answer *answer; /* perhaps to a query of its own making; NULL while hidden */
    struct place place;
    uint64_t basis; /* the key of what it keeps between builds; reset to 0 by a new selection */
    /* Kept for as long: */
    struct preview *preview;
    struct noise *noise; /* see verdicts.h */
    uint32_t *counts[2]; /* its tables, for self and for chains, which last for one answer */
    /* Set by `build`: */
    struct buf status;    /* "2 of 888 functions, 6.1%" */
    struct buf notice;    /* why there is nothing to draw. No other operation is called then */
    const char *report;   /* that `w` writes; at first that of `ops` */
    unsigned more_orders; /* than its `sorting` has, as bits */
    const char *remark;   /* set by a gesture, for the last line */
};

#define NOTHING_LEFT "The filters leave nothing. u takes the last one back."

#define ORDER(name) (1U << SORT_##name)

/* The orders that `s` steps through, as sets of ORDER(). */
struct sorting {
    enum sort_order usual;
    unsigned alone, compared;
};

extern const struct sorting sorting_by_self, sorting_by_total;

/* A line of help: on a column, or on the key of the action with this name. */
struct guide {
    const char *about, *text;
};

struct view_ops {
    const char *title;
    const struct guide *guide; /* ends with an empty one */
    const char *hints;  /* the actions to offer on the last line, as "action=label action ..." */
    const char *report; /* that `w` writes here */
    size_t size;        /* of the view's struct, which starts zeroed */
    const struct sorting *sorting; /* NULL if its rows have one order */
    int pane_lines;                /* that its pane needs, if more than usual */
    bool has_subject;  /* it is about the function that was selected when it was opened */
    bool shows_times;  /* so its cursor picks moments, and no function for the other views */
    bool drops_search; /* on opening: the search has found its subject, and is done */
    bool has_preview;  /* of its target, where there is room */
    bool has_columns;  /* those of --column */
    bool shows_split;
    bool keeps_place; /* on opening: its rows are no functions, so it cannot follow one */

    /* Gets an answer, and makes the rows. What it made before is invalid, but not yet freed. */
    bool (*build)(struct view *view, struct error *err);
    void (*destroy)(struct view *view);
    void (*draw)(struct view *view, struct area body);
    /* NULL describes the target. */
    void (*draw_detail)(struct view *view, struct area pane);
    /* In a comparison, of what is selected. NULL if the view does not tell noise. */
    struct verdict (*judge)(struct view *view);
    /* False if the gesture means nothing here. */
    bool (*gesture)(struct view *view, enum gesture gesture);
    enum click (*click)(struct view *view, int x, int y);
    struct target (*target)(const struct view *view);
    /* After a build: moves to `place`, or else to the target, which may be NULL. */
    void (*follow)(struct view *view, const struct target *target);
    /* For Enter, before `drill`: moves the cursor, if it leads elsewhere in the view. */
    bool (*jump)(struct view *view, struct place *from);
    /* For `O`, if the selection is finer than its target. */
    struct source_line (*source_line)(const struct view *view);

    /* These edit the query, and each may be NULL. For Enter; without it, see view_for_target: */
    bool (*drill)(struct view *view, struct query *query, struct arena *arena);
    /* For Backspace: takes back a filter that Enter set here; or, with no way back, zooms out. */
    void (*undrill)(struct query *query, const struct query *before);
    bool (*step_out)(struct query *query);
    /* For `i`. */
    void (*invert)(struct query *query, const struct profile *profile);
    /* For `d`; NULL where no callers are listed. */
    void (*switch_callers)(struct view *view, struct query *query);
    const struct list_ops *list; /* for a view that is made of rows */
};

extern const struct view_ops *const view_table[VIEW_COUNT];
extern const struct view_ops view_flat, view_category, view_threads, view_tree, view_calls,
    view_flame, view_time, view_why, view_annotate;

struct view *view_new(enum view_id id);
void view_free(struct view *view);
bool view_build(struct view *view, struct engine *engine, const struct query *query,
                struct error *err);
/* Takes an answer in place of the view's own. Returns whether it is one, and not NULL. */
bool view_take(struct view *view, const struct answer *answer);
bool view_ask(struct view *view, const struct query *query, struct error *err);
/* For `build`: turns the error into the view's notice, and returns true. */
bool view_cannot(struct view *view, const struct error *err);

/* The view that shows more of a target. */
enum view_id view_for_target(enum target_kind kind);
/* Moves to a view that shows a split, if the query has a new one and its own does not. */
void view_show_split(struct query *query, const struct query *before);
/* Edits the query by its view's `step_out`. False if there is nothing to step out of. */
bool view_step_out(struct query *query);
/* An `invert` for views of the call tree. */
void view_invert_tree(struct query *query, const struct profile *profile);

struct target target_of_item(const struct answer *answer, uint32_t item);
/* The module, if the target is all of one that has no symbols; else the target. */
struct target target_widened(const struct answer *answer, struct target target);
/* The item of the answer that stands for a target of any grouping, or NO_ID. */
uint32_t target_item(const struct answer *answer, const struct target *target);
/* Sets `matches` to the items that the search matches, or to NULL without one. Frees the old. */
bool view_match_items(struct view *view, uint8_t **matches, struct error *err);
enum role view_item_role(const struct answer *answer, uint32_t item, bool shade);
