#include <stdio.h>

#include "base/limits.h"
#include "view/shorten.h"
#include "view/time_view.h"

static void describe_range(struct time_view *t)
{
    const struct answer *answer = t->view.answer;
    struct time_range range = t->view.query.range;
    entry_vec rows = {0};
    int64_t weight = timeline_hottest(answer, range, NO_ID, &rows);

    buf_printf(&t->view.status, "these %s hold %s %s, %s",
               human_duration(MAX(MIN(range.to, t->end) - MAX(range.from, t->start), 0)).text,
               describe_amount(answer, weight).text, answer->selection->metric->name,
               human_share(weight, describe_whole(answer, SIDE_CURRENT)).text);
    vec_free(&rows);
}

/* Time shows the range on all of the current side's time, so it asks without the range. */
static bool ask_whole(struct time_view *t, enum time_layout layout, struct error *err)
{
    struct view *view = &t->view;
    struct query whole = view->query;

    query_drop_base(&whole);
    whole.range = (struct time_range){0};
    whole.match = NULL;

    struct frame_choice choice =
        timeline_choose_frame(view->engine, &whole, layout == TIME_LANES, &t->arena);
    if (choice.label)
        buf_printf(&view->status, "%s is the longest of %zu; ", choice.label, choice.count);
    free(t->holding);
    t->holding = NULL;
    if (!view_take(view, layout == TIME_LANES ? engine_ask_threads(view->engine, &whole, err)
                                              : engine_ask(view->engine, &whole, err)))
        return false;
    if (view->query.match)
        t->holding = timeline_search(view->answer, view->query.match, err);
    return t->holding || !view->query.match;
}

/* A range that was picked elsewhere gets the cursor; lanes zoom in if it is too short to see. */
static void go_to_range(struct time_view *t)
{
    struct time_range range = t->view.query.range;
    bool is_new = range.from != t->range.from || range.to != t->range.to;

    t->range = range;
    if (!range.is_set || !is_new)
        return;
    int64_t from = MIN(MAX(range.from, t->start), t->end),
            length = MAX(MIN(range.to, t->end), from) - from;
    t->cursor = from + length / 2;
    lanes_show(t, length);
}

static bool time_build(struct view *view, struct error *err)
{
    struct time_view *t = (struct time_view *)view;
    const struct profile *profile = engine_catalog(view->engine)->profile;
    enum time_layout layout = time_layout_of(&view->query, profile);
    bool is_first = t->ops == NULL;
    int64_t start, end;

    if (layout == TIME_LANES)
        view->report = "timeline";
    /* A query that may have a range that cannot be taken is asked as it is, to be refused. */
    if ((query_has_base(&view->query) || profile_has_base(profile) ||
         !profile_times(profile, SIDE_CURRENT, &start, &end)) &&
        !view_ask(view, &view->query, err))
        return false;
    if (!ask_whole(t, layout, err))
        return false;
    if (!timeline_need_times(view->answer, err))
        return view_cannot(view, err);
    timeline_span(view->answer, &t->start, &t->end);
    t->has_marks = timeline_count_frames(view->answer) <= 1;

    /* The layouts need room in 64 bits for a few columns past the end. */
    bool is_too_long = t->end - t->start > LIMIT_TIME;
    t->end = is_too_long ? t->start + LIMIT_TIME : t->end;
    if (is_first) {
        t->cursor = t->start;
        t->width = 80;
        t->body.height = 16;
    }
    go_to_range(t);
    t->ops = layout == TIME_HEAT ? &time_heat : &time_lanes;
    if (view->query.range.is_set)
        describe_range(t);
    else
        buf_printf(&view->status, is_too_long ? "only the first %s" : "%s long",
                   human_duration(t->end - t->start).text);
    return t->ops->build(t, err);
}

static void time_destroy(struct view *view)
{
    struct time_view *t = (struct time_view *)view;

    free(t->holding);
    heat_free(&t->heat);
    lanes_free(&t->lanes);
    arena_free(&t->arena);
}

static struct time_view *arranged(struct view *view)
{
    struct time_view *t = (struct time_view *)view;

    t->cursor = MAX(MIN(t->cursor, t->end - 1), t->start);
    t->ops->arrange(t);
    return t;
}

struct time_range time_picked(const struct time_view *t)
{
    struct time_range range = t->ops->cell(t);

    if (t->mark.is_set) {
        range.from = MIN(range.from, t->mark.from);
        range.to = MAX(range.to, t->mark.to);
    }
    return range;
}

/* ---- Drawing ---- */

struct human time_label(int64_t time)
{
    int64_t size = llabs(time);
    int scale = size >= 1000000000 || size == 0 ? 9 : size >= 1000000 ? 6 : 3;
    struct buf text = {0};
    struct human label;

    decimal_print(&text, (struct decimal){time, scale});
    snprintf(label.text, sizeof label.text, "%s %s", buf_text(&text),
             scale == 9   ? "s"
             : scale == 6 ? "ms"
                          : "us");
    buf_free(&text);
    return label;
}

struct time_range time_draw_picked(const struct time_view *t, struct pen *pen)
{
    struct time_range range = time_picked(t);

    pen_printf(pen, ROLE_TITLE, "%s to %s", time_label(range.from).text, time_label(range.to).text);
    pen->x += 3;
    if (t->mark.is_set)
        pen_styled(pen, ROLE_FILTER, "Enter applies it   ");
    return range;
}

void time_draw_hottest(const struct time_view *t, struct time_range range, uint32_t group,
                       struct area pane, int line)
{
    enum { LEAST_ROOM = 18, WIDEST_NAME = 44 };
    const struct answer *answer = t->view.answer;
    entry_vec rows = {0};
    int64_t sum = timeline_hottest(answer, range, group, &rows);

    for (size_t i = 0; line < pane.height && i < rows.len; line++) {
        struct pen pen = area_line(pane, line);

        for (pen.x = 1; i < rows.len && pen_room(&pen) >= LEAST_ROOM; i++) {
            pen_printf(&pen, view_item_role(answer, rows.at[i].id, false), "%s ",
                       human_share(rows.at[i].self[SIDE_CURRENT], sum).text);

            struct pen name = pen;
            name.end = MIN(pen.end, pen.x + WIDEST_NAME);
            pen_name(&name, answer_item(answer, rows.at[i].id)->name);
            pen.x = name.x + 2;
        }
    }
    vec_free(&rows);
}

static void time_draw(struct view *view, struct area body)
{
    struct time_view *t = (struct time_view *)view;

    t->body = (struct area){NULL, body.top, body.height};
    t->width = body.canvas->width;
    t->has_half_blocks = body.canvas->colors && !body.canvas->ascii;
    t->ops->draw(arranged(view), body);
}

static void time_draw_detail(struct view *view, struct area pane)
{
    struct time_view *t = (struct time_view *)view;

    t->ops->draw_detail(t, pane);
}

/* ---- Keys ---- */

static bool time_gesture(struct view *view, enum gesture gesture)
{
    struct time_view *t = arranged(view);
    bool was_marked = t->mark.is_set;

    if (gesture == GESTURE_TOGGLE || gesture == GESTURE_CANCEL) {
        t->mark =
            gesture == GESTURE_TOGGLE && !was_marked ? t->ops->cell(t) : (struct time_range){0};
        return gesture == GESTURE_TOGGLE || was_marked;
    }
    if (gesture == GESTURE_FIRST || gesture == GESTURE_LAST) {
        t->cursor = gesture == GESTURE_FIRST ? t->start : t->end - 1;
        return true;
    }
    return t->ops->gesture(t, gesture);
}

/* A second click on a cell starts a range there. */
static enum click time_click(struct view *view, int x, int y)
{
    struct time_view *t = arranged(view);
    int64_t before = t->ops->cell(t).from;
    size_t lane = t->lanes.cursor;

    if (!t->ops->click(t, x, y))
        return CLICK_MISSED;
    if (t->ops->cell(arranged(view)).from != before || t->lanes.cursor != lane)
        return CLICK_SELECTED;
    return t->mark.is_set ? CLICK_DRILL : CLICK_AGAIN;
}

/* The function that the pane names first. */
static struct target time_target(const struct view *view)
{
    const struct time_view *t = (const struct time_view *)view;
    uint32_t group = t->ops == &time_lanes ? t->lanes.rows.at[t->lanes.cursor].entry.id : NO_ID;
    entry_vec rows = {0};

    if (t->ops == &time_lanes && !t->mark.is_set && t->lanes.cells)
        return target_of_item(view->answer, t->lanes.cursor_leaf);
    timeline_hottest(view->answer, t->ops->cell(t), group, &rows);
    struct target target = target_of_item(view->answer, rows.len ? rows.at[0].id : NO_ID);
    vec_free(&rows);
    return target;
}

static void time_follow(struct view *view, const struct target *target)
{
    (void)target;
    arranged(view);
}

static bool time_drill(struct view *view, struct query *query, struct arena *arena)
{
    struct time_view *t = arranged(view);

    (void)arena;
    query->range = t->range = time_picked(t);
    t->mark.is_set = false;
    return true;
}

static void time_undrill(struct query *query, const struct query *before)
{
    query->range = before->range;
}

static void time_invert(struct query *query, const struct profile *profile)
{
    query->time_layout = time_layout_of(query, profile) == TIME_HEAT ? TIME_LANES : TIME_HEAT;
}

static const struct guide time_guide[] = {
    {"(heat map)", "Time runs up each column, and then on; the brighter, the more samples"},
    {"(lanes)",
     "A thread each: coloured where it runs, dotted where it waits, ! where the sampler was late"},
    {"invert", "Heat map or lanes"},
    {"toggle", "Start a range"},
    {"open", "Keep only the range, or the cell, in every view"},
    {"zoom-in", "Zoom in"},
    {"zoom-out", "Zoom out"},
    {"next-hot", "The next hot cell, or change"},
    {"next-value", "The next slow frame; Time shows one at once"},
    {"set-base", "Make the range the base of a comparison"},
    {0},
};

const struct view_ops view_time = {
    .title = "Time",
    .guide = time_guide,
    .hints = "toggle=range open=apply invert=layout zoom-in=in zoom-out=out search blocked "
             "set-base=base",
    .report = "heatmap",
    .size = sizeof(struct time_view),
    .sorting = &sorting_by_self,
    .shows_times = true,
    .shows_split = true,
    .build = time_build,
    .destroy = time_destroy,
    .draw = time_draw,
    .draw_detail = time_draw_detail,
    .gesture = time_gesture,
    .click = time_click,
    .target = time_target,
    .follow = time_follow,
    .drill = time_drill,
    .undrill = time_undrill,
    .invert = time_invert,
};
