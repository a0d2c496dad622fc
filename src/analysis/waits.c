#include "analysis/waits.h"

#include "analysis/timeline.h"

struct waits waits_through(const struct answer *answer, const uint8_t *items)
{
    const struct profile *p = answer->profile;
    const struct selection_side *side = &answer->selection->sides[SIDE_CURRENT];
    struct waits waits[2] = {{.are_for_cpu = false}, {.are_for_cpu = true}};
    size_t sample, end;

    if (!p->has_waits || !p->samples.duration.len || !answer_counts_waits(answer))
        return waits[0];
    uint8_t *kinds = NEW_ARRAY(uint8_t, p->buckets.len);
    timeline_mark_chains(answer, items, kinds);
    for (size_t i = 0; i < p->buckets.len; i++)
        kinds[i] = kinds[i] && selection_counts(side, i, FOR_SELF)
                       ? p->buckets.at[i].flags & (SAMPLE_WAIT | SAMPLE_CPU_WAIT)
                       : 0;
    for (samples_in_range(p, side->range, &sample, &end); sample < end; sample++) {
        uint8_t kind = kinds[p->samples.bucket.at[sample]];

        if (kind && sample_weight_in(p, answer->selection->metric, sample, side->range)) {
            struct waits *own = &waits[kind != SAMPLE_WAIT];

            own->count++;
            own->longest = MAX(own->longest, sample_duration(p, sample));
        }
    }
    free(kinds);
    return waits[waits[0].count == 0];
}

const char *waits_elsewhere(const struct answer *answer)
{
    const char *advice = profile_advice(answer->profile, LACK_BLOCKED);

    return answer->profile->has_waits && !answer->selection->sees_waits && *advice ? advice : NULL;
}

bool waits_are_asked_for(const struct query *query)
{
    for (size_t i = 0; i < query->labels.len; i++)
        if (label_has_key(query->labels.at[i], LABEL_STATE) ||
            label_has_key(query->labels.at[i], LABEL_WAKER))
            return true;
    return words_have(query->split, LABEL_STATE) || words_have(query->split, LABEL_WAKER);
}
