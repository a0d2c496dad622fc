/* The text of a row of Annotate, in colours, with its names shortened to fit. */
#include <inttypes.h>

#include "base/text.h"
#include "view/annotate_view.h"
#include "view/shorten.h"
#include "view/syntax.h"

enum { CODE_INDENT = 2, LATEST_COMMENT = 40, LEAST_NAME = 12 };

static void draw_name(struct pen *pen, enum role role, const char *name)
{
    struct style before = pen->style;

    if (before.role != ROLE_MATCH)
        pen->style = STYLE(role);
    pen_name(pen, name);
    pen->style = before;
}

/* Only the name itself is shortened. */
static void draw_row_name(struct pen *pen, enum role role, const struct listing_row *row)
{
    int reserved = MIN(pen_measure(pen, row->suffix), pen_room(pen) / 2);

    pen->end -= reserved;
    draw_name(pen, role, row->name);
    pen->end += reserved;
    draw_name(pen, role, row->suffix);
}

/* A run of instructions of one inlined function names it once. */
static void draw_comment(const struct annotate_view *v, size_t index, struct pen *pen)
{
    const struct listing_row *row = annotate_row_at(v, index);
    bool repeats = index > v->list.view.place.top[0] && index != v->list.cursor &&
                   row->inlined_name == row[-1].inlined_name;

    if (row->shows_place)
        pen_printf(pen, ROLE_COMMENT, " ; %s:%" PRIu32, span_basename(span_of(row->file)).at,
                   row->line);
    if (row->inlined_name && repeats) {
        pen_styled(pen, ROLE_COMMENT, pen_room(pen) >= 2 ? " ;" : "");
    } else if (row->inlined_name && pen_room(pen) >= LEAST_NAME) {
        pen_styled(pen, ROLE_COMMENT, is_wide(pen) ? " ; inlined " : " ; ");
        draw_name(pen, ROLE_COMMENT, row->inlined_name);
    }
}

/* A branch's name takes the place of its operand, which the pane still shows. */
static void draw_instruction(const struct annotate_view *v, size_t index, struct pen *pen)
{
    const struct listing_row *row = annotate_row_at(v, index);
    struct span text = span_of(row->text), rest = text;
    int comment_at = pen->x + MIN(pen_room(pen) / 2, LATEST_COMMENT);

    if (row->name && row->flow != FLOW_ON && !span_is(span_word(&rest), "bnd"))
        text = span_between(text.at, span_trim_left(rest).at);
    pen_instruction(pen, text, row->flow == FLOW_ON ? ROLE_PLAIN : ROLE_BRANCH, v->shift);
    if (row->name) {
        pen->x += !span_ends(text, " ");
        draw_row_name(pen, ROLE_SYMBOL, row);
    }
    pen->x = MAX(pen->x, comment_at);
    draw_comment(v, index, pen);
}

static void draw_other(const struct listing_row *row, struct pen *pen, size_t shift)
{
    struct span text = span_of(row->text);

    for (size_t i = 0; i < shift && text.len; i++)
        text_next(&text);
    if (row->kind == ROW_CALLEE)
        pen_text(pen, canvas_glyph(pen->canvas, "  ↳ ", "  -> "));
    pen_clipped(pen, text.at);
    if (row->name)
        draw_row_name(pen, row->kind == ROW_CALLEE ? ROLE_SYMBOL : ROLE_HEADING, row);
}

static enum role role_of(const struct annotate_view *v, size_t index)
{
    const struct listing_row *row = annotate_row_at(v, index);

    if (v->matches && v->matches[index])
        return ROLE_MATCH;
    if (row->kind == ROW_HEADING)
        return ROLE_HEADING;
    return row->kind == ROW_GAP || row->kind == ROW_CALLEE ? ROLE_DIM : ROLE_PLAIN;
}

void annotate_draw_text(const struct annotate_view *v, size_t index, struct pen *pen)
{
    const struct listing_row *row = annotate_row_at(v, index);
    struct span text = span_of(row->text);

    if (v->margins) /* no arrow points to a source line, so it can begin where their tips are */
        pen->x += row->is_subtotal ? -1 : 1;
    else if (row->kind == ROW_CODE && v->line_width)
        pen->x += CODE_INDENT;
    pen->style = STYLE(role_of(v, index));
    if (row->is_subtotal) /* so that it stands out among instructions, without colours too */
        pen->style.attributes = ATTR_BOLD;
    if (row->kind == ROW_SOURCE)
        pen_source(pen, row->is_subtotal ? span_trim_left(text) : text, row->file, v->shift);
    else if (row->kind == ROW_CODE)
        draw_instruction(v, index, pen);
    else
        draw_other(row, pen, v->shift);
}
