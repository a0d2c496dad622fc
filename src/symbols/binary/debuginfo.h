/*
 * What knows a binary's source lines and inlined frames: DWARF, a PDB or Go's table. Addresses are
 * asked for in a batch, so that only the parts that hold one are read, and each of those once.
 */
#pragma once

#include "base/sort.h"
#include "model/builder.h"

struct debuginfo {
    const char *kind;   /* "DWARF" */
    const char *damage; /* the first fault that was met, or NULL */
    const char *lack;   /* the first file of its parts that is not there, as a phrase; or NULL */
    /* Starts a batch. The keys are addresses in rising order; they are borrowed until the next. */
    void (*prepare)(struct debuginfo *info, const struct keyed *addresses, size_t count);
    /*
     * Replaces `frames` with those of one address, outermost first; with none if nothing is known.
     * Ask in rising order. The texts last until the next call; the first name may be empty.
     */
    void (*frames)(struct debuginfo *info, size_t index, frame_text_vec *frames);
    void (*close)(struct debuginfo *info);
};
