/*
 * The heaviest direct callers or callees of a subject: an outline's first level, but cheaper. They
 * are items, with placeholders for what is no call, and their whole is the subject's total.
 */
#pragma once

#include "analysis/subject.h"
#include "analysis/tally.h"

struct leaders neighbours_above(const struct answer *answer, const struct subject *subject);
struct leaders neighbours_below(const struct answer *answer, const struct subject *subject);
