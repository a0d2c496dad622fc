/* What is read from a call tree that has been built. */
#include "base/pool.h"
#include "engine/calltree.h"

struct totalling {
    const struct calltree *tree;
    const int64_t *leaf;
    int64_t *total;
    struct stripe stripes[MOST_STRIPES];
};

/* A subtree is a range of nodes, so its total is the difference of two running sums. */
static void total_stripe(void *context, struct stripe stripe)
{
    struct totalling *t = context;
    const uint32_t *end = t->tree->end;
    const int64_t *leaf = t->leaf;
    int64_t *total = t->total, sum = 0;

    t->stripes[stripe.number] = stripe;
    for (size_t node = stripe.from; node < stripe.to; sum += leaf[node++])
        total[node] = sum;
    for (size_t node = stripe.from; node < stripe.to; node++)
        total[node] = (end[node] < stripe.to ? total[end[node]] : sum) - total[node];
}

/* Adds a stripe's weight to the nodes before it, which are the ancestors of its first. */
static void pass_up(const struct totalling *t, struct stripe stripe)
{
    const struct calltree *tree = t->tree;
    uint32_t node = (uint32_t)stripe.from, above = node;
    int64_t sum = 0;

    do {
        above = tree->parent[above];
        for (; node < MIN(tree->end[above], stripe.to); node = tree->end[node])
            sum += t->total[node];
        t->total[above] += sum;
    } while (above != ROOT_NODE);
}

int64_t *calltree_totals(const struct calltree *tree, const int64_t *leaf)
{
    struct totalling t = {
        .tree = tree, .leaf = leaf, .total = mem_resize(NULL, tree->count, sizeof *leaf)};
    size_t count = pool_stripes(tree->count, total_stripe, &t);

    for (size_t i = 1; i < count; i++)
        pass_up(&t, t.stripes[i]);
    return t.total;
}

void calltree_path(const struct calltree *tree, uint32_t node, id_vec *items)
{
    size_t end = items->len;

    for (uint32_t at = node; at != ROOT_NODE; at = tree->parent[at])
        end++;
    vec_resize(items, end);
    for (; node != ROOT_NODE; node = tree->parent[node])
        items->at[--end] = tree->item[node];
}

int64_t calltree_sum(const struct calltree *tree, const uint8_t *items, const int64_t *total)
{
    int64_t sum = 0;

    for (uint32_t node = 1; (node = calltree_find(tree, items, node)) < tree->count;
         node = tree->end[node])
        sum += total[node];
    return sum;
}

int64_t calltree_item_sum(const struct calltree *tree, uint32_t item, const int64_t *total)
{
    uint8_t *items = NEW_ARRAY(uint8_t, tree->names->items.len);

    items[item] = true;
    int64_t sum = calltree_sum(tree, items, total);
    free(items);
    return sum;
}
