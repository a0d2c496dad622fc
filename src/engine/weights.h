/* What samples and buckets weigh within a range of time. */
#pragma once

#include "model/profile.h"
#include "query/query.h"

/* The first sample that starts at this time or later. */
size_t samples_from(const struct profile *profile, int64_t time);
/* Those that start in a range: all of them if it is not set. */
void samples_starting_in(const struct profile *profile, struct time_range range, size_t *first,
                         size_t *end);
/* The samples that may overlap a range: all of them if it is not set. */
void samples_in_range(const struct profile *profile, struct time_range range, size_t *first,
                      size_t *end);
/* The part of a sample's weight within a range. Adjacent ranges add up exactly. */
int64_t sample_weight_in(const struct profile *profile, const struct metric *metric, size_t sample,
                         struct time_range range);

struct weights {
    const struct metric *metric;
    struct time_range range;
    int64_t self_sums[2]; /* of the current captures, and of the base's; only without a range */
    int64_t *of_bucket;
};

/* Counted. */
const struct weights *weights_build(const struct profile *profile, const struct metric *metric,
                                    struct time_range range);
