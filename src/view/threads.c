/*
 * Threads: each thread, with sums that open, and below them the entries by entry function of
 * samples that name none. Under a split, each value of its labels.
 */
#include "analysis/thread_folds.h"
#include "view/columns.h"
#include "view/detail.h"
#include "view/list.h"
#include "view/shorten.h"

enum { SHARE_WIDTH = 8, LENGTH_WIDTH = 9, WIDEST_LABEL = 40, LEAST_LABEL = 16 };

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
    struct thread_lines lines;
    id_vec shown;         /* lines */
    struct idmap folds;   /* by key: 1 where the user opened it, 0 where they closed it */
    bool opens_processes; /* unless the user says otherwise */
    bool has_folds[2], has_lengths;
    struct shares running[2], in_main[2]; /* in each section */
    int label_width, activity_width;      /* that they would like */
};

static struct human share_of(int64_t part, int64_t whole)
{
    return part == NO_NUMBER ? (struct human){"?"} : human_share(part, whole);
}

static const struct thread_line *line_at(const struct threads_view *t, size_t index)
{
    return &t->lines.list.at[t->shown.at[index]];
}

/* In a slow frame most threads wait for work, so it is told by what it runs. */
static bool mostly_runs(const struct answer *answer, const struct thread_row *row)
{
    return row->waits_in == NO_ID ||
           (row->runs_in != NO_ID &&
            (row->running >= row->kept / 2 || row->group->length || answer->query.exclude_blocked));
}

static bool is_open(const struct threads_view *t, const struct thread_line *line)
{
    uint32_t chosen = idmap_get(&t->folds, line->key);

    return line->kind != OF_ONE_THREAD &&
           (chosen == NO_ID ? t->opens_processes && line->kind == OF_PROCESS && !line->depth
                            : chosen);
}

static void add_name(struct buf *out, const struct thread_line *line)
{
    const struct thread_group *group = line->row.group;

    if (line->kind == OF_PROCESS)
        buf_printf(out, "%lld%s", (long long)group->pid, *group->name ? " " : "");
    thread_group_brief(out, group);
}

static void add_title(struct buf *out, const struct thread_line *line)
{
    add_name(out, line);
    if (line->kind < OF_CUT_CHAINS)
        buf_printf(out, " (%s %s)", human_count((int64_t)line->count).text,
                   line->kind == OF_PROGRAM ? "processes" : "threads");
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

static void fit_line(struct threads_view *t, const struct thread_line *line)
{
    const struct answer *answer = t->list.view.answer;
    const struct thread_row *row = &line->row;
    uint32_t item = mostly_runs(answer, row) ? row->runs_in : row->waits_in;
    int section = row->group->is_by_entry;
    struct buf title = {0};

    add_title(&title, line);
    t->label_width =
        MAX(t->label_width,
            (int)MIN(title.len + (t->has_folds[section] ? 3 + 2 * (size_t)line->depth : 1),
                     WIDEST_LABEL));
    buf_free(&title);
    if (item != NO_ID)
        t->activity_width = MAX(
            t->activity_width, (int)strlen("  waits in ") +
                                   (int)strnlen(answer_item(answer, item)->name, WIDEST_LABEL / 2));
    fit_share(&t->running[section], share_of(thread_row_running(answer, row), row->kept));
    fit_share(&t->in_main[section], share_of(row->in_main, row->kept));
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
    t->shown.len = t->list.split = 0;
    for (uint32_t i = 0; i < t->lines.list.len;) {
        const struct thread_line *line = &t->lines.list.at[i];

        vec_push(&t->shown, i);
        if (!line->has_activity) {
            thread_line_find_activity(t->list.view.answer, &t->lines, i);
            fit_line(t, line);
        }
        t->list.split += !line->row.group->is_by_entry;
        i = is_open(t, line) ? i + 1 : line->end;
    }
    t->list.count = t->shown.len;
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

/* ---- Drawing ---- */

struct layout {
    struct pen length, label, running, in_main;
};

/* Leaves the pen for what the thread does. That gives way last: first "In exe", then the label. */
static struct layout lay_out(const struct threads_view *t, int section, struct pen *pen)
{
    int running = share_width(&t->running[section]), in_main = share_width(&t->in_main[section]);
    struct layout layout;

    layout.length = pen_take(pen, t->has_lengths ? LENGTH_WIDTH : 0);
    pen->x += 2;
    int room = pen_room(pen) - running - t->activity_width;
    if (answer_compares(t->list.view.answer) ||
        pen_room(pen) < MIN(t->label_width, LEAST_LABEL) + LEAST_LABEL + running) {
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
    struct words keys = list->view.query.split;
    struct buf title = {0};
    for (size_t i = 0; i < keys.len; i++)
        buf_printf(&title, "%s%s", i ? ", " : "", keys.at[i]);
    columns_draw_title(&t->columns, &layout.length, LENGTH_WIDTH, "Length", SORT_LENGTH);
    columns_draw_title(&t->columns, &layout.label, 0,
                       keys.len  ? buf_text(&title)
                       : section ? "Entry function"
                                 : "Thread",
                       SORT_NAME);
    buf_free(&title);
    pen_right(&layout.running, SHARE_WIDTH, ROLE_HEADING, "Running");
    pen_right(&layout.in_main, SHARE_WIDTH, ROLE_HEADING, "In exe");
    pen_styled(pen, ROLE_HEADING,
               t->has_lengths                     ? "Hottest"
               : section || !list->first_is_minor ? "Mostly"
                                                  : "");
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
    if (strcmp(answer_item(answer, item)->name, "(" CPU_WAIT ")") == 0) {
        pen_styled(pen, ROLE_WARNING, "waits for a CPU");
        return;
    }
    pen_styled(pen, runs ? view_item_role(answer, item, false) : ROLE_DIM,
               !runs                           ? "waits in "
               : answer->selection->sees_waits ? "runs "
                                               : "in ");
    pen_name(pen, answer_item(answer, item)->name);
}

/* Short of room, a sum keeps its count, and a value its end, where numbers and files differ. */
static void draw_title(struct pen *pen, const struct thread_line *line, struct words others)
{
    struct buf title = {0}, end = {0};

    add_title(&title, line);
    if (pen_measure(pen, buf_text(&title)) > pen_room(pen) && line->kind < OF_CUT_CHAINS) {
        buf_clear(&title);
        add_name(&title, line);
        buf_printf(&end, " %s%zu", canvas_glyph(pen->canvas, "×", "x"), line->count);
    } else if (pen_measure(pen, buf_text(&title)) > pen_room(pen) && line->row.group->values) {
        size_t from = title.len - MIN(title.len, (size_t)MAX(pen_room(pen), 0) / 2);

        while ((title.at[from] & 0xc0) == 0x80) /* inside a character */
            from++;
        buf_puts(&end, title.at + from);
        buf_cut(&title, from);
    }

    int kept = pen_measure(pen, buf_text(&end));
    pen->end -= kept;
    if (line->row.group->is_by_entry && line->kind == OF_ONE_THREAD)
        pen_name_among(pen, buf_text(&title), others);
    else
        pen_clipped(pen, buf_text(&title));
    pen->end += kept;
    pen_text(pen, buf_text(&end));
    buf_free(&title);
    buf_free(&end);
}

static void threads_draw_row(struct list *list, size_t index, struct pen *pen)
{
    const struct threads_view *t = (struct threads_view *)list;
    const struct answer *answer = list->view.answer;
    const struct thread_line *line = line_at(t, index);
    const struct thread_row *row = &line->row;
    bool runs = mostly_runs(answer, row);

    columns_draw_weights(&t->columns, pen,
                         &(struct cells){.weights = row->is_known ? row->entry.self : NULL,
                                         .sums = row->entry.sums});

    struct layout layout = lay_out(t, index >= list->split, pen);
    pen_right(&layout.length, LENGTH_WIDTH, ROLE_PLAIN,
              row->group->length ? human_duration(row->group->length).text : "");
    layout.label.x += 2 * line->depth;
    if (t->has_folds[index >= list->split] &&
        (index < list->split || line->depth || line->kind != OF_ONE_THREAD))
        columns_draw_fold(&layout.label, fold_of(line->kind != OF_ONE_THREAD, is_open(t, line)));
    draw_title(&layout.label, line, list->names);
    draw_share(&layout.running, thread_row_running(answer, row), row->kept);
    draw_share(&layout.in_main, row->is_known ? row->in_main : NO_NUMBER, row->kept);
    draw_activity(answer, pen, runs, runs ? row->runs_in : row->waits_in);
}

/* Its process; and if that had other names, as a script has before an exec, the share of each. */
static void add_process(struct buf *out, const struct threads_view *t,
                        const struct thread_line *line)
{
    const struct answer *answer = t->list.view.answer;
    struct error ignored;
    const struct label_index *index =
        line->row.group->values ||
                (!answer->profile->labels.len && answer->profile->captures.len == 1)
            ? NULL
            : labels_index(answer->catalog, LABEL_PROCESS, &ignored);
    struct leaders names = index ? thread_line_values(answer, line, index) : (struct leaders){0};

    for (size_t i = 0; names.len > 1 && i < MIN(names.len, 3); i++)
        buf_printf(out, "%s%s %s", i ? ", " : "as ", index->values.at[names.id[i]],
                   human_share(names.weight[i], names.whole).text);
    if (names.len <= 1 && line->kind == OF_ONE_THREAD)
        buf_puts(out, names.len && names.id[0] ? index->values.at[names.id[0]]
                                               : line->row.group->process);
}

static void threads_draw_detail(struct view *view, struct area pane)
{
    const struct threads_view *t = (struct threads_view *)view;
    const struct thread_line *line = line_at(t, t->list.cursor);
    const struct thread_row *row = &line->row;
    const struct thread_group *group = row->group;
    struct buf text = {0}, process = {0};

    if (line->kind == OF_CUT_CHAINS) {
        buf_printf(&text,
                   "Chains that start in %zu functions which have callers elsewhere: their outer "
                   "frames were lost, so their threads are unknown.",
                   line->count);
        area_paragraph(pane, 0, 1, STYLE(ROLE_PLAIN), buf_text(&text));
    } else if (!group->has_samples) {
        buf_printf(&text,
                   "The file counts %s samples for this thread, but not which they are, so "
                   "it cannot be a filter, and filters cannot divide its count.",
                   human_count(MAX(group->stated[SIDE_CURRENT], 0)).text);
        area_paragraph(pane, 0, 1, STYLE(ROLE_PLAIN), buf_text(&text));
    } else {
        if (line->kind == OF_ONE_THREAD)
            thread_group_title(&text, group);
        else
            add_title(&text, line);
        add_process(&process, t, line);
        struct pen pen =
            detail_name(pane, buf_text(&text),
                        group->is_by_entry ? "all chains that start here" : buf_text(&process));
        struct pen first = pen;

        first.end -= row->waits_in == NO_ID ? 0 : pen_room(&pen) / 2;
        draw_activity(view->answer, &first, true, row->runs_in);
        pen.x = first.x + (first.x > pen.x ? 3 : 0);
        draw_activity(view->answer, &pen, false, row->waits_in);
    }
    buf_free(&text);
    buf_free(&process);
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

static const struct list_ops threads_list = {
    .row = threads_row, .draw_heading = threads_draw_heading, .draw_row = threads_draw_row};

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
    .target = list_target,
    .follow = threads_follow,
    .list = &threads_list,
    .undrill = threads_undrill,
};
