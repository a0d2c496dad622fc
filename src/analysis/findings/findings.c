#include "analysis/findings/blame.h"

#include "base/sort.h"
#include "engine/match.h"

/*
 * Findings come by their stake within a tier, and in this order where that is equal. `hot` follows
 * those that may have said it better.
 */
/* clang-format off */
static const struct kind {
    const char *name;
    finder *find;
    int tier;
} kinds[] = {
    {"slow-frame", find_slow_frames, 1},
    {"change", find_changes, 2},
    {"wait", find_waits, 3},
    {"starved", find_starvation, 3},
    {"serial", find_serial, 3},
    {"spike", find_spikes, 3},
    {"overhead", find_overhead, 3},
    {"hot", find_hot, 3},
    {"trust", find_doubts, 4},
};
/* clang-format on */

static void rank(struct findings *findings)
{
    enum { STEPS = 1000000000, TIER_BITS = 32 };
    struct keyed *order = NEW_ARRAY(struct keyed, findings->list.len);

    for (uint32_t i = 0; i < findings->list.len; i++) {
        const struct finding *f = &findings->list.at[i];
        const struct kind *kind = kinds;

        while (kind->name != f->kind)
            kind++;
        uint64_t tier = f->stake == LEAVES_NOTHING ? 0 : (uint64_t)kind->tier;
        order[i] = (struct keyed){tier << TIER_BITS | (uint64_t)(STEPS / (1 + f->stake)), i};
    }
    sort_keyed(order, findings->list.len);
    sort_apply(findings->list.at, sizeof *findings->list.at, order, findings->list.len);
    free(order);
}

static bool search(struct inquiry *q, const char *match)
{
    const struct frame_names *names = q->running->tree->names;
    struct findings *findings = q->findings;
    size_t kept = 0;

    uint8_t *matches = match_items(q->running->catalog, names, match, q->query.raw, q->err);
    if (!matches)
        return false;
    for (size_t i = 0; i < findings->list.len; i++) {
        const struct finding *f = &findings->list.at[i];

        if ((f->item && matches[f->item - names->items.at]) ||
            (f->waits_in && matches[f->waits_in - names->items.at]))
            findings->list.at[kept++] = *f;
    }
    findings->list.len = kept;
    free(matches);
    return true;
}

static struct query filters_of(struct query query)
{
    query.view = VIEW_FLAT;
    query.by = BY_FUNCTION;
    query.symbol = query.module = query.category = query.match = query.sort = NULL;
    query.split = query.columns = query.zoom = (struct words){0};
    query.vanished = false;
    return query;
}

static void count_samples(struct inquiry *q)
{
    const struct selection_side *side = current_side(q->running);

    q->counter = counter_of(q->profile, q->running->selection->metric);
    q->counts = counter_by_bucket(&q->counter, side->range);
    for (size_t i = 0; i < q->profile->buckets.len; i++)
        q->sample_count += q->counts[i] *= selection_counts(side, i, FOR_SELF);
    /* Its weights may be of something else. */
    if (q->sample_count == 0 &&
        (side->self_whole || (side->blocked && !counter_can_count(&q->counter))))
        q->sample_count = NO_NUMBER;
}

bool findings_find(struct engine *engine, const struct query *query, const char *only,
                   name_shortener *shorten, struct findings *findings, struct error *err)
{
    struct inquiry q = {.engine = engine,
                        .profile = engine_catalog(engine)->profile,
                        .query = filters_of(*query),
                        .findings = findings,
                        .arena = &findings->arena,
                        .shorten = shorten,
                        .err = err};

    findings_free(findings);
    bool ok = (q.running = inquiry_ask(&q, query->metric, true)) != NULL;
    if (ok)
        count_samples(&q);
    for (size_t i = 0; ok && i < ARRAY_LEN(kinds); i++) {
        q.kind = kinds[i].name;
        /* With the sides swapped, the others would speak of what the screen calls the base. */
        if (only ? strcmp(only, q.kind) == 0 : !query->swap || kinds[i].find == find_changes)
            ok = progress_report(engine_catalog(engine)->progress, "finding causes", i,
                                 ARRAY_LEN(kinds), err) &&
                 kinds[i].find(&q);
    }
    ok = ok && (!query->match || search(&q, query->match));
    for (size_t i = 0; q.profile->has_edges && i < findings->list.len; i++)
        findings->list.at[i].query.columns = query->columns;
    rank(findings);
    tracks_free(q.tracks);
    vec_free(&q.ticks);
    free(q.counts);
    counted_drop(q.running);
    return ok;
}

void findings_free(struct findings *findings)
{
    vec_free(&findings->list);
    vec_free(&findings->unjudged);
    arena_free(&findings->arena);
}

struct human finding_figure(const struct finding *f)
{
    if (f->weight.digits == NO_NUMBER)
        return f->share != 0 ? say_share(f->share) : (struct human){""};
    return (f->growth != 0 ? human_change : human_weight)(f->weight, f->unit);
}
