/* Why: the findings, which open to their single occurrences; and below, what cannot be judged. */
#include "analysis/findings/findings.h"
#include "query/options.h"
#include "view/columns.h"
#include "view/shorten.h"

enum { FIGURE_WIDTH = 9, KIND_WIDTH = 11 };

struct line {
    const struct finding *finding;
    const struct finding *whole; /* itself, unless it is a part */
};

struct why_view {
    struct list list;
    struct findings findings;
    VEC(struct line) lines;
    struct idmap folds; /* by key: 1 where it is open */
};

static uint64_t key_of(const struct finding *f)
{
    return hash_text(hash_text(0, f->kind), f->brief) | 1;
}

static bool is_open(const struct why_view *w, const struct finding *f)
{
    return f->part_count && idmap_get(&w->folds, key_of(f)) == true;
}

static void list_lines(struct why_view *w)
{
    w->lines.len = 0;
    for (size_t i = 0; i < w->findings.list.len; i++) {
        const struct finding *f = &w->findings.list.at[i];

        vec_push(&w->lines, (struct line){f, f});
        for (size_t k = 0; is_open(w, f) && k < f->part_count; k++)
            vec_push(&w->lines, (struct line){&f->parts[k], f});
    }
    w->list.split = w->lines.len;
    w->list.count = w->lines.len + w->findings.unjudged.len;
}

static bool why_build(struct view *view, struct error *err)
{
    struct why_view *w = (struct why_view *)view;

    if (!view_ask(view, &view->query, err) ||
        !findings_find(view->engine, &view->query, NULL, shorten_for_sentence, &w->findings, err))
        return false;
    list_lines(w);

    size_t count = w->findings.list.len;
    buf_printf(&view->status, "%zu finding%s", count, count == 1 ? "" : "s");
    if (count == 0 && view->query.match)
        buf_printf(&view->notice, "No finding is about /%s. Esc clears the search.",
                   view->query.match);
    else if (w->list.count == 0)
        buf_puts(&view->notice, NOTHING_FOUND);
    return true;
}

static void why_destroy(struct view *view)
{
    struct why_view *w = (struct why_view *)view;

    findings_free(&w->findings);
    vec_free(&w->lines);
    idmap_free(&w->folds);
}

/* NULL for a row of what cannot be judged. */
static const struct finding *finding_at(const struct why_view *w, size_t index)
{
    return index < w->lines.len ? w->lines.at[index].finding : NULL;
}

static const struct unjudged *unjudged_at(const struct why_view *w, size_t index)
{
    return &w->findings.unjudged.at[index - w->lines.len];
}

static struct row why_row(const struct list *list, size_t index)
{
    const struct why_view *w = (const struct why_view *)list;
    const struct finding *f = finding_at(w, index);
    struct row row = {.key = f ? key_of(f) : hash_text(0, unjudged_at(w, index)->reason) | 1,
                      .is_match = f};

    if (f && f->item)
        row.target = (struct target){
            .kind = TARGET_FRAME,
            .name = f->item->name,
            .module = profile_module_name(list->view.answer->profile, f->item->module),
            .id = f->item->frame};
    return row;
}

/* ---- Drawing ---- */

static void why_draw_heading(struct list *list, int section, struct pen *pen)
{
    pen->x = 3;
    if (section == 0)
        pen_right(pen, FIGURE_WIDTH - 1, ROLE_HEADING, "Weight");
    pen->x += section ? 0 : 2;
    pen_styled(pen, ROLE_HEADING, section ? "Cannot be judged" : "Finding");
    (void)list;
}

static void why_draw_row(struct list *list, size_t index, struct pen *pen)
{
    const struct why_view *w = (struct why_view *)list;
    const struct finding *f = finding_at(w, index);

    pen->x = 1;
    if (!f) {
        pen_printf(pen, ROLE_DIM, "  %s: %s", unjudged_at(w, index)->kinds,
                   unjudged_at(w, index)->reason);
        return;
    }
    bool is_part = w->lines.at[index].whole != f;
    columns_draw_fold(pen, fold_of(f->part_count, is_open(w, f)));
    pen_right(pen, FIGURE_WIDTH - 1, ROLE_PLAIN, finding_figure(f).text);
    pen->x += is_part ? 4 : 2;
    if (pen->canvas->width >= WIDE)
        pen_printf(pen, ROLE_DIM, "%-*s", KIND_WIDTH, is_part ? "" : f->kind);
    pen->style = STYLE(f->is_doubt      ? ROLE_WARNING
                       : f->growth != 0 ? change_role(f->growth > 0 ? 1 : -1)
                                        : ROLE_PLAIN);
    pen_clipped(pen, f->brief);
}

static void why_draw_detail(struct view *view, struct area pane)
{
    const struct why_view *w = (struct why_view *)view;
    const struct finding *f = finding_at(w, w->list.cursor);
    struct buf text = {0};

    if (!f) {
        const struct unjudged *gap = unjudged_at(w, w->list.cursor);

        buf_printf(&text, "Not judged (%s): %s.", gap->kinds, gap->reason);
        area_paragraph(pane, area_paragraph(pane, 0, 1, STYLE(ROLE_TITLE), buf_text(&text)), 1,
                       STYLE(ROLE_PLAIN), gap->remedy);
        buf_free(&text);
        return;
    }
    buf_printf(&text, "%s: %s", finding_certainty(f), f->evidence);

    int line = area_paragraph(pane, 0, 1, STYLE(ROLE_TITLE), f->text);
    struct pen pen =
        area_line(pane, area_paragraph(pane, line, 1, STYLE(ROLE_PLAIN), buf_text(&text)));
    buf_clear(&text);
    if (f->callers.len)
        shorten_for_sentence(&text, f->item->name);
    for (size_t i = 0; i < f->callers.len; i++)
        buf_printf(&text, " %s %s", canvas_glyph(pane.canvas, "‹", "<"), f->callers.at[i]);
    pen.x = 1;
    pen.style = STYLE(ROLE_DIM);
    pen_clipped(&pen, buf_text(&text));
    buf_free(&text);
}

/* ---- Moving ---- */

static bool why_gesture(struct view *view, enum gesture gesture)
{
    struct why_view *w = (struct why_view *)view;
    const struct finding *whole =
        finding_at(w, w->list.cursor) ? w->lines.at[w->list.cursor].whole : NULL;

    if (gesture == GESTURE_EXPAND_ALL || gesture == GESTURE_COLLAPSE_ALL)
        for (size_t i = 0; i < w->findings.list.len; i++)
            *idmap_slot(&w->folds, key_of(&w->findings.list.at[i])) = gesture == GESTURE_EXPAND_ALL;
    else if (whole && whole->part_count &&
             (gesture == GESTURE_TOGGLE ||
              gesture == (is_open(w, whole) ? GESTURE_LEFT : GESTURE_RIGHT))) {
        bool opens = !is_open(w, whole);

        *idmap_slot(&w->folds, key_of(whole)) = opens;
    } else
        return list_gesture(view, gesture);
    list_lines(w);
    list_select(&w->list, whole ? list_find(&w->list, key_of(whole)) : 0);
    return true;
}

/* It opens on the leading finding, whatever was selected elsewhere. */
static void why_follow(struct view *view, const struct target *target)
{
    (void)target;
    list_follow(view, NULL);
}

static bool why_drill(struct view *view, struct query *query, struct arena *arena)
{
    const struct finding *f = finding_at((struct why_view *)view, ((struct list *)view)->cursor);

    if (f)
        *query = query_copy(&f->query, arena);
    else
        view->remark = "there is nothing to show until that is recorded";
    return f;
}

static void why_undrill(struct query *query, const struct query *before)
{
    *query = *before;
}

static const char *const when_empty[] = {NOTHING_FOUND,
                                         "nothing: this capture has all that they need"};

static const struct list_ops why_list = {.row = why_row,
                                         .draw_heading = why_draw_heading,
                                         .draw_row = why_draw_row,
                                         .when_empty = when_empty};

static const struct guide why_guide[] = {
    {"Weight", "What is at stake. Slow frames and changes lead, and doubts come last"},
    {"Recorded", "The capture holds it; what is inferred follows from timing or chance"},
    {"open", "The screen that shows it"},
    {"right", "Each slow frame of a cause; the longest waits"},
    {"copy-command", "After Enter: the command line of that screen"},
    {0},
};

const struct view_ops view_why = {
    .title = "Why",
    .guide = why_guide,
    .hints = "open=show right=each search threads labels undo write",
    .report = "why",
    .size = sizeof(struct why_view),
    .pane_lines = 6,
    .keeps_place = true,
    .build = why_build,
    .destroy = why_destroy,
    .draw = list_draw,
    .draw_detail = why_draw_detail,
    .gesture = why_gesture,
    .click = list_click,
    .target = list_target,
    .follow = why_follow,
    .drill = why_drill,
    .undrill = why_undrill,
    .list = &why_list,
};
