/*
 * How many samples lie behind the weights of a metric. Chance works on samples, so whatever tells
 * a pattern from chance must count them.
 */
#pragma once

#include "engine/weights.h"

struct counter {
    const struct profile *profile;
    const struct metric *metric;
    const struct metric *samples; /* that counts them, or NULL */
    int64_t unit;                 /* else the weight of one; or 0 if they cannot be counted */
};

struct counter counter_of(const struct profile *profile, const struct metric *metric);
/* Each bucket's count within a range, as an array to free. */
int64_t *counter_by_bucket(const struct counter *counter, struct time_range range);

static inline bool counter_can_count(const struct counter *counter)
{
    return counter->samples || counter->unit;
}

static inline int64_t counter_count(const struct counter *c, size_t sample)
{
    int64_t weight = sample_weight(c->metric, sample);

    if (!c->samples)
        return c->unit > 1 ? weight / c->unit : weight * c->unit;
    /* `samples` counts a recording's first event. Each row of another is one sample of that. */
    return c->metric->is_spread ? sample_weight(c->samples, sample)
                                : MAX(sample_weight(c->samples, sample), 1) * (weight != 0);
}
