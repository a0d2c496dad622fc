/* What the roots of a folded stack say about whose sample it is. */
#pragma once

#include "model/profile.h"

struct folded_owner {
    int64_t pid, tid;          /* or NO_NUMBER */
    struct span name, process; /* borrowed from the stack; may be empty */
    struct span root;          /* the frame that stays and names the thread, if there is one */
    bool is_austin;
};

/* Takes py-spy's roots off the stack. Others stay as frames. */
struct folded_owner folded_take_owner(struct span *stack);
