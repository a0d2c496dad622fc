/* The files below some folders. A zeroed tree is empty. */
#pragma once

#include "io/file.h"

struct file_tree {
    path_vec paths; /* nearest first; then in the order of the folders, and by name */
    id_vec depths;  /* 0 for what lies in one of the folders itself */
    struct arena arena;
};

/*
 * Passes over what cannot be read, links to folders, which may lead anywhere, and hidden names
 * other than `shown`, a list that ends with NULL. Only a cancellation fails.
 */
bool file_tree_list(struct file_tree *tree, const char *const *folders, size_t count,
                    const char *const *shown, const struct progress *progress, struct error *err);
void file_tree_free(struct file_tree *tree);
