/*
 * Interned paths: a node is (parent, key), node 0 is the root, and a parent precedes its children.
 *
 * Paths are added a node at a time, so most nodes directly follow their parent. Those are found
 * by looking next door, and only the others enter the hash map: one entry for each branch,
 * however long the paths are.
 */
#pragma once

#include "base/idmap.h"
#include "base/vec.h"

enum { TRIE_ROOT = 0 };

struct trie_node {
    uint32_t parent, key;
};

struct trie {
    VEC(struct trie_node) nodes;
    struct idmap branches;
};

void trie_init(struct trie *trie);
/* Finds or adds a child through the hash map alone. */
uint32_t trie_branch(struct trie *trie, uint32_t parent, uint32_t key);
/* Keeps the marked nodes and their parents. Each mark turns into its node's new number. */
void trie_keep(struct trie *trie, uint32_t *marks);
void trie_free(struct trie *trie);

/* Finds or adds the child. */
static inline uint32_t trie_child(struct trie *trie, uint32_t parent, uint32_t key)
{
    uint32_t next = parent + 1;

    if (next == trie->nodes.len) {
        vec_push(&trie->nodes, (struct trie_node){parent, key});
        return next;
    }
    idmap_prefetch(&trie->branches, idmap_pair(parent, key)); /* so that the two misses overlap */
    if (trie->nodes.at[next].parent == parent && trie->nodes.at[next].key == key)
        return next;
    return trie_branch(trie, parent, key);
}

/*
 * Each node's place in depth-first order, siblings in the order that they were added, as an array
 * to free. `ends`, if not NULL, gets for each place the one that follows its subtree.
 */
uint32_t *trie_depth_first(const struct trie *trie, uint32_t *ends);
