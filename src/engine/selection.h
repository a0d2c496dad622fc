/*
 * Which samples a query keeps, and their weights on the call tree. A comparison is two selections
 * of one profile, so everything comes in two sides; without a base the second is empty.
 */
#pragma once

#include "engine/calltree.h"
#include "engine/weights.h"

enum bucket_use {
    FOR_SELF = 1 << 0,  /* counts for self weights and categories */
    FOR_CHAIN = 1 << 1, /* counts for totals and trees */
    COUNTED = 1 << 2,   /* not left out for being blocked */
};

struct selection_side {
    /* For each bucket: its weight in the metric and range, and its uses (0 if filtered out). */
    const int64_t *weight;
    uint8_t *uses;
    struct time_range range;
    int64_t *in_range; /* the weights in the latest range that was set */
    uint64_t in_range_key;

    /* For each node: the weight of the chains that end there, and that pass through. */
    int64_t *leaf, *total;

    int64_t self_sum, chain_sum;
    int64_t self_whole, chain_whole; /* what shares are of: the sums, without signs */
    int64_t kept, blocked;           /* self weight that passes the filters; its blocked part */
    int64_t all;                     /* self weight without any filter */
};

enum liveness { NODE_ENDS_CHAINS = 1 << 0, NODE_HAS_LIVE_CHILD = 1 << 1 };

struct selection {
    uint64_t key;    /* 0 when there is no selection */
    uint64_t serial; /* rises whenever the arrays are made anew */
    const struct metric *metric;
    int side_count;
    struct selection_side sides[SIDE_COUNT];
    bool normalize;
    bool has_chains;       /* else totals are unknown, and there are no trees */
    bool self_from_chains; /* although the capture lists leaves apart */
    uint8_t *blocked;      /* for each bucket, after the query's marks */
    uint8_t *live;         /* for each node; 0 unless a selected chain passes through */

    uint8_t *passes; /* for each bucket: focus and ignore keep it */
    uint64_t passes_key, blocked_key;
    const struct metric *whole_metric;
    int64_t *whole, whole_sums[2]; /* for each bucket; of the current and the base captures */
};

/* Brings engine->selection up to date, given an engine->tree that is. */
bool selection_update(struct engine *engine, const struct query *query, struct error *err);
void selection_free(struct selection *selection);

static inline bool selection_compares(const struct selection *selection)
{
    return selection->side_count > 1;
}

static inline bool selection_counts(const struct selection_side *side, size_t bucket,
                                    enum bucket_use use)
{
    return (side->uses[bucket] & (use | COUNTED)) == (use | COUNTED);
}

/* A bucket's weight in a use (FOR_SELF or FOR_CHAIN), or 0 if it does not count. */
static inline int64_t selection_weight(const struct selection_side *side, size_t bucket,
                                       enum bucket_use use)
{
    /* A product, since a branch on what a filter keeps cannot be predicted. */
    return side->weight[bucket] * selection_counts(side, bucket, use);
}

/* A base weight as it is shown: with --normalize, scaled to the current side's sum. */
int64_t selection_scale_base(const struct selection *selection, int64_t weight,
                             enum bucket_use use);
/* Adds every node's weight to all its ancestors. */
void selection_sum_up(const struct calltree *tree, int64_t *weights);
