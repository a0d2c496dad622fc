#include "engine/sapling.h"

#include "base/pool.h"

void sapling_init(struct sapling *s, size_t likely_count)
{
    *s = (struct sapling){0};
    trie_init(&s->trie);
    vec_reserve(&s->trie.nodes, likely_count);
    vec_reserve(&s->kin, likely_count);
    vec_push(&s->kin, (struct kin){0});
}

void sapling_free(struct sapling *s)
{
    trie_free(&s->trie);
    vec_free(&s->kin);
}

struct planting {
    const struct trie_node *nodes;
    const uint32_t *place; /* of each, depth first */
    struct calltree *tree;
};

static void place_nodes(void *context, struct stripe stripe)
{
    const struct planting *p = context;

    for (size_t i = stripe.from; i < stripe.to; i++) {
        p->tree->parent[p->place[i]] = p->place[p->nodes[i].parent];
        p->tree->item[p->place[i]] = i == TRIE_ROOT ? 0 : p->nodes[i].key;
    }
}

static void place_buckets(void *context, struct stripe stripe)
{
    const struct planting *p = context;

    for (size_t i = stripe.from; i < stripe.to; i++)
        p->tree->node_of[i] = p->place[p->tree->node_of[i]];
}

/* Of the nodes before a stripe, only the ancestors of its first reach into it. */
static void find_recursion(void *context, struct stripe stripe)
{
    const struct calltree tree = *(const struct calltree *)context;
    uint32_t *covered_until = NEW_ARRAY(uint32_t, tree.names->items.len);

    for (uint32_t node = tree.parent[stripe.from]; node != ROOT_NODE; node = tree.parent[node])
        covered_until[tree.item[node]] = tree.end[node];
    for (size_t node = MAX(stripe.from, 1); node < stripe.to; node++) {
        uint32_t *until = &covered_until[tree.item[node]];

        tree.recurs[node] = node < *until;
        *until = MAX(*until, tree.end[node]);
    }
    free(covered_until);
}

void sapling_plant(struct sapling *s, const struct profile *profile, struct calltree *tree)
{
    tree->count = (uint32_t)s->trie.nodes.len;
    vec_free(&s->kin);
    tree->end = mem_resize(NULL, tree->count, sizeof *tree->end);

    uint32_t *place = trie_depth_first(&s->trie, tree->end);
    struct planting planting = {s->trie.nodes.at, place, tree};
    tree->parent = mem_resize(NULL, tree->count, sizeof *tree->parent);
    tree->item = mem_resize(NULL, tree->count, sizeof *tree->item);
    tree->recurs = NEW_ARRAY(uint8_t, tree->count);
    pool_stripes(tree->count, place_nodes, &planting);
    pool_stripes(profile->buckets.len, place_buckets, &planting);
    free(place);
    if (!profile->has_edges)
        pool_stripes(tree->count, find_recursion, tree);
    for (uint32_t node = 1; profile->has_edges && node < tree->count; node++)
        tree->recurs[node] = tree->parent[node] != ROOT_NODE;
}
