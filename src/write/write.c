#include "write/write.h"

#include <unistd.h>

#include "analysis/describe.h"
#include "io/output.h"
#include "write/writers.h"

#define REPORT_ROW(name) {#name, report_##name},
#define REPORT_NAME(name) #name,
#define EXPORT_ROW(name, extensions, is_binary) {#name, extensions, is_binary, export_##name},
#define EXPORT_NAME(name, extensions, is_binary) #name,

const struct report reports[] = {REPORTS(REPORT_ROW)};
const struct export exports[] = {EXPORTS(EXPORT_ROW)};
const char *const report_names[] = {REPORTS(REPORT_NAME) NULL};
const char *const export_names[] = {EXPORTS(EXPORT_NAME) NULL};
const char *const form_names[] = {"text", "tsv", "csv", "json", "markdown", NULL};

const struct report *report_named(const char *name)
{
    for (size_t i = 0; i < ARRAY_LEN(reports); i++)
        if (strcmp(reports[i].name, name) == 0)
            return &reports[i];
    return NULL;
}

void write_choose_by_extension(struct write_job *job)
{
    struct span path = span_of(job->path), stem, extension;

    for (size_t i = 0; i < ARRAY_LEN(exports); i++) {
        for (struct span known = span_of(exports[i].extensions); known.len;) {
            struct span ending = span_word(&known);

            if (ending.len < path.len && span_equal(span_from(path, path.len - ending.len), ending))
                job->export = &exports[i];
        }
    }
    for (enum form form = FORM_TEXT; form_names[form]; form++)
        if (span_split_last(path, '.', &stem, &extension) && span_is(extension, form_names[form]))
            job->form = form;
    if (span_ends(path, ".md"))
        job->form = FORM_MARKDOWN;
}

void item_columns(struct table *table)
{
    enum { WIDEST_MODULE = 24 };
    const struct profile *p = table->answer->profile;
    int width = 0;

    for (size_t i = 0; i < p->functions.len && width < WIDEST_MODULE; i++) {
        const char *module = profile_module_name(p, p->functions.at[i].module);

        width = MAX(width, (int)strnlen(module, WIDEST_MODULE));
    }
    table_column(table, "name", "Name", COLUMN_NAME);
    table_column(table, "module", width ? "Module" : NULL, COLUMN_TEXT)->width = width;
}

const char *item_text(const struct table *table, uint32_t id)
{
    const struct item *item = id == NO_ID ? NULL : answer_item(table->answer, id);

    return !item ? NULL : form_is_human(table->form) ? item->name : item->bare_name;
}

void item_cells(struct table *table, uint32_t item)
{
    table_text(table, item_text(table, item));
    table_text(table, answer_item_module(table->answer, item));
}

void source_columns(struct table *table)
{
    table_column(table, "file", NULL, COLUMN_TEXT);
    table_column(table, "unique_name", NULL, COLUMN_TEXT);
}

void source_cells(struct table *table, uint32_t id)
{
    const struct item *item = answer_item(table->answer, id);

    table_text(table, item->merges ? NULL : item_file(table->answer->profile, item));
    table_text(table, item->name != item->bare_name ? item->name : NULL);
}

void measure_columns(struct table *table, enum measure measure)
{
    static const char *const names[][6] = {
        {"self", "Self", "base_self", "Base self", "self_change", "Change"},
        {"total", "Total", "base_total", "Base total", "total_change", "Change"},
        {"through", "Through", "base_through", "Base through", "through_change", "Change"},
    };
    const char *const *name = names[measure];

    table_column(table, name[0], name[1], COLUMN_WEIGHT);
    if (answer_compares(table->answer)) {
        table_column(table, name[2], name[3], COLUMN_WEIGHT);
        table_column(table, name[4], name[5], COLUMN_CHANGE);
    }
}

void measure_cells(struct table *table, const int64_t weights[SIDE_COUNT])
{
    const struct answer *answer = table->answer;

    for (int s = 0; s < answer->selection->side_count; s++)
        table_weight(table, weights ? weights[s] : NO_NUMBER, describe_whole(answer, s));
    if (answer_compares(answer))
        table_change(table, weights ? weight_change(weights) : NO_NUMBER);
}

void edge_columns(struct table *table, const char *each)
{
    if (!table->answer->profile->has_edges)
        return;
    table_column(table, NULL, answer_has_bounds(table->answer) ? "Total is" : NULL, COLUMN_CHANGE);
    table_column(table, "total_is_bound", NULL, COLUMN_NUMBER);
    table_column(table, "calls", "Calls", COLUMN_NUMBER);
    table_column(table, NULL, each, COLUMN_NUMBER);
}

void edge_cells(struct table *table, const struct entry *row, const int64_t weights[SIDE_COUNT])
{
    const struct metric *metric = table->answer->selection->metric;

    if (!table->answer->profile->has_edges)
        return;
    int64_t calls = answer_calls(table->answer, row->sums);
    table_text(table, row->is_bound ? "at most" : " ");
    table_flag(table, row->is_bound, weights);
    table_figure(table, decimal_whole(calls), human_count(calls).text);
    table_text(table, !weights || calls <= 0
                          ? NULL
                          : human_real((double)weights[SIDE_CURRENT] / (double)calls /
                                           (double)decimal_power(metric->scale),
                                       metric->unit)
                                .text);
}

static bool write_report(struct engine *engine, const struct query *query,
                         const struct write_job *job, FILE *out, struct error *err)
{
    enum { TEXT_ROWS = 40 };
    int64_t top = job->top != ROWS_DEFAULT ? job->top : form_is_human(job->form) ? TEXT_ROWS : 0;
    struct table table = {.out = out,
                          .form = job->form,
                          .engine = engine,
                          .view = job->report->name,
                          .limit = top ? (size_t)top : SIZE_MAX,
                          .err = err};
    bool ok = job->report->write(&table, query, job);

    return table_end(&table) && ok;
}

bool write_export(struct engine *engine, const struct query *query, const struct export *export,
                  FILE *out, struct error *err)
{
    struct query plain = *query;

    plain.columns.len = 0;
    const struct answer *answer = engine_ask_split(engine, &plain, err);
    bool ok = answer && export->write(engine, answer, out, err);

    counted_drop(answer);
    return ok;
}

bool write_answer(struct engine *engine, const struct query *query, const struct write_job *job,
                  struct error *err)
{
    struct output out;
    bool ok;

    if (!output_open(&out, job->path, err))
        return false;
    if (!job->export)
        ok = write_report(engine, query, job, out.stream, err);
    else if (job->export->is_binary && isatty(fileno(out.stream)))
        ok = fail_usage(err, "--export %s is binary; send it to a file with -o", job->export->name);
    else
        ok = write_export(engine, query, job->export, out.stream, err);
    return output_close(
        &out, ok && progress_report(engine_catalog(engine)->progress, "writing", 1, 1, err), err);
}
