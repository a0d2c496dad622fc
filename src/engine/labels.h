/*
 * Labels as users see them: those that files give, and those that follow from a sample's thread,
 * capture and state. Under each key a bucket has exactly one value, so the values add up.
 */
#pragma once

#include "base/error.h"
#include "model/profile.h"
#include "query/query.h"

struct catalog;

enum { NO_VALUE = 0 };       /* "(none)" */
#define UNKNOWN_WAIT "other" /* the value of LABEL_WAIT where no rule fits */

struct label_index {
    const char *key;
    VEC(const char *) values; /* in the order of their numbers, or names */
    uint32_t *of_bucket;
    uint32_t *of_capture; /* NULL unless it is a label of whole files */
    bool is_numeric, on_side[SIDE_COUNT];
    uint32_t *of_frame; /* NULL unless rules give it: what each frame would make of a chain */
    bool lacks_chains;  /* of a capture that lists them apart, only the leaves have it */
};

/* The catalog's part. */
struct labels {
    VEC(const char *) keys;
    size_t listed;               /* the rest are those that rules give */
    struct label_index *indexes; /* for each; made on first use */
    struct arena arena;
};

void labels_free(struct labels *labels);
/* The keys that the profile has. False if cancelled, or if a rule fails. */
bool labels_keys(struct catalog *catalog, struct words *keys, struct error *err);
/* NULL on failure; for an unknown key, the error lists those that there are. */
const struct label_index *labels_index(struct catalog *catalog, const char *key, struct error *err);
/* The same for the key of a filter. */
const struct label_index *labels_index_of(struct catalog *catalog, const char *filter,
                                          struct error *err);
