#include "engine/selection.h"

#include "engine/engine.h"
#include "query/selector.h"

void selection_free(struct selection *selection)
{
    for (int i = 0; i < SIDE_COUNT; i++) {
        free(selection->sides[i].in_range);
        free(selection->sides[i].uses);
        free(selection->sides[i].leaf);
        free(selection->sides[i].total);
    }
    free(selection->blocked);
    free(selection->live);
    free(selection->passes);
    free(selection->whole);
    *selection = (struct selection){0};
}

/* ---- Metric and time ---- */

static const struct metric *find_metric(const struct profile *p, const char *name,
                                        struct error *err)
{
    struct buf known = {0};

    if (!name)
        return &p->metrics.at[p->default_metric];
    for (size_t i = 0; i < p->metrics.len; i++)
        if (p->metrics.at[i].on_side[SIDE_CURRENT] && strcmp(p->metrics.at[i].name, name) == 0)
            return &p->metrics.at[i];
    for (size_t i = 0; i < p->metrics.len; i++)
        if (p->metrics.at[i].on_side[SIDE_CURRENT])
            buf_printf(&known, "%s%s", known.len ? ", " : "", p->metrics.at[i].name);
    error_set(err, ERROR_INPUT, "this capture has no metric '%s'; it has %s", name,
              buf_text(&known));
    buf_free(&known);
    return NULL;
}

static uint64_t hash_range(uint64_t hash, struct time_range range)
{
    hash = hash_mix(hash, range.is_set);
    return range.is_set ? hash_mix(hash_mix(hash, (uint64_t)range.from), (uint64_t)range.to) : hash;
}

/* ---- Filters on chains ---- */

static bool apply_filter(struct engine *engine, const char *selector, bool raw, bool keep,
                         struct error *err)
{
    uint8_t *frames = engine_frame_marks(engine), *passes = engine->selection.passes;
    bool ok = selector_mark_frames(engine, selector, raw, frames, 1, err);

    if (ok) {
        uint8_t *holding = classify_chains(engine, frames, raw);

        for (size_t i = 0; i < engine->profile->buckets.len; i++)
            passes[i] &= holding[i] == keep;
        free(holding);
    }
    free(frames);
    return ok;
}

static bool update_passes(struct engine *engine, const struct query *query, struct error *err)
{
    struct selection *s = &engine->selection;
    uint64_t key = words_hash(words_hash(query->raw, query->focus), query->ignore);
    size_t count = engine->profile->buckets.len;

    if (s->passes_key == key)
        return true;
    s->passes_key = 0;
    s->passes = memset(mem_resize(s->passes, count, 1), 1, count);
    for (size_t i = 0; i < query->focus.len; i++)
        if (!apply_filter(engine, query->focus.at[i], query->raw, true, err))
            return false;
    for (size_t i = 0; i < query->ignore.len; i++)
        if (!apply_filter(engine, query->ignore.at[i], query->raw, false, err))
            return false;
    s->passes_key = key;
    return true;
}

static bool apply_marks(struct engine *engine, const struct query *query, struct error *err)
{
    enum { MARK_BLOCKED = 1, MARK_RUNNING };
    uint8_t *frames = engine_frame_marks(engine);
    bool ok = true;

    for (size_t i = 0; ok && i < query->mark_blocked.len; i++)
        ok = selector_mark_frames(engine, query->mark_blocked.at[i], query->raw, frames,
                                  MARK_BLOCKED, err);
    for (size_t i = 0; ok && i < query->mark_running.len; i++)
        ok = selector_mark_frames(engine, query->mark_running.at[i], query->raw, frames,
                                  MARK_RUNNING, err);

    uint8_t *marks = classify_chains(engine, frames, query->raw);
    for (size_t i = 0; i < engine->profile->buckets.len; i++)
        if (marks[i])
            engine->selection.blocked[i] = marks[i] == MARK_BLOCKED;
    free(marks);
    free(frames);
    return ok;
}

static bool update_blocked(struct engine *engine, const struct query *query, struct error *err)
{
    struct selection *s = &engine->selection;
    uint64_t key = words_hash(words_hash(query->raw, query->mark_blocked), query->mark_running);
    size_t count = engine->profile->buckets.len;

    if (s->blocked_key == key)
        return true;
    s->blocked_key = 0;
    if (!classify_blocked(engine, err))
        return false;
    s->blocked = memcpy(mem_resize(s->blocked, count, 1), engine->classes.blocked, count);
    if ((query->mark_blocked.len || query->mark_running.len) && !apply_marks(engine, query, err))
        return false;
    s->blocked_key = key;
    return true;
}

/* ---- One side ---- */

/* What sets a side apart. */
struct side_query {
    bool of_base_captures;
    struct time_range range;
    struct words threads;
};

static bool check_side(const struct engine *engine, const struct side_query *wanted,
                       struct error *err)
{
    const struct profile *p = engine->profile;
    const struct metric *metric = engine->selection.metric;

    for (size_t i = 0; i < p->threads.len; i++) {
        const struct capture *capture = &p->captures.at[p->threads.at[i].capture];

        if (p->threads.at[i].is_base != wanted->of_base_captures)
            continue;
        if (wanted->range.is_set && !capture->has_times)
            return fail(err, "%s has no times, so no range can be picked. %s", capture->path,
                        capture->advice[LACK_TIMES] ? capture->advice[LACK_TIMES] : "");
        if (!metric->on_side[capture->is_base])
            return fail(err, "%s has no metric '%s' in %s to compare", capture->path, metric->name,
                        metric->unit);
    }
    return true;
}

/* The uses of a thread's samples; all 0 for a thread of the other side. */
struct thread_uses {
    uint8_t whole, leaf_only, chain_only;
};

static struct thread_uses *uses_by_thread(const struct engine *engine, const struct query *query,
                                          const struct side_query *wanted)
{
    const struct profile *p = engine->profile;
    struct thread_uses *uses = NEW_ARRAY(struct thread_uses, p->threads.len);
    bool filters_chains = query->focus.len || query->ignore.len || query->hide.len ||
                          query->mark_blocked.len || query->mark_running.len || query->vanished ||
                          classify_needs_chains(engine);

    for (size_t i = 0; i < p->threads.len; i++) {
        const struct thread *thread = &p->threads.at[i];
        /* A bare leaf does not tell what chain it was on. */
        bool from_chains =
            p->captures.at[thread->capture].has_chains &&
            (filters_chains || (wanted->threads.len && engine->threads.of_thread[i] == NO_ID));

        if (thread->is_base != wanted->of_base_captures)
            continue;
        uses[i].whole = FOR_SELF | FOR_CHAIN;
        uses[i].leaf_only = from_chains ? 0 : FOR_SELF;
        uses[i].chain_only = from_chains ? FOR_SELF | FOR_CHAIN : FOR_CHAIN;
    }
    return uses;
}

/* A thread's id would leave nothing of a side that has none, as if that thread had not run. */
static bool can_divide(const struct thread_groups *groups, const uint8_t *kept,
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

static bool assign_uses(struct engine *engine, const struct query *query,
                        const struct side_query *wanted, struct selection_side *side,
                        struct error *err)
{
    const struct profile *p = engine->profile;
    struct selection *s = &engine->selection;
    uint8_t *kept = NULL;

    if (wanted->threads.len && !(thread_groups_update(engine, query->raw, err) &&
                                 (kept = thread_groups_select(engine, wanted->threads, err))))
        return false;

    if (kept && !can_divide(&engine->threads, kept, wanted)) {
        free(kept);
        return fail(err, "the samples of the %s carry no thread id; pick an entry function instead",
                    wanted->of_base_captures ? "base" : "current side");
    }

    struct thread_uses *uses = uses_by_thread(engine, query, wanted);
    const uint32_t *entry_of = kept ? engine->threads.entry_of_bucket : NULL;
    for (size_t i = 0; i < p->buckets.len; i++) {
        const struct bucket *bucket = &p->buckets.at[i];
        uint32_t group = kept ? engine->threads.of_bucket[i] : NO_ID;
        uint8_t use = bucket->flags & SAMPLE_LEAF_ONLY    ? uses[bucket->thread].leaf_only
                      : bucket->flags & SAMPLE_CHAIN_ONLY ? uses[bucket->thread].chain_only
                                                          : uses[bucket->thread].whole;

        if (entry_of && entry_of[i] != NO_ID && kept[entry_of[i]])
            group = entry_of[i];
        if (!s->passes[i] || (kept && (group == NO_ID || !kept[group])))
            use = 0;
        s->self_from_chains |= bucket->flags & SAMPLE_CHAIN_ONLY && use & FOR_SELF;
        side->uses[i] = use && !(query->exclude_blocked && s->blocked[i]) ? use | COUNTED : use;
    }
    free(uses);
    free(kept);
    return true;
}

/* Over all time, which is what most queries ask, and what "of all" needs in the others. */
static void update_whole(struct engine *engine)
{
    const struct profile *p = engine->profile;
    struct selection *s = &engine->selection;

    if (s->whole_metric == s->metric)
        return;
    s->whole_metric = s->metric;
    s->whole = mem_resize(s->whole, p->buckets.len, sizeof *s->whole);
    weigh_buckets(p, s->metric, (struct time_range){0}, s->whole);
    s->whole_sums[false] = s->whole_sums[true] = 0;
    for (size_t i = 0; i < p->buckets.len; i++)
        if (!(p->buckets.at[i].flags & SAMPLE_CHAIN_ONLY))
            s->whole_sums[p->threads.at[p->buckets.at[i].thread].is_base] += s->whole[i];
}

static void update_weights(struct engine *engine, const struct side_query *wanted,
                           struct selection_side *side)
{
    const struct profile *p = engine->profile;
    const struct selection *s = &engine->selection;
    uint64_t key = hash_range((uint64_t)(s->metric - p->metrics.at), wanted->range);

    update_whole(engine);
    if (wanted->range.is_set && side->in_range_key != key) {
        side->in_range_key = key;
        side->in_range = mem_resize(side->in_range, p->buckets.len, sizeof *side->in_range);
        weigh_buckets(p, s->metric, wanted->range, side->in_range);
    }
    side->range = wanted->range;
    side->weight = wanted->range.is_set ? side->in_range : s->whole;
    side->all = s->whole_sums[wanted->of_base_captures];
    side->uses = mem_resize(side->uses, p->buckets.len, 1);
}

void selection_sum_up(const struct calltree *tree, int64_t *weights)
{
    for (uint32_t node = tree->count - 1; node > ROOT_NODE; node--)
        weights[tree->parent[node]] += weights[node];
}

static void sum_side(const struct engine *engine, struct selection_side *side)
{
    const struct calltree *tree = &engine->tree;
    size_t bytes = tree->count * sizeof(int64_t);
    const uint8_t *is_blocked = engine->selection.blocked;
    /* A copy, since any store to `leaf` might change *side, and so every sum would go to memory. */
    struct selection_side s = *side;

    s.leaf = memset(mem_resize(s.leaf, bytes, 1), 0, bytes);
    s.self_sum = s.chain_sum = s.self_whole = s.chain_whole = s.kept = s.blocked = 0;
    for (size_t i = 0, count = engine->profile->buckets.len; i < count; i++) {
        int64_t self = selection_weight(&s, i, FOR_SELF);
        int64_t chain = selection_weight(&s, i, FOR_CHAIN);
        int64_t kept = s.weight[i] * (s.uses[i] & FOR_SELF);

        s.leaf[tree->node_of[i]] += chain;
        s.self_sum += self;
        s.self_whole += llabs(self);
        s.chain_sum += chain;
        s.chain_whole += llabs(chain);
        s.kept += kept;
        s.blocked += kept * is_blocked[i];
    }
    *side = s;
    side->total = memcpy(mem_resize(side->total, bytes, 1), side->leaf, bytes);
    selection_sum_up(tree, side->total);
}

/* ---- Both sides ---- */

static void mark_live(struct engine *engine, int side_count)
{
    const struct calltree *tree = &engine->tree;
    struct selection *s = &engine->selection;
    uint8_t *live = s->live = memset(mem_resize(s->live, tree->count, 1), 0, tree->count);
    const int64_t *first = s->sides[0].leaf, *last = s->sides[side_count - 1].leaf;
    const uint32_t *parent = tree->parent;

    for (uint32_t node = tree->count - 1; node > ROOT_NODE; node--) {
        live[node] |= (uint8_t)(NODE_ENDS_CHAINS * ((first[node] | last[node]) != 0));
        live[parent[node]] |= (uint8_t)(NODE_HAS_LIVE_CHILD * (live[node] != 0));
    }
}

/*
 * Keeps the base's chains whose path the current side does not have at all. The sums stay as they
 * were, so that shares, and --normalize, still refer to the whole of each side.
 */
static void keep_vanished(struct engine *engine)
{
    const struct calltree *tree = &engine->tree;
    struct selection *s = &engine->selection;

    mark_live(engine, 1);
    for (size_t i = 0; i < engine->profile->buckets.len; i++) {
        s->sides[SIDE_CURRENT].uses[i] = 0;
        if (s->live[tree->node_of[i]])
            s->sides[SIDE_BASE].uses[i] = 0;
    }
    for (int i = 0; i < SIDE_COUNT; i++) {
        struct selection_side sums = s->sides[i];

        sum_side(engine, &s->sides[i]);
        sums.leaf = s->sides[i].leaf;
        sums.total = s->sides[i].total;
        s->sides[i] = sums;
    }
}

static uint64_t key_of(const struct engine *engine, const struct query *query)
{
    const struct selection *s = &engine->selection;
    uint64_t key = hash_mix(hash_mix(engine->tree.key, s->passes_key), s->blocked_key);

    key =
        words_hash(words_hash(hash_text(key, query->metric), query->threads), query->base_threads);
    key = hash_range(hash_range(key, query->range), query->base_range);
    return hash_mix(key, 4U * query->exclude_blocked + 2U * query->swap + query->vanished);
}

static bool select_sides(struct engine *engine, const struct query *query, struct error *err)
{
    struct selection *s = &engine->selection;
    bool has_base = profile_has_base(engine->profile);
    struct side_query wanted[SIDE_COUNT] = {
        {false, query->range, query->threads},
        {has_base, query->base_range.is_set ? query->base_range : query->range,
         query->base_threads.len ? query->base_threads : query->threads},
    };

    s->side_count = has_base || query_has_base(query) ? 2 : 1;
    s->self_from_chains = false;
    s->sides[SIDE_BASE].blocked = 0;
    s->has_chains = profile_has_chains(engine->profile);
    if (query->vanished && !selection_compares(s))
        return fail(err, "only a comparison has chains that vanished; give it a base first");
    for (int i = 0; i < s->side_count; i++) {
        const struct side_query *side = &wanted[query->swap && selection_compares(s) ? 1 - i : i];

        if (!check_side(engine, side, err) ||
            !progress_report(engine->progress, "selecting", (uint64_t)i, 2, err))
            return false;
        update_weights(engine, side, &s->sides[i]);
        if (!assign_uses(engine, query, side, &s->sides[i], err))
            return false;
        sum_side(engine, &s->sides[i]);
    }
    if (query->vanished)
        keep_vanished(engine);
    mark_live(engine, s->side_count);
    return true;
}

bool selection_update(struct engine *engine, const struct query *query, struct error *err)
{
    struct selection *s = &engine->selection;

    s->normalize = query->normalize;
    if (!update_passes(engine, query, err) || !update_blocked(engine, query, err))
        return false;
    uint64_t key = key_of(engine, query);
    if (s->key == key)
        return true;
    s->key = 0;
    s->serial++;
    s->metric = find_metric(engine->profile, query->metric, err);
    if (!s->metric || !select_sides(engine, query, err))
        return false;
    s->key = key;
    return true;
}

int64_t selection_scale_base(const struct selection *s, int64_t weight, enum bucket_use use)
{
    const struct selection_side *current = &s->sides[SIDE_CURRENT], *base = &s->sides[SIDE_BASE];

    if (!s->normalize || weight == 0)
        return weight;
    return use == FOR_SELF ? decimal_proportion(weight, current->self_whole, base->self_whole)
                           : decimal_proportion(weight, current->chain_whole, base->chain_whole);
}
