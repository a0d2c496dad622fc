#include "engine/chain_marks.h"

#include "base/counted.h"
#include "engine/match.h"

static bool apply_filter(struct catalog *catalog, const char *selector, bool raw, bool keep,
                         uint8_t *passes, struct error *err)
{
    uint8_t *frames = catalog_frame_marks(catalog);
    bool ok = match_frames(catalog, selector, raw, frames, 1, err);

    if (ok) {
        uint8_t *holding = classify_chains(catalog, frames, raw);

        for (size_t i = 0, count = catalog->profile->buckets.len; i < count; i++)
            passes[i] &= holding[i] == keep;
        free(holding);
    }
    free(frames);
    return ok;
}

const uint8_t *chains_passing(struct catalog *catalog, const struct query *query, struct error *err)
{
    size_t count = catalog->profile->buckets.len;
    uint8_t *passes = memset(counted_alloc(count, NULL), 1, count);
    bool ok = query->raw || classify_tidying(catalog, err);

    for (size_t i = 0; ok && i < query->focus.len; i++)
        ok = apply_filter(catalog, query->focus.at[i], query->raw, true, passes, err);
    for (size_t i = 0; ok && i < query->ignore.len; i++)
        ok = apply_filter(catalog, query->ignore.at[i], query->raw, false, passes, err);
    if (ok)
        return passes;
    counted_drop(passes);
    return NULL;
}

enum marking { UNMARKED, MARK_BLOCKED, MARK_RUNNING };

static bool mark_chains(struct catalog *catalog, const struct query *query, uint8_t *blocked,
                        struct error *err)
{
    uint8_t *frames = catalog_frame_marks(catalog);
    bool ok = true;

    for (size_t i = 0; ok && i < query->mark_blocked.len; i++)
        ok =
            match_frames(catalog, query->mark_blocked.at[i], query->raw, frames, MARK_BLOCKED, err);
    for (size_t i = 0; ok && i < query->mark_running.len; i++)
        ok =
            match_frames(catalog, query->mark_running.at[i], query->raw, frames, MARK_RUNNING, err);

    uint8_t *marks = ok ? classify_chains(catalog, frames, query->raw) : NULL;
    for (size_t i = 0, count = catalog->profile->buckets.len; ok && i < count; i++)
        if (marks[i])
            blocked[i] = marks[i] == MARK_BLOCKED;
    free(marks);
    free(frames);
    return ok;
}

/* Marks the items that have one of these names, in any case. */
static bool mark_named(const struct frame_names *names, struct words wanted, const char *what,
                       uint8_t *items, enum marking mark, struct error *err)
{
    for (size_t w = 0; w < wanted.len; w++) {
        bool found = false;

        for (size_t i = 0; i < names->items.len; i++) {
            if (span_equal_nocase(span_of(names->items.at[i].name), span_of(wanted.at[w]))) {
                items[i] = (uint8_t)mark;
                found = true;
            }
        }
        if (!found)
            return fail(err, "no %s is named '%s'", what, wanted.at[w]);
    }
    return true;
}

static bool mark_leaves(struct catalog *catalog, const struct query *query, enum grouping by,
                        uint8_t *blocked, struct error *err)
{
    const char *what = by == BY_MODULE ? "module" : "category";
    struct words waiting = by == BY_MODULE ? query->blocked_modules : query->blocked_categories;
    struct words running = by == BY_MODULE ? query->running_modules : query->running_categories;

    if (!waiting.len && !running.len)
        return true;
    const struct frame_names *names = catalog_names(catalog, by, query->raw, err);
    if (!names)
        return false;
    uint8_t *items = NEW_ARRAY(uint8_t, names->items.len);
    bool ok = mark_named(names, waiting, what, items, MARK_BLOCKED, err) &&
              mark_named(names, running, what, items, MARK_RUNNING, err);
    for (size_t i = 0; ok && i < catalog->profile->buckets.len; i++) {
        uint32_t leaf = catalog_tidy_leaf(catalog, i, query->raw);
        uint8_t mark =
            items[by == BY_MODULE ? names->of_frame[leaf] : catalog_category(catalog, i, leaf)];

        blocked[i] = mark ? mark == MARK_BLOCKED : blocked[i];
    }
    free(items);
    return ok;
}

const uint8_t *chains_blocked(struct catalog *catalog, const struct query *query, struct error *err)
{
    size_t count = catalog->profile->buckets.len;

    if (!classify_blocked(catalog, err) || !(query->raw || classify_tidying(catalog, err)))
        return NULL;
    uint8_t *blocked = counted_alloc(count, NULL);
    for (size_t i = 0; i < count; i++)
        blocked[i] = catalog->classes.state[i] != RULE_RUNNING;
    if (mark_leaves(catalog, query, BY_CATEGORY, blocked, err) &&
        mark_leaves(catalog, query, BY_MODULE, blocked, err) &&
        (!(query->mark_blocked.len + query->mark_running.len) ||
         mark_chains(catalog, query, blocked, err)))
        return blocked;
    counted_drop(blocked);
    return NULL;
}
