/* Sorts samples into what each thread did: its waits, and its running samples. */
#include "analysis/findings/blame.h"

static const struct metric *wall_metric(const struct inquiry *q)
{
    struct error ignored;
    const struct metric *wall = metric_named(q->profile, SPAN("wall"), &ignored);

    if (wall)
        return wall;
    return metric_is_time(q->running->selection->metric) ? q->running->selection->metric : NULL;
}

static void find_wakers(struct tracks *t)
{
    const struct profile *p = t->answer->profile;

    t->waker_of_set = mem_ids(p->label_sets.nodes.len);
    for (size_t i = 1; i < p->label_sets.nodes.len; i++) {
        struct trie_node set = p->label_sets.nodes.at[i];
        uint32_t thread = p->labels.at[set.key].thread;

        t->waker_of_set[i] = thread != NO_ID ? thread : t->waker_of_set[set.parent];
    }
}

/* In one function, and not known to be for two things: a chain may be too short to tell. */
static bool are_alike(const struct tracks *t, const struct wait *a, const struct wait *b)
{
    return wait_item(t, a) == wait_item(t, b) &&
           (wait_kind(t, a) == wait_kind(t, b) || !wait_kind_is_known(t, a) ||
            !wait_kind_is_known(t, b));
}

/*
 * A sampled wait lasts until its thread is next seen, and goes on while that is in the same place.
 */
static void add_sample(struct tracks *t, uint32_t sample, uint32_t next, bool follows_wait)
{
    const struct profile *p = t->answer->profile;
    uint32_t bucket = p->samples.bucket.at[sample];
    int64_t start = p->samples.start.at[sample];
    int64_t length = sample_duration(p, sample);
    bool is_whole = p->buckets.at[bucket].flags & SAMPLE_WAIT;
    struct wait wait = {.start = start,
                        .end = length || next == NO_ID ? start + length : p->samples.start.at[next],
                        .thread = p->buckets.at[bucket].thread,
                        .bucket = bucket,
                        .waker = t->waker_of_set[p->buckets.at[bucket].labels]};
    struct wait *last = follows_wait ? &vec_last(&t->waits) : NULL;

    wait.tick = is_whole ? 0 : wait.end - start;
    wait.ending = wait.waker != NO_ID ? ENDING_RECORDED : ENDING_UNSOUGHT;
    t->has_wakers |= wait.waker != NO_ID;
    if (!last || is_whole || !last->tick || !are_alike(t, last, &wait)) {
        vec_push(&t->waits, wait);
        return;
    }
    last->end = wait.end;
    last->tick += (wait.tick - last->tick) / 4; /* ticks are uneven: a running mean */
}

/* Those with a time and a weight, by thread. Sets where each thread's end. */
static uint32_t *sort_samples(const struct tracks *t, uint32_t *end)
{
    const struct profile *p = t->answer->profile;
    const struct metric *metric = t->answer->selection->metric;
    uint32_t *thread_of = mem_ids(p->buckets.len),
             *order = NEW_ARRAY(uint32_t, p->samples.start.len);
    uint32_t first = (uint32_t)samples_from(p, NO_TIME + 1);

    for (size_t i = 0; i < p->buckets.len; i++) {
        uint32_t thread = p->buckets.at[i].thread;

        if (!p->threads.at[thread].is_base && t->answer->threads->of_thread[thread] != NO_ID &&
            t->answer->catalog->classes.state[i] != RULE_IDLE)
            thread_of[i] = thread;
    }
    for (uint32_t i = first; i < p->samples.start.len; i++)
        if (sample_weight(metric, i) && thread_of[p->samples.bucket.at[i]] != NO_ID)
            end[thread_of[p->samples.bucket.at[i]] + 1]++;
    for (size_t thread = 0; thread < p->threads.len; thread++)
        end[thread + 1] += end[thread];
    for (uint32_t i = first; i < p->samples.start.len; i++) /* which moves each start to its end */
        if (sample_weight(metric, i) && thread_of[p->samples.bucket.at[i]] != NO_ID)
            order[end[thread_of[p->samples.bucket.at[i]]]++] = i;
    free(thread_of);
    return order;
}

static void lay_tracks(struct tracks *t)
{
    const struct profile *p = t->answer->profile;
    uint32_t *end = NEW_ARRAY(uint32_t, p->threads.len + 1), at = 0, running = 0;
    uint32_t *order = t->running = sort_samples(t, end); /* the waits are taken out in place */

    t->first_wait = NEW_ARRAY(uint32_t, p->threads.len + 1);
    t->first_running = NEW_ARRAY(uint32_t, p->threads.len + 1);
    for (size_t thread = 0; thread < p->threads.len; thread++) {
        for (bool follows_wait = false; at < end[thread]; at++) {
            uint32_t sample = order[at], bucket = p->samples.bucket.at[sample];
            /* A thread that waits for a CPU is at work, only slowly. */
            bool waits = t->answer->selection->blocked[bucket] &&
                         !(p->buckets.at[bucket].flags & SAMPLE_CPU_WAIT);

            if (waits)
                add_sample(t, sample, at + 1 < end[thread] ? order[at + 1] : NO_ID, follows_wait);
            else
                t->running[running++] = sample;
            follows_wait = waits;
        }
        t->first_wait[thread + 1] = (uint32_t)t->waits.len;
        t->first_running[thread + 1] = running;
    }
    free(end);
}

bool tracks_need(struct inquiry *q)
{
    const struct profile *p = q->profile;
    const struct metric *wall = wall_metric(q);
    int64_t start, end;

    if (q->tracks)
        return true;
    bool waits_elsewhere = p->has_waits && wall != q->running->selection->metric;
    if (!q->running->selection->sees_waits && (!wall || (!q->has_frames && !waits_elsewhere)))
        return inquiry_cannot(q, "no thread is seen to wait", profile_advice(p, LACK_BLOCKED));
    if (!answer_times(q->running, &start, &end))
        return inquiry_cannot(q, "there are no times", profile_advice(p, LACK_TIMES));
    if (!wall)
        return inquiry_cannot(q, "the metric is no time", "m or --metric picks another.");
    if (end - start > INT64_MAX / 4 / (int64_t)(p->threads.len + 1)) /* for their sums to fit */
        return inquiry_cannot(q, "the times lie too far apart", "");

    struct tracks *t = q->tracks = NEW(struct tracks);
    bool is_default = wall == &p->metrics.at[p->default_metric];
    if (!(t->answer = inquiry_ask(q, is_default ? NULL : wall->name, false)) ||
        !(t->wait_kinds = labels_index(t->answer->catalog, LABEL_WAIT, q->err)))
        return false;
    vec_reserve(&t->waits, 1); /* so that even none have an end to point to */
    find_wakers(t);
    lay_tracks(t);
    t->has_only_waits = p->has_waits && !t->has_wakers && !t->first_running[p->threads.len];
    return true;
}

bool tracks_count_waits(struct inquiry *q)
{
    if (!q->tracks || q->has_frames) /* where only the main thread's matter */
        return false;
    return !q->query.exclude_blocked ||
           !inquiry_cannot(q, "waits are left out", "b or --blocked include counts them.");
}

void tracks_free(struct tracks *t)
{
    if (!t)
        return;
    counted_drop(t->answer);
    vec_free(&t->waits);
    free(t->first_wait);
    free(t->first_running);
    free(t->running);
    free(t->waker_of_set);
    free(t);
}

int64_t wait_within(const struct tracks *t, const struct wait *wait, struct time_range range)
{
    if (!selection_counts(current_side(t->answer), wait->bucket, FOR_SELF))
        return 0;
    return range_overlap(wait->start, wait->end, range);
}

bool wait_kind_is_idle(const char *kind)
{
    return strcmp(kind, "work") == 0 || strcmp(kind, "timer") == 0;
}

bool wait_holds_up(const struct tracks *t, const struct wait *wait)
{
    const struct calltree *tree = t->answer->tree;
    uint32_t node = tree->node_of[wait->bucket];

    if (!wait_kind_is_known(t, wait))
        return tree->parent[node] != ROOT_NODE || tree->end[node] == node + 1;
    return !wait_kind_is_idle(wait_kind(t, wait));
}
