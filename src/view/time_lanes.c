/* Lanes: a line for each thread. This fits them to the window and moves in them. */
#include "base/limits.h"
#include "view/time_view.h"

void lanes_free(struct lanes *lanes)
{
    vec_free(&lanes->rows);
    extents_free(&lanes->extents);
    free(lanes->cells);
    lanes->cells = NULL;
}

static uint64_t key_of(const struct time_view *t, size_t lane)
{
    const struct strand *strand = thread_strand(t->view.engine, &t->lanes.rows.at[lane]);

    return hash_text(hash_mix((uint64_t)strand->pid, (uint64_t)strand->tid), strand->name);
}

static bool lanes_build(struct time_view *t, struct error *err)
{
    struct lanes *l = &t->lanes;

    lanes_free(l);
    if (!threads_build(t->view.engine, &l->rows, err))
        return false;
    extents_init(&l->extents, t->view.engine);
    l->cursor = 0;
    for (size_t i = 0; i < l->rows.len; i++)
        l->cursor = key_of(t, i) == l->cursor_key ? i : l->cursor;
    if (l->rows.len == 0)
        buf_puts(&t->view.notice, "The filters leave nothing. u takes the last one back.");
    return true;
}

/* ---- Layout ---- */

/* To a round number, in steps fine enough that the lanes fill the width. */
static int64_t round_up(int64_t time)
{
    static const int64_t tenths[] = {10, 15, 20, 25, 30, 40, 50, 60, 70, 80, 100};
    int64_t unit = 1;
    size_t i = 0;

    while (unit < time / 100 + (time % 100 > 0))
        unit *= 10;
    while (tenths[i] * unit < time)
        i++;
    return tenths[i] * unit;
}

static int64_t fitting_step(const struct time_view *t)
{
    return round_up((t->end - t->start) / MAX(t->lanes.columns - 1, 8) + 1);
}

static int64_t step_start(const struct lanes *l, int64_t time)
{
    return grid_cell_at((struct time_grid){l->step, 1}, time) * l->step;
}

/* A running majority vote: it finds the function that has over half of the cell, if one does. */
static void add_to_cell(const struct engine *engine, struct lane_cell *cell, uint32_t bucket,
                        int64_t time)
{
    const struct calltree *tree = &engine->tree;
    int kind = engine->selection.blocked[bucket];
    bool agrees =
        tree->item[tree->node_of[cell->bucket[kind]]] == tree->item[tree->node_of[bucket]];

    if (cell->time[kind] == 0 || (!agrees && time > cell->votes[kind])) {
        cell->bucket[kind] = bucket;
        cell->votes[kind] = time - cell->votes[kind];
    } else {
        cell->votes[kind] =
            agrees ? MIN(cell->votes[kind] + time, LIMIT_TIME) : cell->votes[kind] - time;
    }
    cell->time[kind] = MIN(cell->time[kind] + time, LIMIT_TIME);
}

static void fill_cells(struct time_view *t)
{
    struct lanes *l = &t->lanes;
    const struct engine *engine = t->view.engine;
    const struct profile *p = engine->profile;
    uint32_t *lane_of = mem_ids(engine->strands.list.len);
    int64_t end = (int64_t)MIN(l->origin + (int128)l->step * l->columns, t->end);
    size_t sample, last;

    free(l->cells);
    l->cells = NEW_ARRAY(struct lane_cell, (size_t)l->visible * (size_t)l->columns);
    for (int i = 0; i < l->visible; i++)
        lane_of[l->rows.at[l->top + (size_t)i].entry.id] = (uint32_t)i;
    samples_in_range(
        p, (struct time_range){true, l->origin - (l->extents.longest - p->samples.longest), end},
        &sample, &last);
    for (; sample < last; sample++) {
        uint32_t bucket = p->samples.bucket.at[sample], strand = engine->strands.of_bucket[bucket];

        if (strand == NO_ID || lane_of[strand] == NO_ID || !timeline_shows(engine, sample))
            continue;
        struct lane_cell *lane = &l->cells[(size_t)lane_of[strand] * (size_t)l->columns];
        int64_t from = MAX(p->samples.start.at[sample], l->origin) - l->origin;
        int64_t to =
            MIN(p->samples.start.at[sample] + extent_of(&l->extents, engine, sample), end) -
            l->origin;
        for (int64_t column = from / l->step; from < to; from = ++column * l->step) {
            add_to_cell(engine, &lane[column], bucket, MIN(to, (column + 1) * l->step) - from);
            lane[column].is_match |= t->holding && t->holding[bucket];
        }
    }
    free(lane_of);
}

static void lanes_arrange(struct time_view *t)
{
    struct lanes *l = &t->lanes;

    l->label_width = MIN(MAX(t->width / 5 + 2, 6), 32);
    l->columns = MAX(t->width - l->label_width - 2, 1);
    l->first_line = 1 + lanes_have_marks(t);
    l->visible = (int)MIN((size_t)MAX(t->body.height - l->first_line - 1, 1), l->rows.len);
    l->top = MIN(MAX(l->top + (size_t)l->visible, l->cursor + 1), l->rows.len) - (size_t)l->visible;
    l->top = MIN(l->top, l->cursor);
    l->step = l->chosen_step ? MIN(l->chosen_step, fitting_step(t)) : fitting_step(t);

    int64_t span = l->step * (l->columns - 1), at = step_start(l, t->cursor);
    l->origin = MIN(MAX(step_start(l, l->origin), at - span), at);
    l->origin = MAX(MIN(l->origin, step_start(l, t->end - 1) - span), step_start(l, t->start));

    uint64_t key =
        hash_mix(hash_mix((uint64_t)l->origin, (uint64_t)l->step),
                 hash_mix(l->top, idmap_pair((uint32_t)l->columns, (uint32_t)l->visible)));
    if (!l->cells || key != l->cells_key)
        fill_cells(t);
    l->cells_key = key;
}

static struct time_range lanes_cell(const struct time_view *t)
{
    int64_t from = step_start(&t->lanes, t->cursor);

    return (struct time_range){true, from, from + t->lanes.step};
}

/* ---- Keys ---- */

static void select_lane(struct time_view *t, size_t lane)
{
    t->lanes.cursor = MIN(lane, t->lanes.rows.len - 1);
    t->lanes.cursor_key = key_of(t, t->lanes.cursor);
}

/* The cursor keeps its place on screen. */
static void zoom(struct time_view *t, bool in)
{
    struct lanes *l = &t->lanes;
    int column = lanes_cursor_column(t);

    l->step = l->chosen_step = round_up(in ? l->step / 2 : MIN(l->step * 2, fitting_step(t)));
    l->origin = step_start(l, t->cursor) - column * l->step;
}

/* Along the lane on screen, to where it next does something else, or starts to match. */
static void seek(struct time_view *t, int direction, bool to_match)
{
    const struct lanes *l = &t->lanes;
    const struct lane_cell *lane = lanes_row(l, l->cursor);
    int column = lanes_cursor_column(t) + direction;

    for (; column > 0 && column < l->columns; column += direction)
        if (to_match ? lane[column].is_match && !lane[column - 1].is_match
                     : lanes_cell_item(t, &lane[column]) != lanes_cell_item(t, &lane[column - 1]))
            break;
    t->cursor = l->origin + column * l->step;
}

static bool lanes_gesture(struct time_view *t, enum gesture gesture)
{
    const struct lanes *l = &t->lanes;

    if (gesture == GESTURE_UP || gesture == GESTURE_DOWN)
        select_lane(t, gesture == GESTURE_DOWN ? l->cursor + 1 : l->cursor - (l->cursor > 0));
    else if (gesture == GESTURE_LEFT || gesture == GESTURE_RIGHT)
        t->cursor += gesture == GESTURE_RIGHT ? l->step : -l->step;
    else if (gesture == GESTURE_PAGE_UP || gesture == GESTURE_PAGE_DOWN)
        t->cursor += (gesture == GESTURE_PAGE_DOWN ? l->step : -l->step) * MAX(l->columns / 4, 1);
    else if (gesture == GESTURE_NEXT_HOT || gesture == GESTURE_PREVIOUS_HOT)
        seek(t, gesture == GESTURE_NEXT_HOT ? 1 : -1, false);
    else if (gesture == GESTURE_NEXT_MATCH || gesture == GESTURE_PREVIOUS_MATCH)
        seek(t, gesture == GESTURE_NEXT_MATCH ? 1 : -1, true);
    else if (gesture == GESTURE_ZOOM_IN || gesture == GESTURE_ZOOM_OUT)
        zoom(t, gesture == GESTURE_ZOOM_IN);
    else
        return false;
    return true;
}

static bool lanes_click(struct time_view *t, int x, int y)
{
    const struct lanes *l = &t->lanes;
    int lane = y - t->body.top - l->first_line, column = x - l->label_width - 1;

    if (lane < 0 || lane >= l->visible)
        return false;
    select_lane(t, l->top + (size_t)lane);
    if (column >= 0 && column < l->columns)
        t->cursor = l->origin + column * l->step;
    return true;
}

const struct time_ops time_lanes = {lanes_build,       lanes_arrange, lanes_cell, lanes_draw,
                                    lanes_draw_detail, lanes_gesture, lanes_click};
