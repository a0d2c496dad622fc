/*
 * The small files that tests and the fuzzer take for each row of the program's tables:
 *
 *     tests/fixtures/formats/READER/   captures
 *     tests/fixtures/symbols/KIND/     symbol files, and a `capture` that each of them names
 */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

struct fixture {
    const char *path;
    struct span bytes;
};

struct fixtures {
    VEC(struct fixture) files;
    struct fixture capture; /* kept apart from the files; zeroed if the folder has none */
    struct arena arena;
};

/* The files of tests/GROUP/NAME/ below $SOURCE_ROOT, byte for byte. None if it is missing. */
struct fixtures fixtures_read(const char *group, const char *name);
void fixtures_free(struct fixtures *set);
