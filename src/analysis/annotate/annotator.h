/* What the parts of annotate share. Each lists the hits that it can, and leaves the rest. */
#pragma once

#include "analysis/annotate/annotate.h"
#include "base/sort.h"
#include "symbols/binary/binary.h"
#include "symbols/srcfile.h"

/* A frame of the function. Those without weight only tell where its code and calls are. */
struct hit {
    uint32_t frame;
    uint64_t heat;  /* what orders sections: weights of either sign and side count alike */
    bool is_wanted; /* it must get a row: it has weight, or no hit has */
    bool is_listed;
    int sides;     /* that it can weigh on, as bits */
    uint64_t line; /* its file's text and its number, as a pair */
    /* Of its instruction, once code has been listed: */
    bool cannot_call;
    struct routine_id target;
};

struct build {
    uint32_t first; /* of the mappings that have the same code; NO_MAPPING if nothing tells */
    int sides;      /* that ran it, as bits */
};

typedef VEC(struct keyed) trace_vec;

/* One of the two is NULL. */
struct opened {
    struct binary *binary;
    const char *problem;
    struct idmap slots; /* the binary's, by address */
    struct idmap named; /* a frame of each function that the profile has in it, by its start */
};

/* The recorded stacks, which lie depth first: those below s are the range [s, end[s]). */
struct chains {
    int64_t (*weights)[SIDE_COUNT]; /* for each stack, with those below it */
    uint32_t *end;
    uint32_t *first_stack, *next_stack; /* the stacks that end in each location, as lists */
};

struct annotator {
    const struct answer *answer;
    const struct profile *profile;
    int64_t (*weights)[SIDE_COUNT];     /* for each frame */
    uint32_t *first_frame, *next_frame; /* the frames of each item, as lists */
    struct chains chains;               /* made on first use */
    bool has_base;
    struct build *builds; /* for each mapping; made on first use */

    struct idmap binary_ids; /* by build */
    VEC(struct opened) binaries;
    struct memo source_ids;
    VEC(struct srcfile *) sources;
    struct memo given_ids; /* by a first name; made on first use */
    VEC(const char *) given;
    struct arena arena;

    /* Of the function in hand: */
    uint32_t item;
    struct annotation *out;
    VEC(struct hit) hits;
    int sides_with_hits;
    int absent;                        /* for the rows that are being added */
    trace_vec traces[SIDE_COUNT];      /* the address and row of own code that only that side has */
    bool pairs_lines;                  /* else they compare by number */
    VEC(uint64_t) pairs;               /* the current line of each */
    struct idmap pair_ids[SIDE_COUNT]; /* by that side's line */
};

/* False if cancelled. */
bool annotate_code(struct annotator *a, bool with_source, struct error *err);
void annotate_source(struct annotator *a);
void annotate_addresses(struct annotator *a);
void annotate_rest(struct annotator *a);
/* Adds the row for a source line of a hit's code, if that can be read. */
bool annotate_source_row(struct annotator *a, const char *file, uint32_t line,
                         const struct hit *hit);
/* It has no lines if it was not found. */
const struct srcfile *annotate_read_source(struct annotator *a, const char *path);

struct build annotate_build_of(struct annotator *a, uint32_t mapping);
int annotate_frame_sides(const struct annotator *a, uint32_t frame);
/* Whether some weight lies in code that the other side is not known to have. */
bool annotate_sides_differ(struct annotator *a);
/* The file, if it is at hand and no newer than what the hit's side ran. Or NULL. */
const struct srcfile *annotate_own_source(struct annotator *a, const char *path,
                                          const struct hit *hit);
/* Call it while the code is listed. Returns what a listing of lines must say of it, or NULL. */
const char *annotate_pair_lines(struct annotator *a);
void annotate_unpair(struct annotator *a);

/* Adds to the heat of each hit that of the chains through it. */
void annotate_weigh_hits(struct annotator *a);
/* Gives the finished rows their totals, and lists the callees of the costly ones. */
void annotate_totals(struct annotator *a);
void chains_free(struct chains *chains);
bool frame_is_in_routine(const struct answer *answer, uint32_t frame,
                         const struct routine_id *routine);

/* A row without weight, which is not yet in the listing. */
struct listing_row annotate_new_row(struct annotator *a, enum row_kind kind, const char *text);
/* Adds one, and returns its index. */
size_t annotate_row(struct annotator *a, enum row_kind kind, const char *text);
/* Puts a hit's weight on a row. */
void annotate_hit(struct annotator *a, struct hit *hit, size_t row);
void annotate_note(struct annotator *a, const char *format, ...) PRINTF_LIKE(2, 3);
/* The name of a symbol's function, as the run spells it. */
const char *annotate_name(struct annotator *a, struct span symbol);
/* Gives it to a row, with a clone's suffix: a jump to f.cold+0x10 is none to f+0x10. */
void annotate_name_exactly(struct annotator *a, struct span symbol, struct listing_row *row);
/* That of a routine in the same module that has no symbol. */
const char *annotate_name_unnamed(struct annotator *a, uint64_t start);

static inline const struct location *hit_location(const struct annotator *a, const struct hit *hit)
{
    return &a->profile->locations.at[a->profile->frames.at[hit->frame].location];
}

/* The same for a file wherever each side has it. */
static inline uint64_t hit_file_key(const struct annotator *a, const struct hit *hit)
{
    return hash_digest(
               span_basename(span_of(profile_text(a->profile, (uint32_t)(hit->line >> 32)))))
        .low;
}

static inline uint64_t heat_of(const int64_t weights[SIDE_COUNT])
{
    return (uint64_t)llabs(weights[SIDE_CURRENT]) + (uint64_t)llabs(weights[SIDE_BASE]);
}
