#include "engine/extras.h"

#include "base/counted.h"
#include "base/human.h"
#include "engine/edges.h"

/* ---- Metrics by name ---- */

static struct span without_settings(const char *name)
{
    return span_head(span_of(name), strcspn(name, "/:"));
}

static const struct metric *find_metric(const struct profile *p, struct span name)
{
    const struct metric *found = NULL;
    size_t count = 0;

    for (const struct metric *at = p->metrics.at; at < vec_end(&p->metrics); at++) {
        if (at->on_side[SIDE_CURRENT] && span_is(name, at->name))
            return at;
        if (at->on_side[SIDE_CURRENT] && span_equal(name, without_settings(at->name))) {
            found = at;
            count++;
        }
    }
    return count == 1 ? found : NULL;
}

const struct metric *metric_named(const struct profile *p, struct span name, struct error *err)
{
    const struct metric *metric = find_metric(p, name);
    struct buf known = {0};

    if (metric)
        return metric;
    for (size_t i = 0; i < p->metrics.len; i++)
        if (p->metrics.at[i].on_side[SIDE_CURRENT])
            buf_printf(&known, "%s%s", known.len ? ", " : "", p->metrics.at[i].name);
    error_set(err, ERROR_INPUT, "this capture has no metric '%.*s'; it has %s", SPAN_BRIEF(name),
              buf_text(&known));
    buf_free(&known);
    return NULL;
}

struct span metric_brief_name(const struct profile *p, const struct metric *metric)
{
    struct span brief = without_settings(metric->name);
    /* What follows is the event itself in sched:sched_switch and cpu_core/cycles/. */
    bool is_prefix = strchr(metric->name + brief.len, '_') || span_starts(brief, "cpu_");

    return !is_prefix && brief.len && find_metric(p, brief) == metric ? brief
                                                                      : span_of(metric->name);
}

/* ---- Columns ---- */

struct column_maker {
    const struct profile *profile;
    struct extras *extras;
    enum side side; /* of the files that are weighed */
    weigher *weigh;
    void *context;
    struct error *err;
};

static int measure_of(struct column_maker *b, const struct metric *metric)
{
    struct extras *e = b->extras;
    int i = 0;

    while (i < e->measure_count && e->weights[i]->metric != metric)
        i++;
    if (i == e->measure_count) {
        const struct selection_side *current = &e->selection->sides[SIDE_CURRENT];

        e->weights[i] = counted_keep(b->weigh(b->context, metric, current->range));
        e->measures[i] =
            (struct selection_side){.weight = e->weights[i]->of_bucket, .uses = current->uses};
        selection_sum_side(e->selection, b->profile->buckets.len, &e->measures[i]);
        if (e->selection->has_edges)
            edges_weigh(b->profile, e->selection->inputs.tree, metric, &e->measures[i]);
        e->measure_count++;
    }
    return i;
}

/* The measure, or -1 on failure. */
static int add_measure(struct column_maker *b, struct span name)
{
    const struct metric *metric = metric_named(b->profile, span_trim(name), b->err);

    if (!metric || (!metric->on_side[b->side] &&
                    !fail(b->err, "the base has no metric '%s' for a column", metric->name)))
        return -1;
    return measure_of(b, metric);
}

/* At " per ", or at a slash between two metrics, as a heading has it. False if it is no ratio. */
static bool split_ratio(const struct profile *p, const char *name, struct span *over,
                        struct span *under)
{
    static const char per[] = " per ";

    for (const char *at = name; *at && !find_metric(p, span_of(name)); at++) {
        bool is_per = span_starts(span_of(at), per);

        *over = span_between(name, at);
        *under = span_of(at + (is_per ? strlen(per) : 1));
        if (is_per || (*at == '/' && find_metric(p, *over) && find_metric(p, *under)))
            return true;
    }
    return false;
}

static bool add_column(struct column_maker *b, const char *name)
{
    struct extra *column = &b->extras->columns[b->extras->column_count++];
    struct span over, under;
    bool is_ratio = split_ratio(b->profile, name, &over, &under);

    column->name = arena_copy(&b->extras->arena, span_of(name));
    column->over = add_measure(b, is_ratio ? over : span_of(name));
    column->under = is_ratio && column->over >= 0 ? add_measure(b, under) : -1;
    return (is_ratio ? column->under : column->over) >= 0;
}

static void weigh_items(struct extras *e, size_t bucket_count)
{
    const struct calltree *tree = e->selection->inputs.tree;
    size_t count = (size_t)e->measure_count;

    e->of_item = NEW_ARRAY(int64_t, tree->names->items.len * count);
    e->live = memcpy(mem_resize(NULL, tree->count, 1), e->selection->live, tree->count);
    for (size_t m = 0; m < count; m++) {
        const struct selection_side measure = e->measures[m];
        bool has_edges = e->selection->has_edges;

        for (size_t i = 0; !has_edges && i < bucket_count; i++)
            e->of_item[tree->item_of[i] * count + m] += selection_weight(&measure, i, FOR_SELF);
        for (uint32_t node = 1; has_edges && node < tree->count; node = tree->end[node])
            e->of_item[tree->item[node] * count + m] = measure.leaf[node];
        selection_mark_live(tree, measure.leaf, has_edges ? measure.total : measure.leaf, e->live);
    }
}

static void release(void *block)
{
    struct extras *e = block;

    for (int i = 0; i < e->measure_count; i++) {
        counted_drop(e->weights[i]);
        free(e->measures[i].leaf);
        free(e->measures[i].total);
        free(e->measures[i].is_bound);
    }
    free(e->of_item);
    free(e->live);
    arena_free(&e->arena);
    counted_drop(e->selection);
}

const struct extras *extras_build(const struct profile *profile, const struct query *query,
                                  const struct selection *selection, weigher *weigh, void *context,
                                  struct error *err)
{
    struct column_maker b = {.profile = profile,
                             .extras = NEW_COUNTED(struct extras, release),
                             .side = selection->sides[SIDE_CURRENT].of_base_captures ? SIDE_BASE
                                                                                     : SIDE_CURRENT,
                             .weigh = weigh,
                             .context = context,
                             .err = err};

    b.extras->selection = counted_keep(selection);
    for (size_t i = 0; i < MIN(query->columns.len, MOST_COLUMNS); i++) {
        if (!add_column(&b, query->columns.at[i])) {
            counted_drop(b.extras);
            return NULL;
        }
    }
    for (size_t i = 0; selection->has_edges && i < profile->metrics.len; i++)
        if (metric_counts_calls(&profile->metrics.at[i]))
            b.extras->calls = measure_of(&b, &profile->metrics.at[i]);
    weigh_items(b.extras, profile->buckets.len);
    return b.extras;
}

bool extras_tell(const struct extras *e, int index)
{
    return e->selection->has_edges ||
           !metric_counts_calls(e->weights[e->columns[index].over]->metric);
}

bool extras_ratio(const struct extras *e, int index, const int64_t *sums, double *ratio)
{
    const struct extra *column = &e->columns[index];
    const struct metric *over = e->weights[column->over]->metric;
    const struct metric *under = e->weights[column->under]->metric;
    int64_t over_ns = human_unit_nanoseconds(over->unit);
    int64_t under_ns = human_unit_nanoseconds(under->unit);

    if (!sums || sums[column->under] == 0)
        return false;
    *ratio = (double)sums[column->over] / (double)decimal_power(over->scale) /
             ((double)sums[column->under] / (double)decimal_power(under->scale));
    if (over_ns && under_ns)
        *ratio *= (double)over_ns / (double)under_ns;
    return true;
}
