/* What the parts of annotate share. Each lists the hits that it can, and leaves the rest. */
#pragma once

#include "analysis/annotate/annotate.h"
#include "symbols/binary/binary.h"
#include "symbols/srcfile.h"

/* A frame of the function. Those without weight only tell where its code and calls are. */
struct hit {
    uint32_t frame;
    bool is_wanted; /* it must get a row: it has weight, or no hit has */
    bool is_listed;
};

/* One of the two is NULL. */
struct opened {
    struct binary *binary;
    const char *problem;
};

struct annotator {
    const struct answer *answer;
    const struct profile *profile;
    int64_t (*weights)[SIDE_COUNT];     /* for each frame */
    uint32_t *first_frame, *next_frame; /* the frames of each item, as lists */

    struct idmap binary_ids; /* by the text of the path */
    VEC(struct opened) binaries;
    struct memo source_ids;
    VEC(struct srcfile *) sources;
    struct arena arena;

    /* Of the function in hand: */
    struct annotation *out;
    VEC(struct hit) hits;
};

/* False if cancelled. */
bool annotate_code(struct annotator *a, bool with_source, struct error *err);
void annotate_source(struct annotator *a);
/* Adds the row for a source line, if that can be read. `mapping` is that of its code. */
bool annotate_source_row(struct annotator *a, const char *file, uint32_t line, uint32_t mapping);

/* Returns its index. */
size_t annotate_row(struct annotator *a, enum row_kind kind, const char *text);
/* Puts a hit's weight on a row. */
void annotate_hit(struct annotator *a, struct hit *hit, size_t row);
void annotate_note(struct annotator *a, const char *format, ...) PRINTF_LIKE(2, 3);
/* Appends a symbol's name as the run spells it. */
void annotate_name(const struct annotator *a, struct buf *out, struct span symbol);

static inline const struct location *hit_location(const struct annotator *a, const struct hit *hit)
{
    return &a->profile->locations.at[a->profile->frames.at[hit->frame].location];
}

/* What orders sections: weights of either sign and side count alike. */
static inline uint64_t hit_heat(const struct annotator *a, const struct hit *hit)
{
    return (uint64_t)llabs(a->weights[hit->frame][SIDE_CURRENT]) +
           (uint64_t)llabs(a->weights[hit->frame][SIDE_BASE]);
}
