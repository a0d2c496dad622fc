/*
 * The screen in memory. Everything is drawn here, clipped and escaped, and only the terminal
 * module copies it out; so tests need no terminal, and no text can be taken for a control code.
 */
#pragma once

#include "base/buf.h"
#include "view/theme.h"

struct style {
    uint8_t role;
    uint8_t fill;       /* the role whose colour is the background, or ROLE_PLAIN */
    uint8_t attributes; /* besides the role's */
};

#define STYLE(role_) ((struct style){.role = (uint8_t)(role_)})

enum { MOST_MARKS = 4 };

/* What a click on a cell stands for, besides the row or frame that is there. */
enum link { LINK_NONE, LINK_KEY, LINK_VIEW, LINK_SORT };

struct cell {
    uint32_t code;              /* 0 for the right half of a wide character */
    uint32_t marks[MOST_MARKS]; /* combining characters, then zeros */
    struct style style;
    uint8_t link;
    uint32_t link_value; /* the key, view or order */
};

struct canvas {
    int width, height;
    int stride; /* cells from one line to the next */
    bool ascii; /* the terminal does not take UTF-8 */
    int colors; /* 0, 8 or 256 */
    struct cell *cells;
    int cursor_x; /* on the last line, or -1 to hide it */
};

/* Makes it this size, and blank. */
void canvas_reset(struct canvas *canvas, int width, int height);
void canvas_free(struct canvas *canvas);
/* Splits off the last columns, as a canvas that shares their cells. */
struct canvas canvas_take_right(struct canvas *canvas, int width);

static inline struct cell *canvas_cell(const struct canvas *canvas, int x, int y)
{
    return &canvas->cells[(size_t)y * (size_t)canvas->stride + (size_t)x];
}

/* Appends the characters, a line to a row, without trailing blanks. */
void canvas_text(struct buf *out, const struct canvas *canvas);

static inline const char *canvas_glyph(const struct canvas *canvas, const char *unicode,
                                       const char *ascii)
{
    return canvas->ascii ? ascii : unicode;
}

/* The cells that the text would take once it is escaped. */
int canvas_measure(const struct canvas *canvas, struct span text);
/* Text on a coloured cell; without colours, reversed. */
struct style canvas_filled(const struct canvas *canvas, enum role fill);

/* Whole lines of the canvas. */
struct area {
    struct canvas *canvas;
    int top, height;
};

/* Writes along one line, from `x` up to `end`. What does not fit is dropped. */
struct pen {
    struct canvas *canvas;
    int y, x, end;
    struct style style;
};

/* A pen for a line of the area. Outside it, one that writes nothing. */
struct pen area_line(struct area area, int line);
/* Writes a paragraph from a line on, wrapped at blanks. Returns the line after it. */
int area_paragraph(struct area area, int line, int margin, struct style style, const char *text);

static inline int pen_room(const struct pen *pen)
{
    return MAX(pen->end - pen->x, 0);
}

/* What the pen would write over next. It must have room. */
static inline struct cell *pen_cell(const struct pen *pen)
{
    return canvas_cell(pen->canvas, pen->x, pen->y);
}

/* The same as canvas_measure. */
int pen_measure(const struct pen *pen, const char *text);
/* Returns how many bytes of the text were written. */
size_t pen_span(struct pen *pen, struct span text);
void pen_text(struct pen *pen, const char *text);
void pen_styled(struct pen *pen, enum role role, const char *text);
void pen_printf(struct pen *pen, enum role role, const char *format, ...) PRINTF_LIKE(3, 4);
/* The text, ending in an ellipsis if it does not fit. */
void pen_clipped(struct pen *pen, const char *text);
/* The text at the right of `width` cells. */
void pen_right(struct pen *pen, int width, enum role role, const char *text);
void pen_repeat(struct pen *pen, const char *glyph, int count);
/* A bar that fills a fraction of `width` cells, to an eighth of a cell. */
void pen_bar(struct pen *pen, int width, enum role role, double fraction);
/* Splits off the next `width` cells, or the last ones, as a pen of their own. */
struct pen pen_take(struct pen *pen, int width);
struct pen pen_take_right(struct pen *pen, int width);
/* Gives what is already in the pen's cells another style. */
void pen_restyle(struct pen pen, struct style style);
/* Makes a link of what the pen has written since column `from`. */
void pen_link(const struct pen *pen, int from, enum link link, uint32_t value);
