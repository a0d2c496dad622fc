#include "analysis/findings/principal.h"

static int compare_ids(const void *first, const void *second)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;

    return (a > b) - (a < b);
}

/* A subtree that holds most of some nodes holds their median. */
static struct principal deepest_over_most(const struct calltree *tree, const id_vec *nodes)
{
    size_t first = nodes->len / 2, end = first + 1;
    uint32_t node = nodes->at[first];

    for (;; node = tree->parent[node]) {
        while (first && nodes->at[first - 1] >= node)
            first--;
        while (end < nodes->len && nodes->at[end] < tree->end[node])
            end++;
        if (2 * (end - first) > nodes->len)
            return (struct principal){tree->item[node], node,
                                      (double)(end - first) / (double)nodes->len, true};
    }
}

struct principal principal_of(const struct calltree *tree, id_vec *nodes)
{
    struct idmap counts = {0};
    uint32_t most = 0, hottest = ROOT_NODE;

    qsort(nodes->at, nodes->len, sizeof *nodes->at, compare_ids);
    for (size_t i = 0; i < nodes->len; i++) {
        uint32_t *count = idmap_slot(&counts, tree->item[nodes->at[i]]);

        if ((*count = *count == NO_ID ? 1 : *count + 1) > most) {
            most = *count;
            hottest = tree->item[nodes->at[i]];
        }
    }
    idmap_free(&counts);

    struct principal above = deepest_over_most(tree, nodes);
    struct principal self = {hottest, ROOT_NODE, (double)most / (double)nodes->len, false};
    for (size_t i = 0, seen = 0; 2 * seen < most; i++) /* its median, which is its usual chain */
        seen += tree->item[self.node = nodes->at[i]] == hottest;
    return self.share >= 0.25 || above.node == ROOT_NODE ? self : above;
}
