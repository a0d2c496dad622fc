/*
 * A JavaScript source map: which original file, line and name a place in a script comes from.
 * It names no addresses, so a reader uses it while it reads. Lines and columns count from 0.
 */
#pragma once

#include "base/sort.h"
#include "symbols/symfile.h"

/* The fact that a capture has if its reader used one. */
#define FACT_SOURCE_MAP "source map"

struct origin_in_source {
    uint32_t source, name; /* texts; 0 for none */
    uint32_t line, column;
};

struct source_map {
    struct symfile file;
    const char *script; /* the base name of the script that it says it is for, or "" */
    struct strtab texts;
    /* By the source_start of their place in the script. The id is an index in `origins`. */
    VEC(struct keyed) segments;
    VEC(struct origin_in_source) origins;
    bool is_damaged;
    bool is_claimed; /* for the caller: a script has been found for it */
};

/* Its `open` gives a source_map. Damage is a warning, and what came before it is kept. */
extern const struct symfile_kind symfile_source_map;

static inline struct source_map *source_map_of(struct symfile *file)
{
    return (struct source_map *)file;
}

static inline void source_map_free(struct source_map *map)
{
    map->file.close(&map->file);
}

/* The value of a base64 digit, or -1. */
int base64_digit(char c);

/* A function as V8 reports it: at the start of its parameters, in UTF-16 units. */
struct js_function {
    struct span name;
    uint32_t line, column;
};

/* Where it was written, with its name there if the map has that. No `source` if it cannot tell. */
struct origin_in_source source_map_function(const struct source_map *map,
                                            const struct js_function *function);
/* The one line of this source that a whole line of the script comes from; else NO_ID. */
uint32_t source_map_line(const struct source_map *map, uint32_t line, uint32_t source);
/* Whether the map may be of the build that had these functions, which are in order of place. */
bool source_map_fits(const struct source_map *map, const struct js_function *functions,
                     size_t count);
