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
    struct symfile *trial;           /* the same, opened only to see whether it fits */
    bool was_opened, was_tried;
    bool is_in_use;  /* for the current module; a kernel's list, for all */
    bool is_new;     /* it was first looked at for that module */
    bool is_doubted; /* and there was a warning then */
};

/*
 * The files that searches have looked at. After a snapshot they stay open for the next search, but
 * for those that may have caused a warning: that has to be given again. A zeroed one is empty.
 */
struct symbol_shelf {
    VEC(struct kept_file) files;
    struct arena paths;
};

void shelf_free(struct symbol_shelf *shelf);

struct kernel_symbols {
    struct symfile *file; /* or NULL */
    bool was_sought;
};

struct symbol_search {
    struct builder *builder;
    const struct symbol_options *options;
    const struct progress *progress;
    struct symbol_shelf *shelf; /* that of the options, or else `own_shelf` */
    struct symbol_shelf own_shelf;
    uint64_t warning_count;         /* as the current module began */
    struct kernel_symbols *kernels; /* for each capture */
    const char *listed_folder; /* whose maps for the current module are `maps_beside`; or NULL */
    path_vec maps_beside;
    struct warnings of_trials; /* never shown */
    struct arena arena;
};

void search_begin(struct symbol_search *s, struct builder *builder,
                  const struct symbol_options *options, const struct progress *progress);
/* Closes what was kept for the mappings of the last module. */
void search_next_module(struct symbol_search *s);
void search_end(struct symbol_search *s);

/*
 * The program or library itself. Without one, sets the mapping's remedy. With `has_names`, another
 * file names the mapping, and so no debug file is fetched.
 */
struct binary *search_binary(struct symbol_search *s, uint32_t mapping, bool has_names);
/* A binary of the command line, with the debug file that a server has for it; or as it is. */
struct binary *search_completed(struct symbol_search *s, uint32_t mapping, struct binary *given);
/*
 * Attaches its PDB to a Windows program: the one that was given, if it is of that build, or one
 * that is found. Returns the file that is to name the mapping instead of the program, or NULL: what
 * else was given, or the PDB if there is no program. Either argument may be NULL.
 */
struct symfile *search_pdb(struct symbol_search *s, uint32_t mapping, struct binary *program,
                           struct symfile *given);
/* A map or debug file in the search path that has the module's stem. */
struct symfile *search_names(struct symbol_search *s, uint32_t mapping);
/* Whether a map beside the capture could be that of the mapping. */
bool search_suits_map(const struct profile *p, const struct mapping *mapping);
/* The only map beside the capture, as a guess. It says so, or says that there is none. */
struct symfile *search_beside(struct symbol_search *s, uint32_t mapping);
/* The symbols of the capture's kernel and its modules. */
struct symfile *search_kernel(struct symbol_search *s, uint32_t mapping);

/* Says why a mapping lacks symbols, and how to get them. */
void set_remedy(struct builder *b, uint32_t mapping, const char *format, ...) PRINTF_LIKE(3, 4);
/*
 * Adds what debuginfod could do, or did not, to a remedy; or returns false. `binary` may be NULL.
 */
bool search_advise(struct symbol_search *s, uint32_t mapping, const struct binary *binary);
