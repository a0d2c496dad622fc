/*
 * The stacks that views see: grouped, tidied, with frames hidden and recursion collapsed. It holds
 * no weights, so filters leave it alone.
 *
 * Nodes lie depth first: the subtree of n is the range [n, end[n]), and node 0 is the root.
 *
 *     0 (root)       end 5      Its children are n + 1, then end[n + 1], and so on.
 *     1   main       end 5      Totals take one backward pass over the nodes,
 *     2     parse    end 4      however many samples there were.
 *     3       lex    end 4
 *     4     emit     end 5
 */
#pragma once

#include "engine/catalog.h"

enum { ROOT_NODE = 0 };

/* All but the first take the frame out. */
enum frame_fate { FRAME_SHOWN, FRAME_SKIPPED, FRAME_TAKES_CALLERS, FRAME_TAKES_CALLEES };

struct calltree {
    struct frame_names *names;    /* borrowed from the catalog, unless it is split */
    const struct calltree *whole; /* that it was split or collapsed from, or NULL */
    uint32_t count;
    uint32_t *parent, *end, *item;
    uint8_t *recurs;        /* an ancestor has the same item; or it is an edge */
    uint8_t *starts_thread; /* for each item: it is a root that start-up frames called */
    /* For each bucket: where its chain ends, its innermost frame that is not hidden, and that one's
     * item. */
    uint32_t *node_of, *leaf_of, *item_of;
    uint8_t *fate; /* for each frame */
};

/* Counted. NULL on failure. Recursion is left to cycles.h. */
const struct calltree *calltree_build(struct catalog *catalog, const struct query *query,
                                      struct error *err);
/* What every tree has of its own, even one that was split or collapsed from another. */
void calltree_free_nodes(struct calltree *tree);
/* Each node's weight with that of all below it, as an array to free. */
int64_t *calltree_totals(const struct calltree *tree, const int64_t *leaf);
/* Appends the items from the root down to a node. */
void calltree_path(const struct calltree *tree, uint32_t node, id_vec *items);
/* The weight of the chains that hold a marked item, each once, from the totals by node. */
int64_t calltree_sum(const struct calltree *tree, const uint8_t *items, const int64_t *total);
/* The same for one item. */
int64_t calltree_item_sum(const struct calltree *tree, uint32_t item, const int64_t *total);

/* What stands in for the caller of a root. */
static inline uint32_t calltree_start(const struct calltree *tree, uint32_t root)
{
    return tree->starts_thread[tree->item[root]] ? ITEM_THREAD_START : ITEM_CHAIN_START;
}

/* The first node from this one on whose item is marked, or the count of nodes. */
static inline uint32_t calltree_find(const struct calltree *tree, const uint8_t *items,
                                     uint32_t node)
{
    while (node < tree->count && !items[tree->item[node]])
        node++;
    return node;
}
