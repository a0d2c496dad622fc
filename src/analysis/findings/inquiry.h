/* What the kinds of finding share: the answers that they read, and how they speak. */
#pragma once

#include <math.h>

#include "analysis/counter.h"
#include "analysis/describe.h"
#include "analysis/findings/findings.h"
#include "analysis/tally.h"

enum { FEW_SAMPLES = 100 };
#define LEAVES_NOTHING INFINITY /* the stake of a doubt that no other finding survives */

struct inquiry {
    struct engine *engine;
    const struct profile *profile;
    struct query query; /* the user's filters, by function, and nothing else of their screen */
    /* The running samples of the current side, by own code. */
    const struct answer *running;
    struct counter counter;
    int64_t *counts;      /* of its samples, by bucket */
    int64_t sample_count; /* of those, or NO_NUMBER */
    bool has_frames;      /* slow ones have been explained, which leaves little to other kinds */

    /* Made on first use: */
    struct tracks *tracks;
    id_vec ticks;

    const char *kind; /* that is being looked for */
    struct findings *findings;
    struct arena *arena;
    name_shortener *shorten;
    struct error *err;
};

/* Each adds what it finds. False only on failure. */
typedef bool finder(struct inquiry *q);
finder find_slow_frames, find_changes, find_waits, find_piles, find_starvation, find_serial,
    find_spikes, find_overhead, find_hot, find_doubts;
void find_deadlocks(struct inquiry *q);

/* The user's filters, for the current side alone. */
struct query inquiry_alone(const struct inquiry *q, bool running_only);
/* Its answer, by own code where the filters allow; with waits, with threads too. Or NULL. */
const struct answer *inquiry_ask(struct inquiry *q, const char *metric, bool running_only);
/* Says why the kind cannot be judged, and returns true. */
bool inquiry_cannot(struct inquiry *q, const char *reason, const char *remedy);
/*
 * The running samples, in order of time. NULL, having said why, unless they are counted samples of
 * one capture with times; or if they are few.
 */
const id_vec *inquiry_ticks(struct inquiry *q);

static inline uint32_t tick_bucket(const struct inquiry *q, size_t tick)
{
    return q->profile->samples.bucket.at[q->ticks.at[tick]];
}

static inline int64_t tick_time(const struct inquiry *q, size_t tick)
{
    return q->profile->samples.start.at[q->ticks.at[tick]];
}

/* The nanoseconds that the kept captures, which must have times, cover within the range. */
int64_t inquiry_elapsed(const struct inquiry *q);

static inline const struct selection_side *current_side(const struct answer *answer)
{
    return &answer->selection->sides[SIDE_CURRENT];
}

/* With too few, what seems hot is chance. */
static inline bool inquiry_has_few(const struct inquiry *q)
{
    return q->sample_count != NO_NUMBER && q->sample_count < FEW_SAMPLES;
}

/* ---- Making a finding ---- */

/* About an item of the answer, or NO_ID; with this weight, as a share of `whole`. */
struct finding finding_of(struct inquiry *q, const struct answer *answer, uint32_t item,
                          int64_t weight, int64_t whole);
/* The same with a length of time. */
struct finding finding_of_time(struct inquiry *q, const struct answer *answer, uint32_t item,
                               int64_t nanoseconds, int64_t whole);
void finding_set_callers(struct inquiry *q, struct finding *f, const struct answer *answer,
                         uint32_t node);
/* Edit its query. */
void finding_show_function(struct finding *f, const struct answer *answer, const struct item *item);
void finding_show_chains(struct inquiry *q, struct finding *f); /* of its function */
void finding_show_thread(struct inquiry *q, struct finding *f, const struct thread_group *thread);
void finding_show_label(struct inquiry *q, struct finding *f, const char *key, const char *value);
void finding_show_lanes(struct finding *f, int64_t from, int64_t to);

static inline void inquiry_add(struct inquiry *q, struct finding finding)
{
    vec_push(&q->findings->list, finding);
}

/* ---- Words, which live as long as the findings ---- */

#define say(q, ...) arena_printf((q)->arena, __VA_ARGS__)
const char *say_name(struct inquiry *q, const struct item *item);
/* "logger", "worker 112" or "thread 280" */
const char *say_thread(struct inquiry *q, const struct answer *answer,
                       const struct thread_group *thread);
/* "the running time", or the metric where that is no time */
const char *say_whole(struct inquiry *q);
struct human say_share(double share);

/* ---- What code is ---- */

/* A chain without an own function keeps its leaf. This tells the two apart. */
bool bucket_has_own(const struct answer *answer, size_t bucket);
/* Whether an item is code with a name. */
bool item_has_name(const struct answer *answer, uint32_t item);
/* The same, and that is more than its address. */
bool item_has_symbol(const struct answer *answer, uint32_t item);
