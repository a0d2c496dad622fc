/* Laying out and drawing the flame graph. Only branches that get a cell are ever expanded. */
#include <math.h>

#include "view/detail.h"
#include "view/flame.h"
#include "view/shorten.h"

enum { TRAIL_LINES = 2, LEAST_LABEL = 3 };

/* The share of a cell from which a frame is drawn as itself. */
static const double least_width = 0.7;

int64_t flame_width(const struct flame *flame, uint32_t id)
{
    const struct branch *branch = flame_branch(flame, id);
    int side = flame->view.query.vanished ? SIDE_BASE : SIDE_CURRENT;
    int64_t sum = 0;

    if (id != ROOT_BRANCH)
        return llabs(branch->entry.total[side]);
    for (uint32_t i = 0; i < branch->child_count; i++)
        sum += llabs(flame_branch(flame, branch->first_child + i)->entry.total[side]);
    return sum;
}

/* ---- Layout ---- */

/* Boxes never overlap: with no room left, the neighbour gives up a cell, or joins the run. */
static void add_child_box(struct flame *flame, const struct box *parent, struct box box)
{
    struct box *last = &vec_last(&flame->boxes);
    bool is_full = box.left >= parent->right;
    bool follows_sibling = box.left > parent->left;

    if (follows_sibling &&
        ((box.is_narrow && last->is_narrow) || (is_full && last->right - last->left == 1))) {
        last->last = box.last;
        last->right = MAX(last->right, MIN(box.right, parent->right));
        last->is_narrow = true;
        return;
    }
    if (is_full)
        box.left = --last->right;
    box.right = MIN(MAX(box.right, box.left + 1), parent->right);
    vec_push(&flame->boxes, box);
}

static void lay_out_children(struct flame *flame, struct box parent)
{
    outline_expand(&flame->outline, parent.first);

    const struct branch *branch = flame_branch(flame, parent.first);
    uint32_t end = branch->first_child + branch->child_count;
    double sum = 0, before = 0;
    int at = parent.left;

    for (uint32_t id = branch->first_child; id < end; id++)
        sum += (double)flame_width(flame, id);
    /* With negative weights, children can outweigh their parent. */
    double scale =
        (parent.right - parent.left) / MAX(MAX(sum, 1), (double)flame_width(flame, parent.first));
    for (uint32_t id = branch->first_child; id < end; id++) {
        double width = (double)flame_width(flame, id) * scale;

        if (width == 0)
            continue;
        before += width;
        add_child_box(flame, &parent,
                      (struct box){.first = id,
                                   .last = id,
                                   .left = at,
                                   .right = parent.left + (int)(before + 0.5),
                                   .is_narrow = width < least_width});
        at = vec_last(&flame->boxes).right;
    }
}

static void lay_out(struct flame *flame, int width, int last_level)
{
    flame->boxes.len = 0;
    for (uint32_t id = flame->zoom; id != ROOT_BRANCH;) {
        id = flame_branch(flame, id)->parent;
        vec_push(&flame->boxes,
                 (struct box){.first = id, .last = id, .left = 1, .right = width - 1});
    }
    size_t next = flame->boxes.len;
    vec_push(
        &flame->boxes,
        (struct box){.first = flame->zoom, .last = flame->zoom, .left = 1, .right = width - 1});
    for (; width > 2 && next < flame->boxes.len; next++)
        if (!flame->boxes.at[next].is_narrow &&
            flame_level(flame, flame->boxes.at[next].first) < last_level)
            lay_out_children(flame, flame->boxes.at[next]);
}

static void scroll(struct flame *flame, int height)
{
    int level = flame_level(flame, flame->selected), margin = MIN(2, height / 4);

    if (flame->scrolled_for != flame_branch(flame, flame->zoom)->key) {
        flame->scrolled_for = flame_branch(flame, flame->zoom)->key;
        flame->top_level = flame_level(flame, flame->zoom) - TRAIL_LINES;
    }
    flame->top_level = MAX(flame->top_level, level + margin + 1 - height);
    flame->top_level = MAX(MIN(flame->top_level, level - margin), 0);
}

/* ---- Drawing ---- */

/* By how much of its own weight a frame changed, less the part of that which may be noise. */
static enum role change_fill(const struct outline *outline, uint32_t id)
{
    const int64_t *total = outline_branch(outline, id)->entry.total;
    struct verdict verdict = outline_judge(outline, id);
    int64_t change = weight_change(total);
    double size = (double)llabs(change) / (double)MAX(MAX(llabs(total[0]), llabs(total[1])), 1);

    if (size < 0.03 || verdict.is == NOISE_WITHIN)
        return ROLE_NEUTRAL;
    if (verdict.is == NOISE_BEYOND)
        size *= 1 - noise_margin(outline->noise, &verdict) / fabs(verdict_points(&verdict));
    return (change > 0 ? ROLE_GREW : ROLE_SHRANK) + (size >= 0.12) + (size >= 0.3);
}

static struct style style_of(const struct flame *flame, const struct canvas *canvas, uint32_t id)
{
    const struct answer *answer = flame->view.answer;
    const struct branch *branch = flame_branch(flame, id);
    bool is_match = id != ROOT_BRANCH && flame->matches && flame->matches[branch->entry.id];
    bool is_noise = flame->outline.noise && outline_judge(&flame->outline, id).is == NOISE_WITHIN;

    if (id == flame->selected)
        return (struct style){.role = ROLE_SELECTED, .attributes = ATTR_BOLD};
    if (flame_level(flame, id) < flame_level(flame, flame->zoom))
        return STYLE(ROLE_DIM);
    if (!canvas->colors)
        return STYLE(is_match ? ROLE_MATCH : is_noise ? ROLE_DIM : ROLE_PLAIN);
    if (is_match || id == ROOT_BRANCH)
        return canvas_filled(canvas, is_match ? ROLE_HIGHLIGHT : ROLE_NEUTRAL);
    if (answer_compares(answer))
        return canvas_filled(canvas, change_fill(&flame->outline, id));
    if (flame->matches)
        return canvas_filled(canvas, ROLE_NEUTRAL);
    uint32_t place = id - flame_branch(flame, branch->parent)->first_child;
    return canvas_filled(
        canvas, view_item_role(answer, branch->entry.id, (place + (uint32_t)branch->depth) % 2));
}

static void draw_figure(const struct flame *flame, struct pen *pen, uint32_t id)
{
    const struct answer *answer = flame->view.answer;
    const struct entry *entry = &flame_branch(flame, id)->entry;
    const struct selection_side *sides = answer->selection->sides;
    const int64_t all[SIDE_COUNT] = {
        [SIDE_CURRENT] = sides[SIDE_CURRENT].total[ROOT_NODE],
        [SIDE_BASE] = answer_compares(answer)
                          ? answer_scale_base(answer, sides[SIDE_BASE].total[ROOT_NODE], FOR_CHAIN)
                          : 0};
    const int64_t *total = id == ROOT_BRANCH ? all : entry->total;
    struct human figure =
        answer_compares(answer)
            ? describe_change(answer, weight_change(total))
            : human_share(total[SIDE_CURRENT], describe_whole(answer, SIDE_CURRENT));

    if (pen_room(pen) > (int)strlen(figure.text) + 1)
        pen_printf(pen, pen->style.role, " %s ", figure.text);
}

static const char *root_name(const struct flame *flame)
{
    const struct selection_side *side = &flame->view.answer->selection->sides[SIDE_CURRENT];

    return side->chain_whole == side->self_whole ? "all" : "all chains";
}

/* Of a label that does not fit, the value matters. */
static void draw_name(const struct flame *flame, struct pen *pen, uint32_t id)
{
    const struct item *item =
        id == ROOT_BRANCH ? NULL
                          : answer_item(flame->view.answer, flame_branch(flame, id)->entry.id);

    if (item && item->is_label && pen_measure(pen, item->name) > pen_room(pen))
        pen_name(pen, strchr(item->name, '=') + 1);
    else
        pen_name(pen, item ? item->name : root_name(flame));
}

/* Without colour a frame is [name------], so that its ends can be seen. */
static void draw_frame(const struct flame *flame, struct pen pen, uint32_t id)
{
    const struct canvas *canvas = pen.canvas;
    bool is_trail = flame_level(flame, id) < flame_level(flame, flame->zoom);
    bool outlined = !canvas->colors || is_trail;

    pen.style = style_of(flame, canvas, id);
    if (outlined && pen_room(&pen) >= 2) {
        struct pen end = pen_take_right(&pen, 1);

        pen_text(&end, "]");
        pen_text(&pen, "[");
    } else if (id == flame->selected) { /* reversed, it can look much like a neutral fill */
        pen_text(&pen, canvas_glyph(canvas, "▸", ">"));
    } else {
        pen_text(&pen, outlined ? "|" : canvas_glyph(canvas, "▏", "|"));
    }
    if (pen_room(&pen) >= LEAST_LABEL) {
        draw_name(flame, &pen, id);
        draw_figure(flame, &pen, id);
    }
    pen_repeat(&pen, outlined ? canvas_glyph(canvas, "─", "-") : " ", pen_room(&pen));
}

static bool holds_match(const struct flame *flame, const struct box *box)
{
    for (uint32_t id = box->first; flame->matches && id <= box->last; id++)
        if (outline_search_finds(&flame->search, &flame->outline, id))
            return true;
    return false;
}

static void draw_narrow(const struct flame *flame, struct pen pen, const struct box *box)
{
    const struct answer *answer = flame->view.answer;
    uint32_t selected = flame->selected, item = flame_branch(flame, box->first)->entry.id;
    bool is_match = holds_match(flame, box);

    while (flame_level(flame, selected) > flame_level(flame, box->first))
        selected = flame_branch(flame, selected)->parent;
    pen.style =
        STYLE(is_match                                    ? ROLE_MATCH
              : flame->matches || answer_compares(answer) ? ROLE_DIM
                                                          : view_item_role(answer, item, false));
    if (selected >= box->first && selected <= box->last)
        pen.style = STYLE(ROLE_SELECTED);
    pen_repeat(&pen, canvas_glyph(pen.canvas, is_match ? "▓" : "░", is_match ? "*" : ":"),
               pen_room(&pen));
}

void flame_draw(struct view *view, struct area body)
{
    struct flame *flame = (struct flame *)view;
    bool goes_on = false;

    flame->first_line = body.top;
    scroll(flame, MAX(body.height, 1));
    lay_out(flame, body.canvas->width, flame->top_level + body.height);
    if (flame->matches)
        outline_search_update(&flame->search, &flame->outline);
    for (size_t i = 0; i < flame->boxes.len; i++) {
        const struct box *box = &flame->boxes.at[i];
        int line = flame_level(flame, box->first) - flame->top_level;
        struct pen pen = area_line(body, line);

        goes_on |= line >= body.height;
        pen.x = box->left;
        pen.end = MIN(pen.end, box->right);
        if (pen_room(&pen) && box->is_narrow)
            draw_narrow(flame, pen, box);
        else if (pen_room(&pen))
            draw_frame(flame, pen, box->first);
    }

    struct pen first = area_line(body, 0), last = area_line(body, body.height - 1);
    pen_styled(&first, ROLE_DIM, flame->top_level ? canvas_glyph(body.canvas, "↑", "^") : "");
    pen_styled(&last, ROLE_DIM, goes_on ? canvas_glyph(body.canvas, "↓", "v") : "");
}

struct verdict flame_judge(struct view *view)
{
    const struct flame *flame = (struct flame *)view;

    return flame->selected == ROOT_BRANCH ? noise_of_whole(flame->outline.noise)
                                          : outline_judge(&flame->outline, flame->selected);
}

void flame_draw_detail(struct view *view, struct area pane)
{
    const struct flame *flame = (struct flame *)view;
    const struct answer *answer = view->answer;

    if (flame->selected != ROOT_BRANCH) {
        detail_branch(&flame->outline, flame->selected, pane);
        return;
    }
    struct pen pen = detail_name(pane, root_name(flame),
                                 view->query.invert ? "leaves first, callers below" : "");
    pen_printf(&pen, ROLE_PLAIN, "%s in chains   ", describe_amount(answer, flame->whole).text);
    pen_printf(&pen, ROLE_DIM, "%s frames too narrow to draw", canvas_glyph(pane.canvas, "░", ":"));
}
