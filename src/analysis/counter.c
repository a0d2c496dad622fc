#include "analysis/counter.h"

enum { MOST_UNNAMED = 50 * 1000 * 1000 }; /* a larger sum is of periods, and not of samples */

static bool is_count(const struct metric *metric, const char *name)
{
    return strcmp(metric->name, name) == 0 && strcmp(metric->unit, "count") == 0 &&
           metric->scale == 0;
}

/* The weight of a sample, if every weight is a multiple of one that many rows have. Else 0. */
static int64_t fixed_period(const struct metric *metric)
{
    enum { LEAST_ROWS = 20 };
    int64_t least = INT64_MAX;
    size_t rows = 0, single = 0;

    for (size_t i = 0; i < metric->weights.len; i++)
        least = sample_weight(metric, i) ? MIN(least, sample_weight(metric, i)) : least;
    for (size_t i = 0; i < metric->weights.len; i++) {
        if (sample_weight(metric, i) != least && sample_weight(metric, i) % least)
            return 0;
        rows += sample_weight(metric, i) != 0;
        single += sample_weight(metric, i) == least;
    }
    /* The slices of a trace are often as short as its clock can tell. */
    return rows >= LEAST_ROWS && single * 100 >= rows * (metric->is_spread ? 90 : 25) ? least : 0;
}

/* Samples count what is spread over time only if they are part of it, unlike a list of waits. */
static bool can_count(const struct metric *samples, const struct metric *metric)
{
    for (size_t i = 0; metric->is_spread && i < metric->weights.len; i++)
        if (sample_weight(metric, i) && sample_weight(samples, i))
            return true;
    return !metric->is_spread;
}

struct counter counter_of(const struct profile *p, const struct metric *metric)
{
    struct counter counter = {.profile = p, .metric = metric};

    if (p->has_edges) /* its costs are measured, and not sampled */
        return counter;
    for (size_t i = 0; i < metric->weights.len; i++)
        if (sample_weight(metric, i) < 0) /* differences */
            return counter;
    for (const struct metric *other = p->metrics.at; other < vec_end(&p->metrics); other++)
        if (is_count(other, "samples") && strcmp(metric->unit, "bytes") != 0 &&
            memcmp(other->on_side, metric->on_side, sizeof other->on_side) == 0 &&
            can_count(other, metric))
            counter.samples = other;
    if (is_count(metric, "wall") || profile_first_capture(p)->is_dump) /* by another name */
        counter.samples = metric;
    if (!counter.samples && metric_is_time(metric))
        counter.unit = is_count(metric, "value") && metric->magnitude <= MOST_UNNAMED
                           ? 1
                           : fixed_period(metric);
    return counter;
}

int64_t *counter_by_bucket(const struct counter *counter, struct time_range range)
{
    const struct profile *p = counter->profile;
    int64_t *counts = NEW_ARRAY(int64_t, p->buckets.len);
    size_t i, end;

    for (samples_starting_in(p, range, &i, &end); i < end; i++)
        counts[p->samples.bucket.at[i]] += counter_count(counter, i);
    return counts;
}
