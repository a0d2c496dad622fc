/* Calls: one function, module or category, with its callers above and its callees below. */
#include "view/branches.h"
#include "view/detail.h"
#include "view/shorten.h"

struct calls_view {
    struct branch_list branches;
    struct subject subject;
};

static bool calls_build(struct view *view, struct error *err)
{
    struct calls_view *calls = (struct calls_view *)view;
    struct branch_list *b = &calls->branches;

    branches_reset(b);
    outline_free(&b->outlines[0]);
    outline_free(&b->outlines[1]);
    if (!view_take(view, subject_ask(view->engine, &view->query, &calls->subject, err)))
        return false;
    if (!answer_need_chains(view->answer, err))
        return view_cannot(view, err);
    b->salt = hash_text(calls->subject.by, calls->subject.name);
    outline_init_ranked(&b->outlines[0], view->answer, OUTLINE_CALLERS, &calls->subject);
    outline_init_ranked(&b->outlines[1], view->answer, OUTLINE_CALLEES, &calls->subject);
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
    const struct subject *subject = &((struct calls_view *)view)->subject;
    const struct answer *answer = view->answer;
    struct pen pen = area_line(body, 0), name = pen;

    name.x = 1;
    name.end -= COUNTS_ROOM * answer->selection->side_count * 3 / 4 + 8;
    name.style = STYLE(ROLE_TITLE);
    pen_name(&name, subject->name);
    pen.x = name.x + 3;
    detail_counts(answer, &pen, &subject->entry);
    branches_draw(view, (struct area){body.canvas, body.top + 1, body.height - 1});
}

static void calls_draw_heading(struct list *list, int section, struct pen *pen)
{
    const struct branch_list *b = (struct branch_list *)list;
    struct buf title = {0};

    buf_printf(&title, "%s (%u)", section ? "Callees" : "Callers",
               outline_branch(&b->outlines[section], ROOT_BRANCH)->child_count);
    columns_draw_heading(&b->columns[section], pen, buf_text(&title));
    buf_free(&title);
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
                                           .when_empty = when_empty};

const struct view_ops view_calls = {
    .title = "Calls",
    .hints = "open=go right=open expand-hottest=hottest search focus blocked undo",
    .report = "callers",
    .size = sizeof(struct calls_view),
    .sorting = &sorting_by_total,
    .has_subject = true,
    .build = calls_build,
    .destroy = calls_destroy,
    .draw = calls_draw,
    .draw_detail = branches_draw_detail,
    .gesture = branches_gesture,
    .click = list_click,
    .target = list_target,
    .follow = calls_follow,
    .list = &calls_list,
};
