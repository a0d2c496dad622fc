#include "analysis/label_values.h"

#include "query/options.h"

bool label_values_weigh(struct engine *engine, const struct query *query, const char *key,
                        enum sort_order order, struct label_values *values, struct error *err)
{
    struct catalog *catalog = engine_catalog(engine);
    struct query all = *query;

    *values = (struct label_values){.index = labels_index(catalog, key, err)};
    query_drop_base(&all);
    all.is_alone = true;
    all.labels = labels_without(&values->arena, query->labels, key);
    all.split = words_with(&values->arena, (struct words){0}, key);
    all.sort = sort_names[order];
    all.match = NULL;
    all.columns.len = 0;
    all.exclude_blocked = false;
    values->is_filtered = all.labels.len < query->labels.len;
    return values->index &&
           (values->kept =
                label_values_kept(catalog->profile, values->index, query->labels, err)) &&
           (values->answer = engine_ask_threads(engine, &all, err)) &&
           threads_build(values->answer, &values->rows, err);
}

bool label_values_keep(const struct label_values *values, const struct thread_row *row)
{
    const struct thread_groups *groups = values->answer->threads;

    return values
        ->kept[values->index->of_bucket[groups->buckets[groups->first_bucket[row->entry.id]]]];
}

void label_values_free(struct label_values *values)
{
    thread_rows_free(&values->rows);
    counted_drop(values->answer);
    free(values->kept);
    arena_free(&values->arena);
}
