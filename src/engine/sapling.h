/* The nodes of a call tree while they are being added, in any order that has parents first. */
#pragma once

#include "engine/calltree.h"

/* TRIE_ROOT stands for none. */
struct kin {
    uint32_t latest_child, earlier_sibling;
};

struct sapling {
    struct trie trie;    /* its keys are items */
    VEC(struct kin) kin; /* for each node */
};

void sapling_init(struct sapling *s, size_t likely_count);
/* Gives the tree its nodes. Its `names` must be set, and its `node_of` to the sapling's nodes. */
void sapling_plant(struct sapling *s, const struct profile *profile, struct calltree *tree);
void sapling_free(struct sapling *s);

/*
 * Chains come depth first, so a node's children were made a moment ago and are still in the cache,
 * as a hash table would not be. Only those after the first few go to the trie's table.
 */
static inline uint32_t sapling_child(struct sapling *s, uint32_t parent, uint32_t item)
{
    enum { MOST_LISTED = 6 };
    uint32_t latest = s->kin.at[parent].latest_child, fresh = (uint32_t)s->kin.len;
    int listed = 0;

    for (uint32_t child = latest; child; child = s->kin.at[child].earlier_sibling, listed++)
        if (s->trie.nodes.at[child].key == item)
            return child;
    if (listed == MOST_LISTED) {
        uint32_t child = trie_branch(&s->trie, parent, item);

        if (child != fresh)
            return child;
    } else {
        vec_push(&s->trie.nodes, (struct trie_node){parent, item});
        s->kin.at[parent].latest_child = fresh;
    }
    vec_push(&s->kin, (struct kin){TRIE_ROOT, latest});
    return fresh;
}
