#include "analysis/tally.h"

struct tally tally_new(size_t id_count)
{
    return (struct tally){.sums = NEW_ARRAY(int64_t, id_count)};
}

static void enter(struct leaders *leaders, uint32_t id, int64_t weight)
{
    size_t at = leaders->len;

    leaders->len = MIN(at + 1, MOST_LEADERS);
    for (; at && leaders->weight[at - 1] < weight; at--) {
        if (at < MOST_LEADERS) {
            leaders->id[at] = leaders->id[at - 1];
            leaders->weight[at] = leaders->weight[at - 1];
        }
    }
    if (at < MOST_LEADERS) {
        leaders->id[at] = id;
        leaders->weight[at] = weight;
    }
}

struct leaders tally_take(struct tally *tally)
{
    struct leaders leaders = {0};

    for (size_t i = 0; i < tally->entered.len; i++) {
        uint32_t id = tally->entered.at[i];

        if (tally->sums[id] > 0)
            enter(&leaders, id, tally->sums[id]);
        leaders.whole += MIN(llabs(tally->sums[id]), INT64_MAX - leaders.whole);
        tally->sums[id] = 0;
    }
    tally->entered.len = 0;
    return leaders;
}

void tally_free(struct tally *tally)
{
    free(tally->sums);
    vec_free(&tally->entered);
}
