/* What a profile is best opened with, where the user has not `given` those options. */
#pragma once

#include "base/buf.h"
#include "model/profile.h"
#include "query/query.h"

/* A few slow frames compare with a whole run only as shares. */
void opening_normalize(const struct profile *profile, struct words given, struct query *query);
/*
 * For the explorer: the list of a split's values or of several slow frames; a group's columns; own
 * code for thread dumps, whose leaves are all alike.
 */
void opening_screen(const struct profile *profile, struct words given, struct query *query,
                    struct arena *arena);

/* What a profile is loaded with, quoted for a shell. A question goes between the two parts. */
struct command_line {
    const char *start, *end;
};

/* Appends the command line that opens this query, and keeps anything else from being chosen. */
void opening_print(struct buf *out, struct command_line line, const struct profile *profile,
                   const struct query *query);

/* The slow frames that are open; and those that lie beside a run that is open alone. */
size_t opening_count_frames(const struct profile *profile);
size_t opening_frames_beside(const struct profile *profile);
/* Turns the query into the list of all slow frames, the longest first. */
void opening_list_frames(struct query *query, struct arena *arena);
/* The column of instructions for each cycle, or NULL if either is lacking. */
const char *opening_ipc(const struct profile *profile);
/*
 * For a query that goes on to another profile or metric: chooses again what nobody had asked for.
 * `before` may be `query`.
 */
void opening_carry(const struct profile *old, const struct query *before,
                   const struct profile *profile, struct query *query, struct arena *arena);
