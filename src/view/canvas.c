#include "view/canvas.h"

#include "base/text.h"

void canvas_reset(struct canvas *canvas, int width, int height)
{
    canvas->width = canvas->stride = MAX(width, 0);
    canvas->height = MAX(height, 0);
    canvas->cursor_x = -1;

    size_t count = (size_t)canvas->width * (size_t)canvas->height;
    canvas->cells = mem_resize(canvas->cells, count, sizeof *canvas->cells);
    for (size_t i = 0; i < count; i++)
        canvas->cells[i] = (struct cell){.code = ' '};
}

void canvas_free(struct canvas *canvas)
{
    free(canvas->cells);
    canvas->cells = NULL;
}

struct canvas canvas_take_right(struct canvas *canvas, int width)
{
    struct canvas part = *canvas;

    part.width = MIN(width, canvas->width);
    canvas->width -= part.width;
    part.cells += canvas->width;
    return part;
}

static void add_code(struct buf *out, uint32_t code)
{
    char bytes[4];

    if (code)
        buf_add(out, (struct span){bytes, text_encode(code, bytes)});
}

void canvas_text(struct buf *out, const struct canvas *canvas)
{
    for (int y = 0; y < canvas->height; y++) {
        int end = canvas->width;

        while (end && canvas_cell(canvas, end - 1, y)->code == ' ')
            end--;
        for (int x = 0; x < end; x++) {
            add_code(out, canvas_cell(canvas, x, y)->code);
            for (int i = 0; i < MOST_MARKS; i++)
                add_code(out, canvas_cell(canvas, x, y)->marks[i]);
        }
        buf_putc(out, '\n');
    }
}

struct style canvas_filled(const struct canvas *canvas, enum role fill)
{
    return canvas->colors ? (struct style){ROLE_INK, (uint8_t)fill, 0}
                          : (struct style){.attributes = ATTR_REVERSE};
}

struct pen area_line(struct area area, int line)
{
    int y = area.top + line;
    bool exists = line >= 0 && line < area.height && y >= 0 && y < area.canvas->height;

    return (struct pen){.canvas = area.canvas, .y = y, .end = exists ? area.canvas->width : 0};
}

/* As much as fits, up to a blank if there is one; but at least a character. */
static struct span first_line_of(const struct canvas *canvas, struct span text, int room)
{
    struct span rest = text, line = {text.at, 0}, after;

    while (rest.len) {
        const char *start = rest.at;

        text_next(&rest);
        room -= canvas_measure(canvas, span_between(start, rest.at));
        if (room < 0 && line.len) {
            if (*start != ' ')
                span_split_last(line, ' ', &line, &after);
            break;
        }
        line = span_between(text.at, rest.at);
    }
    return line;
}

int area_paragraph(struct area area, int line, int margin, struct style style, const char *text)
{
    for (struct span rest = span_trim(span_of(text)); rest.len; line++) {
        struct span part = first_line_of(area.canvas, rest, area.canvas->width - margin - 1);
        struct pen pen = area_line(area, line);

        pen.x = margin;
        pen.style = style;
        pen_span(&pen, part);
        rest = span_trim_left(span_from(rest, part.len));
    }
    return line;
}

/* Onto the character before the pen. */
static void put_mark(const struct pen *pen, uint32_t code)
{
    struct cell *cell = canvas_cell(pen->canvas, pen->x - 1, pen->y);
    int free_slot = 0;

    cell -= cell->code == 0;
    while (free_slot < MOST_MARKS && cell->marks[free_slot])
        free_slot++;
    if (free_slot < MOST_MARKS)
        cell->marks[free_slot] = code;
}

/* False if it does not fit. */
static bool put(struct pen *pen, uint32_t code)
{
    int width = text_char_width(code);

    if (pen->x + width > pen->end)
        return false;
    if (width == 0) {
        if (pen->x > 0)
            put_mark(pen, code);
        return true;
    }
    struct cell *cell = canvas_cell(pen->canvas, pen->x, pen->y);
    if (cell->code == 0 && pen->x > 0) /* half a wide character cannot stay */
        cell[-1].code = ' ';
    if (pen->x + width < pen->canvas->width && cell[width].code == 0)
        cell[width].code = ' ';
    for (int i = 0; i < width; i++)
        cell[i] = (struct cell){.code = i ? 0 : code, .style = pen->style};
    pen->x += width;
    return true;
}

static bool is_shown(const struct canvas *canvas, uint32_t code)
{
    return text_is_safe(code) && (code < 0x80 || !canvas->ascii);
}

/* A sentence may hold a name that was shortened before any canvas was known. */
static uint32_t next_code(const struct canvas *canvas, struct span *rest)
{
    uint32_t code = text_next(rest);

    return canvas->ascii && code == L'…' ? '~' : code;
}

size_t pen_span(struct pen *pen, struct span text)
{
    struct buf spelled = {0};
    struct span rest = text;

    for (bool fits = true; fits && rest.len;) {
        struct span before = rest;
        uint32_t code = next_code(pen->canvas, &rest);

        if (is_shown(pen->canvas, code)) {
            fits = put(pen, code);
        } else {
            buf_clear(&spelled);
            text_escape_ascii(&spelled, span_between(before.at, rest.at));
            fits = (int)spelled.len <= pen_room(pen);
            for (size_t i = 0; fits && i < spelled.len; i++)
                put(pen, (uint8_t)spelled.at[i]);
        }
        rest = fits ? rest : before;
    }
    buf_free(&spelled);
    return text.len - rest.len;
}

int canvas_measure(const struct canvas *canvas, struct span text)
{
    enum { ENOUGH = 4096 }; /* wider than any screen */
    struct buf spelled = {0};
    int width = 0;

    while (text.len && width < ENOUGH) {
        const char *start = text.at;
        uint32_t code = next_code(canvas, &text);

        if (is_shown(canvas, code)) {
            width += text_char_width(code);
        } else {
            buf_clear(&spelled);
            text_escape_ascii(&spelled, span_between(start, text.at));
            width += (int)spelled.len;
        }
    }
    buf_free(&spelled);
    return width;
}

int pen_measure(const struct pen *pen, const char *text)
{
    enum { ENOUGH = 16384 };

    return canvas_measure(pen->canvas, (struct span){text, strnlen(text, ENOUGH)});
}

void pen_text(struct pen *pen, const char *text)
{
    pen_span(pen, span_of(text));
}

void pen_styled(struct pen *pen, enum role role, const char *text)
{
    struct style before = pen->style;

    pen->style.role = (uint8_t)role;
    pen_text(pen, text);
    pen->style = before;
}

void pen_printf(struct pen *pen, enum role role, const char *format, ...)
{
    struct buf text = {0};
    va_list args;

    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    pen_styled(pen, role, buf_text(&text));
    buf_free(&text);
}

void pen_clipped(struct pen *pen, const char *text)
{
    if (pen_measure(pen, text) <= pen_room(pen)) {
        pen_text(pen, text);
        return;
    }
    pen->end--; /* room for the ellipsis */
    pen_text(pen, text);
    pen->end++;
    pen_text(pen, canvas_glyph(pen->canvas, "…", "~"));
}

void pen_right(struct pen *pen, int width, enum role role, const char *text)
{
    pen->x += MAX(width - pen_measure(pen, text), 0);
    pen_styled(pen, role, text);
}

void pen_repeat(struct pen *pen, const char *glyph, int count)
{
    for (count = MIN(count, pen_room(pen)); count > 0; count--)
        pen_text(pen, glyph);
}

void pen_bar(struct pen *pen, int width, enum role role, double fraction)
{
    static const char *const parts[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    struct pen bar = pen_take(pen, width);
    int eighths = (int)(MIN(MAX(fraction, 0), 1) * width * 8 + 0.5);

    bar.style = STYLE(role);
    pen_repeat(&bar, canvas_glyph(pen->canvas, "█", "#"), eighths / 8);
    pen_text(&bar, canvas_glyph(pen->canvas, parts[eighths % 8], eighths % 8 >= 4 ? "-" : ""));
}

struct pen pen_take(struct pen *pen, int width)
{
    struct pen part = *pen;

    pen->x += MAX(width, 0);
    part.end = MIN(pen->x, pen->end);
    return part;
}

struct pen pen_take_right(struct pen *pen, int width)
{
    struct pen part = *pen;

    part.x = pen->end = pen->end - MIN(MAX(width, 0), pen_room(pen));
    return part;
}

void pen_restyle(struct pen pen, struct style style)
{
    for (; pen.x < pen.end; pen.x++)
        canvas_cell(pen.canvas, pen.x, pen.y)->style = style;
}

void pen_link(const struct pen *pen, int from, enum link link, uint32_t value)
{
    for (int x = from; x < MIN(pen->x, pen->end); x++) {
        canvas_cell(pen->canvas, x, pen->y)->link = (uint8_t)link;
        canvas_cell(pen->canvas, x, pen->y)->link_value = value;
    }
}
