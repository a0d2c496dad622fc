#include "view/detail.h"

#include "analysis/neighbours.h"
#include "analysis/waits.h"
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

/* Beside the end of a long name in a narrow window, the counts are enough. */
static bool is_crowded(const struct pen *fresh)
{
    return fresh->x > 1 && pen_room(fresh) < 80;
}

static void draw_amount(const struct answer *answer, struct pen *pen,
                        const int64_t weights[SIDE_COUNT])
{
    if (answer_compares(answer))
        pen_printf(pen, ROLE_PLAIN, "%s %s ", describe_amount(answer, weights[SIDE_BASE]).text,
                   canvas_glyph(pen->canvas, "→", "->"));
    pen_text(pen, describe_amount(answer, weights[SIDE_CURRENT]).text);

    struct human change = describe_change(answer, weight_change(weights));
    if (answer_compares(answer) && (int)strlen(change.text) + 3 <= pen_room(pen))
        pen_printf(pen, change_role(weight_change(weights)), " (%s)", change.text);
}

void detail_weight(const struct answer *answer, struct pen *pen, const char *label,
                   const int64_t weights[SIDE_COUNT])
{
    size_t width = strlen(label) + 1 + strlen(describe_amount(answer, weights[SIDE_CURRENT]).text);

    if (answer_compares(answer))
        width += strlen(describe_amount(answer, weights[SIDE_BASE]).text) + strlen(" -> ");
    if ((int)width > pen_room(pen)) /* a number that is cut reads as a smaller one */
        return;
    pen_printf(pen, ROLE_PLAIN, "%s ", label);
    draw_amount(answer, pen, weights);
    if (!answer_compares(answer) && pen->canvas->width >= WIDE)
        pen_printf(pen, ROLE_DIM, " (%s of all)",
                   human_share(weights[SIDE_CURRENT], describe_whole(answer, SIDE_CURRENT)).text);
    pen->x += 3;
}

/* Leaves `spare` cells for what follows. */
static void draw_brief_name(struct pen *pen, const char *name, int spare)
{
    enum { WIDEST_NAME = 48 };
    struct pen part = *pen;

    part.end = MIN(pen->end - spare, pen->x + WIDEST_NAME);
    pen_name(&part, name);
    pen->x = part.x;
}

uint32_t detail_chain(const struct answer *answer, struct pen *pen, uint32_t node, bool continues)
{
    enum { LEAST_ROOM = 14 };

    for (; node != ROOT_NODE && pen_room(pen) >= LEAST_ROOM; node = answer->tree->parent[node]) {
        pen_styled(pen, ROLE_DIM, continues ? canvas_glyph(pen->canvas, "‹ ", "< ") : "");
        draw_brief_name(pen, answer_item(answer, answer->tree->item[node])->name, 0);
        pen->x++;
        continues = true;
    }
    return node;
}

void detail_placeholder(const struct answer *answer, uint32_t item, struct area pane)
{
    static const char *const meanings[FIRST_NAMED_ITEM] = {
        [ITEM_NO_MAIN_FRAME] = "No function of the program is on these chains.",
        [ITEM_NO_CALLER] = "Nothing outside the subject is on these chains.",
        [ITEM_THREAD_START] = "Only a thread's start-up code calls it here.",
        [ITEM_CHAIN_START] = "No caller was recorded: a thread starts here, or the chain was cut.",
        [ITEM_SELF] = "These samples end in the subject itself.",
        [ITEM_RECORDED_SELF] = "The part of the subject's self whose chain the capture kept.",
        [ITEM_NOT_RECORDED] = "The capture counts these samples, but did not keep their chains.",
        [ITEM_COUNTED_TWICE] = "A chain that recurs is in several rows; this takes the excess off.",
        [ITEM_NO_EDGE] = "No recorded call accounts for this, as where the profile starts.",
    };
    struct pen pen = detail_name(pane, answer_item(answer, item)->name, "");

    pen_clipped(&pen, meanings[item]);
}

/* As many as fit, each with its share of the subject. */
static void draw_neighbours(const struct answer *answer, const struct subject *subject, bool above,
                            struct pen pen, uint32_t most)
{
    enum { LEAST_ROOM = 24, SHARE_ROOM = 7 };

    if (pen_room(&pen) < LEAST_ROOM)
        return;
    struct leaders leaders =
        above ? neighbours_above(answer, subject) : neighbours_below(answer, subject);
    for (uint32_t i = 0, shown = 0; i < leaders.len && shown < most && pen_room(&pen) >= LEAST_ROOM;
         i++) {
        if (item_is_placeholder(leaders.id[i]) || (most == 1 && leaders.id[i] == subject->entry.id))
            continue;
        pen_text(&pen, shown++ ? ", " : above ? "called by " : "calls ");
        draw_brief_name(&pen, answer_item(answer, leaders.id[i])->name, SHARE_ROOM);
        pen_printf(&pen, ROLE_PLAIN, " %s", human_share(leaders.weight[i], leaders.whole).text);
    }
}

static void draw_both_neighbours(const struct answer *answer, const struct subject *subject,
                                 struct area pane)
{
    for (int i = 0; i < 2; i++) {
        struct pen pen = area_line(pane, NAME_LINES + i);

        pen.x = 1;
        draw_neighbours(answer, subject, i == 0, pen, UINT32_MAX);
    }
}

static void draw_item_neighbours(const struct answer *answer, uint32_t item, struct area pane)
{
    struct subject subject = {0};
    struct error ignored;

    if (pane.height > NAME_LINES && subject_of(answer, answer->query.by, item, &subject, &ignored))
        draw_both_neighbours(answer, &subject, pane);
    subject_free(&subject);
}

static void draw_waits(const struct answer *answer, struct pen *pen, const struct subject *subject)
{
    struct waits waits =
        subject->is_of_samples ? (struct waits){0} : waits_through(answer, subject->items);

    if (waits.count)
        pen_printf(pen, ROLE_PLAIN, "%s wait%s%s%s %s   ", human_count(waits.count).text,
                   waits.count == 1 ? "" : "s", waits.are_for_cpu ? " for a CPU" : "",
                   waits.count == 1 ? " of" : ", longest", human_duration(waits.longest).text);
}

void detail_counts(const struct answer *answer, struct pen *pen, const struct subject *subject)
{
    const struct selection_side *sides = answer->selection->sides;
    const struct entry *entry = &subject->entry;
    bool lacks_chains = sides[SIDE_CURRENT].chain_whole < sides[SIDE_CURRENT].self_whole ||
                        sides[SIDE_BASE].chain_whole < sides[SIDE_BASE].self_whole;

    detail_weight(answer, pen, "self", entry->self);
    if (!answer->selection->has_totals)
        pen_styled(pen, ROLE_DIM, "no chains were recorded, so its total and callers are unknown");
    else if (entry->is_bound)
        detail_weight(answer, pen, "total at most", entry->total);
    else if (lacks_chains && answer_compares(answer))
        detail_weight(answer, pen, "in chains", entry->total);
    else if (entry_total_is_cut(entry, answer) ||
             (lacks_chains && subject->is_group && !subject->is_of_samples))
        pen_printf(pen, ROLE_PLAIN, "total %s%s   ", canvas_glyph(pen->canvas, "≥", ">="),
                   describe_amount(answer, entry_least_total(entry, answer)).text);
    else
        detail_weight(answer, pen, "total", entry->total);
}

void detail_place(struct buf *out, const struct answer *answer, uint32_t item)
{
    const struct profile *p = answer->profile;
    uint32_t frame = answer_item(answer, item)->frame;

    buf_puts(out, answer_item_module(answer, item));
    if (frame != no_stack_frame(p) && p->frames.at[frame].file && answer->query.by <= BY_LINE) {
        buf_separate(out, "   ");
        buf_puts(out, span_basename(span_of(profile_text(p, p->frames.at[frame].file))).at);
    }
    if (answer_item(answer, item)->is_inlined) {
        buf_separate(out, "   ");
        buf_puts(out, "inlined");
    }
}

static void draw_subject(const struct answer *answer, const struct subject *subject,
                         struct area pane)
{
    struct buf where = {0};

    if (!subject->is_group)
        detail_place(&where, answer, subject->entry.id);

    struct pen pen = detail_name(pane, subject->name, buf_text(&where));
    bool crowded = is_crowded(&pen);
    detail_counts(answer, &pen, subject);
    draw_waits(answer, &pen, subject);
    if (answer->selection->has_totals && pane.height > NAME_LINES)
        draw_both_neighbours(answer, subject, pane);
    else if (answer->selection->has_totals && !subject->is_group &&
             !crowded) /* too dear for one name */
        draw_neighbours(answer, subject, true, pen, 1);
    buf_free(&where);
}

void detail_draw(const struct answer *answer, const struct target *target, struct area pane)
{
    uint32_t item = target_item(answer, target);
    struct subject subject = {0};
    struct error ignored;

    if (target->kind == TARGET_LABEL)
        detail_name(pane, target->name, "a label: all the samples that have it");
    if (item != NO_ID && subject_of(answer, answer->query.by, item, &subject, &ignored))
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

void detail_category(const struct answer *answer, const struct entry *entry, struct area pane)
{
    struct subject subject = {0};

    subject_of_entry(answer, BY_CATEGORY, *entry, &subject);
    subject_weigh_total(answer, &subject);
    draw_subject(answer, &subject, pane);
    subject_free(&subject);
}

/* Of callers, whose weights are those of the function that they lead to. */
static void describe_way_up(const struct outline *outline, const struct branch *branch,
                            struct pen *pen)
{
    enum { SPARE = 34 };
    const struct answer *answer = outline->answer;
    const struct branch *leaf = branch;

    while (leaf->depth > 0)
        leaf = outline_branch(outline, leaf->parent);
    bool crowded = is_crowded(pen);
    draw_amount(answer, pen, branch->entry.total);
    if (crowded) {
        pen_text(pen, " go this way");
        return;
    }
    pen_text(pen, outline->subject ? " go from here to " : " go from here to end in ");
    draw_brief_name(pen,
                    outline->subject ? outline->subject : answer_item(answer, leaf->entry.id)->name,
                    outline->subject && !answer_compares(answer) ? SPARE : 0);
    if (outline->subject && !answer_compares(answer))
        pen_printf(pen, ROLE_PLAIN, "; %s of them end there",
                   describe_amount(answer, branch->entry.self[SIDE_CURRENT]).text);
}

static void describe_way_down(const struct outline *outline, const struct branch *branch,
                              struct pen *pen)
{
    const struct answer *answer = outline->answer;
    bool crowded = is_crowded(pen);

    pen_text(pen, branch->depth > 0 || outline->subject ? "as called here: total " : "total ");
    draw_amount(answer, pen, branch->entry.total);
    pen_text(pen, "   self ");
    draw_amount(answer, pen, branch->entry.self);
    if (branch->depth > 0 && !answer_compares(answer) && !crowded)
        pen_printf(pen, ROLE_PLAIN, "   %s of its caller",
                   human_share(branch->entry.total[SIDE_CURRENT],
                               outline_branch(outline, branch->parent)->entry.total[SIDE_CURRENT])
                       .text);
}

static void describe_edge(const struct answer *answer, const struct entry *edge, struct pen *pen)
{
    int64_t calls = answer_calls(answer, edge->sums);

    detail_weight(answer, pen, edge->is_bound ? "total at most" : "total", edge->total);
    pen_printf(pen, ROLE_PLAIN, "in %s call%s", human_count(calls).text, calls == 1 ? "" : "s");
}

void detail_branch(const struct outline *outline, uint32_t id, struct area pane)
{
    const struct answer *answer = outline->answer;
    const struct branch *branch = outline_branch(outline, id);
    struct buf where = {0};

    if (item_is_placeholder(branch->entry.id)) {
        detail_placeholder(answer, branch->entry.id, pane);
        return;
    }
    detail_place(&where, answer, branch->entry.id);
    struct pen pen =
        detail_name(pane, answer_item(answer, branch->entry.id)->name, buf_text(&where));
    if (answer->selection->has_edges)
        describe_edge(answer, &branch->entry, &pen);
    else if (outline->kind == OUTLINE_INVERTED && branch->depth == 0)
        detail_weight(answer, &pen, "self", branch->entry.self);
    else if (outline_goes_up(outline))
        describe_way_up(outline, branch, &pen);
    else
        describe_way_down(outline, branch, &pen);
    draw_item_neighbours(answer, branch->entry.id, pane);
    buf_free(&where);
}
