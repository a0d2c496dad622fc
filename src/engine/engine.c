#include "engine/engine.h"

struct engine *engine_new(const struct profile *profile, const struct rules *rules,
                          const struct progress *progress)
{
    struct engine *engine = NEW(struct engine);

    *engine = (struct engine){.profile = profile, .rules = rules, .progress = progress};
    engine->leaf_frames = NEW_ARRAY(uint32_t, profile->buckets.len);
    for (size_t i = 0; i < profile->buckets.len; i++)
        engine->leaf_frames[i] = engine_leaf_frame(engine, profile->buckets.at[i].stack);
    engine->in_main = engine_frame_marks(engine);
    for (uint32_t i = 0; i < profile->frames.len; i++)
        engine->in_main[i] = profile->modules.at[profile_frame_module(profile, i)].is_main;
    return engine;
}

void engine_free(struct engine *engine)
{
    if (!engine)
        return;
    for (int by = 0; by < BY_COUNT; by++) {
        frame_names_free(engine->names[false][by]);
        frame_names_free(engine->names[true][by]);
    }
    frame_names_free(engine->categories);
    classes_free(&engine->classes);
    calltree_free(&engine->tree);
    thread_groups_free(&engine->threads);
    selection_free(&engine->selection);
    free(engine->leaf_frames);
    free(engine->in_main);
    free(engine);
}

bool engine_run(struct engine *engine, const struct query *query, struct error *err)
{
    engine->query = *query;
    return calltree_update(engine, query, err) && selection_update(engine, query, err);
}

struct frame_names *engine_names(struct engine *engine, enum grouping by, bool raw,
                                 struct error *err)
{
    struct frame_names **names = engine->names[raw];

    if (by == BY_CATEGORY) {
        if (!engine->categories)
            engine->categories = classify_categories(engine, err);
        return engine->categories;
    }
    if (!names[BY_FUNCTION])
        names[BY_FUNCTION] =
            frame_names_build(engine->profile, BY_FUNCTION, raw, NULL, engine->progress, err);
    if (names[BY_FUNCTION] && !names[by])
        names[by] =
            frame_names_build(engine->profile, by, raw, names[BY_FUNCTION], engine->progress, err);
    return names[by];
}

uint8_t *engine_frame_marks(const struct engine *engine)
{
    return NEW_ARRAY(uint8_t, no_stack_frame(engine->profile) + 1);
}

bool engine_need_chains(const struct engine *engine, struct error *err)
{
    return engine->selection.has_chains ||
           fail(err, "this capture has no call chains, so it cannot tell who calls what. %s",
                profile_advice(engine->profile, LACK_CHAINS));
}
