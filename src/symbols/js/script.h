/* From a script of a capture to its files on disk: itself, its source map, and its sources. */
#pragma once

#include "symbols/js/source_map.h"

struct js_script {
    const char *path; /* its URL as a path, if it is one; without query and fragment */
    const struct js_function *functions; /* that the capture has, in order of place */
    size_t count;
};

struct map_search {
    const char *capture; /* its path */
    const struct symbol_options *options;
    const struct progress *progress;
    struct warnings *warnings;
    struct arena *arena; /* for paths */
};

const char *script_path(struct arena *arena, const char *url);
/* Whether a given map may be of this build, by itself and by the script beside it. Warns if not. */
bool script_fits_map(const struct js_script *script, const struct source_map *map,
                     const struct map_search *search);
/* The map that lies with the script and fits it, for the caller to close; or NULL. */
struct source_map *script_find_map(const struct js_script *script, const struct map_search *search);
/* The path of one of the map's sources, or its URL if it has none. */
const char *script_source_path(struct arena *arena, const struct source_map *map, uint32_t source);
