#include "analysis/opening.h"

#include "engine/extras.h"
#include "query/options.h"

void opening_normalize(const struct profile *profile, struct words given, struct query *query)
{
    query->normalize |= profile->base_is_run && !words_have(given, "normalize");
}

size_t opening_count_frames(const struct profile *p)
{
    size_t count = 0;

    for (size_t i = 0; i < p->captures.len; i++)
        count += p->captures.at[i].frame_length && !p->captures.at[i].is_base;
    return count;
}

size_t opening_frames_beside(const struct profile *p)
{
    return p->captures.len == 1 ? p->captures.at[0].frame_file_count : 0;
}

void opening_list_frames(struct query *query, struct arena *arena)
{
    query->view = VIEW_THREADS;
    query->symbol = query->module = query->category = query->match = NULL;
    query->labels = labels_unpicked(arena, query->labels, LABEL_FRAME);
    query->split = words_with(arena, (struct words){0}, LABEL_FRAME);
    query->sort = sort_names[SORT_LENGTH];
}

const char *opening_ipc(const struct profile *p)
{
    struct error ignored;

    if (!metric_named(p, SPAN("instructions"), &ignored))
        return NULL;
    if (metric_named(p, SPAN("cycles"), &ignored))
        return "instructions per cycles";
    return metric_named(p, SPAN("cpu-cycles"), &ignored) ? "instructions per cpu-cycles" : NULL;
}

static void add_columns(const struct profile *p, struct query *query, struct arena *arena)
{
    struct error ignored;
    const struct metric *shown = query->metric ? metric_named(p, span_of(query->metric), &ignored)
                                               : &p->metrics.at[p->default_metric];

    if (!shown) /* the engine refuses that */
        return;
    if (p->has_edges && !metric_counts_calls(shown))
        query->columns = words_with(arena, words_with(arena, query->columns, METRIC_CALLS),
                                    arena_printf(arena, "%s per " METRIC_CALLS, shown->name));
    if (opening_ipc(p))
        query->columns = words_with(arena, query->columns, opening_ipc(p));
    for (size_t i = 0; i < p->metrics.len && query->columns.len < MOST_COLUMNS; i++) {
        const struct metric *metric = &p->metrics.at[i];

        if (metric->is_grouped && metric != shown && metric->on_side[SIDE_CURRENT])
            query->columns =
                words_with(arena, query->columns, arena_copy(arena, metric_brief_name(p, metric)));
    }
}

void opening_carry(const struct profile *old, const struct query *before, const struct profile *p,
                   struct query *query, struct arena *arena)
{
    struct query opened = *before;

    opened.columns = (struct words){0};
    add_columns(old, &opened, arena);
    if (words_hash(0, opened.columns) == words_hash(0, before->columns) &&
        (opened.columns.len || !query_compares(query, profile_has_base(p)))) {
        query->columns = (struct words){0};
        add_columns(p, query, arena);
    }
    query->own &= !profile_first_capture(old)->is_dump || profile_has_chains(p);
}

void opening_screen(const struct profile *p, struct words given, struct query *query,
                    struct arena *arena)
{
    bool compares = profile_has_base(p) || query_has_base(query);
    bool asks = words_have(given, "view") || query->split.len || query->symbol || query->module ||
                query->category || query->match || query->sort;

    for (size_t i = 0; i < query->labels.len; i++)
        asks |= label_has_key(query->labels.at[i], LABEL_FRAME) ||
                label_has_key(query->labels.at[i], LABEL_CAPTURE);
    if (query->split.len && !words_have(given, "view"))
        query->view = VIEW_THREADS;
    if (!compares && !asks && opening_count_frames(p) > 1)
        opening_list_frames(query, arena);
    if (!asks && !words_have(given, "own") && profile_first_capture(p)->is_dump)
        query->own = true;
    if (!compares && !words_have(given, "column"))
        add_columns(p, query, arena);
}

void opening_print(struct buf *out, struct command_line line, const struct profile *p,
                   const struct query *query)
{
    bool compares = query_compares(query, profile_has_base(p));
    struct query opened = *query;
    struct arena scratch = {0};

    buf_puts(out, line.start);
    query_print(out, query);
    opening_screen(p, (struct words){0}, &opened, &scratch);
    if (opened.view && !query->view)
        buf_printf(out, " --view %s", view_names[query->view]);
    if (opened.own && !query->own)
        buf_puts(out, " --own=off");
    if (opened.columns.len && !query->columns.len)
        buf_puts(out, " --column ''");
    if (compares && !query->exclude_blocked)
        buf_puts(out, " --blocked include");
    if (compares && !query->normalize)
        buf_puts(out, " --normalize=off");
    buf_puts(out, line.end);
    arena_free(&scratch);
}
