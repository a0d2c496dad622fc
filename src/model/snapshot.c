/* A builder that goes on: copies of it to finish, and the pruning of what it no longer needs. */
#include "model/builder.h"

/* Texts are never changed or moved, so arenas are shared. */
static void unshare_profile(struct profile *p)
{
    vec_unshare(&p->strings.texts);
    memo_unshare(&p->strings.ids);
    p->strings.arena = arena_share(&p->strings.arena);
    vec_unshare(&p->captures);
    vec_unshare(&p->modules);
    vec_unshare(&p->mappings);
    vec_unshare(&p->functions);
    vec_unshare(&p->frames);
    vec_unshare(&p->locations);
    vec_unshare(&p->stacks.nodes);
    idmap_unshare(&p->stacks.branches);
    vec_unshare(&p->threads);
    vec_unshare(&p->label_keys);
    vec_unshare(&p->labels);
    vec_unshare(&p->label_sets.nodes);
    idmap_unshare(&p->label_sets.branches);
    vec_unshare(&p->buckets);
    vec_unshare(&p->metrics);
    for (size_t i = 0; i < p->metrics.len; i++)
        numbers_unshare(&p->metrics.at[i].weights);
    vec_unshare(&p->samples.bucket);
    vec_unshare(&p->samples.start);
    numbers_unshare(&p->samples.duration);
    vec_unshare(&p->marks);
    vec_unshare(&p->facts);
    vec_unshare(&p->warnings.lines);
    vec_unshare(&p->warnings.kinds);
    p->warnings.arena = arena_share(&p->warnings.arena);
    p->arena = arena_share(&p->arena);
}

void builder_set_aside(struct builder *b, struct builder_original *original)
{
    *original = (struct builder_original){*b, *b->profile};
    unshare_profile(b->profile);
    idmap_unshare(&b->modules);
    idmap_unshare(&b->functions);
    idmap_unshare(&b->buckets);
    idmap_unshare(&b->label_keys);
    idmap_unshare(&b->labels);
    idmap_unshare(&b->labelled_threads);
    idmap_unshare(&b->labelled_by_thread);
    vec_unshare(&b->kept_keys);
    vec_unshare(&b->first_buckets);
    memo_unshare(&b->mappings);
    memo_unshare(&b->named_frames);
    memo_unshare(&b->threads);
    vec_unshare(&b->metrics);
    vec_unshare(&b->unit_factors);
}

struct profile *builder_take_back(struct builder *b, const struct builder_original *original,
                                  bool is_wanted)
{
    struct builder copy = *b;

    copy.profile = mem_copy(b->profile, 1, sizeof *b->profile);
    *b = original->builder;
    *b->profile = original->profile;
    if (is_wanted)
        return builder_finish(&copy);
    builder_free(&copy);
    return NULL;
}

bool builder_needs_pruning(const struct builder *b)
{
    enum { FEW = 4096 };

    return b->profile->stacks.nodes.len > 2 * b->unpruned_stacks + FEW;
}

void builder_prune_stacks(struct builder *b, uint32_t *const *used, size_t count)
{
    struct trie *stacks = &b->profile->stacks;
    uint32_t *marks = NEW_ARRAY(uint32_t, stacks->nodes.len);

    for (size_t i = 0; i < b->first_stack; i++)
        marks[i] = true;
    for (size_t i = 0; i < count; i++)
        marks[*used[i]] = true;
    trie_keep(stacks, marks);
    for (size_t i = 0; i < count; i++)
        *used[i] = marks[*used[i]];
    b->unpruned_stacks = stacks->nodes.len;
    free(marks);
}
