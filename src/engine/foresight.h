/*
 * The names and the call tree of another grouping, which the pool makes while nobody waits for
 * them. It works on a copy of the catalog, and only reads what that had already.
 */
#pragma once

#include "engine/calltree.h"

/* NULL if the catalog has those names, or lacks what they are made from. */
struct foresight *foresight_start(const struct catalog *catalog, enum grouping by, bool raw);
/* `foresight` may be NULL. */
bool foresight_is_of(const struct foresight *foresight, const struct query *query);
/* False if the waiting is cancelled. The work then goes on. */
bool foresight_await(struct foresight *foresight, const struct progress *progress,
                     struct error *err);
/* After that: gives the catalog the names, and returns the tree or NULL. Frees the rest. */
const struct calltree *foresight_take(struct foresight *foresight, struct catalog *catalog);
void foresight_free(struct foresight *foresight);
