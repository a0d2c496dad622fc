/*
 * The answer to a query: which samples it selects, on which call tree. It never changes, and any
 * number can be alive at once. Each holder drops it with counted_drop; none may be read once the
 * engine is freed.
 */
#pragma once

#include "base/counted.h"
#include "base/decimal.h"
#include "engine/extras.h"

struct answer {
    struct query query;
    const struct profile *profile;
    struct catalog *catalog;
    const struct calltree *tree;
    const struct selection *selection;
    const struct thread_groups *threads; /* may be NULL unless they were asked for */
    const struct extras *extras;         /* NULL without columns or edges */
    const uint8_t *live;                 /* theirs, or else the selection's */
};

/* Fails, saying how to record them, unless the capture has chains. */
bool answer_need_chains(const struct answer *answer, struct error *err);
/* The same for totals, and direct callers and callees, which edges tell too. */
bool answer_need_totals(const struct answer *answer, struct error *err);
/* A base weight as it is shown: with --normalize, scaled to the current side's sum. */
int64_t answer_scale_base(const struct answer *answer, int64_t weight, enum bucket_use use);
/* Whether several modules have an item of this name, so that a subject needs its module too. */
bool answer_has_namesakes(const struct answer *answer, const char *name);
/* Which of these names the query's search matches, as an array to free. NULL on failure. */
uint8_t *answer_search(const struct answer *answer, const struct frame_names *names,
                       struct error *err);

typedef void *derivation(const struct answer *answer);
/*
 * The block that `make` returns, which is kept with the selection, so that undo, a search or
 * another view finds it there. It may depend on that, and on one more stage as `input`, or NULL.
 */
const void *answer_derive(const struct answer *answer, derivation *make, const void *input);

static inline bool answer_compares(const struct answer *answer)
{
    return answer->selection->side_count > 1;
}

/* Whether blocked samples are among those that count on the current side. */
static inline bool answer_counts_waits(const struct answer *answer)
{
    return !answer->query.exclude_blocked && answer->selection->sides[SIDE_CURRENT].blocked;
}

static inline int answer_measures(const struct answer *answer)
{
    return answer->extras ? answer->extras->measure_count : 0;
}

/* Whether a node's total is only an upper bound, on either side. */
static inline bool answer_is_bound(const struct answer *answer, uint32_t node)
{
    const struct selection_side *sides = answer->selection->sides;

    return answer->selection->has_edges &&
           (sides[SIDE_CURRENT].is_bound[node] ||
            (answer_compares(answer) && sides[SIDE_BASE].is_bound[node]));
}

bool answer_has_bounds(const struct answer *answer);

/* Of a row with these sums for the extras; NO_NUMBER if the capture does not count them. */
static inline int64_t answer_calls(const struct answer *answer, const int64_t *sums)
{
    return sums && answer->selection->has_edges ? sums[answer->extras->calls] : NO_NUMBER;
}

/* Whether a capture is on the current side, and no label of whole files drops it. */
static inline bool answer_has_capture(const struct answer *answer, size_t capture)
{
    const struct selection_side *side = &answer->selection->sides[SIDE_CURRENT];

    return answer->profile->captures.at[capture].is_base == side->of_base_captures &&
           (!side->labels || side->labels->of_capture[capture]);
}

/* Those of the files that it shows as current, which under --swap are the base's. */
static inline bool answer_times(const struct answer *answer, int64_t *start, int64_t *end)
{
    bool is_swapped = answer->selection->sides[SIDE_CURRENT].of_base_captures;

    return profile_times(answer->profile, is_swapped ? SIDE_BASE : SIDE_CURRENT, start, end);
}

static inline const struct item *answer_item(const struct answer *answer, uint32_t item)
{
    return &answer->tree->names->items.at[item];
}

static inline const char *answer_item_module(const struct answer *answer, uint32_t item)
{
    return profile_module_name(answer->profile, answer_item(answer, item)->module);
}

/* These two need catalog_names(BY_CATEGORY) to have been made. */
static inline uint32_t answer_item_category(const struct answer *answer, uint32_t item)
{
    return answer->catalog->categories->of_frame[answer_item(answer, item)->frame];
}

static inline uint32_t answer_bucket_category(const struct answer *answer, size_t bucket)
{
    return catalog_category(answer->catalog, bucket, answer->tree->leaf_of[bucket]);
}

/* A weight of the selected metric, with its scale. */
static inline struct decimal answer_decimal(const struct answer *answer, int64_t weight)
{
    return (struct decimal){weight, answer->selection->metric->scale};
}
