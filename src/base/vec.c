#include "base/vec.h"

#include <string.h>

void *vec_grown(void *at, size_t *cap, size_t want, size_t size)
{
    /* At these sizes growing means a copy to fresh pages, while room that is not used is free. */
    enum { LEAST_COSTLY = 64 << 10, MOST_COSTLY = 4 << 20 };
    size_t factor = *cap * size >= LEAST_COSTLY && *cap * size < MOST_COSTLY ? 8 : 2;

    if (want >= NO_ID) /* an index must fit in an id */
        mem_exhausted();
    *cap = MAX(want, MIN(*cap * factor + 8, (size_t)NO_ID - 1));
    return mem_resize(at, *cap, size);
}

void *vec_resized(void *at, size_t *len, size_t *cap, size_t want, size_t size)
{
    if (want > *cap)
        at = vec_grown(at, cap, want, size);
    if (want > *len)
        memset((char *)at + *len * size, 0, (want - *len) * size);
    *len = want;
    return at;
}
