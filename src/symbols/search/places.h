/*
 * Where one load looks for symbol files, besides fixed paths: below the folders of --symbol-path,
 * in the containers of its processes, and with debuginfod. The unwinder and the naming of addresses
 * share it, so each place is listed or asked once, and only when something is sought.
 */
#pragma once

#include "base/sort.h"
#include "io/tree.h"
#include "symbols/search/debuginfod.h"
#include "symbols/symfile.h"

/* A program or library that was opened while its process lived. */
struct held_elf {
    const char *recorded, *build_id;
    const char *path; /* at which it was found */
    int fd;
};

struct symbol_places {
    const struct symbol_options *options;
    /* For all of the load: a search that is cancelled only finds nothing, so this stays so. */
    struct progress progress;
    const struct progress *given_progress;
    bool is_cancelled;

    struct file_tree tree;
    struct keyed *by_stem; /* NULL until the tree is listed */
    id_vec new_pids;
    struct idmap seen_roots;
    path_vec roots;
    VEC(struct held_elf) held;
    struct debuginfod debuginfod;
    struct arena arena;
};

/* Fails for an option that names no folder. Call places_end all the same. */
bool places_begin(struct symbol_places *places, const struct symbol_options *options,
                  const struct progress *progress, struct warnings *warnings, struct error *err);
void places_end(struct symbol_places *places);

/* The functions below take NULL for no places at all. */

/* A file in or below a folder of the search path. */
struct candidate {
    const char *path;
    uint32_t depth;
};

typedef VEC(struct candidate) candidate_vec;

/* All of them, nearest first. */
const struct file_tree *places_files(struct symbol_places *places);
/* Those with the stem of `name`, in any case and in the same order. The caller frees the list. */
candidate_vec places_with_stem(struct symbol_places *places, const char *name);

/* Of candidates that nothing tells apart. */
struct pick {
    const char *path;  /* the nearest, or NULL if there is none */
    const char *rival; /* the next that is of another build, or NULL */
    bool is_tie;       /* both are equally far below: neither is to be used */
};

struct pick places_pick(const candidate_vec *candidates);

/* Notes a process of a capture. It may be long gone, or of another machine. */
void places_add_process(struct symbol_places *places, int64_t pid);
/* The roots of the containers in which those pids now live. Only a build id can vouch for them. */
path_vec places_roots(struct symbol_places *places);
/*
 * Opens a file that a living process of this machine has mapped, in that one's own root. It then
 * serves the whole load, though the process ends or the file is replaced.
 */
void places_hold(struct symbol_places *places, int32_t pid, const char *path, const char *build_id);
/* Or NULL. */
const struct held_elf *places_held(const struct symbol_places *places, const char *path,
                                   const char *build_id);
