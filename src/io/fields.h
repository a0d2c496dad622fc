/*
 * Takes binary fields, in either byte order and at any alignment, off the front of a span.
 * A field that is not all there reads as zero and sets `overran`, so a parser looks once, at the
 * end.
 */
#pragma once

#include "base/span.h"

struct fields {
    struct span rest;
    bool swapped; /* the bytes are not in this machine's order */
    bool overran;
};

/* `count` items of `size` bytes. */
static inline struct span fields_array(struct fields *f, uint64_t count, size_t size)
{
    struct span taken = {f->rest.at, 0};

    if (__builtin_mul_overflow(count, size, &taken.len) || taken.len > f->rest.len) {
        f->overran = true;
        f->rest.len = taken.len = 0;
    }
    f->rest = span_from(f->rest, taken.len);
    return taken;
}

static inline struct span fields_bytes(struct fields *f, uint64_t count)
{
    return fields_array(f, count, 1);
}

static inline void fields_copy(struct fields *f, void *to, size_t size)
{
    struct span bytes = fields_bytes(f, size);

    if (bytes.len)
        memcpy(to, bytes.at, size);
}

static inline uint8_t fields_u8(struct fields *f)
{
    uint8_t value = 0;

    fields_copy(f, &value, sizeof value);
    return value;
}

static inline uint16_t fields_u16(struct fields *f)
{
    uint16_t value = 0;

    fields_copy(f, &value, sizeof value);
    return f->swapped ? __builtin_bswap16(value) : value;
}

static inline uint32_t fields_u32(struct fields *f)
{
    uint32_t value = 0;

    fields_copy(f, &value, sizeof value);
    return f->swapped ? __builtin_bswap32(value) : value;
}

static inline int32_t fields_s32(struct fields *f)
{
    return (int32_t)fields_u32(f);
}

static inline uint64_t fields_u64(struct fields *f)
{
    uint64_t value = 0;

    fields_copy(f, &value, sizeof value);
    return f->swapped ? __builtin_bswap64(value) : value;
}

/* A pointer of a machine with 4-byte or 8-byte words. */
static inline uint64_t fields_word(struct fields *f, size_t size)
{
    return size == 4 ? fields_u32(f) : fields_u64(f);
}

/* Unsigned LEB128, of at most ten bytes. */
static inline uint64_t fields_varint(struct fields *f)
{
    uint64_t value = 0, byte = 0x80;

    for (size_t shift = 0; shift < 64 && byte & 0x80; shift += 7) {
        byte = fields_u8(f);
        value |= (byte & 0x7f) << shift;
    }
    f->overran |= byte >= 0x80;
    return f->overran ? 0 : value;
}

/* The text before a NUL, which is taken too. */
static inline struct span fields_string(struct fields *f)
{
    const char *nul = f->rest.len ? memchr(f->rest.at, '\0', f->rest.len) : NULL;
    struct span text = nul ? span_between(f->rest.at, nul) : f->rest;

    fields_bytes(f, text.len + 1);
    return text;
}

/* The text in a field of `size` bytes that is padded with NULs. */
static inline struct span fields_padded(struct fields *f, uint64_t size)
{
    return fields_string(&(struct fields){.rest = fields_bytes(f, size)});
}

/* What follows the first `offset` bytes, to read without moving `f`. */
static inline struct fields fields_at(const struct fields *f, size_t offset)
{
    return (struct fields){.rest = span_from(f->rest, offset), .swapped = f->swapped};
}
