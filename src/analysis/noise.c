/* From counts to verdicts, and those in words. */
#include "analysis/noise_counts.h"

#include <math.h>

#include "analysis/statistics.h"

static const double FALSE_DISCOVERIES = 0.05;
static const double WHOLE_LEVEL = 0.01; /* lower, since it is one more chance to be wrong */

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

    struct verdict verdict = noise_take(n, use);
    if (n->modules && n->modules[n->tree->names->items.at[item].module].unlike)
        verdict.is = NOISE_UNTOLD;
    return verdict;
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
    n->modules = answer->query.by <= BY_LINE ? answer->profile->modules.at : NULL;
    n->obstacle = !answer_compares(answer) ? "there is no base"
                  : answer->query.vanished ? "only what vanished is kept"
                                           : NULL;
    if (!n->obstacle)
        n->obstacle = noise_count(n, answer);
    if (!n->obstacle)
        set_threshold(n);
    return n;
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
                   v->why_untold      ? v->why_untold
                   : n->obstacle      ? n->obstacle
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
