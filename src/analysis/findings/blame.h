/*
 * Whom a thread waits for. A wait is probed at even steps. At each, the thread that ended it was
 * either running, or in a wait of its own, which is followed in turn:
 *
 *     main    ····· wait_for_render ······█
 *     render  ····· pipeline_lock ·····███·
 *     worker  █████ compile_pipeline ██····
 *
 * Where no wake-up is recorded, a wait was ended by the thread that worked through it and stopped
 * at about its end. One that goes on is a bystander.
 */
#pragma once

#include "analysis/findings/inquiry.h"
#include "analysis/findings/principal.h"

/* One stretch of a thread in one function. */
struct wait {
    int64_t start, end;
    int64_t tick; /* how well its ends are known; 0 if exactly */
    uint32_t thread, bucket;
    enum ending {
        ENDING_UNSOUGHT,
        ENDING_RECORDED,
        ENDING_INFERRED,
        ENDING_ALONE,  /* no thread ended it */
        ENDING_UNSEEN, /* the capture ends first, or has too few samples of it */
    } ending;
    uint32_t waker;
};

/*
 * What each thread did when, whatever the filters: they pick whose waits to explain, and the
 * explanation may lie with any thread.
 */
struct tracks {
    const struct answer *answer; /* in wall time, with blocked samples */
    const struct label_index *wait_kinds;
    VEC(struct wait) waits; /* by thread, and then by time */
    /* Thread t has the waits from first_wait[t] up to first_wait[t + 1]; likewise for the rest. */
    uint32_t *first_wait, *first_running;
    uint32_t *running;      /* samples */
    uint32_t *waker_of_set; /* for each label set: a thread, or NO_ID */
    bool has_wakers;
    bool has_only_waits; /* whole ones, and nothing of what threads did between them */
};

/* Leaves the inquiry's tracks NULL, having said why, if no wait has times. False on failure. */
bool tracks_need(struct inquiry *q);
/*
 * Whether there are tracks, and any thread's waits are to be judged. If they are left out, says so.
 */
bool tracks_count_waits(struct inquiry *q);
void tracks_free(struct tracks *tracks);

static inline uint32_t wait_item(const struct tracks *t, const struct wait *wait)
{
    return t->answer->tree->item_of[wait->bucket];
}

/* "a lock", "work" and so on, by the rules. */
static inline const char *wait_kind(const struct tracks *t, const struct wait *wait)
{
    return t->wait_kinds->values.at[t->wait_kinds->of_bucket[wait->bucket]];
}

static inline bool wait_kind_is_known(const struct tracks *t, const struct wait *wait)
{
    return strcmp(wait_kind(t, wait), UNKNOWN_WAIT) != 0;
}

static inline const struct thread_group *tracks_thread(const struct tracks *t, uint32_t thread)
{
    return &t->answer->threads->list.at[t->answer->threads->of_thread[thread]];
}

/* The part of a wait that lies in a range, and that the filters keep. */
int64_t wait_within(const struct tracks *t, const struct wait *wait, struct time_range range);
/* Whether a value of LABEL_WAIT holds nobody up. */
bool wait_kind_is_idle(const char *kind);
/*
 * False for a wait for work or a timer; and for one of unknown kind at the top of a thread's loop.
 */
bool wait_holds_up(const struct tracks *t, const struct wait *wait);

struct blame {
    enum { ON_NOBODY, ON_RUNNER, ON_WAITER, ON_UNKNOWN, ON_DEVICE } on;
    bool is_recorded;
    /* For a runner, or another thread that waits for none: */
    struct principal function; /* its share is of all the waiting */
    uint32_t thread;           /* that did most of it */
    bool is_one_thread;
    const struct wait *via; /* in between, or NULL */
};

/* For the parts of some waits that lie in a range. */
struct blame blame_waits(struct tracks *t, struct ids waits, struct time_range range);
/* " while logger runs compress_log", that none is seen, or nothing. */
const char *say_blame(struct inquiry *q, const struct blame *blame, bool names_thread);
/* " for compress_log" in place of the first; or " for logger". */
const char *say_blame_briefly(struct inquiry *q, const struct blame *blame, bool by_thread);
/* Names the function and thread to look at. */
void finding_set_blame(struct inquiry *q, struct finding *f, const struct blame *blame,
                       const struct wait *wait);
/* Makes its query the lanes of the threads concerned, with the wait as the range. */
void finding_show_wait(struct inquiry *q, struct finding *f, const struct blame *blame,
                       const struct wait *wait);
