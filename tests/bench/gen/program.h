/*
 * An imaginary program: its functions, their addresses and who calls whom. A frame is one address,
 * numbered function * SITES + site.
 */
#pragma once

#include "base/arena.h"
#include "names.h"
#include "random.h"

enum {
    FUNCTIONS = 50000,
    MAP_SYMBOLS = 500000, /* in the executable, most of which never run */
    CALL_SITES = 8,       /* a function's addresses: its call sites, ... */
    LEAF_SITES = 8,       /* ... then those where samples land */
    SITES = CALL_SITES + LEAF_SITES,
    FRAMES = FUNCTIONS * SITES,
};

struct function {
    const char *name;
    uint32_t module, rva, size;
    uint32_t callee_count, callees[CALL_SITES];
};

struct program {
    struct function functions[FUNCTIONS];
    uint32_t module_size[MODULES];
    uint32_t cold_rva[MAP_SYMBOLS], cold_count; /* the functions that never run, ascending */
    struct arena names;
};

struct program *program_new(struct random *random);
void program_free(struct program *program);

static inline uint64_t module_base(uint32_t module)
{
    return module ? 0x7ffa00000000U + module * (uint64_t)0x4000000 : 0x7ff640000000U;
}

static inline const struct function *frame_function(const struct program *program, uint32_t frame)
{
    return &program->functions[frame / SITES];
}

/* From the start of its function. */
static inline uint32_t frame_offset(const struct program *program, uint32_t frame)
{
    return 3 + frame % SITES * (frame_function(program, frame)->size / SITES);
}

static inline uint64_t frame_address(const struct program *program, uint32_t frame)
{
    const struct function *function = frame_function(program, frame);

    return module_base(function->module) + function->rva + frame_offset(program, frame);
}
