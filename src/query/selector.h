/*
 * Patterns that select frames. RE matches function names, @RE module names, and @GROUPING:RE the
 * names of any grouping: @file:\.py$, @category:^guest.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "query/query.h"

/* Whether it compiles. */
bool selector_check(const char *selector, struct error *err);
/* Splits a selector into what it matches and its regular expression. */
const char *selector_parse(const char *selector, enum grouping *by);
/* Appends what goes before a regular expression to match the names of a grouping. */
void selector_add_prefix(struct buf *out, enum grouping by);
