/*
 * A function's name in any language, cut into pieces that are ranked by how much they say. In
 *
 *     void std::vector<app::Row>::push_back(int)
 *
 * the order of the words is push_back, vector, Row, std, int, app, void.
 */
#pragma once

#include "base/span.h"
#include "base/vec.h"

enum piece_kind { PIECE_WORD, PIECE_GLUE, PIECE_OPEN, PIECE_CLOSE };

enum {
    RANK_ESSENTIAL = 5, /* up to here, a part of a word is better than whatever follows */
    RANK_RETURN_TYPE = 1 << 20,
};

struct piece {
    struct span text;
    enum piece_kind kind;
    uint32_t rank;    /* the lowest says most */
    uint32_t needs;   /* the piece without which this one makes no sense, or 0 */
    uint32_t group;   /* the opening bracket that it is in, or 0 */
    uint32_t partner; /* of an opening bracket, the closing one; or 0 */
};

typedef VEC(struct piece) piece_vec;

/*
 * The pieces in order, which borrow the name. Piece 0 is empty: the bracket around them all.
 * However long the name, there are a few thousand at most.
 */
piece_vec name_pieces(const char *name);
/* The word that says most: the function's own name, or for a closure its holder's. May be empty. */
struct span name_own_word(piece_vec pieces);
