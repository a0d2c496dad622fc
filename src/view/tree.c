/* Tree: the call tree from the roots, or inverted from the leaves. */
#include "view/branches.h"

/* Each character of a search goes on with what the last one expanded. */
static void update_outline(struct branch_list *b)
{
    struct view *view = &b->list.view;
    const struct query *query = &view->query;
    uint64_t basis = hash_mix(hash_text(query->invert, query->sort), query->normalize);

    b->outlines[0].answer = view->answer;
    if (basis == view->basis && query->match)
        return;
    view->basis = basis;
    outline_free(&b->outlines[0]);
    outline_init(&b->outlines[0], view->answer, query->invert ? OUTLINE_INVERTED : OUTLINE_TOP_DOWN,
                 NULL, OUTLINE_BLOCKED | OUTLINE_WHOLE);
}

static bool tree_build(struct view *view, struct error *err)
{
    struct branch_list *b = (struct branch_list *)view;

    branches_reset(b);
    if (!view_take(view, engine_ask_split(view->engine, &view->query, err)))
        return false;
    if (!answer_need_chains(view->answer, err))
        return view_cannot(view, err);
    update_outline(b);
    b->columns = columns_of(view->answer, view->query.invert ? "Self" : "Total", SORT_TOTAL);
    b->columns.second = view->query.invert ? NULL : "Self";
    if (!branches_finish(b, true, err))
        return false;
    list_explain_empty(&b->list, "chain");
    return true;
}

static void tree_follow(struct view *view, const struct target *target)
{
    struct branch_list *b = (struct branch_list *)view;

    if (branches_follow(b))
        return;
    uint32_t branch = outline_locate(&b->outlines[0], target_item(view->answer, target));
    if (branch != NO_ID) {
        branches_reveal(b, 0, branch);
        return;
    }
    /* The cursor starts where the hottest chain does. */
    for (size_t i = b->rows.len; i-- > 1;)
        if (outline_branch(&b->outlines[0], b->rows.at[i])->depth == 1)
            b->list.cursor = i - 1;
}

static void tree_draw_heading(struct list *list, int section, struct pen *pen)
{
    (void)section;
    columns_draw_heading(&((struct branch_list *)list)->columns, pen,
                         list->view.query.invert ? "Leaves, and their callers" : "Call tree");
}

static const struct list_ops tree_list = {.row = branches_row,
                                          .draw_heading = tree_draw_heading,
                                          .draw_row = branches_draw_row,
                                          .judge = branches_judge};

static const struct guide tree_guide[] = {
    {"Total", "Samples whose chain starts with the rows that lead to this one"},
    {"Self", "Those that end here. Bottom-up: the leaf's, by these callers"},
    {"right", "Open a row. A chain that does not branch is not indented"},
    {"+13", "A row is that many levels deeper than it is drawn"},
    {"expand-hottest", "Open the hottest chain, as far as it holds a tenth of the row"},
    {"expand-each", "The same for every root"},
    {"invert", "Bottom-up: leaves, and their callers"},
    {"open", "The function's callers and callees, over all its chains"},
    {"columns", "Other metrics and ratios, of the samples that the first column counts"},
    {0},
};

const struct view_ops view_tree = {
    .title = "Tree",
    .guide = tree_guide,
    .has_preview = true,
    .has_columns = true,
    .shows_split = true,
    .hints = "open=calls expand-hottest=hottest expand-all=all invert search focus undo recursion",
    .report = "tree",
    .size = sizeof(struct branch_list),
    .sorting = &sorting_by_total,
    .build = tree_build,
    .destroy = branches_destroy,
    .draw = list_draw,
    .draw_detail = branches_draw_detail,
    .gesture = branches_gesture,
    .click = list_click,
    .judge = list_judge,
    .target = list_target,
    .follow = tree_follow,
    .list = &tree_list,
    .invert = view_invert_tree,
};
