/* When the explorer takes in what its feed has brought: never under a key. A zeroed one is idle. */
#pragma once

#include "tui/explorer.h"
#include "tui/feed.h"

struct intake {
    struct feed *feed;       /* until it has ended; or NULL */
    struct profile *waiting; /* for its turn; or NULL */
    bool was_offered;        /* that, since the last key */
    int64_t still_until;
    struct error failure; /* why reading has stopped short; or empty */
};

/* Drops all that it has, and takes over this feed, which may be NULL. */
void intake_switch(struct intake *intake, struct feed *feed);
/* After each key. Rows then stay where they are for a moment, unless that key asked for more. */
void intake_hold(struct intake *intake, bool asks_for_more);
/* Takes the feed's news. Returns whether that is its end. */
bool intake_listen(struct intake *intake, struct explorer *x);
/* The milliseconds until there is something to offer, or -1 if time alone will not bring that. */
int intake_delay(const struct intake *intake, const struct explorer *x);
/* How long to sleep: as long as that, or until it is time to see how much of a file is read. */
int intake_patience(const struct intake *intake, const struct explorer *x);
/* Once the delay is 0. Returns whether the explorer has taken it. */
bool intake_offer(struct intake *intake, struct explorer *x);
