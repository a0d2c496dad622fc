/*
 * Which functions of one module and name are different functions, and how to tell them apart.
 *
 * They differ if one side of the profile defines the name twice: in two files, or at two places.
 * Otherwise they are one, so that a function which has moved still compares with itself.
 */
#pragma once

#include "model/profile.h"

/*
 * `group_of` gives each function a number that those of one module and shown name share.
 * Returns an array to free, with NULL for each function that its name is enough for, and else a
 * text in the arena: "cart.py", "app.js:12" or "0x1a30". Equal texts in a group are one function.
 */
const char **namesakes_qualify(const struct profile *profile, const uint32_t *group_of,
                               struct arena *arena);
