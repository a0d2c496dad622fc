/* Lanes: a line for each thread. This fits them to the window and moves in them. */
#include "base/limits.h"
#include "base/pool.h"
#include "view/time_view.h"

void lanes_free(struct lanes *lanes)
{
    thread_rows_free(&lanes->rows);
    extents_free(&lanes->extents);
    free(lanes->cells);
    free(lanes->depths);
    free(lanes->buckets);
    lanes->buckets = NULL;
    lanes->cells = NULL;
    lanes->depths = NULL;
}

static uint64_t key_of(const struct time_view *t, size_t lane)
{
    const struct thread_group *group = t->lanes.rows.at[lane].group;

    return hash_text(hash_mix((uint64_t)group->pid, (uint64_t)group->tid), group->name);
}

/* A blocked chain is shown down to the function that waits. */
static uint32_t shown_node(const struct answer *answer, uint32_t bucket)
{
    uint32_t node = answer->tree->node_of[bucket];

    if (answer->selection->blocked[bucket])
        for (uint32_t item = threads_waiting_item(answer, bucket);
             answer->tree->item[node] != item;)
            node = answer->tree->parent[node];
    return node;
}

uint32_t lanes_cell_node(const struct time_view *t, const struct lane_cell *cell)
{
    enum cell_kind kind = lanes_cell_kind(cell);

    return cell->time[kind] ? shown_node(t->view.answer, cell->bucket[kind]) : ROOT_NODE;
}

static uint32_t lanes_cell_item(const struct time_view *t, const struct lane_cell *cell)
{
    uint32_t node = lanes_cell_node(t, cell);

    return node == ROOT_NODE ? NO_ID : t->view.answer->tree->item[node];
}

enum { DEEPEST = 24 };

struct lane_sorter {
    const struct time_view *t;
    uint32_t *lane_of; /* by thread group */
    uint8_t *depth_of; /* by node */
};

/* Also sums each lane's weight at each depth, and at 0 in all. */
static void sort_into_lanes(const void *context, struct stripe stripe, int64_t *at_depth)
{
    const struct lane_sorter *sorter = context;
    const struct time_view *t = sorter->t;
    const struct answer *answer = t->view.answer;
    const struct selection_side *side = &answer->selection->sides[SIDE_CURRENT];

    for (uint32_t i = (uint32_t)stripe.from; i < stripe.to; i++) {
        uint32_t group = answer->threads->of_bucket[i];
        uint32_t lane =
            selection_counts(side, i, FOR_SELF) && group != NO_ID ? sorter->lane_of[group] : NO_ID;

        t->lanes.buckets[i] = (struct lane_bucket){.lane = lane,
                                                   .item = answer->tree->item_of[i],
                                                   .is_blocked = answer->selection->blocked[i],
                                                   .is_match = t->holding && t->holding[i]};
        if (lane == NO_ID || !side->weight[i])
            continue;
        int64_t *of_lane = at_depth + lane * (size_t)(DEEPEST + 1);
        of_lane[0] += llabs(side->weight[i]);
        of_lane[MAX(sorter->depth_of[shown_node(answer, i)], 1)] += llabs(side->weight[i]);
    }
}

/* A lane is deep enough for nine tenths of its weight. */
static void measure_lanes(struct time_view *t)
{
    struct lanes *l = &t->lanes;
    const struct answer *answer = t->view.answer;
    struct lane_sorter sorter = {t, mem_ids(answer->threads->list.len),
                                 NEW_ARRAY(uint8_t, answer->tree->count)};

    for (uint32_t i = 0; i < l->rows.len; i++)
        sorter.lane_of[l->rows.at[i].entry.id] = i;
    for (uint32_t node = 1; node < answer->tree->count; node++)
        sorter.depth_of[node] =
            (uint8_t)MIN(sorter.depth_of[answer->tree->parent[node]] + 1, DEEPEST);
    l->buckets = mem_resize(NULL, answer->profile->buckets.len, sizeof *l->buckets);
    l->depths = NEW_ARRAY(int, l->rows.len);

    int64_t *sums = pool_sums(answer->profile->buckets.len, l->rows.len * (DEEPEST + 1),
                              sort_into_lanes, &sorter);
    for (size_t i = 0; i < l->rows.len; i++) {
        const int64_t *at_depth = sums + i * (DEEPEST + 1);
        int64_t left = at_depth[0] - at_depth[0] / 10;

        do
            left -= at_depth[++l->depths[i]];
        while (left > 0 && l->depths[i] < DEEPEST);
    }
    free(sums);
    free(sorter.lane_of);
    free(sorter.depth_of);
}

static void measure_labels(struct time_view *t)
{
    enum { ENOUGH = 100 };
    struct lanes *l = &t->lanes;
    struct buf label = {0};

    l->longest_label = 0;
    for (size_t i = 0; i < l->rows.len; i++) {
        buf_clear(&label);
        thread_group_brief(&label, l->rows.at[i].group);
        l->longest_label = MAX(l->longest_label, (int)MIN(label.len, ENOUGH));
    }
    buf_free(&label);
}

/* So that the pane has something to say when the view opens. */
static void go_to_first_sample(struct time_view *t)
{
    const struct answer *answer = t->view.answer;
    const struct profile *p = answer->profile;

    for (size_t i = 0; i < p->samples.start.len; i++) {
        if (t->lanes.buckets[p->samples.bucket.at[i]].lane == 0 && timeline_shows(answer, i)) {
            t->cursor = p->samples.start.at[i];
            return;
        }
    }
}

static bool lanes_build(struct time_view *t, struct error *err)
{
    struct lanes *l = &t->lanes;

    lanes_free(l);
    if (!threads_build_lanes(t->view.answer, &l->rows, err))
        return false;
    extents_init(&l->extents, t->view.answer);
    measure_lanes(t);
    measure_labels(t);
    l->cursor = 0;
    for (size_t i = 0; i < l->rows.len; i++)
        l->cursor = key_of(t, i) == l->cursor_key ? i : l->cursor;
    if (l->rows.len == 0)
        buf_puts(&t->view.notice, NOTHING_LEFT);
    else if (!l->cursor_key && t->cursor == t->start)
        go_to_first_sample(t);
    /* The cells are filled when they are drawn, which cannot be stopped. */
    return progress_report(t->view.answer->catalog->progress, "drawing", 0, 0, err);
}

/* ---- Layout ---- */

/* To a round number, in steps fine enough that the lanes fill the width. */
static int64_t round_up(int64_t time)
{
    static const int64_t tenths[] = {10, 12, 15, 20, 25, 30, 35, 40, 50, 60, 70, 80, 90, 100};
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
static void add_to_cell(struct lane_cell *cell, const struct lane_bucket *bucket, uint32_t id,
                        int64_t time)
{
    enum cell_kind kind = bucket->is_blocked ? CELL_BLOCKED : CELL_RUNNING;
    bool agrees = cell->item[kind] == bucket->item;

    if (cell->time[kind] == 0 || (!agrees && time > cell->votes[kind])) {
        cell->item[kind] = bucket->item;
        cell->bucket[kind] = id;
        cell->votes[kind] = time - cell->votes[kind];
    } else {
        cell->votes[kind] =
            agrees ? MIN(cell->votes[kind] + time, LIMIT_TIME) : cell->votes[kind] - time;
    }
    cell->time[kind] = MIN(cell->time[kind] + time, LIMIT_TIME);
    cell->is_match |= bucket->is_match;
}

struct filling {
    const struct time_view *t;
    size_t work; /* the samples on screen. A stripe of them stands for that part of the columns */
};

static void samples_between(const struct time_view *t, int64_t from, int64_t to, size_t *first,
                            size_t *end)
{
    const struct profile *p = t->view.answer->profile;

    samples_in_range(
        p, (struct time_range){true, from - (t->lanes.extents.longest - p->samples.longest), to},
        first, end);
}

static int64_t column_start(const struct time_view *t, size_t column)
{
    return (int64_t)MIN(t->lanes.origin + (int128)t->lanes.step * column, t->end);
}

static void fill_columns(void *context, struct stripe stripe)
{
    enum { AHEAD = 16 };
    const struct filling *filling = context;
    const struct time_view *t = filling->t;
    const struct lanes l = t->lanes;
    const struct profile *p = t->view.answer->profile;
    const struct metric *metric = t->view.answer->selection->metric;
    size_t columns = (size_t)l.columns, first_column = columns * stripe.from / filling->work,
           sample, last;
    int64_t left = column_start(t, first_column),
            right = column_start(t, columns * stripe.to / filling->work);
    int64_t reached = (int64_t)first_column; /* by the starts, which are in order */

    for (samples_between(t, left, right, &sample, &last); sample < last; sample++) {
        uint32_t id = p->samples.bucket.at[sample];
        const struct lane_bucket *bucket = &l.buckets[id];
        int64_t start = p->samples.start.at[sample], duration = sample_duration(p, sample);

        __builtin_prefetch(&l.buckets[p->samples.bucket.at[MIN(sample + AHEAD, last - 1)]]);
        if (bucket->lane - l.top >= (size_t)l.visible || start == NO_TIME ||
            sample_weight(metric, sample) == 0)
            continue;
        struct lane_cell *lane = &l.cells[(bucket->lane - l.top) * columns];
        int64_t extent = duration ? duration : l.extents.interval[l.rows.at[bucket->lane].entry.id];
        int64_t from = MAX(start, left) - l.origin, to = MIN(start + extent, right) - l.origin;
        while (from - reached * l.step >= l.step)
            reached++;
        for (int64_t column = reached; from < to; from = ++column * l.step)
            add_to_cell(&lane[column], bucket, id, MIN(to, (column + 1) * l.step) - from);
    }
}

static void fill_cells(struct time_view *t)
{
    struct lanes *l = &t->lanes;
    size_t first, end;

    free(l->cells);
    l->cells = NEW_ARRAY(struct lane_cell, (size_t)l->visible * (size_t)l->columns);
    samples_between(t, l->origin, column_start(t, (size_t)l->columns), &first, &end);
    if (first < end)
        pool_stripes(end - first, fill_columns, &(struct filling){t, end - first});
}

int lanes_line(const struct lanes *l, size_t lane)
{
    int line = l->first_line;

    for (size_t i = l->top; i < lane; i++)
        line += lanes_height(l, i) + (l->tallest > 1);
    return line;
}

/* Lanes grow, with a blank line between them, into the lines that are to spare. */
static void share_lines(struct lanes *l, int lines)
{
    enum { LEAST = 3, MOST = 24 };

    for (l->tallest = (size_t)l->visible < l->rows.len ? 0 : MOST; l->tallest >= LEAST;
         l->tallest--)
        if (lanes_line(l, l->rows.len) < lines)
            break;
    if (l->tallest < LEAST || lines - l->first_line - 1 < 2 * l->visible + LEAST)
        l->tallest = 1;
}

static void lanes_arrange(struct time_view *t)
{
    struct lanes *l = &t->lanes;

    l->label_width = MIN(MIN(MAX(t->width / 5 + 2, 6), 32), l->longest_label + 1);
    l->columns = MAX(t->width - l->label_width - 2, 1);
    l->first_line = 1 + lanes_have_marks(t);
    l->visible = (int)MIN((size_t)MAX(t->body.height - l->first_line - 1, 1), l->rows.len);
    l->top = MIN(MAX(l->top + (size_t)l->visible, l->cursor + 1), l->rows.len) - (size_t)l->visible;
    l->top = MIN(l->top, l->cursor);
    share_lines(l, t->body.height);
    l->step = l->chosen_step ? MIN(l->chosen_step, fitting_step(t)) : fitting_step(t);

    int64_t span = l->step * (l->columns - 1), at = step_start(l, t->cursor);
    l->origin = MIN(MAX(step_start(l, l->origin), at - span), at);
    l->origin = MAX(MIN(l->origin, step_start(l, t->end - 1) - span), step_start(l, t->start));
}

void lanes_fill(struct time_view *t)
{
    struct lanes *l = &t->lanes;
    uint64_t key =
        hash_mix(hash_mix((uint64_t)l->origin, (uint64_t)l->step),
                 hash_mix(l->top, idmap_pair((uint32_t)l->columns, (uint32_t)l->visible)));
    if (!l->cells || key != l->cells_key)
        fill_cells(t);
    l->cells_key = key;

    const struct lane_cell *cell = &lanes_row(l, l->cursor)[lanes_cursor_column(t)];
    enum cell_kind kind = lanes_cell_kind(cell);
    l->cursor_leaf = cell->time[kind] ? cell->item[kind] : NO_ID;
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

void lanes_show(struct time_view *t, int64_t length)
{
    enum { LEAST_PART = 16, COLUMNS = 24 };
    bool is_short = length > 0 && length < (t->end - t->start) / LEAST_PART;

    t->lanes.chosen_step = is_short ? round_up(length / COLUMNS) : 0;
    t->lanes.origin = t->cursor - length;
}

/* Along the lane on screen, to where it next does something else. */
static void seek_change(struct time_view *t, int direction)
{
    const struct lanes *l = &t->lanes;
    const struct lane_cell *lane = lanes_row(l, l->cursor);
    int column = lanes_cursor_column(t) + direction;

    while (column > 0 && column < l->columns &&
           lanes_cell_item(t, &lane[column]) == lanes_cell_item(t, &lane[column - 1]))
        column += direction;
    t->cursor = l->origin + column * l->step;
}

/* To the start of the next run of matches on screen, in reading order. */
static void seek_match(struct time_view *t, bool forwards)
{
    const struct lanes *l = &t->lanes;
    size_t columns = (size_t)l->columns, count = (size_t)l->visible * columns;
    size_t at = (l->cursor - l->top) * columns + (size_t)lanes_cursor_column(t);

    for (size_t i = 0; i < count; i++) {
        at = (at + (forwards ? 1 : count - 1)) % count;
        if (l->cells[at].is_match && (at % columns == 0 || !l->cells[at - 1].is_match)) {
            select_lane(t, l->top + at / columns);
            t->cursor = l->origin + (int64_t)(at % columns) * l->step;
            return;
        }
    }
    t->view.remark = "no match is in view";
}

static bool lanes_gesture(struct time_view *t, enum gesture gesture)
{
    const struct lanes *l = &t->lanes;

    lanes_fill(t);
    if (gesture == GESTURE_UP || gesture == GESTURE_DOWN)
        select_lane(t, gesture == GESTURE_DOWN ? l->cursor + 1 : l->cursor - (l->cursor > 0));
    else if (gesture == GESTURE_LEFT || gesture == GESTURE_RIGHT)
        t->cursor += gesture == GESTURE_RIGHT ? l->step : -l->step;
    else if (gesture_pages(gesture, 1))
        t->cursor += l->step * gesture_pages(gesture, l->columns / 4);
    else if (gesture == GESTURE_NEXT_HOT || gesture == GESTURE_PREVIOUS_HOT)
        seek_change(t, gesture == GESTURE_NEXT_HOT ? 1 : -1);
    else if (gesture == GESTURE_NEXT_MATCH || gesture == GESTURE_PREVIOUS_MATCH)
        seek_match(t, gesture == GESTURE_NEXT_MATCH);
    else if (gesture == GESTURE_ZOOM_IN || gesture == GESTURE_ZOOM_OUT)
        zoom(t, gesture == GESTURE_ZOOM_IN);
    else
        return false;
    return true;
}

static bool lanes_click(struct time_view *t, int x, int y)
{
    const struct lanes *l = &t->lanes;
    int line = y - t->body.top, column = x - l->label_width - 1;
    size_t lane = l->top, end = l->top + (size_t)l->visible;

    if (line < l->first_line || line >= lanes_line(l, end))
        return false;
    while (line >= lanes_line(l, lane + 1))
        lane++;
    select_lane(t, lane);
    if (column >= 0 && column < l->columns)
        t->cursor = l->origin + column * l->step;
    return true;
}

const struct time_ops time_lanes = {.build = lanes_build,
                                    .arrange = lanes_arrange,
                                    .cell = lanes_cell,
                                    .draw = lanes_draw,
                                    .draw_detail = lanes_draw_detail,
                                    .gesture = lanes_gesture,
                                    .click = lanes_click};
