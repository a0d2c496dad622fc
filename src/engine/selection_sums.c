/* Adds up the buckets that a side counts, as a whole and on the call tree. */
#include "base/pool.h"
#include "engine/selection.h"

enum { SELF_SUM, SELF_WHOLE, CHAIN_SUM, CHAIN_WHOLE, KEPT, BLOCKED, SUM_COUNT };

struct stray {
    uint32_t node;
    int64_t weight;
};

struct summing {
    const struct selection *selection;
    struct selection_side side;
    size_t bucket_count;
    const uint8_t *only; /* the buckets to put on the tree; NULL for all */
    int64_t sums[MOST_STRIPES][SUM_COUNT];
    VEC(struct stray) strays[MOST_STRIPES];
};

/*
 * Buckets and nodes lie in much the same order. So a stripe of the one owns the same part of the
 * other, and leaves what falls outside it for afterwards.
 */
static void sum_stripe(void *context, struct stripe stripe)
{
    struct summing *summing = context;
    const struct selection_side s = summing->side;
    const struct calltree *tree = summing->selection->inputs.tree;
    const uint8_t *is_blocked = summing->selection->blocked, *only = summing->only;
    const uint32_t *node_of = tree->node_of;
    size_t all = MAX(summing->bucket_count, 1), first = tree->count * stripe.from / all;
    size_t owned =
        (stripe.to == summing->bucket_count ? tree->count : tree->count * stripe.to / all) - first;
    int64_t own[SUM_COUNT] = {0}; /* or any store to `leaf` would send them all to memory */

    memset(s.leaf + first, 0, owned * sizeof *s.leaf);
    for (size_t i = stripe.from; i < stripe.to; i++) {
        int64_t self = selection_weight(&s, i, FOR_SELF);
        int64_t chain = selection_weight(&s, i, FOR_CHAIN) * (!only || only[i]);
        int64_t kept = s.weight[i] * (s.uses[i] & FOR_SELF);

        if (node_of[i] - first < owned)
            s.leaf[node_of[i]] += chain;
        else if (chain)
            vec_push(&summing->strays[stripe.number], (struct stray){node_of[i], chain});
        own[SELF_SUM] += self;
        own[SELF_WHOLE] += llabs(self);
        own[CHAIN_SUM] += chain;
        own[CHAIN_WHOLE] += llabs(chain);
        own[KEPT] += kept;
        own[BLOCKED] += kept * is_blocked[i];
    }
    memcpy(summing->sums[stripe.number], own, sizeof own);
}

/* The side with new sums and leaves. */
static struct selection_side sum_leaves(const struct selection *selection, size_t count,
                                        struct selection_side side, const uint8_t *only)
{
    side.leaf = mem_resize(NULL, selection->inputs.tree->count, sizeof *side.leaf);

    struct summing s = {.selection = selection, .side = side, .bucket_count = count, .only = only};
    int64_t sums[SUM_COUNT] = {0};
    for (size_t stripe = pool_stripes(count, sum_stripe, &s); stripe--;) {
        for (size_t i = 0; i < SUM_COUNT; i++)
            sums[i] += s.sums[stripe][i];
        for (size_t i = 0; i < s.strays[stripe].len; i++)
            side.leaf[s.strays[stripe].at[i].node] += s.strays[stripe].at[i].weight;
        vec_free(&s.strays[stripe]);
    }
    side.self_sum = sums[SELF_SUM];
    side.self_whole = sums[SELF_WHOLE];
    side.chain_sum = sums[CHAIN_SUM];
    side.chain_whole = sums[CHAIN_WHOLE];
    side.kept = sums[KEPT];
    side.blocked = sums[BLOCKED];
    return side;
}

void selection_sum_side(const struct selection *selection, size_t count,
                        struct selection_side *side)
{
    struct selection_side summed = sum_leaves(selection, count, *side, NULL);

    summed.total = calltree_totals(selection->inputs.tree, summed.leaf);
    free(side->leaf);
    free(side->total);
    *side = summed;
}

int64_t *selection_blocked_leaves(const struct selection *selection, size_t count)
{
    return sum_leaves(selection, count, selection->sides[SIDE_CURRENT], selection->blocked).leaf;
}

void selection_mark_live(const struct calltree *tree, const int64_t *first, const int64_t *second,
                         uint8_t *live)
{
    const uint32_t *parent = tree->parent;

    for (uint32_t node = tree->count - 1; node > ROOT_NODE; node--) {
        live[node] |= (uint8_t)(NODE_ENDS_CHAINS * ((first[node] | second[node]) != 0));
        live[parent[node]] |= (uint8_t)(NODE_HAS_LIVE_CHILD * (live[node] != 0));
    }
}
