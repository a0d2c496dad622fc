#include "engine/match.h"

#include "base/pattern.h"
#include "query/selector.h"

/* Which of an item's names a pattern is put to. */
struct reach {
    bool first_names; /* in place of those that the user gave */
    bool aliases;
};

static const struct reach of_query = {.aliases = true};

static const struct frame_names *functions_of(const struct frame_names *names)
{
    return names->functions ? names->functions : names;
}

/* Takes `marks`, which are of the functions that the items belong to. */
static void mark_items(const struct frame_names *names, uint8_t *marks, uint8_t *matches)
{
    const struct frame_names *functions = functions_of(names);

    if (memchr(marks, true, functions->items.len))
        for (size_t i = FIRST_NAMED_ITEM; i < names->items.len; i++)
            matches[i] |= marks[functions->of_frame[names->items.at[i].frame]];
    free(marks);
}

/* An alias is not on the screen, so it must not match by chance, as f.cold would "old". */
static bool match_aliases(const struct frame_names *names, struct pattern *pattern,
                          uint8_t *matches, struct error *err)
{
    const struct frame_names *functions = functions_of(names);
    uint8_t *marks = NEW_ARRAY(uint8_t, functions->items.len);
    enum match match = MATCH_NO;

    for (size_t i = 0; match != MATCH_FAILED && i < functions->aliases.len; i++) {
        const struct alias *alias = &functions->aliases.at[i];

        match = pattern_match(pattern, alias->text, err);
        marks[alias->item] |= match == MATCH_YES &&
                              (alias->is_searched || pattern_matches_words(pattern, alias->text));
    }
    mark_items(names, marks, matches);
    return match != MATCH_FAILED;
}

/* MODULE!sub_ADDRESS is still that function once it has a symbol; so is an offset within it. */
static void mark_by_address(const struct profile *p, const struct frame_names *functions,
                            const char *name, uint8_t *marks)
{
    struct span module, place;
    uint64_t address;

    if (!span_split_last(span_of(name), '!', &module, &place))
        return;
    bool is_start = span_strip_prefix(&place, "sub_");
    if ((!is_start && !span_strip_prefix(&place, "+")) || !span_to_hex(place, &address))
        return;
    for (uint32_t i = 0; i < p->frames.len; i++) {
        const struct frame *frame = &p->frames.at[i];
        const struct function *function = &p->functions.at[frame->function];

        if (function->is_symbol && function->start &&
            address == (is_start ? function->start : p->locations.at[frame->location].offset) &&
            span_is(module, profile_module_name(p, function->module)))
            marks[functions->of_frame[i]] = !functions->items.at[functions->of_frame[i]].merges;
    }
}

void match_exactly(const struct profile *p, const struct frame_names *names, const char *name,
                   uint8_t *matches)
{
    const struct frame_names *functions = functions_of(names);
    uint8_t *marks = NEW_ARRAY(uint8_t, functions->items.len);

    for (size_t i = 0; i < functions->aliases.len; i++)
        marks[functions->aliases.at[i].item] |= strcmp(functions->aliases.at[i].text, name) == 0;
    for (size_t i = 0; i < functions->items.len; i++)
        if (functions->items.at[i].first)
            marks[i] |= strcmp(functions->items.at[i].first->name, name) == 0;
    if (functions->is_by_function)
        mark_by_address(p, functions, name, marks);
    mark_items(names, marks, matches);
}

static uint8_t *match_names(struct catalog *catalog, const struct frame_names *names,
                            const char *text, struct reach reach, struct error *err)
{
    enum { BATCH = 256 }; /* a slow pattern must still give way to a key */
    struct pattern *pattern = pattern_compile_until(text, catalog->classes.deadline, err);
    size_t count = names->items.len;
    uint8_t *matches = NEW_ARRAY(uint8_t, count);
    bool ok = pattern != NULL;
    struct buf literal = {0}; /* the one way to pick among functions of one name */
    bool is_literal = pattern_unquote(
        &literal, text + (span_starts(span_of(text), "(?-i)") ? strlen("(?-i)") : 0));

    for (size_t i = 0; ok && i < count; i++) {
        const struct item *item =
            reach.first_names ? item_first(&names->items.at[i]) : &names->items.at[i];
        enum match match = item_is_placeholder((uint32_t)i)
                               ? MATCH_NO
                               : pattern_match(pattern, item->bare_name, err);

        matches[i] = match == MATCH_YES ||
                     (item->name != item->bare_name && span_is(buf_span(&literal), item->name));
        ok = match != MATCH_FAILED &&
             (i % BATCH != BATCH - 1 ||
              progress_report(catalog->progress, "matching", i, count, err));
    }
    /* What picks one row must not pick others. */
    if (ok && reach.aliases && !(is_literal && memchr(matches, true, count))) {
        ok = match_aliases(names, pattern, matches, err);
        if (is_literal && !strstr(text, "0x"))
            match_exactly(catalog->profile, names, buf_text(&literal), matches);
    }
    buf_free(&literal);
    pattern_free(pattern);
    if (ok)
        return matches;
    free(matches);
    return NULL;
}

static bool mark_by(struct catalog *catalog, const struct frame_names *names, const char *text,
                    struct reach reach, uint8_t *marks, uint8_t value, struct error *err)
{
    uint8_t *matches = names ? match_names(catalog, names, text, reach, err) : NULL;

    if (!matches)
        return false;
    for (uint32_t i = 0; i <= no_stack_frame(catalog->profile); i++)
        marks[i] = matches[names->of_frame[i]] ? value : marks[i];
    free(matches);
    return true;
}

static bool mark_frames(struct catalog *catalog, const char *selector, bool raw, struct reach reach,
                        uint8_t *marks, uint8_t value, struct error *err)
{
    enum grouping by;
    const char *text = selector_parse(selector, &by);

    /* Merged offsets answer to their own names only when asked, or "add" would match 0xadd4. */
    if (by == BY_FUNCTION && !raw && strstr(text, "0x") &&
        !mark_by(catalog, catalog_names(catalog, by, true, err), text, (struct reach){0}, marks,
                 value, err))
        return false;
    return mark_by(catalog, catalog_names(catalog, by, raw, err), text, reach, marks, value, err);
}

bool match_frames(struct catalog *catalog, const char *selector, bool raw, uint8_t *marks,
                  uint8_t value, struct error *err)
{
    return mark_frames(catalog, selector, raw, of_query, marks, value, err);
}

bool match_for_rule(struct catalog *catalog, const struct rule *rule, const char *selector,
                    uint8_t *marks, uint8_t value, struct error *err)
{
    struct reach reach = {.first_names = true, .aliases = rule->origin != NULL};

    return mark_frames(catalog, selector, false, reach, marks, value, err);
}

uint8_t *match_items(struct catalog *catalog, const struct frame_names *names, const char *selector,
                     bool raw, struct error *err)
{
    if (*selector != '@')
        return match_names(catalog, names, selector, of_query, err);

    uint8_t *frames = catalog_frame_marks(catalog), *matches = NULL;
    if (match_frames(catalog, selector, raw, frames, 1, err)) {
        matches = NEW_ARRAY(uint8_t, names->items.len);
        for (uint32_t i = 0; i <= no_stack_frame(catalog->profile); i++)
            matches[names->of_frame[i]] |= frames[i];
    }
    free(frames);
    return matches;
}
