/* What the unit tests share: cmocka, loading from memory, and asking for a report. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* the project has its own */
#undef fail_msg

#include "load/load.h"
#include "write/write.h"

/* A seeded generator: the same numbers on every run. */
uint64_t random_next(uint64_t *state);
uint32_t random_below(uint64_t *state, uint32_t limit);

/* Appends a file, given by its path from the root of the source tree. */
void read_source_file(struct buf *out, const char *path);
/* Loads one file from memory; `format` may be NULL. NULL, with `err` set, if it is refused. */
struct profile *try_load(struct span bytes, const char *format, struct error *err);
/* The same, and fails the test if it is refused. */
struct profile *must_load(const char *text);
/* The snapshots of a load, and then its last profile; that is NULL if the load failed. */
typedef VEC(struct profile *) profile_vec;

/* Loads from a pipe that gives so many bytes at a time, with a snapshot at every read. */
profile_vec load_slowly(struct span bytes, size_t chunk, int64_t window);
void profiles_free(profile_vec *profiles);
/* Applies options written as at the prompt and parted by "|": "focus ^a$|raw". */
struct query query_of(struct arena *arena, const char *options);
/* Appends a report, as TSV, or an export. Fails the test on an error. */
void must_write(struct buf *out, const struct profile *profile, const char *name,
                const char *options);
void assert_written(const struct profile *profile, const char *name, const char *options,
                    const char *expected);
void assert_contains(const char *text, const char *part);
