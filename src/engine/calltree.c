#include "engine/calltree.h"

#include "base/counted.h"
#include "engine/cycles.h"
#include "engine/match.h"

enum { MOST_LISTED = 6, AHEAD = 16 };

/* TRIE_ROOT stands for none. */
struct kin {
    uint32_t latest_child, earlier_sibling;
};

struct deriver {
    struct catalog *catalog;
    const struct query *query;
    const struct frame_names *names;
    uint8_t *fate, *is_hidden; /* for each frame */
    struct trie trie;
    struct cycles cycles;
    VEC(struct kin) kin; /* for each node */
    uint32_t *node_of;   /* for each stack */
    uint8_t *has_ended;  /* for each stack: a frame on it takes its callees */
    uint8_t *starts_thread;
    bool tidies, collapses; /* neither can be done to edges */
};

/*
 * Stacks come depth first, so a node's children were made a moment ago and are still in the cache,
 * as a hash table would not be. Only those after the first few go to the trie's table.
 */
static inline uint32_t child_of(struct deriver *d, uint32_t parent, uint32_t item)
{
    uint32_t latest = d->kin.at[parent].latest_child, fresh = (uint32_t)d->kin.len;
    int listed = 0;

    for (uint32_t child = latest; child; child = d->kin.at[child].earlier_sibling, listed++)
        if (d->trie.nodes.at[child].key == item)
            return child;
    if (listed == MOST_LISTED) {
        uint32_t child = trie_branch(&d->trie, parent, item);

        if (child != fresh)
            return child;
    } else {
        vec_push(&d->trie.nodes, (struct trie_node){parent, item});
        d->kin.at[parent].latest_child = fresh;
    }
    vec_push(&d->kin, (struct kin){TRIE_ROOT, latest});
    return fresh;
}

static inline uint32_t push(struct deriver *d, uint32_t parent, uint32_t item)
{
    if (d->trie.nodes.at[parent].key == item && d->names->items.at[item].merges)
        return parent;
    uint32_t earlier = d->collapses ? cycles_close(&d->cycles, parent, item) : NO_ID;
    return earlier != NO_ID ? earlier : child_of(d, parent, item);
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

    vec_reserve(&d->trie.nodes, count);
    vec_reserve(&d->kin, count);
    vec_push(&d->kin, (struct kin){0});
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

static void map_buckets(struct deriver *d, struct calltree *tree)
{
    const struct profile *p = d->catalog->profile;
    uint32_t *shown = NULL;

    tree->node_of = NEW_ARRAY(uint32_t, p->buckets.len);
    tree->leaf_of = NEW_ARRAY(uint32_t, p->buckets.len);
    tree->item_of = NEW_ARRAY(uint32_t, p->buckets.len);
    for (size_t i = 0; i < p->buckets.len; i++) {
        uint32_t stack = p->buckets.at[i].stack, leaf = d->catalog->leaf_frames[i];
        uint32_t node = d->node_of[stack];

        if (node == TRIE_ROOT) { /* tidying never takes a chain's last frame, but hiding does */
            leaf = d->is_hidden[leaf] ? no_stack_frame(p) : leaf;
            node = child_of(d, TRIE_ROOT, d->names->of_frame[leaf]);
        } else if (d->fate[leaf] != FRAME_SHOWN || d->has_ended[stack]) {
            shown = shown ? shown : mem_ids(p->stacks.nodes.len);
            leaf = shown_leaf(d, shown, stack);
        }
        tree->node_of[i] = node;
        tree->leaf_of[i] = leaf;
        tree->item_of[i] = d->trie.nodes.at[node].key;
    }
    free(shown);
}

/* Puts the nodes in depth-first order, and returns where each went. */
static uint32_t *lay_out(const struct trie *trie, struct calltree *tree)
{
    const struct trie_node *nodes = trie->nodes.at;
    uint32_t count = (uint32_t)trie->nodes.len;

    tree->count = count;
    tree->parent = NEW_ARRAY(uint32_t, count);
    tree->end = NEW_ARRAY(uint32_t, count);
    tree->item = NEW_ARRAY(uint32_t, count);

    uint32_t *place = trie_depth_first(trie, tree->end);
    for (uint32_t i = 1; i < count; i++) {
        tree->parent[place[i]] = place[nodes[i].parent];
        tree->item[place[i]] = nodes[i].key;
    }
    return place;
}

static void find_recursion(struct calltree *tree, bool of_edges)
{
    uint32_t *covered_until = NEW_ARRAY(uint32_t, tree->names->items.len);

    tree->recurs = NEW_ARRAY(uint8_t, tree->count);
    for (uint32_t node = 1; node < tree->count; node++) {
        uint32_t *until = &covered_until[tree->item[node]];

        tree->recurs[node] = of_edges ? tree->parent[node] != ROOT_NODE : node < *until;
        *until = MAX(*until, tree->end[node]);
    }
    free(covered_until);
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
    struct calltree *tree = NULL;

    if (!names || (!query->raw && !classify_tidying(catalog, err)))
        return NULL;

    struct deriver d = {.catalog = catalog,
                        .query = query,
                        .names = names,
                        .tidies = !query->raw && !p->has_edges,
                        .collapses = query->collapse && !p->has_edges,
                        .fate = catalog_frame_marks(catalog),
                        .is_hidden = catalog_frame_marks(catalog),
                        .has_ended = NEW_ARRAY(uint8_t, p->stacks.nodes.len),
                        .starts_thread = NEW_ARRAY(uint8_t, names->items.len),
                        .node_of = NEW_ARRAY(uint32_t, p->stacks.nodes.len)};
    trie_init(&d.trie);
    d.cycles.trie = &d.trie;
    if (decide_fates(&d, err) && map_stacks(&d, err)) {
        tree = NEW_COUNTED(struct calltree, release);
        tree->names = names;
        tree->starts_thread = d.starts_thread;
        d.starts_thread = NULL;
        map_buckets(&d, tree);
        uint32_t *place = lay_out(&d.trie, tree);
        for (size_t i = 0; i < p->buckets.len; i++)
            tree->node_of[i] = place[tree->node_of[i]];
        free(place);
        find_recursion(tree, p->has_edges);
        tree->fate = d.fate;
        d.fate = NULL;
    }
    trie_free(&d.trie);
    cycles_free(&d.cycles);
    vec_free(&d.kin);
    free(d.node_of);
    free(d.has_ended);
    free(d.starts_thread);
    free(d.fate);
    free(d.is_hidden);
    return tree;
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

int64_t calltree_sum(const struct calltree *tree, const uint8_t *items, const int64_t *total)
{
    int64_t sum = 0;

    for (uint32_t node = 1; (node = calltree_find(tree, items, node)) < tree->count;
         node = tree->end[node])
        sum += total[node];
    return sum;
}

int64_t calltree_item_sum(const struct calltree *tree, uint32_t item, const int64_t *total)
{
    uint8_t *items = NEW_ARRAY(uint8_t, tree->names->items.len);

    items[item] = true;
    int64_t sum = calltree_sum(tree, items, total);
    free(items);
    return sum;
}
