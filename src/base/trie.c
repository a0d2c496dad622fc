#include "base/trie.h"

void trie_init(struct trie *trie)
{
    *trie = (struct trie){0};
    vec_push(&trie->nodes, (struct trie_node){TRIE_ROOT, NO_ID});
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

uint32_t *trie_depth_first(const struct trie *trie, uint32_t *ends)
{
    const struct trie_node *nodes = trie->nodes.at;
    uint32_t count = (uint32_t)trie->nodes.len;
    uint32_t *place = NEW_ARRAY(uint32_t, count);           /* first the number of descendants */
    uint32_t *next = mem_resize(NULL, count, sizeof *next); /* where a node's next child goes */

    for (uint32_t i = count - 1; i > TRIE_ROOT; i--)
        place[nodes[i].parent] += place[i] + 1;
    place[TRIE_ROOT] = TRIE_ROOT;
    next[TRIE_ROOT] = 1;
    for (uint32_t i = 1; i < count; i++) {
        uint32_t own = next[nodes[i].parent];

        next[nodes[i].parent] = own + place[i] + 1;
        place[i] = own;
        next[i] = own + 1;
    }
    for (uint32_t i = 0; ends && i < count; i++)
        ends[place[i]] = next[i];
    free(next);
    return place;
}

void trie_keep(struct trie *trie, uint32_t *marks)
{
    struct trie_node *nodes = trie->nodes.at;
    uint32_t kept = TRIE_ROOT + 1;

    for (size_t i = trie->nodes.len - 1; i > TRIE_ROOT; i--)
        marks[nodes[i].parent] |= marks[i];
    marks[TRIE_ROOT] = TRIE_ROOT;
    idmap_free(&trie->branches);
    for (size_t i = TRIE_ROOT + 1; i < trie->nodes.len; i++) {
        if (!marks[i])
            continue;
        struct trie_node node = {marks[nodes[i].parent], nodes[i].key};
        if (node.parent != kept - 1)
            *idmap_slot(&trie->branches, idmap_pair(node.parent, node.key)) = kept;
        nodes[kept] = node;
        marks[i] = kept++;
    }
    trie->nodes.len = kept;
}

void trie_free(struct trie *trie)
{
    vec_free(&trie->nodes);
    idmap_free(&trie->branches);
}
