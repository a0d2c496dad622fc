#include "analysis/label_values.h"

#include "base/sort.h"
#include "query/options.h"

/* With `is_whole`, of all the current captures, whatever the answer selects. */
static void weigh(const struct answer *answer, const struct label_index *index, bool is_whole,
                  struct value_row *rows)
{
    const struct profile *p = answer->profile;
    const struct selection_side side = answer->selection->sides[SIDE_CURRENT];
    const uint8_t *blocked = answer->selection->blocked;

    for (size_t i = 0, count = p->buckets.len; i < count; i++) {
        const struct bucket *bucket = &p->buckets.at[i];
        int64_t weight = !is_whole ? selection_weight(&side, i, FOR_SELF)
                                   : side.weight[i] * !(bucket->flags & SAMPLE_CHAIN_ONLY ||
                                                        p->threads.at[bucket->thread].is_base);

        rows[index->of_bucket[i]].weight += weight;
        rows[index->of_bucket[i]].running += weight * !blocked[i];
    }
}

static void sort_by_length(value_rows *values)
{
    struct keyed *order = NEW_ARRAY(struct keyed, values->len);

    for (uint32_t i = 0; i < values->len; i++)
        order[i] = (struct keyed){sort_falling(values->at[i].length), i};
    sort_keyed(order, values->len);
    sort_apply(values->at, sizeof *values->at, order, values->len);
    free(order);
}

bool label_values_weigh(struct engine *engine, const struct answer *shown, struct query wider,
                        const char *key, struct words filters, struct arena *arena,
                        value_rows *values, struct error *err)
{
    const struct profile *p = shown->profile;
    const struct label_index *index = labels_index(shown->catalog, key, err);
    uint8_t *kept = index ? label_values_kept(p, index, filters, err) : NULL;
    bool by_length = query_order(&wider) == SORT_LENGTH;

    query_drop_base(&wider);
    wider.columns.len = 0;
    bool is_whole = !query_filters(&wider, STAGE_ALL) && !shown->query.swap;
    const struct answer *answer = !kept      ? NULL
                                  : is_whole ? counted_keep(shown)
                                             : engine_ask(engine, &wider, err);
    struct value_row *rows = answer ? NEW_ARRAY(struct value_row, index->values.len) : NULL;

    if (answer)
        weigh(answer, index, is_whole, rows);
    for (size_t i = 0; answer && index->of_capture && i < p->captures.len; i++)
        rows[index->of_capture[i]].length = p->captures.at[i].frame_length;
    for (size_t i = 1; answer && i <= index->values.len; i++) {
        size_t value = i % index->values.len; /* NO_VALUE comes last */

        if (rows[value].weight == 0)
            continue;
        rows[value].label = arena_printf(arena, "%s=%s", key, index->values.at[value]);
        rows[value].is_kept = kept[value];
        vec_push(values, rows[value]);
    }
    if (by_length)
        sort_by_length(values);
    counted_drop(answer);
    free(rows);
    free(kept);
    return answer != NULL;
}
