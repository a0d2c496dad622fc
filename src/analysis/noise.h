/*
 * Whether a row of a comparison differs by more than chance. It is judged on counts of running
 * samples, as shares. With several captures on each side the run is the unit, in Welch's test;
 * else the test is binomial. The bar is set over all functions at once, and holds for any row.
 *
 * To judge a row, add its samples and then take the verdict.
 */
#pragma once

#include "base/buf.h"
#include "engine/answer.h"

enum significance { NOISE_UNTOLD, NOISE_WITHIN, NOISE_BEYOND };

struct verdict {
    enum significance is;
    double count[SIDE_COUNT], share[SIDE_COUNT];
    double least[SIDE_COUNT], most[SIDE_COUNT]; /* the shares of single runs */
    double p, error, freedom;                   /* of the difference in share */
    enum bucket_use use;
    bool is_of_whole, has_uncounted; /* the latter is weight without samples, such as a wait's */
    const char *why_untold;          /* where its caller knows; or NULL */
};

struct noise;

/*
 * Borrows the answer's call tree, and holds for any answer with the same selection. Where that is
 * no comparison, or has no samples to count, all is untold.
 */
struct noise *noise_new(const struct answer *answer);
void noise_free(struct noise *noise);
/* Why nothing can be told, as a clause; or NULL. */
const char *noise_obstacle(const struct noise *noise);
/* How many runs a side has; 0 unless they are the unit. */
size_t noise_runs(const struct noise *noise, enum side side);

/* FOR_SELF or FOR_CHAIN: the samples whose chains end in the nodes from `first` up to `end`. */
void noise_add(struct noise *noise, uint32_t first, uint32_t end, enum bucket_use use);
/* The counts of `count` rows that buckets are divided among, as a table to free. NO_ID is none. */
uint32_t *noise_tabulate(const struct noise *noise, const uint32_t *row_of_bucket, size_t count,
                         enum bucket_use use);
void noise_add_row(struct noise *noise, const uint32_t *table, size_t row);
struct verdict noise_take(struct noise *noise, enum bucket_use use);
/* Both, for an item's self or total. */
struct verdict noise_of_item(struct noise *noise, uint32_t item, enum bucket_use use);
/* Of the running weight itself. Its shares are those of a run, in units of the base's mean. */
struct verdict noise_of_whole(const struct noise *noise);
/* From now on judges as if an item's self or total had never been sampled. */
void noise_leave_out(struct noise *noise, uint32_t item, enum bucket_use use);

/* How far chance may move a share, in points, the way that it did move. Not for the untold. */
double noise_margin(const struct noise *noise, const struct verdict *verdict);
/* "beyond noise", "within sampling noise" and so on. */
const char *noise_words(const struct noise *noise, const struct verdict *verdict);
/* share +4.6pt, beyond noise (up to 1.9pt); runs 7.1-7.7%, were 2.5-3.0% */
void noise_describe(struct buf *out, const struct noise *noise, const struct verdict *verdict);

static inline double verdict_points(const struct verdict *verdict)
{
    return 100 * (verdict->share[SIDE_CURRENT] - verdict->share[SIDE_BASE]);
}
