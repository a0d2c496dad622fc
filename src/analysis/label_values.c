#include "analysis/label_values.h"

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

bool label_values_weigh(struct engine *engine, const struct query *query, const char *key,
                        struct arena *arena, struct label_values *values, struct error *err)
{
    struct catalog *catalog = engine_catalog(engine);
    const struct label_index *index = labels_index(catalog, key, err);
    uint8_t *kept = index ? label_values_kept(catalog->profile, index, query->labels, err) : NULL;
    struct query all = *query;

    query_drop_base(&all);
    all.labels = labels_without(arena, query->labels, key);
    all.columns.len = 0;
    all.exclude_blocked = false;
    *values = (struct label_values){.is_filtered = all.labels.len < query->labels.len};

    /* Then the query's own answer will do, which is at hand. */
    bool is_whole = !query_filters(&all, STAGE_ALL) && !query->swap;
    const struct answer *answer = kept ? engine_ask(engine, is_whole ? query : &all, err) : NULL;
    if (answer) {
        struct value_row *rows = NEW_ARRAY(struct value_row, index->values.len);

        weigh(answer, index, is_whole, rows);
        for (size_t i = 1; i <= index->values.len; i++) {
            size_t value = i % index->values.len; /* NO_VALUE comes last */

            if (rows[value].weight == 0)
                continue;
            rows[value].label = arena_printf(arena, "%s=%s", key, index->values.at[value]);
            rows[value].is_kept = kept[value];
            vec_push(&values->rows, rows[value]);
        }
        free(rows);
    }
    counted_drop(answer);
    free(kept);
    return answer != NULL;
}
