/*
 * A growing list of whole numbers, in as little room as they allow: none while they are all alike,
 * then 32 bits each, and then 64. A zeroed one is empty, and reads as 0 everywhere.
 */
#pragma once

#include "base/sort.h"

struct numbers {
    int32_t *narrow; /* at most one of the two is set */
    int64_t *wide;
    int64_t alike; /* without either */
    size_t len, cap;
};

static inline int64_t numbers_at(const struct numbers *list, size_t index)
{
    return list->narrow ? list->narrow[index] : list->wide ? list->wide[index] : list->alike;
}

/* The general case of numbers_set. */
void numbers_make_room(struct numbers *list, size_t index, int64_t value);

/* Past the end too, with zeros in between. */
static inline void numbers_set(struct numbers *list, size_t index, int64_t value)
{
    bool fits = list->narrow ? index < list->cap && value == (int32_t)value
                : list->wide ? index < list->cap
                             : value == list->alike;

    if (!fits || index > list->len)
        numbers_make_room(list, index, value);
    if (list->narrow)
        list->narrow[index] = (int32_t)value;
    else if (list->wide)
        list->wide[index] = value;
    list->len = MAX(list->len, index + 1);
}

static inline void numbers_add(struct numbers *list, size_t index, int64_t value)
{
    numbers_set(list, index, index < list->len ? numbers_at(list, index) + value : value);
}

/* Cuts it, or adds zeros. */
void numbers_resize(struct numbers *list, size_t len);
/* As sort_apply, over its whole length; and as vec_unshare. */
void numbers_reorder(struct numbers *list, const struct keyed *order);
void numbers_unshare(struct numbers *list);
void numbers_free(struct numbers *list);
