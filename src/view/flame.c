/* Flame: a flame graph that hangs from the top, to walk and zoom. */
#include "view/flame.h"

#include "query/options.h"
#include "view/verdicts.h"

enum { MOST_MATCHES = 3000, PAGE = 8 };

static const char *name_of(const struct flame *flame, uint32_t id)
{
    return answer_item(flame->view.answer, flame_branch(flame, id)->entry.id)->name;
}

static bool is_within(const struct flame *flame, uint32_t id, uint32_t ancestor)
{
    while (flame_level(flame, id) > flame_level(flame, ancestor))
        id = flame_branch(flame, id)->parent;
    return id == ancestor;
}

/* ---- Building ---- */

/* The child with this name, or any for NULL; the widest if there are several. Or NO_ID. */
static uint32_t find_child(struct flame *flame, uint32_t parent, const char *name)
{
    uint32_t best = NO_ID;

    outline_expand(&flame->outline, parent);
    for (uint32_t i = 0; i < flame_branch(flame, parent)->child_count; i++) {
        uint32_t child = flame_branch(flame, parent)->first_child + i;
        const struct item *item =
            answer_item(flame->view.answer, flame_branch(flame, child)->entry.id);

        if ((!name || strcmp(item->name, name) == 0 || strcmp(item->bare_name, name) == 0) &&
            (best == NO_ID || flame_width(flame, child) > flame_width(flame, best)))
            best = child;
    }
    return best;
}

/* A filter may have taken the end of the path away; then the zoom stops short. */
static void find_zoom(struct flame *flame)
{
    struct words path = flame->view.query.zoom;

    flame->zoom = ROOT_BRANCH;
    for (size_t i = 0; i < path.len; i++) {
        uint32_t child = find_child(flame, flame->zoom, path.at[i]);

        if (child == NO_ID)
            break;
        flame->zoom = child;
    }
}

static void describe_matches(struct flame *flame)
{
    const struct answer *answer = flame->view.answer;
    int side = answer->query.vanished ? SIDE_BASE : SIDE_CURRENT;
    int64_t sum = calltree_sum(answer->tree, flame->matches, answer->selection->sides[side].total);

    buf_printf(&flame->view.status, "chains with a match hold %s",
               human_share(sum, describe_whole(answer, side)).text);
}

static bool flame_build(struct view *view, struct error *err)
{
    struct flame *flame = (struct flame *)view;
    struct query query = view->query;

    outline_free(&flame->outline);
    outline_search_free(&flame->search);
    flame->boxes.len = 0;
    if (query_order(&query) != SORT_NAME) /* the widest first; what vanished has only a base */
        query.sort = sort_names[query.vanished ? SORT_TOTAL_CHANGE : SORT_TOTAL];
    if (!view_take(view, engine_ask_split(view->engine, &query, err)))
        return false;
    if (!answer_need_chains(view->answer, err))
        return view_cannot(view, err);
    if (!view_match_items(view, &flame->matches, err))
        return false;
    outline_init(&flame->outline, view->answer, query.invert ? OUTLINE_INVERTED : OUTLINE_TOP_DOWN,
                 NULL, 0);
    flame->outline.noise = view_noise(view);
    flame->whole = flame_width(flame, ROOT_BRANCH);
    find_zoom(flame);
    flame->selected = flame->zoom;
    if (flame->matches) {
        outline_search_init(&flame->search, &flame->outline, flame->matches);
        describe_matches(flame);
    } else if (flame->zoom != ROOT_BRANCH) {
        buf_printf(&view->status, "zoomed to %s",
                   human_share(flame_width(flame, flame->zoom),
                               flame->outline.whole[query.vanished ? SIDE_BASE : SIDE_CURRENT])
                       .text);
    }
    if (flame->whole == 0)
        buf_puts(&view->notice, query.vanished ? "No chain vanished." : NOTHING_LEFT);
    return true;
}

static void flame_destroy(struct view *view)
{
    struct flame *flame = (struct flame *)view;

    outline_free(&flame->outline);
    free(flame->matches);
    outline_search_free(&flame->search);
    vec_free(&flame->boxes);
    vec_free(&flame->selected_path);
}

/* ---- The selection ---- */

static void select_branch(struct flame *flame, uint32_t id)
{
    if (id == NO_ID)
        return;
    flame->selected = id;
    flame->view.place.key = flame_branch(flame, id)->key + 1;
    vec_resize(&flame->selected_path, (size_t)flame_level(flame, id));
    for (size_t i = flame->selected_path.len; i--; id = flame_branch(flame, id)->parent)
        flame->selected_path.at[i] = flame_branch(flame, id)->key;
}

/* Where the path that was selected before the rebuild leads now, or NO_ID. */
static uint32_t retrace(struct flame *flame)
{
    uint32_t id = ROOT_BRANCH;

    for (size_t step = 0; id != NO_ID && step < flame->selected_path.len; step++) {
        outline_expand(&flame->outline, id);

        const struct branch *parent = flame_branch(flame, id);
        id = NO_ID;
        for (uint32_t i = 0; i < parent->child_count; i++)
            if (flame_branch(flame, parent->first_child + i)->key == flame->selected_path.at[step])
                id = parent->first_child + i;
    }
    return id != NO_ID && flame_branch(flame, id)->key + 1 == flame->view.place.key ? id : NO_ID;
}

/* Matches come heaviest first, and only those in the zoom. */
static uint32_t next_match(struct flame *flame, bool forwards)
{
    id_vec picked = {0};
    size_t count = 0, at = SIZE_MAX;

    outline_pick(&flame->outline, flame->matches, MOST_MATCHES, &picked);
    for (size_t i = 0; i < picked.len; i++) {
        if (!flame->matches[flame_branch(flame, picked.at[i])->entry.id] ||
            (flame->zoom != ROOT_BRANCH && !is_within(flame, picked.at[i], flame->zoom)))
            continue;
        at = picked.at[i] == flame->selected ? count : at;
        picked.at[count++] = picked.at[i];
    }

    uint32_t next = count == 0       ? NO_ID
                    : at == SIZE_MAX ? picked.at[0]
                                     : picked.at[(at + (forwards ? 1 : count - 1)) % count];
    vec_free(&picked);
    return next;
}

static void flame_follow(struct view *view, const struct target *target)
{
    struct flame *flame = (struct flame *)view;
    uint32_t id = retrace(flame);

    if (id == NO_ID)
        id = outline_locate(&flame->outline, target_item(view->answer, target));
    if (id != NO_ID && (is_within(flame, id, flame->zoom) || is_within(flame, flame->zoom, id)))
        select_branch(flame, id);
    if (flame->matches && (flame->selected == ROOT_BRANCH ||
                           !flame->matches[flame_branch(flame, flame->selected)->entry.id]))
        select_branch(flame, next_match(flame, true));
}

/* The next sibling, however narrow; after the last, the nearest box on the same line. */
static uint32_t neighbour(const struct flame *flame, bool rightwards)
{
    uint32_t id = flame->selected, best = NO_ID;
    const struct branch *parent = flame_branch(flame, flame_branch(flame, id)->parent);
    const struct box *own = NULL, *nearest = NULL;

    if (flame_level(flame, id) <= flame_level(flame, flame->zoom))
        return NO_ID;
    if (rightwards ? id + 1 < parent->first_child + parent->child_count : id > parent->first_child)
        return rightwards ? id + 1 : id - 1;
    for (size_t i = 0; i < flame->boxes.len; i++)
        if (id >= flame->boxes.at[i].first && id <= flame->boxes.at[i].last)
            own = &flame->boxes.at[i];
    for (size_t i = 0; own && i < flame->boxes.len; i++) {
        const struct box *box = &flame->boxes.at[i];
        int distance = rightwards ? box->left - own->left : own->left - box->left;

        if (flame_level(flame, box->first) == flame_level(flame, id) && distance > 0 &&
            (!nearest || distance < abs(nearest->left - own->left))) {
            nearest = box;
            best = rightwards ? box->first : box->last;
        }
    }
    return best;
}

static void descend(struct flame *flame, int steps)
{
    uint32_t id = flame->selected;

    for (size_t since = flame->outline.moves;
         steps > 0 && !outline_is_tired(&flame->outline, since); steps--) {
        uint32_t next = flame->zoom;

        if (flame_level(flame, id) >= flame_level(flame, flame->zoom))
            next = find_child(flame, id, NULL);
        else
            while (flame_branch(flame, next)->parent != id)
                next = flame_branch(flame, next)->parent;
        if (next == NO_ID)
            break;
        id = next;
    }
    select_branch(flame, id);
}

static void ascend(struct flame *flame, int steps)
{
    uint32_t id = flame->selected;

    for (; steps > 0; steps--)
        id = flame_branch(flame, id)->parent;
    select_branch(flame, id);
}

static bool flame_gesture(struct view *view, enum gesture gesture)
{
    struct flame *flame = (struct flame *)view;

    switch (gesture) {
    case GESTURE_UP:
    case GESTURE_PAGE_UP:
    case GESTURE_HALF_UP:
        ascend(flame, MAX(-gesture_pages(gesture, PAGE), 1));
        return true;
    case GESTURE_DOWN:
    case GESTURE_PAGE_DOWN:
    case GESTURE_HALF_DOWN:
        descend(flame, MAX(gesture_pages(gesture, PAGE), 1));
        return true;
    case GESTURE_FIRST:
        select_branch(flame, flame->zoom);
        return true;
    case GESTURE_LAST:
    case GESTURE_EXPAND_HOTTEST:
        descend(flame, INT32_MAX);
        return true;
    case GESTURE_LEFT:
    case GESTURE_RIGHT:
        select_branch(flame, neighbour(flame, gesture == GESTURE_RIGHT));
        return true;
    case GESTURE_NEXT_MATCH:
    case GESTURE_PREVIOUS_MATCH:
        select_branch(flame, next_match(flame, gesture == GESTURE_NEXT_MATCH));
        return true;
    default:
        return false;
    }
}

static enum click flame_click(struct view *view, int x, int y)
{
    struct flame *flame = (struct flame *)view;

    for (size_t i = flame->boxes.len; y >= flame->first_line && i--;) {
        const struct box *box = &flame->boxes.at[i];

        if (flame_level(flame, box->first) - flame->top_level != y - flame->first_line ||
            x < box->left || x >= box->right)
            continue;
        if (flame->selected >= box->first && flame->selected <= box->last)
            return CLICK_AGAIN;
        select_branch(flame, box->first);
        return CLICK_SELECTED;
    }
    return CLICK_MISSED;
}

static struct target flame_target(const struct view *view)
{
    const struct flame *flame = (const struct flame *)view;

    return target_of_item(view->answer, flame_branch(flame, flame->selected)->entry.id);
}

static bool flame_drill(struct view *view, struct query *query, struct arena *arena)
{
    struct flame *flame = (struct flame *)view;
    size_t len = (size_t)flame_level(flame, flame->selected);
    const char **path = arena_alloc(arena, len * sizeof *path);

    query->match = NULL;
    query->zoom = (struct words){path, len};
    for (uint32_t id = flame->selected; len--; id = flame_branch(flame, id)->parent)
        path[len] = arena_copy(arena, span_of(name_of(flame, id)));
    view->remark = flame->selected == flame->zoom ? "this frame already fills the width" : NULL;
    return flame->selected != flame->zoom;
}

static bool flame_step_out(struct query *query)
{
    if (query->zoom.len == 0)
        return false;
    query->zoom.len--;
    return true;
}

static const struct sorting flame_sorting = {
    .usual = SORT_TOTAL,
    .alone = ORDER(TOTAL) | ORDER(NAME),
    .compared = ORDER(TOTAL) | ORDER(NAME) | ORDER(TOTAL_CHANGE),
};

static const struct guide flame_guide[] = {
    {"(width)", "A frame is as wide as its total; its callees are below it"},
    {"(colour)", "Its category; in a comparison, how much it grew or shrank, unless that is noise"},
    {"open", "Zoom in on the frame"},
    {"back", "Zoom out"},
    {"expand-hottest", "Down to the hottest leaf"},
    {"invert", "Leaves first, with their callers below"},
    {"search", "Colour the matches"},
    {0},
};

const struct view_ops view_flame = {
    .title = "Flame",
    .guide = flame_guide,
    .hints = "open=zoom search invert focus calls blocked undo",
    .report = "tree",
    .size = sizeof(struct flame),
    .sorting = &flame_sorting,
    .build = flame_build,
    .destroy = flame_destroy,
    .draw = flame_draw,
    .draw_detail = flame_draw_detail,
    .gesture = flame_gesture,
    .click = flame_click,
    .judge = flame_judge,
    .shows_split = true,
    .target = flame_target,
    .follow = flame_follow,
    .drill = flame_drill,
    .step_out = flame_step_out,
    .invert = view_invert_tree,
};
