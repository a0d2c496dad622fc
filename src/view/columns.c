#include "view/columns.h"

#include <math.h>
#include <stdio.h>

#include "view/shorten.h"

enum { SHARE_WIDTH = 7, NARROW = 64, WIDE = 110, VERY_WIDE = 150, LEAST_NAME = 16 };

static bool compares(const struct columns *c)
{
    return answer_compares(c->answer);
}

/* With the blank before it. */
static int amount_width(const struct columns *c)
{
    const struct selection *selection = c->answer->selection;
    int64_t most =
        MAX(selection->sides[SIDE_CURRENT].all, selection->sides[SIDE_CURRENT].chain_whole);

    if (human_names_unit(selection->metric->unit))
        return (int)strlen(" 1.00 KiB") - (human_unit_nanoseconds(selection->metric->unit) != 0);
    most = MAX(most, compares(c) ? selection->sides[SIDE_BASE].all : 0);
    return 1 + (int)strlen(human_count(most / decimal_power(selection->metric->scale)).text) +
           (selection->metric->scale ? 1 + MIN(selection->metric->scale, 3) : 0);
}

static int bar_width(const struct columns *c, const struct pen *pen)
{
    int width = pen->canvas->width;

    if (c->no_bar)
        return 0;
    if (width >= WIDE)
        return width >= VERY_WIDE ? 20 : 12;
    return width < NARROW || compares(c) || amount_width(c) > 10 ? 0 : 7;
}

static int second_width(const struct columns *c, const struct pen *pen)
{
    if (!c->second || compares(c) || pen->canvas->width < NARROW - 14)
        return 0;
    return MAX(SHARE_WIDTH, (int)strlen(c->second) + 1) +
           (pen->canvas->width >= WIDE ? amount_width(c) + 1 : 0);
}

static int module_width(const struct columns *c, const struct pen *pen)
{
    int width = pen->canvas->width;

    if (!c->has_modules || width < (compares(c) ? WIDE : NARROW + 10))
        return 0;
    return width >= VERY_WIDE ? 26 : width >= WIDE ? 18 : 15;
}

const char *grouping_title(enum grouping by)
{
    static const char *const titles[BY_CHOICES] = {"Function", "Address", "Line",
                                                   "File",     "Module",  "Package"};

    return titles[by];
}

enum role change_role(int64_t change)
{
    return change > 0 ? ROLE_GROWTH : change < 0 ? ROLE_SHRINKAGE : ROLE_DIM;
}

static int64_t bar_weight(const struct columns *c, const int64_t weights[SIDE_COUNT])
{
    return llabs(compares(c) ? weight_change(weights) : weights[SIDE_CURRENT]);
}

void columns_fit(struct columns *c, const int64_t weights[SIDE_COUNT])
{
    c->longest = MAX(c->longest, bar_weight(c, weights));
}

/* ---- Headings ---- */

void columns_draw_title(struct pen *pen, int width, const char *title, bool is_sorted)
{
    struct buf text = {0};

    buf_printf(&text, "%s%s", title, is_sorted ? canvas_glyph(pen->canvas, "▾", "v") : "");
    pen_right(pen, width, ROLE_HEADING, buf_text(&text));
    buf_free(&text);
}

void columns_draw_weight_headings(const struct columns *c, struct pen *pen)
{
    int width = SHARE_WIDTH + amount_width(c), bar = bar_width(c, pen);

    if (compares(c))
        columns_draw_title(pen, width, "Base", c->order == SORT_BASE);
    columns_draw_title(pen, width, c->main, c->order == c->main_order);
    if (compares(c))
        columns_draw_title(pen, width + 2, "Change", c->order >= SORT_CHANGE);
    pen->x += bar + (bar > 0);
    if (second_width(c, pen))
        columns_draw_title(pen, second_width(c, pen), c->second, c->order == c->second_order);
}

void columns_draw_heading(const struct columns *c, struct pen *pen, const char *name)
{
    struct pen module = pen_take_right(pen, module_width(c, pen));

    columns_draw_weight_headings(c, pen);
    pen->x += 2;
    columns_draw_title(pen, 0, name, c->order == SORT_NAME);
    module.x++;
    columns_draw_title(&module, 0, "Module", c->order == SORT_MODULE);
}

/* ---- Rows ---- */

static void draw_weight(const struct columns *c, struct pen *pen, const int64_t *weights, int side)
{
    int64_t whole = describe_whole(c->answer, side, c->main_use);
    enum role role = weights && weights[side] ? ROLE_PLAIN : ROLE_DIM;

    pen_right(pen, SHARE_WIDTH, role, weights ? human_share(weights[side], whole).text : "?");
    pen_right(pen, amount_width(c), role,
              weights ? describe_amount(c->answer, weights[side]).text : "");
}

static double share_of(const struct columns *c, const int64_t *weights, int side)
{
    int64_t whole = describe_whole(c->answer, side, c->main_use);

    return whole ? 100.0 * (double)weights[side] / (double)whole : 0;
}

static void draw_change(const struct columns *c, struct pen *pen, const int64_t *weights)
{
    int64_t change = weights ? weight_change(weights) : 0;
    double points =
        weights ? share_of(c, weights, SIDE_CURRENT) - share_of(c, weights, SIDE_BASE) : 0;
    char text[32];

    /* Points, since a percent sign would read as a share of the base. */
    snprintf(text, sizeof text, fabs(points) < 0.05 ? "%.*fpt" : "%+.*fpt", fabs(points) < 99.95,
             fabs(points) < 0.05 ? 0 : points);
    pen_right(pen, SHARE_WIDTH + 1, ROLE_DIM, weights ? text : "?");
    pen_right(pen, amount_width(c) + 1, change_role(change),
              weights ? describe_change(c->answer, change).text : "");
}

void columns_draw_main(const struct columns *c, struct pen *pen, const int64_t *weights,
                       enum role role)
{
    int bar = bar_width(c, pen);

    if (compares(c))
        draw_weight(c, pen, weights, SIDE_BASE);
    draw_weight(c, pen, weights, SIDE_CURRENT);
    if (compares(c))
        draw_change(c, pen, weights);
    if (bar == 0)
        return;
    pen->x++;
    pen_bar(pen, bar, weights && compares(c) ? change_role(weight_change(weights)) : role,
            weights && c->longest ? (double)bar_weight(c, weights) / (double)c->longest : 0);
}

void columns_draw_second(const struct columns *c, struct pen *pen, int64_t weight, int64_t whole,
                         bool at_least)
{
    int width = second_width(c, pen), amount = pen->canvas->width >= WIDE ? amount_width(c) + 1 : 0;
    const char *bound = at_least ? canvas_glyph(pen->canvas, "≥", ">") : "";
    enum role role = weight && weight != NO_NUMBER ? ROLE_PLAIN : ROLE_DIM;
    struct human share = human_share(weight, whole);
    char text[64];

    if (width == 0)
        return;
    snprintf(text, sizeof text, "%s%s", share.text[0] == '<' ? "" : bound, share.text);
    pen_right(pen, width - amount, role, weight == NO_NUMBER ? "-" : text);
    snprintf(text, sizeof text, "%s%s", bound, describe_amount(c->answer, weight).text);
    if (amount)
        pen_right(pen, amount, role, weight == NO_NUMBER ? "" : text);
}

/* A row that is too deep, or scrolled off to the left, gives its depth as a number. */
static void draw_indent(struct pen *pen, const struct name_cell *name)
{
    static const char *const markers[][2] = {
        [FOLD_LEAF] = {"  ", "  "}, [FOLD_CLOSED] = {"▸ ", "+ "}, [FOLD_OPEN] = {"▾ ", "- "}};
    int step = pen->canvas->width >= WIDE ? 2 : 1, most = MAX(pen_room(pen) - LEAST_NAME - 2, 0);
    int indent = MIN(name->depth - name->shift, most + 1) * step;

    if (indent < 0 || indent > most) {
        pen->x += indent < 0 ? 0 : MAX(most - 4, 0);
        pen_printf(pen, ROLE_DIM, "%d ", name->depth);
    } else {
        pen->x += indent;
    }
    pen_styled(pen, ROLE_PLAIN, markers[name->fold][pen->canvas->ascii]);
}

struct pen columns_draw_name(const struct columns *c, struct pen *pen, const struct name_cell *name)
{
    pen->x++;

    struct pen module = pen_take_right(pen, module_width(c, pen)), selected = *pen;
    pen->x++;
    if (name->fold != FOLD_NONE)
        draw_indent(pen, name);
    pen->style = STYLE(name->is_match ? ROLE_MATCH : ROLE_PLAIN);
    pen_name(pen, name->name);
    module.x++;
    if (!bar_width(c, pen) || compares(c)) /* else the bar has the category's colour */
        module.style = STYLE(name->role == ROLE_NEUTRAL ? ROLE_DIM : name->role);
    pen_clipped(&module, name->module);
    return selected;
}
