#include "base/trie.h"

void trie_init(struct trie *trie)
{
    *trie = (struct trie){0};
    vec_push(&trie->nodes, (struct trie_node){TRIE_ROOT, NO_ID});
}

void trie_reserve(struct trie *trie, size_t nodes, size_t branches)
{
    vec_reserve(&trie->nodes, nodes);
    idmap_reserve(&trie->branches, branches);
}

uint32_t trie_branch(struct trie *trie, uint32_t parent, uint32_t key)
{
    uint32_t *child = idmap_slot(&trie->branches, idmap_pair(parent, key));

    if (*child == NO_ID) {
        *child = (uint32_t)trie->nodes.len;
        vec_push(&trie->nodes, (struct trie_node){parent, key});
    }
    return *child;
}

void trie_free(struct trie *trie)
{
    vec_free(&trie->nodes);
    idmap_free(&trie->branches);
}
