/* A stable sort of ids by 64-bit keys, in linear time. */
#pragma once

#include "base/mem.h"

/* Without padding: two for each sample are the peak of loading a capture that is out of order. */
struct keyed {
    uint64_t key;
    uint32_t id;
} __attribute__((packed, aligned(4)));

/* By the high bits of the keys, which `bits` has set. */
void sort_keyed_by(struct keyed *items, size_t count, uint64_t bits);

static inline void sort_keyed(struct keyed *items, size_t count)
{
    sort_keyed_by(items, count, UINT64_MAX);
}

/* The index of the first sorted item whose key is at least this, or `count`. */
static inline size_t sort_first_from(const struct keyed *items, size_t count, uint64_t key)
{
    size_t low = 0;

    while (low < count) {
        size_t middle = low + (count - low) / 2;

        if (items[middle].key < key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* The same by texts[id], in byte order. It uses the keys as it goes. */
void sort_texts(struct keyed *items, size_t count, const char *const *texts);

/* Keys that put signed numbers in rising and in falling order. */
static inline uint64_t sort_rising(int64_t value)
{
    return (uint64_t)value ^ (UINT64_C(1) << 63);
}

static inline uint64_t sort_falling(int64_t value)
{
    return ~sort_rising(value);
}

/* Rearranges `count` elements of `size` bytes so that element i is the old order[i].id. */
void sort_apply(void *elements, size_t size, const struct keyed *order, size_t count);
