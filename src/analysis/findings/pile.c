/* Where waiting piles up in a capture without times: a thread dump, or a profile of waits alone. */
#include <ctype.h>

#include "analysis/findings/blame.h"

static const double LEAST_SHARE = 0.1;

static void add_pile(struct inquiry *q, const struct answer *answer, uint32_t item,
                     const char *kind, int64_t weight)
{
    struct finding f = finding_of(q, answer, item, weight, describe_whole(answer, SIDE_CURRENT));
    bool is_known = strcmp(kind, UNKNOWN_WAIT) != 0, is_holder = strcmp(kind, "holder") == 0;
    const char *name = say_name(q, f.item);

    f.waits_in = f.item;
    f.is_recorded = true;
    f.brief = is_holder
                  ? say(q, "%s holds a lock that others wait for", name)
                  : say(q, "%s waits%s%s", name, is_known ? " for " : "", is_known ? kind : "");
    f.text = profile_first_capture(q->profile)->is_dump
                 ? say(q, "%s in %s of the %s stacks.", f.brief, finding_figure(&f).text,
                       describe_amount(answer, current_side(answer)->self_sum).text)
                 : say(q, "%s: %s, %s of the waiting.", f.brief, finding_figure(&f).text,
                       say_share(f.share).text);
    f.evidence = is_holder  ? "the capture does not tell who waits."
                 : is_known ? "without times, nobody is blamed."
                            : "no rule tells for what.";
    finding_show_function(&f, answer, f.item);
    finding_show_label(q, &f, LABEL_WAIT, kind);
    inquiry_add(q, f);
}

void find_deadlocks(struct inquiry *q)
{
    const struct profile *p = q->profile;
    struct idmap told = {0};

    for (size_t i = 0; i < p->facts.len; i++) {
        const struct fact *at = &p->facts.at[i];

        if (strcmp(at->name, FACT_DEADLOCK) != 0 || !answer_has_capture(q->running, at->capture) ||
            !idmap_add(&told, hash_text(0, at->value)))
            continue;
        struct finding f = finding_of(q, q->running, NO_ID, NO_NUMBER, 0);

        f.stake = LEAVES_NOTHING;
        f.is_recorded = true;
        f.brief = say(q, "%c%s", toupper((unsigned char)at->value[0]), at->value + 1);
        f.text = say(q, "%s.", f.brief);
        f.evidence = "the dump says so.";
        f.query.view = VIEW_THREADS;
        f.query.exclude_blocked = false;
        inquiry_add(q, f);
    }
    idmap_free(&told);
}

bool find_piles(struct inquiry *q)
{
    const struct answer *answer = inquiry_ask(q, q->query.metric, false);
    const struct label_index *kinds =
        answer ? labels_index(answer->catalog, LABEL_WAIT, q->err) : NULL;
    struct tally items = tally_new(kinds ? answer->tree->names->items.len : 0);

    for (uint32_t kind = 1; kinds && kind < kinds->values.len; kind++) {
        if (wait_kind_is_idle(kinds->values.at[kind]))
            continue;
        for (size_t i = 0; i < q->profile->buckets.len; i++)
            if (kinds->of_bucket[i] == kind && answer->selection->blocked[i] &&
                bucket_has_own(answer, i))
                tally_add(&items, answer->tree->item_of[i],
                          selection_weight(current_side(answer), i, FOR_SELF));

        struct leaders most = tally_take(&items);
        for (size_t i = 0; i < most.len; i++)
            if (most.weight[i] > 1 && item_has_name(answer, most.id[i]) &&
                (double)most.weight[i] >= LEAST_SHARE * (double)current_side(answer)->self_whole)
                add_pile(q, answer, most.id[i], kinds->values.at[kind], most.weight[i]);
    }
    tally_free(&items);
    counted_drop(answer);
    return kinds;
}
