#include "base/buf.h"

#include <stdio.h>

static void make_room(struct buf *buf, size_t extra)
{
    if (buf->at && buf->len + extra < buf->cap)
        return;
    buf->cap = MAX(buf->len + extra + 1, buf->cap * 2 + 64);
    buf->at = mem_resize(buf->at, buf->cap, 1);
}

void buf_add(struct buf *buf, struct span text)
{
    make_room(buf, text.len);
    if (text.len)
        memcpy(buf->at + buf->len, text.at, text.len);
    buf->len += text.len;
    buf->at[buf->len] = '\0';
}

void buf_puts(struct buf *buf, const char *text)
{
    buf_add(buf, span_of(text));
}

void buf_putc(struct buf *buf, char c)
{
    buf_add(buf, (struct span){&c, 1});
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    buf_vprintf(buf, format, args);
    va_end(args);
}

void buf_vprintf(struct buf *buf, const char *format, va_list args)
{
    for (size_t need = 32;;) {
        va_list copy;

        make_room(buf, need);
        va_copy(copy, args);
        int written = vsnprintf(buf->at + buf->len, buf->cap - buf->len, format, copy);
        va_end(copy);
        need = (size_t)MAX(written, 0);
        if (buf->len + need < buf->cap) {
            buf->len += need;
            buf->at[buf->len] = '\0';
            return;
        }
    }
}

void buf_separate(struct buf *buf, const char *separator)
{
    if (buf->len)
        buf_puts(buf, separator);
}

void buf_cut(struct buf *buf, size_t len)
{
    if (len < buf->len)
        buf->at[buf->len = len] = '\0';
}

void buf_free(struct buf *buf)
{
    free(buf->at);
    *buf = (struct buf){0};
}
