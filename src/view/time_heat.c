/* The heat map: a column for each second, and time running up the column. */
#include "base/limits.h"
#include "view/time_view.h"

enum { AXIS_WIDTH = 9, BELOW_LINES = 2, WIDEST_CELL = 12, MOST_CELLS = 1 << 20 };

static const int64_t second = 1000000000;

void heat_free(struct heat *heat)
{
    free(heat->weights);
    free(heat->matched);
    heat->weights = heat->matched = NULL;
}

static bool heat_build(struct time_view *t, struct error *err)
{
    (void)err;
    heat_free(&t->heat);
    return true;
}

/* ---- Layout ---- */

static int plot_width(const struct time_view *t)
{
    return MAX(t->width - AXIS_WIDTH - 1, 1);
}

/* 1, 2, 5, 10 microseconds and so on, then round numbers of seconds and minutes. */
static int64_t longer_period(int64_t period)
{
    static const int64_t seconds[] = {10, 30, 60, 120, 300, 600, 1800, 3600};
    int64_t power = 1;

    for (size_t i = 1; period >= seconds[0] * second && i < ARRAY_LEN(seconds); i++)
        if (seconds[i] * second > period)
            return seconds[i] * second;
    if (period >= seconds[0] * second)
        return MIN(period, LIMIT_TIME / 8) * 2;
    while (power * 10 <= period)
        power *= 10;
    return period < 2 * power ? 2 * power : period < 5 * power ? 5 * power : 10 * power;
}

static int64_t columns_at(const struct time_view *t, int64_t period)
{
    struct time_grid columns = {period, 1};

    return grid_cell_at(columns, t->end - 1) - grid_cell_at(columns, t->start) + 1;
}

static int64_t shortest_period(const struct time_view *t, int64_t from, int64_t most_columns)
{
    while (columns_at(t, from) > MAX(most_columns, 16) && longer_period(from) > from)
        from = longer_period(from);
    return from;
}

/* Seconds, as long as that is neither a mere column or two nor many screens. */
static int64_t usual_period(const struct time_view *t)
{
    if (t->end - t->start < 2 * second)
        return shortest_period(t, 1000, plot_width(t) / 2);
    return columns_at(t, second) <= 4 * plot_width(t) ? second
                                                      : shortest_period(t, second, plot_width(t));
}

static int64_t usual_rows(int room)
{
    static const int choices[] = {100, 50, 40, 25, 20, 10, 5, 4, 2};

    for (size_t i = 0; i < ARRAY_LEN(choices); i++)
        if (choices[i] <= room)
            return choices[i];
    return 1;
}

static void weigh(struct time_view *t)
{
    struct heat *h = &t->heat;

    heat_free(h);
    h->first = grid_cell_at((struct time_grid){h->grid.period, 1}, t->start) * h->grid.rows;
    h->count = columns_at(t, h->grid.period) * h->grid.rows;
    h->weights = grid_weigh(t->view.answer, h->grid, h->first, (size_t)h->count, NULL);
    if (t->holding)
        h->matched = grid_weigh(t->view.answer, h->grid, h->first, (size_t)h->count, t->holding);
    h->hottest = 0;
    for (int64_t i = 0; i < h->count; i++)
        h->hottest = MAX(h->hottest, llabs((h->matched ? h->matched : h->weights)[i]));
}

/* Counted from heat.first. */
static int64_t cursor_cell(const struct time_view *t)
{
    return grid_cell_at(t->heat.grid, t->cursor) - t->heat.first;
}

static int64_t keep_in_view(int64_t first, int64_t at, int64_t shown, int64_t count)
{
    return MAX(MIN(MIN(MAX(first, at - shown + 1), at), count - shown), 0);
}

static void heat_arrange(struct time_view *t)
{
    struct heat *h = &t->heat;
    int halves = t->has_half_blocks ? 2 : 1, room = MAX(t->body.height - BELOW_LINES, 1) * halves;
    struct time_grid grid = {h->chosen_period ? h->chosen_period : usual_period(t),
                             t->view.query.heat_rows ? t->view.query.heat_rows : usual_rows(room)};

    grid.period = shortest_period(t, grid.period, MOST_CELLS / grid.rows);
    if (!h->weights || grid.period != h->grid.period || grid.rows != h->grid.rows) {
        h->grid = grid;
        weigh(t);
    }

    int64_t columns = h->count / grid.rows;
    h->halves = halves;
    h->cell_width = (int)MAX(MIN(plot_width(t) / columns, WIDEST_CELL), 1);
    h->cell_height = (int)MAX(room / grid.rows, 1);
    h->lines = ((int)MIN(grid.rows * h->cell_height, room) + halves - 1) / halves;
    h->left =
        keep_in_view(h->left, cursor_cell(t) / grid.rows, plot_width(t) / h->cell_width, columns);
    h->bottom =
        keep_in_view(h->bottom, cursor_cell(t) % grid.rows, room / h->cell_height, grid.rows);
}

static struct time_range range_of(const struct heat *h, int64_t cell)
{
    return (struct time_range){true, grid_cell_start(h->grid, h->first + cell),
                               grid_cell_start(h->grid, h->first + cell + 1)};
}

static struct time_range heat_cell(const struct time_view *t)
{
    return range_of(&t->heat, cursor_cell(t));
}

/* The cell at a column of the plot, and a height in half or whole lines. -1 if there is none. */
static int64_t cell_at(const struct heat *h, int x, int height)
{
    int64_t row = h->bottom + height / h->cell_height;
    int64_t cell = (h->left + x / h->cell_width) * h->grid.rows + row;

    return x >= 0 && height >= 0 && row < h->grid.rows && cell < h->count ? cell : -1;
}

/* ---- Drawing ---- */

/* 0 for nothing, else from 1 to HEAT_LEVELS. */
static int level_of(const struct heat *h, int64_t cell)
{
    int64_t weight = llabs((h->matched ? h->matched : h->weights)[cell]);
    int64_t hottest = MAX(h->hottest, 1);

    return (int)(((int128)weight * HEAT_LEVELS + hottest - 1) / hottest);
}

static bool is_picked(const struct time_view *t, struct time_range cell)
{
    return t->mark.is_set && time_in(time_picked(t), cell.from, cell.to);
}

static bool is_left_out(const struct time_view *t, struct time_range cell)
{
    return t->view.query.range.is_set && !time_in(t->view.query.range, cell.from, cell.to);
}

/* ROLE_PLAIN for a cell that stays blank. */
static enum role color_of(const struct time_view *t, int64_t cell)
{
    if (cell < 0)
        return ROLE_PLAIN;
    struct time_range range = range_of(&t->heat, cell);
    int level = level_of(&t->heat, cell);

    if (cell == cursor_cell(t))
        return ROLE_CURSOR;
    if (is_picked(t, range))
        return ROLE_SHRANK +
               (unsigned)(level * (CHANGE_LEVELS - 1) + HEAT_LEVELS - 1) / HEAT_LEVELS;
    if (level == 0)
        return ROLE_PLAIN;
    return is_left_out(t, range) ? ROLE_NEUTRAL : ROLE_HEAT + (unsigned)level - 1;
}

static void draw_halves(const struct time_view *t, struct pen *pen, int x, int height)
{
    enum role lower = color_of(t, cell_at(&t->heat, x, height));
    enum role upper = color_of(t, cell_at(&t->heat, x, height + 1));

    pen->style = upper ? (struct style){(uint8_t)upper, (uint8_t)lower, 0} : STYLE(lower);
    pen_text(pen, upper && upper == lower ? "█" : upper ? "▀" : lower ? "▄" : " ");
}

static const char *shade_of(const struct canvas *canvas, int level)
{
    static const char *const shades[][2] = {{" ", " "}, {"·", "."}, {"░", ":"}, {"░", "-"},
                                            {"▒", "="}, {"▒", "+"}, {"▓", "*"}, {"█", "#"}};

    return shades[level][canvas->ascii];
}

static void draw_shade(const struct time_view *t, struct pen *pen, int64_t cell)
{
    if (cell < 0) {
        pen->x++;
        return;
    }
    struct time_range range = range_of(&t->heat, cell);
    pen->style = STYLE(is_left_out(t, range) ? ROLE_DIM : color_of(t, cell));
    if (cell == cursor_cell(t) || is_picked(t, range))
        pen->style = STYLE(ROLE_SELECTED);
    pen_text(pen, cell == cursor_cell(t) ? "@" : shade_of(pen->canvas, level_of(&t->heat, cell)));
}

/* Exact, if that fits. */
static struct human row_label(int64_t time)
{
    return strlen(time_label(time).text) < AXIS_WIDTH ? time_label(time) : human_duration(time);
}

static void draw_line(const struct time_view *t, struct pen pen, int height)
{
    const struct heat *h = &t->heat;
    int64_t low = h->bottom + height / h->cell_height;
    int64_t high = h->bottom + (height + h->halves - 1) / h->cell_height;
    int64_t at = cursor_cell(t) % h->grid.rows, every = MAX(h->grid.rows / 5, 1);
    int64_t labelled =
        (h->bottom + (height + h->cell_height - 1) / h->cell_height + every - 1) / every * every;
    bool has_label = labelled <= high && labelled < h->grid.rows;

    pen_right(&pen, AXIS_WIDTH - 1, ROLE_DIM,
              has_label ? row_label(grid_cell_start(h->grid, labelled)).text : "");
    if (at >= low && at <= high)
        pen_styled(&pen, ROLE_CURSOR, canvas_glyph(pen.canvas, "▸", ">"));
    else
        pen_styled(&pen, ROLE_DIM, canvas_glyph(pen.canvas, has_label ? "┤" : "│", "|"));
    for (int x = 0; x < plot_width(t); x++) {
        if (h->halves == 2)
            draw_halves(t, &pen, x, height);
        else
            draw_shade(t, &pen, cell_at(h, x, height));
    }
}

static void draw_axis(const struct time_view *t, struct pen pen)
{
    enum { LABEL_ROOM = 9 };
    const struct heat *h = &t->heat;
    int64_t every = 1, columns = h->count / h->grid.rows, first = h->first / h->grid.rows;
    struct pen pointer = pen;

    while (every * h->cell_width < LABEL_ROOM)
        every = longer_period(every);
    for (int64_t column = h->left; column < MIN(columns, h->left + plot_width(t)); column++) {
        struct human label = time_label((first + column) * h->grid.period);

        pen.x = AXIS_WIDTH + (int)(column - h->left) * h->cell_width;
        if ((first + column) % every == 0 && (int)strlen(label.text) < pen_room(&pen))
            pen_printf(&pen, ROLE_DIM, "%s%s", canvas_glyph(pen.canvas, "└", "|"), label.text);
    }
    pointer.x = AXIS_WIDTH + (int)(cursor_cell(t) / h->grid.rows - h->left) * h->cell_width;
    if (pen_room(&pointer) && pen_cell(&pointer)->code == ' ')
        pen_styled(&pointer, ROLE_CURSOR, canvas_glyph(pen.canvas, "▴", "^"));
}

static void draw_legend(const struct time_view *t, struct pen pen)
{
    const struct heat *h = &t->heat;

    pen.x = AXIS_WIDTH;
    pen_styled(&pen, ROLE_DIM, "0 ");
    for (int level = 1; level <= HEAT_LEVELS; level++)
        pen_styled(&pen, ROLE_HEAT + (unsigned)level - 1,
                   h->halves == 2 ? "█" : shade_of(pen.canvas, level));
    pen_printf(&pen, ROLE_DIM, " %s %s in %s;  a column is %s",
               describe_amount(t->view.answer, h->hottest).text,
               h->matched ? "matching" : t->view.answer->selection->metric->name,
               human_duration(h->grid.period / h->grid.rows).text, time_label(h->grid.period).text);
}

static void heat_draw(struct time_view *t, struct area body)
{
    const struct heat *h = &t->heat;

    for (int line = 0; line < h->lines; line++)
        draw_line(t, area_line(body, line), (h->lines - 1 - line) * h->halves);
    draw_axis(t, area_line(body, h->lines));
    draw_legend(t, area_line(body, h->lines + 1));
}

static void heat_draw_detail(struct time_view *t, struct area pane)
{
    const struct answer *answer = t->view.answer;
    struct pen pen = area_line(pane, 0);
    int64_t sum = 0;

    pen.x = 1;
    struct time_range range = time_draw_picked(t, &pen);
    int64_t first = MAX(grid_cell_at(t->heat.grid, range.from) - t->heat.first, 0);
    for (int64_t i = first; i < t->heat.count && range_of(&t->heat, i).from < range.to; i++)
        sum += t->heat.weights[i];
    pen_printf(&pen, ROLE_PLAIN, "%s %s", describe_amount(answer, sum).text,
               answer->selection->metric->name);
    time_draw_hottest(t, range, NO_ID, pane, 1);
}

/* ---- Keys ---- */

static void go_to_cell(struct time_view *t, int64_t cell)
{
    t->cursor = range_of(&t->heat, MAX(MIN(cell, t->heat.count - 1), 0)).from;
}

/* To the start of the next run of cells that are at least this hot. */
static void seek(struct time_view *t, int64_t step, int least)
{
    const struct heat *h = &t->heat;

    for (int64_t i = 1; i <= h->count; i++) {
        int64_t cell = ((cursor_cell(t) + i * step) % h->count + h->count) % h->count;

        if (level_of(h, cell) >= least && (cell == 0 || level_of(h, cell - 1) < least)) {
            go_to_cell(t, cell);
            return;
        }
    }
    t->view.remark = "there is no such cell";
}

static void zoom(struct time_view *t, bool in)
{
    struct heat *h = &t->heat;
    int64_t shorter = 1000;

    while (longer_period(shorter) < h->grid.period)
        shorter = longer_period(shorter);
    if (in || h->count > h->grid.rows * 2)
        h->chosen_period = in ? shorter : longer_period(h->grid.period);
}

static bool heat_gesture(struct time_view *t, enum gesture gesture)
{
    const struct heat *h = &t->heat;
    int columns = gesture_pages(gesture, plot_width(t) / h->cell_width / 2);
    const int64_t steps[] = {[GESTURE_UP] = 1,
                             [GESTURE_DOWN] = -1,
                             [GESTURE_LEFT] = -h->grid.rows,
                             [GESTURE_RIGHT] = h->grid.rows};

    if (columns)
        go_to_cell(t, cursor_cell(t) + columns * h->grid.rows);
    else if (gesture < ARRAY_LEN(steps))
        go_to_cell(t, cursor_cell(t) + steps[gesture]);
    else if (gesture == GESTURE_NEXT_HOT || gesture == GESTURE_PREVIOUS_HOT)
        seek(t, gesture == GESTURE_NEXT_HOT ? 1 : -1, HEAT_LEVELS - 1);
    else if (gesture == GESTURE_NEXT_MATCH || gesture == GESTURE_PREVIOUS_MATCH)
        seek(t, gesture == GESTURE_NEXT_MATCH ? 1 : -1, 1);
    else if (gesture == GESTURE_ZOOM_IN || gesture == GESTURE_ZOOM_OUT)
        zoom(t, gesture == GESTURE_ZOOM_IN);
    else
        return false;
    return true;
}

static bool heat_click(struct time_view *t, int x, int y)
{
    const struct heat *h = &t->heat;
    int line = y - t->body.top;
    int64_t cell = line < 0 ? -1 : cell_at(h, x - AXIS_WIDTH, (h->lines - 1 - line) * h->halves);

    if (cell >= 0)
        go_to_cell(t, cell);
    return cell >= 0;
}

const struct time_ops time_heat = {.build = heat_build,
                                   .arrange = heat_arrange,
                                   .cell = heat_cell,
                                   .draw = heat_draw,
                                   .draw_detail = heat_draw_detail,
                                   .gesture = heat_gesture,
                                   .click = heat_click};
