/* Calls: one function, module or category, with its callers above and its callees below. */
#include "view/branches.h"
#include "view/detail.h"
#include "view/shorten.h"

struct calls_view {
    struct branch_list branches;
    struct subject subject;
};

static const char callers_second[] = "In itself";

/* Then every row would be marked as blocked, and none would have a bar. */
static bool mostly_waits(const struct outline *callers)
{
    int128 balance = 0; /* with recursion, the callers overlap */

    for (uint32_t i = ROOT_BRANCH + 1; i < callers->branches.len; i++) {
        const struct entry *entry = &outline_branch(callers, i)->entry;

        if (entry->id != ITEM_NOT_RECORDED)
            balance += entry->blocked - (entry->total[SIDE_CURRENT] - entry->blocked);
    }
    return balance > 0;
}

static bool calls_build(struct view *view, struct error *err)
{
    struct calls_view *calls = (struct calls_view *)view;
    struct branch_list *b = &calls->branches;
    const unsigned extras = OUTLINE_BLOCKED | OUTLINE_WHOLE;

    branches_reset(b);
    outline_free(&b->outlines[0]);
    outline_free(&b->outlines[1]);
    if (!view_take(view, subject_ask(view->engine, &view->query, &calls->subject, err)))
        return false;
    if (!answer_need_totals(view->answer, err))
        return view_cannot(view, err);
    b->salt = hash_text(calls->subject.by, calls->subject.name);
    outline_init(&b->outlines[0], view->answer, OUTLINE_CALLERS, &calls->subject, extras);
    if (!progress_report(view->answer->catalog->progress, "finding callees", 0, 0, err))
        return false;
    outline_init(&b->outlines[1], view->answer, OUTLINE_CALLEES, &calls->subject, extras);
    b->columns = columns_of(view->answer, "Total", SORT_TOTAL);
    b->columns.second = callers_second;
    b->columns.marks_blocked &= !mostly_waits(&b->outlines[0]);
    if (!branches_finish(b, false, err))
        return false;
    if (calls->subject.shown_blocked) {
        buf_separate(&view->status, "; ");
        buf_puts(&view->status, "it is blocked, so blocked samples count here");
    }
    return true;
}

static void calls_destroy(struct view *view)
{
    subject_free(&((struct calls_view *)view)->subject);
    branches_destroy(view);
}

static void calls_draw(struct view *view, struct area body)
{
    enum { COUNTS_ROOM = 32 };
    static const char note[] = "shares below are of this";
    const struct subject *subject = &((struct calls_view *)view)->subject;
    const struct answer *answer = view->answer;
    struct pen pen = area_line(body, 0), name = pen;

    name.x = 1;
    name.end -= MAX(COUNTS_ROOM * answer->selection->side_count * 3 / 4 + 8,
                    body.canvas->width >= WIDE ? 2 * COUNTS_ROOM : 0);
    name.style = STYLE(ROLE_TITLE);
    pen_name(&name, subject->name);
    pen.x = name.x + 3;
    detail_counts(answer, &pen, subject);
    if (!answer_compares(answer) && pen_room(&pen) > (int)strlen(note))
        pen_styled(&pen, ROLE_DIM, note);
    list_draw(view, (struct area){body.canvas, body.top + 1, body.height - 1});
}

static void calls_draw_heading(struct list *list, int section, struct pen *pen)
{
    const struct calls_view *calls = (struct calls_view *)list;
    const struct outline *outline = &calls->branches.outlines[section];
    struct columns columns = calls->branches.columns;
    struct buf title = {0};
    uint32_t count = 0;

    for (uint32_t i = 1; i <= outline_branch(outline, ROOT_BRANCH)->child_count; i++)
        count += !item_is_placeholder(outline_branch(outline, i)->entry.id);
    buf_printf(&title, "%s (%u)",
               section ? "Callees"
               : outline_asks_program(list->view.answer, &calls->subject) &&
                       profile_has_main(list->view.answer->profile)
                   ? "Callers in the program"
                   : "Callers",
               count);
    columns.least_second = (int)strlen(callers_second);
    columns.second = section ? "Self" : callers_second;
    columns_draw_heading(&columns, pen, buf_text(&title));
    buf_free(&title);
}

static void calls_switch_callers(struct view *view, struct query *query)
{
    const struct subject *subject = &((struct calls_view *)view)->subject;
    bool to_program = !outline_asks_program(view->answer, subject);

    query->callers = to_program == subject->is_group ? CALLERS_AUTO
                     : to_program                    ? CALLERS_PROGRAM
                                                     : CALLERS_DIRECT;
}

static void calls_follow(struct view *view, const struct target *target)
{
    (void)target;
    branches_follow((struct branch_list *)view);
}

static const char *const when_empty[] = {"no caller: its chains start here",
                                         "no callee: its chains end here"};
static const struct list_ops calls_list = {.row = branches_row,
                                           .draw_heading = calls_draw_heading,
                                           .draw_row = branches_draw_row,
                                           .judge = branches_judge,
                                           .when_empty = when_empty};

static const struct guide calls_guide[] = {
    {"Total", "The part of the subject's total that comes by this caller, or goes to this callee"},
    {"In itself", "Of a caller's, the part that ends in the subject"},
    {"Self", "Of a callee's, the part that ends in the callee"},
    {"(rows)", "Rows in brackets hold what else it takes to add up to 100%"},
    {"open", "Make the row the subject"},
    {"right", "Open a row: its own callers, or callees"},
    {"expand-each", "Open every row's hottest chain"},
    {"switch-callers", "Direct callers, or the program's innermost frames"},
    {0},
};

const struct view_ops view_calls = {
    .title = "Calls",
    .guide = calls_guide,
    .switch_callers = calls_switch_callers,
    .hints = "open=go ~right=open ~expand-each=chains ~switch-callers=direct search ~focus "
             "~blocked undo",
    .report = "callers",
    .size = sizeof(struct calls_view),
    .sorting = &sorting_by_total,
    .has_subject = true,
    .has_columns = true,
    .build = calls_build,
    .destroy = calls_destroy,
    .draw = calls_draw,
    .draw_detail = branches_draw_detail,
    .gesture = branches_gesture,
    .click = list_click,
    .judge = list_judge,
    .target = list_target,
    .follow = calls_follow,
    .list = &calls_list,
};
