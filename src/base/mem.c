#include "base/mem.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/rescue.h"

void mem_exhausted(void)
{
    rescue_terminal();
    fputs("profnav: out of memory\n", stderr);
    _Exit(1);
}

/*
 * Large tables are read at random, and spend much of their time on page faults and TLB misses.
 * The advice covers whole pages, so that the block stays one mapping, which realloc can move.
 */
static void *on_huge_pages(void *block, size_t bytes)
{
#ifdef MADV_HUGEPAGE
    enum { PAGE = 4096, WORTHWHILE = 2 << 20 };
    size_t before = (uintptr_t)block % PAGE;

    if (bytes >= WORTHWHILE)
        madvise((char *)block - before, before + bytes + sizeof(size_t), MADV_HUGEPAGE);
#endif
    return block;
}

void *mem_alloc(size_t count, size_t size)
{
    void *block = calloc(MAX(count, 1), size);

    if (!block)
        mem_exhausted();
    return on_huge_pages(block, count * size);
}

void *mem_resize(void *block, size_t count, size_t size)
{
    size_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes))
        mem_exhausted();
    block = realloc(block, MAX(bytes, 1));
    if (!block)
        mem_exhausted();
    return on_huge_pages(block, bytes);
}

uint32_t *mem_ids(size_t count)
{
    return memset(mem_resize(NULL, count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}
