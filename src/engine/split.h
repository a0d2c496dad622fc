/* --split: the values of some labels in the place of threads, and as the roots of a call tree. */
#pragma once

#include "engine/calltree.h"
#include "engine/thread_groups.h"

/* A group for each combination of values that occurs, in their order. Counted. NULL on failure. */
const struct thread_groups *split_groups(struct catalog *catalog, struct words keys,
                                         struct error *err);
/* The tree with a frame KEY=value above each chain, for each key. Counted. */
const struct calltree *split_tree(const struct profile *profile, const struct calltree *whole,
                                  const struct thread_groups *groups);
