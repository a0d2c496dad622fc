/* Finds where a chain that is being built repeats itself, as a > b > a > b does. */
#pragma once

#include "base/trie.h"

/* Steps of a path count from 1, and 0 is none. */
struct cycle_step {
    uint32_t node, item;
    uint32_t earlier; /* the latest step before it that has the same item */
};

/* Starts zeroed but for the trie, whose keys are items. */
struct cycles {
    const struct trie *trie;
    /* The chain last asked about, from the root. The next is usually much the same. */
    VEC(struct cycle_step) path;
    id_vec step_of_node, step_of_item; /* the latest on the path */
    id_vec climbed;
};

/*
 * If the item, called by `parent`, completes the second of two equal runs, returns the end of the
 * first; else NO_ID. So a chain keeps its leaf and all its functions, and no self or total changes.
 */
uint32_t cycles_close(struct cycles *cycles, uint32_t parent, uint32_t item);
void cycles_free(struct cycles *cycles);
