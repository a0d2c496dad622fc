/*
 * pprof's older formats, from gperftools, jemalloc and Go's debug=1. Each is a list of records,
 * which are values and a chain, leaf first. The memory map follows them, so they are summed by
 * chain first, and become samples once the file has ended.
 */
#pragma once

#include "base/ranges.h"
#include "formats/text/chain_text.h"

enum legacy_kind {
    LEGACY_CPU,
    LEGACY_HEAP,
    LEGACY_GROWTH,
    LEGACY_BLOCK,
    LEGACY_MUTEX,
    LEGACY_COUNT
};

static inline bool legacy_is_heap(enum legacy_kind kind)
{
    return kind == LEGACY_HEAP || kind == LEGACY_GROWTH;
}

static inline bool legacy_is_waiting(enum legacy_kind kind)
{
    return kind == LEGACY_BLOCK || kind == LEGACY_MUTEX;
}

enum { LEGACY_VALUES = 4 };

struct legacy_record {
    long double values[LEGACY_VALUES]; /* one for each metric, un-sampled but not yet rounded */
    uint32_t stack, labels;
    uint64_t leaf; /* its first address, which Go may leave unnamed */
};

struct legacy {
    struct load *ld;
    struct builder *b;
    enum legacy_kind kind;
    struct buf counted; /* what a LEGACY_COUNT profile counts: "goroutine" */
    uint64_t parked_at; /* the first address of every goroutine that waits, or 0 */
    VEC(struct legacy_record) records;
    struct memo known_records;

    VEC(uint64_t) addresses;   /* of the record in hand */
    struct idmap locations[2]; /* by address: exact ones, and return addresses */
    id_vec unplaced;           /* all of those */

    struct range_pool pool;
    struct ranges map; /* of code; the ids are mappings */
    struct idmap variables;
    bool has_program;
    uint64_t run; /* a hash of where the process had its program and vdso */
};

/* ---- legacy.c ---- */

/* Adds to the record that has the same stack, labels and leaf. */
void legacy_add(struct legacy *l, const struct legacy_record *record);

/* ---- text.c ---- */

bool legacy_is_text(struct span head);
bool legacy_read_text(struct legacy *l);

/* ---- map.c ---- */

/* The stack of the addresses in hand. They are all return addresses, but an exact leaf. */
uint32_t legacy_stack(struct legacy *l, bool has_exact_leaf);
/* Takes a line of the memory map, and passes over any other. */
void legacy_map_line(struct legacy *l, struct span line);
/* Puts each address in its mapping, once the map is whole. */
void legacy_place(struct legacy *l);
