#include "base/sort.h"

#include <string.h>

#include "base/vec.h"

enum { FEW = 48, DIGIT_BITS = 11, SMALL_DIGIT_BITS = 6 };

static void insertion_sort(struct keyed *items, size_t count, uint64_t bits)
{
    for (size_t i = 1; i < count; i++) {
        struct keyed item = items[i];
        size_t at = i;

        for (; at && (items[at - 1].key & bits) > (item.key & bits); at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void sort_by_digit(const struct keyed *from, struct keyed *to, size_t count, int shift,
                          uint32_t mask)
{
    uint32_t next[1 << DIGIT_BITS];

    memset(next, 0, (mask + 1) * sizeof *next);
    for (size_t i = 0; i < count; i++)
        next[from[i].key >> shift & mask]++;
    for (uint32_t digit = 0, start = 0; digit <= mask; digit++) {
        uint32_t size = next[digit];

        next[digit] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        to[next[from[i].key >> shift & mask]++] = from[i];
}

void sort_keyed_by(struct keyed *items, size_t count, uint64_t bits)
{
    uint64_t varying = 0;
    bool sorted = true;

    if (count <= FEW) {
        insertion_sort(items, count, bits);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        varying |= (items[i].key ^ items[0].key) & bits;
        sorted &= (items[i - 1].key & bits) <= (items[i].key & bits);
    }
    if (sorted)
        return;

    uint32_t mask = (1U << (count < 1U << DIGIT_BITS ? SMALL_DIGIT_BITS : DIGIT_BITS)) - 1;
    struct keyed *spare = mem_resize(NULL, count, sizeof *spare), *from = items, *to = spare;
    while (varying) { /* bits that all keys share need no pass */
        int shift = __builtin_ctzll(varying);
        struct keyed *done = to;

        sort_by_digit(from, to, count, shift, mask);
        to = from;
        from = done;
        varying &= ~((uint64_t)mask << shift);
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
    free(spare);
}

/* Items whose texts agree in their first `depth` bytes. */
struct run {
    struct keyed *items;
    size_t count, depth;
};

/* The next eight bytes, or those before the end, as a number that sorts like them. */
static uint64_t leading_bytes(const char *text)
{
    uint64_t key = 0;

    for (int shift = 56; shift >= 0 && *text; shift -= 8)
        key |= (uint64_t)(uint8_t)*text++ << shift;
    return key;
}

void sort_texts(struct keyed *items, size_t count, const char *const *texts)
{
    enum { AHEAD = 8 };
    VEC(struct run) waiting = {0};

    vec_push(&waiting, (struct run){.items = items, .count = count, .depth = 0});
    while (waiting.len) {
        struct run run = waiting.at[--waiting.len];

        for (size_t i = 0; i < run.count; i++) {
            if (i + AHEAD < run.count)
                __builtin_prefetch(texts[run.items[i + AHEAD].id] + run.depth);
            run.items[i].key = leading_bytes(texts[run.items[i].id] + run.depth);
        }
        sort_keyed(run.items, run.count);
        for (size_t start = 0, end = 0; start < run.count; start = end) {
            while (end < run.count && run.items[end].key == run.items[start].key)
                end++;
            if (end - start > 1 && run.items[start].key & 0xff)
                vec_push(&waiting, (struct run){.items = run.items + start,
                                                .count = end - start,
                                                .depth = run.depth + 8});
        }
    }
    vec_free(&waiting);
}

void sort_apply(void *elements, size_t size, const struct keyed *order, size_t count)
{
    if (count < 2)
        return;
    char *old = memcpy(mem_resize(NULL, count, size), elements, count * size);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)elements + i * size, old + order[i].id * size, size);
    free(old);
}
