/* What the probes of text formats share. */
#pragma once

#include "base/span.h"

/* A stray NUL is damage to a text; more, near the start, mean that it is none. */
static inline bool probe_is_binary(struct span head)
{
    size_t nuls = 0;

    for (size_t i = 0; i < MIN(head.len, 4096); i++)
        nuls += head.at[i] == '\0';
    return nuls > 1;
}
