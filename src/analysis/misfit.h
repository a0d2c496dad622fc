/*
 * Tells, from the call chains alone, that a symbol file is of another build than the one that ran.
 *
 * It errs towards silence. It needs chains, and several places where sampled code lies close on
 * both sides of a symbol's start. So finding nothing does not show that the symbols fit.
 */
#pragma once

#include "model/profile.h"

/* `odd` of `seen` things are `what`. */
struct misfit {
    uint32_t mapping; /* the first of those that were judged together */
    int64_t odd, seen;
    const char *what;
};

typedef VEC(struct misfit) misfit_vec;

/*
 * Appends one for each module and side whose symbols do not fit its addresses. Captures that share
 * a symbol file are judged together. Costs a sort of their locations and a pass over the stacks.
 */
void misfits_find(const struct profile *profile, misfit_vec *misfits);
