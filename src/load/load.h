/* Turns the files of a command line into one profile. */
#pragma once

#include "base/error.h"
#include "model/profile.h"
#include "symbols/symfile.h"

/* A recording of our own, while it is being made. */
struct load_recording {
    int fd;
    /* Adds what only its maker knows, such as that its command has failed. */
    void (*tell)(void *context, struct warnings *warnings);
    void (*end)(void *context); /* called once nothing more will be read */
    void *context;
};

struct load_file {
    const char *path;   /* a capture, a symbol file, a folder of captures, or "-" */
    const char *module; /* from --map: a symbol file for this module. Else NULL */
    bool is_base;
    struct span bytes; /* if not NULL, the content; `path` is then only a name */
    const struct load_recording *recording; /* the same */
};

struct load_request {
    const struct reader *const *readers; /* the formats to know; ends with NULL */
    const struct load_file *files;
    size_t file_count;
    const char *format; /* of every capture, or NULL to tell by content */
    bool strict;        /* damage is an error */
    bool trace_args;
    bool is_raw;           /* keep even those details of names that multiply what must be held */
    const char *gc_marker; /* the file that V8 maps at each collection, or NULL */
    const char *const *kept_labels; /* keys, or filters on them: never to be left out */
    size_t kept_label_count;
    struct symbol_options symbols;
    /* For tests: if not 0, even bytes in memory are read ahead, in such pieces. */
    size_t piece_size;

    /* For the last capture, if its reader streams: */
    const struct watcher *watcher; /* or NULL */
    bool follows;                  /* its end is waited at; for `duration`, unless that is 0 */
    int64_t duration, window;      /* nanoseconds; what is older than a window is forgotten */
};

/* NULL, with `err` set, on failure. Warnings are in the profile. */
struct profile *load_profile(const struct load_request *request, const struct progress *progress,
                             struct error *err);
