/* Files that name addresses. A kind of file is one source file and one line in `symfile_kinds`. */
#pragma once

#include "io/input.h"
#include "io/probe.h"
#include "model/builder.h"

struct binary;
struct early_files;
struct linkmap;
struct symbol_places;
struct symbol_shelf;

struct symbol_options {
    const char *const *search_path; /* --symbol-path */
    size_t search_path_count;
    const char *sysroot;          /* or NULL */
    bool no_inline;               /* no source lines or inlined frames from DWARF */
    uint64_t max_size;            /* of a file that must be held whole */
    bool debuginfod;              /* its servers may be asked */
    bool is_early;                /* it is opened on the pool, and must look for no other file */
    struct symbol_places *places; /* set for the time of a load; else NULL */
    struct symbol_shelf *shelf;   /* likewise */
    struct early_files *early;    /* likewise */
};

/* One mapping's addresses that have no frames yet. */
struct naming {
    struct builder *builder;
    const struct symbol_options *options;
    uint32_t mapping;
    const uint32_t *locations;
    size_t count;
    const struct progress *progress; /* may be NULL */
    struct binary *binary;           /* its code, or NULL */
    bool is_rest;                    /* another file has named what it could */
    /* With offsets_in_file, if the binary is at hand: an offset plus this is a linked address. */
    bool has_file_base;
    uint64_t file_base;
};

/* Whether a file belongs to a mapping, by evidence stronger than its name, such as a build id. */
enum fit { FIT_NO, FIT_UNKNOWN, FIT_SURE };

struct symfile {
    const char *path; /* set by symfile_open */
    size_t symbol_count;
    /* NULL stands for FIT_UNKNOWN. */
    enum fit (*fit)(const struct symfile *file, const struct profile *profile, uint32_t mapping);
    /* Why `fit` says FIT_NO, in a few words. May be NULL. */
    const char *(*misfit)(const struct symfile *file, const struct profile *profile,
                          uint32_t mapping);
    /* Names the locations that it can, and warns if it plainly does not fit. */
    void (*name)(struct symfile *file, const struct naming *job);
    void (*close)(struct symfile *file);
};

static inline enum fit symfile_fit(const struct symfile *file, const struct profile *profile,
                                   uint32_t mapping)
{
    return file->fit ? file->fit(file, profile, mapping) : FIT_UNKNOWN;
}

struct symfile_kind {
    const char *name;
    const char *summary;
    enum probe (*probe)(struct span head);
    /* Reads all that it needs: `in` is closed afterwards. NULL, with the reason, on failure. */
    struct symfile *(*open)(struct input *in, const struct symbol_options *options,
                            struct warnings *warnings, struct error *err);
    /* A layout of linker map has this instead of `open`. It reads lines from map->in. */
    void (*parse_map)(struct linkmap *map);
};

/* Ends with NULL. */
extern const struct symfile_kind *const symfile_kinds[];

/* The most certain kind, or NULL. */
const struct symfile_kind *symfile_detect(struct span head, enum probe *certainty);
/* Calls the kind's `open`, and reports a stream that failed or was cut. Errors name the file. */
struct symfile *symfile_open(const struct symfile_kind *kind, struct input *in,
                             const struct symbol_options *options, struct warnings *warnings,
                             struct error *err);
