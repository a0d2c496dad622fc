/*
 * Looks for the symbol files that nobody named. What is found fits the mapping as far as can be
 * told, and is the caller's to close. A file that cannot be read is worth a warning, not an error.
 */
#pragma once

#include "io/file.h"
#include "symbols/binary.h"

struct symbol_search {
    struct builder *builder;
    const struct symbol_options *options;
    const struct progress *progress;
    path_vec searchable;    /* the files in the search path */
    struct symfile *kernel; /* of the capture `kernel_capture`, or NULL */
    uint32_t kernel_capture;
    struct arena arena;
};

bool search_begin(struct symbol_search *s, struct builder *builder,
                  const struct symbol_options *options, const struct progress *progress,
                  struct error *err);
void search_end(struct symbol_search *s);

/* The program or library itself. Without one, sets the mapping's remedy. */
struct binary *search_binary(struct symbol_search *s, uint32_t mapping);
/* A map or debug file in the search path that has the module's stem. */
struct symfile *search_names(struct symbol_search *s, uint32_t mapping);
/* The only map beside the capture, as a guess. It says so, or says that there is none. */
struct symfile *search_beside(struct symbol_search *s, uint32_t mapping);
/* The symbols of the capture's kernel and its modules. The search keeps this one. */
struct symfile *search_kernel(struct symbol_search *s, uint32_t mapping);

/* Says why a mapping lacks symbols, and how to get them. */
void set_remedy(struct builder *b, uint32_t mapping, const char *format, ...) PRINTF_LIKE(3, 4);
