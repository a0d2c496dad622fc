/* One frame of a folded stack, with what its many producers pack into it. */
#pragma once

#include "model/builder.h"

enum folded_dialect {
    FOLDED_PLAIN,
    FOLDED_AUSTIN, /* file:function:line */
    FOLDED_LUAU,   /* source,function,line */
};

uint32_t folded_location(struct builder *b, struct span text, enum folded_dialect dialect);
