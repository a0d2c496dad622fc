#include "base/counted.h"

struct header {
    _Alignas(max_align_t) size_t owners;
    void (*release)(void *block);
};

/* The count changes even where the block is constant. */
static struct header *header_of(const void *block)
{
    union {
        const void *block;
        struct header *after;
    } at = {.block = block};

    return at.after - 1;
}

void *counted_alloc(size_t size, void (*release)(void *block))
{
    struct header *header = mem_alloc(1, sizeof *header + size);

    *header = (struct header){.owners = 1, .release = release};
    return header + 1;
}

const void *counted_keep(const void *block)
{
    if (block)
        header_of(block)->owners++;
    return block;
}

void counted_drop(const void *block)
{
    struct header *header = block ? header_of(block) : NULL;

    if (!header || --header->owners)
        return;
    if (header->release)
        header->release(header + 1);
    free(header);
}

bool counted_is_shared(const void *block)
{
    return header_of(block)->owners > 1;
}
