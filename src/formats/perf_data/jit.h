/*
 * Decides which JIT log speaks for an address, and finds the logs that were not given.
 *
 * A log belongs to the process whose pid it has. One without a pid, or with a pid from inside a
 * container, goes to the first process that runs its code. Each V8 log belongs to one thread too,
 * and that thread's markers tell how much of it had been written.
 */
#pragma once

#include "formats/perf_data/codemap.h"
#include "formats/perf_data/machine.h"

struct jit_source {
    struct codemap map;
    bool is_given;
    uint64_t size;                /* of the file, before it was last read */
    struct warnings warnings;     /* of that reading, if it may grow */
    struct perf_process *process; /* that has run its code, or NULL */
    const struct perf_task *task; /* of a V8 log: the one that has run the most of it */
};

struct perf_jit {
    struct perf_machine *machine;
    VEC(struct jit_source *) sources;
    size_t given; /* the first so many sources */
    struct snapshot_names snapshot;
    VEC(struct jit_process) processes; /* by the machine's indexes */
    VEC(struct jit_task) tasks;
    struct idmap missing_images; /* 1 for a file that is not at hand, 0 for one that is */
    VEC(const char *) beside;    /* V8 logs in the recording's folder */
    bool has_listed;
    uint64_t now, searched_at;
    struct arena arena;
};

/* Code that a log names. */
struct jit_hit {
    struct codemap *map; /* NULL if there is none */
    uint32_t code;
    uint64_t offset;
};

/* Takes in the logs of the command line. The events must be known by then. */
void perf_jit_add_given(struct perf_jit *jit);
/* Call before looking up a sample's addresses. */
void perf_jit_advance(struct perf_jit *jit, const struct perf_process *process, uint64_t time);
struct jit_hit perf_jit_find(struct perf_jit *jit, const struct perf_task *task, uint64_t address,
                             bool is_return);
/*
 * The same for an offset in a mapped file. V8 logs the builtins in its executable too, but that is
 * used only if the file is not at hand: a builtin must not have two names.
 */
struct jit_hit perf_jit_find_builtin(struct perf_jit *jit, const struct perf_task *task,
                                     const struct range *range, uint64_t address, bool is_return);
/* Whether the answers for the process may differ by thread, or a miss may turn into a hit. */
bool perf_jit_is_by_thread(const struct perf_jit *jit, const struct perf_process *process);
bool perf_jit_may_grow(const struct perf_jit *jit, const struct perf_process *process);
/* Reads the logs again that have grown, and looks for new ones. Tells whether there were any. */
bool perf_jit_catch_up(struct perf_jit *jit, bool is_at_end);
/* States what was used, and warns of what may not fit. */
void perf_jit_finish(struct perf_jit *jit, bool is_snapshot);
void perf_jit_free(struct perf_jit *jit);
