/*
 * Output that is written whole or not at all: to a temporary file beside the target, which takes
 * its name only when all went well. Standard output, devices and pipes are written directly.
 * No file that has been read is ever replaced.
 */
#pragma once

#include <stdio.h>

#include "base/buf.h"
#include "base/error.h"

struct output {
    FILE *stream;
    const char *name;     /* for messages */
    struct buf target;    /* the path, with links followed */
    struct buf temporary; /* empty when writing directly */
    bool spares_inputs;
};

/* NULL or "-" is standard output. */
bool output_open(struct output *out, const char *path, struct error *err);
/* The one exception: a file that was read in order to be written again, with more. */
bool output_revise(struct output *out, const char *path, struct error *err);
/* Ends the output; keeps it only if `complete` and every write worked. Returns whether it did. */
bool output_close(struct output *out, bool complete, struct error *err);
