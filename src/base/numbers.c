#include "base/numbers.h"

#include "base/vec.h"

/* Gives each number a cell of its own, of 64 bits or of 32. */
static void spell_out(struct numbers *list, bool is_wide, size_t cap)
{
    struct numbers old = *list;

    list->cap = cap;
    list->wide = is_wide ? mem_resize(NULL, cap, sizeof *list->wide) : NULL;
    list->narrow = is_wide ? NULL : mem_resize(NULL, cap, sizeof *list->narrow);
    for (size_t i = 0; i < old.len; i++) {
        if (is_wide)
            list->wide[i] = numbers_at(&old, i);
        else
            list->narrow[i] = (int32_t)old.alike;
    }
    free(old.narrow);
}

void numbers_make_room(struct numbers *list, size_t index, int64_t value)
{
    if (!list->narrow && !list->wide) {
        list->alike = list->len ? list->alike : index ? 0 : value;
        if (value == list->alike && (index <= list->len || !value))
            return;
        spell_out(list, list->alike != (int32_t)list->alike, MAX(list->len, index + 1));
    }
    if (list->narrow && value != (int32_t)value)
        spell_out(list, true, list->cap);
    if (list->narrow && index > list->len)
        list->narrow =
            vec_resized(list->narrow, &list->len, &list->cap, index, sizeof *list->narrow);
    else if (index > list->len)
        list->wide = vec_resized(list->wide, &list->len, &list->cap, index, sizeof *list->wide);
    if (list->narrow && index >= list->cap)
        list->narrow = vec_grown(list->narrow, &list->cap, index + 1, sizeof *list->narrow);
    else if (index >= list->cap)
        list->wide = vec_grown(list->wide, &list->cap, index + 1, sizeof *list->wide);
}

void numbers_resize(struct numbers *list, size_t len)
{
    if (len > list->len)
        numbers_set(list, len - 1, 0);
    list->len = len;
    if (len == 0)
        numbers_free(list);
}

void numbers_reorder(struct numbers *list, const struct keyed *order)
{
    if (list->narrow)
        sort_apply(list->narrow, sizeof *list->narrow, order, list->len);
    if (list->wide)
        sort_apply(list->wide, sizeof *list->wide, order, list->len);
}

void numbers_unshare(struct numbers *list)
{
    list->cap = list->len;
    if (list->narrow)
        list->narrow = mem_copy(list->narrow, list->len, sizeof *list->narrow);
    if (list->wide)
        list->wide = mem_copy(list->wide, list->len, sizeof *list->wide);
}

void numbers_free(struct numbers *list)
{
    free(list->narrow);
    free(list->wide);
    *list = (struct numbers){0};
}
