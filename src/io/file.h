/* The file system: raw sources of bytes, and folders. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "io/source.h"

typedef VEC(const char *) path_vec;

struct file_request {
    const char *path; /* "-" is standard input */
    int fd;           /* if not 0, it is read instead, and the path is only a name */
    /* If not 0: the end of a regular file is waited at, until clock_ms or a signal says so. */
    int64_t follow_until;
};

/* `regular` tells whether opening the path again gives the same bytes. */
struct source *source_file(struct file_request request, const struct progress *progress,
                           bool *regular, struct error *err);
struct source *source_bytes(struct span bytes, size_t chunk);

/* How messages name the path. */
const char *file_display_name(const char *path);
/* "C:\games\demo.exe", "out/demo.msvc.map" and "demo.map.gz" are all "demo". */
struct span file_stem(const char *path);
bool file_is_folder(const char *path);
bool file_is_regular(const char *path);
/* 0 if it is missing. */
uint64_t file_size(const char *path);
/* Regular, not empty, and not "-". The files of /proc pass for regular and may block. */
bool file_has_content(const char *path);
/* -1 unless it is a regular file: merely opening a device or a FIFO can block, or have effects. */
int file_open_regular(const char *path);
/* Whether both paths lead to one existing file. "-" is standard input. */
bool file_is_same(const char *a, const char *b);
/* Of two regular files. */
bool file_has_same_bytes(const char *a, const char *b);
/* The same for all paths that lead to one file or folder; 0 if there is none. */
uint64_t file_identity(const char *path);
/* The path of `name` in the folder that holds `path`. */
const char *file_beside(struct arena *arena, const char *path, const char *name);
/* A copy of a path that no shell has seen, with "~/" spelled out. */
const char *file_expand_home(struct arena *arena, struct span path);
/* Appends the paths of a folder's entries, sorted, without hidden ones. "" is this folder. */
bool file_list(const char *folder, struct arena *arena, path_vec *paths, struct error *err);
/* Sorts the paths from this index on. */
void file_sort(path_vec *paths, size_t first);
/* Makes it, and those above it, for this user alone. False, with errno set, on failure. */
bool file_make_folder(const char *path);
/* With all that is in it. Links are not followed. */
void file_remove_folder(const char *path);
/* By whole seconds. False if either is missing. */
bool file_is_newer(const char *path, const char *than);
