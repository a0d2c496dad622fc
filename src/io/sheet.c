#include "io/sheet.h"

/* A row between semicolons or tabs may have commas too, so those win a tie. */
struct sheet sheet_open(struct span text, struct arena *arena)
{
    enum { SURVEYED = 16 << 10 };
    static const char separators[] = {',', ';', '\t'};
    struct sheet sheet = {.rest = text, .separator = ',', .next_line = 1, .arena = arena};
    size_t most = 1;

    for (size_t i = 0; i < sizeof separators; i++) {
        size_t lines = 0;

        for (struct span rest = span_head(text, SURVEYED); rest.len;) {
            struct span line = span_trim(span_field(&rest, '\n'));

            lines += memchr(line.at, separators[i], line.len) != NULL;
        }
        if (lines >= most) {
            most = lines;
            sheet.separator = separators[i];
        }
    }
    return sheet;
}

static bool at_cell_end(const struct sheet *s, struct span rest)
{
    return !rest.len || *rest.at == s->separator || *rest.at == '\n' || *rest.at == '\r';
}

/* Ghidra puts a backslash before each comma and quote, where others double the quote. */
static bool take_quoted(struct sheet *s, struct buf *cell)
{
    while (s->rest.len) {
        if (span_starts(s->rest, "\\,") || span_starts(s->rest, "\"\"") ||
            (span_starts(s->rest, "\\\"") && !at_cell_end(s, span_from(s->rest, 2))))
            s->rest = span_from(s->rest, 1);
        else if (span_strip_prefix(&s->rest, "\""))
            return true;
        s->next_line += *s->rest.at == '\n';
        buf_putc(cell, *s->rest.at);
        s->rest = span_from(s->rest, 1);
    }
    return false;
}

/* Whoever types f(int, int) without quotes means one cell. */
static void take_plain(struct sheet *s, struct buf *cell)
{
    for (int depth = 0; !at_cell_end(s, s->rest) || (depth > 0 && span_starts(s->rest, ", "));) {
        depth +=
            (*s->rest.at == '(' || *s->rest.at == '<') - (*s->rest.at == ')' || *s->rest.at == '>');
        buf_putc(cell, *s->rest.at);
        s->rest = span_from(s->rest, 1);
    }
}

static bool looks_like_formula(const char *text, char separator)
{
    return strspn(text + strspn(text, " "), separator == '\t' ? "=+-@\"" : "=+-@");
}

bool sheet_row(struct sheet *s, struct error *err)
{
    struct buf cell = {0};
    bool is_closed = true;

    s->line = s->next_line++;
    s->cells.len = 0;
    do {
        buf_clear(&cell);
        while (span_strip_prefix(&s->rest, " "))
            continue;
        is_closed = !span_strip_prefix(&s->rest, "\"") || take_quoted(s, &cell);
        take_plain(s, &cell);

        const char *text = arena_copy(s->arena, span_trim(buf_span(&cell)));
        vec_push(&s->cells, text + (*text == '\'' && looks_like_formula(text + 1, s->separator)));
    } while (span_strip_prefix(&s->rest, (char[]){s->separator, '\0'}));
    span_strip_prefix(&s->rest, "\r");
    span_strip_prefix(&s->rest, "\n");
    s->cells.len -= s->cells.len == 1 && !*s->cells.at[0];
    buf_free(&cell);
    return is_closed || fail(err, "a quote is opened and never closed");
}

/*
 * A spreadsheet would run a name such as =cmd() or +[Class method] as a formula. In TSV, which has
 * no quoting, it would also take the quotes off "=cmd()".
 */
void sheet_quote(struct buf *out, const char *escaped, char separator)
{
    bool quoted = separator != '\t' && strpbrk(escaped, ",\";");

    buf_puts(out, quoted ? "\"" : "");
    if (looks_like_formula(escaped, separator))
        buf_putc(out, '\'');
    for (const char *c = escaped; *c; c++)
        buf_add(out, quoted && *c == '"' ? SPAN("\"\"") : (struct span){c, 1});
    buf_puts(out, quoted ? "\"" : "");
}
