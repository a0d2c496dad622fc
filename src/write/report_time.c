/* The reports of when things ran: heatmap and timeline. */
#include "analysis/describe.h"
#include "analysis/timeline.h"
#include "base/pattern.h"
#include "write/writers.h"

enum { SECOND = 1000000000, DEFAULT_HEAT_ROWS = 50, MOST_CELLS = 50000000 };

bool report_heatmap(struct table *table, const struct query *query, const struct write_job *job)
{
    struct time_grid grid = {SECOND, query->heat_rows ? query->heat_rows : DEFAULT_HEAT_ROWS};
    uint8_t *holding = NULL;
    struct time_range span = {.is_set = true};

    (void)job;
    if (!table_ask(table, query) || !timeline_need_times(table->answer->profile, table->err))
        return false;
    timeline_span(table->answer, &span.from, &span.to);
    span = range_clip(span, table->answer->selection->sides[SIDE_CURRENT].range);
    int64_t first = grid_cell_at(grid, span.from), count = grid_cell_at(grid, span.to) - first + 1;
    if (count > MOST_CELLS)
        return fail(table->err, "the heat map would have more cells than the limit of 50,000,000; "
                                "narrow it with --range or --heat-rows");
    if (query->match && !(holding = timeline_search(table->answer, query->match, table->err)))
        return false;

    int64_t *weights = grid_weigh(table->answer, grid, first, (size_t)count, holding);
    table_column(table, "column", "Second", COLUMN_NUMBER);
    table_column(table, "row", "Row", COLUMN_NUMBER);
    table_column(table, "self", "Self", COLUMN_WEIGHT);
    table_begin(table);
    table_headings(table);
    for (int64_t i = 0; i < count; i++) {
        int64_t row = ((first + i) % grid.rows + grid.rows) % grid.rows;

        if (weights[i] == 0 || !table_wants_row(table))
            continue;
        table_number(table, (first + i - row) / grid.rows);
        table_number(table, row);
        table_weight(table, weights[i], describe_whole(table->answer, SIDE_CURRENT));
    }
    free(weights);
    free(holding);
    return true;
}

static void put_stretch(struct table *table, const struct stretch *stretch)
{
    static const char *const kinds[] = {"running", "blocked", "gap", "mark"};
    const struct thread_group *group =
        stretch->group == NO_ID ? NULL : &table->answer->threads->list.at[stretch->group];

    table_number(table, group ? group->tid : NO_NUMBER);
    table_time(table, stretch->start);
    table_time(table, stretch->end);
    table_text(table, stretch->name);
    table_text(table, group ? group->name : NULL);
    table_text(table, kinds[stretch->kind]);
}

bool report_timeline(struct table *table, const struct query *query, const struct write_job *job)
{
    struct pattern *pattern = query->match ? pattern_compile(query->match, table->err) : NULL;
    stretch_vec stretches = {0};
    bool ok = (pattern || !query->match) &&
              (table->answer = engine_ask_threads(table->engine, query, table->err)) &&
              timeline_build(table->answer, &stretches, table->err);
    size_t kept = 0;

    (void)job;
    for (size_t i = 0; ok && i < stretches.len; i++) {
        enum match match =
            pattern ? pattern_match(pattern, stretches.at[i].name, table->err) : MATCH_YES;

        ok = match != MATCH_FAILED;
        if (match == MATCH_YES)
            stretches.at[kept++] = stretches.at[i];
    }
    if (ok) {
        table_column(table, "tid", "Thread", COLUMN_NUMBER);
        table_column(table, "start", "Start (s)", COLUMN_NUMBER);
        table_column(table, "end", "End (s)", COLUMN_NUMBER);
        table_column(table, "name", "What", COLUMN_NAME);
        table_column(table, "thread", "Thread name", COLUMN_TEXT);
        table_column(table, "kind", "Kind", COLUMN_TEXT);
        table_begin(table);
        table_headings(table);
    }
    for (size_t i = 0; ok && i < kept && table_wants_row(table); i++)
        put_stretch(table, &stretches.at[i]);
    vec_free(&stretches);
    pattern_free(pattern);
    return ok;
}
