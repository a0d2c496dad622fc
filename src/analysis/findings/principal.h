/* Which one function some samples are best said to be in. */
#pragma once

#include "engine/calltree.h"

struct principal {
    uint32_t item, node;
    double share;
    bool is_caller; /* the share is its total, since no function stands out by its self */
};

/* The hottest function, if it stands out; else the deepest that most are under. Sorts the nodes. */
struct principal principal_of(const struct calltree *tree, id_vec *nodes);
