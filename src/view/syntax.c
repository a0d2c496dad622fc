#include "view/syntax.h"

#include "base/text.h"

static const char KEYWORDS[] =
    " and as async auto await bool break case catch char class const constexpr continue def"
    " default defer delete do double elif else enum except extern false finally float fn for func"
    " function go goto if impl import in inline int interface lambda let long loop match mut"
    " namespace new not nullptr or private pub public raise return self short sizeof static"
    " struct switch template this throw true try typedef typename union unsafe unsigned using var"
    " virtual void volatile while with yield ";
static const char OPERAND_SIZES[] =
    " byte word dword qword tbyte xword xmmword ymmword zmmword ptr ";
static const char HASH_COMMENTED[] = " py pyx rb sh pl r jl ex exs nim tcl ";

struct token {
    size_t len;
    enum role role;
};

static bool is_among(struct span word, const char *list)
{
    for (struct span rest = span_of(list); word.len && rest.len;)
        if (span_equal(span_word(&rest), word))
            return true;
    return false;
}

static bool is_in_word(char c)
{
    return char_is_digit(c) || c == '_' || ((c | ' ') >= 'a' && (c | ' ') <= 'z') ||
           (uint8_t)c > 0x7f;
}

/* A number, a word, or else one character. */
static struct token next_word(struct span text, const char *list, enum role listed)
{
    bool is_number = char_is_digit(text.at[0]);
    size_t len = 0;

    while (len < text.len && (is_in_word(text.at[len]) || (is_number && text.at[len] == '.')))
        len++;
    return (struct token){MAX(len, 1), is_number                              ? ROLE_LITERAL
                                       : is_among(span_head(text, len), list) ? listed
                                                                              : ROLE_PLAIN};
}

/* 0 if the quote is not closed; or if it only seems to be, as with two of Rust's lifetimes. */
static size_t quoted_len(struct span text, bool has_lifetimes)
{
    for (size_t len = 1; len < text.len; len += text.at[len] == '\\' ? 2 : 1)
        if (text.at[len] == text.at[0])
            return has_lifetimes && text.at[0] == '\'' && len > 3 ? 0 : len + 1;
    return 0;
}

static struct token next_of_source(struct span text, struct span extension)
{
    size_t quoted =
        text.at[0] == '"' || text.at[0] == '\'' ? quoted_len(text, span_is(extension, "rs")) : 0;

    if (quoted)
        return (struct token){quoted, ROLE_LITERAL};
    if ((text.at[0] == '#' || span_starts(text, "//")) &&
        (text.at[0] == '#') == is_among(extension, HASH_COMMENTED))
        return (struct token){text.len, ROLE_COMMENT};
    if (span_starts(text, "/*")) {
        const char *end = span_find(span_from(text, 2), "*/");

        return (struct token){end ? (size_t)(end + 2 - text.at) : text.len, ROLE_COMMENT};
    }
    return next_word(text, KEYWORDS, ROLE_KEYWORD);
}

/* How much of a line ends, or goes on with, a comment that began above it. */
static size_t continued_comment(struct span text)
{
    const char *end = span_find(text, "*/");
    struct span before = end ? span_between(text.at, end) : text, rest = text;

    if (end && !span_find(before, "/*") && !span_find(before, "//"))
        return before.len + 2;
    return span_is(span_word(&rest), "*") ? text.len : 0;
}

/* Takes the token off the text, which becomes empty once the pen is full. */
static void put(struct pen *pen, struct span *text, struct token token, size_t *shift)
{
    struct span shown = span_head(*text, token.len);
    struct style before = pen->style;

    *text = span_from(*text, token.len);
    for (; *shift && shown.len; --*shift)
        text_next(&shown);
    if (before.role != ROLE_MATCH && token.role != ROLE_PLAIN)
        pen->style.role = (uint8_t)token.role;
    if (pen_span(pen, shown) < shown.len) {
        pen->x -= pen->x == pen->end;
        pen_text(pen, canvas_glyph(pen->canvas, "…", "~"));
        pen->x = pen->end;
        text->len = 0;
    }
    pen->style = before;
}

void pen_source(struct pen *pen, struct span text, const char *file, size_t shift)
{
    struct span extension = {0}, stem;

    span_split_last(span_of(file ? file : ""), '.', &stem, &extension);
    put(pen, &text, (struct token){continued_comment(text), ROLE_COMMENT}, &shift);
    while (text.len)
        put(pen, &text, next_of_source(text, extension), &shift);
}

void pen_instruction(struct pen *pen, struct span text, enum role mnemonic, size_t shift)
{
    struct span operands = text;

    put(pen, &text, (struct token){span_word(&operands).len, mnemonic}, &shift);
    while (text.len)
        put(pen, &text, next_word(text, OPERAND_SIZES, ROLE_DIM), &shift);
}
