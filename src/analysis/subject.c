#include "analysis/subject.h"

#include "analysis/flat.h"
#include "engine/edges.h"
#include "engine/match.h"
#include "query/options.h"
#include "query/selector.h"

void subject_free(struct subject *subject)
{
    free(subject->items);
    *subject = (struct subject){0};
}

static const struct frame_names *names_of(const struct answer *answer, enum grouping by)
{
    if (by == answer->query.by)
        return answer->tree->names;
    return by == BY_CATEGORY ? answer->catalog->categories
                             : answer->catalog->names[answer->query.raw][by];
}

static uint32_t leaf_item(const struct answer *answer, enum grouping by, size_t bucket)
{
    return by == BY_CATEGORY ? answer_bucket_category(answer, bucket)
                             : names_of(answer, by)->of_frame[answer->tree->leaf_of[bucket]];
}

bool subject_is_leaf(const struct answer *answer, const struct subject *subject, size_t bucket)
{
    return leaf_item(answer, subject->by, bucket) == subject->entry.id;
}

static int64_t self_weight(const struct answer *answer, const struct subject *subject,
                           enum side side)
{
    int64_t sum = 0;

    if (names_of(answer, subject->by) == answer->tree->names)
        return flat_self(answer, subject->entry.id, side);
    for (size_t i = 0; i < answer->profile->buckets.len; i++)
        if (subject_has_leaf(answer, subject, i))
            sum += selection_weight(&answer->selection->sides[side], i, FOR_SELF);
    return sum;
}

void subject_weigh_total(const struct answer *answer, struct subject *subject)
{
    struct entry sums = {0};

    subject->entry.is_bound = false;
    for (int s = 0; s < answer->selection->side_count && !subject->is_of_samples; s++) {
        const struct selection_side *side = &answer->selection->sides[s];

        sums.total[s] = answer->selection->has_edges
                            ? edges_sum(answer->tree, side, subject->items, &sums.is_bound)
                            : calltree_sum(answer->tree, subject->items, side->total);
        subject->entry.is_bound |= sums.is_bound;
    }
    entry_scale_base(&sums, answer, FOR_SELF);
    memcpy(subject->entry.total, subject->is_of_samples ? subject->entry.self : sums.total,
           sizeof sums.total);
}

static void weigh(const struct answer *answer, struct subject *subject)
{
    for (int s = 0; s < answer->selection->side_count; s++)
        subject->entry.self[s] = self_weight(answer, subject, (enum side)s);
    entry_scale_base(&subject->entry, answer, FOR_SELF);
    subject_weigh_total(answer, subject);
}

static bool is_of_samples(const struct answer *answer, uint32_t category)
{
    const uint32_t *given = answer->catalog->classes.bucket_category;

    for (size_t i = 0; given && i < answer->profile->buckets.len; i++)
        if (given[i] == category)
            return true;
    return false;
}

void subject_of_entry(const struct answer *answer, enum grouping by, struct entry entry,
                      struct subject *subject)
{
    const struct frame_names *names = names_of(answer, by), *shown = answer->tree->names;
    uint32_t item = entry.id;
    uint8_t *items = memset(mem_resize(subject->items, shown->items.len, 1), 0, shown->items.len);
    *subject = (struct subject){.by = by,
                                .is_group = by == BY_MODULE || by == BY_CATEGORY,
                                .is_of_samples = by == BY_CATEGORY && is_of_samples(answer, item),
                                .name = names->items.at[item].name,
                                .entry = entry,
                                .items = items};
    if (names == shown)
        items[item] = true;
    for (uint32_t i = 0; names != shown && i <= no_stack_frame(answer->profile); i++)
        items[shown->of_frame[i]] |= names->of_frame[i] == item;
}

bool subject_of(const struct answer *answer, enum grouping by, uint32_t item,
                struct subject *subject, struct error *err)
{
    if (!catalog_names(answer->catalog, by, answer->query.raw, err))
        return false;
    subject_of_entry(answer, by, (struct entry){.id = item}, subject);
    weigh(answer, subject);
    return true;
}

/* ---- Finding it by name ---- */

/* How hot each name is, as an array to free: by self, and then by total. */
static struct entry *heat_of(const struct answer *answer, enum grouping by)
{
    if (names_of(answer, by) == answer->tree->names)
        return flat_weights(answer);

    struct entry *heat = NEW_ARRAY(struct entry, names_of(answer, by)->items.len);
    for (int s = 0; s < answer->selection->side_count; s++)
        for (size_t i = 0; i < answer->profile->buckets.len; i++)
            heat[leaf_item(answer, by, i)].self[s] +=
                selection_weight(&answer->selection->sides[s], i, FOR_SELF);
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

static bool module_is_called(const struct profile *p, uint32_t module, struct span name)
{
    return span_equal_nocase(name, span_of(profile_module_name(p, module))) ||
           (name.len &&
            span_equal_nocase(name, span_of(profile_text(p, p->modules.at[module].base_name))));
}

static uint32_t hottest(const struct answer *answer, enum grouping by, const uint8_t *candidates)
{
    const struct frame_names *names = names_of(answer, by);
    const char *module = answer->query.symbol ? answer->query.module : NULL;
    struct entry *heat = NULL;
    uint32_t best = NO_ID;

    for (uint32_t i = 0; i < names->items.len; i++) {
        const struct item *item = &names->items.at[i];

        if (!candidates[i] || item_is_placeholder(i) ||
            (module && !module_is_called(answer->profile, item->module, span_of(module))))
            continue;
        if (best != NO_ID && !heat)
            heat = heat_of(answer, by);
        if (best == NO_ID || is_hotter(&heat[i], &heat[best]) ||
            (!is_hotter(&heat[best], &heat[i]) &&
             strcmp(item->name, names->items.at[best].name) < 0))
            best = i;
    }
    free(heat);
    return best;
}

/* The item, or NO_ID with the error set. */
static uint32_t find_item(const struct answer *answer, enum grouping by, const char *name,
                          struct error *err)
{
    const struct frame_names *names = catalog_names(answer->catalog, by, answer->query.raw, err);

    if (!names)
        return NO_ID;
    uint8_t *candidates = NEW_ARRAY(uint8_t, names->items.len);
    for (size_t i = 0; i < names->items.len; i++)
        candidates[i] = !name || strcmp(names->items.at[i].name, name) == 0 ||
                        strcmp(names->items.at[i].bare_name, name) == 0;
    uint32_t item = hottest(answer, by, candidates);
    if (item == NO_ID && name) {
        match_exactly(answer->profile, names, name, candidates);
        item = hottest(answer, by, candidates);
    }
    free(candidates);

    if (item == NO_ID && name && selector_check(name, err)) {
        candidates = match_items(answer->catalog, names, name, answer->query.raw, err);
        if (!candidates)
            return NO_ID;
        item = hottest(answer, by, candidates);
        free(candidates);
    }
    if (item == NO_ID)
        error_set(err, ERROR_INPUT, "no %s is named or matches '%s'%s",
                  by == BY_CATEGORY ? "category" : grouping_names[by], name,
                  name && strstr(name, "!+0x") ? "; an offset needs --by address" : "");
    return item;
}

/* It is blocked if all its own samples are, or, having none, all that pass through it. */
static bool is_blocked(const struct answer *answer, const struct subject *subject)
{
    const struct selection_side *side = &answer->selection->sides[SIDE_CURRENT];

    if (subject->entry.self[SIDE_CURRENT] || subject->entry.self[SIDE_BASE])
        return false;
    for (size_t i = 0; i < answer->profile->buckets.len; i++)
        if (side->uses[i] && !(side->uses[i] & INCLUDED) && side->weight[i] &&
            subject_has_leaf(answer, subject, i))
            return true;
    return entry_is_empty(&subject->entry);
}

/* [libz.so] asks for all the functions that it has been split into, and not for the hottest. */
static bool is_split_library(const struct answer *answer, uint32_t item, const char *symbol)
{
    struct span name = span_of(symbol);

    return strcmp(answer_item(answer, item)->bare_name, symbol) != 0 &&
           span_strip_prefix(&name, "[") && span_strip_suffix(&name, "]") &&
           span_is(name, answer_item_module(answer, item));
}

static bool find_subject(const struct answer *answer, struct subject *subject, struct error *err)
{
    const struct query *query = &answer->query;
    enum grouping by = query->symbol     ? query->by
                       : query->category ? BY_CATEGORY
                       : query->module   ? BY_MODULE
                                         : query->by;
    const char *name = query->symbol     ? query->symbol
                       : query->category ? query->category
                                         : query->module;
    uint32_t item = find_item(answer, by, name, err);

    if (item != NO_ID && query->symbol && is_split_library(answer, item, name)) {
        name = answer_item_module(answer, item);
        item = find_item(answer, by = BY_MODULE, name, err);
    }
    return item != NO_ID && subject_of(answer, by, item, subject, err);
}

const struct answer *subject_ask(struct engine *engine, const struct query *query,
                                 struct subject *subject, struct error *err)
{
    const struct answer *answer = engine_ask(engine, query, err);
    struct query with_blocked = *query;

    if (!answer || !find_subject(answer, subject, err)) {
        counted_drop(answer);
        return NULL;
    }
    if (!query->exclude_blocked || !is_blocked(answer, subject))
        return answer;

    with_blocked.exclude_blocked = false;
    const struct answer *wider = engine_ask(engine, &with_blocked, err);
    if (wider) {
        weigh(wider, subject);
        subject->shown_blocked = !entry_is_empty(&subject->entry);
    }
    bool stays = wider && !subject->shown_blocked;
    counted_drop(stays ? wider : answer);
    return stays ? answer : wider;
}
