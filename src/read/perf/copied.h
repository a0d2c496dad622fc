/* The user part of a chain from perf record --call-graph dwarf: registers, and copied stack. */
#pragma once

#include "read/perf/places.h"
#include "symbols/unwind.h"

typedef VEC(struct perf_address) perf_address_vec;

struct perf_copied {
    struct perf_machine *machine;
    VEC(struct copied_image) images; /* by the machine's indexes */
    bool has_warned;
};

/* Appends the addresses, innermost first, and tells why there are no more. */
enum unwind_step perf_copied_unwind(struct perf_copied *copied, const struct perf_task *task,
                                    const struct perf_sample *sample, perf_address_vec *chain);
void perf_copied_free(struct perf_copied *copied);
