/*
 * A function may be several pieces of code: its cold part, each time that a JIT compiled it, each
 * function that it was inlined into. pieces.c finds them, decode.c reads one, and code.c lists it.
 */
#pragma once

#include "analysis/annotate/annotator.h"

/* Which ends of a function's code a piece has. With no end, it stops at its last hit. */
enum bounds { BOUNDS_NONE, BOUNDS_START, BOUNDS_BOTH };

/* Where a hit lies. Sites of one origin and start are one piece. */
struct site {
    uint64_t origin; /* which build, or which generated code */
    uint64_t start, end, address;
    enum bounds bounds;
    bool is_too_large;     /* which is why it lacks some */
    struct binary *binary; /* NULL for generated code */
    struct hit *hit;       /* where `address` is NO_OFFSET, that of another part of the function */
    int absent;            /* as in a row */
};

struct piece {
    const struct site *sites; /* by address */
    size_t count;
    uint64_t heat;
    bool is_lone; /* one instruction, of a function whose bounds are unknown */
};

struct pieces {
    VEC(struct site) sites;
    VEC(struct piece) list; /* of a wanted hit; by side, then the lone, then hottest first */
    size_t unwanted;
};

struct decoded {
    struct listing_row row;
    size_t size;
    uint64_t jumps_to; /* or NO_OFFSET */
    bool is_ours;      /* not just a neighbour in the function that this one was inlined into */
};

typedef VEC(struct decoded) decoded_vec;

void pieces_find(struct annotator *a, struct pieces *pieces);
void pieces_free(struct pieces *pieces);
/* Replaces `out` with at least one instruction. False, with a note, if it cannot. */
bool piece_decode(struct annotator *a, const struct piece *piece, decoded_vec *out);

static inline const struct mapping *site_mapping(const struct annotator *a, const struct site *site)
{
    return &a->profile->mappings.at[hit_location(a, site->hit)->mapping];
}

/* Else the function is only inlined there. */
static inline bool piece_is_own(const struct annotator *a, const struct piece *piece)
{
    for (size_t i = 0; i < piece->count; i++)
        if (piece->sites[i].hit->frame == hit_location(a, piece->sites[i].hit)->first_frame)
            return true;
    return false;
}
