#include "engine/selection.h"

#include "base/counted.h"
#include "base/pool.h"
#include "engine/edges.h"
#include "query/options.h"

/* ---- One side ---- */

/* What sets a side apart. */
struct side_query {
    bool of_base_captures;
    const struct weights *weights;
    struct words threads;
    const struct label_filter *labels;
};

static bool check_side(const struct profile *p, const struct side_query *wanted, struct error *err)
{
    const struct metric *metric = wanted->weights->metric;

    for (size_t i = 0; i < p->threads.len; i++) {
        const struct capture *capture = &p->captures.at[p->threads.at[i].capture];

        if (p->threads.at[i].is_base != wanted->of_base_captures)
            continue;
        if (wanted->weights->range.is_set && !capture->has_times)
            return fail(err, "%s has no times, so no range can be picked. %s", capture->path,
                        capture->advice[LACK_TIMES] ? capture->advice[LACK_TIMES] : "");
        if (!metric->on_side[capture->is_base])
            return fail(err, "%s has no metric '%s' in %s to compare", capture->path, metric->name,
                        metric->unit);
    }
    return true;
}

/* What each kind of a thread's samples counts for; nothing, if it is of the other side. */
struct thread_uses {
    uint8_t whole, leaf_only, chain_only;
};

static bool filters_chains(const struct catalog *catalog, const struct query *query)
{
    return query_filters(query, STAGE_TREE | STAGE_CHAIN_FILTER | STAGE_BLOCKED) ||
           query->vanished || classify_needs_chains(catalog);
}

static struct thread_uses *uses_by_thread(const struct catalog *catalog, const struct query *query,
                                          const struct thread_groups *groups, const uint8_t *kept,
                                          const struct side_query *wanted)
{
    const struct profile *p = catalog->profile;
    struct thread_uses *uses = NEW_ARRAY(struct thread_uses, p->threads.len);
    bool needs_chains = filters_chains(catalog, query), picks_entries = kept;

    /* The chains of an entry function may be those of a thread whose leaves are counted. */
    for (size_t i = 0; kept && groups->lacks_chains && i < groups->list.len; i++)
        picks_entries &= !kept[i] || groups->list.at[i].is_by_entry;
    for (size_t i = 0; i < p->threads.len; i++) {
        const struct thread *thread = &p->threads.at[i];
        /* A bare leaf does not tell what chain it was on, nor what function that starts in. */
        bool from_chains = p->captures.at[thread->capture].has_chains &&
                           (needs_chains || (picks_entries && groups->of_thread[i] == NO_ID));

        if (thread->is_base != wanted->of_base_captures)
            continue;
        uses[i].whole = FOR_SELF | FOR_CHAIN;
        uses[i].leaf_only = from_chains ? 0 : p->has_edges ? uses[i].whole : FOR_SELF;
        uses[i].chain_only = from_chains ? FOR_SELF | FOR_CHAIN : FOR_CHAIN;
    }
    return uses;
}

/* False if threads are picked by id on a side without ids: it would seem that they had not run. */
static bool can_pick_threads(const struct thread_groups *groups, const uint8_t *kept,
                             const struct side_query *wanted)
{
    if (!groups->entry_of_bucket ||
        wanted->of_base_captures != (groups->side_without_ids == SIDE_BASE))
        return true;
    for (size_t i = 0; i < groups->list.len; i++)
        if (kept[i] && groups->list.at[i].is_by_entry)
            return true;
    return false;
}

static bool picks_leaves_alone(const struct thread_groups *groups, const uint8_t *kept,
                               const struct side_query *wanted)
{
    for (size_t i = 0; kept && groups->lacks_chains && i < groups->list.len; i++)
        if (kept[i] && groups->list.at[i].is_by_entry)
            return false;
    return (kept && groups->lacks_chains) || (wanted->labels && wanted->labels->lacks_chains);
}

struct assigning {
    const struct profile *profile;
    const struct selection *selection;
    const struct thread_uses *by_thread;
    const uint8_t *kept, *has_labels; /* by thread group, and by bucket; or NULL */
    bool excludes_blocked;
    uint8_t *uses;
};

/* Its one sum counts the chains that stand in for leaves. */
static void assign_stripe(const void *context, struct stripe stripe, int64_t *sums)
{
    const struct assigning a = *(const struct assigning *)context;
    const struct bucket *buckets = a.profile->buckets.at;
    const uint32_t *group_of = a.kept ? a.selection->inputs.threads->of_bucket : NULL;
    const uint32_t *entry_of = a.kept ? a.selection->inputs.threads->entry_of_bucket : NULL;
    const uint8_t *passes = a.selection->inputs.passes, *blocked = a.selection->blocked;

    for (size_t i = stripe.from; i < stripe.to; i++) {
        const struct thread_uses *of_thread = &a.by_thread[buckets[i].thread];
        uint8_t flags = buckets[i].flags & SAMPLE_EDGE;
        uint8_t use = !flags                       ? of_thread->whole
                      : flags == SAMPLE_LEAF_ONLY  ? of_thread->leaf_only
                      : flags == SAMPLE_CHAIN_ONLY ? of_thread->chain_only
                                                   : 0;
        bool is_picked = !group_of || (group_of[i] != NO_ID && a.kept[group_of[i]]) ||
                         (entry_of && entry_of[i] != NO_ID && a.kept[entry_of[i]]);

        is_picked &= !a.has_labels || a.has_labels[i];
        use = (uint8_t)(use * (is_picked & passes[i]));
        if (flags == SAMPLE_CHAIN_ONLY && use & FOR_SELF)
            ++*sums;
        a.uses[i] = (uint8_t)(use | INCLUDED * ((use != 0) & !(a.excludes_blocked & blocked[i])));
    }
}

static bool assign_uses(const struct catalog *catalog, const struct query *query,
                        const struct side_query *wanted, struct selection *s,
                        struct selection_side *side, struct error *err)
{
    const struct profile *p = catalog->profile;
    const struct thread_groups *groups = s->inputs.threads;
    uint8_t *kept = NULL;

    if (wanted->threads.len && !(kept = thread_groups_select(groups, p, wanted->threads, err)))
        return false;
    if (kept && !can_pick_threads(groups, kept, wanted)) {
        free(kept);
        return fail(err, "the samples of the %s carry no thread id; pick an entry function instead",
                    wanted->of_base_captures ? "base" : "current side");
    }
    if (filters_chains(catalog, query) && picks_leaves_alone(groups, kept, wanted)) {
        free(kept);
        return fail(err, "only the leaves of this capture name their threads, so a filter on those "
                         "cannot be joined with one on chains");
    }

    struct thread_uses *uses = uses_by_thread(catalog, query, groups, kept, wanted);
    struct assigning assigning = {.profile = p,
                                  .selection = s,
                                  .by_thread = uses,
                                  .kept = kept,
                                  .has_labels = wanted->labels ? wanted->labels->of_bucket : NULL,
                                  .excludes_blocked = query->exclude_blocked,
                                  .uses = side->uses};
    int64_t *stand_ins = pool_sums(p->buckets.len, 1, assign_stripe, &assigning);
    s->self_from_chains |= *stand_ins > 0;
    free(stand_ins);
    if (s->has_edges)
        edges_assign_uses(p, side->uses);
    free(uses);
    free(kept);
    return true;
}

/* ---- Both sides ---- */

struct marking {
    const struct selection_side *first, *second;
    uint8_t *live;
};

/* Where no weights cancel out, a node's own sums tell all. */
static void mark_stripe(void *context, struct stripe stripe)
{
    const struct marking *m = context;
    const int64_t *leaf = m->first->leaf, *total = m->first->total;
    const int64_t *other_leaf = m->second->leaf, *other_total = m->second->total;
    uint8_t *live = m->live;

    for (size_t i = stripe.from; i < stripe.to; i++)
        live[i] = (uint8_t)(NODE_ENDS_CHAINS * ((leaf[i] | other_leaf[i]) != 0) |
                            NODE_HAS_LIVE_CHILD *
                                ((total[i] != leaf[i]) | (other_total[i] != other_leaf[i])));
}

static void mark_live(struct selection *s, int side_count)
{
    const struct calltree *tree = s->inputs.tree;
    const struct selection_side *first = s->sides, *second = &s->sides[side_count - 1];

    s->live = mem_resize(s->live, tree->count, 1);
    if (s->has_edges)
        selection_mark_live(tree, first->total, second->total, memset(s->live, 0, tree->count));
    else if (first->chain_sum != first->chain_whole || second->chain_sum != second->chain_whole)
        selection_mark_live(tree, first->leaf, second->leaf, memset(s->live, 0, tree->count));
    else
        pool_stripes(tree->count, mark_stripe, &(struct marking){first, second, s->live});
}

/*
 * Keeps the base's chains whose path the current side does not have at all. The sums stay as they
 * were, so that shares, and --normalize, still refer to the whole of each side.
 */
static void keep_vanished(struct selection *s, size_t bucket_count)
{
    mark_live(s, 1);
    for (size_t i = 0; i < bucket_count; i++) {
        s->sides[SIDE_CURRENT].uses[i] = 0;
        if (s->live[s->inputs.tree->node_of[i]])
            s->sides[SIDE_BASE].uses[i] = 0;
    }
    for (int i = 0; i < SIDE_COUNT; i++) {
        struct selection_side sums = s->sides[i];

        selection_sum_side(s, bucket_count, &s->sides[i]);
        sums.leaf = s->sides[i].leaf;
        sums.total = s->sides[i].total;
        s->sides[i] = sums;
    }
}

static bool sees_waits(const struct catalog *catalog, const struct selection_inputs *in,
                       bool of_base)
{
    const struct profile *p = catalog->profile;
    const uint8_t *at = in->blocked, *end = at + p->buckets.len;

    for (; (at = memchr(at, true, (size_t)(end - at))); at++)
        if (catalog->classes.state[at - in->blocked] != RULE_IDLE &&
            in->whole->of_bucket[at - in->blocked] &&
            p->threads.at[p->buckets.at[at - in->blocked].thread].is_base == of_base)
            return true;
    return false;
}

static bool select_sides(const struct catalog *catalog, const struct query *query,
                         struct selection *s, struct error *err)
{
    const struct profile *p = catalog->profile;
    bool has_base = profile_has_base(p);
    struct side_query wanted[SIDE_COUNT] = {
        [SIDE_CURRENT] = {.weights = s->inputs.in_range,
                          .threads = query->threads,
                          .labels = s->inputs.labels[SIDE_CURRENT]},
        [SIDE_BASE] = {.of_base_captures = has_base,
                       .weights = s->inputs.in_base_range,
                       .threads = query->base_threads.len ? query->base_threads : query->threads,
                       .labels = s->inputs.labels[SIDE_BASE]},
    };

    s->side_count = query_compares(query, has_base) ? 2 : 1;
    if (query->vanished && s->side_count == 1)
        return fail(err, "only a comparison has chains that vanished; give it a base first");
    if (p->has_edges && (query->vanished || query_filters(query, STAGE_TREE | STAGE_CHAIN_FILTER)))
        return fail(err,
                    "this capture has no call chains to filter: it tells only who calls what "
                    "directly. %s",
                    profile_advice(p, LACK_CHAINS));
    for (int i = 0; i < s->side_count; i++) {
        const struct side_query *side = &wanted[query->swap ? s->side_count - 1 - i : i];

        if (!check_side(p, side, err) ||
            !progress_report(catalog->progress, "selecting", (uint64_t)i, 2, err))
            return false;
        s->sides[i] = (struct selection_side){
            .weight = side->weights->of_bucket,
            .uses = mem_resize(NULL, p->buckets.len, 1),
            .range = side->weights->range,
            .labels = side->labels,
            .of_base_captures = side->of_base_captures,
            .all = s->inputs.whole->self_sums[side->of_base_captures],
        };
        if (!assign_uses(catalog, query, side, s, &s->sides[i], err))
            return false;
        selection_sum_side(s, p->buckets.len, &s->sides[i]);
        if (s->has_edges)
            edges_weigh(p, s->inputs.tree, s->metric, &s->sides[i]);
        s->sides[i].sees_waits = sees_waits(catalog, &s->inputs, side->of_base_captures);
        s->sees_waits |= s->sides[i].sees_waits;
    }
    if (query->vanished)
        keep_vanished(s, p->buckets.len);
    mark_live(s, s->side_count);
    return true;
}

static void hold_inputs(const struct selection_inputs *in, bool hold)
{
    const void *stages[] = {in->tree,
                            in->threads,
                            in->passes,
                            in->blocked,
                            in->whole,
                            in->in_range,
                            in->in_base_range,
                            in->labels[SIDE_CURRENT],
                            in->labels[SIDE_BASE]};

    for (size_t i = 0; i < ARRAY_LEN(stages); i++) {
        if (hold)
            counted_keep(stages[i]);
        else
            counted_drop(stages[i]);
    }
}

static void release(void *block)
{
    struct selection *s = block;

    for (int i = 0; i < SIDE_COUNT; i++) {
        free(s->sides[i].uses);
        free(s->sides[i].leaf);
        free(s->sides[i].total);
        free(s->sides[i].is_bound);
    }
    free(s->live);
    for (size_t i = 0; i < s->derived->len; i++) {
        free(s->derived->at[i].result);
        counted_drop(s->derived->at[i].input);
    }
    vec_free(s->derived);
    free(s->derived);
    hold_inputs(&s->inputs, false);
}

const struct selection *selection_build(const struct catalog *catalog, const struct query *query,
                                        const struct selection_inputs *inputs, struct error *err)
{
    struct selection *s = NEW_COUNTED(struct selection, release);

    hold_inputs(inputs, true);
    *s = (struct selection){.inputs = *inputs,
                            .metric = inputs->whole->metric,
                            .has_chains = profile_has_chains(catalog->profile),
                            .has_edges = catalog->profile->has_edges &&
                                         edges_fit(catalog->profile, inputs->tree),
                            .blocked = inputs->blocked,
                            .derived = NEW(derived_vec)};
    s->has_totals = s->has_chains || (s->has_edges && !metric_counts_calls(s->metric));
    if (select_sides(catalog, query, s, err))
        return s;
    counted_drop(s);
    return NULL;
}
