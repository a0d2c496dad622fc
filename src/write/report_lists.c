/* The reports that are plain lists: flat, category, threads, labels and info. */
#include "analysis/flat.h"
#include "analysis/groups.h"
#include "analysis/info.h"
#include "analysis/noise.h"
#include "analysis/thread_folds.h"
#include "write/writers.h"

/* `noise` is NULL without a base. */
static void put_function(struct table *table, const struct entry *row, struct noise *noise)
{
    static const char *const marks[] = {[NOISE_WITHIN] = "within", [NOISE_BEYOND] = "beyond"};
    enum significance is = noise ? noise_of_item(noise, row->id, FOR_SELF).is : NOISE_UNTOLD;

    item_cells(table, row->id);
    measure_cells(table, row->self);
    if (noise)
        table_text(table, marks[is]);
    measure_cells(table, table->answer->selection->has_totals ? row->total : NULL);
    edge_cells(table, row, row->self);
    source_cells(table, row->id);
    if (noise)
        table_flag(table, is == NOISE_BEYOND, is != NOISE_UNTOLD);
    table_extra_cells(table, row->sums);
}

bool report_flat(struct table *table, const struct query *query, const struct write_job *job)
{
    entry_vec rows = {0};

    (void)job;
    if (!table_ask(table, query))
        return false;
    flat_rows(table->answer, entry_order(table->answer, SORT_SELF), &rows);
    bool ok = flat_search(table->answer, table->answer->tree->names, &rows, table->err);
    struct noise *noise = ok && answer_compares(table->answer) ? noise_new(table->answer) : NULL;
    if (ok) {
        item_columns(table);
        measure_columns(table, MEASURE_SELF);
        if (noise)
            table_column(table, NULL, "Vs noise", COLUMN_CHANGE);
        measure_columns(table, MEASURE_TOTAL);
        edge_columns(table, "Self/call");
        source_columns(table);
        if (noise)
            table_column(table, "significant", NULL, COLUMN_NUMBER);
        table_extra_columns(table);
        table_begin(table);
        table_headings(table);
    }
    for (size_t i = 0; ok && i < rows.len && table_wants_row(table); i++)
        put_function(table, &rows.at[i], noise);
    noise_free(noise);
    vec_free(&rows);
    return ok;
}

static void put_groups(struct table *table, const struct groups *groups, const uint8_t *matches)
{
    const struct selection_side *side = &table->answer->selection->sides[SIDE_CURRENT];

    table_column(table, "name", groups->of_packages ? "Package" : "Category", COLUMN_NAME);
    measure_columns(table, MEASURE_SELF);
    table_column(table, "running", side->blocked ? "Of running" : NULL, COLUMN_SHARE);
    table_column(table, "depth", NULL, COLUMN_NUMBER);
    table_begin(table);
    table_headings(table);
    for (size_t i = 0; i < groups->rows.len; i++) {
        const struct group *group = &groups->rows.at[i];

        if ((matches && !matches[group->entry.id]) || !table_wants_row(table))
            continue;
        table->indent = 2 * group->depth;
        table_text(table, group_name(table->answer, groups, group));
        measure_cells(table, group->entry.self);
        table_weight(table, group_running(group),
                     group_running(group) ? side->kept - side->blocked : 0);
        table_number(table, group->depth);
    }
}

bool report_category(struct table *table, const struct query *query, const struct write_job *job)
{
    struct groups groups = {0};
    uint8_t *matches = NULL;
    bool ok = table_ask(table, query) && groups_build(table->answer, false, &groups, table->err);

    (void)job;
    if (ok && query->match)
        ok = (matches = answer_search(table->answer, groups.names, table->err)) != NULL;
    if (ok)
        put_groups(table, &groups, matches);
    free(matches);
    groups_free(&groups);
    return ok;
}

static void put_thread(struct table *table, const struct thread_row *row, bool has_lengths)
{
    const struct thread_group *group = row->group;

    table_number(table, group->tid);
    table_text(table, group->name);
    measure_cells(table, row->is_known ? row->entry.self : NULL);
    table_weight(table, running_of(table, row), row->kept);
    table_weight(table, row->is_known ? row->in_main : NO_NUMBER, row->kept);
    table_number(table, group->pid);
    table_text(table, item_text(table, row->runs_in));
    table_text(table, item_text(table, row->waits_in));
    if (has_lengths)
        table_time(table, group->length ? group->length : NO_TIME);
    table_extra_cells(table, row->entry.sums);
}

bool report_threads(struct table *table, const struct query *query, const struct write_job *job)
{
    thread_rows rows = {0};
    struct thread_lines lines = {0};
    bool has_lengths = false;
    bool ok = (table->answer = threads_ask(table->engine, query, table->err)) &&
              threads_build(table->answer, &rows, table->err);

    (void)job;
    if (ok) {
        thread_lines_build(table->answer, &rows, false, &lines);
        for (size_t i = 0; i < rows.len; i++)
            has_lengths |= rows.at[i].group->length != 0;
        table_column(table, "tid", query->split.len ? NULL : "Thread", COLUMN_NUMBER);
        table_column(table, "name", query->split.len ? "Label" : "Name or entry function",
                     COLUMN_NAME);
        measure_columns(table, MEASURE_SELF);
        table_column(table, "running", "Running", COLUMN_SHARE);
        table_column(table, "in_main", "In exe", COLUMN_SHARE);
        table_column(table, "pid", NULL, COLUMN_NUMBER);
        table_column(table, "runs_in", NULL, COLUMN_TEXT);
        table_column(table, "waits_in", NULL, COLUMN_TEXT);
        if (has_lengths)
            table_column(table, "length", "Length (s)", COLUMN_NUMBER);
        table_extra_columns(table);
        table_begin(table);
        table_headings(table);
    }
    id_vec shown = {0};
    for (uint32_t i = 0; i < MIN(lines.list.len, table->limit); i++)
        vec_push(&shown, i);
    thread_lines_find_activity(table->answer, &lines, (struct ids){shown.at, shown.len});
    for (size_t i = 0; i < lines.list.len && table_wants_row(table); i++)
        put_thread(table, &lines.list.at[i].row, has_lengths);
    vec_free(&shown);
    thread_lines_free(&lines);
    thread_rows_free(&rows);
    return ok;
}

/* The limit is for each key, so that one with many values does not hide the rest. */
static bool put_values(struct table *table, const char *key, size_t most)
{
    struct query query = table->answer->query;
    thread_rows rows = {0};

    query.split = (struct words){&key, 1};
    const struct answer *answer = engine_ask_threads(table->engine, &query, table->err);
    bool ok = answer && threads_build(answer, &rows, table->err);
    table->limit = most == SIZE_MAX ? most : table->rows + most;
    for (size_t i = 0; ok && i < rows.len && table_wants_row(table); i++) {
        const struct thread_row *row = &rows.at[i];

        table_text(table, key);
        table_text(table, row->group->values);
        measure_cells(table, row->entry.self);
        table_weight(table, running_of(table, row), row->kept);
        table_extra_cells(table, row->entry.sums);
    }
    thread_rows_free(&rows);
    counted_drop(answer);
    return ok;
}

bool report_labels(struct table *table, const struct query *query, const struct write_job *job)
{
    enum { TEXT_ROWS = 10, WIDEST_KEY = 24 };
    size_t most = job->top == ROWS_DEFAULT && form_is_human(table->form) ? TEXT_ROWS : table->limit;
    struct words keys = query->split;
    bool ok = table_ask(table, query) &&
              (keys.len || labels_keys(table->answer->catalog, &keys, table->err));

    if (!ok)
        return false;
    struct column *key = table_column(table, "key", "Key", COLUMN_TEXT);
    for (size_t i = 0; i < keys.len; i++)
        key->width = MAX(key->width, (int)strnlen(keys.at[i], WIDEST_KEY));
    table_column(table, "name", "Value", COLUMN_NAME);
    measure_columns(table, MEASURE_SELF);
    table_column(table, "running", "Running", COLUMN_SHARE);
    table_extra_columns(table);
    table_begin(table);
    table_headings(table);
    for (size_t i = 0; ok && i < keys.len; i++)
        ok = put_values(table, keys.at[i], most);
    return ok;
}

static void put_fact(struct table *table, const char *name, const char *value)
{
    if (table_wants_row(table)) {
        table_text(table, name);
        table_text(table, value);
    }
}

bool report_info(struct table *table, const struct query *query, const struct write_job *job)
{
    enum { WIDEST_NAME = 32 };
    struct info info = {0};

    if (!table_ask(table, query))
        return false;
    const struct warnings *warnings = &table->answer->profile->warnings;
    info_build(table->answer, &info);
    if (job->top == ROWS_DEFAULT)
        table->limit = SIZE_MAX;
    struct column *name = table_column(table, "name", "", COLUMN_TEXT);
    for (size_t i = 0; i < info.rows.len; i++)
        name->width = MAX(name->width, (int)strnlen(info.rows.at[i].name, WIDEST_NAME));
    table_column(table, "value", "", COLUMN_NAME);
    table_begin(table);
    for (size_t i = 0; i < info.rows.len; i++)
        put_fact(table, info.rows.at[i].name, info.rows.at[i].value);
    for (size_t i = 0; i < warnings->lines.len; i++)
        put_fact(table, "warning", warnings->lines.at[i]);
    info_free(&info);
    return true;
}
