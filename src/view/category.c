/* Category: each category's share of all and of running samples, and the functions in it. */
#include "analysis/groups.h"
#include "view/columns.h"
#include "view/detail.h"
#include "view/list.h"

enum { SHOWN = 1, MATCHES = 2, HOLDS_MATCH = 4 };

struct category_view {
    struct list list;
    struct columns columns;
    struct groups groups;
    uint8_t *found;     /* for each group, what the search makes of it */
    id_vec rows;        /* the groups that are visible */
    struct idmap folds; /* by key: 1 where the user opened it, 0 where they closed it */
};

static const struct group *group_at(const struct category_view *c, size_t row)
{
    return &c->groups.rows.at[c->rows.at[row]];
}

static uint64_t key_of(const struct category_view *c, const struct group *group)
{
    const struct answer *answer = c->list.view.answer;
    uint64_t key = hash_text(0, group_name(answer, &c->groups, group));

    if (!group->is_member)
        return key;
    key = hash_text(key, answer_item_module(answer, group->entry.id));
    return hash_text(key, group_name(answer, &c->groups, &c->groups.rows.at[group->parent]));
}

static bool has_children(const struct category_view *c, const struct group *group)
{
    return group->end > (size_t)(group - c->groups.rows.at) + 1;
}

static bool is_open(const struct category_view *c, const struct group *group)
{
    if (!has_children(c, group))
        return false;
    uint32_t chosen = idmap_get(&c->folds, key_of(c, group));
    return c->found[group - c->groups.rows.at] & HOLDS_MATCH || chosen == 1;
}

static void list_rows(struct category_view *c)
{
    c->rows.len = 0;
    for (uint32_t i = 0; i < c->groups.rows.len;) {
        const struct group *group = &c->groups.rows.at[i];

        if (c->found[i])
            vec_push(&c->rows, i);
        i = c->found[i] && is_open(c, group) ? i + 1 : group->end;
    }
    c->list.count = c->list.split = c->rows.len;
}

/* A search keeps what it matches, all inside that, and the way to it. */
static bool search(struct category_view *c, struct error *err)
{
    struct view *view = &c->list.view;
    size_t count = c->groups.rows.len;
    uint8_t *members = NULL, *groups = NULL;

    c->found = memset(mem_resize(c->found, count, 1), view->query.match ? 0 : SHOWN, count);
    if (!view->query.match)
        return true;
    if (view_match_items(view, &members, err))
        groups = answer_search(view->answer, c->groups.names, err);
    for (size_t i = 0; groups && i < count; i++) {
        const struct group *group = &c->groups.rows.at[i];

        if (group->parent != NO_ID && c->found[group->parent] & (SHOWN | MATCHES))
            c->found[i] = SHOWN;
        else if ((group->is_member ? members : groups)[group->entry.id])
            c->found[i] = MATCHES;
        for (uint32_t up = group->parent; c->found[i] == MATCHES && up != NO_ID;
             up = c->groups.rows.at[up].parent)
            c->found[up] = HOLDS_MATCH;
    }
    bool ok = groups != NULL;
    free(members);
    free(groups);
    return ok;
}

static bool category_build(struct view *view, struct error *err)
{
    struct category_view *c = (struct category_view *)view;
    size_t top_count = 0, shown_count = 0;

    if (!view_ask(view, &view->query, err) || !groups_build(view->answer, true, &c->groups, err) ||
        !search(c, err))
        return false;
    const struct answer *answer = view->answer;
    c->columns = (struct columns){
        .answer = answer,
        .main = answer_compares(answer) ? "Self" : "Of all",
        .main_use = FOR_SELF,
        .main_order = SORT_SELF,
        .second = view->query.exclude_blocked || !answer->selection->sides[SIDE_CURRENT].blocked
                      ? NULL
                      : "Of running",
        .second_order = SORT_COUNT,
        .order = entry_self_order(answer),
    };
    if (view->query.exclude_blocked && !answer_compares(answer))
        c->columns.main = "Of running";
    for (uint32_t i = 0; i < c->groups.rows.len; i = c->groups.rows.at[i].end, top_count++) {
        columns_fit(&c->columns, c->groups.rows.at[i].entry.self);
        shown_count += c->found[i] != 0;
    }
    list_rows(c);
    if (view->query.match)
        buf_printf(&view->status, "%zu of ", shown_count);
    buf_printf(&view->status, "%zu %s%s", top_count, c->groups.of_packages ? "package" : "categor",
               c->groups.of_packages ? (top_count == 1 ? "" : "s")
               : top_count == 1      ? "y"
                                     : "ies");
    list_explain_empty(&c->list, c->groups.of_packages ? "package" : "category or function");
    return true;
}

static void category_destroy(struct view *view)
{
    struct category_view *c = (struct category_view *)view;

    groups_free(&c->groups);
    free(c->found);
    vec_free(&c->rows);
    idmap_free(&c->folds);
}

static struct row category_row(const struct list *list, size_t index)
{
    const struct category_view *c = (const struct category_view *)list;
    const struct group *group = group_at(c, index);
    struct row row = {.key = key_of(c, group), .is_match = c->found[c->rows.at[index]] == MATCHES};

    if (group->is_member)
        row.target = target_of_item(list->view.answer, group->entry.id);
    else
        row.target = (struct target){.kind = TARGET_FRAME,
                                     .by = c->groups.of_packages ? BY_PACKAGE : BY_CATEGORY,
                                     .name = group_name(list->view.answer, &c->groups, group),
                                     .module = "",
                                     .id = NO_ID,
                                     .is_nested = c->groups.of_packages};
    return row;
}

static void category_draw_heading(struct list *list, int section, struct pen *pen)
{
    const struct category_view *c = (struct category_view *)list;

    (void)section;
    columns_draw_heading(&c->columns, pen, c->groups.of_packages ? "Package" : "Category");
}

static struct pen category_draw_row(struct list *list, size_t index, struct pen *pen)
{
    const struct category_view *c = (struct category_view *)list;
    const struct answer *answer = list->view.answer;
    const struct selection_side *side = &answer->selection->sides[SIDE_CURRENT];
    const struct group *group = group_at(c, index);
    const struct group *owner = group->is_member ? &c->groups.rows.at[group->parent] : group;
    uint32_t category = c->groups.of_packages
                            ? answer->catalog->categories
                                  ->of_frame[c->groups.names->items.at[group->entry.id].frame]
                            : owner->entry.id;
    struct name_cell name = {
        .name = group_name(answer, &c->groups, group),
        .module = "",
        .role = theme_category_role(category, false),
        .fold = is_open(c, group)        ? FOLD_OPEN
                : has_children(c, group) ? FOLD_CLOSED
                                         : FOLD_LEAF,
        .depth = 2 * group->depth,
        .is_match = c->found[c->rows.at[index]] == MATCHES,
    };

    columns_draw_main(&c->columns, pen, group->entry.self, name.role);
    columns_draw_second(&c->columns, pen, group->running ? group->running : NO_NUMBER,
                        side->kept - side->blocked, false);
    return columns_draw_name(&c->columns, pen, &name);
}

static void category_draw_detail(struct view *view, struct area pane)
{
    const struct category_view *c = (struct category_view *)view;
    struct target target = list_target(view);

    if (c->groups.of_packages) {
        struct pen pen = detail_name(pane, target.name, "");

        detail_weight(view->answer, &pen, "self, with all inside it,",
                      group_at(c, c->list.cursor)->entry.self, FOR_SELF);
    } else {
        detail_draw(view->answer, &target, pane);
    }
}

static void set_open(struct category_view *c, uint32_t first, uint32_t end, bool open)
{
    for (uint32_t i = first; i < end; i++) {
        if (has_children(c, &c->groups.rows.at[i]))
            *idmap_slot(&c->folds, key_of(c, &c->groups.rows.at[i])) = open;
        if (c->found[i] == HOLDS_MATCH && !open)
            c->found[i] = SHOWN;
    }
}

static void select_group(struct category_view *c, uint32_t group)
{
    list_rows(c);
    list_select(&c->list, list_find(&c->list, key_of(c, &c->groups.rows.at[group])));
}

static bool category_gesture(struct view *view, enum gesture gesture)
{
    struct category_view *c = (struct category_view *)view;
    uint32_t id = c->rows.at[c->list.cursor];
    const struct group *group = &c->groups.rows.at[id];
    bool open = is_open(c, group);

    if (gesture == GESTURE_RIGHT && open)
        return list_gesture(view, GESTURE_DOWN);
    if (gesture == GESTURE_LEFT && !open) {
        id = group->parent == NO_ID ? id : group->parent;
    } else if (gesture == GESTURE_LEFT || gesture == GESTURE_RIGHT || gesture == GESTURE_TOGGLE) {
        if (!has_children(c, group))
            return false;
        set_open(c, id, id + 1, !open);
    } else if (gesture == GESTURE_EXPAND_ALL || gesture == GESTURE_EXPAND_HOTTEST) {
        set_open(c, id, gesture == GESTURE_EXPAND_ALL ? group->end : id + 1, true);
    } else if (gesture == GESTURE_COLLAPSE_ALL) {
        set_open(c, 0, (uint32_t)c->groups.rows.len, false);
        while (c->groups.rows.at[id].parent != NO_ID)
            id = c->groups.rows.at[id].parent;
    } else {
        return list_gesture(view, gesture);
    }
    select_group(c, id);
    return true;
}

/* What the user has picked stays in view when the search that led there is cleared. */
static void reveal_place(struct category_view *c)
{
    uint64_t key = c->list.view.place.key;

    if (!key || list_find(&c->list, key) < c->list.count)
        return;
    for (size_t i = 0; i < c->groups.rows.len; i++) {
        if (!c->found[i] || key_of(c, &c->groups.rows.at[i]) != key)
            continue;
        for (uint32_t up = c->groups.rows.at[i].parent; up != NO_ID;
             up = c->groups.rows.at[up].parent)
            set_open(c, up, up + 1, true);
    }
    list_rows(c);
}

/* A function that is not in view is stood for by its category. */
static void category_follow(struct view *view, const struct target *target)
{
    struct category_view *c = (struct category_view *)view;
    uint32_t item = c->groups.of_packages ? NO_ID : target_item(view->answer, target);

    reveal_place(c);
    list_follow(view, target);
    if (view->query.match && !category_row(&c->list, c->list.cursor).is_match) {
        list_gesture(view, GESTURE_NEXT_MATCH);
        return;
    }
    if (item == NO_ID || list_find(&c->list, view->place.key) < c->list.count)
        return;
    for (size_t i = 0; i < c->rows.len; i++)
        if (!group_at(c, i)->is_member &&
            group_at(c, i)->entry.id == answer_item_category(view->answer, item))
            c->list.cursor = i;
}

static const struct list_ops category_list = {
    .row = category_row, .draw_heading = category_draw_heading, .draw_row = category_draw_row};

const struct view_ops view_category = {
    .title = "Category",
    .hints = "open=callers right=functions search focus blocked undo threads",
    .report = "category",
    .size = sizeof(struct category_view),
    .sorting = &sorting_by_self,
    .build = category_build,
    .destroy = category_destroy,
    .draw = list_draw,
    .draw_detail = category_draw_detail,
    .gesture = category_gesture,
    .click = list_click,
    .target = list_target,
    .follow = category_follow,
    .list = &category_list,
};
