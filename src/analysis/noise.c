#include "analysis/noise.h"

#include <math.h>

#include "analysis/counter.h"
#include "analysis/statistics.h"
#include "base/sort.h"

static const double FALSE_DISCOVERIES = 0.05;
static const double WHOLE_LEVEL = 0.01; /* lower, since it is one more chance to be wrong */

/* A bucket on one side. */
struct cell {
    uint32_t bucket, run, count;
    uint8_t uses;
};

struct noise {
    const struct answer *answer;
    const char *obstacle;
    bool by_runs;
    /* The current side's runs come first. After the last is one more, which counts waits. */
    uint32_t first_run[SIDE_COUNT + 1];
    double *whole[2], *row;    /* by run; the former for self, and for chains */
    double weight[SIDE_COUNT]; /* of a sample, on average */
    double threshold;

    VEC(struct cell) cells; /* by node */
    uint32_t *first_cell;   /* for each node, and the end */
    double (*before)[3];    /* without runs: the chain counts of all earlier nodes, by run */
    uint32_t *first_node, *next_node; /* of each item; ROOT_NODE ends the list */
};

/* ---- Counting ---- */

static uint32_t capture_of(const struct profile *p, size_t bucket)
{
    return p->threads.at[p->buckets.at[bucket].thread].capture;
}

/* Adds a side's cells, each with its capture as a run. Waits have none yet. */
static void add_cells(struct noise *n, const struct counter *counter, enum side s)
{
    const struct profile *p = n->answer->profile;
    const struct selection_side *side = &n->answer->selection->sides[s];
    int64_t *counts = counter_by_bucket(counter, side->range);
    uint32_t *run_of = mem_ids(p->captures.len), *runs = &n->first_run[s + 1];
    double weight = 0, count = 0;

    *runs = n->first_run[s];
    for (uint32_t i = 0; i < p->buckets.len; i++) {
        if (!(side->uses[i] & INCLUDED) || !side->weight[i])
            continue;
        if (n->answer->selection->blocked[i]) {
            vec_push(&n->cells, (struct cell){i, NO_ID, 1, side->uses[i]});
            continue;
        }
        weight += (double)selection_weight(side, i, FOR_SELF);
        count += side->uses[i] & FOR_SELF ? (double)counts[i] : 0;
        if (counts[i] == 0)
            continue;
        uint32_t *run = &run_of[capture_of(p, i)];
        *run = *run == NO_ID ? (*runs)++ : *run;
        vec_push(&n->cells,
                 (struct cell){i, *run, (uint32_t)MIN(counts[i], UINT32_MAX), side->uses[i]});
    }
    n->weight[s] = count ? weight / count : 0;
    free(run_of);
    free(counts);
}

static uint32_t run_count(const struct noise *n)
{
    return n->first_run[SIDE_COUNT];
}

/* Without several on each side, a side is one run. */
static void settle_runs(struct noise *n)
{
    uint32_t first_base = n->first_run[SIDE_BASE];

    n->by_runs = first_base > 1 && run_count(n) - first_base > 1;
    for (uint32_t s = 0; !n->by_runs && s <= SIDE_COUNT; s++)
        n->first_run[s] = s;
    for (struct cell *cell = n->cells.at; cell < n->cells.at + n->cells.len; cell++)
        cell->run = cell->run == NO_ID ? run_count(n)
                    : n->by_runs       ? cell->run
                                       : cell->run >= first_base;
}

static void index_cells(struct noise *n)
{
    const struct calltree *tree = n->answer->tree;
    uint32_t *next = n->first_cell = NEW_ARRAY(uint32_t, tree->count + 2);
    struct cell *sorted = NEW_ARRAY(struct cell, n->cells.len);

    for (size_t i = 0; i < n->cells.len; i++)
        next[tree->node_of[n->cells.at[i].bucket] + 2]++;
    for (uint32_t node = 0; node < tree->count; node++)
        next[node + 2] += next[node + 1];
    for (size_t i = 0; i < n->cells.len; i++)
        sorted[next[tree->node_of[n->cells.at[i].bucket] + 1]++] = n->cells.at[i];
    free(n->cells.at);
    n->cells.at = sorted;
    n->first_node = NEW_ARRAY(uint32_t, tree->names->items.len);
    n->next_node = NEW_ARRAY(uint32_t, tree->count);
    for (uint32_t node = tree->count - 1; node > ROOT_NODE; node--) {
        n->next_node[node] = n->first_node[tree->item[node]];
        n->first_node[tree->item[node]] = node;
    }
}

static void add_range(const struct noise *n, uint32_t first, uint32_t end, enum bucket_use use,
                      double *by_run)
{
    const struct cell *last = n->cells.at + n->first_cell[end];

    for (const struct cell *cell = n->cells.at + n->first_cell[first]; cell < last; cell++)
        by_run[cell->run] += cell->uses & use ? cell->count : 0;
}

static void sum_cells(struct noise *n)
{
    uint32_t nodes = n->answer->tree->count;

    for (int chains = 0; chains < 2; chains++) {
        free(n->whole[chains]);
        n->whole[chains] = NEW_ARRAY(double, run_count(n) + 1);
        add_range(n, ROOT_NODE, nodes, chains ? FOR_CHAIN : FOR_SELF, n->whole[chains]);
    }
    for (uint32_t node = 0; n->before && node < nodes; node++) {
        memcpy(n->before[node + 1], n->before[node], sizeof *n->before);
        add_range(n, node, node + 1, FOR_CHAIN, n->before[node + 1]);
    }
}

void noise_add(struct noise *n, uint32_t first, uint32_t end, enum bucket_use use)
{
    if (n->before && use == FOR_CHAIN)
        for (size_t run = 0; run < ARRAY_LEN(*n->before); run++)
            n->row[run] += n->before[end][run] - n->before[first][run];
    else if (!n->obstacle)
        add_range(n, first, end, use, n->row);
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
    v->least[s] = m->runs ? fmin(v->least[s], value) : value;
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
    v->freedom = spread ? variance * variance / spread : INFINITY;
    v->p = variance ? statistics_t(verdict_points(v) / 100 / v->error, v->freedom) : 1;
}

static void compare_counts(struct verdict *v, const double *whole)
{
    double share = (v->count[0] + v->count[1]) / (whole[0] + whole[1]);

    v->error = sqrt(share * (1 - share) * (1 / whole[0] + 1 / whole[1]));
    v->p = statistics_binomial(v->count[0], whole[0], v->count[1], whole[1]);
}

struct verdict noise_take(struct noise *n, enum bucket_use use)
{
    const double *whole = n->whole[use == FOR_CHAIN];
    struct moments sides[SIDE_COUNT] = {{0}};
    struct verdict v = {.p = 1};

    if (n->obstacle)
        return v;
    for (enum side s = 0; s < SIDE_COUNT; s++)
        for (uint32_t run = n->first_run[s]; run < n->first_run[s + 1]; run++)
            if (whole[run])
                add_value(&v, s, &sides[s], n->row[run], 1 / whole[run]);
    if (v.count[0] + v.count[1] && fmin(sides[0].runs, sides[1].runs) > n->by_runs) {
        compare_means(&v, sides);
        if (!n->by_runs)
            compare_counts(&v, whole);
        /* A row that waits may have changed in that, which no running sample tells. */
        v.is = v.p <= n->threshold    ? NOISE_BEYOND
               : n->row[run_count(n)] ? NOISE_UNTOLD
                                      : NOISE_WITHIN;
    }
    memset(n->row, 0, (run_count(n) + 1) * sizeof *n->row);
    return v;
}

static uint32_t reach(const struct calltree *tree, uint32_t node, enum bucket_use use)
{
    return use == FOR_SELF ? node + 1 : tree->recurs[node] ? node : tree->end[node];
}

struct verdict noise_of_item(struct noise *n, uint32_t item, enum bucket_use use)
{
    for (uint32_t node = n->obstacle ? ROOT_NODE : n->first_node[item]; node;
         node = n->next_node[node])
        noise_add(n, node, reach(n->answer->tree, node, use), use);
    return noise_take(n, use);
}

struct verdict *noise_of_rows(struct noise *n, const uint32_t *row_of_bucket, size_t count,
                              enum bucket_use use)
{
    struct verdict *verdicts = NEW_ARRAY(struct verdict, count);
    size_t cells = n->obstacle ? 0 : n->cells.len;
    struct keyed *order = NEW_ARRAY(struct keyed, cells);

    for (uint32_t i = 0; i < cells; i++)
        order[i] = (struct keyed){row_of_bucket[n->cells.at[i].bucket], i};
    sort_keyed(order, cells);
    for (size_t i = 0; i < cells && order[i].key < count; i++) {
        const struct cell *cell = &n->cells.at[order[i].id];

        n->row[cell->run] += cell->uses & use ? cell->count : 0;
        if (i + 1 == cells || order[i + 1].key != order[i].key)
            verdicts[order[i].key] = noise_take(n, use);
    }
    free(order);
    return verdicts;
}

struct verdict noise_of_whole(const struct noise *n)
{
    struct moments sides[SIDE_COUNT] = {{0}};
    struct verdict v = {.p = 1};
    double base = 0;

    if (n->obstacle)
        return v;
    for (uint32_t run = n->first_run[SIDE_BASE]; run < run_count(n); run++)
        base += n->whole[0][run] * n->weight[SIDE_BASE] / (run_count(n) - n->first_run[SIDE_BASE]);
    for (enum side s = 0; s < SIDE_COUNT; s++)
        for (uint32_t run = n->first_run[s]; run < n->first_run[s + 1]; run++)
            add_value(&v, s, &sides[s], n->whole[0][run], n->weight[s] / base);
    compare_means(&v, sides);
    v.is = v.p <= WHOLE_LEVEL ? NOISE_BEYOND : NOISE_WITHIN;
    return v;
}

void noise_leave_out(struct noise *n, uint32_t item, enum bucket_use use)
{
    for (uint32_t node = n->first_node[item]; node; node = n->next_node[node])
        for (uint32_t i = n->first_cell[node]; i < n->first_cell[reach(n->answer->tree, node, use)];
             i++)
            n->cells.at[i].count = 0;
    sum_cells(n);
}

/*
 * The tests are each function's self and, where that is another, its total. One with so few samples
 * that even all of them on one side would be no surprise is no test, and only raises the bar.
 */
static void set_threshold(struct noise *n)
{
    static const double SURPRISE = 0.001;
    double sums[SIDE_COUNT] = {0};
    VEC(double) tests = {0};

    for (uint32_t run = 0; run < run_count(n); run++)
        sums[run >= n->first_run[SIDE_BASE]] += n->whole[0][run];
    double least = log(SURPRISE) / log(fmin(sums[0], sums[1]) / (sums[0] + sums[1]));
    for (uint32_t item = 0; item < n->answer->tree->names->items.len; item++) {
        struct verdict self = noise_of_item(n, item, FOR_SELF);
        struct verdict total = noise_of_item(n, item, FOR_CHAIN);

        if (self.count[0] + self.count[1] >= least)
            vec_push(&tests, self.p);
        if (total.count[0] + total.count[1] >= least &&
            total.count[0] + total.count[1] > self.count[0] + self.count[1])
            vec_push(&tests, total.p);
    }
    n->threshold = statistics_threshold(tests.at, tests.len, FALSE_DISCOVERIES);
    vec_free(&tests);
}

struct noise *noise_new(const struct answer *answer)
{
    struct noise *n = NEW(struct noise);

    n->answer = answer;
    n->obstacle = !answer_compares(answer) ? "there is no base"
                  : answer->query.vanished ? "only what vanished is kept"
                                           : NULL;
    if (n->obstacle)
        return n;

    struct counter counter = counter_of(answer->profile, answer->selection->metric);
    for (enum side s = 0; s < SIDE_COUNT && counter_can_count(&counter); s++)
        add_cells(n, &counter, s);
    if (!n->weight[SIDE_CURRENT] || !n->weight[SIDE_BASE]) {
        n->obstacle = counter_can_count(&counter) ? "a side has no running samples"
                                                  : "the weights are no counts of samples";
        return n;
    }
    settle_runs(n);
    index_cells(n);
    n->row = NEW_ARRAY(double, run_count(n) + 1);
    n->before = n->by_runs ? NULL : mem_alloc(answer->tree->count + 1, sizeof *n->before);
    sum_cells(n);
    set_threshold(n);
    return n;
}

void noise_free(struct noise *n)
{
    if (!n)
        return;
    vec_free(&n->cells);
    free(n->whole[0]);
    free(n->whole[1]);
    free(n->row);
    free(n->first_cell);
    free(n->before);
    free(n->first_node);
    free(n->next_node);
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

void noise_describe(struct buf *out, const struct noise *n, const struct verdict *v)
{
    if (v->is == NOISE_UNTOLD) {
        buf_printf(out, "%s: %s", noise_words(n, v),
                   n->obstacle ? n->obstacle : "it is judged on running samples alone");
        return;
    }
    double margin = 100 * v->error * statistics_critical_t(n->threshold, v->freedom);
    int digits = fabs(verdict_points(v)) < 0.5 && margin < 0.5 ? 2 : 1;
    buf_printf(out, "%+.*f points, %s of %.*f", digits, verdict_points(v), noise_words(n, v),
               digits, fmin(margin, 100));
    if (n->by_runs)
        buf_printf(out, "; runs %.1f-%.1f%%, were %.1f-%.1f%%", 100 * v->least[SIDE_CURRENT],
                   100 * v->most[SIDE_CURRENT], 100 * v->least[SIDE_BASE],
                   100 * v->most[SIDE_BASE]);
}
