/* Commands that filter by labels, and step through their values and through slow frames. */
#include "analysis/label_values.h"
#include "analysis/opening.h"
#include "analysis/threads.h"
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
        query->labels = labels_unpicked(&x->arena, query->labels, key_of(x, labels.at[i]));
        query->split = words_without(&x->arena, query->split, key_of(x, labels.at[i]));
    }
    for (size_t i = 0; i < labels.len; i++)
        query->labels = words_with(&x->arena, query->labels, labels.at[i]);
    query->zoom.len = 0;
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

static const char *last_picked_key(const struct explorer *x, struct words filters)
{
    for (size_t i = filters.len; i--;) {
        const char *key = key_of(x, filters.at[i]);

        if (filters.at[i][strlen(key)] == '=')
            return key;
    }
    return NULL;
}

static const char *key_to_step(const struct explorer *x)
{
    const struct query *query = &x->query;
    const char *key = query->split.len ? query->split.at[query->split.len - 1]
                                       : last_picked_key(x, query->labels);

    key = key ? key : last_picked_key(x, query->base_labels);
    return key ? key : opening_count_frames(x->profile) ? LABEL_FRAME : LABEL_CAPTURE;
}

/* Compared with itself, the base's value would show nothing. */
static void drop_base_values(const struct explorer *x, value_rows *values)
{
    size_t kept = 0;

    for (size_t i = 0; i < values->len; i++)
        if (!words_have(x->query.base_labels, values->at[i].label))
            values->at[kept++] = values->at[i];
    values->len = kept;
}

/* After the only row that is kept, or before it. Of several: the selected, or the first or last. */
static size_t row_to_step_to(const struct explorer *x, const value_rows *values, bool is_picked,
                             int step)
{
    struct words selected = x->query.split.len ? explorer_target(x).labels : (struct words){0};
    size_t first = SIZE_MAX, last = SIZE_MAX;

    for (size_t i = 0; i < values->len; i++) {
        if (words_have(selected, values->at[i].label) && !is_picked)
            return i;
        if (values->at[i].is_kept) {
            first = MIN(first, i);
            last = i;
        }
    }
    if (first == SIZE_MAX)
        return step > 0 ? 0 : values->len - 1;
    return first == last && is_picked ? first + (size_t)step : step > 0 ? first : last;
}

void do_step_label(struct explorer *x, int step)
{
    const char *key = key_to_step(x);
    struct words shown = x->answer->query.labels; /* Time may have picked a frame by itself */
    struct query query = x->query, wider = query;
    struct arena scratch = {0};
    value_rows values = {0};
    struct error err;

    wider.labels = labels_unpicked(&scratch, query.labels, key);
    bool ok = label_values_weigh(x->engine, x->answer, wider, key, shown, &scratch, &values, &err);
    size_t all = values.len;
    drop_base_values(x, &values);

    size_t row =
        row_to_step_to(x, &values, labels_unpicked(&scratch, shown, key).len < shown.len, step);
    if (!ok) {
        explorer_complain(x, "%s", err.text);
    } else if (all < 2) {
        explorer_say(x, "there is only one %s to step through; L picks another label", key);
    } else if (row >= values.len) {
        explorer_say(x, "this is the %s %s of %zu", step > 0 ? "last" : "first", key, values.len);
    } else {
        query_set_labels(x, &query, (struct words){&values.at[row].label, 1});
        if (explorer_ask(x, query))
            explorer_say(x, "%s: %zu of %zu", values.at[row].label, row + 1, values.len);
    }
    vec_free(&values);
    arena_free(&scratch);
}

/* ---- Slow frames ---- */

/* With the cursor on the frame that was open. */
static void list_frames(struct explorer *x, struct query query)
{
    struct words shown = x->answer->query.labels;

    for (size_t i = 0; i < shown.len; i++) {
        if (!label_has_key(shown.at[i], LABEL_FRAME) || words_have(query.labels, shown.at[i]))
            continue;
        x->anchor = (struct target){.kind = TARGET_LABEL,
                                    .name = arena_copy(&x->arena, span_of(shown.at[i])),
                                    .module = ""};
        if (x->views[query.view])
            x->views[query.view]->place.key = 0;
    }
    explorer_ask(x, query);
}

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
        list_frames(x, query);
    else
        explorer_say(x, "no slow frames are open, or lie beside this capture");
}
