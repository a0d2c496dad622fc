/*
 * Category: each category's share of all and of running samples, and the functions in it; or, of
 * a library, those that call it.
 */
#include "analysis/groups.h"
#include "view/columns.h"
#include "view/detail.h"
#include "view/list.h"
#include "view/shorten.h"
#include "view/verdicts.h"

enum { SHOWN = 1, MATCHES = 2, HOLDS_MATCH = 4 };
enum { LEAST_NAME = 14, LEAST_FIRST = 6 };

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
    key = hash_text(key + group->is_caller, answer_item_module(answer, group->entry.id));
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

static bool lists_callers(const struct category_view *c, uint32_t category)
{
    for (uint32_t i = category + 1; i < c->groups.rows.at[category].end; i++)
        if (c->groups.rows.at[i].is_caller)
            return true;
    return false;
}

/* A library's own functions would count its samples again, so only a search shows them. */
static void hide_beside_callers(struct category_view *c)
{
    for (uint32_t top = 0; top < c->groups.rows.len; top = c->groups.rows.at[top].end) {
        for (uint32_t i = lists_callers(c, top) ? top + 1 : UINT32_MAX;
             i < c->groups.rows.at[top].end; i++) {
            const struct group *member = &c->groups.rows.at[i];

            if (c->found[i] == SHOWN && (!member->is_caller || entry_is_empty(&member->entry)))
                c->found[i] = 0;
        }
    }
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

static struct cells cells_of(const struct category_view *c, const struct group *group)
{
    const struct answer *answer = c->list.view.answer;
    const struct group *owner = group->is_member ? &c->groups.rows.at[group->parent] : group;
    uint32_t category = c->groups.of_packages
                            ? answer->catalog->categories
                                  ->of_frame[c->groups.names->items.at[group->entry.id].frame]
                            : owner->entry.id;
    struct cells cells = group->is_member
                             ? cells_of_item(answer, group->entry.id)
                             : (struct cells){.name = group_name(answer, &c->groups, group)};

    cells.weights = group->entry.self;
    cells.blocked = group->entry.blocked;
    cells.second = group_running(group) ? group_running(group) : NO_NUMBER;
    cells.role = theme_category_role(category, false);
    cells.fold = group->is_caller && !cells.is_placeholder
                     ? FOLD_CALLER
                     : fold_of(has_children(c, group), is_open(c, group));
    cells.depth = 2 * group->depth;
    cells.is_match = c->found[group - c->groups.rows.at] == MATCHES;
    return cells;
}

/* A search changes none of them. */
static bool update_groups(struct category_view *c, struct error *err)
{
    struct view *view = &c->list.view;
    uint64_t basis =
        hash_mix(hash_text(view->query.callers, view->query.sort), view->query.normalize);
    bool ok = basis == view->basis || groups_build(view->answer, true, &c->groups, err);

    view->basis = ok ? basis : 0;
    return ok;
}

static bool category_build(struct view *view, struct error *err)
{
    struct category_view *c = (struct category_view *)view;
    size_t top_count = 0, shown_count = 0;

    if (!view_ask(view, &view->query, err) || !update_groups(c, err) || !search(c, err))
        return false;
    const struct answer *answer = view->answer;
    const struct selection_side *side = &answer->selection->sides[SIDE_CURRENT];
    hide_beside_callers(c);
    c->columns = columns_of(answer,
                            answer_compares(answer)       ? "Self"
                            : view->query.exclude_blocked ? "Of running"
                                                          : "Of all",
                            SORT_SELF);
    c->columns.order = entry_self_order(answer);
    c->columns.second = answer_counts_waits(answer) ? "Of running" : NULL;
    c->columns.second_whole = side->kept - side->blocked;
    for (uint32_t i = 0; i < c->groups.rows.len; i = c->groups.rows.at[i].end) {
        struct cells cells = cells_of(c, &c->groups.rows.at[i]);

        columns_fit(&c->columns, &cells);
        top_count++;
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
    if (list->view.query.callers == CALLERS_DIRECT)
        pen_styled(pen, ROLE_DIM, "  with direct callers");
}

/* Beside a library that is closed, so that one screen tells who calls each. */
static void draw_callers(const struct category_view *c, const struct group *library,
                         struct pen *pen)
{
    const char *separator = canvas_glyph(pen->canvas, " ‹ ", " < ");

    for (const struct group *caller = library + 1; caller < c->groups.rows.at + library->end;
         caller++) {
        if (!caller->is_caller || item_is_placeholder(caller->entry.id))
            continue;

        const char *name = group_name(c->list.view.answer, &c->groups, caller);
        struct human share =
            human_share(caller->entry.self[SIDE_CURRENT], library->entry.self[SIDE_CURRENT]);
        struct pen room = *pen;

        room.x += pen_measure(pen, separator);
        room.end -= (int)strlen(share.text) + 1;
        if (pen_room(&room) <
            MIN(pen_measure(pen, name), *separator == ',' ? LEAST_NAME : LEAST_FIRST))
            return;
        room.end = MIN(room.end, room.x + 3 * LEAST_NAME);
        pen_text(pen, separator);
        pen_name(&room, name);
        pen->x = room.x + 1;
        pen_text(pen, share.text);
        separator = ", ";
    }
}

static void category_draw_row(struct list *list, size_t index, struct pen *pen)
{
    const struct category_view *c = (struct category_view *)list;
    const struct answer *answer = list->view.answer;
    const struct group *group = group_at(c, index);
    struct cells cells = cells_of(c, group);

    columns_draw_row(&c->columns, list, pen, &cells);
    pen->style = STYLE(ROLE_DIM);
    if (group->chain != ROOT_NODE) {
        pen->x++;
        detail_chain(answer, pen, answer->tree->parent[group->chain], true);
    } else if (cells.fold == FOLD_CLOSED && c->columns.order == SORT_SELF) {
        draw_callers(c, group, pen);
    }
}

static void draw_caller_detail(const struct category_view *c, const struct group *caller,
                               struct area pane)
{
    const struct answer *answer = c->list.view.answer;
    const struct group *library = &c->groups.rows.at[caller->parent];
    int64_t weight = caller->entry.self[SIDE_CURRENT];
    struct buf where = {0};

    buf_printf(&where, "calls for %s of %s",
               human_share(weight, library->entry.self[SIDE_CURRENT]).text,
               group_name(answer, &c->groups, library));

    struct pen pen = detail_name(pane, group_name(answer, &c->groups, caller), buf_text(&where));
    if (caller->chain != ROOT_NODE && answer->tree->parent[caller->chain] != ROOT_NODE) {
        pen_printf(&pen, ROLE_PLAIN, "%s of that by ",
                   human_share(caller->chain_weight, weight).text);
        detail_chain(answer, &pen, answer->tree->parent[caller->chain], false);
    }
    buf_free(&where);
}

static void category_draw_detail(struct view *view, struct area pane)
{
    const struct category_view *c = (struct category_view *)view;
    const struct group *group = group_at(c, c->list.cursor);
    struct target target = list_target(view);

    if (group->is_member && item_is_placeholder(group->entry.id)) {
        detail_placeholder(view->answer, group->entry.id, pane);
    } else if (group->is_caller) {
        draw_caller_detail(c, group, pane);
    } else if (c->groups.of_packages) {
        struct pen pen = detail_name(pane, target.name, "");

        detail_weight(view->answer, &pen, "self, with all inside it,", group->entry.self);
    } else if (!group->is_member) {
        detail_category(view->answer, &group->entry, pane);
    } else {
        detail_draw(view->answer, &target, pane);
    }
}

static struct verdict category_judge(struct list *list, size_t index, struct noise *noise)
{
    const struct category_view *c = (struct category_view *)list;
    const struct groups *groups = &c->groups;
    const struct group *group = group_at(c, index);
    enum bucket_use use = group->is_caller ? FOR_CHAIN : FOR_SELF;

    if (group->is_caller && group->entry.id == ITEM_NOT_RECORDED)
        return (struct verdict){0};
    for (const struct group *inner = group; inner < groups->rows.at + group->end; inner++)
        view_add_row(&list->view, group->is_caller ? groups->caller_of_bucket : groups->of_bucket,
                     groups->rows.len + 1, inner->serial, use);
    return noise_take(noise, use);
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
    } else if (gesture == GESTURE_EXPAND_EACH) {
        for (uint32_t top = 0; top < c->groups.rows.len; top = c->groups.rows.at[top].end)
            set_open(c, top, top + 1, lists_callers(c, top));
        id = group->is_member && !group->is_caller ? group->parent : id;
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

static void category_switch_callers(struct view *view, struct query *query)
{
    bool asks_program =
        query->callers <= CALLERS_PROGRAM && profile_has_main(view->answer->profile);

    query->callers = query->callers == CALLERS_NONE ? CALLERS_AUTO
                     : asks_program                 ? CALLERS_DIRECT
                                                    : CALLERS_NONE;
}

static const struct guide category_guide[] = {
    {"Of all", "Samples that end in the category, as a share of all that count"},
    {"Of running", "Those that are not blocked, as a share of all such"},
    {"right", "A category's functions; a library's callers, each with its commonest chain"},
    {"expand-each", "The callers of every library"},
    {"switch-callers",
     "For a library: the program's callers, the direct ones, or its own functions"},
    {"mark-blocked", "Count the category as blocked, or as running"},
    {"modules", "Tick the modules that count as blocked"},
    {"open", "Callers and callees, to follow further"},
    {0},
};

static const struct list_ops category_list = {.row = category_row,
                                              .draw_heading = category_draw_heading,
                                              .draw_row = category_draw_row,
                                              .judge = category_judge};

const struct view_ops view_category = {
    .title = "Category",
    .guide = category_guide,
    .has_preview = true,
    .switch_callers = category_switch_callers,
    .hints = "open=calls right=open ~expand-each=callers search blocked modules focus undo threads",
    .report = "category",
    .size = sizeof(struct category_view),
    .sorting = &sorting_by_self,
    .build = category_build,
    .destroy = category_destroy,
    .draw = list_draw,
    .draw_detail = category_draw_detail,
    .gesture = category_gesture,
    .click = list_click,
    .judge = list_judge,
    .target = list_target,
    .follow = category_follow,
    .list = &category_list,
};
