#include "base/sort.h"

#include <string.h>

enum { FEW = 48, DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static void insertion_sort(struct keyed *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct keyed item = items[i];
        size_t at = i;

        for (; at && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void sort_by_digit(const struct keyed *from, struct keyed *to, size_t count, int shift)
{
    uint32_t next[DIGITS] = {0};

    for (size_t i = 0; i < count; i++)
        next[from[i].key >> shift & (DIGITS - 1)]++;
    for (uint32_t digit = 0, start = 0; digit < DIGITS; digit++) {
        uint32_t size = next[digit];

        next[digit] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        to[next[from[i].key >> shift & (DIGITS - 1)]++] = from[i];
}

void sort_keyed(struct keyed *items, size_t count)
{
    uint64_t varying = 0;
    bool sorted = true;

    if (count <= FEW) {
        insertion_sort(items, count);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        varying |= items[i].key ^ items[0].key;
        sorted &= items[i - 1].key <= items[i].key;
    }
    if (sorted)
        return;

    struct keyed *spare = NEW_ARRAY(struct keyed, count), *from = items, *to = spare;
    while (varying) { /* bits that all keys share need no pass */
        int shift = __builtin_ctzll(varying);
        struct keyed *done = to;

        sort_by_digit(from, to, count, shift);
        to = from;
        from = done;
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
    free(spare);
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
