/*
 * What can be fuzzed: one target for each row of the program's tables. A target takes any bytes,
 * and aborts if the program breaks a promise over them.
 */
#pragma once

#include "../unit/fixtures.h"
#include "load/detect.h"
#include "query/rules.h"

struct fuzz_target {
    const char *name;  /* also of its folder in finds/ */
    const char *seeds; /* a folder below tests/ */
    void (*run)(const struct fuzz_target *target, struct span bytes);
    struct detected as; /* what its inputs are; a capture without a reader if that is to be told */
    struct fixtures fixtures;
    const struct rules *rules;
    /*
     * A query takes as long as fifty loads, so only one profile in this many is asked one, which
     * the bytes choose. With 0, each is asked them all.
     */
    uint64_t one_in;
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
/* Until the next call, spares FIXTURE_NAME the probes of other kinds than this. */
void confine_probes(struct detected as);
