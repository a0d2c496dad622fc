/*
 * Maps from address ranges, which never overlap, to ids. A zeroed map or pool is empty.
 *
 * A map is a treap. Its copies share nodes until one of them changes, so a copy costs nothing and
 * every other operation is logarithmic. Nodes live as long as the pool.
 */
#pragma once

#include "base/arena.h"

struct range {
    uint64_t start, end; /* `end` is excluded */
    uint64_t offset;     /* of `start`, within whatever the id names */
    uint32_t id;
};

struct range_pool {
    struct arena arena;
    uint32_t owners;
};

struct ranges {
    struct range_node *root;
    uint32_t owner; /* nodes of another owner are shared, and are copied before a change */
};

/* A range that would pass the end of the address space stops there. */
static inline struct range range_of(uint64_t start, uint64_t size, uint64_t offset, uint32_t id)
{
    return (struct range){
        .start = start, .end = start + MIN(size, UINT64_MAX - start), .offset = offset, .id = id};
}

/* The range that holds the address, or NULL. */
const struct range *ranges_find(const struct ranges *map, uint64_t address);
/* Adds a range over whatever is there; ends that stick out stay. Tells whether anything was. */
bool ranges_cover(struct range_pool *pool, struct ranges *map, struct range range);
/* Removes, whole, each range that overlaps this one. Tells whether there was any. */
bool ranges_evict(struct range_pool *pool, struct ranges *map, struct range range);
struct ranges ranges_copy(struct range_pool *pool, struct ranges *map);
void range_pool_free(struct range_pool *pool);
