/* What there is to choose from under one key: its values, weighed without the filters on it. */
#pragma once

#include "analysis/threads.h"
#include "engine/engine.h"

struct label_values {
    const struct label_index *index;
    const struct answer *answer;
    thread_rows rows; /* of those that have weight, blocked or not */
    bool is_filtered;
    uint8_t *kept; /* by value */
    struct arena arena;
};

/* Free `values` whether it succeeds or not. */
bool label_values_weigh(struct engine *engine, const struct query *query, const char *key,
                        enum sort_order order, struct label_values *values, struct error *err);
/* Whether the query's filters keep a row's value. */
bool label_values_keep(const struct label_values *values, const struct thread_row *row);
void label_values_free(struct label_values *values);
