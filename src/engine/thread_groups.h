/*
 * What users see as threads. A thread group is a thread, over all the captures that have it; or,
 * for samples that name no thread, all those that start in one entry function. In a comparison of
 * captures, whose ids are those of different runs, it is a thread of each side with one name.
 * Under --split, it is the samples that have the same values.
 */
#pragma once

#include "engine/catalog.h"

struct thread_group {
    int64_t pid, tid;           /* or NO_NUMBER */
    const char *name;           /* its own, else the function that it most often starts in */
    const char *process, *root; /* or "" */
    bool has_own_name;
    bool is_by_entry; /* its samples name no thread */
    bool is_cut;      /* its entry function has callers elsewhere, and no start-up frames */
    bool has_samples; /* else the file only states a total, and it cannot be a filter */
    bool shares_tid;  /* with a group of another process */
    int64_t base_pid, base_tid; /* of the base's thread that it is compared with, or NO_NUMBER */
    bool is_base;               /* only the base has it */
    int64_t stated[SIDE_COUNT], stated_in_main; /* or NO_NUMBER */
    struct words labels;                        /* under --split: KEY=value for each key */
    const char *values; /* the same without their keys, for where those are known */
    int64_t length;     /* of the slow frame that it is, or 0 */
};

struct thread_groups {
    VEC(struct thread_group) list;
    uint32_t *of_thread; /* NO_ID for a thread without id or name */
    uint32_t *of_bucket; /* NO_ID for a bare leaf of such a thread */
    /* The buckets of group g lie from first_bucket[g] up to first_bucket[g + 1]. */
    uint32_t *buckets, *first_bucket;
    /*
     * If only one side of a comparison knows its samples' threads: which the other is, and for each
     * bucket its group by entry function, by which the two can be compared. Else NULL.
     */
    enum side side_without_ids;
    uint32_t *entry_of_bucket;
    bool lacks_chains; /* a group has bare leaves, whose chains are listed without it */
    struct arena arena;
};

static inline struct ids thread_group_buckets(const struct thread_groups *groups, uint32_t group)
{
    const uint32_t *first = &groups->first_bucket[group];

    return (struct ids){groups->buckets + first[0], first[1] - first[0]};
}

/* For those who make them: none yet, counted; one with nothing else known; and the last step. */
struct thread_groups *thread_groups_new(void);
struct thread_group thread_group_named(const char *name);
void thread_groups_index(struct thread_groups *groups, size_t bucket_count);

/* Counted. NULL on failure. */
const struct thread_groups *thread_groups_build(struct catalog *catalog, bool raw,
                                                struct error *err);
/* Which groups the values of --thread keep, as an array to free. NULL if one keeps nothing. */
uint8_t *thread_groups_select(const struct thread_groups *groups, const struct profile *profile,
                              struct words wanted, struct error *err);
/* Appends the value of --thread that keeps this thread group. */
void thread_group_selector(struct buf *out, const struct thread_group *group);
/* The values of --thread that keep the chosen thread groups, of those that have samples. */
struct words thread_groups_words(const struct thread_groups *groups, const uint8_t *chosen,
                                 struct arena *arena);
/* Appends "280 worker", or as much of it as is known. */
void thread_group_title(struct buf *out, const struct thread_group *group);
/* The same, but of a split only the values. */
void thread_group_brief(struct buf *out, const struct thread_group *group);
/* Sets the error that explains why a thread group without samples cannot be a filter. */
void thread_groups_explain_no_ids(const struct profile *profile, struct error *err);
