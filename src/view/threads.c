/* Threads: each thread, and below them the entries by entry function of samples that name none. */
#include "analysis/threads.h"

#include "view/columns.h"
#include "view/detail.h"
#include "view/list.h"
#include "view/shorten.h"

enum { SHARE_WIDTH = 8 };

struct threads_view {
    struct list list;
    struct columns columns[2];
    thread_rows rows;
};

static bool threads_view_build(struct view *view, struct error *err)
{
    struct threads_view *t = (struct threads_view *)view;

    if (!view_take(view, engine_ask_threads(view->engine, &view->query, err)) ||
        !threads_build(view->answer, &t->rows, err))
        return false;
    const struct answer *answer = view->answer;
    threads_find_activity(answer, &t->rows);
    t->list.count = t->rows.len;
    t->list.split = 0;
    for (int s = 0; s < 2; s++)
        t->columns[s] = (struct columns){.answer = answer,
                                         .main = s ? "Of chains" : "Of all",
                                         .main_use = s ? FOR_CHAIN : FOR_SELF,
                                         .main_order = SORT_SELF,
                                         .order = entry_self_order(answer),
                                         .no_bar = true};
    for (size_t i = 0; i < t->rows.len; i++)
        t->list.split += !thread_row_group(answer, &t->rows.at[i])->is_by_entry;

    t->list.first_is_minor =
        t->list.split && !thread_row_group(answer, &t->rows.at[0])->has_samples;

    size_t entries = t->list.count - t->list.split;
    if (t->list.split)
        buf_printf(&view->status, "%zu thread%s", t->list.split, t->list.split == 1 ? "" : "s");
    if (entries)
        buf_printf(&view->status, "%s%zu entry function%s", t->list.split ? ", " : "", entries,
                   entries == 1 ? "" : "s");
    list_explain_empty(&t->list, "thread");
    return true;
}

static void threads_destroy(struct view *view)
{
    vec_free(&((struct threads_view *)view)->rows);
}

static struct row threads_row(const struct list *list, size_t index)
{
    const struct thread_row *row = &((const struct threads_view *)list)->rows.at[index];
    const struct thread_group *group = thread_row_group(list->view.answer, row);

    return (struct row){
        hash_text(hash_mix((uint64_t)group->pid, (uint64_t)group->tid), group->name),
        {.kind = TARGET_THREAD, .name = group->name, .module = "", .id = row->entry.id},
        true,
    };
}

/* Splits the rest of the line into the thread's label and what follows it. */
static struct pen take_label(const struct list *list, struct pen *pen)
{
    bool is_last = answer_compares(list->view.answer) || pen_room(pen) < 44;

    pen->x++;
    return pen_take(pen, is_last ? pen_room(pen) : MIN((pen_room(pen) - 2 * SHARE_WIDTH) / 2, 40));
}

static void threads_draw_heading(struct list *list, int section, struct pen *pen)
{
    const struct columns *columns = &((struct threads_view *)list)->columns[section];

    columns_draw_weight_headings(columns, pen);
    struct pen label = take_label(list, pen);
    label.x++;
    columns_draw_title(&label, 0, section ? "Entry function" : "Thread",
                       columns->order == SORT_NAME);
    columns_draw_title(pen, SHARE_WIDTH, "Running", false);
    columns_draw_title(pen, SHARE_WIDTH, "In exe", false);
    pen_styled(pen, ROLE_HEADING, "  Mostly");
}

static void draw_share(struct pen *pen, int64_t part, int64_t whole)
{
    pen_right(pen, SHARE_WIDTH, part && part != NO_NUMBER ? ROLE_PLAIN : ROLE_DIM,
              part == NO_NUMBER ? "?" : human_share(part, whole).text);
}

static void draw_activity(const struct answer *answer, struct pen *pen, bool runs, uint32_t item)
{
    if (item == NO_ID)
        return;
    pen_styled(pen, runs ? view_item_role(answer, item, false) : ROLE_DIM,
               runs ? "runs " : "waits in ");
    pen_name(pen, answer_item(answer, item)->name);
}

static struct pen threads_draw_row(struct list *list, size_t index, struct pen *pen)
{
    const struct threads_view *t = (struct threads_view *)list;
    const struct answer *answer = list->view.answer;
    const struct thread_row *row = &t->rows.at[index];
    bool runs =
        row->waits_in == NO_ID ||
        (row->runs_in != NO_ID && (row->running >= row->kept / 2 || answer->query.exclude_blocked));
    struct buf name = {0};

    columns_draw_main(&t->columns[index >= list->split], pen,
                      row->is_known ? row->entry.self : NULL, ROLE_PLAIN);
    struct pen label = take_label(list, pen), selected = label;
    label.x++;
    thread_group_title(&name, thread_row_group(answer, row));
    pen_clipped(&label, buf_text(&name));
    buf_free(&name);
    draw_share(pen, row->running, row->kept);
    draw_share(pen, row->is_known ? row->in_main : NO_NUMBER, row->kept);
    pen->x += 2;
    draw_activity(answer, pen, runs, runs ? row->runs_in : row->waits_in);
    return selected;
}

static void threads_draw_detail(struct view *view, struct area pane)
{
    const struct threads_view *t = (struct threads_view *)view;
    const struct thread_row *row = &t->rows.at[t->list.cursor];
    const struct thread_group *group = thread_row_group(view->answer, row);
    struct buf text = {0};

    if (!group->has_samples) {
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

/* Unless the user has picked a row, the cursor starts on one that can be a filter. */
static void threads_follow(struct view *view, const struct target *target)
{
    struct threads_view *t = (struct threads_view *)view;

    list_follow(view, target);
    if (list_find(&t->list, view->place.key) == t->list.count && t->list.split < t->list.count &&
        !thread_row_group(view->answer, &t->rows.at[0])->has_samples)
        t->list.cursor = t->list.split;
}

static void threads_undrill(struct query *query, const struct query *before)
{
    query->threads = before->threads;
}

static const struct list_ops threads_list = {
    .row = threads_row, .draw_heading = threads_draw_heading, .draw_row = threads_draw_row};

const struct view_ops view_threads = {
    .title = "Threads",
    .hints = "open=filter threads=pick search ignore blocked undo sort",
    .report = "threads",
    .size = sizeof(struct threads_view),
    .sorting = &sorting_by_self,
    .keeps_place = true,
    .build = threads_view_build,
    .destroy = threads_destroy,
    .draw = list_draw,
    .draw_detail = threads_draw_detail,
    .gesture = list_gesture,
    .click = list_click,
    .target = list_target,
    .follow = threads_follow,
    .list = &threads_list,
    .undrill = threads_undrill,
};
