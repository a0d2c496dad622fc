/* A load on a thread of its own, and the latest profile that has come of it. */
#pragma once

#include "tui/origin.h"

struct feed;

struct feed_news {
    struct profile *profile; /* the caller's from now on; or NULL if there is no new one */
    bool has_ended;          /* then either that is the last, or there is an error */
    struct error error;
    /* The latest progress: */
    char what[256];
    uint64_t done, total;
};

/* Without `wants_snapshots`, the only profile is the last. NULL, with `err` set, on failure. */
struct feed *feed_start(const struct origin *origin, bool wants_snapshots, struct error *err);
/*
 * A descriptor that is readable while there is a new profile or an end to be told of; -1 for NULL.
 */
int feed_bell(const struct feed *feed);
void feed_take(struct feed *feed, struct feed_news *news);
/* Cancels the load, unless it has ended. Takes NULL. */
void feed_free(struct feed *feed);
