/*
 * Totals for captures that have edges in place of chains.
 *
 * Their call tree has two levels: every item, and below each the items that it calls. A node's
 * total is that of the item on the first level, and that of the edge on the second.
 *
 * An item's total is its self and its edges to others, unless one of those can lead back to it and
 * so hold another. Then only the file can state it; and if it does not, there is an upper bound.
 */
#pragma once

#include "engine/selection.h"

/* Whether edges lead to the items of this tree, which must keep each function in one piece. */
bool edges_fit(const struct profile *profile, const struct calltree *tree);
/* Gives FOR_EDGE to the edges of each thread whose costs count at all. */
void edges_assign_uses(const struct profile *profile, uint8_t *uses);
/* Corrects `leaf` and `total` after selection_sum_side, and sets `is_bound`. */
void edges_weigh(const struct profile *profile, const struct calltree *tree,
                 const struct metric *metric, struct selection_side *side);
/* The total of the marked items together. Sets `is_bound` if it may be less. */
int64_t edges_sum(const struct calltree *tree, const struct selection_side *side,
                  const uint8_t *items, bool *is_bound);
