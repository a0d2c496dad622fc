/* Other files without a restart, and the names of files at the prompt. */
#pragma once

#include "tui/explorer.h"

struct file_command {
    const char *name; /* NULL ends the table */
    enum origin_change change;
};

extern const struct file_command file_commands[];

/* Or NULL. */
const struct file_command *file_command_named(struct span name);
/* Loads what results, under the same query. `negated` is for a "no-" before the command. */
void files_change(struct explorer *x, enum origin_change change, bool negated, const char *text);
/* The same with more files. */
void files_add(struct explorer *x, struct words files);
/* Appends what the line could become; from `files` on, it names some. */
void files_complete(const char *line, const char *files, bool only_folders, struct arena *arena,
                    text_vec *lines);
/* A dialog's `complete`, for one file. */
void files_complete_path(struct explorer *x, const char *text, struct arena *arena,
                         text_vec *lines);
/* Shows the same profile with the names of this file, or of none. `done` may be NULL. */
void files_take_names(struct explorer *x, struct words file, const char *done);
