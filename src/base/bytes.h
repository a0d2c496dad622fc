/* Little-endian numbers in a file's bytes. One that does not lie wholly within them is 0. */
#pragma once

#include "base/span.h"

static inline uint64_t number_at(struct span bytes, size_t at, size_t size)
{
    struct span part = span_head(span_from(bytes, at), size);
    uint64_t value = 0;

    for (size_t i = part.len == size ? size : 0; i-- > 0;)
        value = value << 8 | (uint8_t)part.at[i];
    return value;
}

static inline uint32_t u32_at(struct span bytes, size_t at)
{
    return (uint32_t)number_at(bytes, at, 4);
}

static inline uint32_t u16_at(struct span bytes, size_t at)
{
    return (uint32_t)number_at(bytes, at, 2);
}
