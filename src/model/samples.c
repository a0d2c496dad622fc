/* The builder's metrics and samples. */
#include "base/human.h"
#include "base/limits.h"
#include "base/sort.h"
#include "model/builder.h"
#include "model/finish.h"

static bool is_of_capture(const struct builder *b, uint32_t metric)
{
    for (size_t i = 0; i < b->metrics.len; i++)
        if (b->metrics.at[i] == metric)
            return true;
    return false;
}

/* False if its weights would not fit in the finer unit. */
static bool refine_unit(struct metric *metric, const char *unit)
{
    int64_t factor = human_unit_nanoseconds(metric->unit) / human_unit_nanoseconds(unit), magnitude;

    if (__builtin_mul_overflow(metric->magnitude, factor, &magnitude))
        return false;
    for (size_t i = 0; i < metric->weights.len; i++)
        numbers_set(&metric->weights, i, sample_weight(metric, i) * factor);
    metric->magnitude = magnitude;
    metric->unit = unit;
    return true;
}

static uint32_t find_metric(struct builder *b, const struct metric *wanted)
{
    int64_t wanted_size = human_unit_nanoseconds(wanted->unit);

    for (uint32_t i = 0; i < b->profile->metrics.len; i++) {
        struct metric *metric = &b->profile->metrics.at[i];

        if (metric->name != wanted->name) /* interned, so the pointers tell */
            continue;
        int64_t size = human_unit_nanoseconds(metric->unit);
        if (is_of_capture(b, i)) {
            if (metric->unit == wanted->unit ||
                (size && size * b->unit_factors.at[i] == wanted_size))
                return i;
        } else if (metric->unit == wanted->unit ||
                   (size && wanted_size &&
                    (size <= wanted_size || refine_unit(metric, wanted->unit)))) {
            b->unit_factors.at[i] = size && size < wanted_size ? wanted_size / size : 1;
            return i;
        }
    }
    return NO_ID;
}

uint32_t builder_metric(struct builder *b, struct span name, struct span unit,
                        enum metric_kind kind)
{
    struct profile *p = b->profile;
    struct metric wanted = {
        .name = profile_text(p, builder_text(b, name.len ? name : SPAN("value"))),
        .unit = profile_text(p, builder_text(b, unit.len ? unit : SPAN("count"))),
        .is_spread = kind == METRIC_SPREAD,
    };
    uint32_t metric = find_metric(b, &wanted);

    if (metric == NO_ID) {
        metric = (uint32_t)p->metrics.len;
        vec_push(&p->metrics, wanted);
        vec_push(&b->unit_factors, 1);
    }
    if (!is_of_capture(b, metric))
        vec_push(&b->metrics, metric);
    return metric;
}

void builder_default_metric(struct builder *b, uint32_t metric)
{
    if (!builder_capture(b)->is_base)
        b->profile->default_metric = metric;
}

/* A thread with a label set counts as one more thread, numbered from the top down. */
static inline uint32_t owner_key(struct builder *b, uint32_t thread, uint32_t labels, uint8_t flags)
{
    uint32_t *id = labels == NO_LABELS
                       ? &thread
                       : idmap_slot(&b->labelled_threads, idmap_pair(thread, labels));

    if (*id == NO_ID)
        *id = NO_ID - (uint32_t)b->labelled_threads.len;
    return *id << SAMPLE_FLAG_BITS | flags;
}

static uint32_t add_bucket(struct profile *p, struct bucket bucket)
{
    vec_push(&p->buckets, bucket);
    p->has_waits |= bucket.flags & (SAMPLE_WAIT | SAMPLE_CPU_WAIT);
    return (uint32_t)p->buckets.len - 1;
}

/* Most stacks have one bucket, which is kept by stack; only further ones need the hash map. */
static uint32_t bucket_of(struct builder *b, struct bucket bucket, uint32_t owner)
{
    while (b->first_buckets.len <= bucket.stack)
        vec_push(&b->first_buckets, (struct first_bucket){NO_ID, NO_ID});

    struct first_bucket *first = &b->first_buckets.at[bucket.stack];
    if (first->bucket == NO_ID)
        *first = (struct first_bucket){add_bucket(b->profile, bucket), owner};
    if (first->owner == owner)
        return first->bucket;

    uint32_t *further = idmap_slot(&b->buckets, idmap_pair(bucket.stack, owner));
    if (*further == NO_ID)
        *further = add_bucket(b->profile, bucket);
    return *further;
}

void settle_pending(struct builder *b)
{
    id_vec *buckets = &b->profile->samples.bucket;

    for (size_t i = 0; i < b->pending_count; i++)
        buckets->at[buckets->len - b->pending_count + i] =
            bucket_of(b, b->pending[i].bucket, b->pending[i].owner);
    b->pending_count = 0;
}

uint32_t builder_labelled_sample(struct builder *b, uint32_t stack, uint32_t thread,
                                 uint32_t labels, uint8_t flags)
{
    id_vec *buckets = &b->profile->samples.bucket;
    uint32_t owner = owner_key(b, thread, labels, flags);

    if (b->pending_count == MOST_PENDING)
        settle_pending(b);
    if (stack < b->first_buckets.len) {
        __builtin_prefetch(&b->first_buckets.at[stack]);
        idmap_prefetch(&b->buckets, idmap_pair(stack, owner));
    }
    b->pending[b->pending_count++] = (struct pending_sample){
        {.stack = stack, .thread = thread, .labels = labels, .flags = flags}, owner};
    vec_push(buckets, NO_ID);
    return (uint32_t)buckets->len - 1;
}

uint32_t builder_sample_thread(const struct builder *b, uint32_t sample)
{
    const struct profile *p = b->profile;
    size_t settled = p->samples.bucket.len - b->pending_count;

    return sample < settled ? p->buckets.at[p->samples.bucket.at[sample]].thread
                            : b->pending[sample - settled].bucket.thread;
}

void builder_leaves_only(struct builder *b)
{
    settle_pending(b);
    for (size_t i = b->first_bucket; i < b->profile->buckets.len; i++)
        b->profile->buckets.at[i].flags |= SAMPLE_LEAF_ONLY;
}

/* Columns are only as long as they need be until the end; this makes the starts reach a sample. */
static inline int64_t *start_of(struct profile *p, size_t sample)
{
    while (p->samples.start.len <= sample)
        vec_push(&p->samples.start, NO_TIME);
    return &p->samples.start.at[sample];
}

void builder_time(struct builder *b, uint32_t sample, int64_t start, int64_t duration)
{
    struct profile *p = b->profile;

    *start_of(p, sample) = MAX(MIN(start, LIMIT_TIME), -LIMIT_TIME);
    if (duration > 0 || sample < p->samples.duration.len)
        numbers_set(&p->samples.duration, sample, MAX(MIN(duration, LIMIT_TIME), 0));
}

/* The caller knows that the weights fit at the new scale. */
static void set_scale(struct metric *metric, int scale)
{
    struct numbers scaled = {0};

    metric->magnitude = 0;
    for (size_t i = 0; i < metric->weights.len; i++) {
        int64_t weight = 0;

        decimal_at_scale((struct decimal){sample_weight(metric, i), metric->scale}, scale, &weight);
        numbers_set(&scaled, i, weight);
        metric->magnitude += llabs(weight);
    }
    numbers_free(&metric->weights);
    metric->weights = scaled;
    metric->scale = scale;
}

/* Whether the metric's total, with this weight, fits at a scale; `scaled` is the weight there. */
static inline bool fits(const struct metric *metric, struct decimal weight, int scale,
                        int64_t *scaled)
{
    int64_t total = metric->magnitude;

    *scaled = weight.digits;
    if (scale != metric->scale &&
        !decimal_at_scale((struct decimal){metric->magnitude, metric->scale}, scale, &total))
        return false;
    if (scale < metric->scale) /* every weight may round up */
        total += (int64_t)metric->weights.len;
    if (scale != weight.scale && !decimal_at_scale(weight, scale, scaled))
        return false;
    return *scaled != INT64_MIN && !__builtin_add_overflow(total, llabs(*scaled), &total);
}

bool builder_weigh(struct builder *b, uint32_t sample, uint32_t metric_id, struct decimal weight)
{
    struct metric *metric = &b->profile->metrics.at[metric_id];
    int64_t factor = b->unit_factors.at[metric_id], scaled;

    if (factor == 1 && weight.scale == metric->scale && weight.digits >= 0 &&
        weight.digits <= INT64_MAX - metric->magnitude) { /* as nearly always */
        numbers_add(&metric->weights, sample, weight.digits);
        metric->magnitude += weight.digits;
        return true;
    }
    for (; factor > 1 && weight.scale > 0; factor /= 10)
        weight.scale--;
    if (__builtin_mul_overflow(weight.digits, factor, &weight.digits))
        return false;

    int scale = MAX(metric->scale, weight.scale);
    while (!fits(metric, weight, scale, &scaled))
        if (scale-- == 0)
            return false;
    if (scale != metric->scale)
        set_scale(metric, scale);
    numbers_add(&metric->weights, sample, scaled);
    metric->magnitude += llabs(scaled);
    return true;
}

void builder_unweigh(struct builder *b, uint32_t metric)
{
    struct metric *of = &b->profile->metrics.at[metric];

    while (of->weights.len > b->first_sample)
        of->magnitude -= llabs(sample_weight(of, --of->weights.len));
}

void drop_samples(struct builder *b)
{
    struct profile *p = b->profile;

    b->pending_count = 0;
    for (uint32_t i = 0; i < p->metrics.len; i++) {
        builder_unweigh(b, i);
        if (i >= b->first_metric)
            numbers_free(&p->metrics.at[i].weights);
    }
    p->metrics.len = b->unit_factors.len = b->first_metric;
    p->default_metric = b->earlier_default_metric;
    p->has_waits = b->had_waits;
    for (; p->buckets.len > b->first_bucket; p->buckets.len--)
        if (b->first_buckets.at[vec_last(&p->buckets).stack].bucket >= b->first_bucket)
            b->first_buckets.at[vec_last(&p->buckets).stack].bucket = NO_ID;
    p->samples.bucket.len = b->first_sample;
    p->samples.start.len = MIN(p->samples.start.len, b->first_sample);
    numbers_resize(&p->samples.duration, MIN(p->samples.duration.len, b->first_sample));
}

static void drop_unused_decimals(struct metric *metric)
{
    int unused = metric->scale;
    int64_t step = decimal_power(unused);

    for (size_t i = 0; i < metric->weights.len && unused; i++)
        for (; sample_weight(metric, i) % step != 0; unused--)
            step /= 10;
    if (unused)
        set_scale(metric, metric->scale - unused);
}

/* A default must have weight, and in a comparison it should be on both sides. */
static int merit_as_default(const struct metric *metric)
{
    return 4 * metric->on_side[SIDE_CURRENT] + 2 * (metric->magnitude > 0) +
           metric->on_side[SIDE_BASE];
}

static void choose_default_metric(struct profile *p)
{
    if (p->default_metric == NO_ID)
        p->default_metric = 0;
    for (uint32_t i = 0; i < p->metrics.len; i++)
        if (merit_as_default(&p->metrics.at[i]) >
            merit_as_default(&p->metrics.at[p->default_metric]))
            p->default_metric = i;
}

static bool is_rising(const i64_vec *column)
{
    for (size_t i = 1; i < column->len; i++)
        if (column->at[i - 1] > column->at[i])
            return false;
    return true;
}

static void sort_by_start(struct profile *p)
{
    size_t count = p->samples.start.len;
    struct keyed *order = NEW_ARRAY(struct keyed, count);

    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct keyed){sort_rising(p->samples.start.at[i]), i};
    sort_keyed(order, count);
    sort_apply(p->samples.bucket.at, sizeof(uint32_t), order, count);
    sort_apply(p->samples.start.at, sizeof(int64_t), order, count);
    numbers_reorder(&p->samples.duration, order);
    for (size_t i = 0; i < p->metrics.len; i++)
        numbers_reorder(&p->metrics.at[i].weights, order);
    free(order);
}

void finish_samples(struct profile *p)
{
    size_t count = p->samples.bucket.len;

    if (p->samples.start.len)
        start_of(p, count - 1);
    if (p->samples.duration.len)
        numbers_resize(&p->samples.duration, count);
    for (size_t i = 0; i < p->samples.duration.len; i++)
        p->samples.longest = MAX(p->samples.longest, sample_duration(p, i));
    for (size_t i = 0; i < p->metrics.len; i++) {
        numbers_resize(&p->metrics.at[i].weights, count);
        drop_unused_decimals(&p->metrics.at[i]);
    }
    choose_default_metric(p);
    if (!is_rising(&p->samples.start))
        sort_by_start(p);
}
