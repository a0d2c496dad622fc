/*
 * Answers queries about one profile. Each stage is a function of the catalog, the query and the
 * stages before it:
 *
 *     call tree, thread groups, chain marks, label filters, weights
 *         -> selection -> extras -> answer
 *
 * The engine only caches. It finds again any stage that one of the last few answers, or one that is
 * still held, was made of.
 */
#pragma once

#include "engine/answer.h"

struct engine;

/* Borrows all three. */
struct engine *engine_new(const struct profile *profile, const struct rules *rules,
                          const struct progress *progress);
void engine_free(struct engine *engine);
/* Has the pool make the call tree of a grouping that is likely to be asked for. */
void engine_foresee(struct engine *engine, enum grouping by, bool raw);
/* Frees what is kept only in case it is asked for again. */
void engine_forget(struct engine *engine);
struct catalog *engine_catalog(struct engine *engine);

/* An answer to drop. NULL on failure, which leaves every other answer as it was. */
const struct answer *engine_ask(struct engine *engine, const struct query *query,
                                struct error *err);
/* The same, with its call tree split by the query's keys. */
const struct answer *engine_ask_split(struct engine *engine, const struct query *query,
                                      struct error *err);
/* Or with its thread groups; under a split, those are the values of its keys. */
const struct answer *engine_ask_threads(struct engine *engine, const struct query *query,
                                        struct error *err);
