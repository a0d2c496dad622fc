/* What there is to choose from under one key: its values, weighed without the filters on it. */
#pragma once

#include "engine/engine.h"

struct value_row {
    const char *label;       /* KEY=value */
    int64_t weight, running; /* the first with its blocked samples */
    bool is_kept;            /* by the query's filters on the key */
};

struct label_values {
    VEC(struct value_row) rows; /* of those that have weight, in the order of the values */
    bool is_filtered;
};

/* The labels go in the arena. Free the rows whether it succeeds or not. */
bool label_values_weigh(struct engine *engine, const struct query *query, const char *key,
                        struct arena *arena, struct label_values *values, struct error *err);
