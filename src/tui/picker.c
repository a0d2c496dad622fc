/* The thread picker: every thread that can be a filter, each with a box to tick. */
#include "analysis/threads.h"
#include "query/options.h"
#include "tui/commands.h"

struct picker {
    struct overlay overlay;
    const struct answer *answer; /* without the thread filter */
    thread_rows rows;
    uint8_t *ticked; /* by thread group */
    bool has_ticked; /* else Enter picks the row under the cursor */
    size_t cursor, top;
    int first_line, height; /* as last drawn */
};

static void picker_draw(struct overlay *overlay, struct explorer *x, struct area area)
{
    enum { AMOUNT_WIDTH = 14, SHARE_WIDTH = 9 };
    struct picker *picker = (struct picker *)overlay;
    struct pen pen = area_line(area, 0);
    struct buf name = {0};

    (void)x;
    picker->first_line = area.top + 1;
    picker->height = MAX(area.height - 1, 1);
    picker->top =
        MIN(MAX(picker->top + (size_t)picker->height, picker->cursor + 1) - (size_t)picker->height,
            picker->cursor);
    pen.x = 4;
    pen_right(&pen, AMOUNT_WIDTH, ROLE_HEADING, "Weight");
    pen_right(&pen, SHARE_WIDTH, ROLE_HEADING, "Running");
    pen_styled(&pen, ROLE_HEADING, "  Pick threads");
    for (size_t i = picker->top; i < MIN(picker->rows.len, picker->top + (size_t)picker->height);
         i++) {
        const struct thread_row *row = &picker->rows.at[i];

        pen = area_line(area, 1 + (int)(i - picker->top));
        pen_text(&pen, picker->ticked[row->entry.id] ? " [x]" : " [ ]");
        pen_right(&pen, AMOUNT_WIDTH, ROLE_PLAIN, describe_amount(picker->answer, row->kept).text);
        pen_right(&pen, SHARE_WIDTH, ROLE_PLAIN, human_share(row->running, row->kept).text);
        pen.x++;

        struct pen label = pen;
        buf_clear(&name);
        thread_group_title(&name, thread_row_group(picker->answer, row));
        pen.x++;
        pen_clipped(&pen, buf_text(&name));
        pen_printf(&pen, ROLE_DIM, "  %s", thread_row_group(picker->answer, row)->process);
        if (i == picker->cursor)
            pen_restyle(label, STYLE(ROLE_SELECTED));
    }
    buf_free(&name);
}

static void apply(struct picker *picker, struct explorer *x)
{
    struct query query = x->query;
    size_t count = 0;

    if (!picker->has_ticked) {
        memset(picker->ticked, 0, picker->answer->threads->list.len);
        picker->ticked[picker->rows.at[picker->cursor].entry.id] = true;
    }
    for (size_t i = 0; i < picker->rows.len; i++)
        count += picker->ticked[picker->rows.at[i].entry.id];
    query.threads = count == picker->rows.len && picker->has_ticked
                        ? (struct words){0}
                        : thread_groups_words(picker->answer->threads, picker->ticked, &x->arena);
    explorer_ask(x, query);
}

static void move(struct picker *picker, int gesture)
{
    size_t step = gesture == GESTURE_UP || gesture == GESTURE_DOWN      ? 1
                  : gesture == GESTURE_FIRST || gesture == GESTURE_LAST ? picker->rows.len
                                                                        : (size_t)picker->height;

    if (gesture == GESTURE_UP || gesture == GESTURE_PAGE_UP || gesture == GESTURE_FIRST)
        picker->cursor -= MIN(step, picker->cursor);
    else if (gesture == GESTURE_DOWN || gesture == GESTURE_PAGE_DOWN || gesture == GESTURE_LAST)
        picker->cursor = MIN(picker->cursor + step, picker->rows.len - 1);
}

static bool picker_key(struct overlay *overlay, struct explorer *x, struct key key, int gesture)
{
    struct picker *picker = (struct picker *)overlay;
    int line = key.y - picker->first_line;

    if (key.code == KEYCODE_CLICK && line >= 0 && line < picker->height &&
        picker->top + (size_t)line < picker->rows.len) {
        picker->cursor = picker->top + (size_t)line;
        gesture = GESTURE_TOGGLE;
    }
    if (gesture == GESTURE_TOGGLE) {
        picker->ticked[picker->rows.at[picker->cursor].entry.id] ^= 1;
        picker->has_ticked = true;
    } else if (key.code == 'a') {
        bool tick = !picker->ticked[picker->rows.at[picker->cursor].entry.id];

        memset(picker->ticked, tick, picker->answer->threads->list.len);
        picker->has_ticked = true;
    } else if (key.code == KEYCODE_ENTER) {
        apply(picker, x);
        return false;
    }
    move(picker, gesture);
    return key.code != KEYCODE_ESCAPE && key.code != 'q' && key.code != 't';
}

static void picker_free(struct overlay *overlay)
{
    struct picker *picker = (struct picker *)overlay;

    counted_drop(picker->answer);
    vec_free(&picker->rows);
    free(picker->ticked);
    free(picker);
}

static bool list_threads(struct explorer *x, struct picker *picker, struct error *err)
{
    struct query all = x->query;
    size_t kept = 0;

    all.threads.len = 0;
    all.match = NULL;
    all.exclude_blocked = all.vanished = false;
    if (!(picker->answer = engine_ask_threads(x->engine, &all, err)) ||
        !threads_build(picker->answer, &picker->rows, err) ||
        !(picker->ticked =
              thread_groups_select(picker->answer->threads, x->profile, x->query.threads, err)))
        return false;
    for (size_t i = 0; i < picker->rows.len; i++) {
        if (picker->ticked[picker->rows.at[i].entry.id] && !picker->cursor)
            picker->cursor = kept;
        if (thread_row_group(picker->answer, &picker->rows.at[i])->has_samples)
            picker->rows.at[kept++] = picker->rows.at[i];
    }
    picker->rows.len = kept;
    if (kept == 0 && query_filters(&all, STAGE_ALL))
        return fail(err, "the filters leave no thread to pick");
    if (kept == 0)
        thread_groups_explain_no_ids(x->profile, err);
    return kept > 0;
}

void do_pick_threads(struct explorer *x, int unused)
{
    struct picker *picker = NEW(struct picker);
    struct error err;

    (void)unused;
    picker->overlay = (struct overlay){.hints = "Enter=apply toggle=tick a=all/none Esc=cancel",
                                       .draw = picker_draw,
                                       .key = picker_key,
                                       .free = picker_free};
    if (list_threads(x, picker, &err)) {
        x->overlay = &picker->overlay;
    } else {
        explorer_complain(x, "%s", err.text);
        picker_free(&picker->overlay);
    }
}
