/*
 * What depends only on the profile and the rules: the names of frames under each grouping, how the
 * rules class them, and the values of labels. Each part is made on first use, and never changes
 * after that.
 */
#pragma once

#include "engine/classify.h"
#include "engine/labels.h"
#include "query/rules.h"

struct catalog {
    const struct profile *profile;
    const struct rules *rules;
    const struct progress *progress; /* may be NULL */

    uint32_t *leaf_frames;                  /* for each bucket, before anything is hidden */
    uint8_t *in_main;                       /* for each frame: it is in the main program */
    struct frame_names *names[2][BY_COUNT]; /* tidied, and raw */
    struct frame_names *categories;
    struct classes classes;
    struct labels labels;
};

/* Borrows all three. */
void catalog_init(struct catalog *catalog, const struct profile *profile, const struct rules *rules,
                  const struct progress *progress);
void catalog_free(struct catalog *catalog);

/* NULL if making them is cancelled, or a rule fails. */
struct frame_names *catalog_names(struct catalog *catalog, enum grouping by, bool raw,
                                  struct error *err);
/* How many functions have a name from the user. 0 before the names BY_FUNCTION are made. */
size_t catalog_count_given(const struct catalog *catalog);
/* A zeroed array over frames, to free. */
uint8_t *catalog_frame_marks(const struct catalog *catalog);

/* A bucket's innermost frame that tidying does not skip. */
uint32_t catalog_tidy_leaf(const struct catalog *catalog, size_t bucket, bool raw);

/* The category of a bucket with this leaf. The names BY_CATEGORY must have been made. */
static inline uint32_t catalog_category(const struct catalog *catalog, size_t bucket, uint32_t leaf)
{
    const struct classes *classes = &catalog->classes;

    return classes->bucket_rule && classes->bucket_rule[bucket] < classes->frame_rule[leaf]
               ? classes->bucket_category[bucket]
               : catalog->categories->of_frame[leaf];
}

static inline uint32_t catalog_leaf_frame(const struct catalog *catalog, uint32_t stack)
{
    return stack == EMPTY_STACK ? no_stack_frame(catalog->profile)
                                : profile_leaf_frame(catalog->profile, stack);
}
