#include "engine/cycles.h"

#include "base/counted.h"
#include "engine/sapling.h"

/* A cycle may have any length, but one of its items must occur no more often than this in it. */
enum { MOST_OCCURRENCES = 256 };

/* Steps of a path count from 1, and 0 is none. */
struct cycle_step {
    uint32_t node, item;
    uint32_t earlier; /* the latest step before it that has the same item */
};

/* Starts zeroed but for the trie, whose keys are items. */
struct cycles {
    const struct trie *trie;
    /* The chain last asked about, from the root. The next is usually much the same. */
    VEC(struct cycle_step) path;
    id_vec step_of_node, step_of_item; /* the latest on the path */
    id_vec climbed;
};

static uint32_t *slot_of(id_vec *steps, uint32_t id)
{
    if (id >= steps->len)
        vec_resize(steps, id + 1);
    return &steps->at[id];
}

static void move_to(struct cycles *c, uint32_t node)
{
    const struct trie_node *nodes = c->trie->nodes.at;

    for (; node != TRIE_ROOT && !*slot_of(&c->step_of_node, node); node = nodes[node].parent)
        vec_push(&c->climbed, node);
    for (size_t shared = *slot_of(&c->step_of_node, node); c->path.len > shared;) {
        struct cycle_step left = c->path.at[--c->path.len];

        c->step_of_node.at[left.node] = 0;
        c->step_of_item.at[left.item] = left.earlier;
    }
    while (c->climbed.len) {
        node = c->climbed.at[--c->climbed.len];

        uint32_t *latest = slot_of(&c->step_of_item, nodes[node].key);
        vec_push(&c->path, (struct cycle_step){node, nodes[node].key, *latest});
        *latest = c->step_of_node.at[node] = (uint32_t)c->path.len;
    }
}

/* If the item, called by `parent`, completes the second of two equal runs: the end of the first. */
static uint32_t close_cycle(struct cycles *c, uint32_t parent, uint32_t item)
{
    move_to(c, parent);

    size_t depth = c->path.len + 1, first_end = *slot_of(&c->step_of_item, item);
    for (int tried = 0; tried < MOST_OCCURRENCES && 2 * first_end >= depth; tried++) {
        size_t length = depth - first_end, same = 1;

        while (same < length &&
               c->path.at[first_end - 1 - same].item == c->path.at[depth - 1 - same].item)
            same++;
        if (same == length)
            return c->path.at[first_end - 1].node;
        first_end = c->path.at[first_end - 1].earlier;
    }
    return NO_ID;
}

static void release(void *block)
{
    struct calltree *tree = block;

    calltree_free_nodes(tree);
    counted_drop(tree->whole);
}

const struct calltree *cycles_collapse(const struct catalog *catalog, const struct calltree *whole,
                                       struct error *err)
{
    const struct profile *p = catalog->profile;
    struct calltree *tree = NULL;
    struct sapling sapling;
    struct cycles c = {.trie = &sapling.trie};
    uint32_t *copy_of = NEW_ARRAY(uint32_t, whole->count), node = 1;

    sapling_init(&sapling, whole->count);
    for (; node < whole->count &&
           progress_step(catalog->progress, "recursion", node, whole->count, err);
         node++) {
        uint32_t parent = copy_of[whole->parent[node]], item = whole->item[node];

        copy_of[node] = whole->recurs[node] ? close_cycle(&c, parent, item) : NO_ID;
        if (copy_of[node] == NO_ID)
            copy_of[node] = sapling_child(&sapling, parent, item);
    }
    if (node >= whole->count) {
        tree = NEW_COUNTED(struct calltree, release);
        *tree = *whole;
        tree->whole = counted_keep(whole);
        tree->starts_thread = mem_copy(whole->starts_thread, whole->names->items.len, 1);
        tree->node_of = mem_resize(NULL, p->buckets.len, sizeof *tree->node_of);
        for (size_t i = 0; i < p->buckets.len; i++)
            tree->node_of[i] = copy_of[whole->node_of[i]];
        sapling_plant(&sapling, p, tree);
    }
    free(copy_of);
    sapling_free(&sapling);
    vec_free(&c.path);
    vec_free(&c.step_of_node);
    vec_free(&c.step_of_item);
    vec_free(&c.climbed);
    return tree;
}
