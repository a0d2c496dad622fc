#include "io/json_escape.h"

#include "base/text.h"

/* Takes \uXXXX off the front. */
static bool take_code_unit(struct span *rest, uint32_t *unit)
{
    uint64_t value;

    if (rest->len < 6 || !span_starts(*rest, "\\u") || (rest->at[3] | 0x20) == 'x' ||
        !span_to_hex((struct span){rest->at + 2, 4}, &value))
        return false;
    *unit = (uint32_t)value;
    *rest = span_from(*rest, 6);
    return true;
}

/* Completes a character with the second half of its pair. A lone half is U+FFFD. */
static uint32_t join_surrogates(uint32_t first, struct span *rest)
{
    struct span after = *rest;
    uint32_t second;

    if (first < 0xd800 || first > 0xdfff)
        return first;
    if (first > 0xdbff || !take_code_unit(&after, &second) || second < 0xdc00 || second > 0xdfff)
        return 0xfffd;
    *rest = after;
    return 0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00);
}

static void take_escape(struct buf *out, struct span *rest)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = rest->len > 1 ? memchr(letters, rest->at[1], sizeof letters - 1) : NULL;
    uint32_t unit;
    char bytes[4];

    if (take_code_unit(rest, &unit)) {
        buf_add(out, (struct span){bytes, text_encode(join_surrogates(unit, rest), bytes)});
    } else {
        buf_add(out, letter ? (struct span){&meanings[letter - letters], 1} : SPAN("\\"));
        *rest = span_from(*rest, letter ? 2 : 1);
    }
}

void json_unescape(struct buf *out, struct span rest)
{
    const char *escape;

    buf_clear(out);
    while ((escape = memchr(rest.at, '\\', rest.len))) {
        buf_add(out, span_between(rest.at, escape));
        rest = span_from(rest, (size_t)(escape - rest.at));
        take_escape(out, &rest);
    }
    buf_add(out, rest);
}
