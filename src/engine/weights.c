#include "engine/weights.h"

#include "base/counted.h"
#include "base/decimal.h"
#include "base/pool.h"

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
    int64_t weight = sample_weight(metric, sample);

    if (!range.is_set)
        return weight;
    int64_t start = p->samples.start.at[sample];
    int64_t duration = metric->is_spread ? sample_duration(p, sample) : 0;
    if (duration == 0)
        return start >= range.from && start < range.to ? weight : 0;

    int64_t from = MIN(MAX(range.from, start), start + duration) - start;
    int64_t to = MIN(MAX(range.to, start), start + duration) - start;
    if (from == 0 && to == duration)
        return weight;
    return decimal_proportion(weight, to, duration) - decimal_proportion(weight, from, duration);
}

struct weighing {
    const struct profile *profile;
    const struct weights *weights;
    size_t first;
    size_t first_whole, end_whole; /* these lie in the range, however long they are */
};

static void add_samples(const void *context, struct stripe stripe, int64_t *sums)
{
    enum { AHEAD = 32 };
    const struct weighing w = *(const struct weighing *)context;
    const struct metric metric = *w.weights->metric;
    const uint32_t *buckets = w.profile->samples.bucket.at;

    for (size_t i = w.first + stripe.from, end = w.first + stripe.to; i < end; i++) {
        __builtin_prefetch(&sums[buckets[MIN(i + AHEAD, end - 1)]]);
        sums[buckets[i]] +=
            i >= w.first_whole && i < w.end_whole
                ? sample_weight(&metric, i)
                : sample_weight_in(w.profile, w.weights->metric, i, w.weights->range);
    }
}

static void add_sides(const void *context, struct stripe stripe, int64_t *sums)
{
    const struct weighing *w = context;
    const struct profile *p = w->profile;

    for (size_t i = stripe.from; i < stripe.to; i++)
        if (!(p->buckets.at[i].flags & SAMPLE_CHAIN_ONLY))
            sums[p->threads.at[p->buckets.at[i].thread].is_base] += w->weights->of_bucket[i];
}

static void release(void *block)
{
    free(((struct weights *)block)->of_bucket);
}

const struct weights *weights_build(const struct profile *p, const struct metric *metric,
                                    struct time_range range)
{
    struct weights *w = NEW_COUNTED(struct weights, release);
    struct weighing weighing = {.profile = p, .weights = w};
    struct time_range inner = range;
    size_t end;

    *w = (struct weights){.metric = metric, .range = range};
    inner.to = MAX(range.to, INT64_MIN + p->samples.longest) - p->samples.longest;
    samples_in_range(p, range, &weighing.first, &end);
    samples_starting_in(p, inner, &weighing.first_whole, &weighing.end_whole);
    w->of_bucket =
        pool_sums(end - MIN(weighing.first, end), p->buckets.len, add_samples, &weighing);

    int64_t *sides = pool_sums(range.is_set ? 0 : p->buckets.len, SIDE_COUNT, add_sides, &weighing);
    memcpy(w->self_sums, sides, sizeof w->self_sums);
    free(sides);
    return w;
}
