/* Which samples the values of --label keep. */
#pragma once

#include "engine/catalog.h"

struct label_filter {
    const uint8_t *of_capture; /* 0 if a label of whole files drops it */
    bool lacks_chains;         /* as some key's index does */
    uint8_t of_bucket[];
};

/* Which values of a key the filters on it keep, as an array to free. NULL on failure. */
uint8_t *label_values_kept(const struct profile *profile, const struct label_index *index,
                           struct words filters, struct error *err);
/*
 * Counted. NULL on failure. `instead` takes the place of the filters on its keys. Where files are
 * compared, it is for those of `side`.
 */
const struct label_filter *label_filter_build(struct catalog *catalog, struct words filters,
                                              struct words instead, enum side side,
                                              struct error *err);
