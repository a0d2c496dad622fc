/* Choosing the heaviest branches of an outline, without expanding the rest. */
#include "analysis/outline.h"
#include "base/sort.h"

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
    const struct calltree *tree = o->answer->tree;
    uint8_t *ways = NEW_ARRAY(uint8_t, tree->count);

    if (outline_goes_up(o)) {
        for (uint32_t node = 1; node < tree->count; node++) {
            uint32_t parent = tree->parent[node];

            ways[node] = parent != ROOT_NODE && (ways[parent] || items[tree->item[parent]]);
        }
    } else {
        for (uint32_t node = tree->count - 1; node > ROOT_NODE; node--)
            if (o->answer->live[node])
                ways[tree->parent[node]] |= ways[node] | items[tree->item[node]];
    }
    return ways;
}

void outline_search_init(struct outline_search *search, const struct outline *o,
                         const uint8_t *items)
{
    *search = (struct outline_search){.items = items, .ways = find_ways(o, items)};
    outline_search_update(search, o);
}

void outline_search_update(struct outline_search *search, const struct outline *o)
{
    size_t known = search->leads_on.len;

    vec_resize(&search->leads_on, o->branches.len);
    for (uint32_t id = (uint32_t)o->branches.len; id-- > MAX(known, 1);) { /* children first */
        const struct branch *branch = outline_branch(o, id);

        for (uint32_t i = 0; i < branch->cursor_count && !search->leads_on.at[id]; i++)
            search->leads_on.at[id] = search->ways[branch->cursors[i].at];
        search->leads_on.at[branch->parent] |= outline_search_finds(search, o, id);
    }
}

void outline_search_free(struct outline_search *search)
{
    free(search->ways);
    vec_free(&search->leads_on);
    *search = (struct outline_search){0};
}

bool outline_pick(struct outline *o, const uint8_t *items, size_t limit, id_vec *picked)
{
    struct outline_search search = {0};
    heap waiting = {0};

    if (items)
        outline_search_init(&search, o, items);
    for (uint32_t id = ROOT_BRANCH;; id = heap_pop(&waiting), limit--) {
        if (id != ROOT_BRANCH)
            vec_push(picked, id);
        if (!items || search.leads_on.at[id])
            outline_expand(o, id);
        if (items)
            outline_search_update(&search, o);
        for (uint32_t i = 0; i < outline_branch(o, id)->child_count; i++) {
            uint32_t child = outline_branch(o, id)->first_child + i;
            int64_t weight = weight_size(outline_branch(o, child)->entry.total);

            if (!items || outline_search_finds(&search, o, child))
                heap_push(&waiting, (struct keyed){sort_falling(weight), child});
        }
        if (waiting.len == 0 || limit == 0)
            break;
    }

    bool all = waiting.len == 0;
    vec_free(&waiting);
    outline_search_free(&search);
    return all;
}
