/* Work that the rules call overhead, and the own function that asks for most of it. */
#include "analysis/findings/inquiry.h"

static const double LEAST_SHARE = 0.1;

/* The innermost own function that is not itself of that overhead; ROOT_NODE if there is none. */
static uint32_t asker_of(const struct answer *answer, const struct label_index *kinds,
                         size_t bucket)
{
    const struct calltree *tree = answer->tree;
    uint32_t node = tree->node_of[bucket];
    uint32_t leaf = tree->leaf_of[bucket];

    /* An own leaf that no rule fits is overhead only below a library that takes its callees. */
    if (!bucket_has_own(answer, bucket) ||
        (leaf == answer->catalog->leaf_frames[bucket] && !kinds->of_frame[leaf]))
        return ROOT_NODE;
    while (node != ROOT_NODE && kinds->of_frame[answer_item(answer, tree->item[node])->frame])
        node = tree->parent[node];
    return node;
}

static void add_overhead(struct inquiry *q, const struct label_index *kinds, uint32_t kind,
                         int64_t weight)
{
    const struct answer *answer = q->running;
    const struct calltree *tree = answer->tree;
    struct tally askers = tally_new(tree->names->items.len), nodes = tally_new(tree->count);
    struct tally leaves = tally_new(tree->names->items.len);

    for (size_t i = 0; i < q->profile->buckets.len; i++) {
        int64_t own =
            kinds->of_bucket[i] == kind ? selection_weight(current_side(answer), i, FOR_SELF) : 0;
        uint32_t node = own ? asker_of(answer, kinds, i) : ROOT_NODE;

        tally_add(&leaves, tree->names->of_frame[answer->catalog->leaf_frames[i]], own);
        if (node != ROOT_NODE) {
            tally_add(&askers, tree->item[node], own);
            tally_add(&nodes, node, own);
        }
    }

    struct leaders asked = tally_take(&askers), from = tally_take(&nodes), in = tally_take(&leaves);
    bool has_asker = asked.len && asked.whole >= weight / 2 && item_has_name(answer, asked.id[0]);
    struct finding f = finding_of(q, answer, has_asker ? asked.id[0] : in.id[0], weight,
                                  describe_whole(answer, SIDE_CURRENT));
    const char *name = kinds->values.at[kind];
    const char *asks = has_asker ? say(q, "; %s asks for %s of that", say_name(q, f.item),
                                       human_share(asked.weight[0], weight).text)
                                 : "";
    f.is_recorded = true;
    f.brief = say(q, "%s goes to %s%s", say_share(f.share).text, name, asks);
    f.text = say(q, "%s of %s goes to %s%s.", say_share(f.share).text, say_whole(q), name, asks);
    f.evidence = say(q,
                     answer->selection->has_chains
                         ? "a rule knows a function on these chains as %s; %s of them end in %s."
                         : "rules know these functions as %s; %s of their self is in %s.",
                     name, human_share(in.weight[0], weight).text,
                     say_name(q, answer_item(answer, in.id[0])));
    if (has_asker && tree->item[from.id[0]] == asked.id[0])
        finding_set_callers(q, &f, answer, from.id[0]);
    finding_show_label(q, &f, LABEL_OVERHEAD, name);
    inquiry_add(q, f);
    tally_free(&askers);
    tally_free(&nodes);
    tally_free(&leaves);
}

bool find_overhead(struct inquiry *q)
{
    const struct selection_side *side = current_side(q->running);
    const struct metric *metric = q->running->selection->metric;

    if (!metric_is_time(metric) && strcmp(metric->name, METRIC_INSTRUCTIONS) != 0)
        return inquiry_cannot(q, "the metric is no time", "m or --metric picks another.");
    if (inquiry_has_few(q) || side->self_sum != side->self_whole)
        return true;

    const struct label_index *kinds = labels_index(q->running->catalog, LABEL_OVERHEAD, q->err);
    if (!kinds || !kinds->of_frame) /* the capture has a label of that name itself */
        return kinds;
    struct tally tally = tally_new(kinds->values.len);
    for (size_t i = 0; i < q->profile->buckets.len; i++)
        tally_add(&tally, kinds->of_bucket[i], selection_weight(side, i, FOR_SELF));

    struct leaders leaders = tally_take(&tally);
    for (size_t i = 0; i < leaders.len; i++)
        if (leaders.id[i] != NO_VALUE &&
            (double)leaders.weight[i] >= LEAST_SHARE * (double)leaders.whole)
            add_overhead(q, kinds, leaders.id[i], leaders.weight[i]);
    tally_free(&tally);
    return true;
}
