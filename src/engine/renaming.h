/* Gives functions the names that the user has for them. */
#pragma once

#include "engine/frame_names.h"
#include "names/given.h"

/* `names` are those BY_FUNCTION. Two functions that get one name stay two. */
void rename_functions(struct frame_names *names, const struct profile *profile,
                      const struct given_names *given);
