/* Takes the repeats out of chains, so that a > b > a > b becomes a > b. */
#pragma once

#include "engine/calltree.h"

/*
 * Counted; NULL if it is cancelled. A chain keeps its leaf and all its functions, so no self or
 * total changes.
 */
const struct calltree *cycles_collapse(const struct catalog *catalog, const struct calltree *whole,
                                       struct error *err);
