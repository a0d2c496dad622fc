/*
 * Hands out a recording's records in order of time, and in the file's order among equals.
 *
 * perf empties one CPU's buffer after another and then marks the end of the round. What is no
 * later than all that came before the previous mark can be let go, so two rounds are held at a
 * time. Old files and directories have no marks: there the older half goes when too much is held.
 */
#pragma once

#include "base/sort.h"
#include "formats/perf_data/container.h"

struct perf_order {
    struct perf_container *container;
    struct buf held, spare;      /* for each record, a struct perf_record and then its body */
    VEC(struct keyed) positions; /* time, and offset in `held` */
    size_t next, released;       /* positions[next] up to positions[released] may be handed out */
    uint64_t latest, latest_of_round, passed;
    uint64_t *reached; /* the latest time in each stream */
    size_t stream;     /* the one being read, for another `turn` records */
    uint32_t turn;
    uint64_t count; /* of all records read */
    uint64_t late;  /* those that came after their time had been let go for lack of room */
    bool has_ended, has_failed;
};

/* The record lasts until the next call. False at the end, or with `has_failed`. */
bool perf_order_next(struct perf_order *order, struct perf_record *record);
void perf_order_free(struct perf_order *order);
