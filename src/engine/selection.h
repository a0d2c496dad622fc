/*
 * Which samples a query keeps, and their weights on the call tree. It has two sides, for a
 * comparison; without a base the second is empty.
 */
#pragma once

#include "engine/calltree.h"
#include "engine/label_filter.h"
#include "engine/thread_groups.h"
#include "engine/weights.h"

enum bucket_use {
    FOR_SELF = 1 << 0,  /* counts for self weights and categories */
    FOR_CHAIN = 1 << 1, /* counts for totals and trees */
    INCLUDED = 1 << 2,  /* not left out for being blocked */
    FOR_EDGE = 1 << 3,  /* see edges.h */
};

struct selection_side {
    /* For each bucket: its weight in the metric and range, and its bucket_use flags. */
    const int64_t *weight;
    uint8_t *uses;
    struct time_range range;
    const struct label_filter *labels; /* or NULL */
    bool of_base_captures;             /* which --swap can make the current side */

    /* For each node: the weight of the chains that end there, and that pass through. */
    int64_t *leaf, *total;
    uint8_t *is_bound; /* the total is only an upper bound; NULL without edges */

    int64_t self_sum, chain_sum;
    int64_t self_whole, chain_whole; /* what shares are of: the sums, without signs */
    int64_t kept, blocked;           /* self weight that passes the filters; its blocked part */
    bool sees_waits; /* else no thread is ever seen to wait, whether it did or not */
    int64_t all;     /* self weight without any filter */
};

enum liveness { NODE_ENDS_CHAINS = 1 << 0, NODE_HAS_LIVE_CHILD = 1 << 1 };

/* The earlier stages, all counted. */
struct selection_inputs {
    const struct calltree *tree;
    const struct thread_groups *threads;           /* only if the query picks any */
    const uint8_t *passes, *blocked;               /* see chain_marks.h */
    const struct label_filter *labels[SIDE_COUNT]; /* or NULL */
    const struct weights *whole, *in_range, *in_base_range;
};

/* A block that was worked out from a selection, and is freed with it. */
struct derived {
    void (*make)(void); /* only to know it by */
    const void *input;
    void *result;
};

typedef VEC(struct derived) derived_vec;

struct selection {
    struct selection_inputs inputs;
    const struct metric *metric;
    int side_count;
    struct selection_side sides[SIDE_COUNT];
    bool has_chains;        /* else there are no trees */
    bool has_edges;         /* in their place, and they fit the call tree */
    bool has_totals;        /* and direct callers and callees, from either */
    bool sees_waits;        /* on either side */
    bool self_from_chains;  /* although the capture lists leaves apart */
    const uint8_t *blocked; /* for each bucket, after the query's marks */
    uint8_t *live;          /* for each node; 0 unless a selected chain passes through */
    derived_vec *derived;
};

/* Counted, and it keeps its inputs. NULL on failure. */
const struct selection *selection_build(const struct catalog *catalog, const struct query *query,
                                        const struct selection_inputs *inputs, struct error *err);

static inline bool selection_counts(const struct selection_side *side, size_t bucket,
                                    enum bucket_use use)
{
    return (side->uses[bucket] & (use | INCLUDED)) == (use | INCLUDED);
}

/* A bucket's weight FOR_SELF or FOR_CHAIN, or 0 if it does not count for that. */
static inline int64_t selection_weight(const struct selection_side *side, size_t bucket,
                                       enum bucket_use use)
{
    /* A product, since a branch on what a filter keeps cannot be predicted. */
    return side->weight[bucket] * selection_counts(side, bucket, use);
}

/* Works out a side's sums, and its weights on the tree, from its `weight` and `uses`. */
void selection_sum_side(const struct selection *selection, size_t bucket_count,
                        struct selection_side *side);
/* The blocked part of the current side's `leaf`, as an array to free. */
int64_t *selection_blocked_leaves(const struct selection *selection, size_t bucket_count);
/* Adds the liveness of the nodes at which either array has a weight, and of those above them. */
void selection_mark_live(const struct calltree *tree, const int64_t *first, const int64_t *second,
                         uint8_t *live);
