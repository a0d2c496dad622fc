/*
 * The summary: a page that says where the time went. Categories, the hottest functions, threads,
 * totals, and for each module outside the program, who calls into it and by which chains.
 */
#include "analysis/describe.h"
#include "analysis/flat.h"
#include "analysis/groups.h"
#include "analysis/module_callers.h"
#include "analysis/opening.h"
#include "analysis/threads.h"
#include "base/text.h"
#include "query/options.h"
#include "view/shorten.h"
#include "write/writers.h"

enum { TOTAL_ROWS = 30, THREAD_ROWS = 12, CALLER_ROWS = 12, CHAIN_ROWS = 6, MODULE_SECTIONS = 40 };

/* The first columns. The last two are the running part, and the part in the main program. */
enum { AT_SECTION, AT_NAME, AT_SELF };

struct summary {
    struct table *table;
    const struct answer *answer;
    size_t function_rows, total_rows;
    entry_vec functions;
    struct groups categories;
    thread_rows threads;
    struct findings findings; /* only for people */
    struct buf section;
};

/* Besides its weights, a row may give a part of them that is running, or in the main program. */
struct summary_row {
    const char *name;
    const int64_t *weights;
    int64_t running, running_of, in_main, in_main_of;
};

static void put_row(struct summary *s, struct summary_row row)
{
    if (!table_wants_row(s->table))
        return;
    table_text(s->table, buf_text(&s->section));
    table_text(s->table, row.name);
    measure_cells(s->table, row.weights);
    table_weight(s->table, row.running_of ? row.running : NO_NUMBER, row.running_of);
    table_weight(s->table, row.in_main_of ? row.in_main : NO_NUMBER, row.in_main_of);
}

static void start_section(struct summary *s, const char *name, const char *running,
                          const char *in_main)
{
    buf_clear(&s->section);
    buf_puts(&s->section, name);
    s->table->columns[s->table->column_count - 2].heading = running;
    s->table->columns[s->table->column_count - 1].heading = in_main;
}

static void put_heading(struct summary *s, const char *weight, const char *label)
{
    s->table->columns[AT_SELF].heading = weight;
    s->table->columns[AT_NAME].heading = label;
    table_note(s->table, "%s", "");
    table_headings(s->table);
}

static void put_lead(struct summary *s)
{
    size_t count = s->findings.list.len;

    if (count == 0)
        return;
    table_note(s->table, "%s", s->findings.list.at[0].text);
    if (count > 1)
        table_note(s->table, "(--report why has this and %zu more.)", count - 1);
    table_note(s->table, "%s", "");
}

static void put_overview(struct summary *s)
{
    const struct profile *p = s->answer->profile;
    const struct selection *selection = s->answer->selection;
    int64_t taken[SIDE_COUNT] = {0}, counted[SIDE_COUNT] = {0}, blocked[SIDE_COUNT] = {0};
    int64_t chains[SIDE_COUNT] = {0};

    for (int i = 0; i < selection->side_count; i++) {
        counted[i] = selection->sides[i].self_sum;
        blocked[i] = s->answer->query.exclude_blocked ? 0 : selection->sides[i].blocked;
        chains[i] = selection->sides[i].chain_sum;
    }
    counted[SIDE_BASE] = answer_scale_base(s->answer, counted[SIDE_BASE], FOR_SELF);
    blocked[SIDE_BASE] = answer_scale_base(s->answer, blocked[SIDE_BASE], FOR_SELF);
    chains[SIDE_BASE] = answer_scale_base(s->answer, chains[SIDE_BASE], FOR_SELF);
    if (p->captures.len == 1 && p->metrics.len == 1 &&
        !query_filters(&s->answer->query, STAGE_ALL) && !answer_compares(s->answer))
        taken[SIDE_CURRENT] = MAX(p->captures.at[0].taken, 0);

    start_section(s, "overview", NULL, NULL);
    if (taken[SIDE_CURRENT])
        put_row(s, (struct summary_row){.name = "taken by the sampler", .weights = taken});
    put_row(s, (struct summary_row){.name = "counted", .weights = counted});
    put_row(s, (struct summary_row){.name = "blocked", .weights = blocked});
    if (selection->has_chains)
        put_row(s, (struct summary_row){.name = "in chains", .weights = chains});
    for (size_t i = 0; p->captures.len == 1 && i < p->facts.len; i++)
        table_note(s->table, "%s: %s", p->facts.at[i].name, p->facts.at[i].value);
}

static void put_categories(struct summary *s)
{
    const struct selection_side *side = &s->answer->selection->sides[SIDE_CURRENT];

    start_section(s, "category", side->blocked ? "Of running" : NULL, NULL);
    put_heading(s, "Of all", "Category");
    for (size_t i = 0; i < s->categories.rows.len; i++) {
        const struct group *group = &s->categories.rows.at[i];

        if (group->depth == 0)
            put_row(s, (struct summary_row){
                           .name = group_name(s->answer, &s->categories, group),
                           .weights = group->entry.self,
                           .running = group_running(group),
                           .running_of = group_running(group) ? side->kept - side->blocked : 0});
    }
}

static void put_functions(struct summary *s, bool totals)
{
    const struct answer *answer = s->answer;
    enum sort_order order = answer_compares(answer) ? (totals ? SORT_TOTAL_CHANGE : SORT_CHANGE)
                                                    : (totals ? SORT_TOTAL : SORT_SELF);
    size_t left = totals ? s->total_rows : s->function_rows;

    entries_sort(answer, answer->tree->names, s->functions.at, s->functions.len,
                 sizeof *s->functions.at, order);
    start_section(s, totals ? "inclusive" : "functions", NULL, NULL);
    if (totals && answer->selection->has_edges)
        put_heading(s, "Total",
                    answer_has_bounds(answer)
                        ? "Inclusive; --report flat marks those that are upper bounds"
                        : "Inclusive");
    else
        put_heading(s, totals ? "Of chains" : "Self",
                    totals ? "Inclusive: each function once per chain" : "Hottest functions");
    for (size_t i = 0; i < s->functions.len && left; i++) {
        const struct entry *entry = &s->functions.at[i];
        const int64_t *weights = totals ? entry->total : entry->self;

        if (!weights[SIDE_CURRENT] && !weights[SIDE_BASE])
            continue;
        put_row(s,
                (struct summary_row){.name = item_text(s->table, entry->id), .weights = weights});
        left--;
    }
}

static void put_threads(struct summary *s, bool by_entry)
{
    size_t listed = 0;
    struct buf name = {0};

    start_section(s,
                  by_entry                     ? "entry functions"
                  : s->answer->query.split.len ? "labels"
                                               : "threads",
                  "Running", profile_has_main(s->answer->profile) ? "In exe" : NULL);
    for (size_t i = 0; i < s->threads.len; i++) {
        const struct thread_row *row = &s->threads.at[i];
        const struct thread_group *group = row->group;

        if (group->is_by_entry != by_entry || !row->is_known ||
            (listed == THREAD_ROWS && s->function_rows != SIZE_MAX))
            continue;
        if (listed++ == 0)
            put_heading(s, by_entry ? "Of chains" : "Of all",
                        by_entry ? "Chains by entry function" : "Threads");
        buf_clear(&name);
        thread_group_title(&name, group);

        int64_t running = running_of(s->table, row);
        put_row(s, (struct summary_row){.name = buf_text(&name),
                                        .weights = row->entry.self,
                                        .running = running,
                                        .running_of = running == NO_NUMBER ? 0 : row->kept,
                                        .in_main = row->in_main,
                                        .in_main_of = row->in_main == NO_NUMBER ? 0 : row->kept});
    }
    buf_free(&name);
}

/* ---- Modules ---- */

static void put_callers(struct summary *s, const module_caller_vec *list, uint32_t module,
                        size_t most, const char *title)
{
    struct buf name = {0};

    for (size_t i = 0, listed = 0; i < list->len && listed < most; i++) {
        const struct module_caller *caller = &list->at[i];

        if (caller->module != module)
            continue;
        if (listed++ == 0)
            put_heading(s, "Of chains", title);
        buf_clear(&name);
        for (uint32_t k = 0; k < caller->length; k++) {
            buf_separate(&name, " < ");
            buf_puts(&name, item_text(s->table, caller->path[k]));
        }
        put_row(s, (struct summary_row){.name = buf_text(&name), .weights = caller->entry.total});
    }
    s->table->columns[AT_NAME].heading = "";
    buf_free(&name);
}

static void put_modules(struct summary *s)
{
    struct module_callers found = {0};
    struct buf title = {0};

    module_callers_build(s->answer, &found);
    for (size_t i = 0; i < MIN(found.modules.len, MODULE_SECTIONS); i++) {
        const struct module_caller *module = &found.modules.at[i];
        const char *name = profile_module_name(s->answer->profile, module->module);

        buf_clear(&title);
        text_escape(&title, span_of(name));
        buf_printf(
            &title, " has %s of the chains; its callers",
            human_share(module->entry.total[SIDE_CURRENT], describe_whole(s->answer, SIDE_CURRENT))
                .text);
        start_section(s, "callers: ", NULL, NULL);
        buf_puts(&s->section, name);
        put_callers(s, &found.callers, module->module, CALLER_ROWS, buf_text(&title));
        start_section(s, "chains: ", NULL, NULL);
        buf_puts(&s->section, name);
        put_callers(s, &found.chains, module->module, CHAIN_ROWS,
                    "Its most common chains, innermost first");
    }
    if (found.modules.len > MODULE_SECTIONS)
        table_note(s->table,
                   "(%zu lighter modules are left out; --report callers --module NAME shows one)",
                   found.modules.len - MODULE_SECTIONS);
    buf_free(&title);
    module_callers_free(&found);
}

static void put_sections(struct summary *s)
{
    table_column(s->table, "section", NULL, COLUMN_TEXT);
    table_column(s->table, "name", "", COLUMN_NAME);
    measure_columns(s->table, MEASURE_SELF);
    table_column(s->table, "running", NULL, COLUMN_SHARE);
    table_column(s->table, "in_main", NULL, COLUMN_SHARE);
    table_begin(s->table);
    put_lead(s);
    put_overview(s);
    if (opening_frames_beside(s->answer->profile))
        table_note(s->table,
                   "Slow frames lie beside this run (%zu); give them too, to compare them with it.",
                   opening_frames_beside(s->answer->profile));
    put_categories(s);
    put_functions(s, false);
    put_threads(s, false);
    put_threads(s, true);
    if (s->answer->selection->has_totals)
        put_functions(s, true);
    if (s->answer->selection->has_chains) {
        put_modules(s);
    } else {
        table_note(s->table, "%s", "");
        table_note(s->table, "This capture has no call chains. %s",
                   profile_advice(s->answer->profile, LACK_CHAINS));
    }
}

bool report_summary(struct table *table, const struct query *query, const struct write_job *job)
{
    struct error *err = table->err;
    int64_t totals = job->chains == ROWS_DEFAULT ? TOTAL_ROWS : job->chains;
    struct summary s = {.table = table,
                        .function_rows = table->limit,
                        .total_rows = totals ? (size_t)totals : SIZE_MAX};
    struct query with_offsets = *query;

    table->limit = SIZE_MAX;
    with_offsets.sort = NULL;
    with_offsets.columns.len = 0;
    if (query->by == BY_FUNCTION && !query->raw)
        with_offsets.by = BY_OFFSET;

    if (!(s.answer = table->answer = engine_ask_threads(table->engine, &with_offsets, err)))
        return false;
    flat_rows(s.answer, SORT_NAME, &s.functions);
    bool ok = flat_search(s.answer, s.answer->tree->names, &s.functions, err) &&
              groups_build(s.answer, false, &s.categories, err) &&
              threads_build(s.answer, &s.threads, err) &&
              (!form_is_human(table->form) ||
               findings_find(table->engine, query, NULL, shorten_for_sentence, &s.findings, err));
    if (ok)
        put_sections(&s);
    findings_free(&s.findings);
    vec_free(&s.functions);
    groups_free(&s.categories);
    thread_rows_free(&s.threads);
    buf_free(&s.section);
    return ok;
}
