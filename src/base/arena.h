/* Many small allocations that end together and never move. A zeroed arena is empty. */
#pragma once

#include "base/span.h"

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t room;
};

/* Not zeroed; aligned for pointers and 64-bit integers. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
/* A NUL-terminated copy. */
const char *arena_copy(struct arena *arena, struct span text) __attribute__((returns_nonnull));
const char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
/* Another arena, in which all that this one holds so far lasts too. It may go to another thread. */
struct arena arena_share(const struct arena *arena);
void arena_free(struct arena *arena);
