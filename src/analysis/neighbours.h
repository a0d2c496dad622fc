/* The direct callers and callees of a subject in one pass: an outline's first level, but cheaper.
 */
#pragma once

#include "analysis/subject.h"
#include "analysis/tally.h"

/* Items, with placeholders for what is no call. The whole of both is the subject's total. */
struct neighbours {
    struct leaders callers, callees;
};

struct neighbours neighbours_of(const struct answer *answer, const struct subject *subject);
