#include "engine/cycles.h"

/* A cycle may have any length, but one of its items must occur no more often than this in it. */
enum { MOST_OCCURRENCES = 256 };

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

uint32_t cycles_close(struct cycles *c, uint32_t parent, uint32_t item)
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

void cycles_free(struct cycles *c)
{
    vec_free(&c->path);
    vec_free(&c->step_of_node);
    vec_free(&c->step_of_item);
    vec_free(&c->climbed);
}
