/* The picker of labels: for each key, a row that splits by it, and then its values. */
#include "analysis/label_values.h"
#include "analysis/waits.h"
#include "base/sort.h"
#include "tui/commands.h"
#include "tui/picker.h"

/* The shorter way to say it: the values to keep, or those to drop. */
static struct words filter_by_ticks(struct explorer *x, struct words filters, const char *key,
                                    const struct pick *values, size_t count)
{
    size_t ticked = 0;
    bool has_changed = false;

    for (size_t i = 0; i < count; i++) {
        ticked += values[i].is_ticked;
        has_changed |= values[i].is_ticked != values[i].was_given;
    }
    if (!has_changed)
        return filters;
    filters = labels_without(&x->arena, filters, key);

    bool drops = ticked > count / 2 + 1 || (ticked == count && count > 1);
    for (size_t i = 0; i < count; i++)
        if (values[i].is_ticked != drops)
            filters = words_append(&x->arena, filters,
                                   drops ? label_negated(x, values[i].name) : values[i].name);
    return filters;
}

static void apply(struct explorer *x, const struct picker *picker)
{
    const struct pick *rows = picker->rows.at;
    struct query query = x->query;

    for (size_t i = 0, end; i < picker->rows.len; i = end) {
        const char *key = picker->answer->catalog->labels.keys.at[rows[i].group];

        for (end = i + 1; end < picker->rows.len && !rows[end].is_switch;)
            end++;
        query.split = (rows[i].is_ticked ? words_with : words_without)(&x->arena, query.split, key);
        query.labels = filter_by_ticks(x, query.labels, key, rows + i + 1, end - i - 1);
    }
    view_show_split(&query, &x->query);
    explorer_ask(x, query);
}

static void add_values(struct picker *picker, const char *key, const value_rows *values,
                       uint32_t group, bool is_split, bool is_filtered)
{
    enum { LISTED = 6 };
    size_t count = values->len;
    struct keyed *order = NEW_ARRAY(struct keyed, count);

    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct keyed){sort_falling(values->at[i].weight), i};
    sort_keyed(order, count);
    vec_push(&picker->rows,
             (struct pick){.name = arena_printf(&picker->arena, "split by %s", key),
                           .note = count <= LISTED
                                       ? ""
                                       : arena_printf(&picker->arena,
                                                      "%s values; type %s= to list them all",
                                                      human_count((int64_t)count).text, key),
                           .group = group,
                           .is_switch = true,
                           .is_ticked = is_split});
    for (size_t i = 0; i < count; i++) {
        const struct value_row *row = &values->at[order[i].id];

        vec_push(&picker->rows, (struct pick){.name = row->label,
                                              .note = "",
                                              .group = group,
                                              .weight = row->weight,
                                              .running = row->running,
                                              .is_minor = count > LISTED && i >= LISTED / 2,
                                              .is_ticked = is_filtered && row->is_kept});
    }
    free(order);
}

void do_pick_labels(struct explorer *x, int unused)
{
    struct picker *picker = picker_new(counted_keep(x->answer), "Pick labels", apply);
    struct words keys = {0};
    struct error err;
    bool ok = labels_keys(x->answer->catalog, &keys, &err);

    (void)unused;
    picker->picks_one = true;
    for (uint32_t i = 0; ok && i < keys.len; i++) {
        bool is_split = words_have(x->query.split, keys.at[i]);
        struct query wider = x->query;
        value_rows values = {0};

        wider.labels = labels_without(&picker->arena, wider.labels, keys.at[i]);
        wider.exclude_blocked = false;
        bool is_filtered = wider.labels.len < x->query.labels.len;
        ok = label_values_weigh(x->engine, x->answer, wider, keys.at[i], x->query.labels,
                                &picker->arena, &values, &err);
        if (ok && (values.len > 1 || is_filtered || is_split))
            add_values(picker, keys.at[i], &values, i, is_split, is_filtered);
        vec_free(&values);
    }
    picker->rows.len *= ok;
    if (!picker_open(x, picker))
        explorer_complain(x, "%s", ok ? "no label tells these samples apart" : err.text);
    if (ok && waits_elsewhere(x->answer))
        explorer_say(x, "%s", waits_elsewhere(x->answer));
}
