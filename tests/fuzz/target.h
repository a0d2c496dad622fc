/*
 * What can be fuzzed: one target for each row of the program's tables. A target takes any bytes,
 * and aborts if the program breaks a promise over them.
 */
#pragma once

#include "../unit/fixtures.h"
#include "load/load.h"
#include "query/rules.h"

struct fuzz_target {
    const char *name;  /* also of its folder in finds/ */
    const char *seeds; /* a folder below tests/ */
    void (*run)(const struct fuzz_target *target, struct span bytes);
    const char *format; /* of a reader */
    struct fixtures fixtures;
    const struct rules *rules;
    bool is_thorough; /* asks every query, rather than one that the bytes choose */
};

struct fuzz_targets {
    VEC(struct fuzz_target) list;
    struct rules rules;
    struct arena arena;
};

/* Fills `targets`, which must not move afterwards. */
void targets_init(struct fuzz_targets *targets);
void targets_free(struct fuzz_targets *targets);

/*
 * Writes every report and export, or draws every view, for one of a few queries, as `choice` says;
 * or does it all. Takes the profile.
 */
void exercise(struct profile *profile, const struct rules *rules, uint64_t choice, bool all);
/* Aborts, saying what was promised, unless it holds. */
void promise(bool holds, const char *what);

/* The only file that the program can see. Its content is `bytes` until the next call. */
const char *confined_file(struct span bytes);
