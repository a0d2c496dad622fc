/*
 * Threads: each thread, with sums that open, and below them the entries by entry function of
 * samples that name none. Under a split, each value of its labels.
 */
#include "view/threads.h"

#include "view/verdicts.h"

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

static void fit_columns(struct threads_view *t)
{
    enum { FEW_LINES = 16 };
    const struct answer *answer = t->list.view.answer;
    size_t opened = 0; /* lines, if the processes are */

    t->label_width = answer->query.split.len ? 0 : LEAST_LABEL;
    for (size_t i = 0; i < answer->query.split.len; i++)
        t->label_width += (int)strnlen(answer->query.split.at[i], LEAST_LABEL) + 2;
    t->activity_width = 0;
    t->has_folds[0] = t->has_folds[1] = t->has_lengths = false;
    t->running[0] = t->running[1] = t->in_main[0] = t->in_main[1] = (struct shares){0};
    for (size_t i = 0; i < t->lines.list.len; i++) {
        const struct thread_line *line = &t->lines.list.at[i];

        t->has_folds[line->row.group->is_by_entry] |= line->kind != OF_ONE_THREAD;
        t->has_lengths |= line->row.group->length != 0;
        opened +=
            !line->depth || (line->depth == 1 && t->lines.list.at[line->parent].kind == OF_PROCESS);
    }
    t->opens_processes = opened <= FEW_LINES;
    t->columns = columns_of(answer, "Of all", SORT_SELF);
    t->columns.order = threads_order(answer);
    t->columns.has_bar = t->columns.marks_blocked = false;
    t->list.view.more_orders |= t->has_lengths ? ORDER(LENGTH) : 0;
}

/* The columns only grow, as rows are opened. */
static void list_lines(struct threads_view *t)
{
    id_vec fresh = {0};

    t->shown.len = t->list.split = 0;
    for (uint32_t i = 0; i < t->lines.list.len;) {
        const struct thread_line *line = &t->lines.list.at[i];

        vec_push(&t->shown, i);
        if (!line->has_activity)
            vec_push(&fresh, i);
        t->list.split += !line->row.group->is_by_entry;
        i = is_open(t, line) ? i + 1 : line->end;
    }
    t->list.count = t->shown.len;
    thread_lines_find_activity(t->list.view.answer, &t->lines, (struct ids){fresh.at, fresh.len});
    for (size_t i = 0; i < fresh.len; i++)
        threads_fit_line(t, &t->lines.list.at[fresh.at[i]]);
    vec_free(&fresh);
}

static void count_rows(struct buf *status, size_t count, const char *what)
{
    if (count)
        buf_printf(status, "%s%s %s%s", status->len ? ", " : "", human_count((int64_t)count).text,
                   what, count == 1 ? "" : "s");
}

static bool threads_view_build(struct view *view, struct error *err)
{
    struct threads_view *t = (struct threads_view *)view;
    bool is_split = view->query.split.len;
    size_t entries = 0;

    if (!view_take(view, threads_ask(view->engine, &view->query, err)) ||
        !threads_build(view->answer, &t->rows, err))
        return false;
    drop_unknown(&t->rows);
    thread_lines_build(view->answer, &t->rows, !is_split && !view->query.match, &t->lines);
    fit_columns(t);
    list_lines(t);
    t->list.first_is_minor = t->list.split && !line_at(t, 0)->row.group->has_samples;
    for (size_t i = 0; i < t->rows.len; i++)
        entries += t->rows.at[i].group->is_by_entry;
    count_rows(&view->status, t->rows.len - entries,
               !is_split        ? "thread"
               : t->has_lengths ? "slow frame"
                                : "value");
    count_rows(&view->status, entries, "entry function");
    list_explain_empty(&t->list, is_split ? "value" : "thread");
    return true;
}

static void threads_destroy(struct view *view)
{
    struct threads_view *t = (struct threads_view *)view;

    thread_rows_free(&t->rows);
    thread_lines_free(&t->lines);
    vec_free(&t->shown);
    idmap_free(&t->folds);
}

/* ---- Moving ---- */

static struct row threads_row(const struct list *list, size_t index)
{
    const struct thread_line *line = line_at((const struct threads_view *)list, index);
    const struct thread_group *group = line->row.group;

    if (line->kind == OF_CUT_CHAINS)
        return (struct row){.key = line->key};
    return (struct row){line->key,
                        {.kind = group->labels.len ? TARGET_LABEL : TARGET_THREAD,
                         .name = group->name,
                         .module = "",
                         .id = line->row.entry.id,
                         .labels = group->labels,
                         .groups = line->groups},
                        true};
}

static bool threads_gesture(struct view *view, enum gesture gesture)
{
    struct threads_view *t = (struct threads_view *)view;
    const struct thread_line *lines = t->lines.list.at, *line = line_at(t, t->list.cursor);
    bool open = is_open(t, line), can_open = line->kind != OF_ONE_THREAD;

    if (gesture == GESTURE_EXPAND_ALL || gesture == GESTURE_COLLAPSE_ALL) {
        for (size_t i = 0; i < t->lines.list.len; i++)
            if (lines[i].kind != OF_ONE_THREAD)
                *idmap_slot(&t->folds, lines[i].key) = gesture == GESTURE_EXPAND_ALL;
        while (gesture == GESTURE_COLLAPSE_ALL && line->depth)
            line = &lines[line->parent];
    } else if (gesture == GESTURE_LEFT && !open && line->depth) {
        line = &lines[line->parent];
        *idmap_slot(&t->folds, line->key) = false;
    } else if (can_open &&
               (gesture == GESTURE_TOGGLE || gesture == (open ? GESTURE_LEFT : GESTURE_RIGHT))) {
        *idmap_slot(&t->folds, line->key) = !open;
    } else {
        return list_gesture(view, gesture);
    }
    list_lines(t);
    list_select(&t->list, list_find(&t->list, line->key));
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

/* A group by entry function has only chains to count. */
static struct verdict threads_judge(struct list *list, size_t index, struct noise *noise)
{
    const struct thread_line *line = line_at((struct threads_view *)list, index);
    const struct thread_groups *groups = list->view.answer->threads;
    enum bucket_use use = line->row.group->is_by_entry ? FOR_CHAIN : FOR_SELF;

    for (size_t i = 0; i < line->groups.len; i++)
        if (!groups->list.at[line->groups.at[i]].has_samples)
            return (struct verdict){0};
    for (size_t i = 0; i < line->groups.len; i++)
        view_add_row(&list->view,
                     use == FOR_CHAIN && groups->entry_of_bucket ? groups->entry_of_bucket
                                                                 : groups->of_bucket,
                     groups->list.len, line->groups.at[i], use);
    return noise_take(noise, use);
}

static const struct list_ops threads_list = {.row = threads_row,
                                             .draw_heading = threads_draw_heading,
                                             .draw_row = threads_draw_row,
                                             .judge = threads_judge};

static const struct guide threads_guide[] = {
    {"Of all", "The thread's samples, as a share of all that count"},
    {"Running", "The part of them that is not blocked; ? if the capture cannot tell"},
    {"In exe", "The part that ends in the main program"},
    {"Entry function", "Where samples name no thread, those that start in one function"},
    {"right", "Open a process, or many threads of one name"},
    {"labels", "Rows for the values of a label instead: CPUs, slow frames, files"},
    {"open", "Keep only this row's samples"},
    {"ignore", "Drop it"},
    {"threads", "Tick several"},
    {0},
};

const struct view_ops view_threads = {
    .title = "Threads",
    .guide = threads_guide,
    .hints = "open=filter threads=pick labels search ignore blocked undo sort",
    .report = "threads",
    .size = sizeof(struct threads_view),
    .sorting = &sorting_by_self,
    .has_preview = true,
    .keeps_place = true,
    .has_columns = true,
    .shows_split = true,
    .build = threads_view_build,
    .destroy = threads_destroy,
    .draw = list_draw,
    .draw_detail = threads_draw_detail,
    .gesture = threads_gesture,
    .click = list_click,
    .judge = list_judge,
    .target = list_target,
    .follow = threads_follow,
    .list = &threads_list,
    .undrill = threads_undrill,
};
