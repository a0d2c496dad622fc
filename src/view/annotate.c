/* Annotate: one function's source lines, instructions or hot addresses. */
#include "analysis/annotate/annotate.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/flat.h"
#include "base/pattern.h"
#include "base/sort.h"
#include "base/text.h"
#include "query/selector.h"
#include "view/columns.h"
#include "view/detail.h"
#include "view/list.h"
#include "view/shorten.h"
#include "view/verdicts.h"

enum { SHARE_WIDTH = 6, BAR_WIDTH = 4, SCROLL_STEP = 8, MOST_NOTES = 2 };

struct annotate_view {
    struct list list;
    struct annotation annotation;
    uint32_t item;
    id_vec hot;       /* the rows that have weight, hottest first */
    uint8_t *matches; /* for each row; NULL without a search */
    int amount_width, line_width, address_width;
    size_t shift; /* characters of text that are scrolled off to the left */
    char remark[128];
};

static const struct listing_row *row_at(const struct annotate_view *v, size_t index)
{
    return &v->annotation.rows.at[index];
}

/* In a comparison, what is hot is what changed. */
static int64_t heat_of(const struct annotate_view *v, size_t index)
{
    return llabs(weight_change(row_at(v, index)->self));
}

/* ---- Building ---- */

/* A module or category stands for its hottest function. */
static uint32_t item_of(const struct answer *answer, const struct subject *subject)
{
    uint32_t item = subject->is_group ? NO_ID : subject->entry.id;
    entry_vec rows = {0};

    if (subject->is_group)
        flat_rows(answer, SORT_SELF, &rows);
    for (size_t i = 0; i < rows.len && item == NO_ID; i++)
        item = subject->items[rows.at[i].id] ? rows.at[i].id : NO_ID;
    vec_free(&rows);
    return item;
}

static void rank_rows(struct annotate_view *v)
{
    struct keyed *order = NEW_ARRAY(struct keyed, v->list.count);
    size_t count = 0;

    for (uint32_t i = 0; i < v->list.count; i++)
        if (listing_row_is_hot(row_at(v, i)))
            order[count++] = (struct keyed){sort_falling(heat_of(v, i)), i};
    sort_keyed(order, count);
    vec_resize(&v->hot, count);
    for (size_t i = 0; i < count; i++)
        v->hot.at[i] = order[i].id;
    free(order);
}

static int digits_of(uint64_t number, unsigned base)
{
    int digits = 1;

    while (number /= base)
        digits++;
    return digits;
}

static void measure_columns(struct annotate_view *v)
{
    const struct answer *answer = v->list.view.answer;

    v->amount_width = (int)strlen("Self");
    v->line_width = v->address_width = 0;
    for (size_t i = 0; i < v->list.count; i++) {
        const struct listing_row *row = row_at(v, i);

        for (int s = 0; listing_row_is_hot(row) && s < SIDE_COUNT; s++)
            v->amount_width =
                MAX(v->amount_width, (int)strlen(describe_amount(answer, row->self[s]).text));
        if (row->kind == ROW_SOURCE)
            v->line_width = MAX(v->line_width, digits_of(row->line, 10));
        if (row->address != NO_OFFSET)
            v->address_width = MAX(v->address_width, digits_of(row->address, 16));
    }
}

static bool find_matches(struct annotate_view *v, struct error *err)
{
    const char *search = v->list.view.query.match;
    enum grouping ignored;

    free(v->matches);
    v->matches = NULL;
    if (!search)
        return true;
    struct pattern *pattern = pattern_compile(selector_parse(search, &ignored), err);
    enum match match = pattern ? MATCH_NO : MATCH_FAILED;
    v->matches = NEW_ARRAY(uint8_t, v->list.count);
    for (size_t i = 0; match != MATCH_FAILED && i < v->list.count; i++) {
        match = pattern_match(pattern, row_at(v, i)->text, err);
        v->matches[i] = match == MATCH_YES;
    }
    pattern_free(pattern);
    return match != MATCH_FAILED;
}

/* What there is to see, which may be less than what was asked for. */
static void describe_listing(struct annotate_view *v, bool shown_blocked)
{
    struct buf *status = &v->list.view.status;
    bool has_source = false, has_code = false;

    for (size_t i = 0; i < v->list.count; i++) {
        has_source |= row_at(v, i)->kind == ROW_SOURCE;
        has_code |= row_at(v, i)->kind == ROW_CODE;
    }
    buf_printf(status, "%s, %zu hot line%s%s",
               has_code     ? has_source ? "source and code" : "code"
               : has_source ? "source"
                            : "addresses",
               v->hot.len, v->hot.len == 1 ? "" : "s",
               shown_blocked ? "; it is blocked, so blocked samples count here" : "");
}

static bool annotate_build(struct view *view, struct error *err)
{
    struct annotate_view *v = (struct annotate_view *)view;
    struct subject subject = {0};
    bool ok = view_take(view, annotate_ask(view->engine, &view->query, &subject, err));
    bool shown_blocked = subject.shown_blocked;

    v->list.count = 0;
    v->item = ok ? item_of(view->answer, &subject) : NO_ID;
    subject_free(&subject);
    if (v->item == NO_ID) {
        buf_puts(&view->notice, "The filters leave no function here. u takes the last one back.");
        return ok;
    }
    struct annotator *annotator = annotator_new(view->answer);
    ok = annotate(annotator, v->item, &v->annotation, err);
    annotator_free(annotator);
    v->list.count = v->list.split = v->annotation.rows.len;
    rank_rows(v);
    measure_columns(v);
    describe_listing(v, shown_blocked);
    list_explain_empty(&v->list, "line");
    return ok && find_matches(v, err);
}

static void annotate_destroy(struct view *view)
{
    struct annotate_view *v = (struct annotate_view *)view;

    annotation_free(&v->annotation);
    vec_free(&v->hot);
    free(v->matches);
}

/* ---- Drawing ---- */

static void annotate_draw(struct view *view, struct area body)
{
    enum { COUNTS_ROOM = 24 };
    const struct annotation *annotation = &((struct annotate_view *)view)->annotation;
    struct pen pen = area_line(body, 0), name = pen;
    int line = 1;

    name.x = 1;
    name.end -= MAX(COUNTS_ROOM * view->answer->selection->side_count, body.canvas->width / 3);
    name.style = STYLE(ROLE_TITLE);
    pen_name(&name, annotation->name);
    pen.x = name.x + 3;
    detail_weight(view->answer, &pen, "self", annotation->self);
    pen_styled(&pen, ROLE_DIM, annotation->module);
    for (size_t i = 0; i < MIN(annotation->notes.len, MOST_NOTES) && line + 6 < body.height; i++)
        line = area_paragraph(body, line, 1, STYLE(ROLE_WARNING), annotation->notes.at[i]);
    line = MIN(line, body.height / 2 + 1);
    list_draw(view, (struct area){body.canvas, body.top + line, body.height - line});
}

static void annotate_draw_heading(struct list *list, int section, struct pen *pen)
{
    const struct annotate_view *v = (struct annotate_view *)list;
    bool compares = answer_compares(list->view.answer);

    (void)section;
    pen_right(pen, 1 + (compares ? v->amount_width : SHARE_WIDTH), ROLE_HEADING,
              compares ? "Base" : "Share");
    pen_right(pen, 1 + v->amount_width, ROLE_HEADING, "Self");
    pen->x += BAR_WIDTH + 2;
    pen_styled(pen, ROLE_HEADING, compares ? "Line" : "Line (shares are of the function's self)");
}

static void draw_weights(const struct annotate_view *v, size_t index, struct pen *pen)
{
    const struct answer *answer = v->list.view.answer;
    const struct listing_row *row = row_at(v, index);
    bool compares = answer_compares(answer);
    int first = 1 + (compares ? v->amount_width : SHARE_WIDTH);
    struct pen own = pen_take(pen, first + v->amount_width + BAR_WIDTH + 3);
    int64_t self = row->self[SIDE_CURRENT];

    if (!listing_row_is_hot(row))
        return;
    pen_right(&own, first, ROLE_PLAIN,
              compares ? describe_amount(answer, row->self[SIDE_BASE]).text
                       : human_share(self, llabs(v->annotation.self[SIDE_CURRENT])).text);
    pen_right(&own, 1 + v->amount_width, ROLE_PLAIN, describe_amount(answer, self).text);
    own.x++;
    pen_bar(&own, BAR_WIDTH,
            compares ? change_role(weight_change(row->self))
                     : view_item_role(answer, v->item, false),
            (double)heat_of(v, index) / (double)MAX(heat_of(v, v->hot.at[0]), 1));
}

static enum role role_of(const struct annotate_view *v, size_t index)
{
    const struct listing_row *row = row_at(v, index);

    if (v->matches && v->matches[index])
        return ROLE_MATCH;
    if (row->kind == ROW_HEADING)
        return ROLE_HEADING;
    if (row->kind == ROW_SOURCE && v->address_width) /* among instructions */
        return ROLE_TITLE;
    return row->kind == ROW_GAP || (row->is_inlined && !listing_row_is_hot(row)) ? ROLE_DIM
                                                                                 : ROLE_PLAIN;
}

static void draw_text(struct pen *pen, const struct listing_row *row, size_t shift)
{
    struct span text = span_of(row->text);
    struct buf name = {0};

    for (size_t i = 0; i < shift && text.len; i++)
        text_next(&text);
    if (!shift && row->name_len) {
        buf_add(&name, span_head(span_from(text, row->name_at), row->name_len));
        pen_span(pen, span_head(text, row->name_at));
        pen_name(pen, buf_text(&name));
        text = span_from(text, row->name_at + row->name_len);
        buf_free(&name);
    }
    pen_clipped(pen, text.at);
}

static void annotate_draw_row(struct list *list, size_t index, struct pen *pen)
{
    const struct annotate_view *v = (struct annotate_view *)list;
    const struct listing_row *row = row_at(v, index);

    draw_weights(v, index, pen);
    if (row->kind == ROW_SOURCE)
        pen_printf(pen, ROLE_DIM, "%*" PRIu32 " ", v->line_width, row->line);
    else if (row->address != NO_OFFSET)
        pen_printf(pen, ROLE_DIM, "%*" PRIx64 "  ", v->address_width + (v->line_width ? 2 : 0),
                   row->address);
    pen->style = STYLE(role_of(v, index));
    draw_text(pen, row, v->shift);
}

static void annotate_draw_detail(struct view *view, struct area pane)
{
    const struct annotate_view *v = (struct annotate_view *)view;
    const struct listing_row *row = row_at(v, v->list.cursor);
    struct pen pen = area_line(pane, 0);

    pen.x = 1;
    pen.style = STYLE(ROLE_TITLE);
    pen_clipped(&pen, span_trim_left(span_of(row->text)).at);
    pen = area_line(pane, 1);
    pen.x = 1;
    if (listing_row_is_hot(row))
        detail_weight(view->answer, &pen, "self", row->self);
    if (row->line)
        pen_printf(&pen, ROLE_DIM, "%s:%" PRIu32,
                   row->file && *row->file ? span_basename(span_of(row->file)).at : "line",
                   row->line);
}

/* Only hot lines are judged, so that the code between them stays easy to read. */
static struct verdict annotate_judge(struct list *list, size_t index, struct noise *noise)
{
    const struct annotate_view *v = (struct annotate_view *)list;
    const struct answer *answer = list->view.answer;

    if (!listing_row_is_hot(row_at(v, index)))
        return (struct verdict){0};
    if (v->item == ITEM_NO_STACK)
        return noise_of_item(noise, v->item, FOR_SELF);
    for (size_t i = 0; i < v->annotation.frame_rows.len; i++)
        if (v->annotation.frame_rows.at[i].row == index)
            view_add_row(&list->view, answer->tree->leaf_of, answer->profile->frames.len,
                         v->annotation.frame_rows.at[i].frame, FOR_SELF);
    return noise_take(noise, FOR_SELF);
}

/* ---- Moving ---- */

static struct row annotate_row(const struct list *list, size_t index)
{
    const struct annotate_view *v = (const struct annotate_view *)list;
    const struct listing_row *row = row_at(v, index);
    uint64_t key = hash_text(hash_text(row->line, v->annotation.name), row->text);

    /* Among instructions a source line may recur, so the one below tells which this is. */
    if (row->kind != ROW_CODE && index + 1 < list->count)
        key = hash_mix(key, row_at(v, index + 1)->address);
    return (struct row){hash_mix(key, row->address) | 1, target_of_item(list->view.answer, v->item),
                        v->matches && v->matches[index]};
}

/* From a hot line, to the next in order of heat; from any other, to the nearest that way. */
static void go_to_hot(struct annotate_view *v, bool forward)
{
    size_t count = v->hot.len, rank = 0, at = v->list.cursor;
    bool was_hot = listing_row_is_hot(row_at(v, at));

    if (count == 0) {
        v->list.view.remark = "this function has no self weight";
        return;
    }
    while (!listing_row_is_hot(row_at(v, at)))
        at = (at + (forward ? 1 : v->list.count - 1)) % v->list.count;
    while (v->hot.at[rank] != at)
        rank++;
    if (was_hot)
        rank = (rank + (forward ? 1 : count - 1)) % count;
    list_select(&v->list, v->hot.at[rank]);
    snprintf(v->remark, sizeof v->remark, "hot line %zu of %zu, hottest first", rank + 1, count);
    v->list.view.remark = v->remark;
}

static bool annotate_gesture(struct view *view, enum gesture gesture)
{
    struct annotate_view *v = (struct annotate_view *)view;

    if (gesture == GESTURE_NEXT_HOT || gesture == GESTURE_PREVIOUS_HOT)
        go_to_hot(v, gesture == GESTURE_NEXT_HOT);
    else if (gesture == GESTURE_LEFT)
        v->shift -= MIN(v->shift, SCROLL_STEP);
    else if (gesture == GESTURE_RIGHT)
        v->shift +=
            v->shift + SCROLL_STEP < strlen(row_at(v, v->list.cursor)->text) ? SCROLL_STEP : 0;
    else
        return list_gesture(view, gesture);
    return true;
}

static void annotate_follow(struct view *view, const struct target *target)
{
    struct annotate_view *v = (struct annotate_view *)view;

    (void)target;
    v->list.cursor = list_find(&v->list, view->place.key);
    if (v->list.cursor == v->list.count) {
        v->list.cursor = v->hot.len ? v->hot.at[0] : 0;
        view->place.top[0] = SIZE_MAX / 2; /* far away, so that the cursor lands in the middle */
        v->shift = 0;
    }
    for (size_t i = 0; v->matches && i < v->list.count; i++) {
        if (v->matches[(v->list.cursor + i) % v->list.count]) {
            list_select(&v->list, (v->list.cursor + i) % v->list.count);
            break;
        }
    }
}

static bool annotate_drill(struct view *view, struct query *query, struct arena *arena)
{
    struct annotate_view *v = (struct annotate_view *)view;
    const struct answer *answer = view->answer;
    uint32_t item = annotation_callee(answer, &v->annotation, v->list.cursor);

    if (item == NO_ID || item == v->item) {
        view->remark = item == v->item                     ? "that is this function"
                       : row_at(v, v->list.cursor)->callee ? "that function was never sampled"
                                                           : "no call was seen from this line";
        return false;
    }
    const char *module = answer_item_module(answer, item);
    list_select(&v->list, v->list.cursor); /* so that going back returns here */
    query->symbol = arena_copy(arena, span_of(answer_item(answer, item)->name));
    query->module = *module ? arena_copy(arena, span_of(module)) : NULL;
    query->category = query->match = NULL;
    return true;
}

static void annotate_invert(struct query *query, const struct profile *profile)
{
    (void)profile;
    query->listing = (query->listing + 1) % LISTING_COUNT;
}

static const struct list_ops annotate_list = {.row = annotate_row,
                                              .draw_heading = annotate_draw_heading,
                                              .draw_row = annotate_draw_row,
                                              .judge = annotate_judge};

static const struct guide annotate_guide[] = {
    {"Share", "The line's part of the function's self"},
    {"next-hot", "The next hot line, hottest first"},
    {"invert", "Source, code or both"},
    {"open", "Follow the call on this line"},
    {"right", "Scroll sideways"},
    {0},
};

const struct view_ops view_annotate = {
    .title = "Annotate",
    .guide = annotate_guide,
    .hints = "next-hot=hot open=follow invert=source/code search",
    .report = "annotate",
    .size = sizeof(struct annotate_view),
    .drops_search = true,
    .has_subject = true,
    .build = annotate_build,
    .destroy = annotate_destroy,
    .draw = annotate_draw,
    .draw_detail = annotate_draw_detail,
    .gesture = annotate_gesture,
    .click = list_click,
    .judge = list_judge,
    .target = list_target,
    .follow = annotate_follow,
    .drill = annotate_drill,
    .list = &annotate_list,
    .invert = annotate_invert,
};
