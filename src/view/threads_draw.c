/* Drawing Threads: its columns, and what each row did. */
#include "view/detail.h"
#include "view/shorten.h"
#include "view/threads.h"

enum { SHARE_WIDTH = 8, LENGTH_WIDTH = 9, WIDEST_LABEL = 40 };

static struct human share_of(int64_t part, int64_t whole)
{
    return part == NO_NUMBER ? (struct human){"?"} : human_share(part, whole);
}

/* In a slow frame most threads wait for work, so it is told by what it runs. */
static bool mostly_runs(const struct answer *answer, const struct thread_row *row)
{
    return row->waits_in == NO_ID ||
           (row->runs_in != NO_ID &&
            (row->running >= row->kept / 2 || row->group->length || answer->query.exclude_blocked));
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

/* ---- Widths ---- */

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

void threads_fit_line(struct threads_view *t, const struct thread_line *line)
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

void threads_draw_heading(struct list *list, int section, struct pen *pen)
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

void threads_draw_row(struct list *list, size_t index, struct pen *pen)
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

static void add_length(struct buf *out, const struct threads_view *t,
                       const struct thread_group *frame)
{
    double sum = 0;

    if (!frame->length || t->list.view.query.split.len != 1 || t->rows.len == 1)
        return;
    for (size_t i = 0; i < t->rows.len; i++)
        sum += (double)t->rows.at[i].group->length;
    buf_printf(out, "%s of the %s that these frames take", human_duration(frame->length).text,
               human_real(sum, "nanoseconds").text);
}

void threads_draw_detail(struct view *view, struct area pane)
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
        add_length(&process, t, group);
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
