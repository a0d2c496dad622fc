#include "analysis/findings/blame.h"

enum { PROBES = 256, TRIAL_PROBES = 32, MOST_HOPS = 4 };

/* ---- What a thread was doing ---- */

struct doing {
    uint32_t thread;
    struct wait *wait; /* or NULL if it was not waiting */
    uint32_t bucket;   /* NO_ID if it was not there, or no sample tells */
    bool runs;
    const struct wait *via; /* the first wait that was followed on the way to this thread */
};

/* The first of a thread's waits that ends after this time. */
static struct wait *wait_from(const struct tracks *t, uint32_t thread, int64_t time)
{
    uint32_t low = t->first_wait[thread], high = t->first_wait[thread + 1];

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (t->waits.at[middle].end <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low < t->first_wait[thread + 1] ? &t->waits.at[low] : NULL;
}

/* The place of the first of its running samples that starts after this time. */
static uint32_t running_after(const struct tracks *t, uint32_t thread, int64_t time)
{
    uint32_t low = t->first_running[thread], high = t->first_running[thread + 1];

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (t->answer->profile->samples.start.at[t->running[middle]] <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static struct doing doing_at(const struct tracks *t, uint32_t thread, int64_t time)
{
    const struct profile *p = t->answer->profile;
    struct wait *wait = wait_from(t, thread, time);
    struct doing doing = {.thread = thread, .bucket = NO_ID};

    if (wait && wait->start <= time)
        return (struct doing){.thread = thread, .wait = wait, .bucket = wait->bucket};

    uint32_t next = running_after(t, thread, time);
    uint32_t before = next > t->first_running[thread] ? t->running[next - 1] : NO_ID;
    uint32_t after = next < t->first_running[thread + 1] ? t->running[next] : NO_ID;
    const struct wait *first = t->waits.at + t->first_wait[thread];
    const struct wait *later = wait ? wait : t->waits.at + t->first_wait[thread + 1];
    int64_t woke = later > first ? later[-1].end : NO_TIME;

    bool covers = before != NO_ID && p->samples.duration.len &&
                  time - p->samples.start.at[before] < sample_duration(p, before);
    if (!covers && ((before == NO_ID && woke == NO_TIME) || (after == NO_ID && !wait)))
        return doing;
    /* Only a sample from between the same two waits tells what it ran. */
    if (!covers && after != NO_ID && (!wait || p->samples.start.at[after] < wait->start))
        doing.bucket = p->samples.bucket.at[after];
    else if (before != NO_ID && p->samples.start.at[before] >= woke)
        doing.bucket = p->samples.bucket.at[before];
    doing.runs = true;
    return doing;
}

static int64_t probe_time(int64_t from, int64_t to, int probe, int probes)
{
    return from + decimal_proportion(to - from - 1, 2 * probe + 1, 2 * probes);
}

/* ---- Who ended a wait ---- */

static void seek_waker(struct tracks *t, struct wait *wait, int hops);

/* NOLINTBEGIN(misc-no-recursion): it goes MOST_HOPS deep, whatever the input */

/* Follows a thread's waits, at one time, as far as each has a waker. */
static struct doing follow(struct tracks *t, uint32_t thread, int64_t time, int hops)
{
    struct doing doing = doing_at(t, thread, time);
    const struct wait *via = NULL;

    for (; doing.wait && hops < MOST_HOPS; hops++) {
        if (doing.wait->ending != ENDING_RECORDED && !wait_holds_up(t, doing.wait))
            break;
        seek_waker(t, doing.wait, hops + 1);
        if (doing.wait->waker == NO_ID)
            break;
        via = via ? via : doing.wait;
        doing = doing_at(t, doing.wait->waker, time);
    }
    doing.via = via;
    return doing;
}

/* How many probes of a stretch find the thread running; and where, if `nodes` is not NULL. */
static int count_running(const struct tracks *t, uint32_t thread, int64_t from, int64_t to,
                         id_vec *nodes)
{
    int count = 0;

    for (int i = 0; i < TRIAL_PROBES; i++) {
        struct doing doing = doing_at(t, thread, probe_time(from, to, i, TRIAL_PROBES));

        count += doing.runs;
        if (nodes && doing.runs && doing.bucket != NO_ID)
            vec_push(nodes, t->answer->tree->node_of[doing.bucket]);
    }
    return count;
}

/*
 * Whether its last pause near the end of a wait is more than one of its gaps: the first in that
 * place since the wait began, or clearly the longest. A thread that ends has paused for good.
 */
static bool pauses_at(const struct tracks *t, uint32_t thread, const struct wait *wait,
                      int64_t slack, int64_t capture_end)
{
    const struct wait *first = wait_from(t, thread, wait->start), *pause = NULL;
    const struct wait *end = t->waits.at + t->first_wait[thread + 1];

    if (wait->end + 3 * slack < capture_end &&
        doing_at(t, thread, wait->end + slack).bucket == NO_ID &&
        !wait_from(t, thread, wait->end + slack))
        return true;
    for (const struct wait *own = first; own && own < end && own->start < wait->end + slack; own++)
        if (own->start >= wait->end - slack && (!pause || pause->end <= wait->end))
            pause = own;
    for (const struct wait *gap = first; pause && gap < pause; gap++)
        if (gap->start > wait->start && wait_item(t, gap) == wait_item(t, pause) &&
            3 * (gap->end - gap->start) >= 2 * (pause->end - pause->start))
            return false;
    return pause;
}

/* It was running near the end, paused there, and did not take the same work up again. */
static bool stops_with(const struct tracks *t, uint32_t thread, const struct wait *wait,
                       int64_t capture_end)
{
    const struct calltree *tree = t->answer->tree;
    int64_t length = wait->end - wait->start, slack = MAX(wait->tick * 5 / 2, length / 10);
    int64_t after = MIN(wait->end + wait->tick, capture_end - 1);
    id_vec during = {0}, later = {0};
    size_t resumed = 0;

    if (!count_running(t, thread, MAX(wait->end - slack, wait->start), wait->end, NULL) ||
        !pauses_at(t, thread, wait, slack, capture_end))
        return false;
    count_running(t, thread, wait->start, wait->end, &during);
    count_running(t, thread, after, MIN(after + 2 * slack, capture_end), &later);
    if (during.len) {
        struct principal work = principal_of(tree, &during);

        for (size_t i = 0; i < later.len; i++)
            resumed += tree->item[later.at[i]] == work.item ||
                       (later.at[i] >= work.node && later.at[i] < tree->end[work.node]);
        resumed = (size_t)((double)resumed / work.share);
    }
    vec_free(&during);
    vec_free(&later);
    return 3 * resumed < TRIAL_PROBES;
}

/* How many probes find it at work, or held up elsewhere than the waiter by one who is. */
static int count_working(struct tracks *t, uint32_t thread, const struct wait *wait, int hops)
{
    int count = 0;

    for (int i = 0; i < TRIAL_PROBES; i++) {
        struct doing doing =
            follow(t, thread, probe_time(wait->start, wait->end, i, TRIAL_PROBES), hops);

        count += doing.runs && (!doing.via || wait_item(t, doing.via) != wait_item(t, wait));
    }
    return count;
}

static void seek_waker(struct tracks *t, struct wait *wait, int hops)
{
    enum { LEAST_TICKS = 3, LEAST_WORKING = TRIAL_PROBES * 3 / 5 };
    const struct profile *p = t->answer->profile;
    uint32_t capture = p->threads.at[wait->thread].capture, first = wait->thread, waker = NO_ID;
    int64_t capture_end = p->captures.at[capture].end;
    int best = LEAST_WORKING - 1;

    if (wait->ending != ENDING_UNSOUGHT || t->has_only_waits)
        return;
    bool is_own = t->has_wakers || strcmp(wait_kind(t, wait), "I/O") == 0;
    bool is_brief = wait->end - wait->start < LEAST_TICKS * wait->tick;
    wait->ending = wait->end >= capture_end || (is_brief && !is_own) ? ENDING_UNSEEN : ENDING_ALONE;
    if (is_own || is_brief)
        return;
    while (first && p->threads.at[first - 1].capture == capture)
        first--;
    for (uint32_t other = first; other < p->threads.len && p->threads.at[other].capture == capture;
         other++) {
        int working = other != wait->thread &&
                              p->threads.at[other].pid == p->threads.at[wait->thread].pid &&
                              stops_with(t, other, wait, capture_end)
                          ? count_working(t, other, wait, hops)
                          : 0;

        waker = working > best ? other : waker;
        best = MAX(best, working);
    }
    wait->waker = waker;
    wait->ending = waker != NO_ID ? ENDING_INFERRED : wait->ending;
}

/* NOLINTEND(misc-no-recursion) */

/* ---- Many probes ---- */

struct probes {
    VEC(struct doing) of[ON_UNKNOWN + 1];
    size_t count;
};

static void add_probe(struct tracks *t, struct probes *probes, struct wait *wait, int64_t time)
{
    struct doing doing = {0};

    seek_waker(t, wait, 0);
    if (wait->waker != NO_ID)
        doing = follow(t, wait->waker, time, 0);
    if (doing.runs && doing.bucket != NO_ID && !bucket_has_own(t->answer, doing.bucket) &&
        t->answer->profile->buckets.at[doing.bucket].flags & SAMPLE_CPU_WAIT)
        doing.bucket = NO_ID; /* which names no work */

    int on = wait->ending == ENDING_ALONE                    ? ON_NOBODY
             : wait->waker == NO_ID || doing.bucket == NO_ID ? ON_UNKNOWN
             : doing.runs                                    ? ON_RUNNER
                                                             : ON_WAITER;
    vec_push(&probes->of[on], doing);
    probes->count++;
}

static bool is_in(const struct calltree *tree, const struct principal *function, uint32_t node)
{
    return function->is_caller ? node >= function->node && node < tree->end[function->node]
                               : tree->item[node] == function->item;
}

static void name_culprit(const struct tracks *t, const struct probes *probes, struct blame *blame)
{
    const struct calltree *tree = t->answer->tree;
    const struct doing *at = probes->of[blame->on].at;
    size_t count = probes->of[blame->on].len, followed = 0;
    struct tally threads = tally_new(t->answer->profile->threads.len);
    id_vec nodes = {0};

    for (size_t i = 0; i < count; i++)
        vec_push(&nodes, tree->node_of[at[i].bucket]);
    blame->function = principal_of(tree, &nodes);
    blame->function.share *= (double)count / (double)probes->count;
    for (size_t i = 0; i < count; i++) {
        if (!is_in(tree, &blame->function, tree->node_of[at[i].bucket]))
            continue;
        tally_add(&threads, at[i].thread, 1);
        followed += at[i].via != NULL;
        blame->via = at[i].via ? at[i].via : blame->via;
    }

    struct leaders leaders = tally_take(&threads);
    blame->thread = leaders.id[0];
    blame->is_one_thread = leaders.weight[0] * 10 >= leaders.whole * 9;
    if ((int64_t)followed * 2 <= leaders.whole)
        blame->via = NULL;
    tally_free(&threads);
    vec_free(&nodes);
}

static bool has_culprit(const struct blame *blame)
{
    return blame->on == ON_RUNNER || blame->on == ON_WAITER;
}

struct blame blame_waits(struct tracks *t, struct ids waits, struct time_range range)
{
    struct blame blame = {.on = ON_UNKNOWN, .is_recorded = t->has_wakers};
    struct probes probes = {0};
    int64_t sum = 0, passed = 0;

    for (size_t i = 0; i < waits.len; i++)
        sum += wait_within(t, &t->waits.at[waits.at[i]], range);
    for (size_t i = 0; i < waits.len; i++) {
        struct wait *wait = &t->waits.at[waits.at[i]];
        int64_t start = range.is_set ? MAX(wait->start, range.from) : wait->start;
        int64_t length = wait_within(t, wait, range), next;

        while (probes.count < PROBES &&
               (next = probe_time(0, sum, (int)probes.count, PROBES)) < passed + length)
            add_probe(t, &probes, wait, start + next - passed);
        passed += length;
    }
    for (unsigned on = ON_NOBODY; on < ON_UNKNOWN; on++)
        if (2 * probes.of[on].len > probes.count)
            blame.on = on;
    if (has_culprit(&blame))
        name_culprit(t, &probes, &blame);

    const struct wait *first = &t->waits.at[waits.at[0]];
    bool is_io = strcmp(wait_kind(t, first), "I/O") == 0;
    if (blame.via && wait_item(t, blame.via) == wait_item(t, first)) /* only ahead in the queue */
        blame.via = NULL;
    if (blame.on == ON_NOBODY && !is_io && (blame.is_recorded || wait_kind_is_known(t, first)))
        blame.on = ON_UNKNOWN; /* a lock has a holder, even if none is found */
    if (blame.on == ON_NOBODY && is_io)
        blame.on = ON_DEVICE;
    for (size_t on = 0; on < ARRAY_LEN(probes.of); on++)
        vec_free(&probes.of[on]);
    return blame;
}

/* ---- In a finding ---- */

static const char *say_who(struct inquiry *q, uint32_t thread)
{
    return say_thread(q, q->tracks->answer, tracks_thread(q->tracks, thread));
}

const char *say_blame(struct inquiry *q, const struct blame *blame, bool names_thread)
{
    if (!has_culprit(blame))
        return blame->on == ON_NOBODY ? ", and no thread is seen to hold it up" : "";
    return say(q, " while %s %s %s",
               names_thread && blame->is_one_thread ? say_who(q, blame->thread) : "another thread",
               blame->on == ON_RUNNER ? "runs" : "waits in",
               say_name(q, answer_item(q->tracks->answer, blame->function.item)));
}

const char *say_blame_briefly(struct inquiry *q, const struct blame *blame, bool by_thread)
{
    if (!has_culprit(blame))
        return blame->on == ON_NOBODY ? ", for no thread that is seen" : "";
    return say(q, " for %s",
               by_thread ? say_who(q, blame->thread)
                         : say_name(q, answer_item(q->tracks->answer, blame->function.item)));
}

static const char *say_evidence(struct inquiry *q, const struct blame *blame)
{
    const struct answer *answer = q->tracks->answer;

    if (blame->on == ON_DEVICE)
        return "its chains go into the system's I/O, and no other thread ends the wait.";
    if (q->tracks->has_only_waits)
        return "the metric has each wait, but not what other threads did meanwhile.";
    if (!has_culprit(blame))
        return blame->is_recorded
                   ? "for most of the waiting, no wake-up leads to a thread's samples."
                   : "no thread both worked through the wait and stopped as it ended. "
                     "One that went on, or that slept, could be told only by recorded wake-ups.";

    const char *name = say_name(q, answer_item(answer, blame->function.item));
    const char *who = blame->is_one_thread ? say_who(q, blame->thread) : "one thread or another";
    const char *via =
        blame->via
            ? say(q, " In between is %s, which waited in %s.", say_who(q, blame->via->thread),
                  say_name(q, answer_item(answer, wait_item(q->tracks, blame->via))))
            : "";
    if (blame->is_recorded)
        return say(q, "wake-ups lead to %s, which was in %s for %s of the waiting.%s", who, name,
                   say_share(blame->function.share).text, via);
    return say(q, "%s ran %s through %s of the wait, and stopped as it ended.%s", who, name,
               say_share(blame->function.share).text, via);
}

void finding_set_blame(struct inquiry *q, struct finding *f, const struct blame *blame,
                       const struct wait *wait)
{
    const struct tracks *t = q->tracks;
    uint32_t node =
        has_culprit(blame) ? blame->function.node : t->answer->tree->node_of[wait->bucket];

    f->waits_in = answer_item(t->answer, wait_item(t, wait));
    f->item = answer_item(t->answer, t->answer->tree->item[node]);
    f->tid = tracks_thread(t, has_culprit(blame) ? blame->thread : wait->thread)->tid;
    f->is_recorded = blame->is_recorded || t->has_only_waits;
    f->evidence = say_evidence(q, blame);
    finding_set_callers(q, f, t->answer, node);
}

void finding_show_wait(struct inquiry *q, struct finding *f, const struct blame *blame,
                       const struct wait *wait)
{
    const struct tracks *t = q->tracks;

    /* Filters on chains would hide what the other threads did. */
    f->query.focus = f->query.ignore = (struct words){0};
    finding_show_lanes(f, wait->start, wait->end);
    finding_show_thread(q, f, tracks_thread(t, wait->thread));
    if (blame->via)
        finding_show_thread(q, f, tracks_thread(t, blame->via->thread));
    if (has_culprit(blame))
        finding_show_thread(q, f, tracks_thread(t, blame->thread));
}
