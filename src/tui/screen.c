/* The explorer's screen: three lines of state, the view, the detail pane, and the last line. */
#include "analysis/opening.h"
#include "query/options.h"
#include "tui/commands.h"
#include "view/detail.h"
#include "view/legend.h"
#include "view/preview.h"
#include "view/verdicts.h"

enum { HEADER_LINES = 3, GAP = 3, TALL = 34, SHORT = 12, LONGEST_MESSAGE = 6, PREVIEW_FROM = 140 };

/* ---- The header ---- */

static void draw_growth(const struct explorer *x, struct pen *pen)
{
    struct buf growth = {0};

    explorer_describe_growth(x, &growth);
    if (growth.len) {
        pen_printf(pen, x->is_cut_off || x->is_outgrown ? ROLE_WARNING : ROLE_FILTER, "[%s]",
                   buf_text(&growth));
        pen->x++;
    }
    buf_free(&growth);
}

static void draw_title(const struct explorer *x, struct pen pen)
{
    enum { LEAST_FILES = 12 };
    size_t warnings = x->profile->warnings.lines.len;
    struct buf files = {0}, weight = {0}, blocked = {0};

    describe_files(&files, x->answer);
    describe_weight(&weight, x->answer);
    if (!answer_compares(x->answer)) /* whose two sides need the room */
        describe_blocked(&blocked, x->answer);
    pen.x = 1;
    draw_growth(x, &pen);

    int figures = pen_measure(&pen, buf_text(&weight)) + (int)blocked.len + (warnings ? 3 : 0);
    int spare = pen_room(&pen) - figures - pen_measure(&pen, buf_text(&files));
    int gap = spare >= 2 * GAP ? GAP : 2;
    struct pen name = pen;
    name.end = MIN(pen.end, pen.x + MAX(pen_room(&pen) - figures - 2 * gap, LEAST_FILES));
    name.style = STYLE(ROLE_TITLE);
    pen_clipped(&name, buf_text(&files));
    pen.x = name.x + gap;
    pen_text(&pen, buf_text(&weight));
    pen.x += gap;
    pen_styled(&pen, x->answer->query.exclude_blocked ? ROLE_FILTER : ROLE_PLAIN,
               buf_text(&blocked));
    if (warnings && pen_room(&pen) > 0) {
        buf_clear(&files);
        buf_printf(&files, pen_room(&pen) > 16 ? "%zu warning%s (I)" : "!%zu", warnings,
                   warnings == 1 ? "" : "s");
        pen_right(&pen, pen_room(&pen) - 1, ROLE_WARNING, buf_text(&files));
    }
    buf_free(&files);
    buf_free(&weight);
    buf_free(&blocked);
}

static const struct action *action_for_view(int view)
{
    const struct action *action = actions;

    while (action->run != do_view || action->argument != view)
        action++;
    return action;
}

static void draw_tabs(const struct explorer *x, struct pen pen)
{
    struct buf key = {0};
    int needed = 2;

    for (int i = 0; i < VIEW_COUNT; i++)
        needed += (int)strlen(view_table[i]->title) + 3;
    bool is_roomy = needed + VIEW_COUNT - 2 <= pen.end;
    pen.x = 1;
    for (int i = 0; i < VIEW_COUNT; i++) {
        bool is_current = i == (int)x->query.view;
        int from = pen.x;

        buf_clear(&key);
        keymap_print_keys(&key, x->setup.keymap, action_for_view(i), 1);
        if (is_current) {
            pen.x -= i > 0 && is_roomy;
            pen_printf(&pen, ROLE_SELECTED, "[%s %s]", buf_text(&key), view_table[i]->title);
        } else {
            pen_styled(&pen, ROLE_KEY, buf_text(&key));
            pen_printf(&pen, ROLE_PLAIN, " %s%s", needed <= pen.end ? view_table[i]->title : "",
                       is_roomy ? " " : "");
        }
        pen_link(&pen, from, LINK_VIEW, (uint32_t)i);
        pen.x++;
    }
    buf_free(&key);
}

/* Where there is room for it. */
static void offer_running_only(const struct explorer *x, struct pen pen)
{
    static const char words[] = " leaves the waits out";
    const struct selection_side *side = &x->answer->selection->sides[SIDE_CURRENT];
    uint32_t key = keymap_key(x->setup.keymap, action_named(SPAN("blocked")));
    struct buf name = {0};

    key_print(&name, key);
    pen.x += GAP;
    if (key && !x->query.exclude_blocked && answer_counts_waits(x->answer) &&
        side->blocked != side->kept && (int)(name.len + strlen(words)) + 2 <= pen_room(&pen)) {
        int from = pen.x;

        pen_styled(&pen, ROLE_KEY, buf_text(&name));
        pen_styled(&pen, ROLE_PLAIN, words);
        pen_link(&pen, from, LINK_KEY, key);
    }
    buf_free(&name);
}

static void draw_filters(const struct explorer *x, struct pen pen)
{
    struct buf filters = {0}, status = {0};
    const char *separator = canvas_glyph(pen.canvas, " › ", " > ");
    bool compares = answer_compares(x->answer);
    struct query query = x->query;

    if (compares && x->answer->selection->sees_waits) /* it leads, so that it is never cut off */
        describe_blocked(&filters, x->answer);
    query.exclude_blocked &= filters.len == 0;
    query_describe(&status, &query, compares, separator);
    if (status.len)
        buf_printf(&filters, "%s%s", filters.len ? separator : "", buf_text(&status));
    buf_clear(&status);
    pen.x = 1;
    pen.end--;
    describe_coverage(&status, x->answer);
    if (explorer_view(x)->status.len) {
        if (pen_measure(&pen, buf_text(&filters)) +
                (int)(status.len + explorer_view(x)->status.len) + 5 >
            pen_room(&pen))
            buf_clear(&status);
        buf_separate(&status, "; ");
        buf_add(&status, buf_span(&explorer_view(x)->status));
    }

    int width = pen_measure(&pen, buf_text(&status));
    if (pen_measure(&pen, buf_text(&filters)) + width + 2 <= pen_room(&pen)) {
        struct pen right = pen_take_right(&pen, width);

        pen_styled(&right, ROLE_DIM, buf_text(&status));
    }
    pen.style = STYLE(filters.len ? ROLE_FILTER : ROLE_DIM);
    pen_clipped(&pen, filters.len ? buf_text(&filters) : "no filters");
    offer_running_only(x, pen);
    buf_free(&filters);
    buf_free(&status);
}

/* ---- The last line ---- */

/*
 * Each hint is "action=label" or "action"; what names no action is taken for a key. After "~" it is
 * of no use on edges.
 */
static void draw_hints(const struct explorer *x, struct pen *pen, struct span hints)
{
    struct buf key = {0};

    while (hints.len) {
        struct span name = span_word(&hints);

        if (span_strip_prefix(&name, "~") && x->profile->has_edges)
            continue;
        struct span label = name;
        span_split(name, '=', &name, &label);
        uint32_t code =
            action_named(name) ? keymap_key(x->setup.keymap, action_named(name)) : key_parse(name);
        buf_clear(&key);
        key_print(&key, code);
        if (code == KEYCODE_NONE || (int)(key.len + label.len) + 2 > pen_room(pen))
            continue;
        int from = ++pen->x;
        pen_styled(pen, ROLE_KEY, buf_text(&key));
        pen_printf(pen, ROLE_PLAIN, " %.*s", SPAN_BRIEF(label));
        pen_link(pen, from, LINK_KEY, code);
        pen->x++;
    }
    buf_free(&key);
}

/* The most useful first, because those that do not fit are left out. */
static void draw_view_hints(const struct explorer *x, struct pen pen)
{
    const struct view *view = explorer_view(x);
    struct query outside = x->query;
    size_t frames = opening_count_frames(x->profile);
    int reserved = (int)strlen("  ? help  q quit");

    pen.end -= reserved;
    if (x->query.match)
        draw_hints(x, &pen,
                   span_of(view->notice.len ? "cancel=clear" : "next-match=next cancel=clear"));
    if (x->trail.len || view_step_out(&outside))
        draw_hints(x, &pen, SPAN("back"));
    if (x->profile->is_partial && !x->is_cut_off)
        draw_hints(x, &pen, span_of(x->is_paused ? "pause=resume" : "pause"));
    if (x->origin->output)
        draw_hints(x, &pen, SPAN("output"));
    if (view->notice.len)
        draw_hints(x, &pen, span_of(x->undo.len ? "undo clear=unfilter flat info" : "flat info"));
    else if (answer_compares(x->answer) && !x->query.match)
        draw_hints(x, &pen, SPAN("normalize swap"));
    if (opening_frames_beside(x->profile) || (frames > 1 && !x->query.split.len && !x->trail.len))
        draw_hints(x, &pen, SPAN("frames"));
    if (!x->query.split.len && (frames > 1 || x->query.labels.len))
        draw_hints(x, &pen, SPAN("next-value=next"));
    if (!view->notice.len)
        draw_hints(x, &pen, span_of(view->ops->hints));
    pen.end += reserved;
    draw_hints(x, &pen, SPAN("help quit"));
}

static void draw_overlay_hints(const struct explorer *x, struct pen pen)
{
    if (x->overlay->is_searching) {
        pen.x = 1;
        pen_styled(&pen, ROLE_KEY, "/");
        pen_text(&pen, buf_text(&x->overlay->search));
        pen.canvas->cursor_x = MIN(pen.x, pen.canvas->width - 1);
        pen.x += GAP;
    }
    draw_hints(x, &pen,
               span_of(x->overlay->is_searching ? x->overlay->search_hints : x->overlay->hints));
}

static void clear(struct area area)
{
    for (int i = 0; i < area.height; i++) {
        struct pen pen = area_line(area, i);

        pen_repeat(&pen, " ", area.canvas->width);
    }
}

/* A message takes the lines that it needs, upwards from `bottom`. */
static void draw_message(struct canvas *canvas, int bottom, enum role role, const char *text)
{
    int lines =
        MIN(area_paragraph((struct area){canvas, 0, 0}, 0, 1, STYLE(role), text), LONGEST_MESSAGE);
    struct area area = {canvas, bottom - lines + 1, lines};

    clear(area);
    area_paragraph(area, 0, 1, STYLE(role), text);
}

static void draw_last_line(const struct explorer *x, struct canvas *canvas)
{
    const struct dialog *dialog = x->prompt.dialog;
    int last = canvas->height - 1;
    struct pen pen = area_line((struct area){canvas, last, 1}, 0);

    if (dialog)
        prompt_draw(&x->prompt, pen);
    if (x->message.len)
        draw_message(canvas, last - (dialog != NULL),
                     x->message_is_error ? ROLE_WARNING : ROLE_PLAIN, buf_text(&x->message));
    else if (dialog && dialog->help)
        draw_message(canvas, last - 1, ROLE_DIM, dialog->help);
    else if (!dialog && x->overlay)
        draw_overlay_hints(x, pen);
    else if (!dialog)
        draw_view_hints(x, pen);
}

/* ---- All of it ---- */

static bool can_preview(const struct explorer *x, const struct canvas *canvas)
{
    return explorer_view(x)->ops->has_preview && canvas->width >= PREVIEW_FROM;
}

void do_preview(struct explorer *x, int unused)
{
    (void)unused;
    if (x->canvas && can_preview(x, x->canvas))
        x->preview_off = !x->preview_off;
    else if (explorer_view(x)->ops->has_preview)
        explorer_say(x, "a preview needs %d columns", PREVIEW_FROM);
}

static void draw_body(struct view *view, struct area body, bool previews)
{
    enum { NARROWEST = 56, WIDEST = 90 };
    struct canvas left = *body.canvas;

    if (!previews) {
        view->ops->draw(view, body);
        return;
    }
    struct canvas right = canvas_take_right(&left, MIN(MAX(left.width * 2 / 5, NARROWEST), WIDEST));
    view->ops->draw(view, (struct area){&left, body.top, body.height});
    preview_draw(view, (struct area){&right, body.top, body.height});
}

/* Over the foot of the body, so that no row moves as it comes and goes. */
static void draw_lead(const struct explorer *x, struct area body)
{
    enum { MARGIN = 8, MOST_LINES = 3 };
    const char *text = buf_text(&x->lead);
    int lines =
        MIN(area_paragraph((struct area){body.canvas, 0, 0}, 0, MARGIN, STYLE(ROLE_TITLE), text),
            MOST_LINES);
    struct area area = {body.canvas, body.top + body.height - lines, lines};
    struct pen pen = area_line(area, 0);

    if (body.height < SHORT || lines == 0)
        return;
    clear(area);
    draw_hints(x, &pen, SPAN("why=Why:"));
    area_paragraph(area, 0, MARGIN, STYLE(ROLE_TITLE), text);
}

/* Returns the body. */
static struct area draw_view(struct explorer *x, struct area rest)
{
    struct view *view = explorer_view(x);
    bool previews = !x->preview_off && can_preview(x, rest.canvas);
    int height = rest.canvas->height, pane_height = height >= TALL && !previews ? 4
                                                    : height >= SHORT           ? 2
                                                                                : -1;
    if (height >= SHORT)
        pane_height = MAX(pane_height, MIN(view->ops->pane_lines, height / 4));
    int verdict_height = pane_height > 0 && view_judges(view);
    struct area body = {rest.canvas, rest.top, rest.height - pane_height - verdict_height - 1};
    struct area pane = {rest.canvas, body.top + body.height + 1, pane_height};
    struct pen rule = area_line(rest, body.height);

    rule.x = 1;
    rule.style = STYLE(ROLE_DIM);
    pen_repeat(&rule, canvas_glyph(rest.canvas, "─", "-"), rest.canvas->width - 2);
    if (view->notice.len) {
        area_paragraph(body, MIN(1, body.height - 1), 3, STYLE(ROLE_PLAIN),
                       buf_text(&view->notice));
        return body;
    }
    draw_body(view, body, previews);
    rule.x = 2;
    rule.end -= 2;
    legend_draw(view, body, rule);
    if (pane.height > 0 && view->ops->draw_detail) {
        view->ops->draw_detail(view, pane);
    } else if (pane.height > 0) {
        struct target target = view->ops->target(view);

        detail_draw(x->answer, &target, pane);
    }
    if (verdict_height)
        verdicts_draw(view, area_line(rest, rest.height - 1));
    return body;
}

/* Whatever the key and the view: if it left the screen as it was, and said nothing, say so. */
static void answer_idle_key(struct explorer *x, const struct canvas *canvas)
{
    size_t size =
        (size_t)canvas->stride * (size_t)MAX(canvas->height - 1, 0) * sizeof *canvas->cells;
    uint64_t picture = hash_record(canvas->cells, size).low;
    struct buf key = {0};

    if (x->awaited_key && picture == x->picture && !x->message.len && !x->prompt.dialog) {
        key_print(&key, x->awaited_key);
        explorer_say(x, "%s does nothing here", buf_text(&key));
        buf_free(&key);
    }
    x->awaited_key = KEYCODE_NONE;
    x->picture = picture;
}

void explorer_draw(struct explorer *x, struct canvas *canvas)
{
    int header_lines = canvas->height > HEADER_LINES + 3 ? HEADER_LINES : canvas->height > 3;
    struct area header = {canvas, 0, header_lines};
    struct area rest = {canvas, header_lines, canvas->height - header_lines - 1};

    draw_title(x, area_line(header, 0));
    draw_tabs(x, area_line(header, 1));
    draw_filters(x, area_line(header, 2));
    if (x->overlay)
        x->overlay->draw(x->overlay, rest);
    else
        rest = draw_view(x, rest);
    answer_idle_key(x, canvas);
    draw_lead(x, rest);
    draw_last_line(x, canvas);
    x->canvas = canvas;
}
