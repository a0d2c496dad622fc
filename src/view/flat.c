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
    bool leads_with_total;
};

static const int64_t *main_weights(const struct flat_view *flat, const struct entry *entry)
{
    return flat->leads_with_total ? entry->total : entry->self;
}

static void describe_matches(struct flat_view *flat, size_t all)
{
    struct view *view = &flat->list.view;
    int64_t self = 0;

    if (view->query.match)
        buf_printf(&view->status, "%s of ", human_count((int64_t)flat->rows.len).text);
    view_count_items(view, all);
    for (size_t i = 0; view->query.match && i < flat->rows.len; i++)
        self += flat->rows.at[i].self[SIDE_CURRENT];
    if (view->query.match)
        buf_printf(&view->status, ", %s",
                   human_share(self, describe_whole(view->answer, SIDE_CURRENT, FOR_SELF)).text);
}

static bool flat_build(struct view *view, struct error *err)
{
    struct flat_view *flat = (struct flat_view *)view;

    if (!view_ask(view, &view->query, err))
        return false;
    const struct answer *answer = view->answer;
    enum sort_order order = entry_order(answer, SORT_SELF);
    flat_rows(answer, order, &flat->rows);
    size_t all = flat->rows.len;
    if (!flat_search(answer, answer->tree->names, &flat->rows, err))
        return false;

    /* A comparison has room for one measure only. */
    flat->leads_with_total =
        answer_compares(answer) && (order == SORT_TOTAL || order == SORT_TOTAL_CHANGE);
    flat->columns = (struct columns){
        .answer = answer,
        .main = flat->leads_with_total ? "Total" : "Self",
        .main_use = flat->leads_with_total ? FOR_CHAIN : FOR_SELF,
        .main_order = flat->leads_with_total ? SORT_TOTAL : SORT_SELF,
        .second = "Total",
        .second_order = SORT_TOTAL,
        .order = order,
        .has_modules = answer->profile->modules.len > 1 && view->query.by <= BY_LINE,
    };
    for (size_t i = 0; i < flat->rows.len; i++)
        columns_fit(&flat->columns, main_weights(flat, &flat->rows.at[i]));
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

static struct pen flat_draw_row(struct list *list, size_t index, struct pen *pen)
{
    const struct flat_view *flat = (struct flat_view *)list;
    const struct answer *answer = list->view.answer;
    const struct entry *entry = &flat->rows.at[index];
    bool is_cut = entry_total_is_cut(entry, answer);
    struct name_cell name = {.name = answer_item(answer, entry->id)->name,
                             .module = answer_item_module(answer, entry->id),
                             .role = view_item_role(answer, entry->id, false)};

    columns_draw_main(&flat->columns, pen, main_weights(flat, entry), name.role);
    columns_draw_second(&flat->columns, pen,
                        !answer->selection->has_chains ? NO_NUMBER
                        : is_cut                       ? entry->self[SIDE_CURRENT]
                                                       : entry->total[SIDE_CURRENT],
                        describe_whole(answer, SIDE_CURRENT, is_cut ? FOR_SELF : FOR_CHAIN),
                        is_cut);
    return columns_draw_name(&flat->columns, pen, &name);
}

static void flat_draw_detail(struct view *view, struct area pane)
{
    const struct flat_view *flat = (struct flat_view *)view;

    if (flat->list.count)
        detail_entry(view->answer, &flat->rows.at[flat->list.cursor], pane);
}

static const struct list_ops flat_list = {
    .row = flat_row, .draw_heading = flat_draw_heading, .draw_row = flat_draw_row};

static const struct sorting flat_sorting = {
    .usual = SORT_SELF,
    .alone = ORDER(SELF) | ORDER(TOTAL) | ORDER(NAME) | ORDER(MODULE),
    .compared = ORDER(SELF) | ORDER(TOTAL) | ORDER(NAME) | ORDER(BASE) | ORDER(CHANGE) |
                ORDER(TOTAL_CHANGE),
};

const struct view_ops view_flat = {
    .title = "Flat",
    .hints = "open=calls search focus threads blocked undo sort group-by",
    .report = "flat",
    .size = sizeof(struct flat_view),
    .sorting = &flat_sorting,
    .build = flat_build,
    .destroy = flat_destroy,
    .draw = list_draw,
    .draw_detail = flat_draw_detail,
    .gesture = list_gesture,
    .click = list_click,
    .target = list_target,
    .follow = list_follow,
    .list = &flat_list,
};
