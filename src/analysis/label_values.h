/* What there is to choose from under one key: its values that have weight. */
#pragma once

#include "engine/engine.h"

struct value_row {
    const char *label; /* KEY=value */
    int64_t weight, running;
    int64_t length; /* of the slow frame that it is, or 0 */
    bool is_kept;
};

typedef VEC(struct value_row) value_rows;

/*
 * Appends the values that `wider` keeps, in their order, or by length if it sorts so; `is_kept` is
 * for those that the filters keep too. `shown` is the answer that `wider` was made from, which
 * may spare asking. The labels go in the arena.
 */
bool label_values_weigh(struct engine *engine, const struct answer *shown, struct query wider,
                        const char *key, struct words filters, struct arena *arena,
                        value_rows *values, struct error *err);
