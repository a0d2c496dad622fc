/* Which frames and items a selector matches. A pattern runs once for each name. */
#pragma once

#include "engine/catalog.h"

/* Sets marks[frame] to `value` for the frames that match. */
bool match_frames(struct catalog *catalog, const char *selector, bool raw, uint8_t *marks,
                  uint8_t value, struct error *err);
/* The same for a selector of a rule, which knows nothing of the names that the user gave. */
bool match_for_rule(struct catalog *catalog, const struct rule *rule, const char *selector,
                    uint8_t *marks, uint8_t value, struct error *err);
/*
 * For a search: which items match, as an array to free. A bare pattern matches their own names;
 * one with @ matches the items that have such a frame. NULL on failure.
 */
uint8_t *match_items(struct catalog *catalog, const struct frame_names *names, const char *selector,
                     bool raw, struct error *err);
/* Marks the items that answer to exactly this name, without being called so. */
void match_exactly(const struct profile *profile, const struct frame_names *names, const char *name,
                   uint8_t *matches);
