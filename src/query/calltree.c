#include "query/calltree.h"

#include "query/engine.h"
#include "query/selector.h"

enum { LONGEST_CYCLE = 8, AHEAD = 12 };

enum frame_fate { FRAME_SHOWN, FRAME_SKIPPED, FRAME_HIDDEN };

struct deriver {
    struct engine *engine;
    const struct query *query;
    const struct labels *labels;
    uint8_t *fate; /* for each frame */
    struct trie trie;
    uint32_t *node_of; /* for each stack */
};

/*
 * If the item completes the second of two equal runs, as in a > b > a > b, returns the end of the
 * first. So a chain keeps its leaf and all its functions, and no self or total changes.
 */
static uint32_t close_cycle(const struct trie *trie, uint32_t parent, uint32_t item)
{
    const struct trie_node *nodes = trie->nodes.at;
    uint32_t first_end = parent;

    for (int length = 1; length <= LONGEST_CYCLE && first_end != TRIE_ROOT; length++) {
        if (nodes[first_end].key == item) {
            uint32_t first = nodes[first_end].parent, second = parent;
            int same = 1;

            for (; same < length && nodes[first].key == nodes[second].key; same++) {
                first = nodes[first].parent;
                second = nodes[second].parent;
            }
            if (same == length)
                return first_end;
        }
        first_end = nodes[first_end].parent;
    }
    return NO_ID;
}

static inline uint32_t push(struct deriver *d, uint32_t parent, uint32_t item)
{
    if (d->trie.nodes.at[parent].key == item && d->labels->items.at[item].merges)
        return parent;
    uint32_t earlier = d->query->collapse ? close_cycle(&d->trie, parent, item) : NO_ID;
    return earlier != NO_ID ? earlier : trie_child(&d->trie, parent, item);
}

/* For each location with one frame, and that shown, its item; NO_ID for the others. */
static uint32_t *plain_items(const struct deriver *d)
{
    const struct profile *p = d->engine->profile;
    uint32_t *items = mem_ids(p->locations.len);

    for (size_t i = 0; i < p->locations.len; i++) {
        const struct location *location = &p->locations.at[i];

        if (location->frame_count == 1 && d->fate[location->first_frame] == FRAME_SHOWN)
            items[i] = d->labels->of_frame[location->first_frame];
    }
    return items;
}

static bool map_stacks(struct deriver *d, struct error *err)
{
    const struct profile *p = d->engine->profile;
    const uint8_t *trimmed = d->query->raw ? NULL : d->engine->classes.all_startup;
    uint32_t *plain = plain_items(d);
    size_t count = p->stacks.nodes.len;
    bool ok = true;

    trie_reserve(&d->trie, count, MIN(count, p->buckets.len) / 2);
    for (size_t i = 1; ok && i < count; i++) {
        struct trie_node stack = p->stacks.nodes.at[i];
        uint32_t node = d->node_of[stack.parent];

        if (i + 2 * AHEAD < count) { /* what a later stack will need, in two steps */
            struct trie_node soon = p->stacks.nodes.at[i + AHEAD],
                             later = p->stacks.nodes.at[i + 2 * AHEAD];

            __builtin_prefetch(&d->node_of[later.parent]);
            __builtin_prefetch(&plain[later.key]);
            __builtin_prefetch(&d->trie.nodes.at[d->node_of[soon.parent]]);
            idmap_prefetch(&d->trie.branches, idmap_pair(d->node_of[soon.parent], plain[soon.key]));
        }
        ok = progress_step(d->engine->progress, "deriving chains", i, count, err);
        if (trimmed && trimmed[i])
            continue;
        if (plain[stack.key] != NO_ID) {
            d->node_of[i] = push(d, node, plain[stack.key]);
            continue;
        }
        const struct location *location = &p->locations.at[stack.key];
        for (uint32_t k = 0, frame = location->first_frame; k < location->frame_count; k++, frame++)
            if (d->fate[frame] == FRAME_SHOWN)
                node = push(d, node, d->labels->of_frame[frame]);
        d->node_of[i] = node;
    }
    free(plain);
    return ok;
}

/* For each stack, its innermost frame that is shown, or NO_ID. */
static uint32_t *shown_leaves(const struct deriver *d)
{
    const struct profile *p = d->engine->profile;
    uint32_t *leaves = mem_ids(p->stacks.nodes.len);

    for (size_t i = 1; i < p->stacks.nodes.len; i++) {
        const struct location *location = &p->locations.at[p->stacks.nodes.at[i].key];

        leaves[i] = leaves[p->stacks.nodes.at[i].parent];
        for (uint32_t k = 0; k < location->frame_count; k++)
            if (d->fate[location->first_frame + k] == FRAME_SHOWN)
                leaves[i] = location->first_frame + k;
    }
    return leaves;
}

static void map_buckets(struct deriver *d, struct calltree *tree)
{
    const struct profile *p = d->engine->profile;
    uint32_t *shown = NULL;

    tree->node_of = NEW_ARRAY(uint32_t, p->buckets.len);
    tree->leaf_of = NEW_ARRAY(uint32_t, p->buckets.len);
    tree->item_of = NEW_ARRAY(uint32_t, p->buckets.len);
    for (size_t i = 0; i < p->buckets.len; i++) {
        uint32_t stack = p->buckets.at[i].stack, leaf = d->engine->leaf_frames[i];
        uint32_t node = d->node_of[stack];

        if (node == TRIE_ROOT) { /* tidying never takes a chain's last frame, but hiding does */
            leaf = d->fate[leaf] == FRAME_HIDDEN ? no_stack_frame(p) : leaf;
            node = trie_child(&d->trie, TRIE_ROOT, d->labels->of_frame[leaf]);
        } else if (d->fate[leaf] != FRAME_SHOWN) {
            shown = shown ? shown : shown_leaves(d);
            leaf = shown[stack];
        }
        tree->node_of[i] = node;
        tree->leaf_of[i] = leaf;
        tree->item_of[i] = d->labels->of_frame[leaf];
    }
    free(shown);
}

/* Puts the nodes in depth-first order, and returns where each went. */
static uint32_t *lay_out(const struct trie *trie, struct calltree *tree)
{
    const struct trie_node *nodes = trie->nodes.at;
    uint32_t count = (uint32_t)trie->nodes.len;
    uint32_t *place = NEW_ARRAY(uint32_t, count); /* first the number of descendants */

    tree->count = count;
    tree->parent = NEW_ARRAY(uint32_t, count);
    tree->end = NEW_ARRAY(uint32_t, count); /* until a node is done, where its next child goes */
    tree->item = NEW_ARRAY(uint32_t, count);
    for (uint32_t i = count - 1; i > 0; i--)
        place[nodes[i].parent] += place[i] + 1;
    place[TRIE_ROOT] = ROOT_NODE;
    tree->end[ROOT_NODE] = 1;
    for (uint32_t i = 1; i < count; i++) {
        uint32_t parent = place[nodes[i].parent], node = tree->end[parent];

        tree->end[parent] += place[i] + 1;
        place[i] = node;
        tree->parent[node] = parent;
        tree->item[node] = nodes[i].key;
        tree->end[node] = node + 1;
    }
    return place;
}

static void find_recursion(struct calltree *tree)
{
    uint32_t *covered_until = NEW_ARRAY(uint32_t, tree->labels->items.len);

    tree->recurs = NEW_ARRAY(uint8_t, tree->count);
    for (uint32_t node = 1; node < tree->count; node++) {
        uint32_t *until = &covered_until[tree->item[node]];

        tree->recurs[node] = node < *until;
        *until = MAX(*until, tree->end[node]);
    }
    free(covered_until);
}

static bool decide_fates(struct deriver *d, struct error *err)
{
    const struct query *query = d->query;

    for (size_t i = 0; !query->raw && i < d->engine->profile->frames.len; i++)
        if (d->engine->classes.frame_tidy[i] & TIDY_SKIP)
            d->fate[i] = FRAME_SKIPPED;
    for (size_t i = 0; i < query->hide.len; i++)
        if (!selector_mark_frames(d->engine, query->hide.at[i], query->raw, d->fate, FRAME_HIDDEN,
                                  err))
            return false;
    return true;
}

bool calltree_update(struct engine *engine, const struct query *query, struct error *err)
{
    const struct profile *p = engine->profile;
    struct calltree *tree = &engine->tree;
    uint64_t key = words_hash(hash_mix(query->by, 2U * query->raw + query->collapse), query->hide);

    if (tree->key == key)
        return true;
    struct labels *labels = engine_labels(engine, query->by, query->raw, err);
    if (!labels || (!query->raw && !classify_tidying(engine, err)))
        return false;

    struct deriver d = {.engine = engine,
                        .query = query,
                        .labels = labels,
                        .fate = engine_frame_marks(engine),
                        .node_of = NEW_ARRAY(uint32_t, p->stacks.nodes.len)};
    trie_init(&d.trie);
    bool ok = decide_fates(&d, err) && map_stacks(&d, err);
    if (ok) {
        calltree_free(tree);
        *tree = (struct calltree){.key = key, .labels = labels};
        map_buckets(&d, tree);
        uint32_t *place = lay_out(&d.trie, tree);
        for (size_t i = 0; i < p->buckets.len; i++)
            tree->node_of[i] = place[tree->node_of[i]];
        free(place);
        find_recursion(tree);
    }
    trie_free(&d.trie);
    free(d.node_of);
    free(d.fate);
    return ok;
}

void calltree_path(const struct calltree *tree, uint32_t node, id_vec *items)
{
    size_t end = items->len;

    for (uint32_t at = node; at != ROOT_NODE; at = tree->parent[at])
        end++;
    vec_resize(items, end);
    for (; node != ROOT_NODE; node = tree->parent[node])
        items->at[--end] = tree->item[node];
}

void calltree_free(struct calltree *tree)
{
    free(tree->parent);
    free(tree->end);
    free(tree->item);
    free(tree->recurs);
    free(tree->node_of);
    free(tree->leaf_of);
    free(tree->item_of);
    *tree = (struct calltree){0};
}
