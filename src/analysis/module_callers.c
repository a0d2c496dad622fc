#include "analysis/module_callers.h"

/* Paths are interned as module, caller, and on outwards. */
struct paths {
    struct trie trie;
    VEC(struct entry) weights; /* by node: `self` for what ends there, `total` for what passes */
};

static uint32_t module_at(const struct answer *answer, uint32_t node)
{
    return answer_item(answer, answer->tree->item[node])->module;
}

uint32_t *module_callers_by_node(const struct answer *answer, bool in_main)
{
    const struct calltree *tree = answer->tree;
    uint32_t *callers = NEW_ARRAY(uint32_t, tree->count);
    uint32_t *sort = NEW_ARRAY(uint32_t, tree->names->items.len); /* small enough for the cache */

    for (uint32_t i = 0; i < tree->names->items.len; i++)
        sort[i] = in_main ? answer->profile->modules.at[answer_item(answer, i)->module].is_main
                          : answer_item(answer, i)->module;
    for (uint32_t node = 1; node < tree->count; node++) {
        uint32_t parent = tree->parent[node], above = parent ? sort[tree->item[parent]] : 0;
        bool is_caller = in_main ? above : above != sort[tree->item[node]];

        callers[node] = is_caller ? parent : callers[parent];
    }
    free(sort);
    return callers;
}

static void add_chain(struct paths *paths, const struct answer *answer, uint32_t node,
                      uint32_t caller, uint32_t nobody)
{
    uint32_t path = trie_child(&paths->trie, TRIE_ROOT, module_at(answer, node));

    if (caller == ROOT_NODE)
        path = trie_child(&paths->trie, path, nobody);
    for (int i = 0; i < CALLER_PATH_LENGTH && caller != ROOT_NODE; i++) {
        path = trie_child(&paths->trie, path, answer->tree->item[caller]);
        caller = answer->tree->parent[caller];
    }
    vec_resize(&paths->weights, paths->trie.nodes.len);
    for (int s = 0; s < answer->selection->side_count; s++)
        paths->weights.at[path].self[s] += answer->selection->sides[s].leaf[node];
}

static struct module_caller caller_at(const struct paths *paths, uint32_t path,
                                      const int64_t weights[SIDE_COUNT])
{
    const struct trie_node *nodes = paths->trie.nodes.at;
    struct module_caller caller = {.entry.total = {weights[SIDE_CURRENT], weights[SIDE_BASE]}};

    for (uint32_t at = path; nodes[at].parent != TRIE_ROOT; at = nodes[at].parent)
        caller.length++;
    for (uint32_t i = caller.length; i--; path = nodes[path].parent)
        caller.entry.id = caller.path[i] = nodes[path].key;
    caller.module = nodes[path].key;
    return caller;
}

static void list_paths(struct paths *paths, struct module_callers *e)
{
    for (uint32_t path = (uint32_t)paths->weights.len; path-- > 1;) {
        struct entry *weights = &paths->weights.at[path];

        for (int s = 0; s < SIDE_COUNT; s++) {
            weights->total[s] += weights->self[s];
            paths->weights.at[paths->trie.nodes.at[path].parent].total[s] += weights->total[s];
        }

        struct module_caller passing = caller_at(paths, path, weights->total);
        if (passing.length <= 1)
            vec_push(passing.length ? &e->callers : &e->modules, passing);
        if (weights->self[SIDE_CURRENT] && passing.entry.id >= FIRST_NAMED_ITEM)
            vec_push(&e->chains, caller_at(paths, path, weights->self));
    }
}

static void sort_list(const struct answer *answer, module_caller_vec *list)
{
    for (size_t i = 0; i < list->len; i++)
        entry_scale_base(&list->at[i].entry, answer, FOR_CHAIN);
    entries_sort(answer, answer->tree->names, list->at, list->len, sizeof *list->at, SORT_TOTAL);
}

void module_callers_build(const struct answer *answer, struct module_callers *e)
{
    const struct selection *selection = answer->selection;
    bool has_main = profile_has_main(answer->profile);
    uint32_t *callers = module_callers_by_node(answer, has_main);
    struct paths paths = {0};

    trie_init(&paths.trie);
    for (uint32_t node = 1; node < answer->tree->count; node++) {
        if (!selection->sides[0].leaf[node] &&
            !selection->sides[selection->side_count - 1].leaf[node])
            continue;
        uint32_t module = module_at(answer, node);
        if (module != NO_MODULE && !answer->profile->modules.at[module].is_main)
            add_chain(&paths, answer, node, callers[node],
                      has_main ? ITEM_NO_MAIN_FRAME : ITEM_NO_CALLER);
    }
    list_paths(&paths, e);
    sort_list(answer, &e->modules);
    sort_list(answer, &e->callers);
    sort_list(answer, &e->chains);
    trie_free(&paths.trie);
    vec_free(&paths.weights);
    free(callers);
}

void module_callers_free(struct module_callers *e)
{
    vec_free(&e->modules);
    vec_free(&e->callers);
    vec_free(&e->chains);
}
