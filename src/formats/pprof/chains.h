/*
 * The stacks of a profile's samples, which the pool finds while the rest of earlier ones is read.
 */
#pragma once

#include "base/pool.h"
#include "formats/pprof/pprof.h"

struct pprof_chains {
    struct pprof *p;
    struct task task;
    id_vec found; /* for some samples in a row; NO_ID where the reader has to see to it */
    size_t taken;

    /* The task's: */
    _Alignas(CACHE_LINE) struct pb_scanner scanner;
    id_vec coming;
    u64_vec ids;
};

void pprof_chains_start(struct pprof_chains *c, struct pprof *p);
/* Call it for each sample in turn. NO_ID if it is damaged; false after load_fail. */
bool pprof_chains_next(struct pprof_chains *c, struct span sample, uint32_t *stack);
void pprof_chains_stop(struct pprof_chains *c);
