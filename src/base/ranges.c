#include "base/ranges.h"

#include "base/hash.h"

struct range_node {
    struct range range;
    struct range_node *left, *right;
    uint32_t owner, priority;
};

/* One map being changed. */
struct edit {
    struct range_pool *pool;
    uint32_t owner;
};

struct halves {
    struct range_node *low, *high;
};

static struct range_node *add_node(struct edit edit, struct range_node value)
{
    struct range_node *node = arena_alloc(&edit.pool->arena, sizeof *node);

    *node = value;
    node->owner = edit.owner;
    return node;
}

static struct range_node *owned(struct edit edit, struct range_node *node)
{
    return node->owner == edit.owner ? node : add_node(edit, *node);
}

/* `low` gets the ranges that start below the address. */
static struct halves split(struct edit edit, struct range_node *node, uint64_t address)
{
    struct halves halves;
    struct range_node **low = &halves.low, **high = &halves.high;

    while (node) {
        node = owned(edit, node);
        if (node->range.start < address) {
            *low = node;
            low = &node->right;
            node = node->right;
        } else {
            *high = node;
            high = &node->left;
            node = node->left;
        }
    }
    *low = *high = NULL;
    return halves;
}

static struct range_node *join(struct edit edit, struct range_node *low, struct range_node *high)
{
    struct range_node *root, **link = &root;

    while (low && high) {
        if (low->priority > high->priority) {
            *link = owned(edit, low);
            link = &(*link)->right;
            low = *link;
        } else {
            *link = owned(edit, high);
            link = &(*link)->left;
            high = *link;
        }
    }
    *link = low ? low : high;
    return root;
}

/* The range must overlap nothing. An empty one is left out. */
static void insert(struct range_pool *pool, struct ranges *map, struct range range)
{
    struct edit edit = {pool, map->owner};
    uint32_t priority = (uint32_t)hash_mix(range.id, range.start);
    struct range_node **link = &map->root;

    if (range.start >= range.end)
        return;
    while (*link && (*link)->priority > priority) {
        *link = owned(edit, *link);
        link = range.start < (*link)->range.start ? &(*link)->left : &(*link)->right;
    }
    struct halves below = split(edit, *link, range.start);
    *link = add_node(
        edit, (struct range_node){
                  .range = range, .left = below.low, .right = below.high, .priority = priority});
}

static const struct range *find_overlap(const struct ranges *map, uint64_t first, uint64_t last)
{
    const struct range_node *node = map->root;

    while (node && (last < node->range.start || first >= node->range.end))
        node = last < node->range.start ? node->left : node->right;
    return node ? &node->range : NULL;
}

const struct range *ranges_find(const struct ranges *map, uint64_t address)
{
    return find_overlap(map, address, address);
}

bool ranges_evict(struct range_pool *pool, struct ranges *map, struct range range)
{
    if (range.start >= range.end || !find_overlap(map, range.start, range.end - 1))
        return false;

    struct edit edit = {pool, map->owner};
    const struct range *first = ranges_find(map, range.start);
    struct halves before = split(edit, map->root, first ? first->start : range.start);

    map->root = join(edit, before.low, split(edit, before.high, range.end).high);
    return true;
}

bool ranges_cover(struct range_pool *pool, struct ranges *map, struct range range)
{
    if (range.start >= range.end)
        return false;

    /* Evicted nodes stay in the pool, so these remain valid. */
    const struct range *first = ranges_find(map, range.start);
    const struct range *last = ranges_find(map, range.end - 1);
    bool overlaps = ranges_evict(pool, map, range);

    if (first)
        insert(pool, map,
               (struct range){.start = first->start,
                              .end = range.start,
                              .offset = first->offset,
                              .id = first->id});
    if (last)
        insert(pool, map,
               (struct range){.start = range.end,
                              .end = last->end,
                              .offset = last->offset + (range.end - last->start),
                              .id = last->id});
    insert(pool, map, range);
    return overlaps;
}

struct ranges ranges_copy(struct range_pool *pool, struct ranges *map)
{
    map->owner = ++pool->owners;
    return (struct ranges){map->root, ++pool->owners};
}

void range_pool_free(struct range_pool *pool)
{
    arena_free(&pool->arena);
}
