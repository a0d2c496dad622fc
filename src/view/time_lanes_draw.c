/* Drawing the lanes: each thread's running and waiting, with names where they fit, and marks. */
#include "view/detail.h"
#include "view/shorten.h"
#include "view/time_view.h"

static bool is_shown(const struct time_view *t, const struct mark *mark)
{
    return t->has_marks && answer_has_capture(t->view.answer, mark->capture);
}

bool lanes_have_marks(const struct time_view *t)
{
    const struct profile *p = t->view.answer->profile;

    for (size_t i = 0; i < p->marks.len; i++)
        if (is_shown(t, &p->marks.at[i]) && p->marks.at[i].thread == NO_ID)
            return true;
    return false;
}

/* A pen over the columns that a stretch of time touches. */
static struct pen pen_over(const struct lanes *l, struct pen line, int64_t from, int64_t to)
{
    struct time_grid grid = {l->step, 1};
    int64_t first = MAX(grid_cell_at(grid, from - l->origin), 0);
    int64_t end = MIN(grid_cell_at(grid, to - 1 - l->origin) + 1, l->columns);

    line.x = l->label_width + 1 + (int)MIN(first, l->columns);
    line.end = MIN(line.end, l->label_width + 1 + (int)MAX(end, 0));
    return line;
}

static void draw_axis(const struct time_view *t, struct pen line)
{
    enum { LABEL_ROOM = 10 };
    const struct lanes *l = &t->lanes;
    int64_t least = l->step * LABEL_ROOM, unit = 1;

    while (unit <= (least - 1) / 5)
        unit *= 10;

    int64_t every = unit * (unit >= least ? 1 : 2 * unit >= least ? 2 : 5);
    for (int64_t at = grid_cell_at((struct time_grid){every, 1}, l->origin + every - 1) * every;
         at < t->end && at < l->origin + l->step * l->columns; at += every) {
        struct pen pen = pen_over(l, line, at, t->end + l->step * l->columns);
        struct human label = time_label(at);

        if ((int)strlen(label.text) < pen_room(&pen))
            pen_printf(&pen, ROLE_DIM, "%s%s", canvas_glyph(pen.canvas, "┌", "|"), label.text);
    }
}

static void draw_span_mark(struct pen pen, const struct mark *mark)
{
    struct pen end = pen_take_right(&pen, 1);

    pen.style = end.style = STYLE(ROLE_WARNING);
    pen_text(&pen, canvas_glyph(pen.canvas, "├─", "|-"));
    pen_printf(&pen, ROLE_WARNING, " %s, %s ", mark->kind, human_duration(mark->duration).text);
    pen_repeat(&pen, canvas_glyph(pen.canvas, "─", "-"), pen_room(&pen));
    pen_text(&end, canvas_glyph(pen.canvas, "┤", "|"));
}

/* A thread's mark replaces a blank or a dot; over a name it only underlines. */
static void draw_point_mark(struct pen pen)
{
    if (pen_room(&pen) == 0)
        return;
    struct cell *cell = pen_cell(&pen);
    if (cell->code < 0x80 && !strchr(" .#", (int)cell->code)) {
        cell->style.attributes |= ATTR_UNDERLINE;
    } else if (cell->code != 0x2026) {
        bool on_bar = cell->code == 0x2588 || cell->code == '#';

        pen.style = on_bar ? canvas_filled(pen.canvas, cell->style.role) : STYLE(ROLE_DIM);
        pen_text(&pen, "!");
    }
}

/* The blank line below a lane, if there is one. */
static int mark_line(const struct lanes *l, size_t lane)
{
    return lanes_line(l, lane + 1) - 1;
}

/* Returns the kind of the threads' marks, or NULL if none is on screen. */
static const char *draw_marks(const struct time_view *t, struct area body)
{
    const struct lanes *l = &t->lanes;
    const struct answer *answer = t->view.answer;
    const struct profile *p = answer->profile;
    const char *kind = NULL;

    for (size_t i = 0; i < p->marks.len; i++) {
        const struct mark *mark = &p->marks.at[i];
        int64_t end = mark->start + MAX(mark->duration, 1);

        if (is_shown(t, mark) && mark->thread == NO_ID)
            draw_span_mark(pen_over(l, area_line(body, 1), mark->start, end), mark);
        for (int lane = 0; is_shown(t, mark) && mark->thread != NO_ID && lane < l->visible;
             lane++) {
            if (l->rows.at[l->top + (size_t)lane].entry.id ==
                answer->threads->of_thread[mark->thread]) {
                draw_point_mark(pen_over(l, area_line(body, mark_line(l, l->top + (size_t)lane)),
                                         mark->start, end));
                kind = mark->kind;
            }
        }
    }
    return kind;
}

/* ---- One lane ---- */

/* Cells that look alike, and so make one labelled run. */
struct run {
    uint32_t item;
    enum role role;
    enum { RUN_EMPTY, RUN_BLOCKED, RUN_PARTLY, RUN_FULL } state;
};

/* What a cell shows on a line of its lane. The last line has the end of every longer chain. */
static uint32_t item_on_line(const struct calltree *tree, uint32_t node, int line, int height)
{
    int depth = 0;

    if (node == ROOT_NODE || height == 1)
        return node == ROOT_NODE ? NO_ID : tree->item[node];
    for (uint32_t at = node; at != ROOT_NODE; at = tree->parent[at])
        depth++;
    for (int steps = line == height - 1 ? 0 : depth - 1 - line; steps > 0; steps--)
        node = tree->parent[node];
    return line < depth ? tree->item[node] : NO_ID;
}

static struct run run_of(const struct time_view *t, size_t lane, int line, int column)
{
    const struct lanes *l = &t->lanes;
    const struct answer *answer = t->view.answer;
    const struct lane_cell *cell = &lanes_row(l, lane)[column];
    int64_t from = l->origin + column * l->step;
    struct run run = {
        item_on_line(answer->tree, lanes_cell_node(t, cell), line, lanes_height(l, lane)), ROLE_DIM,
        RUN_BLOCKED};

    if (run.item == NO_ID)
        return (struct run){NO_ID, ROLE_DIM, RUN_EMPTY};
    if (lanes_cell_kind(cell) == CELL_RUNNING) {
        run.state = cell->time[CELL_RUNNING] >= l->step / 2 ? RUN_FULL : RUN_PARTLY;
        run.role = view_item_role(answer, run.item, false);
        if (t->holding ||
            (t->view.query.range.is_set && !time_in(t->view.query.range, from, from + l->step)))
            run.role = ROLE_NEUTRAL;
    }
    if (cell->is_match)
        run.role = ROLE_HIGHLIGHT;
    return run;
}

static void draw_run(const struct time_view *t, struct pen pen, struct run run)
{
    enum { LEAST_LABELLED = 7 };
    static const char *const glyphs[][2] = {{" ", " "}, {"·", "."}, {"▄", "="}, {"█", "#"}};
    const char *glyph = glyphs[run.state][pen.canvas->ascii];

    pen.style = STYLE(run.role);
    if (run.state != RUN_EMPTY && run.state != RUN_PARTLY && pen_room(&pen) >= LEAST_LABELLED) {
        pen_text(&pen, glyph);
        if (run.state == RUN_FULL)
            pen.style = canvas_filled(pen.canvas, run.role);
        else if (run.role == ROLE_DIM)
            pen.style = STYLE(ROLE_TITLE);
        pen_name(&pen, answer_item(t->view.answer, run.item)->name);
        pen.style = STYLE(run.role);
    }
    pen_repeat(&pen, glyph, pen_room(&pen));
}

static void draw_lane_line(const struct time_view *t, struct pen pen, size_t lane, int line)
{
    const struct lanes *l = &t->lanes;
    uint32_t previous = NO_ID;
    bool shade = line % 2 == 0;

    pen.x = l->label_width + 1;
    for (int first = 0, end = 1; first < l->columns; first = end++) {
        struct run run = run_of(t, lane, line, first);

        for (; end < l->columns; end++) {
            struct run next = run_of(t, lane, line, end);

            if (next.item != run.item || next.role != run.role || next.state != run.state)
                break;
        }
        shade ^= run.item != previous && run.state >= RUN_PARTLY; /* to tell neighbours apart */
        previous = run.state >= RUN_PARTLY ? run.item : previous;
        if (shade && run.role >= ROLE_CATEGORY)
            run.role += ROLE_SHADE - ROLE_CATEGORY;
        draw_run(t, pen_take(&pen, end - first), run);
    }
}

static void draw_lane(const struct time_view *t, struct area body, size_t lane)
{
    const struct lanes *l = &t->lanes;
    int first = lanes_line(l, lane);
    struct pen label = area_line(body, first);
    struct buf name = {0};

    thread_group_brief(&name, l->rows.at[lane].group);
    label.x = 1;
    label.end = MIN(label.end, l->label_width);
    label.style = STYLE(lane == l->cursor ? ROLE_SELECTED : ROLE_PLAIN);
    pen_clipped(&label, buf_text(&name));
    buf_free(&name);
    for (int line = 0; line < lanes_height(l, lane); line++)
        draw_lane_line(t, area_line(body, first + line), lane, line);
}

/* Through the gaps and waits of every lane, to compare them at one moment. */
static void draw_cursor_line(const struct time_view *t, struct area body)
{
    const struct lanes *l = &t->lanes;
    int end = lanes_line(l, l->top + (size_t)l->visible) - (l->tallest > 1);

    for (int line = l->first_line; line < end; line++) {
        struct pen pen = pen_over(l, area_line(body, line), t->cursor, t->cursor + 1);
        uint32_t code = pen_room(&pen) ? pen_cell(&pen)->code : 0;

        if (code == ' ' || code == (body.canvas->ascii ? '.' : 0xb7))
            pen_styled(&pen, ROLE_CURSOR, canvas_glyph(body.canvas, "│", "|"));
    }
}

static void draw_cursor(const struct time_view *t, struct area body)
{
    const struct lanes *l = &t->lanes;
    struct time_range picked = time_picked(t), applied = t->view.query.range;
    struct pen cursor =
        pen_over(l, area_line(body, lanes_line(l, l->cursor)), t->cursor, t->cursor + 1);

    if (applied.is_set)
        pen_restyle(
            pen_over(l, area_line(body, 0), MAX(applied.from, t->start), MIN(applied.to, t->end)),
            (struct style){.role = ROLE_FILTER, .attributes = ATTR_UNDERLINE});
    pen_restyle(pen_over(l, area_line(body, 0), picked.from, picked.to), STYLE(ROLE_SELECTED));
    cursor.style = (struct style){.role = ROLE_SELECTED, .attributes = ATTR_BOLD};
    pen_text(&cursor, canvas_glyph(body.canvas, "◆", "@"));
}

void lanes_draw(struct time_view *t, struct area body)
{
    const struct lanes *l = &t->lanes;
    struct pen legend = area_line(body, body.height - 1);

    lanes_fill(t);
    draw_axis(t, area_line(body, 0));
    for (int i = 0; i < l->visible; i++)
        draw_lane(t, body, l->top + (size_t)i);
    const char *mark_kind = draw_marks(t, body);
    draw_cursor_line(t, body);
    draw_cursor(t, body);
    if (l->first_line + l->visible >= body.height)
        return;
    legend.x = 1;
    if ((size_t)l->visible < l->rows.len)
        pen_printf(&legend, ROLE_DIM, "%zu of %zu  ", l->cursor + 1, l->rows.len);
    pen_printf(&legend, ROLE_DIM, "%s running  %s partly  %s blocked  ",
               canvas_glyph(body.canvas, "█", "#"), canvas_glyph(body.canvas, "▄", "="),
               canvas_glyph(body.canvas, "·", "."));
    if (mark_kind)
        pen_printf(&legend, ROLE_DIM, "! %s  ", mark_kind);
    pen_printf(&legend, ROLE_DIM, " a column is %s", time_label(l->step).text);
}

/* ---- The pane ---- */

static void draw_chain(const struct answer *answer, uint32_t bucket, struct area pane)
{
    uint32_t node = answer->tree->node_of[bucket], leaf = node;

    for (int line = 1; line < pane.height; line++) {
        struct pen pen = area_line(pane, line);

        pen.x = 1;
        node = detail_chain(answer, &pen, node, node != leaf);
    }
}

void lanes_draw_detail(struct time_view *t, struct area pane)
{
    const struct lanes *l = &t->lanes;
    const struct answer *answer = t->view.answer;
    const struct profile *p = answer->profile;
    const struct lane_cell *cell = &lanes_row(l, l->cursor)[lanes_cursor_column(t)];
    enum cell_kind kind = lanes_cell_kind(cell);
    uint32_t group = l->rows.at[l->cursor].entry.id;
    struct pen pen = area_line(pane, 0);
    struct buf name = {0};

    pen.x = 1;
    struct time_range range = time_draw_picked(t, &pen);
    thread_group_title(&name, &answer->threads->list.at[group]);
    if (answer->threads->list.at[group].values && !t->mark.is_set && cell->time[kind])
        buf_puts(&name, ": a thread"); /* or a waker would seem to be the one that waits */
    pen_printf(&pen, ROLE_PLAIN, "%s %s", buf_text(&name),
               t->mark.is_set         ? ""
               : kind == CELL_RUNNING ? "runs"
               : cell->time[kind]     ? "is blocked"
                                      : "has no sample");
    buf_free(&name);
    if (t->mark.is_set) {
        time_draw_hottest(t, range, group, pane, 1);
        return;
    }
    for (size_t i = 0; i < p->marks.len; i++) {
        const struct mark *mark = &p->marks.at[i];

        if (is_shown(t, mark) && mark->thread != NO_ID &&
            answer->threads->of_thread[mark->thread] == group &&
            time_in(range, mark->start, mark->start + mark->duration))
            pen_printf(&pen, ROLE_WARNING, "   %s %s", mark->kind,
                       human_duration(mark->duration).text);
    }
    if (cell->time[kind])
        draw_chain(answer, cell->bucket[kind], pane);
}
