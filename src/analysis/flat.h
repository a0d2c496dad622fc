/* Self and total weight for each item of the answer. */
#pragma once

#include "analysis/entry.h"

/* An array to free, indexed by item. */
struct entry *flat_weights(const struct answer *answer);
/* One item's, before any scaling. */
int64_t flat_self(const struct answer *answer, uint32_t item, enum side side);
/* Replaces `rows` with the items that have any weight. */
void flat_entries(const struct answer *answer, entry_vec *rows);
/* The same, in this order. */
void flat_rows(const struct answer *answer, enum sort_order order, entry_vec *rows);
/* Drops the rows whose item, of these names, the query's search does not match. */
bool flat_search(const struct answer *answer, const struct frame_names *names, entry_vec *rows,
                 struct error *err);
