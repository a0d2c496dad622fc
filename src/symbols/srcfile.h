/* A source file that a capture names, by line. Its text is as it was read: escape it to show it. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

struct srcfile {
    struct buf path; /* where it was found */
    struct buf text;
    id_vec starts; /* of the lines in `text` */
};

/* Appends it with this system's slashes, and without file:// and the %XX that such a URL has. */
void srcfile_plain_path(struct buf *out, struct span path, bool has_escapes);
/*
 * Tries each folder with ever shorter tails of the path, and then the path itself, which may be a
 * file: URL. Reads regular files only. Call srcfile_free whatever the result.
 */
bool srcfile_read(struct srcfile *file, const char *path, const char *const *folders, size_t count);
/* Line `number`, from 1, with tabs turned into spaces. Empty past the end. */
struct span srcfile_line(const struct srcfile *file, uint32_t number);
void srcfile_free(struct srcfile *file);
