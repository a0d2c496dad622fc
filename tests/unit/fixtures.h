/*
 * The small files that tests and the fuzzer take for each row of the program's tables:
 *
 *     tests/fixtures/formats/READER/   captures
 *     tests/fixtures/symbols/KIND/     symbol files or JIT logs, and the `capture*` that they name
 *     tests/fixtures/settings/config/  configuration, and a `capture` for its rules
 *     tests/fixtures/settings/names/   files for --names, and a `capture` with their functions
 */
#pragma once

#include "load/load.h"

/* In no real folder, so that nothing is found beside it. */
#define FIXTURE_NAME "/nowhere/input"

struct fixture {
    const char *path;
    struct span bytes;
};

struct fixtures {
    VEC(struct fixture) files;
    VEC(struct fixture) beside; /* the capture, and what else must be given with each file */
    struct arena arena;
};

/* The files of tests/GROUP/NAME/ below $SOURCE_ROOT, byte for byte. None if it is missing. */
struct fixtures fixtures_read(const char *group, const char *name);
/* Loads these bytes, called FIXTURE_NAME, with what goes beside them. `request` needs no files. */
struct profile *fixtures_load(const struct fixtures *set, struct span bytes,
                              struct load_request request, struct error *err);
void fixtures_free(struct fixtures *set);
/* Of a load's result, down to its ids and warnings; or of its error, if `p` is NULL. */
uint64_t fixtures_fingerprint(const struct profile *p, const struct error *err);
