/* A string, or any bytes, being built. A zeroed one is empty. */
#pragma once

#include <stdarg.h>

#include "base/span.h"

struct buf {
    char *at; /* NUL-terminated unless NULL */
    size_t len, cap;
};

void buf_add(struct buf *buf, struct span text);
void buf_puts(struct buf *buf, const char *text);
void buf_putc(struct buf *buf, char c);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
void buf_vprintf(struct buf *buf, const char *format, va_list args) PRINTF_LIKE(2, 0);
/* Adds the separator unless the string is still empty. */
void buf_separate(struct buf *buf, const char *separator);
/* Keeps the first `len` bytes. */
void buf_cut(struct buf *buf, size_t len);
void buf_free(struct buf *buf);

static inline void buf_clear(struct buf *buf)
{
    buf_cut(buf, 0);
}

static inline const char *buf_text(const struct buf *buf)
{
    return buf->at ? buf->at : "";
}

static inline struct span buf_span(const struct buf *buf)
{
    return (struct span){buf_text(buf), buf->len};
}
