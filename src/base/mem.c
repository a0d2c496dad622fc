#include "base/mem.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/crash_cleanup.h"

enum { PAGE = 4096, HUGE_PAGE = 2 << 20, HEAP_STEP = 16 << 20, LEAST_MAPPED = 8 << 20 };

void mem_exhausted(void)
{
    crash_cleanup_run();
    fputs("profnav: out of memory\n", stderr);
    _Exit(1);
}

void mem_prepare(void)
{
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_THRESHOLD, LEAST_MAPPED);
    mem_keep_freed(false);
    mallopt(M_TOP_PAD, HEAP_STEP);
    mallopt(M_ARENA_MAX, 1); /* what one thread frees, another needs */
#endif
}

void mem_keep_freed(bool keeps)
{
#ifdef M_MMAP_THRESHOLD
    mallopt(M_MMAP_MAX, keeps ? 0 : UINT16_MAX);
    mallopt(M_TRIM_THRESHOLD, keeps ? INT32_MAX : 2 * HEAP_STEP);
#else
    (void)keeps;
#endif
}

void mem_warm(size_t bytes)
{
    char *block = mem_resize(NULL, bytes, 1);

    for (size_t at = 0; at < bytes; at += PAGE)
        ((volatile char *)block)[at] = 0;
    free(block);
}

void mem_give_back(void)
{
#ifdef M_MMAP_THRESHOLD
    malloc_trim(0);
#endif
}

/*
 * Large tables are read at random, and on small pages much of their time goes to page faults and
 * TLB misses. The advice reaches well past the block, to where the next ones will lie, since
 * realloc fills a block before it can be advised. What is not mapped there is passed over.
 */
static void *on_huge_pages(void *block, size_t bytes)
{
#ifdef MADV_HUGEPAGE
    size_t before = (uintptr_t)block % HUGE_PAGE;

    if (bytes >= HUGE_PAGE / 4)
        madvise((char *)block - before, before + bytes + 2 * HEAP_STEP, MADV_HUGEPAGE);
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

void *mem_copy(const void *block, size_t count, size_t size)
{
    void *copy = mem_resize(NULL, count, size);

    return count ? memcpy(copy, block, count * size) : copy;
}

uint32_t *mem_ids(size_t count)
{
    return memset(mem_resize(NULL, count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}
