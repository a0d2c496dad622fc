/* Finding the way in an outline: to an item, and along the hottest path. */
#include "analysis/outline.h"

uint32_t outline_child(struct outline *o, uint32_t branch, uint32_t item)
{
    outline_expand(o, branch);
    for (uint32_t i = 0; i < outline_branch(o, branch)->child_count; i++)
        if (outline_branch(o, outline_branch(o, branch)->first_child + i)->entry.id == item)
            return outline_branch(o, branch)->first_child + i;
    return NO_ID;
}

uint32_t outline_locate(struct outline *o, uint32_t item)
{
    const struct calltree *tree = o->answer->tree;
    const struct selection *selection = o->answer->selection;
    const int64_t *total =
        selection->sides[o->answer->query.vanished ? SIDE_BASE : SIDE_CURRENT].total;
    uint32_t best = ROOT_NODE, branch = ROOT_BRANCH;
    id_vec path = {0};

    if (o->kind != OUTLINE_TOP_DOWN || item == NO_ID)
        return outline_child(o, ROOT_BRANCH, item);
    for (uint32_t node = 1; node < tree->count; node++)
        if (tree->item[node] == item && selection->live[node] &&
            (!best || total[node] > total[best]))
            best = node;
    calltree_path(tree, best, &path);
    for (size_t i = 0; i < path.len; i++)
        branch = outline_child(o, branch, path.at[i]);
    vec_free(&path);
    return best ? branch : NO_ID;
}

static int64_t heat_of(const struct outline *o, const struct branch *branch)
{
    return llabs(answer_compares(o->answer)
                     ? weight_change(branch->entry.total)
                     : branch->entry.total[SIDE_CURRENT] - branch->entry.blocked);
}

/* Or NO_ID. */
static uint32_t hottest_child(struct outline *o, uint32_t id)
{
    const struct branch *best = NULL;

    outline_expand(o, id);
    for (uint32_t i = 0; i < outline_branch(o, id)->child_count; i++) {
        const struct branch *child = outline_branch(o, outline_branch(o, id)->first_child + i);

        if (child->entry.id != ITEM_NOT_RECORDED &&
            (!best || heat_of(o, child) > heat_of(o, best) ||
             (heat_of(o, child) == heat_of(o, best) &&
              weight_size(child->entry.total) > weight_size(best->entry.total))))
            best = child;
    }
    return best ? (uint32_t)(best - o->branches.at) : NO_ID;
}

uint32_t outline_follow_hottest(struct outline *o, uint32_t id)
{
    enum { FRACTION = 10 };
    uint32_t next = id == ROOT_BRANCH ? hottest_child(o, id) : id;

    if (next == NO_ID)
        return id;
    int64_t heat = heat_of(o, outline_branch(o, next)),
            weight = weight_size(outline_branch(o, next)->entry.total);
    for (size_t since = o->moves; next != NO_ID; next = hottest_child(o, id)) {
        const struct branch *branch = outline_branch(o, id = next);

        if (outline_is_tired(o, since) ||
            (heat ? heat_of(o, branch) <= (heat - 1) / FRACTION
                  : weight_size(branch->entry.total) <= (weight - 1) / FRACTION))
            break;
    }
    return id;
}
