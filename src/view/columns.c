#include "view/columns.h"

#include <math.h>
#include <stdio.h>

#include "view/shorten.h"

enum {
    SHARE_WIDTH = 7,
    EXTRA_WIDTH = 10,
    WIDEST_EXTRA = 24,
    LEAST_NAME = 26,
    NARROW = 64,
    VERY_WIDE = 150
};
enum { LONG_NAME = 36, LONGEST_NAME = 300, NAME_TRIMMINGS = 12, FIRST_ROWS = 40 };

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

static int extra_count(const struct columns *c)
{
    return c->answer->extras ? c->answer->extras->column_count : 0;
}

static struct human extra_title(const struct columns *c, int column)
{
    const char *name = c->answer->extras->columns[column].name, *per = strstr(name, " per ");
    struct human title = {"IPC"};

    if (!per)
        snprintf(title.text, sizeof title.text, "%s", name);
    else if (!span_starts(span_of(name), "instructions per ") ||
             !span_ends(span_of(name), "cycles"))
        snprintf(title.text, sizeof title.text, "%.*s/%s", (int)(per - name), name,
                 per + strlen(" per "));
    return title;
}

static int extra_width(const struct columns *c, int column)
{
    int title = (int)strlen(extra_title(c, column).text);

    return MIN(MAX(title + 2, title <= 3 ? SHARE_WIDTH : EXTRA_WIDTH), WIDEST_EXTRA);
}

/* Which extras there is room for, as bits: the one that sorts, and then as many as fit in order. */
static unsigned fit_extras(const struct columns *c, const struct pen *pen, int *width)
{
    int count = extra_count(c), sorting = (int)c->order - SORT_COLUMN;
    int room = count ? pen->canvas->width - LEAST_NAME -
                           (SHARE_WIDTH + amount_width(c)) * (compares(c) ? 3 : 1)
                     : 0;
    unsigned shown = sorting >= 0 ? 1U << sorting : 0;

    *width = shown ? extra_width(c, sorting) : 0;
    for (int i = 0; i < count && (i == sorting || *width + extra_width(c, i) <= room); i++) {
        *width += i == sorting ? 0 : extra_width(c, i);
        shown |= 1U << i;
    }
    return shown;
}

/* What the extras leave of the window; the other columns give way as in one so narrow. */
static int spare_width(const struct columns *c, const struct pen *pen)
{
    int taken;

    fit_extras(c, pen, &taken);
    return pen->canvas->width - taken;
}

static int bar_width(const struct columns *c, const struct pen *pen)
{
    int width = spare_width(c, pen);

    if (!c->has_bar)
        return 0;
    if (width >= WIDE)
        return width >= VERY_WIDE ? 20 : 12;
    return width < NARROW || compares(c) || amount_width(c) > 10 ? 0 : 7;
}

static int second_width(const struct columns *c, const struct pen *pen)
{
    const struct fitted *seen = &c->fitted;
    bool is_same = !seen->seconds_differ && (seen->rows > 1 || seen->second == NO_NUMBER);

    if (!c->second || compares(c) || spare_width(c, pen) < NARROW - 14 ||
        (is_same && c->order != c->second_order))
        return 0;
    return MAX(SHARE_WIDTH, MAX((int)strlen(c->second), c->least_second) + 1) +
           (spare_width(c, pen) >= WIDE ? amount_width(c) + 1 : 0);
}

static int module_width(const struct columns *c, const struct pen *pen)
{
    int width = c->order == SORT_MODULE ? pen->canvas->width : spare_width(c, pen);
    int most = width >= VERY_WIDE ? 26 : width >= WIDE ? 18 : 15;

    bool is_same = c->fitted.rows > 1 && !c->fitted.modules_differ;
    bool is_crowded = width < WIDE && 3 * c->fitted.long_names > MIN(c->fitted.rows, FIRST_ROWS);

    if (!c->has_modules || width < (compares(c) ? WIDE : NARROW + 10) ||
        ((is_same || is_crowded) && c->order != SORT_MODULE))
        return 0;
    return MIN(MAX(c->fitted.module_width, (int)strlen("Module") + 1) + 2, most);
}

/* From the room for names. In a wide window it stays near them. */
static struct pen take_module(const struct columns *c, struct pen *pen)
{
    int width = module_width(c, pen);

    if (width)
        pen->end =
            MIN(pen->end, pen->x + MAX(c->fitted.name_width, LONG_NAME) + NAME_TRIMMINGS + width);
    return pen_take_right(pen, width);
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

static bool is_blocked(const struct columns *c, const struct cells *cells)
{
    return c->marks_blocked && cells->weights && cells->blocked > 0 &&
           cells->blocked > cells->weights[SIDE_CURRENT] - cells->blocked;
}

struct columns columns_of(const struct answer *answer, const char *main, enum sort_order order)
{
    const struct selection_side *side = &answer->selection->sides[SIDE_CURRENT];

    return (struct columns){
        .answer = answer,
        .main = main,
        .main_order = order,
        .order = entry_order(answer, order),
        .whole = {describe_whole(answer, SIDE_CURRENT), describe_whole(answer, SIDE_BASE)},
        .second_whole = describe_whole(answer, SIDE_CURRENT),
        .has_bar = true,
        .marks_blocked = !answer_compares(answer) && side->blocked != side->kept,
    };
}

struct cells cells_of_item(const struct answer *answer, uint32_t item)
{
    return (struct cells){.name = answer_item(answer, item)->name,
                          .module = answer_item(answer, item)->module,
                          .role = view_item_role(answer, item, false),
                          .is_inlined = answer_item(answer, item)->is_inlined,
                          .is_placeholder = item_is_placeholder(item)};
}

void columns_fit(struct columns *c, const struct cells *cells)
{
    struct fitted *seen = &c->fitted;
    int length = (int)strnlen(cells->name, LONGEST_NAME);

    if (cells->weights && !is_blocked(c, cells))
        seen->longest = MAX(seen->longest, bar_weight(c, cells->weights));
    seen->long_names += seen->rows < FIRST_ROWS && length >= LONG_NAME;
    seen->name_width = MAX(seen->name_width, length + 2 * MIN(cells->depth, LONGEST_NAME));
    seen->seconds_differ |= seen->rows++ && cells->second != seen->second;
    seen->second = cells->second;
    if (cells->is_placeholder || (seen->module_width && cells->module == seen->module))
        return;
    seen->modules_differ = seen->module_width > 0;
    seen->module = cells->module;
    seen->module_width =
        MAX(seen->module_width,
            MAX((int)strnlen(profile_module_name(c->answer->profile, cells->module), WIDE), 1));
}

/* ---- Headings ---- */

void columns_draw_title(const struct columns *c, struct pen *pen, int width, const char *title,
                        enum sort_order order)
{
    struct buf text = {0};
    int from = pen->x;

    buf_printf(&text, "%s%s", title, order == c->order ? canvas_glyph(pen->canvas, "▾", "v") : "");
    pen_right(pen, width, ROLE_HEADING, buf_text(&text));
    pen_link(pen, from, LINK_SORT, order);
    buf_free(&text);
}

/* Ends with the number of those that do not fit. */
static void draw_extra_titles(const struct columns *c, struct pen *pen)
{
    int width, count = extra_count(c);
    unsigned shown = fit_extras(c, pen, &width);

    for (int i = 0; i < count; i++) {
        struct human title = extra_title(c, i);
        size_t cut = WIDEST_EXTRA - 3;

        while (cut && (title.text[cut] & 0xc0) == 0x80) /* inside a character */
            cut--;
        if (strlen(title.text) > WIDEST_EXTRA - 2)
            snprintf(title.text + cut, sizeof title.text - cut, "%s",
                     canvas_glyph(pen->canvas, "…", "~"));
        if (shown & 1U << i)
            columns_draw_title(c, pen, extra_width(c, i), title.text,
                               (enum sort_order)(SORT_COLUMN + i));
    }
    if (__builtin_popcount(shown) < count)
        pen_printf(pen, ROLE_DIM, " [+%d]", count - __builtin_popcount(shown));
}

void columns_draw_weight_headings(const struct columns *c, struct pen *pen)
{
    int width = SHARE_WIDTH + amount_width(c), bar = bar_width(c, pen);
    bool of_total = c->order == SORT_CHANGE || c->order == SORT_TOTAL_CHANGE
                        ? c->order == SORT_TOTAL_CHANGE
                        : c->main_order == SORT_TOTAL;

    if (compares(c))
        columns_draw_title(c, pen, width, "Base", SORT_BASE);
    columns_draw_title(c, pen, width, c->main, c->main_order);
    if (compares(c))
        columns_draw_title(c, pen, width + 2, "Change", of_total ? SORT_TOTAL_CHANGE : SORT_CHANGE);
    pen->x += bar + (bar > 0);
    if (second_width(c, pen))
        columns_draw_title(c, pen, second_width(c, pen), c->second, c->second_order);
    draw_extra_titles(c, pen);
}

void columns_draw_heading(const struct columns *c, struct pen *pen, const char *name)
{
    columns_draw_weight_headings(c, pen);

    struct pen module = take_module(c, pen);
    pen->x += 2;
    columns_draw_title(c, pen, 0, name, SORT_NAME);
    module.x++;
    columns_draw_title(c, &module, 0, "Module", SORT_MODULE);
}

/* ---- Rows ---- */

/* What goes before a figure. */
static const char *bound_sign(const struct pen *pen, enum bound bound)
{
    static const char *const signs[][2] = {
        [EXACT] = {"", ""}, [AT_LEAST] = {"≥", ">"}, [AT_MOST] = {"≤", "<"}};

    return signs[bound][pen->canvas->ascii];
}

static void draw_share(struct pen *pen, int width, enum role role, struct human share,
                       enum bound bound)
{
    char text[64];

    snprintf(text, sizeof text, "%s%s", share.text[0] == '<' ? "" : bound_sign(pen, bound),
             share.text);
    pen_right(pen, width, role, text);
}

static void draw_weight(const struct columns *c, struct pen *pen, const struct cells *cells,
                        int side)
{
    const int64_t *weights = cells->weights;
    enum role role = weights && weights[side] ? pen->style.role : ROLE_DIM;

    draw_share(pen, SHARE_WIDTH, role,
               weights ? human_share(weights[side], c->whole[side]) : (struct human){"?"},
               cells->weights_are);
    pen_right(pen, amount_width(c), role,
              weights ? describe_amount(c->answer, weights[side]).text : "");
}

static double share_of(const struct columns *c, const int64_t *weights, int side)
{
    return c->whole[side] ? 100.0 * (double)weights[side] / (double)c->whole[side] : 0;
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

static void draw_second(const struct columns *c, struct pen *pen, const struct cells *cells)
{
    int width = second_width(c, pen),
        amount = spare_width(c, pen) >= WIDE ? amount_width(c) + 1 : 0;
    int64_t weight = cells->second;
    enum role role = weight && weight != NO_NUMBER ? pen->style.role : ROLE_DIM;
    struct human share =
        weight == NO_NUMBER ? (struct human){"-"} : human_share(weight, c->second_whole);
    char text[64];

    if (width == 0)
        return;
    draw_share(pen, width - amount, role, share, cells->second_is);
    snprintf(text, sizeof text, "%s%s", bound_sign(pen, cells->second_is),
             describe_amount(c->answer, weight).text);
    if (amount)
        pen_right(pen, amount, role, weight == NO_NUMBER ? "" : text);
}

static void draw_extras(const struct columns *c, struct pen *pen, const struct cells *cells)
{
    int width, count = extra_count(c);
    unsigned shown = fit_extras(c, pen, &width);

    for (int i = 0; i < count; i++) {
        struct human figure = describe_extra(c->answer, i, cells->sums);
        bool is_nothing = strcmp(figure.text, "0") == 0 || strcmp(figure.text, "-") == 0;

        if (shown & 1U << i)
            pen_right(pen, extra_width(c, i), is_nothing ? ROLE_DIM : pen->style.role, figure.text);
    }
    pen->x += __builtin_popcount(shown) < count ? (int)strlen(" [+1]") : 0;
}

static void draw_bar(const struct columns *c, struct pen pen, const struct cells *cells)
{
    if (is_blocked(c, cells))
        pen_text(&pen, "blocked");
    else if (cells->weights && c->fitted.longest &&
             (compares(c) || cells->weights[SIDE_CURRENT] > 0 || !cells->is_placeholder))
        pen_bar(&pen, pen.end - pen.x,
                compares(c)             ? change_role(weight_change(cells->weights))
                : cells->is_placeholder ? ROLE_DIM
                                        : cells->role,
                (double)bar_weight(c, cells->weights) / (double)c->fitted.longest);
}

void columns_draw_weights(const struct columns *c, struct pen *pen, const struct cells *cells)
{
    pen->style = STYLE(is_blocked(c, cells) ? ROLE_DIM : ROLE_PLAIN);
    if (compares(c))
        draw_weight(c, pen, cells, SIDE_BASE);
    draw_weight(c, pen, cells, SIDE_CURRENT);
    if (compares(c))
        draw_change(c, pen, cells->weights_are == EXACT ? cells->weights : NULL);
    if (bar_width(c, pen)) {
        pen->x++;
        draw_bar(c, pen_take(pen, bar_width(c, pen)), cells);
    }
    draw_second(c, pen, cells);
    draw_extras(c, pen, cells);
}

void columns_draw_fold(struct pen *pen, enum fold fold)
{
    static const char *const markers[][2] = {[FOLD_NONE] = {"", ""},
                                             [FOLD_LEAF] = {"  ", "  "},
                                             [FOLD_CLOSED] = {"▸ ", "+ "},
                                             [FOLD_OPEN] = {"▾ ", "- "},
                                             [FOLD_CALLER] = {"‹ ", "< "}};

    pen_text(pen, markers[fold][pen->canvas->ascii]);
}

/* Indentation starts again after so many levels, behind the number of those left out. */
static void draw_indent(struct pen *pen, const struct cells *cells)
{
    int width = pen->canvas->width, step = width >= WIDE ? 2 : 1,
        levels = MAX(width / (width >= WIDE ? 8 : 6), 3);

    if (cells->depth >= levels)
        pen_printf(pen, ROLE_DIM, "+%d ", cells->depth / levels * levels);
    pen->x += cells->depth % levels * step;
    columns_draw_fold(pen, cells->fold);
}

void columns_draw_row(const struct columns *c, const struct list *list, struct pen *pen,
                      const struct cells *cells)
{
    bool is_dim = is_blocked(c, cells) || cells->is_placeholder;
    const char *mark = is_blocked(c, cells) && !bar_width(c, pen) ? " blocked"
                       : cells->is_inlined                        ? " [i]"
                                                                  : "";

    columns_draw_weights(c, pen, cells);

    struct pen module = take_module(c, pen);
    pen->x += 2;
    draw_indent(pen, cells);
    pen->style = STYLE(cells->is_match ? ROLE_MATCH : is_dim ? ROLE_DIM : ROLE_PLAIN);
    pen->end -= (int)strlen(mark);
    pen_name_among(pen, cells->name, list->names);
    pen->end += (int)strlen(mark);
    pen_styled(pen, ROLE_DIM, mark);
    module.x++;
    if (is_dim)
        module.style = STYLE(ROLE_DIM);
    else if (!bar_width(c, pen) || compares(c)) /* else the bar has the category's colour */
        module.style = STYLE(cells->role == ROLE_NEUTRAL ? ROLE_DIM : cells->role);
    pen_clipped(&module, profile_module_name(c->answer->profile, cells->module));
}
