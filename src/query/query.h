/*
 * A question as a value: view, subject, filters and sort. It holds names, never ids, so it
 * outlives a reload and prints as a command line. Its strings and lists never change and live in
 * an arena of the caller's, so a query is copied by assignment. A zeroed one is the default.
 */
#pragma once

#include "base/arena.h"

enum view_id {
    VIEW_FLAT,
    VIEW_CATEGORY,
    VIEW_THREADS,
    VIEW_TREE,
    VIEW_CALLS,
    VIEW_FLAME,
    VIEW_TIME,
    VIEW_WHY,
    VIEW_ANNOTATE,
    VIEW_COUNT,
};

/* What a row or frame stands for. */
enum grouping {
    BY_FUNCTION,
    BY_ADDRESS,
    BY_LINE,
    BY_FILE,
    BY_MODULE,
    BY_PACKAGE,
    BY_CHOICES, /* the rest are not offered to users */
    BY_CATEGORY = BY_CHOICES,
    BY_OFFSET, /* by function, but addresses without a symbol stay apart */
    BY_COUNT,
};

enum sort_order {
    SORT_DEFAULT, /* the view's own */
    SORT_SELF,
    SORT_TOTAL,
    SORT_NAME,
    SORT_MODULE,
    SORT_BASE,
    SORT_CHANGE, /* largest first, whether up or down */
    SORT_TOTAL_CHANGE,
    SORT_LENGTH, /* of a slow frame */
    SORT_COLUMN, /* the first of the query's columns; the others follow */
};

enum { MOST_COLUMNS = 8, SORT_COUNT = SORT_COLUMN + MOST_COLUMNS };

/* Lanes for a capture shorter than two seconds, unless one is asked for. */
enum time_layout { TIME_AUTO, TIME_HEAT, TIME_LANES };

enum listing { LISTING_BOTH, LISTING_SOURCE, LISTING_CODE, LISTING_COUNT };
enum asm_syntax { SYNTAX_INTEL, SYNTAX_ATT };

/* Who counts as a caller. Unless one is asked for, the program's for a module, else the direct. */
enum callers { CALLERS_AUTO, CALLERS_PROGRAM, CALLERS_DIRECT, CALLERS_NONE };

struct words {
    const char *const *at;
    size_t len;
};

/* Nanoseconds, from `from` up to, not including, `to`. An open end is INT64_MIN or INT64_MAX. */
struct time_range {
    bool is_set;
    int64_t from, to;
};

/* The part of a range within a limit, which need not be set. */
static inline struct time_range range_clip(struct time_range range, struct time_range limit)
{
    if (!limit.is_set)
        return range;
    range.from = MAX(range.from, limit.from);
    range.to = MAX(MIN(range.to, limit.to), range.from);
    return range;
}

/* How much of a stretch lies within it. */
static inline int64_t range_overlap(int64_t from, int64_t to, struct time_range limit)
{
    struct time_range part = range_clip((struct time_range){true, from, to}, limit);

    return part.to - part.from;
}

struct query {
    enum view_id view;
    enum grouping by;
    const char *symbol, *module, *category; /* the subject of Calls; each may be NULL */
    const char *match;                      /* the search, or NULL */

    struct words focus, ignore, hide, threads;
    struct words labels; /* KEY=VALUE, or KEY!=VALUE */
    struct time_range range;
    /* What overrides the rules on what is blocked: marks on chains, and before those on leaves. */
    struct words mark_blocked, mark_running;
    struct words blocked_modules, running_modules, blocked_categories, running_categories;

    const char *metric; /* NULL for the default */
    struct words split, columns;
    const char *sort; /* an order's name or a column's; NULL for the view's own */
    bool exclude_blocked, invert, collapse, raw, own;
    struct words zoom; /* the path to the frame that fills the flame graph */
    enum time_layout time_layout;
    int heat_rows; /* 0 for what suits the screen or report */
    enum listing listing;
    enum asm_syntax syntax;
    enum callers callers;
    struct words source_path;

    /* What sets the base of a comparison apart. It shares every filter that is not given here. */
    struct time_range base_range;
    struct words base_threads, base_labels;
    bool normalize, swap, vanished;
    bool is_alone; /* the files of a base are left out */
};

/* The list with one more word; the same unless it has it; and the list without a word. */
struct words words_append(struct arena *arena, struct words list, const char *word);
struct words words_with(struct arena *arena, struct words list, const char *word);
struct words words_without(struct arena *arena, struct words list, const char *word);
bool words_have(struct words list, const char *word);
uint64_t words_hash(uint64_t hash, struct words list);

/* Whether it compares two selections of one capture. */
bool query_has_base(const struct query *query);
/* Or else the files of a base, if there are any. */
bool query_compares(const struct query *query, bool has_base_files);
/* Makes it a question about the current side alone, as far as that is up to the query. */
void query_drop_base(struct query *query);
/* Whether a filter on labels is on this key. */
bool label_has_key(const char *filter, const char *key);
/* The filters on other keys. */
struct words labels_without(struct arena *arena, struct words filters, const char *key);
/* Those, and the ones on this key that drop values. */
struct words labels_unpicked(struct arena *arena, struct words filters, const char *key);
