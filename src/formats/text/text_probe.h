/* What the probes of text formats share. */
#pragma once

#include "base/span.h"

/* A stretch of zero bytes is damage to a text; several, near the start, mean that it is none. */
static inline bool probe_is_binary(struct span head)
{
    size_t stretches = 0;

    for (size_t i = 0; i < MIN(head.len, 4096); i++)
        stretches += head.at[i] == '\0' && (i == 0 || head.at[i - 1] != '\0');
    return stretches > 1;
}
