#include "engine/engine.h"

#include "engine/chain_marks.h"
#include "query/options.h"

enum stage_kind { TREE, THREADS, PASSES, BLOCKED, WEIGHTS, SELECTION };

struct cached {
    enum stage_kind kind;
    uint64_t key;
    const void *stage;
};

struct engine {
    struct catalog catalog;
    VEC(struct cached) cache; /* a stage comes after its inputs */
    const struct answer *latest;
};

struct engine *engine_new(const struct profile *profile, const struct rules *rules,
                          const struct progress *progress)
{
    struct engine *engine = NEW(struct engine);

    catalog_init(&engine->catalog, profile, rules, progress);
    return engine;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    counted_drop(engine->latest);
    for (size_t i = 0; i < engine->cache.len; i++)
        counted_drop(engine->cache.at[i].stage);
    vec_free(&engine->cache);
    catalog_free(&engine->catalog);
    free(engine);
}

struct catalog *engine_catalog(struct engine *engine)
{
    return &engine->catalog;
}

/* ---- The cache ---- */

static const void *recall(const struct engine *engine, enum stage_kind kind, uint64_t key)
{
    for (size_t i = 0; i < engine->cache.len; i++)
        if (engine->cache.at[i].kind == kind && engine->cache.at[i].key == key)
            return engine->cache.at[i].stage;
    return NULL;
}

static const void *remember(struct engine *engine, enum stage_kind kind, uint64_t key,
                            const void *stage)
{
    if (stage)
        vec_push(&engine->cache, (struct cached){kind, key, stage});
    return stage;
}

/* The stage with this key, borrowed from the cache. `make` is evaluated only if there is none. */
#define CACHED(engine, kind, key, make)                                                            \
    (recall(engine, kind, key) ? recall(engine, kind, key) : remember(engine, kind, key, make))

/* One set of weights is spared, since a range costs a pass over samples and often comes back. */
static void forget_unused(struct engine *engine)
{
    bool has_spared = false;

    for (size_t i = engine->cache.len; i--;) {
        struct cached *at = &engine->cache.at[i];

        if (counted_is_shared(at->stage))
            continue;
        if (at->kind == WEIGHTS && !has_spared) {
            has_spared = true;
            continue;
        }
        counted_drop(at->stage);
        memmove(at, at + 1, (--engine->cache.len - i) * sizeof *at);
    }
}

/* ---- The stages ---- */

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

static const struct weights *weights_of(struct engine *engine, const struct metric *metric,
                                        struct time_range range)
{
    const struct profile *p = engine->catalog.profile;
    uint64_t key = (uint64_t)(metric - p->metrics.at);

    if (range.is_set)
        key = hash_mix(hash_mix(key, (uint64_t)range.from), (uint64_t)range.to);
    return CACHED(engine, WEIGHTS, key, weights_build(p, metric, range));
}

static const struct thread_groups *threads_of(struct engine *engine, bool raw, struct error *err)
{
    return CACHED(engine, THREADS, raw, thread_groups_build(&engine->catalog, raw, err));
}

static const struct selection *make_selection(struct engine *engine, const struct query *query,
                                              struct error *err)
{
    struct catalog *catalog = &engine->catalog;
    uint64_t tree = query_key(query, STAGE_TREE), passes = query_key(query, STAGE_CHAIN_FILTER),
             blocked = query_key(query, STAGE_BLOCKED | STAGE_BLOCKED_LEAVES);
    bool picks_threads = query->threads.len || query->base_threads.len;
    struct selection_inputs in = {0};
    const struct metric *metric;

    if (!(in.tree = CACHED(engine, TREE, tree, calltree_build(catalog, query, err))) ||
        !(in.passes = CACHED(engine, PASSES, passes, chains_passing(catalog, query, err))) ||
        !(in.blocked = CACHED(engine, BLOCKED, blocked, chains_blocked(catalog, query, err))) ||
        !(metric = find_metric(catalog->profile, query->metric, err)) ||
        (picks_threads && !(in.threads = threads_of(engine, query->raw, err))))
        return NULL;
    in.whole = weights_of(engine, metric, (struct time_range){0});
    in.in_range = weights_of(engine, metric, query->range);
    in.in_base_range =
        query->base_range.is_set ? weights_of(engine, metric, query->base_range) : in.in_range;
    return selection_build(catalog, query, &in, err);
}

static void release_answer(void *block)
{
    struct answer *answer = block;

    counted_drop(answer->selection);
    counted_drop(answer->threads);
}

static const struct answer *ask(struct engine *engine, const struct query *query, bool with_threads,
                                struct error *err)
{
    uint64_t key = query_key(query, STAGE_ALL);

    forget_unused(engine);
    const struct selection *selection =
        CACHED(engine, SELECTION, key, make_selection(engine, query, err));
    if (!selection || (with_threads && !threads_of(engine, query->raw, err)))
        return NULL;

    struct answer *answer = NEW_COUNTED(struct answer, release_answer);
    *answer = (struct answer){.query = *query,
                              .profile = engine->catalog.profile,
                              .catalog = &engine->catalog,
                              .tree = selection->inputs.tree,
                              .selection = counted_keep(selection),
                              .threads = counted_keep(recall(engine, THREADS, query->raw))};
    counted_drop(engine->latest);
    engine->latest = counted_keep(answer);
    return answer;
}

const struct answer *engine_ask(struct engine *engine, const struct query *query, struct error *err)
{
    return ask(engine, query, false, err);
}

const struct answer *engine_ask_threads(struct engine *engine, const struct query *query,
                                        struct error *err)
{
    return ask(engine, query, true, err);
}
