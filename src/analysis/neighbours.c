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

struct neighbours neighbours_of(const struct answer *answer, const struct subject *subject)
{
    const struct calltree *tree = answer->tree;
    size_t items = tree->names->items.len;
    struct calls up = {tally_new(items), NEW_ARRAY(uint32_t, items)},
                 down = {tally_new(items), NEW_ARRAY(uint32_t, items)};
    int64_t own = 0;

    for (uint32_t top = 1; (top = calltree_find(tree, subject->items, top)) < tree->count;
         top = tree->end[top]) {
        for (uint32_t node = top, end = tree->end[top]; node < end; node++) {
            uint32_t item = tree->item[node], parent = tree->parent[node];
            uint32_t above = parent == ROOT_NODE ? calltree_start(tree, node) : tree->item[parent];

            if (subject->items[item]) {
                own += answer->selection->sides[SIDE_CURRENT].leaf[node];
                add_call(&up, answer, above, node);
            }
            if (node > top && subject->items[above])
                add_call(&down, answer, item, node);
        }
    }
    tally_add(&down.tally,
              own == subject->entry.self[SIDE_CURRENT] ? ITEM_SELF : ITEM_RECORDED_SELF, own);
    return (struct neighbours){finish(&up, answer, &subject->entry),
                               finish(&down, answer, &subject->entry)};
}
