/*
 * What a command that is being recorded has printed. The page keeps to its end, until it is moved.
 */
#include "tui/commands.h"

struct output_page {
    struct overlay overlay;
    const struct explorer *x;
    struct buf text;
    int back, height; /* lines from the end; and on the screen */
};

/* Takes ESC [ ... m and its kind off the front. Anything else that is no text is drawn escaped. */
static bool take_sequence(struct span *rest)
{
    if (!span_strip_prefix(rest, "\033["))
        return false;
    while (rest->len && rest->at[0] >= ' ' && rest->at[0] < '@')
        *rest = span_from(*rest, 1);
    *rest = span_from(*rest, 1);
    return true;
}

/* As a terminal would leave it: a progress bar goes back to the line's start each time. */
static void make_plain(struct buf *plain, struct span line)
{
    enum { TAB = 8 };
    struct span overwritten;

    line = span_trim_right(line);
    span_split_last(line, '\r', &overwritten, &line);
    for (buf_clear(plain); line.len;) {
        if (take_sequence(&line))
            continue;
        if (line.at[0] == '\t')
            buf_printf(plain, "%*s", TAB - (int)(plain->len % TAB), "");
        else if (line.at[0])
            buf_putc(plain, line.at[0]);
        line = span_from(line, 1);
    }
}

/* Draws from line `first` of the area, which may be above it. Returns the line after the last. */
static int draw_lines(const struct output_page *page, struct area area, int first)
{
    struct buf plain = {0};

    for (struct span rest = buf_span(&page->text); rest.len;) {
        make_plain(&plain, span_field(&rest, '\n'));

        int indent = (int)MIN(strspn(buf_text(&plain), " "), (size_t)area.canvas->width / 2);
        if (overlay_finds(&page->overlay, buf_text(&plain)))
            first = MAX(area_paragraph(area, first, 1 + indent, STYLE(ROLE_PLAIN),
                                       span_trim_left(buf_span(&plain)).at),
                        first + 1);
    }
    buf_free(&plain);
    return first;
}

static void output_draw(struct overlay *overlay, struct area area)
{
    struct output_page *page = (struct output_page *)overlay;
    struct pen pen = area_line(area, 0);

    if (page->back == 0) {
        buf_clear(&page->text);
        page->x->origin->output(page->x->origin, &page->text);
    }

    int above = MAX(draw_lines(page, (struct area){area.canvas, 0, 0}, 0) - area.height, 0);
    page->height = area.height;
    page->back = MIN(page->back, above);
    draw_lines(page, area, page->back - above);
    pen_styled(&pen, ROLE_DIM, page->text.len ? "" : " The command has printed nothing so far.");
}

static bool output_key(struct overlay *overlay, struct explorer *x, struct key key, int gesture)
{
    struct output_page *page = (struct output_page *)overlay;
    int top = -page->back;
    bool stays = overlay_scroll_key(overlay, key, gesture, page->height, &top);

    (void)x;
    page->back = MAX(-top, 0);
    return stays;
}

static void output_free(struct overlay *overlay)
{
    buf_free(&((struct output_page *)overlay)->text);
    free(overlay);
}

void do_output(struct explorer *x, int unused)
{
    (void)unused;
    if (!x->origin->output) {
        explorer_say(x, "only a command that --run has started has output to show");
        return;
    }

    struct output_page *page = NEW(struct output_page);
    page->overlay = (struct overlay){.hints = "up=scroll /=search Esc=close",
                                     .search_hints = "Enter=keep Esc=clear",
                                     .draw = output_draw,
                                     .key = output_key,
                                     .free = output_free,
                                     .is_live = true};
    page->x = x;
    x->overlay = &page->overlay;
}
