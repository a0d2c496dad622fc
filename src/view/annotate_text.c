/* The text of a row of Annotate, in colours, with its names shortened to fit. */
#include <inttypes.h>

#include "base/text.h"
#include "view/annotate_view.h"
#include "view/name_pieces.h"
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

void annotate_draw_name(struct pen *pen, enum role role, const char *name, const char *suffix)
{
    int reserved = MIN(pen_measure(pen, suffix), pen_room(pen) / 2);

    pen->end -= reserved;
    draw_name(pen, role, name);
    pen->end += reserved;
    draw_name(pen, role, suffix);
}

bool annotate_draw_whole(struct pen *pen, enum role role, const char *format, ...)
{
    struct buf text = {0};
    va_list args;

    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);

    bool fits = pen_measure(pen, buf_text(&text)) <= pen_room(pen);
    pen_styled(pen, role, fits ? buf_text(&text) : "");
    buf_free(&text);
    return fits;
}

/* An inlined function has its whole name where that is new and fits, and else its own word. */
static void draw_comment(const struct annotate_view *v, size_t index, struct pen *pen)
{
    const struct listing_row *row = annotate_row_at(v, index);
    const char *opening = is_wide(pen) ? " ; inlined " : " ; ";
    bool repeats = index > v->list.view.place.top[0] && row->inlined_name == row[-1].inlined_name;

    if (row->shows_place)
        annotate_draw_whole(pen, ROLE_COMMENT, " ; %s:%" PRIu32,
                            span_basename(span_of(row->file)).at, row->line);
    if (!row->inlined_name ||
        (!repeats && annotate_draw_whole(pen, ROLE_COMMENT, "%s%s", opening, row->inlined_name)))
        return;

    piece_vec pieces = name_pieces(row->inlined_name);
    struct span word = name_own_word(pieces);
    if (word.len)
        annotate_draw_whole(pen, ROLE_COMMENT, "%s%.*s", opening, (int)word.len, word.at);
    vec_free(&pieces);
}

/* Without the words and blanks that an instruction can be read without. */
static void tighten(struct buf *out, struct span text)
{
    buf_add(out, span_word(&text));
    buf_putc(out, ' ');
    for (text = span_trim_left(text); text.len;) {
        if (span_starts(text, " + ") || span_starts(text, " - ")) {
            buf_putc(out, text.at[1]);
            text = span_from(text, 3);
        } else if (!span_strip_prefix(&text, " ptr")) {
            buf_putc(out, *text.at);
            text = span_from(text, 1);
        }
    }
}

/* A branch's name takes the place of its operand, which the pane still shows. */
static void draw_instruction(const struct annotate_view *v, size_t index, struct pen *pen)
{
    const struct listing_row *row = annotate_row_at(v, index);
    struct span text = span_of(row->text), rest = text;
    int comment_at = pen->x + MIN(pen_room(pen) / 2, LATEST_COMMENT);
    bool is_replaced = row->name && row->flow != FLOW_ON && !span_is(span_word(&rest), "bnd");
    int following = row->name || row->operand ? LEAST_NAME : 0;
    struct buf tight = {0};

    if (is_replaced) {
        text = span_between(text.at, span_trim_left(rest).at);
    } else if ((int)text.len + following > pen_room(pen)) {
        tighten(&tight, text);
        text = buf_span(&tight);
    }
    pen_instruction(pen, text, row->flow == FLOW_ON ? ROLE_PLAIN : ROLE_BRANCH, v->shift);
    if (row->operand && !row->name)
        annotate_draw_whole(pen, ROLE_COMMENT, " # 0x%" PRIx64, row->operand);
    if (row->name && pen_room(pen) > 0) {
        pen->x += !span_ends(text, " ");
        annotate_draw_name(pen, ROLE_SYMBOL, row->name, row->suffix);
    }
    pen->x = MAX(pen->x, comment_at);
    draw_comment(v, index, pen);
    buf_free(&tight);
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
        annotate_draw_name(pen, row->kind == ROW_CALLEE ? ROLE_SYMBOL : ROLE_HEADING, row->name,
                           row->suffix);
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
