/* The reports of when things ran: heatmap and timeline. */
#include "analysis/describe.h"
#include "analysis/timeline.h"
#include "base/pattern.h"
#include "base/text.h"
#include "write/writers.h"

enum { SECOND = 1000000000, DEFAULT_HEAT_ROWS = 50, MOST_CELLS = 50000000 };

bool report_heatmap(struct table *table, const struct query *query, const struct write_job *job)
{
    struct time_grid grid = {SECOND, query->heat_rows ? query->heat_rows : DEFAULT_HEAT_ROWS};
    uint8_t *holding = NULL;
    struct time_range span = {.is_set = true};

    (void)job;
    if (!table_ask(table, query) || !timeline_need_times(table->answer, table->err))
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

/* The fewest that spell each of these times exactly. */
static int decimals_for(const struct stretch *stretches, size_t count)
{
    int decimals = 0;

    for (const struct stretch *at = stretches; at < stretches + count; at++)
        while (at->start % (SECOND / decimal_power(decimals)) ||
               at->end % (SECOND / decimal_power(decimals)))
            decimals++;
    return decimals;
}

static struct human spell_time(int64_t time, int decimals)
{
    int64_t fraction = llabs(time) % SECOND / (SECOND / decimal_power(decimals));
    struct human spelled;

    snprintf(spelled.text, sizeof spelled.text, "%s%lld%s%.*lld", time < 0 ? "-" : "",
             llabs(time) / SECOND, decimals ? "." : "", decimals, (long long)fraction);
    return spelled;
}

static const struct thread_group *thread_of(const struct table *table,
                                            const struct stretch *stretch)
{
    return stretch->group == NO_ID ? NULL : &table->answer->threads->list.at[stretch->group];
}

/*
 * In the text form, times have their points in line, and the columns fit the rows that are shown.
 */
static void put_stretches(struct table *table, const struct stretch *stretches, size_t count)
{
    enum { WIDEST_THREAD = 40 };
    static const char *const kinds[] = {"running", "blocked", "gap", "mark"};
    size_t shown = form_is_human(table->form) ? MIN(count, table->limit) : 0;
    int decimals = shown ? decimals_for(stretches, shown) : 0;

    table_column(table, "tid", "Thread", COLUMN_NUMBER);
    struct column *start = table_column(table, "start", "Start (s)", COLUMN_NUMBER);
    struct column *end = table_column(table, "end", "End (s)", COLUMN_NUMBER);
    table_column(table, "name", "What", COLUMN_NAME);
    struct column *thread = table_column(table, "thread", "Thread name", COLUMN_TEXT);
    table_column(table, "kind", "Kind", COLUMN_TEXT)->width = (int)strlen("running");
    for (size_t i = 0; i < shown; i++) {
        const struct thread_group *group = thread_of(table, &stretches[i]);
        int name = group ? text_width(span_of(group->name)) : 0;

        start->width =
            MAX(start->width, (int)strlen(spell_time(stretches[i].start, decimals).text));
        end->width = MAX(end->width, (int)strlen(spell_time(stretches[i].end, decimals).text));
        thread->width = MAX(thread->width, MIN(name, WIDEST_THREAD));
    }
    table_begin(table);
    table_headings(table);
    for (size_t i = 0; i < count && table_wants_row(table); i++) {
        const struct stretch *at = &stretches[i];
        const struct thread_group *group = thread_of(table, at);

        table_number(table, group ? group->tid : NO_NUMBER);
        table_figure(table, (struct decimal){at->start, 9}, spell_time(at->start, decimals).text);
        table_figure(table, (struct decimal){at->end, 9}, spell_time(at->end, decimals).text);
        table_text(table, at->name);
        table_text(table, group ? group->name : NULL);
        table_text(table, kinds[at->kind]);
    }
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
    if (ok)
        put_stretches(table, stretches.at, kept);
    vec_free(&stretches);
    pattern_free(pattern);
    return ok;
}
