/* Turns the samples and context switches of perf.data into entries of the ledger. */
#pragma once

#include "formats/perf_data/chain.h"
#include "formats/perf_data/timelines.h"

struct perf_samples {
    struct perf_machine *machine;
    struct perf_chains *chains;
    struct perf_ledger ledger;
    struct perf_timelines timelines;
    VEC(struct deferral) deferrals; /* for each task */
    struct memo counter_ids;
    VEC(uint64_t) counters; /* the last value of each that samples have read */
    bool has_chains;
    bool has_pulse; /* the recorder tells the time, even when nothing happens */
    uint64_t samples, never_completed, summed_waits;
    /* With a period: the tasks that ended without a tick, and the most that they can have run. */
    uint64_t ticks, short_tasks, short_time;
};

void perf_samples_init(struct perf_samples *s, struct perf_chains *chains);
void perf_samples_free(struct perf_samples *s);

void perf_samples_sample(struct perf_samples *s, const struct perf_record *record,
                         const struct perf_sample *sample);
void perf_samples_switch(struct perf_samples *s, const struct perf_record *record);
/* Gives the user part of their stacks to the samples that wait for it. */
void perf_samples_complete(struct perf_samples *s, const struct perf_record *record,
                           struct fields *body);
/* After the machine has replayed it. */
void perf_samples_exit(struct perf_samples *s, const struct perf_record *record);
/* Takes the time from a record that says nothing else. */
void perf_samples_pulse(struct perf_samples *s, const struct perf_record *record);
/* Drops what has left the window. */
void perf_samples_forget(struct perf_samples *s);
/* Adds the metrics and samples to the model. False after load_fail. */
bool perf_samples_finish(struct perf_samples *s, bool is_snapshot);
