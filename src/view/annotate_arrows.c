/*
 * Jumps, as arrows in the margin. They are routed once, so that none moves as the rows scroll.
 *
 *      ┌─▸ add    Short jumps take the inner lanes. One that gets no lane shows which way it
 *      │┌─ je     goes, and while it is selected it is drawn in the outermost column, which is
 *      │└▸ cmp    kept free for that.
 *      └── jne
 *        ↓ jmp
 */
#include "base/sort.h"
#include "view/annotate_view.h"

/* In rows. A loop is worth a longer line than a way past something. */
enum { LONGEST_FORWARD = 40, LONGEST_BACKWARD = 200, NARROW_LANES = 3 };

enum stroke { UP = 1, DOWN = 2, LEFT = 4, RIGHT = 8 };

struct arrow {
    size_t top, bottom;
    uint32_t target; /* NO_ID if the row is no jump */
};

static struct arrow arrow_from(const struct annotate_view *v, size_t index)
{
    uint32_t target = annotate_row_at(v, index)->jump;

    return (struct arrow){MIN(index, target), MAX(index, target), target};
}

static bool is_taken(struct lane lane)
{
    return lane.goes_up || lane.goes_down;
}

static void extend(struct lane *lane, struct arrow arrow, size_t row)
{
    lane->target = arrow.target;
    lane->goes_up |= row > arrow.top;
    lane->goes_down |= row < arrow.bottom;
}

static bool take_lane(struct annotate_view *v, struct arrow arrow, int lane)
{
    for (size_t row = arrow.top; row <= arrow.bottom; row++)
        if (is_taken(v->margins[row].lanes[lane]) &&
            v->margins[row].lanes[lane].target != arrow.target)
            return false;
    for (size_t row = arrow.top; row <= arrow.bottom; row++)
        extend(&v->margins[row].lanes[lane], arrow, row);
    v->lane_count = MAX(v->lane_count, lane + 1);
    return true;
}

void annotate_route_arrows(struct annotate_view *v)
{
    VEC(struct keyed) jumps = {0}; /* by length */

    for (uint32_t i = 0; i < v->list.count; i++) {
        struct arrow arrow = arrow_from(v, i);

        if (arrow.target != NO_ID)
            vec_push(&jumps, (struct keyed){arrow.bottom - arrow.top, i});
    }
    sort_keyed(jumps.at, jumps.len);
    free(v->margins);
    v->margins = jumps.len ? NEW_ARRAY(struct margin, v->list.count) : NULL;
    v->lane_count = 0;
    for (size_t i = 0; i < jumps.len; i++) {
        struct arrow arrow = arrow_from(v, jumps.at[i].id);
        bool is_short =
            jumps.at[i].key <= (arrow.target == arrow.top ? LONGEST_BACKWARD : LONGEST_FORWARD);

        v->margins[arrow.target].arrivals++;
        for (int lane = 0; is_short && lane < MOST_LANES && !take_lane(v, arrow, lane);)
            lane++;
    }
    vec_free(&jumps);
}

/* ---- Drawing ---- */

static int lanes_shown(const struct annotate_view *v, const struct canvas *canvas)
{
    return MIN(v->lane_count, canvas->width >= WIDE ? MOST_LANES : NARROW_LANES);
}

/* The lane of an arrow, or `count` if it has none of those. */
static int lane_of(const struct annotate_view *v, size_t index, int count)
{
    const struct lane *lanes = v->margins[index].lanes;
    struct arrow arrow = arrow_from(v, index);

    for (int i = 0; i < count; i++)
        if (is_taken(lanes[i]) && lanes[i].target == arrow.target)
            return i;
    return count;
}

static const char *glyph_of(const struct canvas *canvas, unsigned strokes)
{
    static const char *const glyphs[][2] = {
        [0] = {" ", " "},
        [UP | DOWN] = {"│", "|"},
        [LEFT | RIGHT] = {"─", "-"},
        [DOWN | RIGHT] = {"┌", ","},
        [UP | RIGHT] = {"└", "`"},
        [UP | DOWN | RIGHT] = {"├", "+"},
        [DOWN | LEFT | RIGHT] = {"┬", "+"},
        [UP | LEFT | RIGHT] = {"┴", "+"},
        [UP | DOWN | LEFT | RIGHT] = {"┼", "+"},
    };

    return glyphs[strokes][canvas->ascii];
}

static const char *tip_of(const struct annotate_view *v, size_t index, const struct canvas *canvas,
                          bool has_lane)
{
    uint32_t target = annotate_row_at(v, index)->jump;

    if (v->margins[index].arrivals)
        return canvas_glyph(canvas, "▸", ">");
    if (target == NO_ID || has_lane)
        return glyph_of(canvas, has_lane ? LEFT | RIGHT : 0);
    return target < index ? canvas_glyph(canvas, "↑", "^") : canvas_glyph(canvas, "↓", "v");
}

void annotate_draw_margin(const struct annotate_view *v, size_t index, struct pen *pen)
{
    if (!v->margins)
        return;
    int count = lanes_shown(v, pen->canvas), picked_lane = lane_of(v, v->list.cursor, count);
    struct arrow picked = arrow_from(v, v->list.cursor);
    bool is_passed = picked.target != NO_ID && picked.top <= index && index <= picked.bottom;
    bool is_reached = is_passed && index == picked.target, has_turned = false;

    for (int i = count; i >= 0; i--) {
        struct lane lane = i < count ? v->margins[index].lanes[i] : (struct lane){0};
        bool is_picked = is_passed && i == picked_lane;

        if (is_picked)
            extend(&lane, picked, index);

        unsigned strokes = (lane.goes_up ? UP : 0U) | (lane.goes_down ? DOWN : 0U);
        bool joins =
            i < count ? annotate_row_at(v, index)->jump == lane.target : index == v->list.cursor;
        if (strokes && (joins || lane.target == index)) {
            strokes |= RIGHT | (has_turned ? LEFT : 0U);
            has_turned = true;
        } else if (!strokes && has_turned) {
            strokes = LEFT | RIGHT;
        }
        pen_styled(pen,
                   is_picked || (is_reached && i < picked_lane && strokes & RIGHT) ? ROLE_KEY
                                                                                   : ROLE_DIM,
                   glyph_of(pen->canvas, strokes));
    }
    pen_styled(pen, is_reached ? ROLE_KEY : ROLE_DIM, tip_of(v, index, pen->canvas, has_turned));
}
