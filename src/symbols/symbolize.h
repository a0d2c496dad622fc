/* Decides which symbol file names which mapping, and has it do so. */
#pragma once

#include "symbols/symfile.h"

/* The fact, of the first capture, that says what came of asking the servers. */
#define FACT_DEBUGINFOD "debuginfod"

/* A symbol file from the command line. */
struct given_symbols {
    struct symfile *file;
    const char *module; /* from --map MODULE=FILE, or NULL */
    bool is_base;
};

/*
 * Names the addresses of every capture in the builder. A given file goes to the module that it
 * proves to be of, else to the one with its stem, else to the main program. Other mappings get
 * what symbols/search/search.h finds. A mapping that is left without names gets a `remedy`.
 */
bool symbolize(struct builder *b, const struct given_symbols *given, size_t count,
               const struct symbol_options *options, const struct progress *progress,
               struct error *err);
