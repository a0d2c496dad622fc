/*
 * One run of the program. Sample i belongs to thread i % THREADS at millisecond i / THREADS, and
 * weighs one millisecond. A sample is a stack, numbered node * LEAF_SITES + leaf site.
 */
#pragma once

#include "base/vec.h"
#include "program.h"

enum { MAX_DEPTH = 120, PID = 4000 /* also the id of thread 0 */ };

/* Of the call tree. Node 0 is an empty root, and stands for "none" in the links. */
struct node {
    uint32_t parent, child, sibling, function, self;
    uint16_t depth, site; /* the call site in the parent */
};

struct run {
    const struct program *program; /* borrowed */
    VEC(struct node) nodes;
    uint32_t *samples, sample_count;
    uint32_t *stack_weight, stack_limit;
    uint32_t *frame_weight; /* the samples that have each frame as their leaf */
};

struct run run_program(const struct program *program, struct random *random, uint32_t sample_count);
void run_free(struct run *run);

uint32_t run_leaf_frame(const struct run *run, uint32_t stack);
/* Lists a stack's frames, leaf first, and returns their number. */
uint32_t run_unwind(const struct run *run, uint32_t stack, uint32_t frames[MAX_DEPTH]);

static inline uint32_t run_sample_node(const struct run *run, uint32_t sample)
{
    return run->samples[sample] / LEAF_SITES;
}

static inline const struct function *run_node_function(const struct run *run, uint32_t node)
{
    return &run->program->functions[run->nodes.at[node].function];
}
