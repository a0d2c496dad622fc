/* What a query's selectors make of each bucket's chain: a counted array of flags, or NULL. */
#pragma once

#include "engine/catalog.h"

/* Whether --focus and --ignore keep it. */
const uint8_t *chains_passing(struct catalog *catalog, const struct query *query,
                              struct error *err);
/* Whether it is blocked: by its innermost mark, else by its leaf's, else by the rules. */
const uint8_t *chains_blocked(struct catalog *catalog, const struct query *query,
                              struct error *err);
