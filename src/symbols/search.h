/*
 * Looks for the symbol files that nobody named. What is found fits the mapping as far as can be
 * told, and is good until search_next_module. So each file is read once, however many captures
 * use it. A file that cannot be read is worth a warning, not an error.
 */
#pragma once

#include "io/file.h"
#include "symbols/binary/binary.h"

struct kept_file {
    const char *path;
    const struct symfile_kind *kind; /* or NULL */
    struct symfile *file;            /* NULL if it is not open, or could not be read */
    bool was_opened;
};

struct kernel_symbols {
    struct symfile *file; /* or NULL */
    bool was_sought;
};

struct symbol_search {
    struct builder *builder;
    const struct symbol_options *options;
    const struct progress *progress;
    path_vec searchable; /* the files in the search path */
    VEC(struct kept_file) kept;
    struct kernel_symbols *kernels; /* for each capture */
    const char *listed_folder; /* whose maps for the current module are `maps_beside`; or NULL */
    path_vec maps_beside;
    struct arena arena;
};

bool search_begin(struct symbol_search *s, struct builder *builder,
                  const struct symbol_options *options, const struct progress *progress,
                  struct error *err);
/* Closes what was kept for the mappings of the last module. */
void search_next_module(struct symbol_search *s);
void search_end(struct symbol_search *s);

/* The program or library itself. Without one, sets the mapping's remedy. */
struct binary *search_binary(struct symbol_search *s, uint32_t mapping);
/* A map or debug file in the search path that has the module's stem. */
struct symfile *search_names(struct symbol_search *s, uint32_t mapping);
/* The only map beside the capture, as a guess. It says so, or says that there is none. */
struct symfile *search_beside(struct symbol_search *s, uint32_t mapping);
/* The symbols of the capture's kernel and its modules. */
struct symfile *search_kernel(struct symbol_search *s, uint32_t mapping);

/* Says why a mapping lacks symbols, and how to get them. */
void set_remedy(struct builder *b, uint32_t mapping, const char *format, ...) PRINTF_LIKE(3, 4);
