/* Has the pool read, decompress and scan a stream, a few pieces ahead of its reader. */
#pragma once

#include "io/input.h"

/* The most that is left of one piece, usually part of a line, and can be put before the next. */
enum { PIECE_MARGIN = 64 * 1024 };

struct piece {
    char *at; /* PIECE_MARGIN spare bytes precede it, and INPUT_PADDING zeros follow */
    size_t len;
    bool has_zeros; /* then it has no notes */
    struct notes notes;
};

/* Borrows `below`, which nothing else may use until the end. */
struct read_ahead *read_ahead_start(struct input *below, struct ahead_request request);
/*
 * The next piece, which is good until the call after the next. NULL at the end, when the state of
 * `below` says why. Progress is reported from here.
 */
const struct piece *read_ahead_next(struct read_ahead *reader);
void read_ahead_stop(struct read_ahead *reader);
