#include "engine/catalog.h"

#include "engine/namer.h"
#include "engine/renaming.h"

void catalog_init(struct catalog *catalog, const struct profile *profile, const struct rules *rules,
                  const struct progress *progress)
{
    *catalog = (struct catalog){.profile = profile, .rules = rules, .progress = progress};
    catalog->leaf_frames = NEW_ARRAY(uint32_t, profile->buckets.len);
    for (size_t i = 0; i < profile->buckets.len; i++)
        catalog->leaf_frames[i] = catalog_leaf_frame(catalog, profile->buckets.at[i].stack);
    catalog->in_main = catalog_frame_marks(catalog);
    for (uint32_t i = 0; i < profile->frames.len; i++)
        catalog->in_main[i] = profile->modules.at[profile_frame_module(profile, i)].is_main;
}

void catalog_free(struct catalog *catalog)
{
    for (int by = 0; by < BY_COUNT; by++) {
        frame_names_free(catalog->names[false][by]);
        frame_names_free(catalog->names[true][by]);
    }
    frame_names_free(catalog->categories);
    classes_free(&catalog->classes);
    labels_free(&catalog->labels);
    free(catalog->leaf_frames);
    free(catalog->in_main);
}

struct frame_names *catalog_names(struct catalog *catalog, enum grouping by, bool raw,
                                  struct error *err)
{
    struct frame_names **names = catalog->names[raw];

    if (by == BY_CATEGORY) {
        if (!catalog->categories)
            catalog->categories = classify_categories(catalog, err);
        return catalog->categories;
    }
    if (!names[BY_FUNCTION]) {
        names[BY_FUNCTION] =
            frame_names_build(catalog->profile, BY_FUNCTION, raw, NULL, catalog->progress, err);
        if (names[BY_FUNCTION] && !raw && catalog->rules->names.rows.len)
            rename_functions(names[BY_FUNCTION], catalog->profile, &catalog->rules->names);
    }
    if (names[BY_FUNCTION] && !names[by])
        names[by] = frame_names_build(catalog->profile, by, raw, names[BY_FUNCTION],
                                      catalog->progress, err);
    return names[by];
}

size_t catalog_count_given(const struct catalog *catalog)
{
    const struct frame_names *functions = catalog->names[false][BY_FUNCTION];
    size_t count = 0;

    for (size_t i = 0; functions && i < functions->items.len; i++)
        count += functions->items.at[i].first != NULL;
    return count;
}

uint8_t *catalog_frame_marks(const struct catalog *catalog)
{
    return NEW_ARRAY(uint8_t, no_stack_frame(catalog->profile) + 1);
}

uint32_t catalog_tidy_leaf(const struct catalog *catalog, size_t bucket, bool raw)
{
    const struct profile *p = catalog->profile;
    uint32_t leaf = catalog->leaf_frames[bucket], stack = p->buckets.at[bucket].stack;

    while (!raw && catalog->classes.frame_tidy[leaf] & TIDY_SKIP &&
           (stack = p->stacks.nodes.at[stack].parent) != EMPTY_STACK)
        leaf = profile_leaf_frame(p, stack);
    return leaf;
}
