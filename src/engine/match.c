#include "engine/match.h"

#include "base/pattern.h"
#include "query/selector.h"

static uint8_t *match_names(struct catalog *catalog, const struct frame_names *names,
                            const char *text, struct error *err)
{
    enum { BATCH = 256 }; /* a slow pattern must still give way to a key */
    struct pattern *pattern = pattern_compile_until(text, catalog->classes.deadline, err);
    size_t count = names->items.len;
    uint8_t *matches = NEW_ARRAY(uint8_t, count);
    bool ok = pattern != NULL;
    struct buf literal = {0}; /* the one way to pick among functions of one name */

    pattern_unquote(&literal, text + (span_starts(span_of(text), "(?-i)") ? strlen("(?-i)") : 0));
    for (size_t i = 0; ok && i < count; i++) {
        const struct item *item = &names->items.at[i];
        enum match match = item_is_placeholder((uint32_t)i)
                               ? MATCH_NO
                               : pattern_match(pattern, item->bare_name, err);

        matches[i] = match == MATCH_YES ||
                     (item->name != item->bare_name && span_is(buf_span(&literal), item->name));
        ok = match != MATCH_FAILED &&
             (i % BATCH != BATCH - 1 ||
              progress_report(catalog->progress, "matching", i, count, err));
    }
    buf_free(&literal);
    pattern_free(pattern);
    if (ok)
        return matches;
    free(matches);
    return NULL;
}

static bool mark_by(struct catalog *catalog, enum grouping by, bool raw, const char *text,
                    uint8_t *marks, uint8_t value, struct error *err)
{
    const struct frame_names *names = catalog_names(catalog, by, raw, err);
    uint8_t *matches = names ? match_names(catalog, names, text, err) : NULL;

    if (!matches)
        return false;
    for (uint32_t i = 0; i <= no_stack_frame(catalog->profile); i++)
        marks[i] = matches[names->of_frame[i]] ? value : marks[i];
    free(matches);
    return true;
}

bool match_frames(struct catalog *catalog, const char *selector, bool raw, uint8_t *marks,
                  uint8_t value, struct error *err)
{
    enum grouping by;
    const char *text = selector_parse(selector, &by);

    /* Merged offsets answer to their own names only when asked, or "add" would match 0xadd4. */
    if (by == BY_FUNCTION && !raw && strstr(text, "0x") &&
        !mark_by(catalog, BY_OFFSET, raw, text, marks, value, err))
        return false;
    return mark_by(catalog, by, raw, text, marks, value, err);
}

uint8_t *match_items(struct catalog *catalog, const struct frame_names *names, const char *selector,
                     bool raw, struct error *err)
{
    if (*selector != '@')
        return match_names(catalog, names, selector, err);

    uint8_t *frames = catalog_frame_marks(catalog), *matches = NULL;
    if (match_frames(catalog, selector, raw, frames, 1, err)) {
        matches = NEW_ARRAY(uint8_t, names->items.len);
        for (uint32_t i = 0; i <= no_stack_frame(catalog->profile); i++)
            matches[names->of_frame[i]] |= frames[i];
    }
    free(frames);
    return matches;
}
