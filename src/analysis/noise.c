#include "analysis/noise.h"

#include <math.h>

#include "analysis/counter.h"
#include "analysis/statistics.h"

static const char NO_COUNTS[] = "the weights are not counts of samples";
static const double FALSE_DISCOVERIES = 0.05;
static const double WHOLE_LEVEL = 0.01; /* lower, since it is one more chance to be wrong */

enum { MOST_RUNS = 100 }; /* of a side. Further captures join them in turn */

/* A bucket on one side. */
struct cell {
    uint32_t bucket, count;
    uint16_t run, uses;
};

/*
 * A row of counts has one for each run, the current side's first. After the last is one more, which
 * is not 0 if the row has weight that no running sample stands for. A table is such rows.
 */
struct noise {
    const struct calltree *tree;
    const char *obstacle;
    bool by_runs, has_waits;
    uint32_t first_run[SIDE_COUNT + 1];
    size_t width;              /* of a row */
    uint32_t *row;             /* being added up */
    double weight[SIDE_COUNT]; /* of a sample, on average */
    double threshold;
    uint32_t *whole[2], *of_items[2]; /* for self, and for chains */

    struct cell *cells;   /* by node */
    uint32_t *first_cell; /* for each node, and the end */
    /* A table of the chain counts before every 2^shift cells, so that no long range is walked. */
    uint32_t *before;
    int shift;
};

/* ---- Counting ---- */

static uint32_t run_count(const struct noise *n)
{
    return n->first_run[SIDE_COUNT];
}

static uint32_t cell_count(const struct noise *n)
{
    return n->first_cell[n->tree->count];
}

/* What a side's cells are made from. */
struct census {
    const struct selection_side *side;
    const int64_t *counts; /* by bucket */
    const int64_t *ever;   /* the same whatever the range, which may cut a sample's weight */
    uint32_t *run_of;      /* by capture */
    uint32_t runs;
};

static bool is_selected(const struct selection_side *side, size_t bucket)
{
    return side->uses[bucket] & INCLUDED && side->weight[bucket];
}

static uint32_t capture_of(const struct profile *p, size_t bucket)
{
    return p->threads.at[p->buckets.at[bucket].thread].capture;
}

/* Numbers the captures, and counts each node's cells. Returns the count of all samples. */
static double take_census(struct noise *n, const struct answer *answer, enum side s,
                          struct census *c)
{
    const struct profile *p = answer->profile;
    const uint8_t *blocked = answer->selection->blocked;
    int64_t weight = 0, self = 0, all = 0;
    uint32_t captures = 0;

    c->run_of = mem_ids(p->captures.len);
    for (size_t i = 0; i < p->buckets.len; i++) {
        if (!is_selected(c->side, i))
            continue;
        n->first_cell[n->tree->node_of[i] + 2]++;
        n->has_waits |= blocked[i];
        if (blocked[i] || !c->ever[i])
            continue;
        weight += selection_weight(c->side, i, FOR_SELF);
        self += c->side->uses[i] & FOR_SELF ? c->counts[i] : 0;
        all += c->counts[i];
        if (c->counts[i] && c->run_of[capture_of(p, i)] == NO_ID)
            c->run_of[capture_of(p, i)] = captures++ % MOST_RUNS;
    }
    c->runs = MIN(captures, MOST_RUNS);
    n->weight[s] = self ? (double)weight / (double)self : 0;
    return (double)all;
}

/* Without several on each side, a side is one run. */
static void settle_runs(struct noise *n, const struct census sides[SIDE_COUNT])
{
    n->by_runs = sides[SIDE_CURRENT].runs > 1 && sides[SIDE_BASE].runs > 1;
    for (enum side s = 0; s < SIDE_COUNT; s++)
        n->first_run[s + 1] = n->first_run[s] + (n->by_runs ? sides[s].runs : 1);
    n->width = run_count(n) + 1;
    while (1U << n->shift < 2 * n->width)
        n->shift++;
}

static void place_cells(struct noise *n, const struct answer *answer, enum side s,
                        const struct census *c)
{
    const struct profile *p = answer->profile;

    for (uint32_t i = 0; i < p->buckets.len; i++) {
        if (!is_selected(c->side, i))
            continue;
        struct cell cell = {i, (uint32_t)c->counts[i], (uint16_t)n->first_run[s], c->side->uses[i]};

        if (answer->selection->blocked[i] || !c->ever[i])
            cell = (struct cell){i, 1, (uint16_t)run_count(n), cell.uses};
        else if (n->by_runs && cell.count)
            cell.run += (uint16_t)c->run_of[capture_of(p, i)];
        n->cells[n->first_cell[n->tree->node_of[i] + 1]++] = cell;
    }
}

/* Returns the obstacle, if there is one. */
static const char *make_cells(struct noise *n, const struct answer *answer,
                              const struct counter *counter)
{
    const struct selection_side *sides = answer->selection->sides;
    int64_t *ever = counter_by_bucket(counter, (struct time_range){0}), *in_range[SIDE_COUNT];
    struct census census[SIDE_COUNT];
    double samples = 0;

    n->first_cell = NEW_ARRAY(uint32_t, n->tree->count + 2);
    for (enum side s = 0; s < SIDE_COUNT; s++) {
        in_range[s] = sides[s].range.is_set ? counter_by_bucket(counter, sides[s].range) : NULL;
        census[s] = (struct census){&sides[s], in_range[s] ? in_range[s] : ever, ever, NULL, 0};
        samples += take_census(n, answer, s, &census[s]);
    }
    const char *obstacle = n->weight[SIDE_CURRENT] == 0 || n->weight[SIDE_BASE] == 0
                               ? "a side has no running samples"
                           : samples > UINT32_MAX ? NO_COUNTS
                                                  : NULL;
    settle_runs(n, census);
    for (uint32_t node = 0; node < n->tree->count; node++)
        n->first_cell[node + 2] += n->first_cell[node + 1];
    n->cells = mem_resize(NULL, n->first_cell[n->tree->count + 1], sizeof *n->cells);
    for (enum side s = 0; s < SIDE_COUNT; s++) {
        place_cells(n, answer, s, &census[s]);
        free(census[s].run_of);
        free(in_range[s]);
    }
    free(ever);
    return obstacle;
}

static inline void add_cells(const struct noise *n, size_t first, size_t end, enum bucket_use use,
                             uint32_t *row)
{
    for (const struct cell *cell = n->cells + first; cell < n->cells + end; cell++)
        row[cell->run] += cell->uses & use ? cell->count : 0;
}

static inline void add_nodes(const struct noise *n, uint32_t first_node, uint32_t end_node,
                             enum bucket_use use, uint32_t *row)
{
    size_t first = n->first_cell[first_node], end = n->first_cell[end_node];
    size_t from = (first >> n->shift) + 1, to = end >> n->shift;

    if (use == FOR_CHAIN && from < to) {
        add_cells(n, first, from << n->shift, use, row);
        for (size_t run = 0; run < n->width; run++)
            row[run] += n->before[to * n->width + run] - n->before[from * n->width + run];
        first = to << n->shift;
    }
    add_cells(n, first, end, use, row);
}

uint32_t *noise_tabulate(const struct noise *n, const uint32_t *row_of_bucket, size_t count,
                         enum bucket_use use)
{
    uint32_t *table = NEW_ARRAY(uint32_t, count * n->width);

    for (size_t i = 0, end = n->obstacle ? 0 : cell_count(n); i < end; i++) {
        size_t row = row_of_bucket[n->cells[i].bucket];

        if (row < count)
            add_cells(n, i, i + 1, use, table + row * n->width);
    }
    return table;
}

static void free_sums(struct noise *n)
{
    for (int chains = 0; chains < 2; chains++) {
        free(n->whole[chains]);
        free(n->of_items[chains]);
    }
    free(n->before);
}

static void sum_cells(struct noise *n)
{
    enum { AHEAD = 16 };
    const struct calltree *tree = n->tree;
    size_t cells = cell_count(n), steps = (cells >> n->shift) + 1;

    free_sums(n);
    n->whole[0] = NEW_ARRAY(uint32_t, n->width);
    n->whole[1] = NEW_ARRAY(uint32_t, n->width);
    n->before = mem_resize(NULL, steps * n->width, sizeof *n->before);
    for (size_t step = 0; step < steps; step++) {
        size_t first = step << n->shift, end = MIN((step + 1) << n->shift, cells);

        memcpy(n->before + step * n->width, n->whole[1], n->width * sizeof *n->before);
        add_cells(n, first, end, FOR_SELF, n->whole[0]);
        add_cells(n, first, end, FOR_CHAIN, n->whole[1]);
    }
    n->of_items[0] = noise_tabulate(n, tree->item_of, tree->names->items.len, FOR_SELF);
    n->of_items[1] = NEW_ARRAY(uint32_t, tree->names->items.len * n->width);
    for (uint32_t node = 1; node < tree->count; node++) {
        uint32_t *coming =
            n->of_items[1] + tree->item[MIN(node + AHEAD, tree->count - 1)] * n->width;

        __builtin_prefetch(coming);
        __builtin_prefetch(coming + n->width - 1);
        if (!tree->recurs[node])
            add_nodes(n, node, tree->end[node], FOR_CHAIN,
                      n->of_items[1] + tree->item[node] * n->width);
    }
}

void noise_add(struct noise *n, uint32_t first, uint32_t end, enum bucket_use use)
{
    if (!n->obstacle)
        add_nodes(n, first, end, use, n->row);
}

void noise_add_row(struct noise *n, const uint32_t *table, size_t row)
{
    for (size_t run = 0; !n->obstacle && run < n->width; run++)
        n->row[run] += table[row * n->width + run];
}

/* ---- Judging ---- */

/* Of values that come with the variance that counting alone would give them. */
struct moments {
    double runs, sum, squares, poisson;
};

static void add_value(struct verdict *v, enum side s, struct moments *m, double count, double scale)
{
    double value = count * scale;

    v->count[s] += count;
    v->least[s] = m->runs > 0 ? fmin(v->least[s], value) : value;
    v->most[s] = fmax(v->most[s], value);
    *m = (struct moments){m->runs + 1, m->sum + value, m->squares + value * value,
                          m->poisson + value * scale};
}

/* Welch's test; with one value on a side, only Poisson's variance is known. */
static void compare_means(struct verdict *v, const struct moments sides[SIDE_COUNT])
{
    double variance = 0, spread = 0;

    for (enum side s = 0; s < SIDE_COUNT; s++) {
        const struct moments *m = &sides[s];
        double seen = m->runs > 1 ? (m->squares - m->sum * m->sum / m->runs) / (m->runs - 1) : 0;
        double of_mean = fmax(seen, m->poisson / m->runs) / m->runs;

        v->share[s] = m->sum / m->runs;
        variance += of_mean;
        spread += m->runs > 1 ? of_mean * of_mean / (m->runs - 1) : 0;
    }
    v->error = sqrt(variance);
    v->freedom = spread > 0 ? variance * variance / spread : INFINITY;
    v->p = variance > 0 ? statistics_t(verdict_points(v) / 100 / v->error, v->freedom) : 1;
}

static void compare_counts(struct verdict *v, const uint32_t *whole)
{
    double of[] = {whole[0], whole[1]}, share = (v->count[0] + v->count[1]) / (of[0] + of[1]);

    v->error = sqrt(share * (1 - share) * (1 / of[0] + 1 / of[1]));
    v->p = statistics_binomial(v->count[0], of[0], v->count[1], of[1]);
}

struct verdict noise_take(struct noise *n, enum bucket_use use)
{
    const uint32_t *whole = n->whole[use == FOR_CHAIN];
    struct moments sides[SIDE_COUNT] = {{0}};
    struct verdict v = {.p = 1, .use = use};

    if (n->obstacle)
        return v;
    for (enum side s = 0; s < SIDE_COUNT; s++)
        for (uint32_t run = n->first_run[s]; run < n->first_run[s + 1]; run++)
            if (whole[run])
                add_value(&v, s, &sides[s], n->row[run], 1.0 / whole[run]);
    if (fmin(sides[0].runs, sides[1].runs) > n->by_runs) {
        compare_means(&v, sides);
        if (!n->by_runs)
            compare_counts(&v, whole);
        /* A row that waits may have changed in that, which no running sample tells. */
        v.is = v.p <= n->threshold    ? NOISE_BEYOND
               : n->row[run_count(n)] ? NOISE_UNTOLD
                                      : NOISE_WITHIN;
    }
    v.has_uncounted = n->row[run_count(n)];
    memset(n->row, 0, n->width * sizeof *n->row);
    return v;
}

struct verdict noise_of_item(struct noise *n, uint32_t item, enum bucket_use use)
{
    noise_add_row(n, n->of_items[use == FOR_CHAIN], item);
    return noise_take(n, use);
}

struct verdict *noise_of_rows(struct noise *n, const uint32_t *row_of_bucket, size_t count,
                              enum bucket_use use)
{
    struct verdict *verdicts = NEW_ARRAY(struct verdict, count);
    uint32_t *table = noise_tabulate(n, row_of_bucket, count, use);

    for (size_t row = 0; row < count; row++) {
        noise_add_row(n, table, row);
        verdicts[row] = noise_take(n, use);
    }
    free(table);
    return verdicts;
}

struct verdict noise_of_whole(const struct noise *n)
{
    struct moments sides[SIDE_COUNT] = {{0}};
    struct verdict v = {.p = 1, .is_of_whole = true};
    double base = 0;

    if (n->obstacle)
        return v;
    for (uint32_t run = n->first_run[SIDE_BASE]; run < run_count(n); run++)
        base += n->whole[0][run] * n->weight[SIDE_BASE] / (run_count(n) - n->first_run[SIDE_BASE]);
    if (base == 0) /* all was left out */
        return v;
    for (enum side s = 0; s < SIDE_COUNT; s++)
        for (uint32_t run = n->first_run[s]; run < n->first_run[s + 1]; run++)
            add_value(&v, s, &sides[s], n->whole[0][run], n->weight[s] / base);
    compare_means(&v, sides);
    v.is = v.p <= WHOLE_LEVEL ? NOISE_BEYOND : NOISE_WITHIN;
    return v;
}

void noise_leave_out(struct noise *n, uint32_t item, enum bucket_use use)
{
    const struct calltree *tree = n->tree;

    if (n->obstacle)
        return;
    for (uint32_t i = 0; use == FOR_SELF && i < cell_count(n); i++)
        if (tree->item_of[n->cells[i].bucket] == item)
            n->cells[i].count = 0;
    for (uint32_t node = 1; use == FOR_CHAIN && node < tree->count; node++)
        if (tree->item[node] == item && !tree->recurs[node])
            for (uint32_t i = n->first_cell[node]; i < n->first_cell[tree->end[node]]; i++)
                n->cells[i].count = 0;
    sum_cells(n);
}

static double sum_runs(const uint32_t *row, uint32_t first, uint32_t end)
{
    double sum = 0;

    while (first < end)
        sum += row[first++];
    return sum;
}

/*
 * The tests are each function's self and, where that is another, its total. One with so few samples
 * that even all of them on one side would be no surprise is no test, and only raises the bar.
 */
static void set_threshold(struct noise *n)
{
    static const double SURPRISE = 0.001;
    double current = sum_runs(n->whole[0], 0, n->first_run[SIDE_BASE]);
    double all = sum_runs(n->whole[0], 0, run_count(n));
    double least = log(SURPRISE) / log(fmin(current, all - current) / all);
    VEC(double) tests = {0};

    for (uint32_t item = 0; item < n->tree->names->items.len; item++) {
        double self = sum_runs(n->of_items[0] + item * n->width, 0, run_count(n));
        double total = sum_runs(n->of_items[1] + item * n->width, 0, run_count(n));

        if (self >= least)
            vec_push(&tests, noise_of_item(n, item, FOR_SELF).p);
        if (total >= least && total > self)
            vec_push(&tests, noise_of_item(n, item, FOR_CHAIN).p);
    }
    n->threshold = statistics_threshold(tests.at, tests.len, FALSE_DISCOVERIES);
    vec_free(&tests);
}

struct noise *noise_new(const struct answer *answer)
{
    struct noise *n = NEW(struct noise);

    n->tree = answer->tree;
    n->obstacle = !answer_compares(answer) ? "there is no base"
                  : answer->query.vanished ? "only what vanished is kept"
                                           : NULL;
    if (n->obstacle)
        return n;

    struct counter counter = counter_of(answer->profile, answer->selection->metric);
    n->obstacle = counter_can_count(&counter) ? make_cells(n, answer, &counter) : NO_COUNTS;
    if (n->obstacle)
        return n;
    n->row = NEW_ARRAY(uint32_t, n->width);
    sum_cells(n);
    set_threshold(n);
    return n;
}

void noise_free(struct noise *n)
{
    if (!n)
        return;
    free_sums(n);
    free(n->cells);
    free(n->first_cell);
    free(n->row);
    free(n);
}

/* ---- In words ---- */

const char *noise_obstacle(const struct noise *n)
{
    return n->obstacle;
}

size_t noise_runs(const struct noise *n, enum side side)
{
    return n->by_runs ? n->first_run[side + 1] - n->first_run[side] : 0;
}

const char *noise_words(const struct noise *n, const struct verdict *v)
{
    static const char *const words[][2] = {
        [NOISE_UNTOLD] = {"noise unknown", "noise unknown"},
        [NOISE_WITHIN] = {"within sampling noise", "within noise"},
        [NOISE_BEYOND] = {"beyond sampling noise", "beyond noise"},
    };

    return words[v->is][n->by_runs];
}

double noise_margin(const struct noise *n, const struct verdict *v)
{
    const uint32_t *whole = n->whole[v->use == FOR_CHAIN];
    int rose = verdict_points(v) < 0, fell = !rose;

    if (v->is_of_whole || n->by_runs)
        return 100 * v->error *
               statistics_critical_t(v->is_of_whole ? WHOLE_LEVEL : n->threshold, v->freedom);
    double sum = v->count[0] + v->count[1];
    double most = statistics_critical_count(n->threshold, sum, whole[rose], whole[fell]);
    return 100 * fmax(most / whole[rose] - (sum - most) / whole[fell], 0);
}

static int decimals_for(double points)
{
    return points == 0 || points >= 0.5 ? 1 : points >= 0.02 ? 2 : 3;
}

/* Where a capture keeps only some of its chains, their shares are not those that columns show. */
static const char *measure_of(const struct noise *n, const struct verdict *v)
{
    if (v->is_of_whole)
        return "weight";
    return v->use == FOR_CHAIN &&
                   memcmp(n->whole[0], n->whole[1], run_count(n) * sizeof *n->row) != 0
               ? "share of chains"
               : "share";
}

static void describe_runs(struct buf *out, const struct verdict *v)
{
    int digits = decimals_for(100 * fmax(v->most[SIDE_CURRENT], v->most[SIDE_BASE]));

    for (enum side s = 0; s < SIDE_COUNT; s++)
        buf_printf(out, "%s %.*f-%.*f%%", s == SIDE_BASE ? ", were" : "; runs", digits,
                   100 * v->least[s], digits, 100 * v->most[s]);
}

void noise_describe(struct buf *out, const struct noise *n, const struct verdict *v)
{
    if (v->is == NOISE_UNTOLD) {
        buf_printf(out, "%s: %s", noise_words(n, v),
                   n->obstacle        ? n->obstacle
                   : v->has_uncounted ? "only running samples are judged, and this has other weight"
                                      : "this row has no samples of its own to count");
        return;
    }
    if (v->count[0] + v->count[1] == 0) {
        buf_printf(out, "%s: neither side has a sample", noise_words(n, v));
        return;
    }
    double margin = noise_margin(n, v);
    int digits = decimals_for(fmax(fabs(verdict_points(v)), margin));
    const char *unit = v->is_of_whole ? "%" : "pt";

    buf_printf(out, "%s%s %+.*f%s, %s (up to %.*f%s)", n->has_waits ? "running " : "",
               measure_of(n, v), digits, verdict_points(v), unit, noise_words(n, v), digits,
               v->is_of_whole ? margin : fmin(margin, 100), unit);
    if (n->by_runs)
        describe_runs(out, v);
}
