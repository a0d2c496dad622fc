/* The few own functions that hold much of the running time, with the libraries that they call. */
#include "analysis/findings/inquiry.h"

enum { MOST_HOT = 5 };
static const double LEAST_SHARE = 0.1;

/* A finding about the same function says more, so this one comes after it, or not at all. */
static bool yield(const struct inquiry *q, struct finding *f)
{
    for (size_t i = 0; i < q->findings->list.len; i++) {
        const struct finding *other = &q->findings->list.at[i];

        if (other->item != f->item)
            continue;
        if (other->growth != 0 || (!other->waits_in && other->stake >= f->stake * 2 / 3))
            return true;
        f->stake = MIN(f->stake, other->stake);
    }
    return false;
}

static void add_hot(struct inquiry *q, uint32_t item, int64_t weight, bool stands_out)
{
    const struct answer *answer = q->running;
    const struct calltree *tree = answer->tree;
    const struct selection_side *side = current_side(answer);
    struct finding f = finding_of(q, answer, item, weight, describe_whole(answer, SIDE_CURRENT));
    struct tally threads = tally_new(q->profile->threads.len);
    struct tally libraries = tally_new(tree->names->items.len);
    const uint8_t *ownership = answer->catalog->classes.ownership;
    uint32_t node = ROOT_NODE;

    for (uint32_t i = 0; i < q->profile->buckets.len; i++) {
        int64_t own = tree->item_of[i] == item ? selection_weight(side, i, FOR_SELF) : 0;

        if (own == 0)
            continue;
        tally_add(&threads, q->profile->buckets.at[i].thread, own);
        uint32_t leaf = catalog_tidy_leaf(answer->catalog, i, answer->query.raw);
        if (leaf != tree->leaf_of[i] && ownership && ownership[leaf] != OWNED &&
            !(q->profile->frames.at[leaf].flags & FRAME_INLINED))
            tally_add(&libraries, tree->names->of_frame[leaf], own);
        if (node == ROOT_NODE || side->leaf[tree->node_of[i]] > side->leaf[node])
            node = tree->node_of[i];
    }

    struct leaders leaders = tally_take(&threads), called = tally_take(&libraries);
    const char *holds = say(q, "%s of %s", say_share(f.share).text, say_whole(q));
    if (leaders.len && leaders.weight[0] > weight / 2)
        f.tid = q->profile->threads.at[leaders.id[0]].tid;
    f.is_recorded = true;
    f.brief = stands_out ? say(q, "%s holds %s", say_name(q, f.item), holds)
                         : say(q, "no function stands out; %s leads with %s", say_name(q, f.item),
                               say_share(f.share).text);
    f.text = stands_out ? say(q, "%s.", f.brief)
                        : say(q, "No function stands out: the hottest, %s, holds %s.",
                              say_name(q, f.item), holds);
    if (!answer->selection->has_chains)
        f.evidence = "that is its self alone: without chains, what it calls is counted apart.";
    else if (called.whole > weight / 10)
        f.evidence =
            say(q, "%s of that is in the library and system code that it calls; %s in %s.",
                human_share(called.whole, weight).text, human_share(called.weight[0], weight).text,
                say_name(q, answer_item(answer, called.id[0])));
    else
        f.evidence = say(q, "%s of that is in its own code, and not in libraries.",
                         human_share(weight - called.whole, weight).text);
    f.stake *= stands_out;
    finding_set_callers(q, &f, answer, node);
    finding_show_function(&f, answer, f.item);
    if (!yield(q, &f))
        inquiry_add(q, f);
    tally_free(&threads);
    tally_free(&libraries);
}

bool find_hot(struct inquiry *q)
{
    const struct answer *answer = q->running;
    const struct selection_side *side = current_side(answer);

    /* What is hot in a slow frame may be a bystander; and differences have no shares. */
    if (inquiry_has_few(q) || q->has_frames || side->self_sum != side->self_whole)
        return true;

    struct tally items = tally_new(answer->tree->names->items.len);
    for (size_t i = 0; i < q->profile->buckets.len; i++)
        tally_add(&items, answer->tree->item_of[i], selection_weight(side, i, FOR_SELF));

    struct leaders leaders = tally_take(&items);
    for (size_t i = 0; i < MIN(leaders.len, MOST_HOT); i++) {
        bool stands_out = (double)leaders.weight[i] >= LEAST_SHARE * (double)leaders.whole;

        if ((stands_out || i == 0) && item_has_name(answer, leaders.id[i]) &&
            strcmp(answer_item(answer, leaders.id[i])->name, NOT_SAMPLED) != 0)
            add_hot(q, leaders.id[i], leaders.weight[i], stands_out);
    }
    tally_free(&items);
    return true;
}
