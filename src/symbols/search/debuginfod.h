/*
 * Files by build id, from debuginfod's cache and, under --debuginfod, its servers. Each server is
 * asked alone, and what it sends enters the cache only once it has been checked: the library would
 * keep a false file for good, and remember a failure as a miss. A server that fails gets one
 * warning, and is asked no more in this load.
 */
#pragma once

#include "base/idmap.h"
#include "symbols/search/client.h"
#include "symbols/symfile.h"

struct debuginfod_server {
    const char *url;
    int64_t wasted; /* milliseconds spent on it since it last sent a file */
    bool has_failed;
};

struct debuginfod {
    const struct symbol_options *options;
    const struct progress *progress;
    struct warnings *warnings;
    const char *cache;                     /* or NULL */
    VEC(struct debuginfod_server) servers; /* none unless they may be asked */
    struct idmap asked;
    size_t sought, arrived; /* files that the cache lacked */
    const char *failure;    /* of the first server that failed, or NULL */
    struct arena arena;
};

struct debuginfod_query {
    enum fetched_kind kind;
    const char *build_id;
    const char *name; /* of the module, for messages */
    bool may_ask;     /* else only the cache is read */
    /* What is wrong with a file that is said to be the one, or NULL. */
    const char *(*fault_of)(const struct debuginfod_query *query, const char *path);
};

/* Warns if --debuginfod was given and no server can be asked. */
void debuginfod_init(struct debuginfod *d, const struct symbol_options *options,
                     const struct progress *progress, struct warnings *warnings);
void debuginfod_free(struct debuginfod *d);
/* The path of a file without fault in the cache, or NULL. */
const char *debuginfod_get(struct debuginfod *d, const struct debuginfod_query *query);
/* What to add to the remedy of a module with a build id, or NULL. */
const char *debuginfod_advice(const struct debuginfod *d);
/* What has come of asking, or NULL if no server may be asked. */
const char *debuginfod_outcome(const struct debuginfod *d, struct arena *arena);
