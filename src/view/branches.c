#include "view/branches.h"

#include "query/options.h"
#include "view/detail.h"
#include "view/verdicts.h"

enum { MOST_OPENED_BY_SEARCH = 2000, MOST_OPENED_AT_ONCE = 50000 };

static int section_of(const struct branch_list *b, size_t row)
{
    return row >= b->list.split;
}

static const struct branch *branch_at(const struct branch_list *b, size_t row)
{
    return outline_branch(&b->outlines[section_of(b, row)], b->rows.at[row]);
}

static uint64_t key_of(const struct branch_list *b, const struct branch *branch)
{
    return branch->key ^ b->salt;
}

static bool is_open(const struct branch_list *b, const struct branch *branch)
{
    uint32_t chosen = idmap_get(&b->folds, key_of(b, branch));

    return branch->has_children &&
           (chosen == NO_ID ? idmap_get(&b->suggested, key_of(b, branch)) != NO_ID : chosen);
}

static bool add_row(void *context, const struct outline *outline, uint32_t id, bool *descend)
{
    struct branch_list *b = context;

    vec_push(&b->rows, id);
    *descend = is_open(b, outline_branch(outline, id));
    return true;
}

static struct cells cells_of(const struct branch_list *b, size_t row)
{
    const struct branch *branch = branch_at(b, row);
    struct cells cells = cells_of_item(b->list.view.answer, branch->entry.id);

    cells.weights = branch->entry.total;
    cells.blocked = branch->entry.blocked;
    cells.sums = branch->entry.sums;
    cells.weights_are = branch->entry.is_bound ? AT_MOST : EXACT;
    cells.second =
        b->list.view.answer->selection->has_edges ? NO_NUMBER : branch->entry.self[SIDE_CURRENT];
    cells.fold = fold_of(branch->has_children, is_open(b, branch));
    cells.depth = branch->indent;
    cells.is_match = b->matches && b->matches[branch->entry.id];
    return cells;
}

static void list_rows(struct branch_list *b)
{
    b->rows.len = 0;
    outline_walk(&b->outlines[0], false, add_row, b);
    b->list.split = b->rows.len;
    if (b->outlines[1].answer)
        outline_walk(&b->outlines[1], false, add_row, b);
    b->list.count = b->rows.len;
    b->columns.fitted = (struct fitted){0};
    for (size_t i = 0; i < b->rows.len; i++) {
        struct cells cells = cells_of(b, i);

        columns_fit(&b->columns, &cells);
    }
}

/* Opens the branches above this one, up to but not including `top`'s parent. */
static void open_way(struct branch_list *b, struct idmap *folds, int section, uint32_t id,
                     uint32_t top)
{
    const struct outline *outline = &b->outlines[section];

    while (id != top && (id = outline_branch(outline, id)->parent) != ROOT_BRANCH)
        *idmap_slot(folds, key_of(b, outline_branch(outline, id))) = true;
}

/* ---- Building ---- */

void branches_reset(struct branch_list *b)
{
    const struct list *list = &b->list;

    /* What the user has picked stays in view when the search that led there is cleared. */
    if (list->cursor < b->rows.len && !list->view.query.match &&
        list->view.place.key == key_of(b, branch_at(b, list->cursor)))
        open_way(b, &b->folds, section_of(b, list->cursor), b->rows.at[list->cursor], ROOT_BRANCH);
    idmap_free(&b->suggested);
    b->rows.len = b->list.count = b->list.split = b->list.cursor = 0;
}

/* Returns whether the way to every match is open. */
static bool open_matches(struct branch_list *b, int section, size_t *count)
{
    struct outline *outline = &b->outlines[section];
    id_vec picked = {0};
    bool all = outline_pick(outline, b->matches, MOST_OPENED_BY_SEARCH, &picked);

    for (size_t i = 0; i < picked.len; i++) {
        const struct branch *branch = outline_branch(outline, picked.at[i]);
        uint64_t above = key_of(b, outline_branch(outline, branch->parent));

        *count += b->matches[branch->entry.id];
        *idmap_slot(&b->suggested, above) = true;
        if (idmap_get(&b->folds, above) == 0)
            *idmap_slot(&b->folds, above) = true;
    }
    vec_free(&picked);
    return all;
}

bool branches_finish(struct branch_list *b, bool suggests, struct error *err)
{
    struct view *view = &b->list.view;
    size_t match_count = 0;
    bool all = true;

    if (!view_match_items(view, &b->matches, err))
        return false;
    b->outlines[0].noise = b->outlines[1].noise = view_noise(view);
    memcpy(b->columns.whole, b->outlines[0].whole, sizeof b->columns.whole);
    b->columns.second_whole = b->columns.whole[SIDE_CURRENT];
    b->columns.second_order = SORT_SELF;
    b->columns.has_modules = view->answer->profile->modules.len > 1 && view->query.by <= BY_LINE;
    for (int s = 0; b->matches && s < 2 && b->outlines[s].answer; s++)
        all &= open_matches(b, s, &match_count);
    if (b->matches)
        buf_printf(&view->status, "%s match%s%s", human_count((int64_t)match_count).text,
                   match_count == 1 ? "" : "es", all ? "" : ", and more on lighter paths");
    b->has_matches = match_count > 0;
    if (suggests && !match_count && b->suggested_for != query_key(&view->query, STAGE_ALL))
        open_way(b, &b->suggested, 0, outline_follow_hottest(&b->outlines[0], ROOT_BRANCH),
                 ROOT_BRANCH);
    list_rows(b);
    return true;
}

void branches_destroy(struct view *view)
{
    struct branch_list *b = (struct branch_list *)view;

    branches_reset(b);
    outline_free(&b->outlines[0]);
    outline_free(&b->outlines[1]);
    vec_free(&b->rows);
    free(b->matches);
    idmap_free(&b->folds);
}

/* ---- Drawing ---- */

struct row branches_row(const struct list *list, size_t index)
{
    const struct branch_list *b = (const struct branch_list *)list;
    const struct branch *branch = branch_at(b, index);

    return (struct row){key_of(b, branch), target_of_item(list->view.answer, branch->entry.id),
                        b->matches && b->matches[branch->entry.id]};
}

void branches_draw_row(struct list *list, size_t index, struct pen *pen)
{
    const struct branch_list *b = (struct branch_list *)list;
    struct cells cells = cells_of(b, index);

    columns_draw_row(&b->columns, list, pen, &cells);
}

void branches_draw_detail(struct view *view, struct area pane)
{
    const struct branch_list *b = (struct branch_list *)view;

    if (b->list.count)
        detail_branch(&b->outlines[section_of(b, b->list.cursor)], b->rows.at[b->list.cursor],
                      pane);
}

struct verdict branches_judge(struct list *list, size_t index, struct noise *noise)
{
    const struct branch_list *b = (struct branch_list *)list;

    (void)noise;
    return outline_judge(&b->outlines[section_of(b, index)], b->rows.at[index]);
}

/* ---- Moving and folding ---- */

static void select_branch(struct branch_list *b, int section, uint32_t id)
{
    list_rows(b);
    for (size_t i = 0; i < b->rows.len; i++)
        if (b->rows.at[i] == id && section_of(b, i) == section)
            list_select(&b->list, i);
}

void branches_reveal(struct branch_list *b, int section, uint32_t branch)
{
    open_way(b, &b->folds, section, branch, ROOT_BRANCH);
    select_branch(b, section, branch);
}

bool branches_follow(struct branch_list *b)
{
    struct list *list = &b->list;

    list_follow(&list->view, NULL);
    if (list->count == 0)
        return true;
    if (!b->has_matches)
        return branches_row(list, list->cursor).key == list->view.place.key;
    if (!branches_row(list, list->cursor).is_match) {
        list->cursor = 0;
        if (!branches_row(list, 0).is_match)
            list_gesture(&list->view, GESTURE_NEXT_MATCH);
    }
    return true;
}

static void open_everything(struct branch_list *b, int section, uint32_t top)
{
    struct outline *outline = &b->outlines[section];
    id_vec queue = {0};

    vec_push(&queue, top);
    for (size_t next = 0, since = outline->moves; next < queue.len; next++) {
        if (queue.len > MOST_OPENED_AT_ONCE || outline_is_tired(outline, since)) {
            b->list.view.remark = queue.len > MOST_OPENED_AT_ONCE
                                      ? "opened the first 50,000 rows; E on one of them goes on"
                                      : "opened the first levels; E goes on";
            break;
        }
        if (!outline_branch(outline, queue.at[next])->has_children)
            continue;
        outline_expand(outline, queue.at[next]);

        const struct branch *branch = outline_branch(outline, queue.at[next]);
        *idmap_slot(&b->folds, key_of(b, branch)) = true;
        for (uint32_t i = 0; i < branch->child_count; i++)
            vec_push(&queue, branch->first_child + i);
    }
    vec_free(&queue);
}

/* The hottest chain below each branch from `first` up to `end`. */
static void open_hottest(struct branch_list *b, int section, uint32_t first, uint32_t end)
{
    struct outline *outline = &b->outlines[section];
    size_t since = outline->moves;

    for (uint32_t id = first; id < end && !outline_is_tired(outline, since); id++)
        open_way(b, &b->folds, section, outline_follow_hottest(outline, id), id);
    if (outline_is_tired(outline, since))
        b->list.view.remark = "opened the first levels; e goes on";
}

/* If every one of them has been folded away. The cursor stays on this branch. */
static void reopen_matches(struct branch_list *b, int section, uint32_t id)
{
    size_t count = 0;

    for (size_t i = 0; i < b->rows.len; i++)
        if (!b->has_matches || b->matches[branch_at(b, i)->entry.id])
            return;
    for (int s = 0; s < 2 && b->outlines[s].answer; s++)
        open_matches(b, s, &count);
    select_branch(b, section, id);
}

bool branches_gesture(struct view *view, enum gesture gesture)
{
    struct branch_list *b = (struct branch_list *)view;

    if (b->list.count == 0)
        return false;
    int section = section_of(b, b->list.cursor);
    struct outline *outline = &b->outlines[section];
    uint32_t id = b->rows.at[b->list.cursor];
    const struct branch *branch = outline_branch(outline, id);
    bool open = is_open(b, branch);

    if (gesture == GESTURE_RIGHT && open)
        return list_gesture(view, GESTURE_DOWN);
    if (gesture == GESTURE_LEFT && !open) {
        id = branch->depth ? branch->parent : id;
    } else if (gesture == GESTURE_LEFT || gesture == GESTURE_RIGHT || gesture == GESTURE_TOGGLE) {
        if (!branch->has_children)
            return false;
        *idmap_slot(&b->folds, key_of(b, branch)) = !open;
    } else if (gesture == GESTURE_EXPAND_HOTTEST) {
        open_hottest(b, section, id, id + 1);
    } else if (gesture == GESTURE_EXPAND_EACH) {
        open_hottest(b, section, ROOT_BRANCH + 1,
                     ROOT_BRANCH + 1 + outline_branch(outline, ROOT_BRANCH)->child_count);
    } else if (gesture == GESTURE_EXPAND_ALL) {
        open_everything(b, section, id);
    } else if (gesture == GESTURE_COLLAPSE_ALL) {
        idmap_free(&b->folds);
        idmap_free(&b->suggested);
        b->suggested_for = query_key(&view->query, STAGE_ALL);
        while (outline_branch(outline, id)->depth > 0)
            id = outline_branch(outline, id)->parent;
    } else {
        if (gesture == GESTURE_NEXT_MATCH || gesture == GESTURE_PREVIOUS_MATCH)
            reopen_matches(b, section, id);
        return list_gesture(view, gesture);
    }
    select_branch(b, section, id);
    return true;
}
