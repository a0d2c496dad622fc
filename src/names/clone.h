/* The copies and parts that a compiler makes of a function, such as f.isra.0.cold. */
#pragma once

#include "base/span.h"

struct clone {
    struct span stem;     /* the name without its suffixes; all of it, if it is no clone's */
    struct span untagged; /* nor with the number that tells it from other statics of its name */
    bool is_part;         /* the rest of the function calls it */
    bool is_doubtful;     /* NAME.cold, which in Go or Python can be a function's own name */
};

/* Takes symbols, and what demanglers make of them: f(int) [clone .part.0], f (.cold). */
struct clone clone_of(struct span name);
