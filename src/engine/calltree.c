#include "engine/calltree.h"

#include "base/counted.h"
#include "base/pool.h"
#include "engine/match.h"
#include "engine/sapling.h"

enum { AHEAD = 16 };

struct deriver {
    struct catalog *catalog;
    const struct query *query;
    const struct frame_names *names;
    uint8_t *fate, *is_hidden; /* for each frame */
    struct sapling sapling;
    struct calltree *tree;
    uint32_t *node_of;  /* for each stack */
    uint8_t *has_ended; /* for each stack: a frame on it takes its callees */
    uint8_t *starts_thread;
    bool tidies; /* which cannot be done to edges */
};

static inline uint32_t push(struct deriver *d, uint32_t parent, uint32_t item)
{
    if (d->sapling.trie.nodes.at[parent].key == item && d->names->items.at[item].merges)
        return parent;
    return sapling_child(&d->sapling, parent, item);
}

static bool is_part(const struct deriver *d, uint32_t frame)
{
    return d->names->is_part && d->names->is_part[d->catalog->profile->frames.at[frame].function];
}

/* A function that calls the part that was split off it does not call itself. */
static bool continues(const struct deriver *d, size_t stack, uint32_t frame)
{
    const struct profile *p = d->catalog->profile;
    uint32_t caller = profile_leaf_frame(p, p->stacks.nodes.at[stack].parent);

    return caller != NO_ID && !is_part(d, caller) &&
           d->names->of_frame[caller] == d->names->of_frame[frame];
}

/* For each location with one frame, and that shown, its item; NO_ID for the others. */
static uint32_t *plain_items(const struct deriver *d)
{
    const struct profile *p = d->catalog->profile;
    uint32_t *items = mem_ids(p->locations.len);

    for (size_t i = 0; i < p->locations.len; i++) {
        const struct location *location = &p->locations.at[i];

        if (location->frame_count == 1 && d->fate[location->first_frame] == FRAME_SHOWN &&
            !is_part(d, location->first_frame))
            items[i] = d->names->of_frame[location->first_frame];
    }
    return items;
}

/*
 * Adds the frames of a stack's last location to its parent's node. `trims` if the parent is all
 * start-up: the program's first function may be inlined in more of that.
 */
static uint32_t push_frames(struct deriver *d, size_t stack, uint32_t node, bool trims,
                            bool after_startup)
{
    const struct profile *p = d->catalog->profile;
    const struct location *location = &p->locations.at[p->stacks.nodes.at[stack].key];
    const struct classes *classes = &d->catalog->classes;

    for (uint32_t k = 0; k < location->frame_count && !d->has_ended[stack]; k++) {
        uint32_t frame = location->first_frame + k, item = d->names->of_frame[frame];

        trims = d->fate[frame] == FRAME_TAKES_CALLERS || (trims && classes->frame_tidy[frame]);
        d->has_ended[stack] = d->fate[frame] == FRAME_TAKES_CALLEES;
        if (d->fate[frame] == FRAME_TAKES_CALLERS) {
            node = TRIE_ROOT;
            after_startup = true;
        } else if (d->fate[frame] == FRAME_SHOWN && !trims) {
            d->starts_thread[item] |= after_startup && node == TRIE_ROOT;
            if (node == TRIE_ROOT || !is_part(d, frame) || !continues(d, stack, frame))
                node = push(d, node, item);
        }
    }
    return node;
}

static bool follows_startup(const struct deriver *d, struct trie_node stack)
{
    const struct classes *classes = &d->catalog->classes;

    return stack.parent != EMPTY_STACK &&
           classes->frame_tidy[profile_leaf_frame(d->catalog->profile, stack.parent)] &
               (TIDY_STARTUP | TIDY_CALLERS);
}

static bool map_stacks(struct deriver *d, struct error *err)
{
    const struct profile *p = d->catalog->profile;
    const uint8_t *trimmed = d->tidies ? d->catalog->classes.all_startup : NULL;
    uint32_t *plain = plain_items(d);
    size_t count = p->stacks.nodes.len;
    bool ok = true;

    for (size_t i = 1; ok && i < count; i++) {
        struct trie_node stack = p->stacks.nodes.at[i];
        uint32_t node = d->node_of[stack.parent];

        __builtin_prefetch(&plain[p->stacks.nodes.at[MIN(i + AHEAD, count - 1)].key]);
        ok = progress_step(d->catalog->progress, "deriving chains", i, count, err);
        if (trimmed && trimmed[i])
            continue;
        d->has_ended[i] = d->has_ended[stack.parent];
        d->node_of[i] =
            plain[stack.key] != NO_ID && node != TRIE_ROOT && !d->has_ended[i]
                ? push(d, node, plain[stack.key])
                : push_frames(d, i, node, trimmed && trimmed[stack.parent],
                              trimmed && node == TRIE_ROOT && follows_startup(d, stack));
    }
    free(plain);
    return ok;
}

/* Of the frames that a stack adds to its parent. */
static uint32_t last_shown(const struct deriver *d, struct trie_node stack)
{
    const struct location *location = &d->catalog->profile->locations.at[stack.key];
    uint32_t last = NO_ID, frame = location->first_frame, end = frame + location->frame_count;

    if (d->has_ended[stack.parent])
        return NO_ID;
    for (; frame < end && d->fate[frame] != FRAME_TAKES_CALLEES; frame++)
        last = d->fate[frame] == FRAME_SHOWN ? frame : last;
    return last;
}

/* The innermost frame that is shown, of a stack that has one. `known` keeps it by stack. */
static uint32_t shown_leaf(const struct deriver *d, uint32_t *known, uint32_t stack)
{
    const struct profile *p = d->catalog->profile;
    const struct trie_node *stacks = p->stacks.nodes.at;
    uint32_t top = stack;

    while (known[top] == NO_ID && (known[top] = last_shown(d, stacks[top])) == NO_ID)
        top = stacks[top].parent;
    for (; stack != top; stack = stacks[stack].parent)
        known[stack] = known[top];
    return known[top];
}

/* Those whose leaf is shown. The rest get no node. */
static void map_plain_buckets(void *context, struct stripe stripe)
{
    const struct deriver d = *(const struct deriver *)context;
    const struct calltree tree = *d.tree;
    const struct bucket *buckets = d.catalog->profile->buckets.at;

    for (size_t i = stripe.from; i < stripe.to; i++) {
        uint32_t stack = buckets[i].stack, leaf = d.catalog->leaf_frames[i],
                 node = d.node_of[stack];

        tree.node_of[i] = d.fate[leaf] == FRAME_SHOWN && !d.has_ended[stack] ? node : TRIE_ROOT;
        tree.leaf_of[i] = leaf;
        tree.item_of[i] = d.sapling.trie.nodes.at[node].key;
    }
}

static void map_buckets(struct deriver *d)
{
    const struct profile *p = d->catalog->profile;
    struct calltree *tree = d->tree;
    uint32_t *shown = NULL;

    tree->node_of = mem_resize(NULL, p->buckets.len, sizeof(uint32_t));
    tree->leaf_of = mem_resize(NULL, p->buckets.len, sizeof(uint32_t));
    tree->item_of = mem_resize(NULL, p->buckets.len, sizeof(uint32_t));
    pool_stripes(p->buckets.len, map_plain_buckets, d);
    for (size_t i = 0; i < p->buckets.len; i++) {
        if (tree->node_of[i] != TRIE_ROOT)
            continue;
        uint32_t stack = p->buckets.at[i].stack, leaf = tree->leaf_of[i], node = d->node_of[stack];

        if (node == TRIE_ROOT) { /* tidying never takes a chain's last frame, but hiding does */
            leaf = d->is_hidden[leaf] ? no_stack_frame(p) : leaf;
            node = sapling_child(&d->sapling, TRIE_ROOT, d->names->of_frame[leaf]);
        } else {
            shown = shown ? shown : mem_ids(p->stacks.nodes.len);
            leaf = shown_leaf(d, shown, stack);
        }
        tree->node_of[i] = node;
        tree->leaf_of[i] = leaf;
        tree->item_of[i] = d->sapling.trie.nodes.at[node].key;
    }
    free(shown);
}

static bool decide_fates(struct deriver *d, struct error *err)
{
    const struct query *query = d->query;

    if (query->own && !classify_ownership(d->catalog, err))
        return false;
    for (size_t i = 0; i < query->hide.len; i++)
        if (!match_frames(d->catalog, query->hide.at[i], query->raw, d->is_hidden, true, err))
            return false;
    for (size_t i = 0; i < d->catalog->profile->frames.len; i++) {
        uint8_t tidy = d->tidies ? d->catalog->classes.frame_tidy[i] : 0;
        uint8_t owner = query->own ? d->catalog->classes.ownership[i] : OWNED;

        if (tidy & TIDY_CALLERS)
            d->fate[i] = FRAME_TAKES_CALLERS;
        else if (owner == OF_LIBRARY_WITH_CALLEES)
            d->fate[i] = FRAME_TAKES_CALLEES;
        else if (d->is_hidden[i] || tidy & TIDY_SKIP || owner == OF_LIBRARY)
            d->fate[i] = FRAME_SKIPPED;
    }
    return true;
}

void calltree_free_nodes(struct calltree *tree)
{
    free(tree->parent);
    free(tree->end);
    free(tree->item);
    free(tree->recurs);
    free(tree->starts_thread);
    free(tree->node_of);
}

static void release(void *block)
{
    struct calltree *tree = block;

    calltree_free_nodes(tree);
    free(tree->leaf_of);
    free(tree->item_of);
    free(tree->fate);
}

const struct calltree *calltree_build(struct catalog *catalog, const struct query *query,
                                      struct error *err)
{
    const struct profile *p = catalog->profile;
    struct frame_names *names = catalog_names(catalog, query->by, query->raw, err);

    if (!names || (!query->raw && !classify_tidying(catalog, err)))
        return NULL;

    struct deriver d = {.catalog = catalog,
                        .query = query,
                        .names = names,
                        .tidies = !query->raw && !p->has_edges,
                        .fate = catalog_frame_marks(catalog),
                        .is_hidden = catalog_frame_marks(catalog),
                        .has_ended = NEW_ARRAY(uint8_t, p->stacks.nodes.len),
                        .starts_thread = NEW_ARRAY(uint8_t, names->items.len),
                        .node_of = NEW_ARRAY(uint32_t, p->stacks.nodes.len)};
    sapling_init(&d.sapling, p->stacks.nodes.len);
    if (decide_fates(&d, err) && map_stacks(&d, err)) {
        d.tree = NEW_COUNTED(struct calltree, release);
        *d.tree =
            (struct calltree){.names = names, .starts_thread = d.starts_thread, .fate = d.fate};
        map_buckets(&d);
    } else {
        free(d.starts_thread);
        free(d.fate);
    }
    free(d.node_of);
    free(d.has_ended);
    free(d.is_hidden);
    if (d.tree)
        sapling_plant(&d.sapling, p, d.tree);
    sapling_free(&d.sapling);
    return d.tree;
}
