/*
 * How the program gets into each module outside it, for all modules in one pass. The callers are
 * those that an outline of one module's callers starts with.
 */
#pragma once

#include "analysis/entry.h"

enum { ENTRANCE_LENGTH = 4 };

struct entrance {
    struct entry entry; /* the caller, and in `total` the chains that come this way */
    uint32_t module;    /* of the profile */
    uint32_t length, path[ENTRANCE_LENGTH]; /* items, from the caller outwards */
};

typedef VEC(struct entrance) entrance_vec;

/* Each list is heaviest first. */
struct entrances {
    entrance_vec modules; /* without a caller */
    entrance_vec callers;
    entrance_vec chains; /* whole, or their innermost ENTRANCE_LENGTH callers */
};

void entrances_build(const struct engine *engine, struct entrances *entrances);
void entrances_free(struct entrances *entrances);
