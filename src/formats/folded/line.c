#include "formats/folded/line.h"

#include <ctype.h>

#include "formats/text/text_probe.h"

enum decimal_syntax folded_strip_count(struct span *text, struct decimal *count)
{
    size_t start = text->len;

    while (start && !char_is_space(text->at[start - 1]))
        start--;
    if (start == 0)
        return DECIMAL_MALFORMED;
    enum decimal_syntax syntax = decimal_parse(span_from(*text, start), count);
    if (syntax != DECIMAL_MALFORMED)
        *text = span_trim_right(span_head(*text, start));
    return syntax;
}

bool folded_strip_leading_count(struct span *line, struct decimal *count)
{
    struct span rest = *line, frames, number;
    uint64_t unused;

    if (decimal_parse(span_word(&rest), count) != DECIMAL_OK ||
        !span_split_last(rest, ',', &frames, &number) || !span_find(frames, ",") ||
        (number.len && !span_to_u64(number, &unused)))
        return false;
    *line = span_trim_left(rest);
    return true;
}

/* In prose and source code a space follows a semicolon, or nothing does. */
static bool has_separator(struct span stack)
{
    for (size_t i = 1; i + 1 < stack.len; i++)
        if (stack.at[i] == ';' && !char_is_space(stack.at[i + 1]))
            return true;
    return false;
}

static bool has_letter(struct span text)
{
    for (size_t i = 0; i < text.len; i++)
        if (isalpha((uint8_t)text.at[i]) || (uint8_t)text.at[i] >= 0x80)
            return true;
    return false;
}

/* Whether a stack of one frame looks like a function, and not like words or a table's row. */
static bool is_lone_function(struct span stack)
{
    struct decimal number;

    folded_strip_count(&stack, &number);
    return has_letter(stack) && !strchr(":=,|", stack.at[stack.len - 1]) &&
           !span_find(stack, "\t") && !span_find(stack, "; ") &&
           (!span_find(stack, " ") || span_find(stack, "(") || span_find(stack, "::") ||
            span_find(stack, ":*"));
}

enum line_kind {
    LINE_CHAIN,
    LINE_FUNCTION,
    LINE_WORDS, /* and a count: a thread's name, or prose */
    LINE_BAD,
    LINE_KINDS,
};

static enum line_kind kind_of(struct span line)
{
    struct decimal count;

    if (folded_strip_leading_count(&line, &count))
        return LINE_CHAIN;
    if (folded_strip_count(&line, &count) == DECIMAL_MALFORMED)
        return LINE_BAD;
    if (has_separator(line) && !span_ends(line, ","))
        return LINE_CHAIN;
    return span_trim(line).len == 0 || is_lone_function(line) ? LINE_FUNCTION : LINE_WORDS;
}

bool folded_is_comment(struct span line)
{
    line = span_trim_left(line);
    if (!span_strip_prefix(&line, "#"))
        return line.len == 0;
    if (line.len == 0 || char_is_space(line.at[0]) || line.at[0] == '#')
        return true;

    enum line_kind kind = kind_of(line);
    return kind != LINE_CHAIN && kind != LINE_FUNCTION;
}

static bool is_markup(struct span text)
{
    return span_starts(text, "{\"") || span_starts(text, "[{") || span_starts(text, "<?") ||
           span_starts(text, "<!") || span_starts(text, "<svg");
}

enum probe folded_probe(struct span head)
{
    enum { BANNER_LINES = 5, WORDS_PER_STACK = 4 };
    size_t counts[LINE_KINDS] = {0}, banner = 0, stacks = 0;
    bool is_whole = head.len < PROBE_BYTES;

    if (probe_is_binary(head) || is_markup(span_trim_left(head)))
        return PROBE_NO;
    while (head.len) {
        struct span line = span_trim_right(span_field(&head, '\n'));
        enum line_kind kind = kind_of(line);

        if (span_starts(line, "# austin: ")) /* whose full mode has no plain count */
            return PROBE_LIKELY;
        if (folded_is_comment(line))
            continue;
        if (!is_whole && !head.len) /* its count is out of sight */
            counts[LINE_CHAIN] += line.len > PROBE_BYTES / 2 && has_separator(line);
        else if (kind == LINE_BAD && stacks == 0 && banner < BANNER_LINES)
            banner++;
        else
            counts[kind]++;
        stacks = counts[LINE_CHAIN] + counts[LINE_FUNCTION];
    }

    bool fits = counts[LINE_CHAIN]
                    ? stacks >= counts[LINE_BAD] && stacks * WORDS_PER_STACK >= counts[LINE_WORDS]
                    : stacks > 2 * (counts[LINE_BAD] + counts[LINE_WORDS] + banner);
    return fits ? PROBE_MAYBE : PROBE_NO;
}
