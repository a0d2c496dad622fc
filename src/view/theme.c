#include "view/theme.h"

#include "base/embedded.h"
#include "engine/frame_names.h"

static const struct {
    const char *name;
    enum role first;
    uint64_t count; /* 0 for a single role, which has no number */
} uses[] = {
    {.name = "plain", .first = ROLE_PLAIN},
    {.name = "dim", .first = ROLE_DIM},
    {.name = "title", .first = ROLE_TITLE},
    {.name = "heading", .first = ROLE_HEADING},
    {.name = "selected", .first = ROLE_SELECTED},
    {.name = "key", .first = ROLE_KEY},
    {.name = "filter", .first = ROLE_FILTER},
    {.name = "match", .first = ROLE_MATCH},
    {.name = "warning", .first = ROLE_WARNING},
    {.name = "growth", .first = ROLE_GROWTH},
    {.name = "shrinkage", .first = ROLE_SHRINKAGE},
    {.name = "ink", .first = ROLE_INK},
    {.name = "neutral", .first = ROLE_NEUTRAL},
    {.name = "highlight", .first = ROLE_HIGHLIGHT},
    {.name = "cursor", .first = ROLE_CURSOR},
    {.name = "hot", .first = ROLE_HOT},
    {.name = "warm", .first = ROLE_WARM},
    {.name = "keyword", .first = ROLE_KEYWORD},
    {.name = "literal", .first = ROLE_LITERAL},
    {.name = "comment", .first = ROLE_COMMENT},
    {.name = "branch", .first = ROLE_BRANCH},
    {.name = "symbol", .first = ROLE_SYMBOL},
    {.name = "category", .first = ROLE_CATEGORY, .count = CATEGORY_COLORS},
    {.name = "shade", .first = ROLE_SHADE, .count = CATEGORY_COLORS},
    {.name = "heat", .first = ROLE_HEAT, .count = HEAT_LEVELS},
    {.name = "grew", .first = ROLE_GREW, .count = CHANGE_LEVELS},
    {.name = "shrank", .first = ROLE_SHRANK, .count = CHANGE_LEVELS},
};

static struct look *look_named(struct theme *theme, const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(uses); i++) {
        struct span rest = span_of(name);
        uint64_t number = 1;

        if (span_strip_prefix(&rest, uses[i].name) &&
            (uses[i].count ? span_to_u64(rest, &number) && number - 1 < uses[i].count : !rest.len))
            return &theme->looks[uses[i].first + number - 1];
    }
    return NULL;
}

static bool apply_word(struct look *look, const char *word, bool *has_number)
{
    static const char *const colors[] = {"default", "black",   "red",  "green", "yellow",
                                         "blue",    "magenta", "cyan", "white"};
    static const char *const attributes[] = {"bold", "dim", "underline", "reverse"};
    uint64_t number;

    if (span_to_u64(span_of(word), &number) && number < 256) {
        look->color = (int)number;
        return *has_number = true;
    }
    for (int i = 0; i < (int)ARRAY_LEN(colors); i++) {
        if (strcmp(word, colors[i]) == 0) {
            look->basic_color = i + DEFAULT_COLOR;
            look->color = *has_number ? look->color : look->basic_color;
            return true;
        }
    }
    for (size_t i = 0; i < ARRAY_LEN(attributes); i++) {
        if (strcmp(word, attributes[i]) == 0) {
            look->attributes |= (uint8_t)(1U << i);
            return true;
        }
    }
    return false;
}

bool theme_set(void *context, const struct directive *line, struct error *err)
{
    struct look *target = line->count > 2 ? look_named(context, line->words[1]) : NULL;
    struct look look = {DEFAULT_COLOR, DEFAULT_COLOR, 0};
    bool has_number = false;

    if (line->count <= 2)
        return fail(err,
                    "'color' needs a role and its colour, as in: color match 201 magenta bold");
    if (!target)
        return fail(err, "'%s' is no role; profnavrc(5) lists them", line->words[1]);
    for (size_t i = 2; i < line->count; i++)
        if (!apply_word(&look, line->words[i], &has_number))
            return fail(err, "'%s' is no colour (0 to 255, or a name such as red) or attribute",
                        line->words[i]);
    *target = look;
    return true;
}

bool theme_init(struct theme *theme, struct error *err)
{
    struct arena words = {0};
    bool ok =
        directives_parse("default.theme", embedded_default_theme, &words, theme_set, theme, err);

    arena_free(&words);
    return ok;
}

enum role theme_category_role(uint32_t category, bool shade)
{
    enum { RESERVED = 2 }; /* the first rules' categories share their colour with no other */

    if (category < FIRST_NAMED_ITEM)
        return ROLE_NEUTRAL;
    uint32_t index = category - FIRST_NAMED_ITEM;
    if (index >= CATEGORY_COLORS)
        index = RESERVED + (index - RESERVED) % (CATEGORY_COLORS - RESERVED);
    return (shade ? ROLE_SHADE : ROLE_CATEGORY) + index;
}
