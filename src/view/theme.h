/* Colours by role. The defaults are in data/default.theme, and their syntax in profnavrc(5). */
#pragma once

#include "io/directives.h"

enum { CATEGORY_COLORS = 8, HEAT_LEVELS = 7, CHANGE_LEVELS = 3 };

enum role {
    ROLE_PLAIN,
    ROLE_DIM,
    ROLE_TITLE,
    ROLE_HEADING,
    ROLE_SELECTED,
    ROLE_KEY,
    ROLE_FILTER,
    ROLE_MATCH,
    ROLE_WARNING,
    ROLE_GROWTH,
    ROLE_SHRINKAGE,
    ROLE_INK,       /* text on a filled cell */
    ROLE_NEUTRAL,   /* the fill of what has no category, or did not change */
    ROLE_HIGHLIGHT, /* the fill of what a search matches */
    ROLE_CURSOR,    /* in the heat map, and across the lanes */
    /* In Annotate: */
    ROLE_HOT,
    ROLE_WARM,
    ROLE_KEYWORD,
    ROLE_LITERAL,
    ROLE_COMMENT,
    ROLE_BRANCH,
    ROLE_SYMBOL,
    /* Ranges of roles, numbered from 1 in a theme: */
    ROLE_CATEGORY,
    ROLE_SHADE = ROLE_CATEGORY + CATEGORY_COLORS, /* a second fill for each category */
    ROLE_HEAT = ROLE_SHADE + CATEGORY_COLORS,
    ROLE_GREW = ROLE_HEAT + HEAT_LEVELS,
    ROLE_SHRANK = ROLE_GREW + CHANGE_LEVELS,
    ROLE_COUNT = ROLE_SHRANK + CHANGE_LEVELS,
};

enum attribute {
    ATTR_BOLD = 1 << 0,
    ATTR_DIM = 1 << 1,
    ATTR_UNDERLINE = 1 << 2,
    ATTR_REVERSE = 1 << 3,
};

enum { DEFAULT_COLOR = -1 };

struct look {
    int color, basic_color; /* for terminals with 256 colours, and with 8 */
    uint8_t attributes;
};

struct theme {
    struct look looks[ROLE_COUNT];
};

bool theme_init(struct theme *theme, struct error *err);
/* A directive_handler for `color` lines, whose context is a struct theme. */
bool theme_set(void *context, const struct directive *line, struct error *err);
/* The colour of an item of the names BY_CATEGORY; `shade` asks for its second fill. */
enum role theme_category_role(uint32_t category, bool shade);
