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

/* The rest of a line: addresses, leaf first, each after a blank. */
struct totk_chain {
    struct span text;
    struct digest key;
    bool is_parsed, is_bad; /* a `tstack` line's nearly always repeats one, so that is put off */
    size_t count;           /* of the addresses, which follow the note that this is in */
};

/* A line, as far as it can be read without those before it. */
struct totk_line {
    struct note note;
    const struct record *record; /* or NULL */
    struct span keyword, rest;
    /* Of the lines that there are millions of: */
    bool has_numbers;
    int64_t tid, time;
    uint64_t count;
    struct totk_chain chain;
    uint64_t addresses[];
};

struct totk_step {
    uint64_t address;
    uint32_t stack;
};

/* What earlier lines have taught, so that little of a chain needs to be looked up. */
struct totk_chains {
    struct idmap locations[2];        /* by address, for leaves and for return addresses */
    struct memo stacks;               /* by the text of a chain */
    VEC(struct totk_step) last_steps; /* the callers of the last new chain, from the root in */
    struct notes late;                /* for a chain that was not parsed with its line */
};

struct totk {
    struct load *ld;
    struct builder *b;
    const struct totk_line *line; /* in hand */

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
/* Gives the latest note, which is a totk_line, the addresses in this text. */
void totk_scan_addresses(struct span text, struct notes *notes);
/* Starts fetching what totk_stack_of will need. */
void totk_expect_chain(const struct totk *t, const struct totk_line *line);
enum outcome totk_stack_of(struct totk *t, const struct totk_line *line, uint32_t *stack);
void totk_chains_free(struct totk_chains *known);

/* Whether a list, with one more line of `extra` samples, adds up to less than a whole file's. */
bool totk_falls_short(const struct totk *t, const struct totk_list *list, int64_t extra);
bool totk_make_model(struct totk *t);

/* A text that is the same for a run's profile and its dumps. */
uint32_t totk_run_of(struct load *ld);
/* Gives a run's capture the dumps that lie beside it, if it is the first capture. */
void totk_find_dumps(struct load *ld);
