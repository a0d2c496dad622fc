#include "analysis/groups.h"

#include "analysis/module_callers.h"
#include "base/sort.h"

/* While they are built, groups lie in the order of a trie's nodes, with a dummy for its root. */
struct nesting {
    const struct answer *answer;
    struct groups *groups;
    struct trie trie;
    VEC(struct group) nodes;
    struct error *err;
};

static bool goes_on(const struct nesting *n, size_t bucket)
{
    return progress_step(n->answer->catalog->progress, "grouping", bucket,
                         n->answer->profile->buckets.len, n->err);
}

static uint32_t child_of(struct nesting *n, uint32_t parent, uint32_t id, bool is_member)
{
    uint32_t child = trie_child(&n->trie, parent, id);

    if (child == n->nodes.len) {
        struct group group = {.entry.id = id,
                              .parent = parent,
                              .serial = child,
                              .depth = n->nodes.at[parent].depth + 1,
                              .is_member = is_member};

        vec_push(&n->nodes, group);
    }
    return child;
}

/* java.util.zip is inside java.util, which is inside java. A module's name has no levels. */
static uint32_t package_node(struct nesting *n, const struct item *package)
{
    enum { DEEPEST = 16 };
    const struct profile *p = n->answer->profile;
    struct span name = span_of(package->name);
    uint32_t node = TRIE_ROOT;
    const char *separators = strchr(name.at, '/') ? "/" : ".";

    if (strchr("([@", name.at[0]) ||
        span_is(name, profile_module_name(p, profile_frame_module(p, package->frame))))
        separators = "";
    for (size_t end = 0, depth = 1; end < name.len; depth++) {
        end = depth == DEEPEST ? name.len : end + 1 + strcspn(name.at + end + 1, separators);
        node = child_of(
            n, node,
            frame_names_add(n->groups->names, span_head(name, end), NO_MODULE, package->frame),
            false);
    }
    return node;
}

/* Where an item's weight last went. Nearly always it goes there again. */
struct destination {
    uint32_t category, node;
};

static uint32_t node_for(struct nesting *n, uint32_t item, uint32_t category, bool members)
{
    if (n->groups->of_packages)
        return package_node(n, answer_item(n->answer, item));
    uint32_t node = child_of(n, TRIE_ROOT, category, false);
    return members ? child_of(n, node, item, true) : node;
}

static bool add_buckets(struct nesting *n, bool members)
{
    const struct answer *answer = n->answer;
    const struct selection *selection = answer->selection;
    struct destination *latest = NEW_ARRAY(struct destination, answer->tree->names->items.len);
    bool ok = true;

    for (int s = 0; ok && s < selection->side_count; s++) {
        for (size_t i = 0; i < answer->profile->buckets.len && (ok = goes_on(n, i)); i++) {
            int64_t weight = selection_weight(&selection->sides[s], i, FOR_SELF);

            if (weight == 0)
                continue;
            uint32_t item = answer->tree->item_of[i];
            uint32_t category = n->groups->of_packages ? 0 : answer_bucket_category(answer, i);
            if (latest[item].node == TRIE_ROOT || latest[item].category != category)
                latest[item] = (struct destination){category, node_for(n, item, category, members)};

            struct group *group = &n->nodes.at[latest[item].node];
            group->entry.self[s] += weight;
            group->entry.blocked += s == SIDE_CURRENT && selection->blocked[i] ? weight : 0;
            if (n->groups->of_bucket)
                n->groups->of_bucket[i] = group->serial;
        }
    }
    free(latest);
    return ok;
}

/* ---- Callers ---- */

struct caller_finder {
    struct nesting *nesting;
    uint32_t *caller_of; /* by node of the call tree */
    struct idmap chains; /* by caller's row, and its node */
    i64_vec weights;     /* of those */
    /* Buckets lie by stack, so the next one most often has the same caller: */
    uint32_t category_node, caller, row, chain;
};

/* Callers have keys of their own, apart from the functions beside them. */
static uint32_t caller_row(struct nesting *n, uint32_t category_node, uint32_t item)
{
    uint32_t row = child_of(n, category_node, ~item - 1, true);

    n->nodes.at[row].entry.id = item;
    n->nodes.at[row].is_caller = true;
    return row;
}

static uint32_t caller_item(const struct caller_finder *f, uint32_t node)
{
    const struct answer *answer = f->nesting->answer;
    const struct calltree *tree = answer->tree;
    uint32_t module = answer_item(answer, tree->item[node])->module;

    if (f->caller_of[node] != ROOT_NODE)
        return tree->item[f->caller_of[node]];
    for (; tree->parent[node] != ROOT_NODE; node = tree->parent[node])
        if (answer_item(answer, tree->item[tree->parent[node]])->module != module)
            return ITEM_NO_MAIN_FRAME;
    return calltree_start(tree, node);
}

static void add_caller(struct caller_finder *f, uint32_t category_node, size_t bucket)
{
    struct nesting *n = f->nesting;
    const struct selection *selection = n->answer->selection;
    uint32_t node = n->answer->tree->node_of[bucket];

    for (int s = 0; s < selection->side_count; s++) {
        int64_t weight = selection_weight(&selection->sides[s], bucket, FOR_CHAIN);
        int64_t missing = selection_weight(&selection->sides[s], bucket, FOR_SELF) - weight;
        int64_t waits = s == SIDE_CURRENT && selection->blocked[bucket];

        if (missing) {
            uint32_t row = caller_row(n, category_node, ITEM_NOT_RECORDED);

            n->nodes.at[row].entry.self[s] += missing;
            n->nodes.at[row].entry.blocked += missing * waits;
        }
        if (weight == 0)
            continue;
        if (f->category_node != category_node || f->caller != f->caller_of[node] ||
            f->caller == ROOT_NODE) {
            f->category_node = category_node;
            f->caller = f->caller_of[node];
            f->row = caller_row(n, category_node, caller_item(f, node));

            uint32_t *chain = idmap_slot(&f->chains, idmap_pair(f->row, f->caller));
            if (*chain == NO_ID) {
                *chain = (uint32_t)f->weights.len;
                vec_push(&f->weights, 0);
            }
            f->chain = *chain;
        }

        struct group *caller = &n->nodes.at[f->row];
        caller->entry.self[s] += weight;
        caller->entry.blocked += weight * waits;
        if (n->groups->caller_of_bucket)
            n->groups->caller_of_bucket[bucket] = caller->serial;
        if (s == SIDE_CURRENT && (f->weights.at[f->chain] += weight) > caller->chain_weight) {
            caller->chain = f->caller_of[node];
            caller->chain_weight = f->weights.at[f->chain];
        }
    }
}

static bool add_callers(struct nesting *n)
{
    const struct answer *answer = n->answer;
    uint32_t *node_of = NEW_ARRAY(uint32_t, n->groups->names->items.len); /* of each library */
    struct caller_finder f = {.nesting = n};
    bool ok = true;

    for (uint32_t i = 1; i < n->nodes.len; i++) {
        uint32_t id = n->nodes.at[i].entry.id;
        uint32_t module =
            n->nodes.at[i].is_member ? NO_MODULE : classify_category_module(answer->catalog, id);

        if (module == NO_MODULE || answer->profile->modules.at[module].is_main)
            continue;
        node_of[id] = i;
        if (!f.caller_of)
            f.caller_of =
                module_callers_by_node(answer, profile_has_main(answer->profile) &&
                                                   answer->query.callers != CALLERS_DIRECT);
    }
    for (size_t i = 0; f.caller_of && i < answer->profile->buckets.len && (ok = goes_on(n, i)); i++)
        if (node_of[answer_bucket_category(answer, i)])
            add_caller(&f, node_of[answer_bucket_category(answer, i)], i);
    idmap_free(&f.chains);
    vec_free(&f.weights);
    free(f.caller_of);
    free(node_of);
    return ok;
}

/* ---- Order ---- */

/* Also counts each node's descendants, in `end`. */
static void sum_up(struct nesting *n)
{
    for (size_t i = n->nodes.len - 1; i > 0; i--) {
        struct group *node = &n->nodes.at[i], *parent = &n->nodes.at[node->parent];

        for (int s = 0; s < SIDE_COUNT && !node->is_caller; s++)
            parent->entry.self[s] += node->entry.self[s];
        parent->entry.blocked += node->is_caller ? 0 : node->entry.blocked;
        parent->end += node->end + 1;
        entry_scale_base(&node->entry, n->answer, FOR_SELF);
    }
}

/* Parents before children, and siblings in the query's order. */
static struct keyed *sorted_nodes(const struct nesting *n, size_t count)
{
    const struct answer *answer = n->answer;
    enum sort_order order = entry_self_order(answer);
    struct keyed *keys = NEW_ARRAY(struct keyed, count);

    frame_names_order(n->groups->names, answer->profile);
    for (uint32_t i = 0; i < count; i++) {
        const struct group *node = &n->nodes.at[i + 1];
        struct frame_names *names = node->is_member ? answer->tree->names : n->groups->names;

        frame_names_order(names, answer->profile);
        keys[i] = (struct keyed){names->rank[node->entry.id], i + 1};
    }
    sort_keyed(keys, count);
    for (size_t i = 0; i < count; i++)
        keys[i].key = entry_sort_key(answer, &n->nodes.at[keys[i].id].entry, order);
    sort_keyed(keys, count);
    for (size_t i = 0; i < count; i++)
        keys[i].key = (uint64_t)n->nodes.at[keys[i].id].depth;
    sort_keyed(keys, count);
    return keys;
}

static void lay_out(struct nesting *n)
{
    size_t count = n->nodes.len - 1;
    struct keyed *order = sorted_nodes(n, count);
    uint32_t *row_of = mem_ids(n->nodes.len), *next_child = NEW_ARRAY(uint32_t, n->nodes.len);

    vec_resize(&n->groups->rows, count);
    for (size_t i = 0; i < count; i++) {
        struct group group = n->nodes.at[order[i].id];
        uint32_t row = row_of[order[i].id] = next_child[group.parent];

        next_child[group.parent] += group.end + 1;
        next_child[order[i].id] = row + 1;
        group.end += row + 1;
        group.parent = row_of[group.parent];
        n->groups->rows.at[row] = group;
    }
    free(next_child);
    free(row_of);
    free(order);
}

bool groups_build(const struct answer *answer, bool members, struct groups *groups,
                  struct error *err)
{
    struct nesting n = {.answer = answer, .groups = groups, .err = err};

    groups_free(groups);
    if (!catalog_names(answer->catalog, BY_CATEGORY, false, err))
        return false;
    groups->of_packages = answer->query.by == BY_PACKAGE;
    groups->names =
        groups->of_packages ? frame_names_new(answer->profile) : answer->catalog->categories;
    if (members && answer_compares(answer)) {
        groups->of_bucket = NEW_ARRAY(uint32_t, answer->profile->buckets.len);
        groups->caller_of_bucket = NEW_ARRAY(uint32_t, answer->profile->buckets.len);
    }
    trie_init(&n.trie);
    vec_push(&n.nodes, (struct group){.depth = -1});

    bool has_callers = members && answer->selection->has_chains && answer->query.by <= BY_LINE &&
                       answer->query.callers != CALLERS_NONE;
    bool ok = add_buckets(&n, members) && (!has_callers || add_callers(&n));
    if (ok) {
        sum_up(&n);
        lay_out(&n);
    }
    trie_free(&n.trie);
    vec_free(&n.nodes);
    return ok;
}

void groups_free(struct groups *groups)
{
    vec_free(&groups->rows);
    free(groups->of_bucket);
    free(groups->caller_of_bucket);
    if (groups->of_packages)
        frame_names_free(groups->names);
    *groups = (struct groups){0};
}
