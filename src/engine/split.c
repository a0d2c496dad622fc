#include "engine/split.h"

#include "base/counted.h"
#include "base/sort.h"

/* ---- Groups ---- */

static struct thread_group subgroup(struct thread_groups *groups, const struct thread_group *above,
                                    const struct label_index *index, uint32_t value)
{
    struct thread_group group = *above;
    const char *label = arena_printf(&groups->arena, "%s=%s", index->key, index->values.at[value]);

    group.labels = words_append(&groups->arena, above->labels, label);
    group.name = *above->name ? arena_printf(&groups->arena, "%s %s", above->name, label) : label;
    group.values = *above->name ? arena_printf(&groups->arena, "%s, %s", above->values,
                                               index->values.at[value])
                                : index->values.at[value];
    return group;
}

/* Parts each group by one more key. */
static void refine(struct thread_groups *groups, const struct label_index *index, size_t count)
{
    struct thread_group *above = groups->list.at;
    struct idmap ids = {0};
    VEC(struct keyed) pairs = {0};

    for (size_t i = 0; i < count; i++) {
        uint64_t pair = idmap_pair(groups->of_bucket[i], index->of_bucket[i]);
        uint32_t *id = idmap_slot(&ids, pair);

        if (*id == NO_ID) {
            *id = (uint32_t)pairs.len;
            vec_push(&pairs, (struct keyed){pair, *id});
        }
        groups->of_bucket[i] = *id;
    }
    sort_keyed(pairs.at, pairs.len);

    uint32_t *place = NEW_ARRAY(uint32_t, pairs.len);
    memset(&groups->list, 0, sizeof groups->list);
    for (uint32_t i = 0; i < pairs.len; i++) {
        place[pairs.at[i].id] = i;
        vec_push(&groups->list,
                 subgroup(groups, &above[pairs.at[i].key >> 32], index, (uint32_t)pairs.at[i].key));
    }
    for (size_t i = 0; i < count; i++)
        groups->of_bucket[i] = place[groups->of_bucket[i]];
    free(place);
    free(above);
    vec_free(&pairs);
    idmap_free(&ids);
}

/* A group that is one whole slow frame has its length. */
static void measure_frames(struct thread_groups *groups, const struct profile *p)
{
    for (size_t g = 0; g < groups->list.len; g++) {
        uint32_t first = groups->first_bucket[g], capture = NO_ID;
        int64_t length = 0;

        for (uint32_t at = first; at < groups->first_bucket[g + 1] && (at == first || length);
             at++) {
            uint32_t own = p->threads.at[p->buckets.at[groups->buckets[at]].thread].capture;

            length = at == first || own == capture ? p->captures.at[own].frame_length : 0;
            capture = own;
        }
        groups->list.at[g].length = length;
    }
}

const struct thread_groups *split_groups(struct catalog *catalog, struct words keys,
                                         struct error *err)
{
    const struct profile *p = catalog->profile;
    struct thread_groups *groups = thread_groups_new();
    bool is_of_files = false;

    groups->of_thread = mem_ids(p->threads.len);
    groups->of_bucket = NEW_ARRAY(uint32_t, p->buckets.len);
    vec_push(&groups->list, thread_group_named(""));
    groups->list.at[0].has_samples = true;
    for (size_t i = 0; i < keys.len; i++) {
        const struct label_index *index = labels_index(catalog, keys.at[i], err);

        if (!index) {
            counted_drop(groups);
            return NULL;
        }
        refine(groups, index, p->buckets.len);
        groups->lacks_chains |= index->lacks_chains;
        is_of_files |= index->of_capture != NULL;
    }
    thread_groups_index(groups, p->buckets.len);
    if (is_of_files)
        measure_frames(groups, p);
    return groups;
}

/* ---- The tree ---- */

struct splitter {
    const struct calltree *whole;
    struct calltree *tree;
    id_vec parent, item;
    VEC(uint8_t) recurs;
    id_vec roots;      /* the nodes of the latest group's labels */
    uint32_t *copy_of; /* for each node of the whole tree: its latest copy */
    id_vec path;
};

static uint32_t add_node(struct splitter *s, uint32_t parent, uint32_t item, uint8_t recurs)
{
    vec_push(&s->parent, parent);
    vec_push(&s->item, item);
    vec_push(&s->recurs, recurs);
    return (uint32_t)s->item.len - 1;
}

/* Groups come in order, so that those which start alike share their first frames. */
static void add_labels(struct splitter *s, const struct profile *p, struct words labels)
{
    struct frame_names *names = s->tree->names;
    size_t same = 0;

    while (same < s->roots.len &&
           strcmp(names->items.at[s->item.at[s->roots.at[same]]].name, labels.at[same]) == 0)
        same++;
    for (s->roots.len = same; s->roots.len < labels.len;) {
        uint32_t item = frame_names_add_label(names, labels.at[s->roots.len], p);
        uint32_t node = add_node(s, s->roots.len ? vec_last(&s->roots) : ROOT_NODE, item, false);

        vec_push(&s->roots, node);
    }
    s->copy_of[ROOT_NODE] = vec_last(&s->roots);
}

/* A group's nodes must come in rising order, which keeps their copies depth first. */
static uint32_t copy_path(struct splitter *s, uint32_t node)
{
    const struct calltree *whole = s->whole;

    for (; s->copy_of[node] < s->copy_of[ROOT_NODE]; node = whole->parent[node])
        vec_push(&s->path, node);

    uint32_t copy = s->copy_of[node];
    while (s->path.len) {
        node = s->path.at[--s->path.len];
        copy = s->copy_of[node] = add_node(s, copy, whole->item[node], whole->recurs[node]);
    }
    return copy;
}

static void copy_chains(struct splitter *s, const struct profile *p,
                        const struct thread_groups *groups)
{
    struct keyed *order = mem_resize(NULL, p->buckets.len, sizeof *order);

    for (uint32_t i = 0; i < p->buckets.len; i++)
        order[i] = (struct keyed){s->whole->node_of[groups->buckets[i]], groups->buckets[i]};
    for (size_t g = 0; g < groups->list.len; g++) {
        uint32_t first = groups->first_bucket[g], end = groups->first_bucket[g + 1];

        sort_keyed(order + first, end - first);
        add_labels(s, p, groups->list.at[g].labels);
        for (uint32_t i = first; i < end; i++)
            s->tree->node_of[order[i].id] = copy_path(s, (uint32_t)order[i].key);
    }
    free(order);
}

static void release(void *block)
{
    struct calltree *tree = block;

    frame_names_free(tree->names);
    calltree_free_nodes(tree);
    counted_drop(tree->whole);
}

const struct calltree *split_tree(const struct profile *p, const struct calltree *whole,
                                  const struct thread_groups *groups)
{
    struct calltree *tree = NEW_COUNTED(struct calltree, release);
    struct splitter s = {
        .whole = whole, .tree = tree, .copy_of = NEW_ARRAY(uint32_t, whole->count)};

    *tree = (struct calltree){.names = frame_names_extend(whole->names, p),
                              .whole = counted_keep(whole),
                              .node_of = NEW_ARRAY(uint32_t, p->buckets.len),
                              .fate = whole->fate,
                              .leaf_of = whole->leaf_of,
                              .item_of = whole->item_of};
    vec_reserve(&s.parent, whole->count);
    vec_reserve(&s.item, whole->count);
    add_node(&s, ROOT_NODE, 0, false);
    copy_chains(&s, p, groups);
    tree->count = (uint32_t)s.item.len;
    tree->parent = s.parent.at;
    tree->item = s.item.at;
    tree->recurs = s.recurs.at;
    tree->starts_thread = NEW_ARRAY(uint8_t, tree->names->items.len);
    tree->end = NEW_ARRAY(uint32_t, tree->count);
    for (uint32_t node = tree->count; node--;) {
        tree->end[node] = MAX(tree->end[node], node + 1);
        tree->end[tree->parent[node]] = MAX(tree->end[tree->parent[node]], tree->end[node]);
    }
    vec_free(&s.roots);
    vec_free(&s.path);
    free(s.copy_of);
    return tree;
}
