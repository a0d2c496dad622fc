/*
 * What frames are called under one grouping. Frames with the same name are one *item*, and items
 * are what rows, patterns and call trees are made of.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "model/profile.h"
#include "query/query.h"

/* Every set of names starts with these. */
enum {
    ITEM_NO_STACK,
    /* Placeholders, which no frame has. In place of a caller: */
    ITEM_NO_MAIN_FRAME,
    ITEM_NO_CALLER,
    ITEM_THREAD_START,
    ITEM_CHAIN_START,
    /* For what else makes rows add up to their whole: */
    ITEM_SELF,
    ITEM_RECORDED_SELF,
    ITEM_NOT_RECORDED,
    ITEM_COUNTED_TWICE,
    ITEM_NO_EDGE,
    FIRST_NAMED_ITEM,
};

static inline bool item_is_placeholder(uint32_t item)
{
    return item > ITEM_NO_STACK && item < FIRST_NAMED_ITEM;
}

struct item {
    const char *name;         /* unique in its module: "run (cart.py)" where there is another run */
    const char *bare_name;    /* what patterns match, and data and exports hold */
    const struct item *first; /* as it was before the user named it; or NULL */
    uint64_t key; /* of its name and module: the same in every run, for folds and cursors */
    uint32_t module;
    uint32_t frame;  /* the first that has this name */
    bool merges;     /* neighbours in a chain that have this name are one frame */
    bool is_inlined; /* wherever it occurs */
    bool is_label;   /* KEY=value, at the root of a split tree */
};

static inline const struct item *item_first(const struct item *item)
{
    return item->first ? item->first : item;
}

/* Another name that selects a function: a clone's, a decorated one, one without its scope. */
struct alias {
    uint32_t item;
    bool is_searched; /* a part of it will do, as of a name */
    const char *text;
};

struct frame_names {
    VEC(struct item) items;
    VEC(struct alias) aliases;
    bool is_by_function;
    const struct frame_names *functions; /* whose aliases its items answer to; NULL for its own */
    uint8_t *is_part; /* for each function: the rest of it calls this part; NULL if none is */
    /* Like every array over frames, it has one more entry, for the frame "(no stack)". */
    uint32_t *of_frame;
    uint32_t *rank; /* each item's place by name, then module; NULL until frame_names_order */
    struct memo ids;
    struct arena arena;
    const struct frame_names *base; /* that it extends, and borrows `of_frame` from; or NULL */
};

static inline uint32_t no_stack_frame(const struct profile *profile)
{
    return (uint32_t)profile->frames.len;
}

/* The source file that an item is defined in, or "". */
const char *item_file(const struct profile *profile, const struct item *item);

/* With only the first items, and no frame named. */
struct frame_names *frame_names_new(const struct profile *profile);
/* `stable` is the same text if that outlives the names, or NULL to have it copied. */
uint32_t frame_names_add_stable(struct frame_names *names, struct span name, const char *stable,
                                uint32_t module, uint32_t frame);
/*
 * One of the functions that share an item. The first takes its place, so that none is left empty.
 */
uint32_t frame_names_add_namesake(struct frame_names *names, uint32_t frame, const char *qualifier);
uint32_t frame_names_add(struct frame_names *names, struct span name, uint32_t module,
                         uint32_t frame);
/* The same items, to which labels can be added. Those come last by name, in their own order. */
struct frame_names *frame_names_extend(struct frame_names *base, const struct profile *profile);
uint32_t frame_names_add_label(struct frame_names *names, const char *label,
                               const struct profile *profile);
/* The item, or NO_ID. A bare name finds the first of its namesakes. */
uint32_t frame_names_find(const struct frame_names *names, const char *name, uint32_t module);
/* After items have got other names: tells apart those that now have one, and lets them be found. */
void frame_names_index_renamed(struct frame_names *names);
void frame_names_order(struct frame_names *names, const struct profile *profile);
/* Each module's place by name, as an array to free. */
uint32_t *frame_names_rank_modules(const struct profile *profile);
void frame_names_free(struct frame_names *names);
