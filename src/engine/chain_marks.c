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

static bool apply_marks(struct catalog *catalog, const struct query *query, uint8_t *blocked,
                        struct error *err)
{
    enum { MARK_BLOCKED = 1, MARK_RUNNING };
    uint8_t *frames = catalog_frame_marks(catalog);
    bool ok = query->raw || classify_tidying(catalog, err);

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

const uint8_t *chains_blocked(struct catalog *catalog, const struct query *query, struct error *err)
{
    size_t count = catalog->profile->buckets.len;

    if (!classify_blocked(catalog, err))
        return NULL;
    uint8_t *blocked = memcpy(counted_alloc(count, NULL), catalog->classes.blocked, count);
    if ((!query->mark_blocked.len && !query->mark_running.len) ||
        apply_marks(catalog, query, blocked, err))
        return blocked;
    counted_drop(blocked);
    return NULL;
}
