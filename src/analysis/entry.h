/* The weights of one row, on both sides of a comparison, and the orders that rows can have. */
#pragma once

#include "engine/answer.h"

struct entry {
    uint32_t id;   /* an item, unless the result says otherwise */
    bool is_bound; /* the total is only an upper one */
    int64_t self[SIDE_COUNT], total[SIDE_COUNT];
    int64_t
        blocked;   /* where it is known: the part of the current self, or in a tree of the total */
    int64_t *sums; /* for each measure of the answer's extras; or NULL */
};

typedef VEC(struct entry) entry_vec;

bool entry_is_empty(const struct entry *entry);
/* Unless it is, and has no weight in a column either. */
bool entry_is_listed(const struct entry *entry, const struct answer *answer);
/* Whether the total is below the self weight, because the list of chains was cut. */
bool entry_total_is_cut(const struct entry *entry, const struct answer *answer);
/* The current total; or the self weight, which is its lower bound, if it is cut. */
int64_t entry_least_total(const struct entry *entry, const struct answer *answer);
/* Applies --normalize. `self_use` is where the self weights came from. */
void entry_scale_base(struct entry *entry, const struct answer *answer, enum bucket_use self_use);
/* Current minus base. */
int64_t weight_change(const int64_t weights[SIDE_COUNT]);

/* The larger of the two, without its sign. */
static inline int64_t weight_size(const int64_t weights[SIDE_COUNT])
{
    return MAX(llabs(weights[SIDE_CURRENT]), llabs(weights[SIDE_BASE]));
}

/* The query's order; by default `usual`, or in a comparison the change in that column. */
enum sort_order entry_order(const struct answer *answer, enum sort_order usual);
/* The same for rows that have neither a total nor a module. */
enum sort_order entry_self_order(const struct answer *answer);
/* What sort_keyed orders an entry by. Orders by name all give 0. */
uint64_t entry_sort_key(const struct answer *answer, const struct entry *entry,
                        enum sort_order order);
/* Sorts rows that are `size` bytes long and start with an entry of these names. Ties by name. */
void entries_sort(const struct answer *answer, struct frame_names *names, void *rows, size_t count,
                  size_t size, enum sort_order order);
/*
 * The same for a screen of the answer's items, which shows a total that was cut as its lower bound:
 * totals sort as they read, and break ties in self. False if it is cancelled.
 */
bool entries_sort_as_shown(const struct answer *answer, entry_vec *rows, enum sort_order order,
                           struct error *err);
