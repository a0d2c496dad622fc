/* Turns run-time addresses into the model's locations, one for each distinct place in the code. */
#pragma once

#include "formats/perf_data/jit.h"

/* An entry of a call chain. */
struct perf_address {
    uint64_t address;
    enum perf_mode mode;
    bool is_return;
};

struct perf_locator {
    struct perf_machine *machine;
    struct perf_jit *jit;
    struct memo locations;
    VEC(struct open_address) open;
    struct memo addresses; /* to locations, with all else that they depend on */
};

void perf_locator_init(struct perf_locator *locator, struct perf_jit *jit);
void perf_locator_free(struct perf_locator *locator);
/* In a live load, names what JIT logs have come to name since. */
void perf_locator_catch_up(struct perf_locator *locator, bool is_at_end);
/* What, beside itself, an address of this task means something by. Never 0. */
struct perf_spaces {
    uint64_t process, kernel;
};

struct perf_spaces perf_locator_spaces(const struct perf_locator *locator,
                                       const struct perf_task *task);
/*
 * Sets a location for each address. One that nothing is mapped at has NO_MAPPING. Returns whether
 * they all hold for as long as the spaces are the same.
 */
bool perf_locator_find(struct perf_locator *locator, const struct perf_task *task,
                       const struct perf_address *addresses, size_t count, uint32_t *locations);
