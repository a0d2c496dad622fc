#include "engine/answer.h"

#include "engine/match.h"

bool answer_need_chains(const struct answer *answer, struct error *err)
{
    return answer->selection->has_chains ||
           fail(err, "this capture has no call chains, so it %s. %s",
                answer->profile->has_edges ? "tells only who calls what directly, as Calls shows"
                                           : "cannot tell who calls what",
                profile_advice(answer->profile, LACK_CHAINS));
}

bool answer_need_totals(const struct answer *answer, struct error *err)
{
    if (answer->selection->has_totals || !answer->profile->has_edges)
        return answer->selection->has_totals || answer_need_chains(answer, err);
    if (answer->selection->has_edges)
        return fail(err,
                    "a count of calls has no total; pick a cost as the metric, and --column calls");
    return fail(err,
                "this capture has no call chains, so it tells callers only of whole functions, "
                "and cannot split them by label. Annotate shows what each line calls.");
}

bool answer_has_bounds(const struct answer *answer)
{
    for (uint32_t node = 1; node < answer->tree->count; node++)
        if (answer_is_bound(answer, node))
            return true;
    return false;
}

int64_t answer_scale_base(const struct answer *answer, int64_t weight, enum bucket_use use)
{
    const struct selection_side *current = &answer->selection->sides[SIDE_CURRENT],
                                *base = &answer->selection->sides[SIDE_BASE];

    if (!answer->query.normalize || weight == 0)
        return weight;
    return use == FOR_SELF ? decimal_proportion(weight, current->self_whole, base->self_whole)
                           : decimal_proportion(weight, current->chain_whole, base->chain_whole);
}

bool answer_has_namesakes(const struct answer *answer, const char *name)
{
    size_t count = 0;

    for (uint32_t module = 0; module < answer->profile->modules.len; module++)
        count += frame_names_find(answer->tree->names, name, module) != NO_ID;
    return count > 1;
}

uint8_t *answer_search(const struct answer *answer, const struct frame_names *names,
                       struct error *err)
{
    return match_items(answer->catalog, names, answer->query.match, answer->query.raw, err);
}

const void *answer_derive(const struct answer *answer, derivation *make, const void *input)
{
    derived_vec *known = answer->selection->derived;
    void (*key)(void) = (void (*)(void))make;

    for (size_t i = 0; i < known->len; i++)
        if (known->at[i].make == key && known->at[i].input == input)
            return known->at[i].result;

    void *result = make(answer);
    vec_push(known, (struct derived){key, counted_keep(input), result});
    return result;
}
