/* Annotate: one function's source lines, instructions or hot addresses. */
#include <stdio.h>

#include "analysis/flat.h"
#include "base/pattern.h"
#include "base/sort.h"
#include "query/selector.h"
#include "view/annotate_view.h"

enum { SCROLL_STEP = 8 };

static uint64_t line_key(const struct annotate_view *v, const struct listing_row *row)
{
    return hash_text(hash_text(row->line, v->annotation.name), row->file ? row->file : "");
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
        if (annotate_is_ranked(v, i))
            order[count++] = (struct keyed){sort_falling(annotate_heat(v, i)), i};
    sort_keyed(order, count);
    for (size_t i = 0; i < count; i++) /* what only the base has comes last */
        order[i].key = annotate_row_at(v, order[i].id)->absent == 1 << SIDE_CURRENT;
    sort_keyed(order, count);
    vec_resize(&v->hot, count);
    for (size_t i = 0; i < count; i++)
        v->hot.at[i] = order[i].id;
    free(order);
}

/* A row without an address or a line of its own is known by the one before it that has. */
static void make_keys(struct annotate_view *v)
{
    uint64_t before = hash_text(0, v->annotation.name);

    v->keys = mem_resize(v->keys, v->list.count + 1, sizeof *v->keys);
    for (size_t i = 0; i < v->list.count; i++) {
        const struct listing_row *row = annotate_row_at(v, i);

        if (row->kind == ROW_HEADING)
            v->keys[i] = before = hash_text(hash_text(hash_text(0, v->annotation.name), row->text),
                                            row->name ? row->name : "");
        else if (row->address != NO_OFFSET || (row->kind == ROW_SOURCE && !row->is_subtotal))
            v->keys[i] = hash_mix(hash_mix(before, line_key(v, row)), row->address);
        else
            v->keys[i] = hash_mix(i ? v->keys[i - 1] : before, row->kind);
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
    struct buf text = {0};

    v->matches = NEW_ARRAY(uint8_t, v->list.count);
    for (size_t i = 0; match != MATCH_FAILED && i < v->list.count; i++) {
        buf_clear(&text);
        listing_row_spell(&text, annotate_row_at(v, i));
        match = pattern_match(pattern, buf_text(&text), err);
        v->matches[i] = match == MATCH_YES;
    }
    buf_free(&text);
    pattern_free(pattern);
    return match != MATCH_FAILED;
}

/* What there is to see, which may be less than what was asked for. */
static void describe_listing(struct annotate_view *v, bool shown_blocked)
{
    struct buf *status = &v->list.view.status;
    bool has_source = v->line_width, has_code = v->has_code;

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

    v->line = v->list.count && view->place.key && annotate_row_at(v, v->list.cursor)->line
                  ? line_key(v, annotate_row_at(v, v->list.cursor))
                  : 0;
    v->list.count = 0;
    free(v->run_of_stack);
    v->run_of_stack = NULL;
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

    enum sort_order order = entry_order(view->answer, SORT_TOTAL);
    v->by_total = order != SORT_SELF && order != SORT_CHANGE;
    rank_rows(v);
    make_keys(v);
    annotate_measure(v);
    annotate_route_arrows(v);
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
    free(v->keys);
    free(v->margins);
    free(v->run_of_stack);
    vec_free(&v->run_of_bucket);
}

/* ---- Moving ---- */

static struct row annotate_row(const struct list *list, size_t index)
{
    const struct annotate_view *v = (const struct annotate_view *)list;
    const struct listing_row *row = annotate_row_at(v, index);
    uint32_t item = row->kind == ROW_CALLEE && row->callee != NO_ID ? row->callee : v->item;

    return (struct row){v->keys[index] | 1, target_of_item(list->view.answer, item),
                        v->matches && v->matches[index]};
}

/* From a hot line, to the next in order of heat; from any other, to the nearest that way. */
static void go_to_hot(struct annotate_view *v, bool forward)
{
    size_t count = v->hot.len, rank = 0, at = v->list.cursor;
    bool was_hot = annotate_is_ranked(v, at);

    if (count == 0) {
        v->list.view.remark =
            v->by_total ? "this function has no weight" : "this function has no self weight";
        return;
    }
    while (!annotate_is_ranked(v, at))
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
        v->shift += v->shift + SCROLL_STEP < strlen(annotate_row_at(v, v->list.cursor)->text)
                        ? SCROLL_STEP
                        : 0;
    else
        return list_gesture(view, gesture);
    return true;
}

/* The hottest row of the line that was selected in another listing; else the hottest of all. */
static size_t opening_row(const struct annotate_view *v)
{
    for (size_t i = 0; v->line && i < v->hot.len; i++)
        if (line_key(v, annotate_row_at(v, v->hot.at[i])) == v->line)
            return v->hot.at[i];
    for (size_t i = 0; v->line && i < v->list.count; i++)
        if (line_key(v, annotate_row_at(v, i)) == v->line)
            return i;
    return v->hot.len ? v->hot.at[0] : 0;
}

static void annotate_follow(struct view *view, const struct target *target)
{
    struct annotate_view *v = (struct annotate_view *)view;
    uint64_t search = view->query.match ? hash_text(0, view->query.match) : 0;

    (void)target;
    v->list.cursor = list_find(&v->list, view->place.key);
    bool stays = v->list.cursor < v->list.count;
    if (!stays) {
        v->list.cursor = opening_row(v);
        view->place.top[0] = SIZE_MAX / 2; /* far away, so that the cursor lands in the middle */
        v->shift = 0;
    }
    for (size_t i = 0; v->matches && (!stays || search != v->search) && i < v->list.count; i++) {
        if (v->matches[(v->list.cursor + i) % v->list.count]) {
            list_select(&v->list, (v->list.cursor + i) % v->list.count);
            break;
        }
    }
    v->search = search;
}

static bool annotate_jump(struct view *view, struct place *from)
{
    struct annotate_view *v = (struct annotate_view *)view;
    uint32_t target = annotate_row_at(v, v->list.cursor)->jump;

    if (target == NO_ID || target == v->list.cursor)
        return false;
    list_select(&v->list, v->list.cursor);
    *from = view->place;
    list_select(&v->list, target);
    return true;
}

static struct source_line annotate_source_line(const struct view *view)
{
    const struct annotate_view *v = (const struct annotate_view *)view;
    const struct listing_row *row = annotate_row_at(v, v->list.cursor);

    return row->kind == ROW_CALLEE ? (struct source_line){0}
                                   : (struct source_line){row->file, row->line};
}

static const char *why_no_callee(const struct listing_row *row)
{
    if (row->kind == ROW_CALLEE)
        return "Calls lists them all";
    if (routine_is_known(&row->target) || row->inlined_name)
        return "that function was never sampled";
    return row->flow == FLOW_JUMP ? "where this leads is not listed"
                                  : "no call was seen from this line";
}

static bool annotate_drill(struct view *view, struct query *query, struct arena *arena)
{
    struct annotate_view *v = (struct annotate_view *)view;
    const struct answer *answer = view->answer;
    uint32_t item = annotation_callee(answer, &v->annotation, v->list.cursor);

    if (item == NO_ID || item == v->item) {
        view->remark = item == v->item ? "that is this function"
                                       : why_no_callee(annotate_row_at(v, v->list.cursor));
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

static const struct sorting annotate_sorting = {.usual = SORT_TOTAL,
                                                .alone = ORDER(SELF) | ORDER(TOTAL),
                                                .compared = ORDER(CHANGE) | ORDER(TOTAL_CHANGE)};

static const struct guide annotate_guide[] = {
    {"Self", "The line's own weight, as a share of the function's total"},
    {"Total", "With what it calls or inlines; without chains, +Inl. has only the latter"},
    {"next-hot", "The next hot line, hottest first"},
    {"sort", "Whether heat is total or self"},
    {"invert", "Source, code or both"},
    {"open", "Follow the jump or call on this line"},
    {"edit", "Open this line in your editor"},
    {"right", "Scroll sideways"},
    {0},
};

const struct view_ops view_annotate = {
    .title = "Annotate",
    .guide = annotate_guide,
    .hints = "next-hot=hot open=follow invert=source/code edit sort=heat search",
    .report = "annotate",
    .size = sizeof(struct annotate_view),
    .sorting = &annotate_sorting,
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
    .jump = annotate_jump,
    .source_line = annotate_source_line,
    .drill = annotate_drill,
    .list = &annotate_list,
    .invert = annotate_invert,
};
