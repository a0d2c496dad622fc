/* Commands that filter by labels, and step through their values and through slow frames. */
#include "analysis/label_values.h"
#include "analysis/opening.h"
#include "analysis/threads.h"
#include "query/options.h"
#include "tui/commands.h"
#include "tui/files.h"

/* Of a filter that a view or picker made, or that has been answered. */
static const char *key_of(const struct explorer *x, const char *filter)
{
    struct error ignored;
    const struct label_index *index = labels_index_of(x->answer->catalog, filter, &ignored);

    return index ? index->key : "";
}

const char *label_negated(struct explorer *x, const char *label)
{
    const char *key = key_of(x, label);

    return arena_printf(&x->arena, "%s!%s", key, label + strlen(key));
}

void query_set_labels(struct explorer *x, struct query *query, struct words labels)
{
    for (size_t i = 0; i < labels.len; i++) {
        query->labels = labels_without(&x->arena, query->labels, key_of(x, labels.at[i]));
        query->split = words_without(&x->arena, query->split, key_of(x, labels.at[i]));
    }
    for (size_t i = 0; i < labels.len; i++)
        query->labels = words_with(&x->arena, query->labels, labels.at[i]);
    query->zoom.len = 0;
    if (query_order(query) == SORT_LENGTH && !query->split.len)
        query->sort = NULL;
}

void filter_by_label(struct explorer *x, bool keep)
{
    struct target target = explorer_target(x);
    struct query query = x->query;
    struct words labels = target.labels;
    thread_rows matches = {0};
    struct error ignored;

    if (labels.len > 1 && (!keep || query.match)) {
        explorer_complain(x, "that takes two labels at once; L picks the values of each");
        return;
    }
    if (query.match && target.id != NO_ID && threads_build(x->answer, &matches, &ignored))
        for (size_t i = 0; i < matches.len; i++)
            labels = words_with(&x->arena, labels, matches.at[i].group->name);
    thread_rows_free(&matches);
    if (keep) {
        query_set_labels(x, &query, labels);
        query.split = x->query.split;
    }
    for (size_t i = 0; !keep && i < labels.len; i++)
        query.labels = words_with(&x->arena, query.labels, label_negated(x, labels.at[i]));
    query.match = NULL;
    explorer_ask(x, query);
}

/* ---- Stepping ---- */

static const char *key_to_step(const struct explorer *x)
{
    const struct query *query = &x->query;

    if (query->split.len)
        return query->split.at[query->split.len - 1];
    for (size_t i = query->labels.len; i--;) {
        const char *key = key_of(x, query->labels.at[i]);

        if (query->labels.at[i][strlen(key)] == '=')
            return key;
    }
    return opening_count_frames(x->profile) ? LABEL_FRAME : LABEL_CAPTURE;
}

/* The row after the only one that is kept, or before it; from several, the first or last of them.
 */
static size_t row_to_step_to(const struct label_values *values, int step)
{
    size_t first = SIZE_MAX, last = SIZE_MAX;

    for (size_t i = 0; i < values->rows.len; i++) {
        if (values->rows.at[i].is_kept) {
            first = MIN(first, i);
            last = i;
        }
    }
    if (first == last)
        return first + (size_t)step;
    return step > 0 ? first : last;
}

void do_step_label(struct explorer *x, int step)
{
    const char *key = key_to_step(x);
    struct query query = x->query;
    struct arena scratch = {0};
    struct label_values values;
    struct error err;

    query.labels = x->answer->query.labels; /* Time may have picked a frame by itself */
    if (!label_values_weigh(x->engine, &query, key, &scratch, &values, &err)) {
        explorer_complain(x, "%s", err.text);
    } else if (values.rows.len < 2) {
        explorer_say(x, "there is only one %s to step through; L picks another label", key);
    } else if (row_to_step_to(&values, step) >= values.rows.len) {
        explorer_say(x, "this is the %s %s of %zu", step > 0 ? "last" : "first", key,
                     values.rows.len);
    } else {
        size_t row = row_to_step_to(&values, step);

        query = x->query;
        query_set_labels(x, &query, (struct words){&values.rows.at[row].label, 1});
        if (explorer_ask(x, query))
            explorer_say(x, "%s: %zu of %zu", values.rows.at[row].label, row + 1, values.rows.len);
    }
    vec_free(&values.rows);
    arena_free(&scratch);
}

/* ---- Slow frames ---- */

void do_frames(struct explorer *x, int unused)
{
    const struct profile *p = x->profile;
    struct query query = x->query;
    struct words files = {0};

    (void)unused;
    for (size_t i = 0; i < opening_frames_beside(p); i++)
        files = words_append(&x->arena, files, profile_text(p, p->captures.at[0].frame_files[i]));
    opening_list_frames(&query, &x->arena);
    if (files.len)
        files_add(x, files);
    else if (opening_count_frames(p))
        explorer_ask(x, query);
    else
        explorer_say(x, "no slow frames are open, or lie beside this capture");
}
