/* Puts the functions of V8 profiles where source maps say that they were written. */
#pragma once

#include "formats/cpuprofile/v8.h"
#include "symbols/js/source_map.h"

/* What a function was mapped by. */
struct original {
    const struct source_map *map; /* or NULL */
    uint32_t source;
};

struct originals {
    struct original *of; /* each function */
    VEC(struct source_map *) found;
    struct arena arena;
};

/* Rewrites `functions`. Each script takes a map that was given, or else one that lies with it. */
void originals_restore(struct originals *originals, struct v8 *v8);
/* What a line of a function's script is in its source; 0 if that cannot be told. */
uint32_t originals_line(const struct originals *originals, uint32_t function, uint32_t line);
void originals_free(struct originals *originals);
