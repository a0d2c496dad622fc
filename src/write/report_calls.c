/* The reports that follow chains: tree, callers and callees. */
#include "analysis/describe.h"
#include "analysis/outline.h"
#include "write/writers.h"

enum { DEEPEST_INDENT = 100 };

struct tree_printer {
    struct table *table;
    uint8_t *shown; /* by branch; NULL to show all */
};

/* Sets `matches` to NULL when there is no search. */
static bool find_matches(struct table *table, const struct query *query, uint8_t **matches)
{
    *matches =
        query->match ? answer_search(table->answer, table->answer->tree->names, table->err) : NULL;
    return *matches || !query->match;
}

static bool put_branch(void *context, const struct outline *outline, uint32_t id, bool *descend)
{
    const struct tree_printer *printer = context;
    const struct branch *branch = outline_branch(outline, id);
    struct table *table = printer->table;

    if (printer->shown && !printer->shown[id])
        return true;
    if (!table_wants_row(table))
        return false;
    table->indent = 2 * MIN(branch->depth, DEEPEST_INDENT);
    table_number(table, branch->depth);
    item_cells(table, branch->entry.id);
    measure_cells(table, branch->entry.self);
    measure_cells(table, branch->entry.total);
    source_cells(table, branch->entry.id);
    table_extra_cells(table, branch->entry.sums);
    *descend = !printer->shown || branch->first_child != NO_ID;
    return true;
}

/* A limit keeps the heaviest rows, and a search keeps its matches and the way to them. */
static uint8_t *choose_branches(struct table *table, struct outline *outline,
                                const uint8_t *matches)
{
    id_vec picked = {0};

    if (!matches && table->limit == SIZE_MAX)
        return NULL;
    table->left_out = !outline_pick(outline, matches, table->limit, &picked);
    uint8_t *shown = NEW_ARRAY(uint8_t, outline->branches.len);
    for (size_t i = 0; i < picked.len; i++)
        shown[picked.at[i]] = true;
    vec_free(&picked);
    return shown;
}

bool report_tree(struct table *table, const struct query *query, const struct write_job *job)
{
    struct outline outline;
    uint8_t *matches;

    (void)job;
    if (!(table->answer = engine_ask_split(table->engine, query, table->err)) ||
        !answer_need_chains(table->answer, table->err) || !find_matches(table, query, &matches))
        return false;
    outline_init(&outline, table->answer, query->invert ? OUTLINE_INVERTED : OUTLINE_TOP_DOWN, NULL,
                 0);
    table_column(table, "depth", NULL, COLUMN_NUMBER);
    item_columns(table);
    measure_columns(table, MEASURE_SELF);
    measure_columns(table, MEASURE_TOTAL);
    source_columns(table);
    table_extra_columns(table);
    table_begin(table);
    table_headings(table);

    struct tree_printer printer = {table, choose_branches(table, &outline, matches)};
    outline_walk(&outline, !printer.shown, put_branch, &printer);
    free(printer.shown);
    free(matches);
    outline_free(&outline);
    return true;
}

static void put_neighbours(struct table *table, const struct subject *subject,
                           enum outline_kind kind, const uint8_t *matches)
{
    const struct answer *answer = table->answer;
    bool has_through = subject->is_group && answer->selection->has_chains;
    bool leads_with_self = has_through && kind == OUTLINE_CALLERS;
    bool has_costs = !profile_first_capture(answer->profile)->edges_are_bounds;
    struct outline outline;

    outline_init(&outline, answer, kind, subject, 0);
    if (leads_with_self)
        entries_sort(answer, answer->tree->names, outline.branches.at + 1, outline.branches.len - 1,
                     sizeof(struct branch), entry_self_order(answer));
    item_columns(table);
    measure_columns(table, MEASURE_TOTAL);
    if (has_through)
        measure_columns(table, MEASURE_THROUGH);
    edge_columns(table, "Total/call");
    source_columns(table);
    table_extra_columns(table);
    table_begin(table);
    table_note(table, "%s of %s (self %s, total %s%s)%s",
               kind == OUTLINE_CALLERS ? "Callers" : "Callees", subject->name,
               describe_amount(answer, subject->entry.self[SIDE_CURRENT]).text,
               subject->entry.is_bound ? "at most " : "",
               describe_amount(answer, subject->entry.total[SIDE_CURRENT]).text,
               subject->shown_blocked ? "; it is blocked, so blocked samples count here" : "");
    table_headings(table);
    for (uint32_t i = ROOT_BRANCH + 1; i < outline.branches.len; i++) {
        const struct branch *branch = outline_branch(&outline, i);
        const int64_t *total = has_costs ? branch->entry.total : NULL;

        if ((matches && !matches[branch->entry.id]) || !table_wants_row(table))
            continue;
        item_cells(table, branch->entry.id);
        measure_cells(table, leads_with_self ? branch->entry.self : total);
        if (has_through)
            measure_cells(table, total);
        edge_cells(table, &branch->entry, total);
        source_cells(table, branch->entry.id);
        table_extra_cells(table, branch->entry.sums);
    }
    outline_free(&outline);
}

static bool report_neighbours(struct table *table, const struct query *query,
                              enum outline_kind kind)
{
    struct subject subject = {0};
    uint8_t *matches = NULL;
    bool ok = (table->answer = subject_ask(table->engine, query, &subject, table->err)) &&
              answer_need_totals(table->answer, table->err) && find_matches(table, query, &matches);

    if (ok)
        put_neighbours(table, &subject, kind, matches);
    free(matches);
    subject_free(&subject);
    return ok;
}

bool report_callers(struct table *table, const struct query *query, const struct write_job *job)
{
    (void)job;
    return report_neighbours(table, query, OUTLINE_CALLERS);
}

bool report_callees(struct table *table, const struct query *query, const struct write_job *job)
{
    (void)job;
    return report_neighbours(table, query, OUTLINE_CALLEES);
}
