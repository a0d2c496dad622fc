/* Draws Annotate. A row is its weights, its line number or address, the margin, and its text. */
#include <inttypes.h>

#include "view/annotate_view.h"
#include "view/detail.h"
#include "view/shorten.h"
#include "view/syntax.h"

enum { SHARE_WIDTH = 6, BAR_WIDTH = 4, MOST_NOTES = 2, NARROW_ADDRESS = 6 };

/* ---- Measuring ---- */

static int digits_of(uint64_t number, unsigned base)
{
    int digits = 1;

    while (number /= base)
        digits++;
    return digits;
}

static void fit_weights(struct annotate_view *v, const int64_t weights[SIDE_COUNT])
{
    const struct answer *answer = v->list.view.answer;

    for (int s = 0; s < answer->selection->side_count; s++)
        v->amount_width =
            MAX(v->amount_width, (int)strlen(describe_amount(answer, weights[s]).text));
    if (answer_compares(answer))
        v->change_width =
            MAX(v->change_width, (int)strlen(describe_change(answer, weight_change(weights)).text));
}

void annotate_measure(struct annotate_view *v)
{
    const struct answer *answer = v->list.view.answer;

    v->amount_width = answer_compares(answer) ? (int)strlen("Total") : 0;
    v->change_width = (int)strlen("Change") + 1;
    v->line_width = v->address_width = 0;
    v->has_code = false;
    v->has_totals = answer->selection->has_totals;
    for (size_t i = 0; i < v->list.count; i++) {
        const struct listing_row *row = annotate_row_at(v, i);

        if (listing_row_is_hot(row)) {
            fit_weights(v, row->self);
            fit_weights(v, row->total);
        }
        if (row->kind == ROW_SOURCE)
            v->line_width = MAX(v->line_width, digits_of(row->line, 10));
        if (row->address != NO_OFFSET)
            v->address_width = MAX(v->address_width, digits_of(row->address, 16));
        v->has_code |= row->kind == ROW_CODE;
        v->has_totals |= row->callee != NO_ID || (row->inlined_name && weighs(row->total));
    }
}

/* Of the cells for self, or those for total. */
static int measure_width(const struct annotate_view *v, const struct pen *pen)
{
    if (answer_compares(v->list.view.answer))
        return (is_wide(pen) ? 2 : 1) * (1 + v->amount_width) + 1 + v->change_width;
    return 1 + SHARE_WIDTH + (is_wide(pen) ? 1 + v->amount_width : 0);
}

static bool has_bar(const struct annotate_view *v, const struct pen *pen)
{
    return is_wide(pen) || !answer_compares(v->list.view.answer);
}

/* The first digits of a long address are the same in every instruction, or nearly. */
static int address_digits(const struct annotate_view *v, const struct pen *pen)
{
    return v->has_code && !is_wide(pen) ? MIN(v->address_width, NARROW_ADDRESS) : v->address_width;
}

/* ---- Above and below the rows ---- */

static enum side own_side(const struct listing_row *row)
{
    return row->absent == 1 << SIDE_CURRENT ? SIDE_BASE : SIDE_CURRENT;
}

/* Both sides of a comparison, twice, take more than a narrow line. */
static void draw_count(const struct answer *answer, struct pen *pen, const char *label,
                       const int64_t weights[SIDE_COUNT], const struct listing_row *row)
{
    if (row && row->absent) {
        pen_printf(pen, ROLE_PLAIN, "%s%s %s   ", own_side(row) == SIDE_BASE ? "base " : "", label,
                   describe_amount(answer, weights[own_side(row)]).text);
        return;
    }
    if (row || !answer_compares(answer) || is_wide(pen)) {
        detail_weight(answer, pen, label, weights);
        return;
    }
    pen_printf(pen, ROLE_PLAIN, "%s ", label);
    pen_styled(pen, change_role(weight_change(weights)),
               describe_change(answer, weight_change(weights)).text);
    pen->x += 3;
}

/* Of a row, or without one of the function. */
static void draw_counts(const struct annotate_view *v, struct pen *pen,
                        const struct listing_row *row)
{
    const struct answer *answer = v->list.view.answer;

    if (!row || row->kind != ROW_CALLEE)
        draw_count(answer, pen, "self", row ? row->self : v->annotation.self, row);
    if (v->has_totals)
        draw_count(answer, pen, answer->selection->has_totals ? "total" : "with inlined",
                   row ? row->total : v->annotation.total, row);
}

/* The name takes the room that the counts leave. */
static void draw_title(const struct annotate_view *v, struct area body)
{
    enum { LEAST_TITLE = 12 };
    const struct annotation *annotation = &v->annotation;
    struct pen pen = area_line(body, 0), name = pen;

    draw_counts(v, &pen, NULL);
    name.end = MAX(name.end - pen.x - 1, MIN(name.end, LEAST_TITLE));
    pen.x = 0;
    pen_repeat(&pen, " ", pen.end);
    name.x = 1;
    name.style = STYLE(ROLE_TITLE);
    pen_name(&name, annotation->name);
    pen.x = name.x + 3;
    draw_counts(v, &pen, NULL);
    if (pen_measure(&pen, annotation->module) <= pen_room(&pen))
        pen_styled(&pen, ROLE_DIM, annotation->module);
}

void annotate_draw(struct view *view, struct area body)
{
    const struct annotate_view *v = (struct annotate_view *)view;
    int line = 1;

    draw_title(v, body);
    for (size_t i = 0; i < MIN(v->annotation.notes.len, MOST_NOTES) && line + 6 < body.height; i++)
        line = area_paragraph(body, line, 1, STYLE(ROLE_WARNING), v->annotation.notes.at[i]);
    line = MIN(line, body.height / 2 + 1);
    list_draw(view, (struct area){body.canvas, body.top + line, body.height - line});
}

static void draw_measure_heading(const struct annotate_view *v, struct pen *pen, bool is_total)
{
    const char *title = !is_total                                    ? "Self"
                        : v->list.view.answer->selection->has_totals ? "Total"
                                                                     : "+Inl.";
    bool compares = answer_compares(v->list.view.answer);
    enum sort_order order = compares   ? is_total ? SORT_TOTAL_CHANGE : SORT_CHANGE
                            : is_total ? SORT_TOTAL
                                       : SORT_SELF;
    struct columns marks = {.order =
                                v->has_totals && is_total == v->by_total ? order : SORT_DEFAULT};

    if (compares && is_wide(pen))
        pen_right(pen, 1 + v->amount_width, ROLE_HEADING, "Base");
    if (compares)
        pen_right(pen, 1 + v->amount_width, ROLE_HEADING, title);
    columns_draw_title(&marks, pen, compares ? 1 + v->change_width : measure_width(v, pen),
                       compares ? "Change" : title, order);
}

/* The source line that the top row is of, if that has scrolled off. Or NO_ID. */
static size_t line_above(const struct annotate_view *v)
{
    size_t top = v->list.view.place.top[0], at = top;

    while (at && annotate_row_at(v, at)->kind != ROW_SOURCE &&
           annotate_row_at(v, at)->kind != ROW_HEADING)
        at--;
    return at < top && annotate_row_at(v, at)->is_subtotal &&
                   annotate_row_at(v, at)->line == annotate_row_at(v, top)->line
               ? at
               : NO_ID;
}

void annotate_draw_heading(struct list *list, int section, struct pen *pen)
{
    const struct annotate_view *v = (struct annotate_view *)list;

    (void)section;
    pen->x += answer_compares(list->view.answer); /* past the marks for more rows */
    draw_measure_heading(v, pen, false);
    if (v->has_totals)
        draw_measure_heading(v, pen, true);
    pen->x += 1 + (has_bar(v, pen) ? BAR_WIDTH + 1 : 0);
    pen_styled(pen, ROLE_HEADING, "Line");
    if (line_above(v) != NO_ID) {
        const struct listing_row *row = annotate_row_at(v, line_above(v));

        pen_printf(pen, ROLE_DIM, " %" PRIu32 "  ", row->line);
        pen->style = STYLE(ROLE_PLAIN);
        pen_source(pen, span_trim_left(span_of(row->text)), row->file, v->shift);
    } else if (!answer_compares(list->view.answer))
        pen_styled(pen, ROLE_DIM, " (shares are of this function)");
}

/* Its names are shortened if it does not fit. */
static void draw_whole_text(const struct listing_row *row, struct pen pen)
{
    const char *name = row->name ? row->name : row->inlined_name;
    struct buf text = {0};

    listing_row_spell(&text, row);
    pen.x = 1;
    pen.style = STYLE(ROLE_TITLE);
    if (name && pen_measure(&pen, buf_text(&text)) > pen_room(&pen)) {
        pen_printf(&pen, ROLE_TITLE, "%s%s", row->text,
                   row->kind != ROW_CODE ? ""
                   : row->name           ? " "
                                         : " ; ");
        annotate_draw_name(&pen, ROLE_TITLE, name, row->suffix);
    } else {
        pen_clipped(&pen, span_trim_left(buf_span(&text)).at);
    }
    buf_free(&text);
}

void annotate_draw_detail(struct view *view, struct area pane)
{
    const struct annotate_view *v = (struct annotate_view *)view;
    const struct listing_row *row = annotate_row_at(v, v->list.cursor);
    uint32_t arrivals = v->margins ? v->margins[v->list.cursor].arrivals : 0;
    struct pen pen = area_line(pane, 1);

    draw_whole_text(row, area_line(pane, 0));
    pen.x = 1;
    if (listing_row_is_hot(row))
        draw_counts(v, &pen, row);
    if (row->line)
        annotate_draw_whole(&pen, ROLE_DIM, "%s:%" PRIu32 "   ",
                            row->file && *row->file ? span_basename(span_of(row->file)).at : "line",
                            row->line);
    if (row->kind == ROW_CODE)
        annotate_draw_whole(&pen, ROLE_DIM, "0x%" PRIx64 "   ", row->address);
    if (arrivals)
        annotate_draw_whole(&pen, ROLE_DIM, "%" PRIu32 " jump%s here", arrivals,
                            arrivals == 1 ? "" : "s");
}

/* ---- A row ---- */

/* What other rows count too, such as a callee, is quiet. */
static enum role heat_role(const struct annotate_view *v, const struct listing_row *row,
                           int64_t weight)
{
    enum { HOT = 20, WARM = 100 }; /* one part in so many */
    const int64_t *whole = v->by_total ? v->annotation.total : v->annotation.self;
    int64_t size = llabs(weight), all = llabs(whole[SIDE_CURRENT]);

    if (row->is_subtotal || row->kind == ROW_CALLEE)
        return ROLE_DIM;
    return size > all / HOT ? ROLE_HOT : size > all / WARM ? ROLE_WARM : ROLE_PLAIN;
}

static void draw_amount(const struct annotate_view *v, const struct listing_row *row,
                        int64_t weight, enum side side, enum role role, struct pen *pen)
{
    pen_right(pen, 1 + v->amount_width, role,
              row->absent & 1 << side ? "-" : describe_amount(v->list.view.answer, weight).text);
}

/* With room for one amount, a row that only the base has shows the base's. */
static void draw_measure(const struct annotate_view *v, const struct listing_row *row,
                         const int64_t weights[SIDE_COUNT], struct pen *line)
{
    const struct answer *answer = v->list.view.answer;
    struct pen pen = pen_take(line, measure_width(v, line));
    bool compares = answer_compares(answer);
    int64_t weight = weights[SIDE_CURRENT], change = weight_change(weights);
    enum role role = heat_role(v, row, compares ? 0 : weight);
    enum side side = is_wide(&pen) ? SIDE_CURRENT : own_side(row);

    if (!weighs(weights))
        return;
    if (!compares)
        pen_right(&pen, 1 + SHARE_WIDTH, role,
                  human_share(weight, llabs(v->annotation.total[SIDE_CURRENT])).text);
    else if (is_wide(&pen))
        draw_amount(v, row, weights[SIDE_BASE], SIDE_BASE, role, &pen);
    if (compares || is_wide(&pen))
        draw_amount(v, row, weights[side], side, role, &pen);
    if (compares)
        pen_right(&pen, 1 + v->change_width, row->absent ? ROLE_DIM : change_role(change),
                  row->absent ? "-" : describe_change(answer, change).text);
}

static void draw_bar(const struct annotate_view *v, size_t index, struct pen *pen)
{
    const struct listing_row *row = annotate_row_at(v, index);
    int64_t heat = annotate_heat(v, index), most = v->hot.len ? annotate_heat(v, v->hot.at[0]) : 0;
    int64_t change = weight_change(v->by_total ? row->total : row->self);

    pen_bar(pen, BAR_WIDTH,
            answer_compares(v->list.view.answer) && !row->absent ? change_role(change)
                                                                 : heat_role(v, row, heat),
            row->is_subtotal || row->kind == ROW_CALLEE ? 0 : (double)heat / (double)MAX(most, 1));
    pen->x++;
}

static void draw_place(const struct annotate_view *v, const struct listing_row *row,
                       struct pen *line)
{
    int digits = address_digits(v, line), width = MAX(v->line_width, digits);
    struct pen pen = pen_take(line, width + (width > 0));

    if (row->kind == ROW_SOURCE)
        pen_printf(&pen, ROLE_DIM, "%*" PRIu32, width, row->line);
    else if (row->address != NO_OFFSET)
        pen_printf(&pen, ROLE_DIM, "%*" PRIx64, width,
                   row->address & UINT64_MAX >> (64 - 4 * digits));
}

void annotate_draw_row(struct list *list, size_t index, struct pen *pen)
{
    const struct annotate_view *v = (struct annotate_view *)list;
    const struct listing_row *row = annotate_row_at(v, index);

    pen->x += answer_compares(list->view.answer);
    draw_measure(v, row, row->self, pen);
    if (v->has_totals)
        draw_measure(v, row, row->total, pen);
    pen->x++;
    if (has_bar(v, pen))
        draw_bar(v, index, pen);
    draw_place(v, row, pen);
    annotate_draw_margin(v, index, pen);
    annotate_draw_text(v, index, pen);
}
