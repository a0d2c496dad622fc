/*
 * Answers queries about one profile, in stages that are each kept until what they depend on
 * changes:
 *
 *     names -> classes -> call tree -> selection -> (flat, outline, threads, ...)
 *               thread groups ---------------/
 *
 * Results borrow from the stages, so they are good until the next engine_run. That holds for a run
 * that fails, too: run the earlier query again before using anything.
 */
#pragma once

#include "base/decimal.h"
#include "engine/calltree.h"
#include "engine/classify.h"
#include "engine/selection.h"
#include "engine/thread_groups.h"
#include "query/rules.h"

struct engine {
    const struct profile *profile;
    const struct rules *rules;
    const struct progress *progress; /* may be NULL */
    struct query query;              /* of the latest run */

    uint32_t *leaf_frames; /* for each bucket, before anything is hidden */
    uint8_t *in_main;      /* for each frame: it is in the main program */
    struct frame_names *names[2][BY_COUNT];
    struct frame_names *categories;
    struct classes classes;
    struct calltree tree;
    struct thread_groups threads;
    struct selection selection;
};

/* Borrows all three. */
struct engine *engine_new(const struct profile *profile, const struct rules *rules,
                          const struct progress *progress);
void engine_free(struct engine *engine);
/* Brings the call tree and the selection up to date. */
bool engine_run(struct engine *engine, const struct query *query, struct error *err);

/* Made on first use. NULL if that is cancelled. */
struct frame_names *engine_names(struct engine *engine, enum grouping by, bool raw,
                                 struct error *err);
/* A zeroed array over frames, to free. */
uint8_t *engine_frame_marks(const struct engine *engine);
/* Fails, saying how to record them, unless the capture has chains. */
bool engine_need_chains(const struct engine *engine, struct error *err);

static inline uint32_t engine_leaf_frame(const struct engine *engine, uint32_t stack)
{
    return stack == EMPTY_STACK ? no_stack_frame(engine->profile)
                                : profile_leaf_frame(engine->profile, stack);
}

/* Items of the latest run. */
static inline const struct item *engine_item(const struct engine *engine, uint32_t item)
{
    return &engine->tree.names->items.at[item];
}

static inline const char *engine_item_module(const struct engine *engine, uint32_t item)
{
    return profile_module_name(engine->profile, engine_item(engine, item)->module);
}

/* These need engine_names(BY_CATEGORY) to have been made. */
static inline uint32_t engine_item_category(const struct engine *engine, uint32_t item)
{
    return engine->categories->of_frame[engine_item(engine, item)->frame];
}

static inline uint32_t engine_bucket_category(const struct engine *engine, size_t bucket)
{
    const struct classes *classes = &engine->classes;
    uint32_t leaf = engine->tree.leaf_of[bucket];

    return classes->bucket_rule && classes->bucket_rule[bucket] < classes->frame_rule[leaf]
               ? classes->bucket_category[bucket]
               : engine->categories->of_frame[leaf];
}

/* A weight of the selected metric, with its scale. */
static inline struct decimal engine_decimal(const struct engine *engine, int64_t weight)
{
    return (struct decimal){weight, engine->selection.metric->scale};
}
