/* Choosing the heaviest branches of an outline, without expanding the rest. */
#include "base/sort.h"
#include "query/outline.h"

typedef VEC(struct keyed) heap;

static bool precedes(struct keyed a, struct keyed b)
{
    return a.key != b.key ? a.key < b.key : a.id < b.id;
}

static void heap_push(heap *h, struct keyed added)
{
    size_t at = h->len;

    vec_push(h, added);
    for (; at && precedes(added, h->at[(at - 1) / 2]); at = (at - 1) / 2)
        h->at[at] = h->at[(at - 1) / 2];
    h->at[at] = added;
}

static uint32_t heap_pop(heap *h)
{
    struct keyed top = h->at[0], last = h->at[--h->len];
    size_t at = 0;

    for (size_t child = 1; child < h->len; at = child, child = 2 * at + 1) {
        child += child + 1 < h->len && precedes(h->at[child + 1], h->at[child]);
        if (!precedes(h->at[child], last))
            break;
        h->at[at] = h->at[child];
    }
    h->at[at] = last;
    return top.id;
}

/* For each node, whether a cursor there can go on to one of the items. */
static uint8_t *find_ways(const struct outline *o, const uint8_t *items)
{
    const struct calltree *tree = &o->engine->tree;
    uint8_t *ways = NEW_ARRAY(uint8_t, tree->count);

    if (outline_goes_up(o)) {
        for (uint32_t node = 1; node < tree->count; node++) {
            uint32_t parent = tree->parent[node];

            ways[node] = parent != ROOT_NODE && (ways[parent] || items[tree->item[parent]]);
        }
    } else {
        for (uint32_t node = tree->count - 1; node > ROOT_NODE; node--)
            if (o->engine->selection.live[node])
                ways[tree->parent[node]] |= ways[node] | items[tree->item[node]];
    }
    return ways;
}

static bool leads_on(const struct outline *o, uint32_t id, const uint8_t *ways)
{
    const struct branch *branch = outline_branch(o, id);

    for (uint32_t i = 0; i < branch->cursor_count; i++)
        if (ways[branch->cursors[i].at])
            return true;
    return false;
}

bool outline_pick(struct outline *o, const uint8_t *items, size_t limit, id_vec *picked)
{
    uint8_t *ways = items ? find_ways(o, items) : NULL;
    heap waiting = {0};

    for (uint32_t id = ROOT_BRANCH;; id = heap_pop(&waiting), limit--) {
        if (id != ROOT_BRANCH)
            vec_push(picked, id);
        if (id == ROOT_BRANCH || !ways || leads_on(o, id, ways))
            outline_expand(o, id);
        for (uint32_t i = 0; i < outline_branch(o, id)->child_count; i++) {
            uint32_t child = outline_branch(o, id)->first_child + i;
            const struct entry *entry = &outline_branch(o, child)->entry;
            int64_t weight = MAX(llabs(entry->total[SIDE_CURRENT]), llabs(entry->total[SIDE_BASE]));

            if (!ways || items[entry->id] || leads_on(o, child, ways))
                heap_push(&waiting, (struct keyed){sort_falling(weight), child});
        }
        if (waiting.len == 0 || limit == 0)
            break;
    }

    bool all = waiting.len == 0;
    vec_free(&waiting);
    free(ways);
    return all;
}
