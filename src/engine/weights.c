#include "engine/weights.h"

#include "base/counted.h"
#include "base/decimal.h"

size_t samples_from(const struct profile *p, int64_t time)
{
    const i64_vec *starts = &p->samples.start;
    size_t low = 0, high = starts->len;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (starts->at[middle] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void samples_starting_in(const struct profile *p, struct time_range range, size_t *first,
                         size_t *end)
{
    *first = range.is_set ? samples_from(p, MAX(range.from, NO_TIME + 1)) : 0;
    *end = range.is_set ? MAX(samples_from(p, range.to), *first) : p->samples.bucket.len;
}

void samples_in_range(const struct profile *p, struct time_range range, size_t *first, size_t *end)
{
    int64_t earliest = range.from == INT64_MIN ? NO_TIME + 1 : range.from - p->samples.longest;

    *first = range.is_set ? samples_from(p, earliest) : 0;
    *end = range.is_set ? samples_from(p, range.to) : p->samples.bucket.len;
}

int64_t sample_weight_in(const struct profile *p, const struct metric *metric, size_t sample,
                         struct time_range range)
{
    int64_t weight = metric->weights.at[sample];

    if (!range.is_set)
        return weight;
    int64_t start = p->samples.start.at[sample];
    int64_t duration =
        metric->is_spread && p->samples.duration.len ? p->samples.duration.at[sample] : 0;
    if (duration == 0)
        return start >= range.from && start < range.to ? weight : 0;

    int64_t from = MIN(MAX(range.from, start), start + duration) - start;
    int64_t to = MIN(MAX(range.to, start), start + duration) - start;
    if (from == 0 && to == duration)
        return weight;
    return decimal_proportion(weight, to, duration) - decimal_proportion(weight, from, duration);
}

const struct weights *weights_build(const struct profile *p, const struct metric *metric,
                                    struct time_range range)
{
    struct weights *w = counted_alloc(sizeof *w + p->buckets.len * sizeof *w->of_bucket, NULL);
    size_t first, end;

    w->metric = metric;
    w->range = range;
    samples_in_range(p, range, &first, &end);
    for (size_t i = first; i < end; i++)
        w->of_bucket[p->samples.bucket.at[i]] +=
            range.is_set ? sample_weight_in(p, metric, i, range) : metric->weights.at[i];
    for (size_t i = 0; !range.is_set && i < p->buckets.len; i++)
        if (!(p->buckets.at[i].flags & SAMPLE_CHAIN_ONLY))
            w->self_sums[p->threads.at[p->buckets.at[i].thread].is_base] += w->of_bucket[i];
    return w;
}
