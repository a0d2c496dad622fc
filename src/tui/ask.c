/* Commands that edit the query. */
#include <strings.h>

#include "analysis/opening.h"
#include "analysis/threads.h"
#include "base/pattern.h"
#include "query/options.h"
#include "query/selector.h"
#include "tui/commands.h"

/* ---- Selectors for what is selected ---- */

static bool has_other_case(const struct frame_names *names, const char *name)
{
    for (size_t i = 0; i < names->items.len; i++)
        if (strcasecmp(names->items.at[i].name, name) == 0 &&
            strcmp(names->items.at[i].name, name) != 0)
            return true;
    return false;
}

static void select_target(const struct explorer *x, const struct target *target, struct buf *out)
{
    selector_add_prefix(out, target->by);
    if (pattern_ignores_case(target->name) && has_other_case(x->answer->tree->names, target->name))
        buf_puts(out, "(?-i)");
    pattern_quote(out, target->name);
    if (target->is_nested) { /* in place of the closing $ */
        buf_cut(out, out->len - 1);
        buf_puts(out, "($|[./])");
    }
}

const char *current_selector(struct explorer *x)
{
    struct target target = explorer_target(x);
    const char *match = x->query.match, *selector = NULL;
    struct buf text = {0};

    if (match) {
        if (*match != '@')
            selector_add_prefix(&text, target.kind == TARGET_FRAME ? target.by : x->query.by);
        buf_puts(&text, match);
    } else if (target.kind == TARGET_FRAME) {
        select_target(x, &target, &text);
    }
    if (text.len)
        selector = arena_copy(&x->arena, buf_span(&text));
    else
        explorer_say(x, "select a function first, or search for some");
    buf_free(&text);
    return selector;
}

/* Keeps the rows of Threads that are selected or matched, or all the others. */
static void filter_threads(struct explorer *x, bool keep)
{
    const struct answer *answer = x->answer;
    struct ids selected = explorer_target(x).groups;
    struct query query = x->query;
    uint8_t *chosen = NEW_ARRAY(uint8_t, answer->threads->list.len), *allowed = NULL;
    thread_rows rows = {0};
    struct error err;

    for (size_t i = 0; i < selected.len; i++)
        chosen[selected.at[i]] = true;
    if (query.match && threads_build(answer, &rows, &err))
        for (size_t i = 0; i < rows.len; i++)
            chosen[rows.at[i].entry.id] = true;
    if (query.threads.len)
        allowed = thread_groups_select(answer->threads, x->profile, query.threads, &err);
    for (size_t i = 0; i < answer->threads->list.len; i++)
        chosen[i] = chosen[i] == keep && (!allowed || allowed[i]);

    bool can_filter = query_set_threads(x, &query, selected);
    query.threads = thread_groups_words(answer->threads, chosen, &x->arena);
    query.match = NULL;
    if (can_filter && query.threads.len == 0)
        explorer_complain(x, "that would leave no thread");
    else if (can_filter)
        explorer_ask(x, query);
    thread_rows_free(&rows);
    free(allowed);
    free(chosen);
}

void do_filter(struct explorer *x, int kind)
{
    struct query query = x->query;
    struct words *lists[] = {&query.focus, &query.ignore, &query.hide};
    struct target target = explorer_target(x);

    if (target.kind == TARGET_THREAD) {
        filter_threads(x, kind == FILTER_FOCUS);
        return;
    }
    if (target.kind == TARGET_LABEL && (!query.match || target.id != NO_ID)) {
        filter_by_label(x, kind == FILTER_FOCUS);
        return;
    }
    const char *selector = current_selector(x);
    if (!selector)
        return;
    if (kind == FILTER_FOCUS && !query.match)
        explorer_anchor(x);
    *lists[kind] = words_with(&x->arena, *lists[kind], selector);
    query.match = NULL;
    explorer_ask(x, query);
}

/* ---- Switches and cycles ---- */

void do_clear(struct explorer *x, int unused)
{
    struct query query = x->query;

    (void)unused;
    query_clear_filters(&query);
    explorer_ask(x, query);
}

void do_switch(struct explorer *x, int field)
{
    struct query query = x->query;
    bool *value = (bool *)((char *)&query + field);

    *value = !*value;
    explorer_ask(x, query);
}

void do_own(struct explorer *x, int unused)
{
    (void)unused;
    do_switch(x, offsetof(struct query, own));
    if (x->query.own && !profile_has_chains(x->profile))
        explorer_say(x, "nothing changes: without chains, a library's callers are unknown");
}

void do_invert(struct explorer *x, int unused)
{
    struct query query = x->query;

    (void)unused;
    if (!view_table[query.view]->invert) {
        explorer_say(x, "only Tree and Flame turn bottom-up");
        return;
    }
    view_table[query.view]->invert(&query, x->profile);
    explorer_ask(x, query);
}

void do_callers(struct explorer *x, int unused)
{
    struct view *view = explorer_view(x);
    struct query query = x->query;

    (void)unused;
    if (view->ops->switch_callers && !view->notice.len)
        view->ops->switch_callers(view, &query);
    explorer_ask(x, query);
}

/* Whether the capture knows enough for the grouping to show something new. */
static bool is_worthwhile(const struct profile *p, enum grouping by)
{
    if (by == BY_FUNCTION || by == BY_MODULE)
        return by == BY_FUNCTION || p->modules.len > 1;
    for (size_t i = 0; i < p->frames.len; i++) {
        const struct frame *frame = &p->frames.at[i];

        if (by == BY_ADDRESS ? p->locations.at[frame->location].offset != NO_OFFSET
            : by == BY_LINE  ? frame->line != 0
            : by == BY_FILE
                ? frame->file != 0
                : frame->file != 0 ||
                      strpbrk(profile_text(p, p->functions.at[frame->function].name), ":./"))
            return true;
    }
    return false;
}

enum grouping next_grouping(const struct profile *profile, enum grouping by)
{
    do
        by = (by + 1) % BY_CHOICES;
    while (!is_worthwhile(profile, by));
    return by;
}

void do_group(struct explorer *x, int unused)
{
    struct query query = x->query;
    uint32_t subject = x->is_stale ? NO_ID : target_item(x->answer, &x->anchor);
    struct error err;

    (void)unused;
    query.by = next_grouping(x->profile, query.by);
    if (query.by == x->query.by) {
        explorer_say(x, "this capture has only names: no addresses, lines, files or modules");
        return;
    }
    query.zoom.len = 0;
    if (query.symbol && !x->is_stale) { /* the subject goes by another name now */
        const struct frame_names *old = x->answer->tree->names;
        const struct frame_names *renamed =
            catalog_names(x->answer->catalog, query.by, query.raw, &err);

        for (uint32_t i = 0; i < old->items.len; i++)
            if (strcmp(old->items.at[i].name, query.symbol) == 0)
                subject = i;
        query.symbol = query.module = NULL;
        if (renamed && subject != NO_ID) {
            uint32_t item = renamed->of_frame[old->items.at[subject].frame];

            query.symbol = arena_copy(&x->arena, span_of(renamed->items.at[item].name));
        }
    }
    explorer_ask(x, query);
}

/* The next metric that the same sides of a comparison have; or this one. */
static size_t metric_after(const struct profile *p, size_t current)
{
    for (size_t step = 1; step < p->metrics.len; step++) {
        size_t next = (current + step) % p->metrics.len;
        const struct metric *metric = &p->metrics.at[next];

        if (metric->on_side[SIDE_CURRENT] &&
            metric->on_side[SIDE_BASE] == p->metrics.at[current].on_side[SIDE_BASE])
            return next;
    }
    return current;
}

void do_metric(struct explorer *x, int unused)
{
    const struct profile *p = x->profile;
    struct query query = x->query;
    struct error ignored;
    const struct metric *named =
        query.metric ? metric_named(p, span_of(query.metric), &ignored) : NULL;
    size_t current = named ? (size_t)(named - p->metrics.at) : p->default_metric;
    size_t next = metric_after(p, current);

    (void)unused;
    if (next == current) {
        explorer_say(x, "%s is this capture's only metric", p->metrics.at[current].name);
        return;
    }
    query.metric =
        next == p->default_metric ? NULL : arena_copy(&x->arena, span_of(p->metrics.at[next].name));
    if (p->has_edges) /* the cost of a call is in that metric */
        opening_carry(p, &x->query, p, &query, &x->arena);
    explorer_ask(x, query);
}

static unsigned offered_orders(const struct explorer *x)
{
    const struct sorting *sorting = explorer_view(x)->ops->sorting;

    if (!sorting)
        return 0;
    return ((answer_compares(x->answer) ? sorting->compared : sorting->alone) |
            explorer_view(x)->more_orders) &
           ~(x->profile->modules.len <= 1 ? ORDER(MODULE) : 0);
}

/* A list then starts at its new top. */
void do_sort_by(struct explorer *x, int order)
{
    struct view *view = explorer_view(x);
    struct step before = explorer_step(x);
    struct query query = x->query;

    if (!(offered_orders(x) & 1U << order)) {
        explorer_say(x, "%s cannot be sorted by that", view->ops->title);
        return;
    }
    enum sort_order usual = !answer_compares(x->answer)               ? view->ops->sorting->usual
                            : view->ops->sorting->usual == SORT_TOTAL ? SORT_TOTAL_CHANGE
                                                                      : SORT_CHANGE;
    query.sort = order == (int)usual ? NULL : query_order_name(&query, (enum sort_order)order);
    if (view->ops->list) {
        view->place = (struct place){0};
        x->anchor = (struct target){0};
    }
    if (explorer_show(x, query))
        explorer_remember(x, before);
}

void do_sort(struct explorer *x, int unused)
{
    unsigned offered = offered_orders(x);

    (void)unused;
    if (!offered)
        return;
    enum sort_order order = offered & ORDER(TOTAL)
                                ? entry_order(x->answer, explorer_view(x)->ops->sorting->usual)
                                : entry_self_order(x->answer);
    if (explorer_view(x)->more_orders & 1U << query_order(&x->query))
        order = query_order(&x->query);
    do
        order = (order + 1) % SORT_COUNT;
    while (!(offered & 1U << order));
    do_sort_by(x, (int)order);
}

/* ---- Comparing ---- */

void do_base(struct explorer *x, int unused)
{
    struct query query = x->query;
    bool has_selection = query.range.is_set || query.threads.len || query.labels.len;

    (void)unused;
    if (profile_has_base(x->profile)) {
        explorer_say(x, "the base is already a file; ~ swaps the sides");
        return;
    }
    if (!has_selection && !query_has_base(&query)) {
        explorer_say(x, "first pick a time range, a thread or a label; = then makes it the base");
        return;
    }
    query.base_range = query.range;
    query.base_threads = query.threads;
    query.range = (struct time_range){0};
    query.base_labels = query.labels;
    query.threads = query.labels = (struct words){0};
    query.swap = query.vanished = false;
    query.normalize &= has_selection;
    if (explorer_ask(x, query))
        explorer_say(x, has_selection
                            ? "that is the base; now pick the range, threads or label to compare"
                            : "no longer comparing");
}

void do_compare(struct explorer *x, int field)
{
    if (query_compares(&x->query, profile_has_base(x->profile))) /* Time's answer has no base */
        do_switch(x, field);
    else
        explorer_say(x, "nothing is being compared: = makes a range or thread the base, and "
                        "--base FILE another capture");
}
