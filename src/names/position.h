/* The place in a source file that ends a name: "app.js:12", or "app.js:12:3" with a column. */
#pragma once

#include "base/span.h"

static inline bool position_strip_number(struct span *text, uint32_t *number)
{
    struct span before = *text;
    uint64_t value;

    while (before.len && char_is_digit(before.at[before.len - 1]))
        before.len--;
    if (!span_to_u64(span_from(*text, before.len), &value) || value > UINT32_MAX ||
        !span_strip_suffix(&before, ":"))
        return false;
    *text = before;
    *number = (uint32_t)value;
    return true;
}

/* Takes the line and any column off the text. Without a line, returns false and sets nothing. */
static inline bool position_strip(struct span *text, uint32_t *line)
{
    if (!position_strip_number(text, line))
        return false;
    position_strip_number(text, line); /* then the first was a column */
    return true;
}
