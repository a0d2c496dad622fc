#include "analysis/subject.h"

#include "analysis/flat.h"
#include "query/options.h"
#include "query/selector.h"

void subject_free(struct subject *subject)
{
    free(subject->items);
    *subject = (struct subject){0};
}

static const struct frame_names *names_of(const struct engine *engine, enum grouping by)
{
    return by == BY_CATEGORY ? engine->categories : engine->names[engine->query.raw][by];
}

static uint32_t leaf_item(const struct engine *engine, enum grouping by, size_t bucket)
{
    return by == BY_CATEGORY ? engine_bucket_category(engine, bucket)
                             : names_of(engine, by)->of_frame[engine->tree.leaf_of[bucket]];
}

/* The first test settles nearly every bucket, from arrays that are read in order. */
inline bool subject_has_leaf(const struct engine *engine, const struct subject *subject,
                             size_t bucket)
{
    if (!subject->items[engine->tree.item_of[bucket]] &&
        !(subject->by == BY_CATEGORY && engine->classes.bucket_rule))
        return false;
    return leaf_item(engine, subject->by, bucket) == subject->entry.id;
}

static int64_t self_weight(const struct engine *engine, const struct subject *subject,
                           const struct selection_side *side)
{
    const uint32_t *item_of = engine->tree.item_of;
    size_t count = engine->profile->buckets.len;
    int64_t sum = 0;

    if (names_of(engine, subject->by) == engine->tree.names) {
        for (size_t i = 0; i < count; i++)
            if (item_of[i] == subject->entry.id)
                sum += selection_weight(side, i, FOR_SELF);
        return sum;
    }
    for (size_t i = 0; i < count; i++)
        if (subject_has_leaf(engine, subject, i))
            sum += selection_weight(side, i, FOR_SELF);
    return sum;
}

static void weigh(const struct engine *engine, struct subject *subject)
{
    for (int s = 0; s < engine->selection.side_count; s++) {
        const struct selection_side *side = &engine->selection.sides[s];

        subject->entry.self[s] = self_weight(engine, subject, side);
        subject->entry.total[s] = calltree_sum(&engine->tree, subject->items, side->total);
    }
    entry_scale_base(&subject->entry, &engine->selection, FOR_SELF);
}

void subject_of_entry(const struct engine *engine, enum grouping by, struct entry entry,
                      struct subject *subject)
{
    const struct frame_names *names = names_of(engine, by), *shown = engine->tree.names;
    uint32_t item = entry.id;
    uint8_t *items = memset(mem_resize(subject->items, shown->items.len, 1), 0, shown->items.len);
    *subject = (struct subject){by, by == BY_MODULE || by == BY_CATEGORY,
                                names->items.at[item].name, entry, items};
    if (names == shown)
        items[item] = true;
    for (uint32_t i = 0; names != shown && i <= no_stack_frame(engine->profile); i++)
        items[shown->of_frame[i]] |= names->of_frame[i] == item;
}

bool subject_of(struct engine *engine, enum grouping by, uint32_t item, struct subject *subject,
                struct error *err)
{
    if (!engine_names(engine, by, engine->query.raw, err))
        return false;
    subject_of_entry(engine, by, (struct entry){.id = item}, subject);
    weigh(engine, subject);
    return true;
}

/* ---- Finding it by name ---- */

/* How hot each name is, as an array to free: by self, and then by total. */
static struct entry *heat_of(const struct engine *engine, enum grouping by)
{
    if (names_of(engine, by) == engine->tree.names)
        return flat_weights(engine);

    struct entry *heat = NEW_ARRAY(struct entry, names_of(engine, by)->items.len);
    for (int s = 0; s < engine->selection.side_count; s++)
        for (size_t i = 0; i < engine->profile->buckets.len; i++)
            heat[leaf_item(engine, by, i)].self[s] +=
                selection_weight(&engine->selection.sides[s], i, FOR_SELF);
    return heat;
}

static bool is_hotter(const struct entry *a, const struct entry *b)
{
    for (int s = 0; s < SIDE_COUNT; s++) {
        if (a->self[s] != b->self[s])
            return a->self[s] > b->self[s];
        if (a->total[s] != b->total[s])
            return a->total[s] > b->total[s];
    }
    return false;
}

static uint32_t hottest(const struct engine *engine, enum grouping by, const uint8_t *candidates)
{
    const struct frame_names *names = names_of(engine, by);
    const char *module = engine->query.symbol ? engine->query.module : NULL;
    struct entry *heat = NULL;
    uint32_t best = NO_ID;

    for (uint32_t i = 0; i < names->items.len; i++) {
        const struct item *item = &names->items.at[i];

        if (!candidates[i] || i == ITEM_NO_MAIN_FRAME || i == ITEM_NO_CALLER ||
            (module && !span_equal_nocase(span_of(module), span_of(profile_module_name(
                                                               engine->profile, item->module)))))
            continue;
        if (best != NO_ID && !heat)
            heat = heat_of(engine, by);
        if (best == NO_ID || is_hotter(&heat[i], &heat[best]) ||
            (!is_hotter(&heat[best], &heat[i]) &&
             strcmp(item->name, names->items.at[best].name) < 0))
            best = i;
    }
    free(heat);
    return best;
}

/* The item, or NO_ID with the error set. */
static uint32_t find_item(struct engine *engine, enum grouping by, const char *name,
                          struct error *err)
{
    const struct frame_names *names = engine_names(engine, by, engine->query.raw, err);

    if (!names)
        return NO_ID;
    uint8_t *candidates = NEW_ARRAY(uint8_t, names->items.len);
    for (size_t i = 0; i < names->items.len; i++)
        candidates[i] = !name || strcmp(names->items.at[i].name, name) == 0 ||
                        strcmp(names->items.at[i].bare_name, name) == 0;
    uint32_t item = hottest(engine, by, candidates);
    free(candidates);

    if (item == NO_ID && name && selector_check(name, err)) {
        candidates = selector_match_items(engine, names, name, engine->query.raw, err);
        if (!candidates)
            return NO_ID;
        item = hottest(engine, by, candidates);
        free(candidates);
    }
    if (item == NO_ID)
        error_set(err, ERROR_INPUT, "no %s is named or matches '%s'%s",
                  by == BY_CATEGORY ? "category" : grouping_names[by], name,
                  name && strstr(name, "!+0x") ? "; an offset needs --by address" : "");
    return item;
}

/* It is blocked if all its own samples are, or, having none, all that pass through it. */
static bool is_blocked(const struct engine *engine, const struct subject *subject)
{
    const struct selection_side *side = &engine->selection.sides[SIDE_CURRENT];

    if (subject->entry.self[SIDE_CURRENT] || subject->entry.self[SIDE_BASE])
        return false;
    for (size_t i = 0; i < engine->profile->buckets.len; i++)
        if (side->uses[i] && !(side->uses[i] & COUNTED) && side->weight[i] &&
            subject_has_leaf(engine, subject, i))
            return true;
    return entry_is_empty(&subject->entry);
}

bool subject_run(struct engine *engine, const struct query *query, struct subject *subject,
                 struct error *err)
{
    enum grouping by = query->symbol     ? query->by
                       : query->category ? BY_CATEGORY
                       : query->module   ? BY_MODULE
                                         : query->by;
    const char *name = query->symbol     ? query->symbol
                       : query->category ? query->category
                                         : query->module;
    struct query with_blocked = *query;

    if (!engine_run(engine, query, err))
        return false;
    uint32_t item = find_item(engine, by, name, err);
    if (item == NO_ID || !subject_of(engine, by, item, subject, err))
        return false;
    if (!query->exclude_blocked || !is_blocked(engine, subject))
        return true;

    with_blocked.exclude_blocked = false;
    if (!engine_run(engine, &with_blocked, err) || !subject_of(engine, by, item, subject, err))
        return false;
    subject->shown_blocked = !entry_is_empty(&subject->entry);
    return subject->shown_blocked || engine_run(engine, query, err);
}
