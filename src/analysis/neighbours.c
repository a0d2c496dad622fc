#include "analysis/neighbours.h"

struct calls {
    struct tally tally;
    uint32_t *covered; /* by item: the end of the latest subtree that counted for it */
};

/* A chain counts once however often the call recurs in it. Nodes must come in order. */
static inline void add_call(struct calls *calls, const struct answer *answer, uint32_t item,
                            uint32_t node)
{
    if (node < calls->covered[item])
        return;
    calls->covered[item] = answer->tree->end[node];
    tally_add(&calls->tally, item, answer->selection->sides[SIDE_CURRENT].total[node]);
}

static struct leaders finish(struct calls *calls, const struct answer *answer,
                             const struct entry *subject)
{
    int64_t whole = entry_least_total(subject, answer);

    tally_add(&calls->tally, ITEM_NOT_RECORDED, whole - subject->total[SIDE_CURRENT]);

    struct leaders leaders = tally_take(&calls->tally);
    leaders.whole = whole;
    tally_free(&calls->tally);
    free(calls->covered);
    return leaders;
}

static struct calls start(const struct answer *answer, const struct subject *subject)
{
    size_t count = answer->tree->names->items.len;
    struct calls calls = {tally_new(count), NEW_ARRAY(uint32_t, count)};

    for (size_t i = 0; subject->is_group && i < count; i++) /* calls within it are none */
        calls.covered[i] = subject->items[i] ? UINT32_MAX : 0;
    return calls;
}

struct leaders neighbours_above(const struct answer *answer, const struct subject *subject)
{
    const struct calltree *tree = answer->tree;
    struct calls calls = start(answer, subject);

    for (uint32_t node = 1; (node = calltree_find(tree, subject->items, node)) < tree->count;
         node++) {
        uint32_t parent = tree->parent[node];

        if (parent != ROOT_NODE || !answer->selection->has_edges)
            add_call(&calls, answer,
                     parent == ROOT_NODE ? calltree_start(tree, node) : tree->item[parent], node);
    }
    return finish(&calls, answer, &subject->entry);
}

struct leaders neighbours_below(const struct answer *answer, const struct subject *subject)
{
    const struct calltree *tree = answer->tree;
    const int64_t *leaf = answer->selection->sides[SIDE_CURRENT].leaf;
    struct calls calls = start(answer, subject);
    int64_t own = 0;

    for (uint32_t top = 1; (top = calltree_find(tree, subject->items, top)) < tree->count;
         top = tree->end[top]) {
        own += leaf[top];
        for (uint32_t node = top + 1, end = tree->end[top]; node < end; node++) {
            if (subject->items[tree->item[node]])
                own += leaf[node];
            if (subject->items[tree->item[tree->parent[node]]])
                add_call(&calls, answer, tree->item[node], node);
        }
    }
    tally_add(&calls.tally,
              own == subject->entry.self[SIDE_CURRENT] ? ITEM_SELF : ITEM_RECORDED_SELF, own);
    return finish(&calls, answer, &subject->entry);
}
