/* Producers of bytes, which stack: a file, then decompression, then UTF-16 to UTF-8. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/span.h"

struct input;

enum { SOURCE_FAILED = -1, SOURCE_DAMAGED = -2 };

struct source {
    /*
     * Fills some of `to`, which has room for at least 8 bytes. Returns the count, 0 at the end,
     * SOURCE_DAMAGED where the data stops making sense, or SOURCE_FAILED; the last two set `err`.
     */
    ssize_t (*read)(struct source *source, char *to, size_t room, struct error *err);
    void (*close)(struct source *source); /* or NULL, if `free` will do */
    /* NULL, or passes over up to this many bytes without reading them. Returns how many. */
    uint64_t (*skip)(struct source *source, uint64_t count);
    /* NULL, or waits this long to see whether `read` would have to wait. */
    bool (*is_silent)(struct source *source, int milliseconds);
    const struct progress *progress; /* of a file; may be NULL */
};

/*
 * Each of these decodes what it reads from `below`, which it borrows. One that this build lacks
 * returns NULL and says so.
 */
struct source *source_gzip(struct input *below, struct error *err);
struct source *source_zstd(struct input *below, struct error *err);
struct source *source_xz(struct input *below, struct error *err);
struct source *source_utf16(struct input *below, bool big_endian);
/* NULL unless `below` is text with carriage returns and no newlines. */
struct source *source_lone_cr(struct input *below);

/* The stream of a source's bytes, undecoded. It owns the source, and `below` if that is given. */
struct input *input_over(const char *name, struct source *source, struct input *below);

#define source_damaged(err, ...) (error_set(err, ERROR_INPUT, __VA_ARGS__), SOURCE_DAMAGED)
