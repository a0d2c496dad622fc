/* Unwinds a sample's user registers, over the stack that --call-graph dwarf copies with them. */
#pragma once

#include "formats/perf_data/locator.h"
#include "symbols/binary/unwind.h"

typedef VEC(struct perf_address) perf_address_vec;

struct perf_user_stack {
    struct perf_machine *machine;
    struct perf_jit *jit;
    VEC(struct unwind_image) images; /* by the machine's indexes */
    bool has_copies;                 /* of stacks, and not of registers alone */
    bool has_warned;
    uint64_t lost_in_generated; /* chains that ended in generated code without rules */
};

/* Appends the addresses, innermost first, and tells why there are no more. */
enum unwind_step perf_user_stack_unwind(struct perf_user_stack *user_stack,
                                        const struct perf_task *task,
                                        const struct perf_sample *sample, perf_address_vec *chain);
/*
 * The return address of the function at `pc`, if ARM64's link register still holds it and it is not
 * `next` in the chain already. Else 0.
 */
uint64_t perf_user_stack_leaf_caller(struct perf_user_stack *user_stack,
                                     const struct perf_task *task, const struct perf_sample *sample,
                                     uint64_t pc, uint64_t next);
void perf_user_stack_free(struct perf_user_stack *user_stack);
