/*
 * One JIT log as a capture sees it: which code lay at an address at some moment, and the model's
 * rows for the code that gets samples.
 */
#pragma once

#include "base/ranges.h"
#include "model/builder.h"
#include "symbols/binary/unwind.h"

struct codemap {
    struct jitlog *log;
    bool is_timed; /* its steps wait for codemap_advance */
    bool has_overlaps;
    size_t next_step;
    struct ranges now;
    VEC(struct ranges) before; /* of a V8 log: as it stood at each collection */
    struct code_state *states; /* one for each of the log's codes */
    struct idmap snapshot_ties;
    size_t used;               /* codes with samples */
    struct unwinder *unwinder; /* or NULL, until it is needed */
    struct range_pool pool;
};

/* Names by position in V8's start-up snapshot. */
struct snapshot_names {
    const struct jitlog *log;
    struct idmap code_of_position;
};

/* A log that is not timed is applied whole, here. */
void codemap_init(struct codemap *map, struct jitlog *log, bool is_timed,
                  const struct snapshot_names *snapshot);
/* Starts again from a later reading of the file, whose content its log takes over. */
void codemap_renew(struct codemap *map, struct jitlog *newer);
void codemap_free(struct codemap *map);

/* Takes the steps up to this time. Tells whether any code was replaced or moved. */
bool codemap_advance(struct codemap *map, uint64_t time);
/* The code at the address after so many collections, or NULL. The range's id is the code's. */
const struct range *codemap_find(const struct codemap *map, uint32_t collections, uint64_t address);
/* Whether the code is known to have lain where it does now since this time. */
bool codemap_was_there(const struct codemap *map, uint32_t code, uint64_t time);
/* Steps out of the code by the log's own rules for it. `offset` is that of the frame's `pc`. */
enum unwind_step codemap_unwind(struct codemap *map, uint32_t code, uint64_t offset,
                                struct unwind_frame *frame, struct warnings *warnings);
/* The code's own mapping, which is added when first asked for. */
uint32_t codemap_mapping(struct codemap *map, struct builder *b, uint32_t code);
/* Names a new location in that mapping. */
void codemap_name(const struct codemap *map, struct builder *b, uint32_t code, uint32_t location);
