#include "view/list.h"

#include "query/options.h"
#include "view/verdicts.h"

static struct row row_at(const struct list *list, size_t index)
{
    return list->view.ops->list->row(list, index);
}

static size_t section_start(const struct list *list, int section)
{
    return section ? list->split : 0;
}

static size_t section_count(const struct list *list, int section)
{
    return section ? list->count - list->split : list->split;
}

static int cursor_section(const struct list *list)
{
    return list->cursor >= list->split && list->split < list->count;
}

/* ---- Drawing ---- */

/* Each section gets a heading, and the lines it needs; half, if both need more than there is. */
static void share_lines(struct list *list, struct area body)
{
    int need[2], room = body.height;

    for (int s = 0; s < 2; s++) {
        size_t count = section_count(list, s);

        need[s] = count || list->view.ops->list->when_empty
                      ? 1 + (int)MIN(MAX(count, 1), (size_t)MAX(room, 0))
                      : 0;
    }
    int share = list->first_is_minor ? MAX(room / 4, MIN(room / 2, 2)) : room / 2;
    int gap = need[0] && need[1] && need[0] + need[1] < room;
    int first = need[1] ? MIN(need[0], MAX(share, room - need[1])) : room;
    list->sections[0] = (struct section){body.top + 1, first - 1};
    list->sections[1] = (struct section){body.top + first + gap + 1, room - first - gap - 1};
}

/*
 * Only once the cursor is at the edge: a step then sends two rows down a slow link, and not three.
 */
static void scroll(struct list *list, int section)
{
    size_t height = (size_t)MAX(list->sections[section].height, 1);
    size_t count = section_count(list, section), *top = &list->view.place.top[section];

    if (section == cursor_section(list)) {
        size_t at = list->cursor - section_start(list, section);

        if (at + height < *top || at > *top + 2 * height) /* a jump lands in the middle */
            *top = at - MIN(at, height / 2);
        *top = MAX(MIN(*top, at) + height, at + 1) - height;
    }
    *top = MIN(*top, count - MIN(count, height));
}

/* In the heading, and not beside the rows, where each line of scrolling would have to move it. */
static void draw_more(struct pen pen, bool above, bool below)
{
    if (above)
        pen_text(&pen, canvas_glyph(pen.canvas, "↑", "^"));
    pen.x = 1;
    if (below)
        pen_text(&pen, canvas_glyph(pen.canvas, "↓", "v"));
}

static struct verdict judge_row(struct list *list, size_t index)
{
    return view_judges(&list->view) && index < list->count
               ? list->view.ops->list->judge(list, index, view_noise(&list->view))
               : (struct verdict){0};
}

struct verdict list_judge(struct view *view)
{
    return judge_row((struct list *)view, ((struct list *)view)->cursor);
}

/* What a search matches still stands out. */
static void dim_line(struct pen pen)
{
    for (; pen.x < pen.end; pen.x++)
        if (pen_cell(&pen)->style.role != ROLE_MATCH)
            pen_cell(&pen)->style = STYLE(ROLE_DIM);
}

static void draw_section(struct list *list, int section, struct canvas *canvas)
{
    const struct list_ops *ops = list->view.ops->list;
    struct area area = {canvas, list->sections[section].top - 1,
                        list->sections[section].height + 1};
    size_t count = section_count(list, section), top = list->view.place.top[section];
    struct pen pen = area_line(area, 0);

    if (count == 0 && !ops->when_empty)
        return;
    ops->draw_heading(list, section, &pen);
    draw_more(area_line(area, 0), top > 0, top + (size_t)MAX(area.height - 1, 0) < count);
    pen = area_line(area, 1);
    if (count == 0)
        pen_printf(&pen, ROLE_DIM, "  %s", ops->when_empty[section]);
    for (int line = 1; line < area.height && top + (size_t)line <= count; line++) {
        size_t index = section_start(list, section) + top + (size_t)line - 1;

        pen = area_line(area, line);
        ops->draw_row(list, index, &pen);
        if (index == list->cursor)
            pen_restyle(area_line(area, line), STYLE(ROLE_SELECTED));
        else if (judge_row(list, index).is == NOISE_WITHIN)
            dim_line(area_line(area, line));
    }
}

void list_draw(struct view *view, struct area body)
{
    struct list *list = (struct list *)view;
    VEC(const char *) names = {0};

    share_lines(list, body);
    for (int s = 0; s < 2; s++) {
        scroll(list, s);
        for (size_t at = view->place.top[s], left = (size_t)MAX(list->sections[s].height, 0);
             left && at < section_count(list, s); at++, left--) {
            struct target target = row_at(list, section_start(list, s) + at).target;

            if (target.kind)
                vec_push(&names, target.name);
        }
    }
    list->names = (struct words){names.at, names.len};
    draw_section(list, 0, body.canvas);
    draw_section(list, 1, body.canvas);
    list->names = (struct words){0};
    vec_free(&names);
}

void list_explain_empty(struct list *list, const char *what)
{
    const struct query *query = &list->view.query;

    if (list->count)
        return;
    if (query->match)
        buf_printf(&list->view.notice, "No %s matches /%s. Esc clears the search.", what,
                   query->match);
    else if (query_filters(query, STAGE_ALL) || query->vanished)
        buf_puts(&list->view.notice, NOTHING_LEFT);
    else
        buf_printf(&list->view.notice, "No %s has any weight in this metric.", what);
}

/* ---- The cursor ---- */

void list_select(struct list *list, size_t index)
{
    if (list->count == 0)
        return;
    list->cursor = MIN(index, list->count - 1);
    list->view.place.key = row_at(list, list->cursor).key;
}

size_t list_find(const struct list *list, uint64_t key)
{
    size_t index = key ? 0 : list->count;

    while (index < list->count && row_at(list, index).key != key)
        index++;
    return index;
}

static bool is_target(const struct target *a, const struct target *b)
{
    return a->kind == b->kind && a->kind != TARGET_NONE && strcmp(a->name, b->name) == 0 &&
           (a->kind == TARGET_THREAD ? a->id == b->id : strcmp(a->module, b->module) == 0);
}

void list_follow(struct view *view, const struct target *target)
{
    struct list *list = (struct list *)view;
    uint32_t item = target_item(view->answer, target);
    struct target wanted = item != NO_ID ? target_of_item(view->answer, item)
                           : target      ? *target
                                         : (struct target){0};

    list->cursor = list_find(list, view->place.key);
    for (size_t i = 0; list->cursor == list->count && wanted.kind && i < list->count; i++) {
        struct row row = row_at(list, i);

        if (is_target(&row.target, &wanted))
            list_select(list, i);
    }
    if (list->cursor == list->count) {
        list->cursor = 0;
        view->place.top[0] = view->place.top[1] = 0;
    }
}

struct target list_target(const struct view *view)
{
    const struct list *list = (const struct list *)view;

    return list->count ? row_at(list, list->cursor).target : (struct target){0};
}

static void go_to_match(struct list *list, size_t step)
{
    for (size_t i = 1, at = list->cursor; i <= list->count; i++) {
        at = (at + step) % list->count;
        if (row_at(list, at).is_match) {
            list_select(list, at);
            return;
        }
    }
    list->view.remark = "nothing here matches";
}

static void turn_page(struct list *list, enum gesture gesture)
{
    int section = cursor_section(list),
        lines = gesture_pages(gesture, list->sections[section].height - 1);
    size_t page = (size_t)abs(lines), *top = &list->view.place.top[section];
    bool down = lines > 0;

    *top = down ? *top + page : *top - MIN(*top, page);
    list_select(list, down ? list->cursor + page : list->cursor - MIN(list->cursor, page));
}

bool list_gesture(struct view *view, enum gesture gesture)
{
    struct list *list = (struct list *)view;

    switch (gesture) {
    case GESTURE_UP:
        list_select(list, list->cursor - (list->cursor > 0));
        return true;
    case GESTURE_DOWN:
        list_select(list, list->cursor + 1);
        return true;
    case GESTURE_PAGE_UP:
    case GESTURE_PAGE_DOWN:
    case GESTURE_HALF_UP:
    case GESTURE_HALF_DOWN:
        turn_page(list, gesture);
        return true;
    case GESTURE_FIRST:
    case GESTURE_LAST:
        list_select(list, gesture == GESTURE_LAST ? SIZE_MAX : 0);
        return true;
    case GESTURE_NEXT_MATCH:
    case GESTURE_PREVIOUS_MATCH:
        go_to_match(list, gesture == GESTURE_NEXT_MATCH ? 1 : list->count - 1);
        return true;
    default:
        return false;
    }
}

enum click list_click(struct view *view, int x, int y)
{
    struct list *list = (struct list *)view;

    (void)x;
    for (int s = 0; s < 2; s++) {
        int line = y - list->sections[s].top;
        size_t at = view->place.top[s] + (size_t)line, before = list->cursor;

        if (line >= 0 && line < list->sections[s].height && at < section_count(list, s)) {
            bool was_picked = view->place.key != 0;

            list_select(list, section_start(list, s) + at);
            return was_picked && list->cursor == before ? CLICK_AGAIN : CLICK_SELECTED;
        }
    }
    return CLICK_MISSED;
}
