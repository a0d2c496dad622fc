#include "analysis/flat.h"

#include "base/sort.h"

struct entry *flat_weights(const struct answer *answer)
{
    const struct calltree *tree = answer->tree;
    const struct selection *selection = answer->selection;
    struct entry *entries = NEW_ARRAY(struct entry, tree->names->items.len);

    for (int s = 0; s < selection->side_count; s++) {
        const struct selection_side *side = &selection->sides[s];

        for (size_t i = 0, count = answer->profile->buckets.len; i < count; i++)
            entries[tree->item_of[i]].self[s] += selection_weight(side, i, FOR_SELF);
        for (uint32_t node = 1; node < tree->count; node++)
            entries[tree->item[node]].total[s] += side->total[node] * !tree->recurs[node];
    }
    for (uint32_t node = 1; selection->has_edges && node < tree->count; node = tree->end[node])
        entries[tree->item[node]].is_bound = answer_is_bound(answer, node);
    for (size_t i = 0; answer_counts_waits(answer) && i < answer->profile->buckets.len; i++)
        entries[tree->item_of[i]].blocked +=
            selection_weight(&selection->sides[SIDE_CURRENT], i, FOR_SELF) * selection->blocked[i];
    for (uint32_t i = 0; i < tree->names->items.len; i++) {
        entries[i].id = i;
        if (answer->extras)
            entries[i].sums = &answer->extras->of_item[i * (size_t)answer_measures(answer)];
        entry_scale_base(&entries[i], answer, FOR_SELF);
    }
    return entries;
}

void flat_rows(const struct answer *answer, enum sort_order order, entry_vec *rows)
{
    struct frame_names *names = answer->tree->names;

    vec_free(rows);
    rows->at = flat_weights(answer);
    rows->cap = names->items.len;
    for (size_t i = 0; i < names->items.len; i++)
        if (entry_is_listed(&rows->at[i], answer))
            rows->at[rows->len++] = rows->at[i];
    entries_sort(answer, names, rows->at, rows->len, sizeof *rows->at, order);
}

void flat_sort_as_shown(const struct answer *answer, enum sort_order order, entry_vec *rows)
{
    if (order != SORT_SELF && order != SORT_MODULE && order != SORT_TOTAL)
        return;
    struct keyed *keys = NEW_ARRAY(struct keyed, rows->len);
    uint32_t *tie = NEW_ARRAY(uint32_t, rows->len); /* the same for rows that may change places */

    for (uint32_t i = 0; i < rows->len; i++) {
        const struct entry *row = &rows->at[i];

        keys[i] = (struct keyed){sort_falling(entry_least_total(row, answer)), i};
        if (i > 0 && order != SORT_TOTAL)
            tie[i] = tie[i - 1] +
                     (row->self[SIDE_CURRENT] != row[-1].self[SIDE_CURRENT] ||
                      (order == SORT_MODULE && answer_item(answer, row->id)->module !=
                                                   answer_item(answer, row[-1].id)->module));
    }
    sort_keyed(keys, rows->len);
    for (size_t i = 0; i < rows->len; i++)
        keys[i].key = tie[keys[i].id];
    sort_keyed(keys, rows->len);
    sort_apply(rows->at, sizeof *rows->at, keys, rows->len);
    free(tie);
    free(keys);
}

bool flat_search(const struct answer *answer, const struct frame_names *names, entry_vec *rows,
                 struct error *err)
{
    const struct query *query = &answer->query;
    size_t kept = 0;

    if (!query->match)
        return true;
    uint8_t *matches = answer_search(answer, names, err);
    if (!matches)
        return false;
    for (size_t i = 0; i < rows->len; i++)
        if (matches[rows->at[i].id])
            rows->at[kept++] = rows->at[i];
    rows->len = kept;
    free(matches);
    return true;
}
