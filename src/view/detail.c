#include "view/detail.h"

#include "view/columns.h"
#include "view/shorten.h"

enum { COUNTS_ROOM = 34, NAME_LINES = 2 };

struct pen detail_name(struct area pane, const char *name, const char *where)
{
    struct pen first = area_line(pane, 0), second = area_line(pane, 1);

    first.x = second.x = 1;
    first.style = second.style = STYLE(ROLE_TITLE);
    if (pen_measure(&first, name) > 2 * pen_room(&first) - COUNTS_ROOM) {
        pen_name(&first, name);
    } else {
        size_t written = pen_span(&first, span_of(name));

        pen_text(&second, name + written);
        second.x += name[written] ? 3 : 0;
    }
    if (*where && pen_measure(&first, where) + 3 <= pen_room(&first))
        pen_printf(&first, ROLE_PLAIN, "   %s", where);
    second.style = STYLE(ROLE_PLAIN);
    return second;
}

void detail_weight(const struct answer *answer, struct pen *pen, const char *label,
                   const int64_t weights[SIDE_COUNT], enum bucket_use use)
{
    pen_printf(pen, ROLE_PLAIN, "%s ", label);
    if (answer_compares(answer)) {
        pen_printf(pen, ROLE_PLAIN, "%s %s %s ", describe_amount(answer, weights[SIDE_BASE]).text,
                   canvas_glyph(pen->canvas, "→", "->"),
                   describe_amount(answer, weights[SIDE_CURRENT]).text);
        pen_printf(pen, change_role(weight_change(weights)), "(%s)",
                   describe_change(answer, weight_change(weights)).text);
    } else {
        pen_text(pen, describe_amount(answer, weights[SIDE_CURRENT]).text);
        if (pen->canvas->width >= 100)
            pen_printf(
                pen, ROLE_DIM, " (%s)",
                human_share(weights[SIDE_CURRENT], describe_whole(answer, SIDE_CURRENT, use)).text);
    }
    pen->x += 3;
}

/* As many as fit, each with its share of the subject. */
static void draw_neighbours(const struct answer *answer, const struct subject *subject,
                            enum outline_kind kind, struct pen pen, uint32_t most)
{
    enum { LEAST_ROOM = 24, SHARE_ROOM = 7, COUNT_ROOM = 7, WIDEST_NAME = 48 };
    struct outline outline;
    int64_t whole = 0;

    if (pen_room(&pen) < LEAST_ROOM)
        return;
    outline_init(&outline, answer, kind, subject);
    for (uint32_t i = 1; i < outline.branches.len; i++)
        whole += outline.of_group ? outline_branch(&outline, i)->entry.total[SIDE_CURRENT] : 0;
    whole = outline.of_group ? whole : subject->entry.total[SIDE_CURRENT];
    for (uint32_t i = 1, shown = 0; i < outline.branches.len && shown < most; i++) {
        const struct entry *entry = &outline_branch(&outline, i)->entry;

        if (pen_room(&pen) < LEAST_ROOM) {
            pen_printf(&pen, ROLE_DIM, " +%zu", outline.branches.len - i);
            break;
        }
        bool tells_little =
            subject->is_group ? entry->id == ITEM_NO_CALLER : entry->id == subject->entry.id;
        if (entry->total[SIDE_CURRENT] == 0 || (tells_little && most == 1))
            continue;
        pen_text(&pen, shown++ ? ", " : kind == OUTLINE_CALLERS ? "called by " : "calls ");

        struct pen name = pen;
        name.end = MIN(pen.end - SHARE_ROOM - (most > 1 ? COUNT_ROOM : 0), pen.x + WIDEST_NAME);
        pen_name(&name, answer_item(answer, entry->id)->name);
        pen.x = name.x;
        pen_printf(&pen, ROLE_PLAIN, " %s", human_share(entry->total[SIDE_CURRENT], whole).text);
    }
    outline_free(&outline);
}

static void draw_both_neighbours(const struct answer *answer, const struct subject *subject,
                                 struct area pane)
{
    for (int i = 0; i < 2; i++) {
        struct pen pen = area_line(pane, NAME_LINES + i);

        pen.x = 1;
        draw_neighbours(answer, subject, i ? OUTLINE_CALLEES : OUTLINE_CALLERS, pen, UINT32_MAX);
    }
}

static void draw_item_neighbours(const struct answer *answer, uint32_t item, struct area pane)
{
    struct subject subject = {0};
    struct error ignored;

    if (pane.height > NAME_LINES && item != NO_ID &&
        subject_of(answer, answer->query.by, item, &subject, &ignored))
        draw_both_neighbours(answer, &subject, pane);
    subject_free(&subject);
}

void detail_counts(const struct answer *answer, struct pen *pen, const struct entry *entry)
{
    detail_weight(answer, pen, "self", entry->self, FOR_SELF);
    if (!answer->selection->has_chains)
        pen_styled(pen, ROLE_DIM, "no chains were recorded, so its total and callers are unknown");
    else if (entry_total_is_cut(entry, answer))
        pen_printf(pen, ROLE_PLAIN, "total %s%s   ", canvas_glyph(pen->canvas, "≥", ">="),
                   describe_amount(answer, entry->self[SIDE_CURRENT]).text);
    else
        detail_weight(answer, pen, "total", entry->total, FOR_CHAIN);
}

static void draw_subject(const struct answer *answer, const struct subject *subject,
                         struct area pane)
{
    struct buf where = {0};

    if (!subject->is_group) {
        const struct profile *p = answer->profile;
        uint32_t frame = answer_item(answer, subject->entry.id)->frame;

        buf_puts(&where, answer_item_module(answer, subject->entry.id));
        if (frame != no_stack_frame(p) && p->frames.at[frame].file && subject->by <= BY_LINE) {
            buf_separate(&where, "   ");
            buf_puts(&where, span_basename(span_of(profile_text(p, p->frames.at[frame].file))).at);
        }
    }

    struct pen pen = detail_name(pane, subject->name, buf_text(&where));
    detail_counts(answer, &pen, &subject->entry);
    if (answer->selection->has_chains && pane.height > NAME_LINES)
        draw_both_neighbours(answer, subject, pane);
    else if (answer->selection->has_chains && !subject->is_group) /* too dear for one name */
        draw_neighbours(answer, subject, OUTLINE_CALLERS, pen, 1);
    buf_free(&where);
}

void detail_draw(const struct answer *answer, const struct target *target, struct area pane)
{
    bool is_category = target->kind == TARGET_FRAME && target->by == BY_CATEGORY;
    uint32_t item = is_category
                        ? frame_names_find(answer->catalog->categories, target->name, NO_MODULE)
                        : target_item(answer, target);
    struct subject subject = {0};
    struct error ignored;

    if (item != NO_ID &&
        subject_of(answer, is_category ? BY_CATEGORY : answer->query.by, item, &subject, &ignored))
        draw_subject(answer, &subject, pane);
    subject_free(&subject);
}

void detail_entry(const struct answer *answer, const struct entry *entry, struct area pane)
{
    struct subject subject = {0};

    subject_of_entry(answer, answer->query.by, *entry, &subject);
    draw_subject(answer, &subject, pane);
    subject_free(&subject);
}

void detail_branch(const struct answer *answer, const struct outline *outline, uint32_t id,
                   struct area pane)
{
    const struct branch *branch = outline_branch(outline, id);
    const struct branch *parent = outline_branch(outline, branch->parent);
    struct pen pen = detail_name(pane, answer_item(answer, branch->entry.id)->name,
                                 answer_item_module(answer, branch->entry.id));

    detail_weight(answer, &pen, "on this path", branch->entry.total, FOR_CHAIN);
    if (outline->of_group)
        detail_weight(answer, &pen, "or through it", branch->through, FOR_CHAIN);
    else if (!outline_goes_up(outline))
        detail_weight(answer, &pen, "self", branch->entry.self, FOR_CHAIN);
    if (branch->depth > 0 && !answer_compares(answer))
        pen_printf(&pen, ROLE_PLAIN, "%s of its parent",
                   human_share(branch->entry.total[0], parent->entry.total[0]).text);
    draw_item_neighbours(answer, branch->entry.id > ITEM_NO_CALLER ? branch->entry.id : NO_ID,
                         pane);
}
