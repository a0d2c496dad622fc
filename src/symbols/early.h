/*
 * Symbol files that the pool reads while the captures are being read. It is only ever a short cut:
 * a file that gives any warning or error is thrown away, and read again in its turn.
 */
#pragma once

#include "symbols/symfile.h"

/* A zeroed list is empty. */
struct early_files {
    VEC(struct early_file *) list;
};

/* Starts on a regular file that is likely to be opened. `options` may have no list. */
void early_start(const struct symbol_options *options, const struct symfile_kind *kind,
                 const char *path);
/* Waits for that file and hands it over. NULL if the caller has to read it. */
struct symfile *early_take(const struct symbol_options *options, const struct symfile_kind *kind,
                           const char *path);
void early_free(struct early_files *files);
