/* The picker of columns: each metric, and the ratio of any two. */
#include "analysis/opening.h"
#include "query/options.h"
#include "tui/commands.h"
#include "tui/picker.h"

static void apply(struct explorer *x, const struct picker *picker)
{
    struct query query = x->query;
    struct error err;

    query.columns.len = 0;
    for (size_t i = 0; i < picker->rows.len; i++)
        if (picker->rows.at[i].is_ticked)
            query.columns = words_with(&x->arena, query.columns, picker->rows.at[i].value);
    query.sort = query_order(&query) == SORT_DEFAULT ? NULL : query.sort;
    if (!query_check(&query, &err))
        explorer_complain(x, "%s", err.text);
    else if (explorer_ask(x, query) && !explorer_view(x)->ops->has_columns)
        explorer_say(x, "columns show in Flat, Threads, Tree and Calls");
}

/* A ratio is listed as A/B, since a blank cannot be typed in the search. */
static void offer(struct picker *picker, struct words given, const char *column, const char *note,
                  bool is_minor)
{
    const char *per = strstr(column, " per ");

    if (words_have(given, column))
        return;
    vec_push(&picker->rows, (struct pick){.name = per ? arena_printf(&picker->arena, "%.*s/%s",
                                                                     (int)(per - column), column,
                                                                     per + strlen(" per "))
                                                      : column,
                                          .value = column,
                                          .note = note,
                                          .is_switch = true,
                                          .is_minor = is_minor});
}

void do_pick_columns(struct explorer *x, int unused)
{
    enum { MOST_PAIRED = 32 };
    const struct profile *p = x->profile;
    const struct metric *shown = x->answer->selection->metric;
    struct picker *picker =
        picker_new(counted_keep(x->answer), "Pick columns; type A/B for any other ratio", apply);
    struct words given = x->query.columns;
    VEC(const char *) names = {0};

    (void)unused;
    picker->picks_one = true;
    for (size_t i = 0; i < given.len; i++) {
        offer(picker, (struct words){0}, given.at[i], "", false);
        vec_last(&picker->rows).is_ticked = true;
    }
    if (opening_ipc(p)) {
        offer(picker, given, opening_ipc(p), "IPC", false);
        given = words_with(&picker->arena, given, opening_ipc(p));
    }
    for (const struct metric *metric = p->metrics.at; metric < vec_end(&p->metrics); metric++) {
        if (!metric->on_side[SIDE_CURRENT])
            continue;
        vec_push(&names, arena_copy(&picker->arena, metric_brief_name(p, metric)));
        if (metric != shown)
            offer(picker, given, vec_last(&names), metric->unit, false);
    }
    for (size_t i = 0, count = MIN(names.len, MOST_PAIRED); i < count * count; i++)
        if (i / count != i % count)
            offer(
                picker, given,
                arena_printf(&picker->arena, "%s per %s", names.at[i / count], names.at[i % count]),
                "", !span_is(metric_brief_name(p, shown), names.at[i % count]));
    vec_free(&names);
    if (!picker_open(x, picker))
        explorer_say(x, "%s is this capture's only metric", shown->name);
}
