/* When the samples of V8 CPU profiles were taken, and which profile counts where two overlap. */
#include "base/sort.h"
#include "formats/cpuprofile/v8.h"

enum {
    DEFAULT_INTERVAL = 1000000, /* V8's, in nanoseconds */
    RECENT_INTERVALS = 1000,
    MOST_LAST_INTERVALS = 4,
};

size_t v8_total_length(const struct v8_run *run, enum v8_column column)
{
    size_t total = 0;

    for (size_t p = 0; p < run->part_count; p++)
        total += v8_length(&run->parts[p], column);
    return total;
}

/* ---- Times ---- */

/* The profile's start or end in nanoseconds, or NO_TIME. */
static int64_t bound_of(const struct v8_run *run, bool is_end)
{
    for (size_t p = 0; p < run->part_count; p++) {
        const struct v8_part *part = &run->parts[p];
        int scale = part->has_head ? FROM_SECONDS : FROM_MICROSECONDS;
        int64_t time;

        if ((is_end ? part->has_end : part->has_start) &&
            decimal_at_scale(is_end ? part->end : part->start, scale, &time))
            return time_after(0, time);
    }
    return NO_TIME;
}

/* Appends the times of a part's samples. `clock` runs on from part to part. */
static void time_part(const struct v8 *v8, const struct v8_part *part, int64_t *clock,
                      i64_vec *times)
{
    size_t count = v8_length(part, V8_SAMPLES), first = times->len;
    bool is_absolute = !v8_length(part, V8_DELTAS);
    size_t known = MIN(count, v8_length(part, is_absolute ? V8_TIMESTAMPS : V8_DELTAS));

    for (size_t i = 0; i < known; i++) {
        int64_t cell = v8_cell(v8, part, is_absolute ? V8_TIMESTAMPS : V8_DELTAS, i);

        *clock = time_after(is_absolute && cell != NO_NUMBER ? 0 : *clock, cell);
        vec_push(times, *clock);
    }
    if (known == count)
        return;
    load_damage(v8->ld, "%zu of %zu samples have no time; they are spaced like the others",
                count - known, count);
    int64_t step = known > 1 ? (*clock - times->at[first]) / (int64_t)(known - 1) : 0;
    for (size_t i = known; i < count; i++)
        vec_push(times, *clock = time_after(*clock, step));
}

/* Samples can be slightly out of order. Sorts the times, and returns the order; NULL if it held. */
static struct keyed *sort_times(i64_vec *times)
{
    size_t rising = 1;

    while (rising < times->len && times->at[rising - 1] <= times->at[rising])
        rising++;
    if (rising >= times->len)
        return NULL;

    struct keyed *order = NEW_ARRAY(struct keyed, times->len);
    for (uint32_t i = 0; i < times->len; i++)
        order[i] = (struct keyed){sort_rising(times->at[i]), i};
    sort_keyed(order, times->len);
    sort_apply(times->at, sizeof *times->at, order, times->len);
    return order;
}

/* The median of the last intervals between samples. */
static int64_t typical_interval(const i64_vec *times)
{
    struct keyed intervals[RECENT_INTERVALS];
    size_t count = 0;

    for (size_t i = times->len - 1; i && count < RECENT_INTERVALS; i--)
        if (times->at[i] > times->at[i - 1])
            intervals[count++] = (struct keyed){.key = (uint64_t)(times->at[i] - times->at[i - 1])};
    sort_keyed(intervals, count);
    return count ? (int64_t)intervals[(count - 1) / 2].key : DEFAULT_INTERVAL;
}

/* endTime can be on another clock, days away. Had the profile gone on, V8 would have sampled. */
static int64_t end_of_last_sample(const struct v8_run *run)
{
    int64_t last = vec_last(&run->times), stated = MAX(bound_of(run, true), last);
    int128 latest = last + (int128)MOST_LAST_INTERVALS * typical_interval(&run->times);

    return (int64_t)MIN(stated, latest);
}

static void time_run(const struct v8 *v8, struct v8_run *run)
{
    bool has_deltas = v8_total_length(run, V8_DELTAS);

    if (!v8_total_length(run, V8_SAMPLES) || (!has_deltas && !v8_total_length(run, V8_TIMESTAMPS)))
        return;
    /* Beside timestamps, startTime may be cut to a whole second or be on another clock. */
    run->start = has_deltas ? bound_of(run, false) : NO_TIME;

    int64_t clock = time_after(0, run->start != NO_TIME ? run->start : run->parts[0].written);
    for (size_t p = 0; p < run->part_count; p++)
        time_part(v8, &run->parts[p], &clock, &run->times);
    run->order = sort_times(&run->times);
    run->end = end_of_last_sample(run);
}

/* ---- Profiles that repeat time ---- */

/* Returns the number of its samples. */
static size_t leave_out(struct v8_run *run)
{
    size_t count = v8_total_length(run, V8_SAMPLES);

    run->part_count = run->times.len = 0;
    return count;
}

/*
 * Only the Profile event names the thread, so chunks without one may repeat any other profile.
 * They count only where there is no other.
 */
static void leave_out_orphans(const struct v8 *v8, struct v8_run *runs)
{
    size_t whole = 0, orphaned = 0;

    for (size_t i = 0; i < v8->threads.len; i++)
        if (!runs[i].parts[0].is_chunk)
            whole += v8_total_length(&runs[i], V8_SAMPLES);
    for (size_t i = 0; i < v8->threads.len; i++)
        if (runs[i].parts[0].is_chunk)
            orphaned += whole ? leave_out(&runs[i]) : v8_total_length(&runs[i], V8_SAMPLES);
    if (orphaned)
        load_notice(v8->ld, "samples of a profile that began before the trace %s (%zu)",
                    whole ? "are left out" : "have no known thread, and inexact times", orphaned);
}

static enum v8_source source_of(const struct v8_run *run)
{
    enum v8_source source = V8_OTHER;

    for (size_t p = 0; p < run->part_count; p++)
        source = MAX(source, run->parts[p].source);
    return source;
}

struct candidate {
    struct v8_run *run;
    enum v8_source source;
};

/* DevTools chooses likewise. */
static bool is_preferred(struct candidate a, struct candidate b)
{
    return a.source != b.source ? a.source > b.source : a.run->start < b.run->start;
}

/* console.profile() and the Self-Profiling API start further profiles of a thread in a trace. */
static void leave_out_overlaps(const struct v8 *v8, struct v8_run *runs)
{
    struct keyed *order = NEW_ARRAY(struct keyed, v8->threads.len);
    struct candidate kept = {0};
    size_t count = 0, left_out = 0;

    for (uint32_t i = 0; i < v8->threads.len; i++)
        if (runs[i].times.len)
            order[count++] = (struct keyed){sort_rising(runs[i].times.at[0]), i};
    sort_keyed(order, count);
    for (size_t i = 0; i < count; i++)
        order[i].key = runs[order[i].id].thread;
    sort_keyed(order, count);

    for (size_t i = 0; i < count; i++) {
        struct candidate next = {.run = &runs[order[i].id],
                                 .source = source_of(&runs[order[i].id])};

        if (!kept.run || kept.run->thread != next.run->thread ||
            vec_last(&kept.run->times) < next.run->times.at[0]) {
            kept = next;
        } else if (is_preferred(next, kept)) {
            left_out += leave_out(kept.run);
            kept = next;
        } else {
            left_out += leave_out(next.run);
        }
    }
    if (left_out)
        load_notice(v8->ld,
                    "where profiles of one thread overlap in time, only one counts; "
                    "the samples of the others are left out (%zu)",
                    left_out);
    free(order);
}

void v8_time_runs(const struct v8 *v8, struct v8_run *runs)
{
    leave_out_orphans(v8, runs);
    for (size_t i = 0; i < v8->threads.len; i++)
        time_run(v8, &runs[i]);
    leave_out_overlaps(v8, runs);
}
