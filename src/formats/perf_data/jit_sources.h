/* For jit.c: the logs that each process may take names from, given or found. */
#pragma once

#include "formats/perf_data/jit.h"

struct jit_process {
    id_vec sources; /* that may be its own */
    bool has_given, has_searched, has_found, lacks_jitdump;
    uint32_t tried_jitdump; /* text */
    bool has_v8, has_timed;
};

void perf_jit_offer_given(struct perf_jit *jit, struct perf_process *process);
/* Looks, once, for what its runtime left. Tells whether that has brought anything new. */
bool perf_jit_search(struct perf_jit *jit, struct perf_process *process);
