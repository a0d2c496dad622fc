#include "query/selector.h"

#include "base/pattern.h"
#include "engine/engine.h"
#include "query/options.h"

static const char *grouping_name(enum grouping by)
{
    return by == BY_CATEGORY ? "category" : grouping_names[by];
}

const char *selector_parse(const char *selector, enum grouping *by)
{
    *by = BY_FUNCTION;
    if (*selector != '@')
        return selector;
    for (*by = BY_FUNCTION; *by <= BY_CATEGORY; ++*by) {
        struct span rest = span_of(selector + 1);

        if (span_strip_prefix(&rest, grouping_name(*by)) && span_strip_prefix(&rest, ":"))
            return rest.at;
    }
    *by = BY_MODULE;
    return selector + 1;
}

void selector_add_prefix(struct buf *out, enum grouping by)
{
    if (by == BY_MODULE)
        buf_putc(out, '@');
    else if (by != BY_FUNCTION && by != BY_OFFSET)
        buf_printf(out, "@%s:", grouping_name(by));
}

bool selector_check(const char *selector, struct error *err)
{
    enum grouping by;
    struct pattern *pattern = pattern_compile(selector_parse(selector, &by), err);
    bool compiles = pattern != NULL;

    pattern_free(pattern);
    return compiles;
}

static uint8_t *match_names(struct engine *engine, const struct frame_names *names,
                            const char *text, struct error *err)
{
    enum { BATCH = 256 }; /* a slow pattern must still give way to a key */
    struct pattern *pattern = pattern_compile_until(text, engine->classes.deadline, err);
    size_t count = names->items.len;
    uint8_t *matches = NEW_ARRAY(uint8_t, count);
    bool ok = pattern != NULL;
    struct buf literal = {0}; /* the one way to pick among functions of one name */

    pattern_unquote(&literal, text + (span_starts(span_of(text), "(?-i)") ? strlen("(?-i)") : 0));
    for (size_t i = 0; ok && i < count; i++) {
        const struct item *item = &names->items.at[i];
        enum match match = pattern_match(pattern, item->bare_name, err);

        matches[i] = match == MATCH_YES ||
                     (item->name != item->bare_name && span_is(buf_span(&literal), item->name));
        ok =
            match != MATCH_FAILED && (i % BATCH != BATCH - 1 ||
                                      progress_report(engine->progress, "matching", i, count, err));
    }
    buf_free(&literal);
    pattern_free(pattern);
    if (ok)
        return matches;
    free(matches);
    return NULL;
}

static bool mark_by(struct engine *engine, enum grouping by, bool raw, const char *text,
                    uint8_t *marks, uint8_t value, struct error *err)
{
    const struct frame_names *names = engine_names(engine, by, raw, err);
    uint8_t *matches = names ? match_names(engine, names, text, err) : NULL;

    if (!matches)
        return false;
    for (uint32_t i = 0; i <= no_stack_frame(engine->profile); i++)
        marks[i] = matches[names->of_frame[i]] ? value : marks[i];
    free(matches);
    return true;
}

bool selector_mark_frames(struct engine *engine, const char *selector, bool raw, uint8_t *marks,
                          uint8_t value, struct error *err)
{
    enum grouping by;
    const char *text = selector_parse(selector, &by);

    /* Merged offsets answer to their own names only when asked, or "add" would match 0xadd4. */
    if (by == BY_FUNCTION && !raw && strstr(text, "0x") &&
        !mark_by(engine, BY_OFFSET, raw, text, marks, value, err))
        return false;
    return mark_by(engine, by, raw, text, marks, value, err);
}

uint8_t *selector_match_items(struct engine *engine, const struct frame_names *names,
                              const char *selector, bool raw, struct error *err)
{
    if (*selector != '@')
        return match_names(engine, names, selector, err);

    uint8_t *frames = engine_frame_marks(engine), *matches = NULL;
    if (selector_mark_frames(engine, selector, raw, frames, 1, err)) {
        matches = NEW_ARRAY(uint8_t, names->items.len);
        for (uint32_t i = 0; i <= no_stack_frame(engine->profile); i++)
            matches[names->of_frame[i]] |= frames[i];
    }
    free(frames);
    return matches;
}

uint8_t *selector_match_chains(struct engine *engine, const char *selector, struct error *err)
{
    const struct calltree *tree = &engine->tree;
    uint8_t *items = selector_match_items(engine, tree->names, selector, engine->query.raw, err);

    if (!items)
        return NULL;
    uint8_t *nodes = NEW_ARRAY(uint8_t, tree->count);
    uint8_t *buckets = NEW_ARRAY(uint8_t, engine->profile->buckets.len);
    for (uint32_t node = 1; node < tree->count; node++)
        nodes[node] = nodes[tree->parent[node]] | items[tree->item[node]];
    for (size_t i = 0; i < engine->profile->buckets.len; i++)
        buckets[i] = nodes[tree->node_of[i]];
    free(nodes);
    free(items);
    return buckets;
}
