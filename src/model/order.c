/*
 * Files list their chains in any order, and a query that followed it would miss the cache at nearly
 * every step. With stacks depth first and buckets by stack, its passes run along memory.
 */
#include "model/finish.h"

/* Returns where each stack went, as an array to free. */
static uint32_t *order_stacks(struct trie *stacks)
{
    uint32_t *place = trie_depth_first(stacks, NULL);
    struct trie_node *ordered = mem_resize(NULL, stacks->nodes.len, sizeof *ordered);

    for (size_t i = 0; i < stacks->nodes.len; i++)
        ordered[place[i]] =
            (struct trie_node){place[stacks->nodes.at[i].parent], stacks->nodes.at[i].key};
    free(stacks->nodes.at);
    stacks->nodes.at = ordered;
    stacks->nodes.cap = stacks->nodes.len;
    return place;
}

/* A counting sort. Returns where each bucket went, as an array to free. */
static uint32_t *order_buckets(struct profile *p)
{
    uint32_t *next = NEW_ARRAY(uint32_t, p->stacks.nodes.len + 1);
    uint32_t *place = mem_resize(NULL, p->buckets.len, sizeof *place);
    struct bucket *ordered = mem_resize(NULL, p->buckets.len, sizeof *ordered);

    for (size_t i = 0; i < p->buckets.len; i++)
        next[p->buckets.at[i].stack + 1]++;
    for (size_t i = 1; i < p->stacks.nodes.len; i++)
        next[i] += next[i - 1];
    for (size_t i = 0; i < p->buckets.len; i++)
        place[i] = next[p->buckets.at[i].stack]++;
    for (size_t i = 0; i < p->buckets.len; i++)
        ordered[place[i]] = p->buckets.at[i];
    free(next);
    free(p->buckets.at);
    p->buckets.at = ordered;
    p->buckets.cap = p->buckets.len;
    return place;
}

void finish_order(struct profile *p)
{
    idmap_free(&p->stacks.branches);

    uint32_t *place = order_stacks(&p->stacks);
    for (size_t i = 0; i < p->buckets.len; i++)
        p->buckets.at[i].stack = place[p->buckets.at[i].stack];
    for (size_t i = 0; i < p->marks.len; i++)
        p->marks.at[i].stack = place[p->marks.at[i].stack];
    free(place);

    place = order_buckets(p);
    for (size_t i = 0; i < p->samples.bucket.len; i++)
        p->samples.bucket.at[i] = place[p->samples.bucket.at[i]];
    free(place);
}
