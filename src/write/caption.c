#include "write/caption.h"

#include "base/text.h"
#include "query/entry.h"

#define ELLIPSIS "\xe2\x80\xa6"

static void add_clause(struct buf *out, struct buf *clause)
{
    if (clause->len)
        buf_printf(out, ", %s", clause->at);
    buf_clear(clause);
}

void caption_run(struct buf *out, const struct engine *engine)
{
    struct buf clause = {0};

    describe_files(out, engine->profile);
    buf_puts(out, ": ");
    describe_weight(out, engine);
    describe_blocked(&clause, engine);
    add_clause(out, &clause);
    describe_coverage(&clause, engine);
    add_clause(out, &clause);
    describe_filters(&clause, &engine->query, ", ");
    add_clause(out, &clause);
    buf_free(&clause);
}

void caption_weights(struct buf *out, const struct engine *engine,
                     const int64_t weights[SIDE_COUNT], int role)
{
    for (int s = 0; s < engine->selection.side_count; s++)
        buf_printf(out, "%s%s (%s)", s == SIDE_BASE ? ", base " : "",
                   describe_amount(engine, weights[s]).text,
                   human_share(weights[s], describe_whole(engine, s, role)).text);
    if (selection_compares(&engine->selection))
        buf_printf(out, ", change %s", describe_change(engine, weight_change(weights)).text);
}

void caption_escape(struct buf *out, struct span text)
{
    while (text.len) {
        const char *start = text.at;
        uint32_t code = text_next(&text);

        (code == 0xfffe || code == 0xffff ? text_escape_ascii
                                          : text_escape)(out, span_between(start, text.at));
    }
}

void caption_cut(struct buf *out, struct span name, size_t most)
{
    size_t len = MIN(name.len, most);

    while (len && len < name.len && (name.at[len] & 0xc0) == 0x80) /* inside a character */
        len--;
    buf_add(out, span_head(name, len));
    buf_puts(out, len < name.len ? ELLIPSIS : "");
}

/* Replaces what lies between two brackets, where they follow a word and are closed. */
static void elide_between(struct buf *name, char open, char close)
{
    struct buf shorter = {0};
    size_t depth = 0, opened = 0;

    for (size_t i = 0; i < name->len; i++) {
        char c = name->at[i];

        if (depth == 0)
            buf_putc(&shorter, c);
        if (c == open && (depth || (i && !strchr(" .:<", name->at[i - 1])))) {
            opened = depth++ ? opened : i;
        } else if (c == close && depth && --depth == 0) {
            buf_printf(&shorter, "%s%c", i > opened + 1 ? ELLIPSIS : "", close);
        }
    }
    if (depth)
        buf_add(&shorter, span_from(buf_span(name), opened + 1));
    buf_free(name);
    *name = shorter;
}

/* The longest tail that fits and starts after a scope, folder or package; or else the shortest. */
static struct span without_scopes(struct span name, size_t most)
{
    struct span tail = name;

    for (size_t i = 1; i + 1 < name.len && tail.len > most; i++)
        if (name.at[i] == '/' || name.at[i] == '.' || (name.at[i] == ':' && name.at[i - 1] == ':'))
            tail = span_from(name, i + 1);
    return tail;
}

void caption_short(struct buf *out, const char *name, size_t most)
{
    struct buf shorter = {0};

    buf_puts(&shorter, name);
    if (shorter.len > most)
        elide_between(&shorter, '<', '>');
    if (shorter.len > most)
        elide_between(&shorter, '(', ')');

    struct span tail = without_scopes(buf_span(&shorter), most);
    buf_puts(out, tail.len < shorter.len ? ELLIPSIS : "");
    caption_cut(out, tail, most);
    buf_free(&shorter);
}
