/*
 * The state of the totk-prof reader. Its lines come in any order, so totk.c only collects them,
 * and model.c makes the model from what there was.
 */
#pragma once

#include "base/sort.h"
#include "load/reader.h"

struct totk_module {
    uint64_t start, size;
    uint32_t path; /* text */
};

struct totk_thread {
    int64_t tid, samples, in_exe;
};

struct totk_count {
    uint32_t stack;
    uint32_t thread; /* or NO_ID */
    int64_t count;
};

/* The `rip`, `trip` or `stack` lines. */
struct totk_list {
    VEC(struct totk_count) lines;
    int64_t sum, dropped;
};

struct totk_step {
    uint64_t address;
    size_t tail_len;
    uint32_t stack;
};

/* What earlier lines have taught, so that little of a chain needs to be parsed or looked up. */
struct totk_chains {
    struct idmap locations[2]; /* by address, for leaves and for return addresses */
    struct memo stacks;        /* by the text of a chain */
    struct buf last_text;      /* of the last chain that was new */
    /* Its callers from the root in, each with the length of the text that ends the chain there. */
    VEC(struct totk_step) last_steps;
    VEC(struct totk_step) fresh;
};

struct totk {
    struct load *ld;
    struct builder *b;

    bool has_base, is_console, is_dump;
    uint64_t base, text_start, text_end;
    int64_t samples, period_us; /* or NO_NUMBER */
    int64_t frame;              /* its number, or NO_NUMBER */
    int64_t frame_length;       /* nanoseconds, or 0 */
    VEC(struct totk_module) modules;
    VEC(struct totk_thread) threads;
    struct totk_list leaves, thread_leaves, chains;
    size_t timed_count; /* `tstack` lines become samples at once, and get their lengths later */
    uint64_t unknown_lines;

    /* Until the modules are known, a location's offset is its run-time address. */
    uint32_t first_location;
    VEC(struct keyed) mappings; /* by start */
    struct totk_chains known;
};

/* A dump's window opens this long before its frame. */
enum { TOTK_LEAD_IN = 20 * 1000 * 1000 };

enum outcome { LINE_OK, LINE_BAD, LINE_CUT, LINE_FATAL };

uint32_t totk_location(struct totk *t, uint64_t address, bool is_return);
/* The text is the rest of a line: addresses, leaf first, each after a blank. */
enum outcome totk_parse_chain(struct totk *t, struct span text, uint32_t *stack);
void totk_chains_free(struct totk_chains *known);

/* Whether a list, with one more line of `extra` samples, adds up to less than a whole file's. */
bool totk_falls_short(const struct totk *t, const struct totk_list *list, int64_t extra);
bool totk_make_model(struct totk *t);

/* A text that is the same for a run's profile and its dumps. */
uint32_t totk_run_of(struct load *ld);
/* Gives a run's capture the dumps that lie beside it, if it is the first capture. */
void totk_find_dumps(struct load *ld);
