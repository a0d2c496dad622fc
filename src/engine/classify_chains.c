/* Carries marks on frames down the recorded stacks, to the buckets. */
#include "base/pool.h"
#include "engine/catalog.h"

struct chain_pass {
    const struct catalog *catalog;
    const uint8_t *frame_marks, *all_startup; /* the second is NULL for raw chains */
    uint8_t *of_location, *of_stack, *of_bucket;
};

enum { ERASES = UINT8_MAX }; /* the marks of its callers, which tidying removes */

static inline uint8_t own_mark(const struct chain_pass *c, const struct trie_node *stacks,
                               size_t stack)
{
    return c->all_startup && c->all_startup[stack] ? ERASES : c->of_location[stacks[stack].key];
}

/* The callers that lie before a stripe are those of its first stack, and are met from there up. */
static void mark_stacks(void *context, struct stripe stripe)
{
    const struct chain_pass c = *(const struct chain_pass *)context;
    const struct trie_node *stacks = c.catalog->profile->stacks.nodes.at;
    uint32_t marked = NO_ID; /* the nearest such caller with a mark of its own, or the root */

    for (size_t i = MAX(stripe.from, 1); i < stripe.to; i++) {
        uint32_t parent = stacks[i].parent;
        uint8_t mark = own_mark(&c, stacks, i);

        if (!mark && parent < MAX(stripe.from, 1)) {
            for (marked = MIN(marked, parent); marked && !own_mark(&c, stacks, marked);)
                marked = stacks[marked].parent;
            mark = marked ? own_mark(&c, stacks, marked) : ERASES;
        }
        c.of_stack[i] = mark == ERASES ? 0 : mark ? mark : c.of_stack[parent];
    }
}

static void mark_buckets(void *context, struct stripe stripe)
{
    const struct chain_pass c = *(const struct chain_pass *)context;
    const struct bucket *buckets = c.catalog->profile->buckets.at;

    for (size_t i = stripe.from; i < stripe.to; i++) {
        uint32_t stack = buckets[i].stack;
        bool only_leaf = stack == EMPTY_STACK || (c.all_startup && c.all_startup[stack]);

        c.of_bucket[i] =
            only_leaf ? c.frame_marks[catalog_leaf_frame(c.catalog, stack)] : c.of_stack[stack];
    }
}

uint8_t *classify_chains(const struct catalog *catalog, const uint8_t *frame_marks, bool raw)
{
    const struct profile *p = catalog->profile;
    const struct classes *classes = &catalog->classes;
    uint8_t *of_location = NEW_ARRAY(uint8_t, p->locations.len);
    struct chain_pass pass = {.catalog = catalog,
                              .frame_marks = frame_marks,
                              .all_startup = raw ? NULL : classes->all_startup,
                              .of_location = of_location,
                              .of_stack = mem_resize(NULL, p->stacks.nodes.len, 1),
                              .of_bucket = mem_resize(NULL, p->buckets.len, 1)};

    for (size_t i = 0; i < p->frames.len; i++) { /* a location's frames run inwards */
        uint8_t tidy = raw ? 0 : classes->frame_tidy[i];

        if (tidy & TIDY_CALLERS)
            of_location[p->frames.at[i].location] = ERASES;
        else if (frame_marks[i] && !(tidy & TIDY_SKIP))
            of_location[p->frames.at[i].location] = frame_marks[i];
    }
    pool_stripes(p->stacks.nodes.len, mark_stacks, &pass);
    pool_stripes(p->buckets.len, mark_buckets, &pass);
    free(pass.of_stack);
    free(of_location);
    return pass.of_bucket;
}
