/* The single waits of a function, where the capture has each one's length. */
#pragma once

#include "engine/answer.h"

struct waits {
    int64_t count, longest; /* nanoseconds */
    bool are_for_cpu;
};

/*
 * Of the selected chains that hold one of the items. Waits for a CPU count only if no other does.
 */
struct waits waits_through(const struct answer *answer, const uint8_t *items);
/* Where to find them, if the capture has waits and the answer's metric weighs none; else NULL. */
const char *waits_elsewhere(const struct answer *answer);
/* Whether it filters or splits by a label that tells waits apart. */
bool waits_are_asked_for(const struct query *query);
