/*
 * A tree of rows that grows only where it is opened: the call tree in either direction, or the
 * callers or callees of a subject.
 *
 * A branch stands for a path of items, and holds a cursor for each place in the call tree where
 * that path occurs. Expanding it moves every cursor one step, and groups them by item. A chain
 * counts once however often the path recurs in it, because a cursor inside another's subtree is
 * passed over. A branch gives up its cursors once it is expanded, or a deep recursion, seen from
 * below, would hold a cursor for each of its frames at each of its levels.
 */
#pragma once

#include "analysis/noise.h"
#include "analysis/subject.h"

enum outline_kind {
    OUTLINE_TOP_DOWN,
    OUTLINE_INVERTED, /* from the leaves */
    OUTLINE_CALLERS,
    OUTLINE_CALLEES,
};

enum { ROOT_BRANCH = 0 };

struct cursor {
    uint32_t anchor; /* the node whose weight it carries */
    uint32_t at;     /* the node that it has reached */
};

struct branch {
    struct entry entry;
    uint64_t key; /* of the names on its path, so that it survives a rebuild */
    uint32_t parent;
    uint32_t first_child, child_count; /* NO_ID and 0 until it is expanded */
    int depth;                         /* the root's children have 0 */
    int indent;                        /* as depth, but a chain that does not branch keeps it */
    bool has_children;
    uint32_t cursor_count;
    struct cursor *cursors;  /* by anchor */
    struct verdict *verdict; /* once it was asked for, or the cursors were given up */
};

struct outline {
    const struct answer *answer;
    enum outline_kind kind;
    const char *subject; /* its name, or NULL */
    enum sort_order order;
    unsigned extras;
    bool counts_leaves;        /* a total is of the chains that end at its anchors, not pass them */
    int64_t whole[SIDE_COUNT]; /* what its shares are of */
    VEC(struct branch) branches;
    /* For each side, and then for each measure of the extras: */
    const int64_t *leaf[SIDE_COUNT + MOST_MEASURES]; /* by node */
    int64_t *own_leaf[SIDE_COUNT + MOST_MEASURES];   /* those, if they are not the selection's */
    struct arena sums;            /* of the branches' entries, which go with their totals */
    const int64_t *blocked;       /* by node; NULL if no row needs it */
    size_t moves;                 /* of cursors so far: a measure of work */
    const uint8_t *subject_items; /* borrowed, or NULL */
    /* For outline_judge; set these before any branch is expanded: */
    struct noise *noise;
    bool judges_self; /* and not totals. Only from the top down */
};

enum outline_extra {
    OUTLINE_BLOCKED = 1 << 0, /* each entry knows its blocked part */
    OUTLINE_WHOLE = 1 << 1,   /* placeholders make the first level add up to the whole */
};

/* Of the answer, with the root expanded. Only callers and callees take a subject. */
void outline_init(struct outline *outline, const struct answer *answer, enum outline_kind kind,
                  const struct subject *subject, unsigned extras);
/*
 * Whether the subject's callers are the main program's innermost frames, or else the direct ones.
 */
bool outline_asks_program(const struct answer *answer, const struct subject *subject);
void outline_free(struct outline *outline);

static inline struct branch *outline_branch(const struct outline *outline, uint32_t branch)
{
    return &outline->branches.at[branch];
}

static inline bool outline_goes_up(const struct outline *outline)
{
    return outline->kind == OUTLINE_INVERTED || outline->kind == OUTLINE_CALLERS;
}

/* Whether, since `moves` had this value, it has done as much work as one key may ask for. */
static inline bool outline_is_tired(const struct outline *outline, size_t since)
{
    return outline->moves - since > 10000000;
}

/* Makes a branch's children, in order, if they are not made yet. This moves the branches. */
void outline_expand(struct outline *outline, uint32_t branch);
/* Of the samples on a branch's own path. The outline must have its noise. */
struct verdict outline_judge(const struct outline *outline, uint32_t branch);
/* The child that is this item, or NO_ID. Expands the branch. */
uint32_t outline_child(struct outline *outline, uint32_t branch, uint32_t item);
/* The heaviest branch that is this item; going up, only the first level is looked at. Or NO_ID. */
uint32_t outline_locate(struct outline *outline, uint32_t item);
/*
 * Follows the heaviest child down from a branch, and returns the first that has under a tenth of
 * what it started with, or the last. Running weight decides while there is any; in a comparison,
 * the change does. Stops early if it gets tired.
 */
uint32_t outline_follow_hottest(struct outline *outline, uint32_t branch);
/*
 * Which branches are one of the items or lead to one. outline_search_update covers the branches
 * that have been made since it was last called.
 */
struct outline_search {
    const uint8_t *items;
    uint8_t *ways;         /* by node: a cursor there can go on to one of them */
    VEC(uint8_t) leads_on; /* by branch */
};

void outline_search_init(struct outline_search *search, const struct outline *outline,
                         const uint8_t *items);
void outline_search_update(struct outline_search *search, const struct outline *outline);
void outline_search_free(struct outline_search *search);

static inline bool outline_search_finds(const struct outline_search *search,
                                        const struct outline *outline, uint32_t branch)
{
    return search->leads_on.at[branch] || search->items[outline_branch(outline, branch)->entry.id];
}

/*
 * Appends up to `limit` branches, the heaviest first, and each after its parent. With `items`,
 * only those that are one of them or lead to one. Returns whether that was all of them.
 */
bool outline_pick(struct outline *outline, const uint8_t *items, size_t limit, id_vec *picked);

/* Returns false to stop the walk, and sets `descend` to have the branch's children visited. */
typedef bool branch_visitor(void *context, const struct outline *outline, uint32_t branch,
                            bool *descend);
/*
 * Visits the branches below the root in drawing order. With `forget`, what it expands is dropped
 * again behind it, so that walking a whole tree takes little memory; the outline is spent then.
 */
void outline_walk(struct outline *outline, bool forget, branch_visitor *visit, void *context);
