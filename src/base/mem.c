#include "base/mem.h"

#include <stdio.h>
#include <string.h>

#include "base/rescue.h"

void mem_exhausted(void)
{
    rescue_terminal();
    fputs("profnav: out of memory\n", stderr);
    _Exit(1);
}

void *mem_alloc(size_t count, size_t size)
{
    void *block = calloc(MAX(count, 1), size);

    if (!block)
        mem_exhausted();
    return block;
}

void *mem_resize(void *block, size_t count, size_t size)
{
    size_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes))
        mem_exhausted();
    block = realloc(block, MAX(bytes, 1));
    if (!block)
        mem_exhausted();
    return block;
}

uint32_t *mem_ids(size_t count)
{
    return memset(mem_resize(NULL, count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}
