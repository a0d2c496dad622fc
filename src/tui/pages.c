/* Help and Info: pages of names and values that scroll. */
#include "analysis/info.h"
#include "tui/commands.h"
#include "view/verdicts.h"

struct page {
    struct overlay overlay;
    struct info lines; /* one without a value is a heading */
    enum role name_role;
    int top, height, length; /* in lines of the screen, as last drawn */
};

/* A search keeps the lines that it finds, without headings. */
static bool is_shown(const struct page *page, const struct info_row *row)
{
    return page->overlay.search.len == 0 ||
           (row->value && (overlay_finds(&page->overlay, row->name) ||
                           overlay_finds(&page->overlay, row->value)));
}

/* Draws from line `first` of the area, which may be above it. Returns the line after the last. */
static int draw_lines(const struct page *page, struct area area, int first)
{
    int line = first, margin = 0;

    for (size_t i = 0; i < page->lines.rows.len; i++)
        if (page->lines.rows.at[i].value)
            margin = MAX(margin, (int)MIN(strlen(page->lines.rows.at[i].name), 1000) + 5);
    margin = MIN(margin, area.canvas->width * 2 / 5);
    for (size_t i = 0; i < page->lines.rows.len; i++) {
        const struct info_row *row = &page->lines.rows.at[i];
        bool is_warning = strcmp(row->name, "warning") == 0;

        if (!is_shown(page, row))
            continue;
        if (!row->value && i > 0) /* a blank line before a heading */
            line++;
        struct pen pen = area_line(area, line);
        pen.x = row->value ? 3 : 1;
        pen.style = STYLE(!row->value ? ROLE_HEADING : is_warning ? ROLE_WARNING : page->name_role);
        pen_clipped(&pen, row->name);
        if (row->value && strlen(row->name) + 4 > (size_t)margin)
            line++;
        line =
            MAX(area_paragraph(area, line, margin, STYLE(ROLE_PLAIN), row->value ? row->value : ""),
                line + 1);
    }
    return line;
}

static void page_draw(struct overlay *overlay, struct area area)
{
    struct page *page = (struct page *)overlay;

    page->height = MAX(area.height, 1);
    page->length = draw_lines(page, (struct area){area.canvas, 0, 0}, 0);
    page->top = MAX(MIN(page->top, page->length - page->height), 0);
    draw_lines(page, area, -page->top);

    struct pen first = area_line(area, 0), last = area_line(area, area.height - 1);
    pen_styled(&first, ROLE_DIM, page->length ? "" : " No line has that in it.");
    if (page->top + page->height < page->length)
        pen_styled(&last, ROLE_DIM, canvas_glyph(area.canvas, "↓", "v"));
}

static bool page_key(struct overlay *overlay, struct explorer *x, struct key key, int gesture)
{
    struct page *page = (struct page *)overlay;
    bool stays = overlay_scroll_key(overlay, key, gesture, page->height, &page->top);

    (void)x;
    page->top = MAX(page->top, 0);
    return stays;
}

static void page_free(struct overlay *overlay)
{
    info_free(&((struct page *)overlay)->lines);
    free(overlay);
}

static struct info *open_page(struct explorer *x, enum role name_role)
{
    struct page *page = NEW(struct page);

    page->overlay = (struct overlay){.hints = "down=scroll toggle=page /=search Esc=close",
                                     .search_hints = "Enter=keep Esc=clear",
                                     .draw = page_draw,
                                     .key = page_key,
                                     .free = page_free};
    page->name_role = name_role;
    x->overlay = &page->overlay;
    return &page->lines;
}

/* Nothing for an action without a key. */
static void add_keys(const struct explorer *x, struct info *lines, const struct action *action,
                     const char *text)
{
    struct buf keys = {0};

    keymap_print_keys(&keys, x->setup.keymap, action, SIZE_MAX);
    if (keys.len)
        vec_push(&lines->rows, (struct info_row){arena_copy(&lines->arena, buf_span(&keys)), text});
    buf_free(&keys);
}

static void add_guide(const struct explorer *x, struct info *lines, const struct guide *guide)
{
    for (; guide->about; guide++) {
        if (action_named(span_of(guide->about)))
            add_keys(x, lines, action_named(span_of(guide->about)), guide->text);
        else
            vec_push(&lines->rows, (struct info_row){guide->about, guide->text});
    }
}

void do_help(struct explorer *x, int unused)
{
    const struct view_ops *view = explorer_view(x)->ops;
    struct info *lines = open_page(x, ROLE_KEY);

    (void)unused;
    vec_push(&lines->rows,
             (struct info_row){arena_printf(&lines->arena, "In %s", view->title), NULL});
    add_guide(x, lines, view->guide);
    if (view_judges(explorer_view(x))) {
        vec_push(&lines->rows, (struct info_row){"Noise", NULL});
        add_guide(x, lines, verdicts_guide);
    }
    for (const struct action *action = actions; action->help; action++) {
        if (action->name)
            add_keys(x, lines, action, action->help);
        else
            vec_push(&lines->rows, (struct info_row){action->help, NULL});
    }
}

void do_info(struct explorer *x, int unused)
{
    const struct warnings *warnings = &x->profile->warnings;
    struct info *lines = open_page(x, ROLE_DIM);

    (void)unused;
    for (size_t i = 0; i < warnings->lines.len; i++)
        vec_push(&lines->rows, (struct info_row){"warning", warnings->lines.at[i]});
    info_build(x->answer, lines);
}
