#include "base/arena.h"

#include <stdatomic.h>

#include "base/buf.h"

enum { BLOCK_SIZE = 64 * 1024, ALIGNMENT = 8 };

struct arena_block {
    struct arena_block *older;
    atomic_size_t owners; /* the arenas and newer blocks that point to it */
    uint64_t bytes[];
};

static char *add_block(struct arena *arena, size_t size)
{
    struct arena_block *block = mem_resize(NULL, 1, sizeof *block + size);

    block->older = arena->blocks;
    atomic_init(&block->owners, 1);
    arena->blocks = block;
    return (char *)block->bytes;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    if (size > BLOCK_SIZE / 4)
        return add_block(arena, size);
    size = (MAX(size, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > arena->room) {
        arena->next = add_block(arena, BLOCK_SIZE);
        arena->room = BLOCK_SIZE;
    }
    arena->next += size;
    arena->room -= size;
    return arena->next - size;
}

const char *arena_copy(struct arena *arena, struct span text)
{
    char *copy = arena_alloc(arena, text.len + 1);

    if (text.len)
        memcpy(copy, text.at, text.len);
    copy[text.len] = '\0';
    return copy;
}

const char *arena_printf(struct arena *arena, const char *format, ...)
{
    struct buf text = {0};
    va_list args;

    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    const char *copy = arena_copy(arena, buf_span(&text));
    buf_free(&text);
    return copy;
}

struct arena arena_share(const struct arena *arena)
{
    if (arena->blocks)
        arena->blocks->owners++;
    return (struct arena){.blocks = arena->blocks};
}

void arena_free(struct arena *arena)
{
    while (arena->blocks && --arena->blocks->owners == 0) {
        struct arena_block *block = arena->blocks;

        arena->blocks = block->older;
        free(block);
    }
    *arena = (struct arena){0};
}
