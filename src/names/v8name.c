#include "names/v8name.h"

#include "names/position.h"

static bool strip_kind(struct span *text)
{
    static const char *const kinds[] = {
        "JS:", "LazyCompile:", "InterpretedFunction:", "Function:", "Script:", "Eval:"};

    for (size_t i = 0; text->len && i < ARRAY_LEN(kinds); i++)
        if (text->at[0] == kinds[i][0] && span_strip_prefix(text, kinds[i]))
            /* JS::Call is C++, and Function:.call is Java. */
            return !span_starts(*text, ":") && !span_starts(*text, ".");
    return false;
}

static void strip_tier(struct span *text)
{
    if (text->len && char_is_in(text->at[0], "~^+*")) {
        *text = span_from(*text, 1);
        span_strip_prefix(text, "'"); /* specialised to its context */
    }
}

static bool looks_like_path(struct span word)
{
    return memchr(word.at, '/', word.len) || memchr(word.at, '\\', word.len) ||
           memchr(word.at, ':', word.len) || span_is(word, "native");
}

/*
 * Where the blank between function and script is, or NULL. Both may hold blanks, so the script
 * starts at the first absolute path, or else at the first word that looks like a path, and failing
 * that is the last word, if it has a line.
 */
static const char *find_gap(struct span text, bool has_line)
{
    const char *gap = span_find(text, " /");
    struct span word, rest;

    if (span_starts(text, " "))
        return text.at;
    gap = gap ? gap : span_find(text, " file:");
    if (gap)
        return gap;
    for (; span_split(text, ' ', &word, &rest); text = rest) {
        struct span next = rest;

        gap = rest.at - 1;
        if (looks_like_path(span_field(&next, ' ')))
            return gap;
    }
    return has_line ? gap : NULL;
}

bool v8_name_split(struct span text, struct v8_name *name)
{
    struct span rest = text;
    uint32_t line = 0, column = 0;

    if (!strip_kind(&rest))
        return false;
    strip_tier(&rest);

    struct span placed = rest;
    bool has_line = position_strip_number(&placed, &line);
    uint32_t last = line;
    if (has_line && position_strip_number(&placed, &line))
        column = last;

    const char *gap = find_gap(placed, has_line);
    *name = (struct v8_name){.marked = text, .function = rest, .script = SPAN("")};
    if (gap)
        *name = (struct v8_name){.marked = span_between(text.at, gap),
                                 .function = span_between(rest.at, gap),
                                 .script = span_between(gap + 1, placed.at + placed.len),
                                 .line = line,
                                 .column = column};
    return true;
}
