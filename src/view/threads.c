/* Threads: each thread, and below them the entries by entry function of samples that name none. */
#include "analysis/threads.h"

#include "view/columns.h"
#include "view/detail.h"
#include "view/list.h"
#include "view/shorten.h"

enum { SHARE_WIDTH = 8, WIDEST_LABEL = 40, LEAST_LABEL = 16 };

static const char cut_title[] = "(cut chains)";

/* A column of shares. It tells nothing if all are the same, or its only one is unknown. */
struct shares {
    struct human first;
    size_t rows;
    bool differ;
};

struct threads_view {
    struct list list;
    struct columns columns;
    thread_rows rows;
    size_t fold; /* the row that sums up those after it, the roots of cut chains; or SIZE_MAX */
    bool is_open;
    struct shares running[2], in_main[2]; /* in each section */
    int label_width, activity_width;      /* that they would like */
};

static struct human share_of(int64_t part, int64_t whole)
{
    return part == NO_NUMBER ? (struct human){"?"} : human_share(part, whole);
}

static bool mostly_runs(const struct answer *answer, const struct thread_row *row)
{
    return row->waits_in == NO_ID || (row->runs_in != NO_ID && (row->running >= row->kept / 2 ||
                                                                answer->query.exclude_blocked));
}

static void add_title(struct buf *out, const struct threads_view *t, size_t index)
{
    if (index == t->fold)
        buf_puts(out, cut_title);
    else
        thread_group_title(out, thread_row_group(t->list.view.answer, &t->rows.at[index]));
}

/* ---- Building ---- */

/* Totals that the filters cannot divide tell nothing, and are shown only for want of any other. */
static void drop_unknown(thread_rows *rows)
{
    size_t kept = 0;

    for (size_t i = 0; i < rows->len; i++)
        if (rows->at[i].is_known)
            rows->at[kept++] = rows->at[i];
    rows->len = kept ? kept : rows->len;
}

static void fold_cut_chains(struct threads_view *t)
{
    struct thread_row sum = {
        .entry.id = NO_ID, .is_known = true, .runs_in = NO_ID, .waits_in = NO_ID};
    thread_rows whole = {0}, cut = {0};

    for (size_t i = 0; i < t->rows.len; i++) {
        const struct thread_row *row = &t->rows.at[i];

        if (!thread_row_group(t->list.view.answer, row)->is_cut) {
            vec_push(&whole, *row);
            continue;
        }
        vec_push(&cut, *row);
        for (int s = 0; s < SIDE_COUNT; s++)
            sum.entry.self[s] += row->entry.self[s];
        sum.kept += row->kept;
        sum.running += row->running;
        sum.in_main = row->in_main == NO_NUMBER ? NO_NUMBER : sum.in_main + row->in_main;
    }
    t->fold = cut.len > 1 && !t->list.view.query.match ? whole.len : SIZE_MAX;
    if (t->fold != SIZE_MAX) {
        vec_push(&whole, sum);
        for (size_t i = 0; i < cut.len; i++)
            vec_push(&whole, cut.at[i]);
        vec_free(&t->rows);
        t->rows = whole;
    } else {
        vec_free(&whole);
    }
    vec_free(&cut);
}

static void fit_share(struct shares *column, struct human share)
{
    if (column->rows++ == 0)
        column->first = share;
    column->differ |= strcmp(column->first.text, share.text) != 0;
}

static int share_width(const struct shares *column)
{
    return column->differ || (column->rows == 1 && column->first.text[0] != '?') ? SHARE_WIDTH : 0;
}

static void fit_columns(struct threads_view *t)
{
    const struct answer *answer = t->list.view.answer;
    struct buf title = {0};

    t->label_width = LEAST_LABEL;
    t->activity_width = 0;
    t->running[0] = t->running[1] = t->in_main[0] = t->in_main[1] = (struct shares){0};
    for (size_t i = 0; i < t->rows.len; i++) {
        const struct thread_row *row = &t->rows.at[i];
        uint32_t item = mostly_runs(answer, row) ? row->runs_in : row->waits_in;

        buf_clear(&title);
        add_title(&title, t, i);
        t->label_width =
            MAX(t->label_width, (int)MIN(title.len + (i >= t->fold ? 4 : 1), WIDEST_LABEL));
        if (item != NO_ID)
            t->activity_width =
                MAX(t->activity_width,
                    (int)strlen("  waits in ") +
                        (int)strnlen(answer_item(answer, item)->name, WIDEST_LABEL / 2));
        fit_share(&t->running[i >= t->list.split],
                  share_of(thread_row_running(answer, row), row->kept));
        fit_share(&t->in_main[i >= t->list.split], share_of(row->in_main, row->kept));
    }
    buf_free(&title);
    t->columns = columns_of(answer, "Of all", SORT_SELF);
    t->columns.order = entry_self_order(answer);
    t->columns.has_bar = t->columns.marks_blocked = false;
}

static size_t visible_rows(const struct threads_view *t)
{
    return t->is_open || t->fold == SIZE_MAX ? t->rows.len : t->fold + 1;
}

static bool threads_view_build(struct view *view, struct error *err)
{
    struct threads_view *t = (struct threads_view *)view;

    if (!view_take(view, engine_ask_threads(view->engine, &view->query, err)) ||
        !threads_build(view->answer, &t->rows, err))
        return false;
    const struct answer *answer = view->answer;
    drop_unknown(&t->rows);
    threads_find_activity(answer, &t->rows);
    t->list.split = 0;
    for (size_t i = 0; i < t->rows.len; i++)
        t->list.split += !thread_row_group(answer, &t->rows.at[i])->is_by_entry;
    t->list.first_is_minor =
        t->list.split && !thread_row_group(answer, &t->rows.at[0])->has_samples;

    size_t entries = t->rows.len - t->list.split;
    if (t->list.split)
        buf_printf(&view->status, "%zu thread%s", t->list.split, t->list.split == 1 ? "" : "s");
    if (entries)
        buf_printf(&view->status, "%s%zu entry function%s", t->list.split ? ", " : "", entries,
                   entries == 1 ? "" : "s");
    fold_cut_chains(t);
    fit_columns(t);
    t->list.count = visible_rows(t);
    list_explain_empty(&t->list, "thread");
    return true;
}

static void threads_destroy(struct view *view)
{
    vec_free(&((struct threads_view *)view)->rows);
}

/* ---- Drawing ---- */

struct layout {
    struct pen label, running, in_main;
};

/* Leaves the pen for what the thread does. That gives way last: first "In exe", then the label. */
static struct layout lay_out(const struct threads_view *t, int section, struct pen *pen)
{
    int running = share_width(&t->running[section]), in_main = share_width(&t->in_main[section]);
    struct layout layout;

    pen->x += 2;
    int room = pen_room(pen) - running - t->activity_width;
    if (answer_compares(t->list.view.answer) || pen_room(pen) < 2 * LEAST_LABEL + running) {
        layout.running = layout.in_main = pen_take(pen, 0);
        layout.label = pen_take(pen, pen_room(pen));
        return layout;
    }
    if (room - in_main < MIN(t->label_width, LEAST_LABEL + LEAST_LABEL / 2))
        in_main = 0;
    layout.label = pen_take(pen, MIN(t->label_width, MAX(room - in_main, LEAST_LABEL)));
    layout.running = pen_take(pen, running);
    layout.in_main = pen_take(pen, in_main);
    pen->x += 2;
    return layout;
}

static void threads_draw_heading(struct list *list, int section, struct pen *pen)
{
    const struct threads_view *t = (struct threads_view *)list;

    columns_draw_weight_headings(&t->columns, pen);

    struct layout layout = lay_out(t, section, pen);
    columns_draw_title(&t->columns, &layout.label, 0, section ? "Entry function" : "Thread",
                       SORT_NAME);
    pen_right(&layout.running, SHARE_WIDTH, ROLE_HEADING, "Running");
    pen_right(&layout.in_main, SHARE_WIDTH, ROLE_HEADING, "In exe");
    pen_styled(pen, ROLE_HEADING, section || !list->first_is_minor ? "Mostly" : "");
}

static void draw_share(struct pen *pen, int64_t part, int64_t whole)
{
    pen_right(pen, SHARE_WIDTH, part && part != NO_NUMBER ? ROLE_PLAIN : ROLE_DIM,
              share_of(part, whole).text);
}

static void draw_activity(const struct answer *answer, struct pen *pen, bool runs, uint32_t item)
{
    if (item == NO_ID)
        return;
    pen_styled(pen, runs ? view_item_role(answer, item, false) : ROLE_DIM,
               !runs                           ? "waits in "
               : answer->selection->sees_waits ? "runs "
                                               : "in ");
    pen_name(pen, answer_item(answer, item)->name);
}

static void threads_draw_row(struct list *list, size_t index, struct pen *pen)
{
    const struct threads_view *t = (struct threads_view *)list;
    const struct answer *answer = list->view.answer;
    const struct thread_row *row = &t->rows.at[index];
    bool runs = mostly_runs(answer, row);
    struct buf title = {0};

    columns_draw_weights(&t->columns, pen,
                         &(struct cells){.weights = row->is_known ? row->entry.self : NULL});

    struct layout layout = lay_out(t, index >= list->split, pen);
    if (index >= t->fold)
        columns_draw_fold(&layout.label, fold_of(index == t->fold, index == t->fold && t->is_open));
    add_title(&title, t, index);
    if (index >= list->split && index != t->fold)
        pen_name_among(&layout.label, buf_text(&title), list->names);
    else
        pen_clipped(&layout.label, buf_text(&title));
    buf_free(&title);
    draw_share(&layout.running, thread_row_running(answer, row), row->kept);
    draw_share(&layout.in_main, row->is_known ? row->in_main : NO_NUMBER, row->kept);
    draw_activity(answer, pen, runs, runs ? row->runs_in : row->waits_in);
}

static void threads_draw_detail(struct view *view, struct area pane)
{
    const struct threads_view *t = (struct threads_view *)view;
    const struct thread_row *row = &t->rows.at[t->list.cursor];
    const struct thread_group *group =
        t->list.cursor == t->fold ? NULL : thread_row_group(view->answer, row);
    struct buf text = {0};

    if (!group) {
        buf_printf(&text,
                   "Chains that start in %zu functions which have callers elsewhere: their outer "
                   "frames were lost, so their threads are unknown.",
                   t->rows.len - t->fold - 1);
        area_paragraph(pane, 0, 1, STYLE(ROLE_PLAIN), buf_text(&text));
    } else if (!group->has_samples) {
        buf_printf(&text,
                   "The file counts %s samples for this thread, but not which they are, so "
                   "it cannot be a filter, and filters cannot divide its count.",
                   human_count(MAX(group->stated[SIDE_CURRENT], 0)).text);
        area_paragraph(pane, 0, 1, STYLE(ROLE_PLAIN), buf_text(&text));
    } else {
        thread_group_title(&text, group);
        struct pen pen =
            detail_name(pane, buf_text(&text),
                        group->is_by_entry ? "all chains that start here" : group->process);
        struct pen first = pen;

        first.end -= row->waits_in == NO_ID ? 0 : pen_room(&pen) / 2;
        draw_activity(view->answer, &first, true, row->runs_in);
        pen.x = first.x + (first.x > pen.x ? 3 : 0);
        draw_activity(view->answer, &pen, false, row->waits_in);
    }
    buf_free(&text);
}

/* ---- Moving ---- */

static struct row threads_row(const struct list *list, size_t index)
{
    const struct threads_view *t = (const struct threads_view *)list;

    if (index == t->fold)
        return (struct row){.key = hash_text(0, cut_title)};

    const struct thread_group *group = thread_row_group(list->view.answer, &t->rows.at[index]);
    return (struct row){
        hash_text(hash_mix((uint64_t)group->pid, (uint64_t)group->tid), group->name),
        {.kind = TARGET_THREAD,
         .name = group->name,
         .module = "",
         .id = t->rows.at[index].entry.id},
        true,
    };
}

static bool threads_gesture(struct view *view, enum gesture gesture)
{
    struct threads_view *t = (struct threads_view *)view;
    bool folds =
        gesture == GESTURE_LEFT ||
        (t->list.cursor == t->fold && (gesture == GESTURE_RIGHT || gesture == GESTURE_TOGGLE));

    if (!folds || t->list.cursor < t->fold)
        return list_gesture(view, gesture);
    t->is_open = gesture == GESTURE_TOGGLE ? !t->is_open : gesture == GESTURE_RIGHT;
    t->list.count = visible_rows(t);
    list_select(&t->list, t->fold);
    return true;
}

/* Unless the user has picked a row, the cursor starts on one that can be a filter. */
static void threads_follow(struct view *view, const struct target *target)
{
    struct threads_view *t = (struct threads_view *)view;

    list_follow(view, target);
    if (list_find(&t->list, view->place.key) == t->list.count && t->list.first_is_minor &&
        t->list.split < t->list.count)
        t->list.cursor = t->list.split;
}

static void threads_undrill(struct query *query, const struct query *before)
{
    query->threads = before->threads;
}

static const struct list_ops threads_list = {
    .row = threads_row, .draw_heading = threads_draw_heading, .draw_row = threads_draw_row};

static const struct guide threads_guide[] = {
    {"Of all", "The thread's samples, as a share of all that count"},
    {"Running", "The part of them that is not blocked; ? if the capture cannot tell"},
    {"In exe", "The part that ends in the main program"},
    {"Entry function", "Where samples name no thread, those that start in one function"},
    {"open", "Keep only this thread"},
    {"ignore", "Drop it"},
    {"threads", "Tick several"},
    {0},
};

const struct view_ops view_threads = {
    .title = "Threads",
    .guide = threads_guide,
    .hints = "open=filter threads=pick search ignore blocked undo sort",
    .report = "threads",
    .size = sizeof(struct threads_view),
    .sorting = &sorting_by_self,
    .has_preview = true,
    .keeps_place = true,
    .build = threads_view_build,
    .destroy = threads_destroy,
    .draw = list_draw,
    .draw_detail = threads_draw_detail,
    .gesture = threads_gesture,
    .click = list_click,
    .target = list_target,
    .follow = threads_follow,
    .list = &threads_list,
    .undrill = threads_undrill,
};
