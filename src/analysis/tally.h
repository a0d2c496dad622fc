/* Finds which of many ids have the most weight. */
#pragma once

#include "base/vec.h"

struct tally {
    int64_t *sums; /* by id; all 0 between counts */
    id_vec entered;
};

enum { MOST_LEADERS = 8 };

/* The heaviest first. Only ids with a weight above 0 lead. */
struct leaders {
    uint32_t id[MOST_LEADERS];
    int64_t weight[MOST_LEADERS];
    size_t len;
    int64_t whole; /* of all ids; where their weights overlap, it may stop at INT64_MAX */
};

struct tally tally_new(size_t id_count);
/* Ends one count, so that the next can begin. */
struct leaders tally_take(struct tally *tally);
void tally_free(struct tally *tally);

static inline void tally_add(struct tally *tally, uint32_t id, int64_t weight)
{
    if (tally->sums[id] == 0 && weight)
        vec_push(&tally->entered, id);
    tally->sums[id] += weight;
}

/* The very heaviest, or NO_ID. Ends the count. */
static inline uint32_t tally_winner(struct tally *tally)
{
    struct leaders leaders = tally_take(tally);

    return leaders.len ? leaders.id[0] : NO_ID;
}
