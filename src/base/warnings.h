/*
 * What was skipped, cut or guessed. Warnings with the same format string are of one kind: the
 * first few of each are kept whole, and the rest are counted. A zeroed list is empty.
 */
#pragma once

#include <stdarg.h>

#include "base/arena.h"
#include "base/vec.h"

enum severity {
    WARN_NOTICE, /* worth knowing, such as a guess */
    WARN_DAMAGE, /* input was lost or is wrong; an error under --strict */
};

struct warning_kind {
    const char *format;
    uint64_t count;
    uint32_t last; /* its latest line */
};

struct warnings {
    VEC(const char *) lines; /* "FILE:LINE: what" */
    VEC(struct warning_kind) kinds;
    const char *first_damage; /* NULL when there is none */
    uint64_t count, damage_count;
    struct arena arena;
};

/* A `line` of 0 is the file as a whole. */
void warnings_vadd(struct warnings *list, enum severity severity, const char *file, uint64_t line,
                   const char *format, va_list args) PRINTF_LIKE(5, 0);
void warnings_add(struct warnings *list, enum severity severity, const char *file, uint64_t line,
                  const char *format, ...) PRINTF_LIKE(5, 6);
/* Appends the counts of what was not kept, and starts every kind afresh. */
void warnings_settle(struct warnings *list);
/* Adds the lines of a list that is settled. */
void warnings_append(struct warnings *list, const struct warnings *more);
void warnings_free(struct warnings *list);
