/* Makes a stack of whatever a sample has: its address, a call chain, branches, or copied stack. */
#pragma once

#include "formats/perf_data/user_stack.h"

struct perf_chains {
    struct perf_machine *machine;
    struct perf_locator locator;
    struct perf_user_stack user_stack;
    perf_address_vec addresses; /* of the chain in hand, innermost first */
    id_vec locations;
    VEC(struct last_chain) last; /* for each task */
    /* Counts of samples: */
    uint64_t unmapped;
    i64_vec unnamed_jit; /* by location, which may yet get a name */
    uint64_t with_chain, at_limit, past_copy, broken;
};

struct perf_chain {
    uint32_t stack;
    uint64_t cookie; /* if not 0, the user part comes later, in the record with this cookie */
};

void perf_chains_init(struct perf_chains *chains, struct perf_jit *jit);
/* For when stacks have been pruned. */
void perf_chains_forget(struct perf_chains *chains);
void perf_chains_free(struct perf_chains *chains);

struct perf_chain perf_chain_of_sample(struct perf_chains *chains, const struct perf_task *task,
                                       const struct perf_sample *sample);
/* The stack of such a later record, whose entries these are. */
uint32_t perf_chain_of_deferred(struct perf_chains *chains, const struct perf_task *task,
                                struct span entries);
/* The stack in which `callers` call the root of `stack`. */
uint32_t perf_chain_graft(struct perf_chains *chains, uint32_t callers, uint32_t stack);
/* States how many samples were not placed, and warns if many chains look cut short. */
void perf_chains_finish(const struct perf_chains *chains, uint64_t samples);
