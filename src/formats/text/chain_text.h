/*
 * A call chain that is printed a frame to a line, leaf first. Its lines are gathered and then
 * turned into a stack at once, and each distinct spelling of a frame is parsed once in a file.
 * A zeroed one is empty.
 */
#pragma once

#include "load/reader.h"

/* Beside the frame_flags: the piece is the leaf of its part, and so no return address. */
enum { PIECE_LEAF = 1 << 7 };

/* The text of one location. */
struct chain_piece {
    size_t start;
    struct digest key;
    uint8_t flags; /* frame_flags that the text does not show */
};

struct chain_text {
    struct buf text;
    VEC(struct chain_piece) pieces;
    size_t lines;
    size_t part_start;  /* the first piece of the latest part */
    uint8_t part_flags; /* for chain_text_end_part to give to all of its pieces */
    struct memo known;
};

/* Makes the location for a piece, whose lines are parted by newlines. */
typedef uint32_t piece_parser(void *context, struct span text, uint8_t flags);

/* Adds a line as a new piece, or to the latest. False, failing the load, past a limit. */
bool chain_text_add(struct chain_text *chain, struct load *ld, struct span line);
bool chain_text_extend(struct chain_text *chain, struct load *ld, struct span line);
/* The text of the latest piece; empty if there is none. */
struct span chain_text_last(const struct chain_text *chain);
/* A tracer prints the kernel's stack and the process's as parts of one chain. This ends one. */
void chain_text_end_part(struct chain_text *chain);
/* The stack in which `caller` calls the chain, which is then cleared. */
uint32_t chain_text_stack(struct chain_text *chain, struct builder *b, uint32_t caller,
                          piece_parser *parse, void *context);
void chain_text_clear(struct chain_text *chain);
void chain_text_free(struct chain_text *chain);
