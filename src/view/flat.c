/* Flat: self and total for each function. */
#include "analysis/flat.h"

#include "query/options.h"
#include "view/columns.h"
#include "view/detail.h"
#include "view/list.h"

struct flat_view {
    struct list list;
    struct columns columns;
    entry_vec rows;
};

static struct cells cells_of(const struct flat_view *flat, const struct entry *entry)
{
    const struct answer *answer = flat->list.view.answer;
    struct cells cells = cells_of_item(answer, entry->id);

    cells.weights = flat->columns.main_order == SORT_TOTAL ? entry->total : entry->self;
    cells.blocked = entry->blocked;
    cells.sums = entry->sums;
    cells.second = answer->selection->has_totals ? entry_least_total(entry, answer) : NO_NUMBER;
    cells.second_is = entry_total_is_cut(entry, answer) ? AT_LEAST
                      : entry->is_bound                 ? AT_MOST
                                                        : EXACT;
    cells.weights_are = cells.weights == entry->total && entry->is_bound ? AT_MOST : EXACT;
    return cells;
}

/* "888 functions", or as the grouping has it. */
static void count_items(struct view *view, size_t count)
{
    enum grouping by = view->query.by;

    buf_printf(&view->status, "%s %s%s", human_count((int64_t)count).text, grouping_names[by],
               count == 1         ? ""
               : by == BY_ADDRESS ? "es"
                                  : "s");
}

static void describe_matches(struct flat_view *flat, size_t all)
{
    struct view *view = &flat->list.view;
    int64_t self = 0;

    if (view->query.match)
        buf_printf(&view->status, "%s of ", human_count((int64_t)flat->rows.len).text);
    count_items(view, all);
    for (size_t i = 0; view->query.match && i < flat->rows.len; i++)
        self += flat->rows.at[i].self[SIDE_CURRENT];
    if (view->query.match)
        buf_printf(&view->status, ", %s",
                   human_share(self, describe_whole(view->answer, SIDE_CURRENT)).text);
}

static bool flat_build(struct view *view, struct error *err)
{
    struct flat_view *flat = (struct flat_view *)view;

    if (!view_ask(view, &view->query, err))
        return false;
    const struct answer *answer = view->answer;
    enum sort_order order = entry_order(answer, SORT_SELF);
    flat_entries(answer, &flat->rows);
    size_t all = flat->rows.len;
    if (!flat_search(answer, answer->tree->names, &flat->rows, err) ||
        !progress_report(answer->catalog->progress, "sorting", 0, 2, err) ||
        !entries_sort_as_shown(answer, &flat->rows, order, err))
        return false;

    /* A comparison has room for one measure only. */
    if (answer_compares(answer) && (order == SORT_TOTAL || order == SORT_TOTAL_CHANGE))
        flat->columns = columns_of(answer, "Total", SORT_TOTAL);
    else
        flat->columns = columns_of(answer, "Self", SORT_SELF);
    flat->columns.second = "Total";
    flat->columns.second_order = SORT_TOTAL;
    flat->columns.has_modules = answer->profile->modules.len > 1 && view->query.by <= BY_LINE;
    /* By self, the first rows have the longest bar, and speak for the rest. */
    for (size_t i = 0; i < flat->rows.len && (order != SORT_SELF || i < 2000); i++) {
        struct cells cells = cells_of(flat, &flat->rows.at[i]);

        columns_fit(&flat->columns, &cells);
    }
    flat->list.count = flat->list.split = flat->rows.len;
    describe_matches(flat, all);
    list_explain_empty(&flat->list, grouping_names[view->query.by]);
    return true;
}

static void flat_destroy(struct view *view)
{
    vec_free(&((struct flat_view *)view)->rows);
}

static struct row flat_row(const struct list *list, size_t index)
{
    uint32_t item = ((const struct flat_view *)list)->rows.at[index].id;

    return (struct row){answer_item(list->view.answer, item)->key,
                        target_of_item(list->view.answer, item), true};
}

static void flat_draw_heading(struct list *list, int section, struct pen *pen)
{
    (void)section;
    columns_draw_heading(&((struct flat_view *)list)->columns, pen,
                         grouping_title(list->view.query.by));
}

static void flat_draw_row(struct list *list, size_t index, struct pen *pen)
{
    const struct flat_view *flat = (struct flat_view *)list;
    struct cells cells = cells_of(flat, &flat->rows.at[index]);

    columns_draw_row(&flat->columns, list, pen, &cells);
}

static void flat_draw_detail(struct view *view, struct area pane)
{
    const struct flat_view *flat = (struct flat_view *)view;

    detail_entry(view->answer, &flat->rows.at[flat->list.cursor], pane);
}

static struct verdict flat_judge(struct list *list, size_t index, struct noise *noise)
{
    const struct flat_view *flat = (struct flat_view *)list;

    return noise_of_item(noise, flat->rows.at[index].id,
                         flat->columns.main_order == SORT_TOTAL ? FOR_CHAIN : FOR_SELF);
}

static const struct list_ops flat_list = {.row = flat_row,
                                          .draw_heading = flat_draw_heading,
                                          .draw_row = flat_draw_row,
                                          .judge = flat_judge};

static const struct sorting flat_sorting = {
    .usual = SORT_SELF,
    .alone = ORDER(SELF) | ORDER(TOTAL) | ORDER(NAME) | ORDER(MODULE),
    .compared = ORDER(SELF) | ORDER(TOTAL) | ORDER(NAME) | ORDER(BASE) | ORDER(CHANGE) |
                ORDER(TOTAL_CHANGE),
};

static const struct guide flat_guide[] = {
    {"Self", "Samples in the function itself, as a share of all that count"},
    {"Total", "With all that it calls; at least or at most this, where marked so"},
    {"(blocked)", "Most of the row's samples are of threads that wait"},
    {"[i]", "The function is inlined wherever it occurs"},
    {"open", "Its callers and callees"},
    {"own", "Count libraries for the function of yours that called them"},
    {"sort", "Sort by the next column; or click a heading"},
    {"columns", "Other metrics and ratios beside these, by self weight"},
    {0},
};

const struct view_ops view_flat = {
    .title = "Flat",
    .guide = flat_guide,
    .has_preview = true,
    .has_columns = true,
    .hints = "open=calls search ~focus ~threads ~blocked ~own ~labels undo sort group-by",
    .report = "flat",
    .size = sizeof(struct flat_view),
    .sorting = &flat_sorting,
    .build = flat_build,
    .destroy = flat_destroy,
    .draw = list_draw,
    .draw_detail = flat_draw_detail,
    .gesture = list_gesture,
    .click = list_click,
    .judge = list_judge,
    .target = list_target,
    .follow = list_follow,
    .list = &flat_list,
};
