/*
 * What users see as threads. A strand is a thread, over all the captures that have it; or, for
 * samples that name no thread, all those that start in one entry function. In a comparison of
 * captures, whose ids are those of different runs, it is a thread of each side with one name.
 */
#pragma once

#include "engine/labels.h"

struct engine;

struct strand {
    int64_t pid, tid;    /* or NO_NUMBER */
    const char *name;    /* its name or role, else the function that it most often starts in */
    const char *process; /* or "" */
    bool is_group;       /* by entry function */
    bool has_samples;    /* else the file only states a total, and it cannot be a filter */
    bool shares_tid;     /* with a strand of another process */
    int64_t base_pid, base_tid; /* of the base's thread that it is compared with, or NO_NUMBER */
    bool is_base;               /* only the base has it */
    int64_t stated[SIDE_COUNT], stated_in_main; /* or NO_NUMBER */
};

struct strands {
    uint64_t key; /* 0 until they are found */
    VEC(struct strand) list;
    uint32_t *of_thread; /* NO_ID for a thread without id or name */
    uint32_t *of_bucket; /* NO_ID for a bare leaf of such a thread */
    /* The buckets by strand: those of strand s run from first_bucket[s] up to first_bucket[s + 1].
     */
    uint32_t *buckets, *first_bucket;
    /*
     * If only one side of a comparison knows its samples' threads: which the other is, and for each
     * bucket its group by entry function, by which the two can be compared. Else NULL.
     */
    enum side side_without_ids;
    uint32_t *entry_of_bucket;
};

/* Brings engine->strands up to date. */
bool strands_update(struct engine *engine, bool raw, struct error *err);
/* Which strands the values of --thread keep, as an array to free. NULL if one keeps nothing. */
uint8_t *strands_select(const struct engine *engine, struct words wanted, struct error *err);
/* Appends the value of --thread that keeps this strand. */
void strand_selector(struct buf *out, const struct strand *strand);
/* The values of --thread that keep the chosen strands, of those that have samples. */
struct words strands_words(const struct strands *strands, const uint8_t *chosen,
                           struct arena *arena);
/* Appends "280 worker", or as much of it as is known. */
void strand_label(struct buf *out, const struct strand *strand);
/* Sets the error that explains why a strand without samples cannot be a filter. */
void strands_explain_no_ids(const struct profile *profile, struct error *err);
void strands_free(struct strands *strands);
