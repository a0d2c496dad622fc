/*
 * How the program gets into each module outside it, for all modules in one pass. The callers are
 * those that an outline of one module's callers starts with.
 */
#pragma once

#include "analysis/entry.h"

enum { CALLER_PATH_LENGTH = 4 };

struct module_caller {
    struct entry entry; /* the caller, and in `total` the chains that come this way */
    uint32_t module;    /* of the profile */
    uint32_t length, path[CALLER_PATH_LENGTH]; /* items, from the caller outwards */
};

typedef VEC(struct module_caller) module_caller_vec;

/* Each list is heaviest first. */
struct module_callers {
    module_caller_vec modules; /* without a caller */
    module_caller_vec callers;
    module_caller_vec chains; /* whole, or their innermost CALLER_PATH_LENGTH callers */
};

/*
 * For each node, its nearest ancestor in the main program, or else in another module; ROOT_NODE
 * if it has none. An array to free.
 */
uint32_t *module_callers_by_node(const struct answer *answer, bool in_main);
void module_callers_build(const struct answer *answer, struct module_callers *found);
void module_callers_free(struct module_callers *found);
