/*
 * Text from a capture goes in code spans. Backslashes would not do: GitHub finds mentions, issue
 * numbers and emoji in the rendered page, where it spares only code.
 */
#include "write/markdown.h"

#define NO_BREAK_SPACE "\u00a0"
#define FIGURE_SPACE "\u2007" /* as wide as a digit, and does not break */
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/*
 * A backtick stands between two spans, as an entity, since parsers limit the length of a span's
 * delimiter. So does a pipe after a backslash, where they disagree on whether the cell ends.
 */
static void add_code(struct buf *out, int indent, struct span text, bool in_cell)
{
    bool is_open = false;
    char last = ' ';

    for (ptrdiff_t i = -indent; i < (ptrdiff_t)text.len; i++) {
        char c = (char)(i < 0 ? ' ' : text.at[i]);
        bool is_entity = c == '`' || (c == '|' && last == '\\');

        if (is_open == is_entity)
            buf_putc(out, '`');
        if (is_entity)
            buf_printf(out, "&#%d;", c);
        else if (c == ' ' && (last == ' ' || !is_open)) /* a plain one would be dropped */
            buf_puts(out, NO_BREAK_SPACE);
        else if (c == '|' && in_cell)
            buf_puts(out, "\\|");
        else
            buf_putc(out, c);
        is_open = !is_entity;
        last = c;
    }
    buf_puts(out, is_open ? "`" : "");
}

/* Whether a word can be neither markup nor a link, such as www.x.com, GH-12 or a commit's id. */
static bool is_plain(struct span word)
{
    enum { SHORTEST_COMMIT_ID = 7 };
    int hex_digits = 0;

    span_strip_suffix(&word, ":");
    for (size_t i = 0; i < word.len; i++) {
        char c = word.at[i];
        bool before_digit = i + 1 < word.len && char_is_digit(word.at[i + 1]);

        hex_digits = strchr("0123456789abcdefABCDEF", c) ? hex_digits + 1 : 0;
        if (hex_digits == SHORTEST_COMMIT_ID ||
            !(strchr(LETTERS "0123456789%'()+,./;=?", c) || c == (before_digit ? '<' : '-')))
            return false;
    }
    return !span_find(word, "www.");
}

/* Notes and headings mix our words with a capture's, so each word is judged by itself. */
static void add_prose(struct buf *out, struct span text, bool in_cell)
{
    bool is_first = true;

    for (struct span word; (word = span_word(&text)).len; is_first = false) {
        bool may_start_block = is_first && !strchr(LETTERS "(", word.at[0]);
        bool has_pause = word.len > 1 && strchr(",;", word.at[word.len - 1]);
        size_t in_code = is_plain(word) && !may_start_block ? 0 : word.len - has_pause;

        buf_puts(out, is_first ? "" : " ");
        add_code(out, 0, span_head(word, in_code), in_cell);
        buf_add(out, (struct span){word.at + in_code, word.len - in_code});
    }
}

/* Keeps the padding between a share and its amount, so that shares line up. */
static void add_figures(struct buf *out, struct span text)
{
    for (size_t i = 0; i < text.len; i++)
        buf_add(out, text.at[i] == ' ' ? SPAN(FIGURE_SPACE) : (struct span){text.at + i, 1});
}

void markdown_note(struct table *t, struct span text)
{
    buf_puts(&t->line, t->in_pipe_table ? "\n" : "");
    t->in_pipe_table = false;
    add_prose(&t->line, text, false);
    buf_puts(&t->line, span_trim(text).len ? "\n\n" : "");
}

void markdown_headings(struct table *t, const struct shown_columns *shown)
{
    markdown_note(t, SPAN(""));
    for (size_t i = 0; i < shown->len; i++) {
        buf_puts(&t->line, "| ");
        add_prose(&t->line, span_of(t->columns[shown->at[i]].heading), true);
        buf_putc(&t->line, ' ');
    }
    buf_puts(&t->line, "|\n");
    for (size_t i = 0; i < shown->len; i++)
        buf_puts(&t->line, t->columns[shown->at[i]].type < COLUMN_TEXT ? "| --: " : "| :-- ");
    buf_puts(&t->line, "|\n");
    t->in_pipe_table = true;
}

void markdown_row(struct table *t, const struct shown_columns *shown)
{
    if (!t->in_pipe_table)
        markdown_headings(t, shown);
    for (size_t i = 0; i < shown->len; i++) {
        enum column_type type = t->columns[shown->at[i]].type;
        struct span cell = buf_span(&t->cells[shown->at[i]]);

        buf_puts(&t->line, "| ");
        if (type < COLUMN_TEXT)
            add_figures(&t->line, span_trim(cell));
        else if (t->has_sentences)
            add_prose(&t->line, cell, true);
        else
            add_code(&t->line, type == COLUMN_NAME ? t->indent : 0, cell, true);
        buf_putc(&t->line, ' ');
    }
    buf_puts(&t->line, "|\n");
}
