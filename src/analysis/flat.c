#include "analysis/flat.h"

#include "base/pool.h"

/* Of each item. */
enum { SELF, BLOCKED = SELF + SIDE_COUNT, SELF_SUMS };

static void add_buckets(const void *context, struct stripe stripe, int64_t *sums)
{
    const struct answer *answer = context;
    const uint32_t *item_of = answer->tree->item_of;
    const uint8_t *blocked = answer->selection->blocked;

    for (int s = 0; s < answer->selection->side_count; s++) {
        const struct selection_side side = answer->selection->sides[s];

        for (size_t i = stripe.from; i < stripe.to; i++) {
            int64_t weight = selection_weight(&side, i, FOR_SELF),
                    *of_item = &sums[item_of[i] * (size_t)SELF_SUMS];

            of_item[SELF + s] += weight;
            of_item[BLOCKED] += weight * (blocked[i] & (s == SIDE_CURRENT));
        }
    }
}

static void add_nodes(const void *context, struct stripe stripe, int64_t *sums)
{
    const struct answer *answer = context;
    const struct calltree tree = *answer->tree;

    for (int s = 0; s < answer->selection->side_count; s++) {
        const int64_t *total = answer->selection->sides[s].total;

        for (size_t node = MAX(stripe.from, 1); node < stripe.to; node++)
            sums[tree.item[node] * (size_t)SIDE_COUNT + (size_t)s] +=
                total[node] * !tree.recurs[node];
    }
}

static void *sum_selves(const struct answer *answer)
{
    return pool_sums(answer->profile->buckets.len, answer->tree->names->items.len * SELF_SUMS,
                     add_buckets, answer);
}

static void *sum_totals(const struct answer *answer)
{
    return pool_sums(answer->tree->count, answer->tree->names->items.len * SIDE_COUNT, add_nodes,
                     answer);
}

int64_t flat_self(const struct answer *answer, uint32_t item, enum side side)
{
    return ((const int64_t *)answer_derive(answer, sum_selves,
                                           NULL))[item * (size_t)SELF_SUMS + SELF + side];
}

struct entry *flat_weights(const struct answer *answer)
{
    const struct calltree *tree = answer->tree;
    const int64_t *selves = answer_derive(answer, sum_selves, NULL);
    const int64_t *totals = answer_derive(answer, sum_totals, NULL);
    struct entry *entries = NEW_ARRAY(struct entry, tree->names->items.len);

    for (uint32_t node = 1; answer->selection->has_edges && node < tree->count;
         node = tree->end[node])
        entries[tree->item[node]].is_bound = answer_is_bound(answer, node);
    for (uint32_t i = 0; i < tree->names->items.len;
         i++, selves += SELF_SUMS, totals += SIDE_COUNT) {
        memcpy(entries[i].self, selves + SELF, sizeof entries[i].self);
        memcpy(entries[i].total, totals, sizeof entries[i].total);
        entries[i].blocked = answer_counts_waits(answer) ? selves[BLOCKED] : 0;
        entries[i].id = i;
        if (answer->extras)
            entries[i].sums = &answer->extras->of_item[i * (size_t)answer_measures(answer)];
        entry_scale_base(&entries[i], answer, FOR_SELF);
    }
    return entries;
}

void flat_entries(const struct answer *answer, entry_vec *rows)
{
    vec_free(rows);
    rows->at = flat_weights(answer);
    rows->cap = answer->tree->names->items.len;
    for (size_t i = 0; i < rows->cap; i++)
        if (entry_is_listed(&rows->at[i], answer))
            rows->at[rows->len++] = rows->at[i];
}

void flat_rows(const struct answer *answer, enum sort_order order, entry_vec *rows)
{
    flat_entries(answer, rows);
    entries_sort(answer, answer->tree->names, rows->at, rows->len, sizeof *rows->at, order);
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
