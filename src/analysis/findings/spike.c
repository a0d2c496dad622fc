/*
 * A function that is far above its usual share for short stretches. The samples are cut into bins
 * of equal number, and each function that has some weight gets a cumulative sum of the evidence
 * that a bin is at a high level rather than its average one. A stretch ends where that sum peaks.
 */
#include <math.h>

#include "analysis/findings/inquiry.h"
#include "base/sort.h"

enum { MOST_BINS = 4096, LEAST_TICKS = 8, MOST_WORK = 1 << 21, SHORTEST = 20 * 1000 * 1000 };
enum { AHEAD = 32 };
enum { LIGHTEST = 500 };          /* a function needs one part in so many */
static const double HIGH = 4;     /* times the usual share, */
static const double LOWEST = 0.1; /* and at least this */
static const double SHORT = 0.25; /* the most of the samples, and of the time, that spikes take */
static const double PHASED = 0.4; /* with more in stretches, those are just the program's phases */
static const double LOWEST_ONCE = 0.5;   /* if it does not recur */
static const double LEAST_STAKE = 0.005; /* of all samples */
static const double CHANCE = 1e-3;       /* that a steady program has one */

struct burst {
    size_t first, end; /* bins */
    double own, all;   /* samples */
    double score;
};

struct series {
    uint32_t item, node; /* its heaviest */
    double total, in_bin;
    double hit, miss; /* what a sample adds to the score */
    struct burst open, peak, sum;
    VEC(struct burst) bursts;
};

struct scan {
    struct inquiry *q;
    const id_vec *ticks;
    size_t bin_count;
    double all, threshold;
    /* Heavy nodes, and for each node the nearest of them at or above it. */
    id_vec heavy;
    uint32_t *nearest;
    /* For each bucket: that node, and the series of its leaf if that is not the node's own. */
    struct route {
        uint32_t heavy, series;
    } * routes;
    double *counts;
    VEC(struct series) series;
    uint32_t *series_of; /* by item */
    uint8_t *is_taken;   /* by bin */
};

static size_t first_tick(const struct scan *s, size_t bin)
{
    return bin * s->ticks->len / MAX(s->bin_count, 1);
}

static int64_t time_of(const struct scan *s, size_t bin)
{
    return tick_time(s->q, MIN(first_tick(s, bin), s->ticks->len - 1));
}

/* ---- Scanning ---- */

static void choose_series(struct scan *s)
{
    const struct calltree *tree = s->q->running->tree;
    const struct selection_side *side = current_side(s->q->running);
    int64_t least = side->chain_sum / LIGHTEST + 1,
            *self = NEW_ARRAY(int64_t, tree->names->items.len);

    s->nearest = NEW_ARRAY(uint32_t, tree->count);
    s->series_of = mem_ids(tree->names->items.len);
    vec_push(&s->heavy, ROOT_NODE);
    for (uint32_t node = 1; node < tree->count; node++) {
        uint32_t item = tree->item[node], *id = &s->series_of[item];
        bool is_heavy = side->total[node] >= least;

        s->nearest[node] = is_heavy ? (uint32_t)s->heavy.len : s->nearest[tree->parent[node]];
        if (is_heavy)
            vec_push(&s->heavy, node);
        self[item] += side->leaf[node];
        if (*id == NO_ID && (is_heavy || self[item] >= least) &&
            item_has_name(s->q->running, item)) {
            *id = (uint32_t)s->series.len;
            vec_push(&s->series, (struct series){.item = item, .node = node});
        }
        if (is_heavy && *id != NO_ID && side->total[node] > side->total[s->series.at[*id].node])
            s->series.at[*id].node = node;
    }
    s->counts = NEW_ARRAY(double, s->heavy.len);
    free(self);
}

static void route_buckets(struct scan *s)
{
    const struct calltree *tree = s->q->running->tree;

    s->routes = NEW_ARRAY(struct route, s->q->profile->buckets.len);
    for (size_t i = 0; i < s->q->profile->buckets.len; i++) {
        uint32_t node = tree->node_of[i];
        bool is_apart = s->heavy.at[s->nearest[node]] != node && !tree->recurs[node];

        s->routes[i] =
            (struct route){s->nearest[node], is_apart ? s->series_of[tree->item[node]] : NO_ID};
    }
}

static void add_samples(struct scan *s, size_t bucket, int64_t count)
{
    s->counts[s->routes[bucket].heavy] += (double)count;
    if (s->routes[bucket].series != NO_ID)
        s->series.at[s->routes[bucket].series].in_bin += (double)count;
}

/* Makes each `in_bin` a function's total, less what it calls from light nodes. Returns all. */
static double sum_up(struct scan *s)
{
    const struct calltree *tree = s->q->running->tree;

    for (size_t i = s->heavy.len - 1; i > 0; i--) {
        uint32_t node = s->heavy.at[i], id = s->series_of[tree->item[node]];

        if (id != NO_ID && !tree->recurs[node])
            s->series.at[id].in_bin += s->counts[i];
        s->counts[s->nearest[tree->parent[node]]] += s->counts[i];
        s->counts[i] = 0;
    }
    double all = s->counts[0];
    s->counts[0] = 0;
    return all;
}

static void close_burst(const struct scan *s, struct series *series)
{
    struct burst peak = series->peak;

    if (peak.score >= s->threshold && time_of(s, peak.end) - time_of(s, peak.first) >= SHORTEST) {
        vec_push(&series->bursts, peak);
        series->sum.own += peak.own;
        series->sum.all += peak.all;
        series->sum.score += peak.score;
    }
    series->open = series->peak = (struct burst){0};
}

static void add_bin(const struct scan *s, struct series *at, size_t bin, double all)
{
    double score = at->open.score + at->in_bin * at->hit + (all - at->in_bin) * at->miss;

    if (score <= 0 && at->open.end == 0)
        return;
    at->open = (struct burst){at->open.end ? at->open.first : bin, bin + 1,
                              at->open.own + at->in_bin, at->open.all + all, score};
    if (score > at->peak.score)
        at->peak = at->open;
    if (score <= MAX(at->peak.score - s->threshold, 0) || bin + 1 == s->bin_count)
        close_burst(s, at);
}

static void scan_bins(struct scan *s)
{
    struct series *end = s->series.at + s->series.len;

    for (size_t i = 0; i < s->q->profile->buckets.len; i++)
        add_samples(s, i, s->q->counts[i]);
    s->all = sum_up(s);
    for (struct series *at = s->series.at; at < end; at++) {
        double usual = fmax(at->in_bin, 1) / s->all, high = fmin(fmax(HIGH * usual, LOWEST), 0.9);

        at->total = at->in_bin;
        at->hit = usual <= SHORT ? log(high / usual) : 0;
        at->miss = usual <= SHORT ? log((1 - high) / (1 - usual)) : 0;
    }
    s->threshold = log(s->all * (double)s->series.len / LEAST_TICKS / CHANCE);
    for (size_t bin = 0; bin < s->bin_count; bin++) {
        for (struct series *at = s->series.at; at < end; at++)
            at->in_bin = 0;
        for (size_t i = first_tick(s, bin), last = first_tick(s, bin + 1); i < last; i++) {
            __builtin_prefetch(&s->routes[tick_bucket(s->q, MIN(i + AHEAD, s->ticks->len - 1))]);
            add_samples(s, tick_bucket(s->q, i), counter_count(&s->q->counter, s->ticks->at[i]));
        }

        double all = sum_up(s);
        for (struct series *at = s->series.at; at < end; at++)
            add_bin(s, at, bin, all);
    }
}

/* ---- Judging ---- */

/* Marks the bins of a function's bursts, if `takes`. Returns the part of them that already were. */
static double overlap(const struct scan *s, const struct series *series, bool takes)
{
    double taken = 0, bins = 0;

    for (size_t i = 0; i < series->bursts.len; i++) {
        for (size_t bin = series->bursts.at[i].first; bin < series->bursts.at[i].end; bin++) {
            taken += s->is_taken[bin];
            bins++;
            s->is_taken[bin] |= takes;
        }
    }
    return bins > 0 ? taken / bins : 1;
}

/* Whether the program does after a stretch what it did before. Else that was one of its steps. */
static bool is_interruption(const struct scan *s, const struct burst *burst)
{
    enum { LOOKED_AT = 2000 };
    const struct calltree *tree = s->q->running->tree;
    size_t first = first_tick(s, burst->first), end = first_tick(s, burst->end);
    size_t count = MIN(MIN(first, s->ticks->len - end), LOOKED_AT), shared = 0;
    uint32_t *before = NEW_ARRAY(uint32_t, tree->names->items.len);

    for (size_t i = 1; i <= count; i++)
        before[tree->item_of[tick_bucket(s->q, first - i)]]++;
    for (size_t i = 0; i < count; i++) {
        uint32_t *left = &before[tree->item_of[tick_bucket(s->q, end + i)]];

        shared += *left > 0;
        *left -= *left > 0;
    }
    free(before);
    return count >= FEW_SAMPLES && 2 * shared >= count;
}

static double usual_share(const struct scan *s, const struct series *series)
{
    return (series->total - series->sum.own) / (s->all - series->sum.all);
}

static int64_t time_in_bursts(const struct scan *s, const struct series *series)
{
    int64_t time = 0;

    for (size_t i = 0; i < series->bursts.len; i++)
        time += time_of(s, series->bursts.at[i].end) - time_of(s, series->bursts.at[i].first);
    return time;
}

/*
 * A call may last for many samples, which then are no separate evidence. This is how many count
 * as one: from how much less often than by chance a thread changes its function, outside bursts.
 */
static double clumping(const struct scan *s)
{
    enum { ENOUGH = 50000, DOUBT = 10 };
    const struct answer *answer = s->q->running;
    uint32_t *last = mem_ids(answer->profile->threads.len);
    struct idmap seen = {0}; /* by thread and item; and by thread, with NO_ID */
    double changes = 0, expected = 0;

    for (size_t bin = 0, count = 0; bin < s->bin_count && count < ENOUGH; bin++) {
        for (size_t i = first_tick(s, bin); !s->is_taken[bin] && i < first_tick(s, bin + 1);
             i++, count++) {
            uint32_t thread = answer->profile->buckets.at[tick_bucket(s->q, i)].thread;
            uint32_t item = answer->tree->item_of[tick_bucket(s->q, i)];
            /* NO_ID plus 1 is 0, so these are the counts before this sample. */
            double same = ++*idmap_slot(&seen, idmap_pair(thread, item));
            double all = ++*idmap_slot(&seen, idmap_pair(thread, NO_ID));

            changes += all > 0 && item != last[thread];
            expected += all > 0 ? 1 - same / all : 0;
            last[thread] = item;
        }
    }
    idmap_free(&seen);
    free(last);
    return fmax(2 * (expected + DOUBT) / (changes + DOUBT) - 1, 1);
}

static bool is_spike(const struct scan *s, const struct series *series)
{
    enum { SURELY_RECURS = 3 };
    const struct calltree *tree = s->q->running->tree;
    bool interrupts = series->bursts.len >= SURELY_RECURS;

    /* That a thread's entry function comes and goes says only that the thread does. */
    if (tree->starts_thread[series->item] && tree->end[series->node] > series->node + 1)
        return false;
    if (series->sum.score < s->threshold || series->sum.all > SHORT * s->all ||
        series->sum.own < SHORT * series->total || series->sum.own < LEAST_STAKE * s->all ||
        series->sum.own / series->sum.all <
            fmax(HIGH * usual_share(s, series), interrupts ? LOWEST : LOWEST_ONCE) ||
        (double)time_in_bursts(s, series) >
            SHORT * (double)(time_of(s, s->bin_count) - time_of(s, 0)))
        return false;
    for (size_t i = 0; !interrupts && i < series->bursts.len; i++)
        interrupts = is_interruption(s, &series->bursts.at[i]);
    return interrupts;
}

/* The median time from one burst to the next, if nearly all are near it. Else 0. */
static int64_t period_of(const struct scan *s, const struct series *series)
{
    size_t count = series->bursts.len - 1, near = 0;
    struct keyed *gaps = NEW_ARRAY(struct keyed, count + 1);

    for (size_t i = 0; i < count; i++)
        gaps[i].key = (uint64_t)(time_of(s, series->bursts.at[i + 1].first) -
                                 time_of(s, series->bursts.at[i].first));
    sort_keyed(gaps, count);

    int64_t median = (int64_t)gaps[count / 2].key;
    for (size_t i = 0; i < count; i++)
        near += llabs((int64_t)gaps[i].key - median) <= median / 10;
    free(gaps);
    return count >= 2 && 5 * near >= 4 * count ? median : 0;
}

static void add_spike(struct scan *s, const struct series *series)
{
    struct inquiry *q = s->q;
    const struct answer *answer = q->running;
    const struct burst *largest = series->bursts.at;
    size_t count = series->bursts.len;
    int64_t period = period_of(s, series);

    for (size_t i = 0; i < count; i++)
        largest = series->bursts.at[i].own > largest->own ? &series->bursts.at[i] : largest;

    struct finding f =
        finding_of(q, answer, series->item,
                   calltree_item_sum(answer->tree, series->item, current_side(answer)->total),
                   describe_whole(answer, SIDE_CURRENT));
    struct human length = human_duration(time_in_bursts(s, series) / (int64_t)count);
    f.stake = series->sum.own / s->all;
    f.occurrences = (int64_t)count;
    f.brief = count == 1 ? say(q, "%s spikes once, for %s at %s", say_name(q, f.item), length.text,
                               human_duration(time_of(s, largest->first)).text)
                         : say(q, "%s spikes %s, for about %s each%s", say_name(q, f.item),
                               count == 2 ? "twice" : say(q, "%zu times", count), length.text,
                               period ? say(q, ", every %s", human_duration(period).text) : "");
    f.text = say(q, "%s: it has %s of the samples then, and %s otherwise.", f.brief,
                 say_share(series->sum.own / series->sum.all).text,
                 say_share(usual_share(s, series)).text);
    f.evidence =
        say(q, "its samples lie closer together than chance allows. In all it has %s of %s.",
            say_share(f.share).text, say_whole(q));
    finding_set_callers(q, &f, answer, series->node);
    f.query.view = VIEW_TIME;
    finding_show_chains(q, &f);
    f.query.range = (struct time_range){true, time_of(s, largest->first), time_of(s, largest->end)};
    inquiry_add(q, f);
}

/* A function's callers spike with it. Of those that say nearly as much, the deepest is named. */
static const struct series *next_spike(const struct scan *s)
{
    const struct series *best = NULL, *end = s->series.at + s->series.len;

    for (const struct series *at = s->series.at; at < end; at++)
        if (overlap(s, at, false) < 0.5 && (!best || at->sum.score > best->sum.score))
            best = at;

    const struct series *deepest = best;
    for (const struct series *at = s->series.at; best && at < end; at++)
        if (at->node > deepest->node && at->node < s->q->running->tree->end[deepest->node] &&
            at->sum.own >= 0.7 * best->sum.own && overlap(s, at, false) < 0.5)
            deepest = at;
    return deepest;
}

static void judge(struct scan *s)
{
    size_t taken = 0;

    s->is_taken = NEW_ARRAY(uint8_t, s->bin_count);
    for (size_t i = 0; i < s->series.len; i++)
        overlap(s, &s->series.at[i], true);
    s->threshold *= clumping(s);
    for (struct series *at = s->series.at; at < vec_end(&s->series); at++)
        if (at->bursts.len && !is_spike(s, at))
            at->bursts.len = 0;
    for (size_t bin = 0; bin < s->bin_count; bin++)
        taken += s->is_taken[bin];
    memset(s->is_taken, 0, s->bin_count);
    for (const struct series *spike;
         (double)taken <= PHASED * (double)s->bin_count && (spike = next_spike(s));) {
        add_spike(s, spike);
        overlap(s, spike, true);
    }
}

bool find_spikes(struct inquiry *q)
{
    struct scan s = {.q = q, .ticks = inquiry_ticks(q)};

    if (!s.ticks)
        return true;
    vec_reserve(&s.series, 1); /* so that even none have an end to point to */
    choose_series(&s);
    route_buckets(&s);
    s.bin_count = MIN(MIN(s.ticks->len / LEAST_TICKS, MOST_BINS),
                      MOST_WORK / (s.heavy.len + s.series.len) + 1);
    scan_bins(&s);
    judge(&s);
    for (size_t i = 0; i < s.series.len; i++)
        vec_free(&s.series.at[i].bursts);
    vec_free(&s.series);
    vec_free(&s.heavy);
    free(s.nearest);
    free(s.routes);
    free(s.counts);
    free(s.series_of);
    free(s.is_taken);
    return true;
}
