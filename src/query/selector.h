/*
 * Patterns that select frames. RE matches function names, @RE module names, and @GROUPING:RE the
 * names of any grouping: @file:\.py$, @category:^guest. A pattern runs once for each name.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "query/query.h"

struct engine;
struct frame_names;

/* Whether it compiles. */
bool selector_check(const char *selector, struct error *err);
/* Splits a selector into what it matches and its regular expression. */
const char *selector_parse(const char *selector, enum grouping *by);
/* Appends what goes before a regular expression to match the names of a grouping. */
void selector_add_prefix(struct buf *out, enum grouping by);

/* Sets marks[frame] to `value` for the frames that match. */
bool selector_mark_frames(struct engine *engine, const char *selector, bool raw, uint8_t *marks,
                          uint8_t value, struct error *err);
/*
 * For a search: which items match, as an array to free. A bare pattern matches their own names;
 * one with @ matches the items that have such a frame. NULL on failure.
 */
uint8_t *selector_match_items(struct engine *engine, const struct frame_names *names,
                              const char *selector, bool raw, struct error *err);
/* For a search in time: which buckets' chains, in the latest run, hold a match. The same terms. */
uint8_t *selector_match_chains(struct engine *engine, const char *selector, struct error *err);
