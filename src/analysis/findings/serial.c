/* Long stretches in which one thread runs alone, in a program that is parallel at other times. */
#include "analysis/findings/inquiry.h"
#include "analysis/findings/principal.h"

#include "analysis/timeline.h"
#include "base/sort.h"

enum {
    MOST_BINS = 200,
    LEAST_TICKS = 10,
    LEAST_BINS = 4,
    MOST_PROBES = 1024,
    MILLISECOND = 1000000
};
/* In CPUs: */
static const double BUSY = 0.6, BESIDE = 0.25, PARALLEL = 1.5;
/* Of the elapsed time: */
static const double LEAST_SERIAL = 0.1, LEAST_PARALLEL = 0.15;

struct bin {
    size_t first;    /* tick */
    uint32_t thread; /* that runs alone, or NO_ID */
    double load;     /* CPUs at work */
};

struct grid {
    const struct inquiry *q;
    const id_vec *ticks;
    uint32_t *threads; /* for each tick */
    int64_t start, width;
    VEC(struct bin) bins; /* and one more, for the end */
};

/* The stretches in which one function runs. */
struct phase {
    struct principal function;
    uint32_t thread;
    size_t bins, count;
    size_t first, end; /* of the longest */
};

/* The median time between a thread's samples, which is the sampler's. 0 if there is none. */
static int64_t find_interval(const struct grid *g)
{
    int64_t *last = NEW_ARRAY(int64_t, g->q->profile->threads.len);
    VEC(struct keyed) gaps = {0};

    for (size_t i = 0, stride = g->ticks->len / MOST_PROBES + 1, next = 0; i < g->ticks->len; i++) {
        int64_t *before = &last[g->threads[i]], now = tick_time(g->q, i) - tick_time(g->q, 0) + 1;

        if (i >= next && *before && now > *before) {
            vec_push(&gaps, (struct keyed){.key = (uint64_t)(now - *before)});
            next = i + stride;
        }
        *before = now;
    }
    sort_keyed(gaps.at, gaps.len);
    int64_t interval = gaps.len ? (int64_t)gaps.at[gaps.len / 2].key : 0;
    vec_free(&gaps);
    free(last);
    return interval;
}

static void fill_bins(struct grid *g, int64_t interval)
{
    const struct inquiry *q = g->q;
    struct tally threads = tally_new(q->profile->threads.len);
    double full = (double)g->width / (double)interval;
    size_t tick = 0;

    while (tick < g->ticks->len) {
        struct bin bin = {.first = tick};
        int64_t start = (int64_t)g->bins.len * g->width;

        for (; tick < g->ticks->len && tick_time(g->q, tick) - g->start - start < g->width; tick++)
            tally_add(&threads, g->threads[tick], counter_count(&q->counter, g->ticks->at[tick]));

        struct leaders leaders = tally_take(&threads);
        double most = (double)leaders.weight[0] / full;
        bin.load = (double)leaders.whole / full;
        bin.thread = most >= BUSY && bin.load - most <= BESIDE ? leaders.id[0] : NO_ID;
        bin.load = bin.load - most > BESIDE ? bin.load : MIN(bin.load, 1);
        vec_push(&g->bins, bin);
    }
    vec_push(&g->bins, (struct bin){.first = tick, .thread = NO_ID});
    tally_free(&threads);
}

/* A stretch outlasts one bin that is neither its own nor parallel. */
static size_t stretch_end(const struct grid *g, size_t first)
{
    const struct bin *bins = g->bins.at;
    size_t end = first + 1;

    while (bins[end].thread == bins[first].thread ||
           (end + 1 < g->bins.len && bins[end].load < PARALLEL &&
            bins[end + 1].thread == bins[first].thread))
        end++;
    return end;
}

static struct phase phase_of(const struct grid *g, size_t first, size_t end)
{
    struct phase phase = {.thread = g->bins.at[first].thread,
                          .bins = end - first,
                          .count = 1,
                          .first = first,
                          .end = end};
    size_t from = g->bins.at[first].first, to = g->bins.at[end].first;
    id_vec nodes = {0};

    for (size_t i = from, next = from; i < to; i++) {
        if (i >= next && g->threads[i] == phase.thread) {
            vec_push(&nodes, g->q->running->tree->node_of[tick_bucket(g->q, i)]);
            next = i + (to - from) / MOST_PROBES + 1;
        }
    }
    phase.function = principal_of(g->q->running->tree, &nodes);
    vec_free(&nodes);
    return phase;
}

static void add_serial(struct inquiry *q, const struct answer *answer, const struct grid *g,
                       const struct phase *phase, double parallel)
{
    const struct thread_group *thread =
        &answer->threads->list.at[answer->threads->of_thread[phase->thread]];
    struct finding f =
        finding_of_time(q, answer, phase->function.item, (int64_t)phase->bins * g->width,
                        (int64_t)(g->bins.len - 1) * g->width);
    struct human longest = human_duration((int64_t)(phase->end - phase->first) * g->width);

    f.tid = thread->tid;
    f.occurrences = (int64_t)phase->count;
    f.brief = say(q, "%s runs alone, %s %s", say_thread(q, answer, thread),
                  phase->function.is_caller ? "below" : "in", say_name(q, f.item));
    f.text = say(
        q, "%s, for %s%s: %s of the elapsed time.", f.brief, finding_figure(&f).text,
        phase->count > 1 ? say(q, " in %zu stretches of up to %s", phase->count, longest.text) : "",
        say_share(f.share).text);
    f.evidence = say(q,
                     "other threads have next to no samples then, and %s of its own are there. In "
                     "parallel stretches, %.1f threads run at once.",
                     say_share(phase->function.share).text, parallel);
    finding_set_callers(q, &f, answer, phase->function.node);
    finding_show_lanes(&f, g->start + (int64_t)phase->first * g->width,
                       g->start + (int64_t)phase->end * g->width);
    f.query.own = q->query.own;
    f.query.exclude_blocked = q->query.exclude_blocked; /* where the others wait is of interest */
    inquiry_add(q, f);
}

static bool find_phases(struct inquiry *q, const struct grid *g, double parallel)
{
    VEC(struct phase) phases = {0};
    bool ok = true;

    for (size_t first = 0, end; first + 1 < g->bins.len; first = end) {
        end = g->bins.at[first].thread == NO_ID ? first + 1 : stretch_end(g, first);
        if (end - first < LEAST_BINS)
            continue;
        struct phase phase = phase_of(g, first, end);
        size_t same = 0;
        while (same < phases.len && (phases.at[same].function.item != phase.function.item ||
                                     phases.at[same].thread != phase.thread))
            same++;
        if (same == phases.len) {
            vec_push(&phases, phase);
            continue;
        }
        struct phase earlier = phases.at[same];
        phases.at[same] = phase.bins > earlier.end - earlier.first ? phase : earlier;
        phases.at[same].bins = earlier.bins + phase.bins;
        phases.at[same].count = earlier.count + 1;
    }
    for (size_t i = 0; ok && i < phases.len; i++) {
        if ((double)phases.at[i].bins < LEAST_SERIAL * (double)(g->bins.len - 1))
            continue;
        const struct answer *answer = engine_ask_threads(q->engine, &g->q->running->query, q->err);
        ok = answer != NULL;
        if (ok && answer->threads->of_thread[phases.at[i].thread] != NO_ID)
            add_serial(q, answer, g, &phases.at[i], parallel);
        counted_drop(answer);
    }
    vec_free(&phases);
    return ok;
}

static bool judge(struct inquiry *q, struct grid g)
{
    int64_t interval = find_interval(&g);
    double load = 0, parallel_bins = 0;

    if (interval == 0)
        return true;
    g.width = MAX((tick_time(q, g.ticks->len - 1) - tick_time(q, 0)) / MOST_BINS + 1,
                  LEAST_TICKS * MIN(interval, INT64_MAX / 2 / LEAST_TICKS));
    g.width =
        (g.width + MILLISECOND - 1) / MILLISECOND * MILLISECOND; /* for a range that reads well */
    g.start = grid_cell_at((struct time_grid){MILLISECOND, 1}, tick_time(q, 0)) * MILLISECOND;
    fill_bins(&g, interval);
    for (size_t i = 0; i < g.bins.len; i++) {
        parallel_bins += g.bins.at[i].load >= PARALLEL;
        load += g.bins.at[i].load >= PARALLEL ? g.bins.at[i].load : 0;
    }
    bool ok = parallel_bins < MAX(LEAST_PARALLEL * (double)g.bins.len, LEAST_BINS) ||
              find_phases(q, &g, load / parallel_bins);
    vec_free(&g.bins);
    return ok;
}

bool find_serial(struct inquiry *q)
{
    struct grid g = {.q = q, .ticks = inquiry_ticks(q)};

    if (!g.ticks || q->profile->threads.len == 1)
        return true;
    g.threads = NEW_ARRAY(uint32_t, g.ticks->len);
    for (size_t i = 0; i < g.ticks->len; i++) /* in a pass of its own, the cache misses overlap */
        g.threads[i] = q->profile->buckets.at[tick_bucket(q, i)].thread;
    bool ok = judge(q, g);
    free(g.threads);
    return ok;
}
