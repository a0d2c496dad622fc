/* How long samples last on their threads, and the stretches that they form. */
#include "analysis/threads.h"
#include "analysis/timeline.h"
#include "base/sort.h"

enum { GAPS_LOOKED_AT = 31, LONGEST_GUESS = 100000000 /* nanoseconds */ };

struct gaps {
    int64_t last;
    size_t count;
    struct keyed sizes[GAPS_LOOKED_AT];
};

static int64_t median_gap(struct gaps *gaps)
{
    sort_keyed(gaps->sizes, gaps->count);
    return gaps->count ? (int64_t)gaps->sizes[(gaps->count - 1) / 2].key : INT64_MAX;
}

/*
 * A CPU sampler says nothing of a thread that sleeps, so a sample cannot last until the next.
 * A thread with few samples, far apart, gets no more than the busiest thread's interval.
 */
void extents_init(struct extents *extents, const struct answer *answer)
{
    const struct profile *p = answer->profile;
    size_t count = answer->threads->list.len;
    struct gaps *gaps = NEW_ARRAY(struct gaps, count);
    int64_t shortest = INT64_MAX;
    size_t wanted = 0; /* gaps that may yet be found */

    for (uint32_t i = 0; i < count; i++) {
        gaps[i].last = NO_TIME;
        wanted += thread_group_buckets(answer->threads, i).len ? GAPS_LOOKED_AT : 0;
    }
    for (size_t i = 0; wanted && i < p->samples.start.len; i++) {
        uint32_t group = answer->threads->of_bucket[p->samples.bucket.at[i]];
        int64_t start = p->samples.start.at[i];

        if (group == NO_ID || gaps[group].count == GAPS_LOOKED_AT)
            continue;
        if (gaps[group].last != NO_TIME && start > gaps[group].last) {
            gaps[group].sizes[gaps[group].count++].key = (uint64_t)(start - gaps[group].last);
            wanted--;
        }
        gaps[group].last = start;
    }
    *extents = (struct extents){NEW_ARRAY(int64_t, count), p->samples.longest};
    for (size_t i = 0; i < count; i++) {
        extents->interval[i] = median_gap(&gaps[i]);
        shortest = MIN(shortest, extents->interval[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (gaps[i].count < GAPS_LOOKED_AT)
            extents->interval[i] = shortest == INT64_MAX ? 1 : MIN(shortest, LONGEST_GUESS);
        extents->longest = MAX(extents->longest, extents->interval[i]);
    }
    free(gaps);
}

void extents_free(struct extents *extents)
{
    free(extents->interval);
    *extents = (struct extents){0};
}

bool timeline_shows(const struct answer *answer, size_t sample)
{
    const struct profile *p = answer->profile;
    uint32_t bucket = p->samples.bucket.at[sample];

    return selection_counts(&answer->selection->sides[SIDE_CURRENT], bucket, FOR_SELF) &&
           sample_weight(answer->selection->metric, sample) != 0 &&
           p->samples.start.at[sample] != NO_TIME && answer->threads->of_bucket[bucket] != NO_ID;
}

/* ---- Stretches ---- */

struct stretcher {
    const struct answer *answer;
    stretch_vec *stretches;
    struct extents extents;
    uint32_t *latest; /* by thread group: its last stretch so far, or NO_ID */
};

static void add_sample(struct stretcher *s, size_t sample)
{
    const struct answer *answer = s->answer;
    const struct profile *p = answer->profile;
    uint32_t bucket = p->samples.bucket.at[sample], group = answer->threads->of_bucket[bucket];
    uint32_t node = answer->tree->node_of[bucket];
    bool blocked = answer->selection->blocked[bucket];
    int64_t duration = sample_duration(p, sample), interval = s->extents.interval[group];
    struct stretch next = {
        .kind = blocked ? STRETCH_BLOCKED : STRETCH_RUNNING,
        .group = group,
        .start = p->samples.start.at[sample],
        .end = p->samples.start.at[sample] + (duration ? duration : interval),
        .name = answer_item(answer, blocked ? threads_waiting_item(answer, bucket)
                                            : answer->tree->item[node])
                    ->bare_name,
    };

    if (s->latest[group] != NO_ID) {
        struct stretch *last = &s->stretches->at[s->latest[group]];
        int64_t slack = duration ? 0 : interval; /* intervals are never quite even */

        if (next.start > last->end + slack) {
            struct stretch gap = {.kind = STRETCH_GAP,
                                  .group = group,
                                  .start = last->end,
                                  .end = next.start,
                                  .name = "(gap)"};

            vec_push(s->stretches, gap);
        } else if (last->kind == next.kind && last->name == next.name) {
            last->end = MAX(last->end, next.end);
            return;
        } else {
            last->end = next.start;
        }
    }
    s->latest[group] = (uint32_t)s->stretches->len;
    vec_push(s->stretches, next);
}

static void add_marks(struct stretcher *s)
{
    const struct profile *p = s->answer->profile;

    for (size_t i = 0; i < p->marks.len; i++) {
        const struct mark *mark = &p->marks.at[i];
        uint32_t group =
            mark->thread == NO_ID ? NO_ID : s->answer->threads->of_thread[mark->thread];

        if (answer_has_capture(s->answer, mark->capture) &&
            (group == NO_ID ? mark->thread == NO_ID : s->latest[group] != NO_ID))
            vec_push(s->stretches, (struct stretch){.kind = STRETCH_MARK,
                                                    .group = group,
                                                    .start = mark->start,
                                                    .end = mark->start + mark->duration,
                                                    .name = mark->kind});
    }
}

static void clip_and_sort(const struct answer *answer, stretch_vec *stretches)
{
    struct time_range range = answer->selection->sides[SIDE_CURRENT].range;
    struct keyed *order = NEW_ARRAY(struct keyed, stretches->len);
    uint32_t kept = 0;

    for (size_t i = 0; i < stretches->len; i++) {
        struct stretch stretch = stretches->at[i];
        struct time_range part =
            range_clip((struct time_range){true, stretch.start, stretch.end}, range);

        stretch.start = part.from;
        stretch.end = part.to;
        order[kept] = (struct keyed){sort_rising(stretch.start), kept};
        if (part.from < part.to)
            stretches->at[kept++] = stretch;
    }
    stretches->len = kept;
    sort_keyed(order, kept);
    for (size_t i = 0; i < kept; i++)
        order[i].key = stretches->at[order[i].id].group + 1U;
    sort_keyed(order, kept);
    sort_apply(stretches->at, sizeof *stretches->at, order, kept);
    free(order);
}

bool timeline_build(const struct answer *answer, stretch_vec *stretches, struct error *err)
{
    struct stretcher s = {.answer = answer, .stretches = stretches};
    size_t sample, last;

    stretches->len = 0;
    if (!timeline_need_times(answer, err))
        return false;
    extents_init(&s.extents, answer);
    s.latest = mem_ids(answer->threads->list.len);
    samples_in_range(answer->profile, answer->selection->sides[SIDE_CURRENT].range, &sample, &last);
    for (; sample < last; sample++)
        if (timeline_shows(answer, sample))
            add_sample(&s, sample);
    add_marks(&s);
    clip_and_sort(answer, stretches);
    extents_free(&s.extents);
    free(s.latest);
    return true;
}
