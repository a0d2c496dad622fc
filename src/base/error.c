#include "base/error.h"

#include <stdio.h>

#include "base/buf.h"

void error_vset(struct error *err, enum error_kind kind, const char *format, va_list args)
{
    err->kind = kind;
    vsnprintf(err->text, sizeof err->text, format, args);
}

void error_set(struct error *err, enum error_kind kind, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    error_vset(err, kind, format, args);
    va_end(args);
}

void error_locate(struct error *err, const char *format, ...)
{
    struct buf text = {0};
    va_list args;

    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    buf_printf(&text, ": %s", err->text);
    error_set(err, err->kind, "%s", buf_text(&text));
    buf_free(&text);
}

bool progress_report(const struct progress *progress, const char *what, uint64_t done,
                     uint64_t total, struct error *err)
{
    if (!progress || !progress->report || progress->report(progress->context, what, done, total))
        return true;
    error_set(err, ERROR_CANCELLED, "cancelled");
    return false;
}
