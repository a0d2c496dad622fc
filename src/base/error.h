/* How work that can fail says why, and how long work reports progress and is cancelled. */
#pragma once

#include <stdarg.h>

#include "base/mem.h"

enum error_kind {
    ERROR_INPUT,     /* bad input, or a question that this capture cannot answer */
    ERROR_USAGE,     /* a bad option or pattern */
    ERROR_GREW,      /* all went well, but a comparison is over the limit that was set */
    ERROR_CANCELLED, /* a progress callback said stop */
};

struct error {
    enum error_kind kind;
    char text[1024]; /* one line; may quote input, so escape it before showing it */
};

void error_vset(struct error *err, enum error_kind kind, const char *format, va_list args)
    PRINTF_LIKE(3, 0);
void error_set(struct error *err, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3, 4);
/* Puts "place: " in front of the text. */
void error_locate(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* These are false, for `return fail(err, ...)`. */
static inline bool error_false(void)
{
    return false;
}
#define fail(err, ...) (error_set(err, ERROR_INPUT, __VA_ARGS__), error_false())
#define fail_usage(err, ...) (error_set(err, ERROR_USAGE, __VA_ARGS__), error_false())

struct progress {
    /* Returns false to cancel. `total` is 0 when it is unknown. May be NULL. */
    bool (*report)(void *context, const char *what, uint64_t done, uint64_t total);
    void *context;
};

/* False, with ERROR_CANCELLED, when the work should stop. `progress` may be NULL. */
bool progress_report(const struct progress *progress, const char *what, uint64_t done,
                     uint64_t total, struct error *err);

/* For hot loops: reports only at every 65,536th step. */
static inline bool progress_step(const struct progress *progress, const char *what, uint64_t done,
                                 uint64_t total, struct error *err)
{
    return (done & 0xffff) != 0xffff || progress_report(progress, what, done, total, err);
}
