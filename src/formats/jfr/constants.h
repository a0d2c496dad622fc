/*
 * A chunk's stacks, threads, states and classes in the model. Each is made when it is first used.
 */
#pragma once

#include "formats/jfr/chunk.h"
#include "load/reader.h"

struct jfr_constants {
    struct load *ld;
    const struct jfr_chunk *chunk;
    bool by_async_profiler;
    struct idmap stacks, frames, threads, states, classes; /* by the chunk's keys */
    struct idmap namers; /* by thread, over all chunks: the Java id of the one that named it */
    struct buf text, name;
    id_vec chain;
};

/* Turns to another chunk. `k` starts zeroed, but for `ld`. */
void jfr_constants_begin(struct jfr_constants *k, const struct jfr_chunk *chunk);
void jfr_constants_free(struct jfr_constants *k);

enum jfr_state { JFR_STATE_OTHER, JFR_STATE_DEFAULT, JFR_STATE_SLEEPING, JFR_STATES };

/* Gives the stack, thread and labels of an event, and its state. False after load_fail. */
bool jfr_bucket(struct jfr_constants *k, const struct jfr_object *event, struct bucket *bucket,
                enum jfr_state *state);
/* Adds the labels of a wait for a monitor. */
uint32_t jfr_with_lock(struct jfr_constants *k, const struct jfr_object *event, uint32_t labels);
