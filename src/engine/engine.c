#include "engine/engine.h"

#include "engine/chain_marks.h"
#include "engine/cycles.h"
#include "engine/foresight.h"
#include "engine/split.h"
#include "query/options.h"

enum stage_kind { TREE, THREADS, SPLIT, PASSES, BLOCKED, LABELS, WEIGHTS, SELECTION, EXTRAS };

struct cached {
    enum stage_kind kind;
    uint64_t key;
    const void *stage;
};

/* The answers that undo and toggles come back to. */
enum { RECENT_COUNT = 3 };

struct engine {
    struct catalog catalog;
    VEC(struct cached) cache;                  /* a stage comes after its inputs */
    const struct answer *recent[RECENT_COUNT]; /* the latest first, each of another selection */
    struct foresight *foresight;               /* or NULL */
    const struct calltree *foreseen;           /* what that came to, or NULL */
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
    engine_forget(engine);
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

/* Thread groups stay, as there are only two, and so does one set of weights. */
static void forget_unused(struct engine *engine)
{
    bool has_spared = false;

    for (size_t i = engine->cache.len; i--;) {
        struct cached *at = &engine->cache.at[i];

        if (counted_is_shared(at->stage) || at->kind == THREADS)
            continue;
        if (at->kind == WEIGHTS && !has_spared) {
            has_spared = true;
            continue;
        }
        counted_drop(at->stage);
        memmove(at, at + 1, (--engine->cache.len - i) * sizeof *at);
    }
}

static void make_recent(struct engine *engine, const struct answer *answer)
{
    size_t at = 0;

    while (at + 1 < RECENT_COUNT && engine->recent[at] &&
           engine->recent[at]->selection != answer->selection)
        at++;
    counted_drop(engine->recent[at]);
    for (; at; at--)
        engine->recent[at] = engine->recent[at - 1];
    engine->recent[0] = counted_keep(answer);
}

void engine_forget(struct engine *engine)
{
    for (size_t i = 0; i < RECENT_COUNT; i++) {
        counted_drop(engine->recent[i]);
        engine->recent[i] = NULL;
    }
    foresight_free(engine->foresight);
    counted_drop(engine->foreseen);
    engine->foresight = NULL;
    engine->foreseen = NULL;
    forget_unused(engine);
}

void engine_foresee(struct engine *engine, enum grouping by, bool raw)
{
    foresight_free(engine->foresight);
    engine->foresight = foresight_start(&engine->catalog, by, raw);
}

/* ---- The stages ---- */

static const struct weights *weights_of(void *context, const struct metric *metric,
                                        struct time_range range)
{
    struct engine *engine = context;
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

static const struct thread_groups *split_of(struct engine *engine, struct words keys,
                                            struct error *err)
{
    return CACHED(engine, SPLIT, words_hash(0, keys), split_groups(&engine->catalog, keys, err));
}

/*
 * The foreseen tree stays in the cache until engine_forget. False if waiting for it is cancelled.
 */
static bool take_foreseen(struct engine *engine, const struct query *query, struct error *err)
{
    struct query plain = {.by = query->by, .raw = query->raw};

    if (!foresight_is_of(engine->foresight, &plain))
        return true;
    if (!foresight_await(engine->foresight, engine->catalog.progress, err))
        return false;
    counted_drop(engine->foreseen);
    engine->foreseen = counted_keep(remember(engine, TREE, query_key(&plain, STAGE_TREE),
                                             foresight_take(engine->foresight, &engine->catalog)));
    engine->foresight = NULL;
    return true;
}

static const struct calltree *tree_of(struct engine *engine, const struct query *query,
                                      struct words keys, struct error *err)
{
    struct catalog *catalog = &engine->catalog;
    struct query unfolded = *query;
    uint64_t key = query_key(query, STAGE_TREE);

    unfolded.collapse = false;
    if (!take_foreseen(engine, query, err))
        return NULL;

    const struct calltree *whole =
        CACHED(engine, TREE, query_key(&unfolded, STAGE_TREE), calltree_build(catalog, query, err));
    if (whole && query->collapse && !catalog->profile->has_edges &&
        memchr(whole->recurs, true, whole->count))
        whole = CACHED(engine, TREE, key, cycles_collapse(catalog, whole, err));
    if (!whole || keys.len == 0)
        return whole;
    const struct thread_groups *groups = split_of(engine, keys, err);
    return groups ? CACHED(engine, TREE, words_hash(key, keys),
                           split_tree(engine->catalog.profile, whole, groups))
                  : NULL;
}

static bool filter_labels(struct engine *engine, const struct query *query,
                          struct selection_inputs *in, struct error *err)
{
    bool has_base = profile_has_base(engine->catalog.profile);

    for (enum side s = 0; s < SIDE_COUNT; s++) {
        struct words instead = s == SIDE_BASE ? query->base_labels : (struct words){0};
        enum side files = has_base ? s : SIDE_CURRENT;
        uint64_t key = words_hash(words_hash(files, query->labels), instead);

        if (query->labels.len + instead.len &&
            !(in->labels[s] =
                  CACHED(engine, LABELS, key,
                         label_filter_build(&engine->catalog, query->labels, instead, files, err))))
            return false;
    }
    return true;
}

/* The tree is split by `keys`. */
static const struct selection *make_selection(struct engine *engine, const struct query *query,
                                              struct words keys, struct error *err)
{
    struct catalog *catalog = &engine->catalog;
    uint64_t passes = query_key(query, STAGE_CHAIN_FILTER),
             blocked = query_key(query, STAGE_BLOCKED | STAGE_BLOCKED_LEAVES);
    bool picks_threads = query->threads.len || query->base_threads.len;
    struct selection_inputs in = {0};
    const struct profile *p = catalog->profile;
    const struct metric *metric = &p->metrics.at[p->default_metric];

    if (!(in.tree = tree_of(engine, query, keys, err)) ||
        !(in.passes = CACHED(engine, PASSES, passes, chains_passing(catalog, query, err))) ||
        !(in.blocked = CACHED(engine, BLOCKED, blocked, chains_blocked(catalog, query, err))) ||
        (query->metric && !(metric = metric_named(p, span_of(query->metric), err))) ||
        !filter_labels(engine, query, &in, err) ||
        (picks_threads && !(in.threads = threads_of(engine, query->raw, err))))
        return NULL;
    if (!progress_report(catalog->progress, "weighing", 0, 0, err))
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
    counted_drop(answer->extras);
}

enum asked { PLAIN, WITH_SPLIT_TREE, WITH_THREADS };

static const struct answer *ask(struct engine *engine, const struct query *query, enum asked asked,
                                struct error *err)
{
    struct words keys = asked == WITH_SPLIT_TREE ? query->split : (struct words){0};
    uint64_t key = words_hash(query_key(query, STAGE_ALL), keys);
    const struct thread_groups *threads = NULL;
    const struct extras *extras = NULL;

    forget_unused(engine);
    for (size_t i = 0; i < query->split.len; i++)
        if (!labels_index(&engine->catalog, query->split.at[i], err))
            return NULL;
    const struct selection *selection =
        CACHED(engine, SELECTION, key, make_selection(engine, query, keys, err));
    if (!selection)
        return NULL;
    if (asked != WITH_THREADS) /* held if they are there, to spare making them again */
        threads = recall(engine, THREADS, query->raw);
    else if (!(threads = query->split.len ? split_of(engine, query->split, err)
                                          : threads_of(engine, query->raw, err)))
        return NULL;
    if ((query->columns.len || selection->has_edges) &&
        !(extras = CACHED(
              engine, EXTRAS, words_hash(key, query->columns),
              extras_build(engine->catalog.profile, query, selection, weights_of, engine, err))))
        return NULL;

    if (!progress_report(engine->catalog.progress, "summing up", 0, 0, err))
        return NULL;

    struct answer *answer = NEW_COUNTED(struct answer, release_answer);
    *answer = (struct answer){.query = *query,
                              .profile = engine->catalog.profile,
                              .catalog = &engine->catalog,
                              .tree = selection->inputs.tree,
                              .selection = counted_keep(selection),
                              .threads = counted_keep(threads),
                              .extras = counted_keep(extras),
                              .live = extras ? extras->live : selection->live};
    make_recent(engine, answer);
    return answer;
}

const struct answer *engine_ask(struct engine *engine, const struct query *query, struct error *err)
{
    return ask(engine, query, PLAIN, err);
}

const struct answer *engine_ask_split(struct engine *engine, const struct query *query,
                                      struct error *err)
{
    return ask(engine, query, WITH_SPLIT_TREE, err);
}

const struct answer *engine_ask_threads(struct engine *engine, const struct query *query,
                                        struct error *err)
{
    return ask(engine, query, WITH_THREADS, err);
}
