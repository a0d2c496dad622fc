/*
 * Random captures, and a slow and obvious account of what a query makes of each of their samples.
 * It shares no code with the engine: chains are arrays of strings, and patterns are compared by
 * hand.
 */
#pragma once

#include "support.h"

enum { MOST_DEPTH = 10, MOST_SAMPLES = 60, TIME_SPAN = 1000 };

struct plain_frame {
    const char *name; /* NULL for an address without a symbol */
    const char *module;
    int offset;
};

struct plain_sample {
    struct plain_frame frames[MOST_DEPTH]; /* root first */
    int depth;
    int tid;                                /* 0 for none */
    int zone;                               /* a label; 0 for none */
    int64_t start, duration, weight, bytes; /* the last is another metric */
    uint8_t flags;
    bool is_base;
};

struct plain_capture {
    struct plain_sample samples[MOST_SAMPLES];
    int count;
    bool lists_leaves, has_base;
};

struct shown_name {
    char name[32];
    const char *module;
};

/* A sample as one side of a query sees it. Its weights are 0 if it does not count. */
struct seen {
    struct shown_name chain[MOST_DEPTH + 2]; /* with room for labels */
    int depth;
    const char *category;
    char thread[32], zone[16];
    int64_t self, in_chain;
};

extern const char reference_rules[];

void random_capture(uint64_t *seed, struct plain_capture *capture);
struct profile *build_profile(const struct plain_capture *capture);
/* Changes one thing in the query, as a key would. */
void random_edit(uint64_t *seed, struct query *query, struct arena *arena);
struct seen see(const struct plain_capture *capture, int sample, const struct query *query,
                int side);
