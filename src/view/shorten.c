#include "view/shorten.h"

#include <ctype.h>

#include "base/text.h"

enum { LONGEST_NAME = 8192 };

/* The length of what starts here and only looks like brackets: an operator, or a scope. */
static size_t literal_length(struct span rest)
{
    static const char *const literals[] = {"(anonymous namespace)", "operator()", "->"};

    for (size_t i = 0; i < ARRAY_LEN(literals); i++)
        if (span_starts(rest, literals[i]))
            return strlen(literals[i]);
    return span_starts(rest, "operator") ? 8 + strspn(rest.at + 8, "<>=-") : 0;
}

/* Replaces what is inside each outermost pair of brackets, unless they start a name or scope. */
static void elide(struct buf *name, char open, char close, const char *ellipsis)
{
    struct buf out = {0};
    struct span rest = buf_span(name);
    size_t depth = 0, opened_at = 0;

    while (rest.len) {
        size_t literal = literal_length(rest);
        char c = rest.at[0];

        if (!literal && c == open && depth++ == 0)
            opened_at = out.len;
        if (!literal && c == close && depth && --depth == 0 && opened_at > 0 &&
            out.at[opened_at - 1] != '.' && out.len > opened_at + 2) {
            buf_cut(&out, opened_at + 1);
            buf_puts(&out, ellipsis);
        }
        buf_add(&out, span_head(rest, MAX(literal, 1)));
        rest = span_from(rest, MAX(literal, 1));
    }
    buf_free(name);
    *name = out;
}

/* What follows the first scope or return type, or NULL if there is none. */
static const char *after_first_scope(const char *name)
{
    struct span rest = span_of(name);
    bool has_colons = strstr(name, "::") != NULL;
    size_t depth = 0;

    if (strstr(name, "!+0x"))
        return NULL;
    for (; rest.len > 2; rest = span_from(rest, MAX(literal_length(rest), 1))) {
        if (literal_length(rest))
            continue;
        depth += strchr("<([{", rest.at[0]) != NULL;
        depth -= depth && strchr(">)]}", rest.at[0]);
        if (depth == 0 && span_starts(rest, "::"))
            return rest.at + 2;
        if (depth == 0 && !has_colons && rest.at[0] == ' ')
            break; /* a file and line may follow */
        if (depth == 0 && !has_colons && rest.at > name &&
            rest.at[0] == (strchr(rest.at, '/') ? '/' : '.'))
            return rest.at + 1;
    }
    return NULL;
}

/* f_71000754c8 and demo.exe!+0x1dc4 differ from their neighbours only at the end. */
static bool ends_in_address(const char *name)
{
    enum { LEAST_DIGITS = 6 };
    size_t len = strlen(name), digits = 0, decimals = 0;

    for (; digits < len && isxdigit((uint8_t)name[len - 1 - digits]); digits++)
        decimals += char_is_digit(name[len - 1 - digits]);
    return (digits >= LEAST_DIGITS && decimals > 1) ||
           (digits && span_ends((struct span){name, len - digits}, "0x"));
}

/* The end of the text that fits in `room` cells. */
static const char *tail_of(const struct pen *pen, const char *text, int room)
{
    struct span rest = span_of(text);

    for (int excess = pen_measure(pen, text) - room; rest.len && excess > 0;) {
        const char *start = rest.at;

        text_next(&rest);
        excess -= canvas_measure(pen->canvas, span_between(start, rest.at));
    }
    return rest.at;
}

static bool fits(const struct pen *pen, const char *text, int extra)
{
    return pen_measure(pen, text) + extra <= pen_room(pen);
}

void pen_name(struct pen *pen, const char *name)
{
    const char *ellipsis = canvas_glyph(pen->canvas, "…", "~");
    struct buf shorter = {0};

    if (fits(pen, name, 0) || pen_room(pen) == 0) {
        pen_text(pen, name);
        return;
    }
    buf_add(&shorter, (struct span){name, strnlen(name, LONGEST_NAME)});
    elide(&shorter, '<', '>', ellipsis);
    if (!fits(pen, buf_text(&shorter), 0))
        elide(&shorter, '(', ')', ellipsis);

    const char *shown = buf_text(&shorter), *next;
    for (int dropped = 0; !fits(pen, shown, dropped) && (next = after_first_scope(shown));
         dropped = 1)
        shown = next;
    bool keeps_end = !fits(pen, shown, shown != buf_text(&shorter)) && ends_in_address(shown);
    if (keeps_end)
        shown = tail_of(pen, shown, pen_room(pen) - 1);
    if (keeps_end || (shown != buf_text(&shorter) && pen_room(pen) > 4))
        pen_text(pen, ellipsis);
    pen_clipped(pen, shown);
    buf_free(&shorter);
}

void pen_name_among(struct pen *pen, const char *name, struct words others)
{
    (void)others;
    pen_name(pen, name);
}
