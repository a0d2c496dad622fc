#include "engine/edges.h"

/* An item. */
struct vertex {
    uint32_t node; /* on the first level */
    /* What the files state of the functions in it: */
    int64_t stated;
    uint64_t function; /* one of those, or 0 */
    bool is_several;
    bool is_partial; /* a filter drops some of its cost, or of what it leads to */
    /* For finding cycles: */
    uint32_t next, entered, low; /* the edge to follow; numbers of visits, which start at 1 */
    uint32_t cycle;              /* the `entered` of its first member, once it is settled */
};

struct graph {
    const struct profile *profile;
    const struct calltree *tree;
    struct selection_side *side;
    struct vertex *vertices;
    int64_t *nested; /* by node: the part of an edge that runs between two inner activations */
    bool states_totals, has_bounds_only;
};

bool edges_fit(const struct profile *p, const struct calltree *tree)
{
    uint32_t *item_of = mem_ids(p->functions.len);
    bool fits = !tree->whole;

    for (size_t i = 0; fits && i < p->frames.len; i++) {
        uint32_t *item = &item_of[p->frames.at[i].function];

        fits = *item == NO_ID || *item == tree->names->of_frame[i];
        *item = tree->names->of_frame[i];
    }
    free(item_of);
    return fits;
}

void edges_assign_uses(const struct profile *p, uint8_t *uses)
{
    uint8_t *counts = NEW_ARRAY(uint8_t, p->threads.len);

    for (size_t i = 0; i < p->buckets.len; i++)
        counts[p->buckets.at[i].thread] |= !bucket_is_edge(&p->buckets.at[i]) && uses[i];
    for (size_t i = 0; i < p->buckets.len; i++)
        if (bucket_is_edge(&p->buckets.at[i]))
            uses[i] = counts[p->buckets.at[i].thread] ? FOR_EDGE | INCLUDED : 0;
    free(counts);
}

/* ---- What the files say ---- */

static const struct function *function_at(const struct profile *p, uint32_t stack)
{
    return &p->functions.at[p->frames.at[profile_leaf_frame(p, stack)].function];
}

static void add_stated(struct vertex *v, const struct function *f, int64_t total)
{
    uint64_t function =
        hash_mix(idmap_pair(f->module, function_plain_name(f)), hash_mix(f->file, f->start));

    v->is_several |= v->function && v->function != function;
    v->function = function;
    v->stated += total;
}

static void add_buckets(struct graph *g, bool counts_calls)
{
    const struct profile *p = g->profile;
    const struct calltree *tree = g->tree;
    struct selection_side *side = g->side;
    uint8_t *counts = NEW_ARRAY(uint8_t, p->threads.len);
    bool has_inner = false;

    for (size_t i = 0; i < p->functions.len; i++)
        has_inner |= p->functions.at[i].is_inner;
    for (size_t i = 0; i < p->buckets.len; i++) {
        const struct bucket *bucket = &p->buckets.at[i];
        uint32_t node = tree->node_of[i], caller = p->stacks.nodes.at[bucket->stack].parent;

        counts[bucket->thread] |= side->uses[i];
        if (!(side->uses[i] & FOR_EDGE))
            continue;
        if (caller == EMPTY_STACK) {
            add_stated(&g->vertices[tree->item[node]], function_at(p, bucket->stack),
                       side->weight[i]);
        } else if (tree->parent[node] != ROOT_NODE) {
            side->total[node] += side->weight[i];
            if (has_inner && function_at(p, caller)->is_inner &&
                function_at(p, bucket->stack)->is_inner)
                g->nested[node] += side->weight[i];
        } else if (counts_calls) { /* one part of an item calls another */
            side->total[node] = side->leaf[node] -= side->weight[i];
        }
    }
    for (size_t i = 0; i < p->buckets.len; i++)
        if (counts[p->buckets.at[i].thread] && side->weight[i] && !(side->uses[i] & INCLUDED))
            g->vertices[tree->item_of[i]].is_partial = true;
    for (size_t i = 0; i < p->threads.len; i++) {
        const struct capture *capture = &p->captures.at[p->threads.at[i].capture];

        g->states_totals &= !counts[i] || capture->states_totals;
        g->has_bounds_only |= counts[i] && capture->edges_are_bounds;
    }
    free(counts);
}

/* ---- Totals ---- */

#define EACH_EDGE(edge, g, v)                                                                      \
    for (uint32_t edge = (v)->node + 1; edge < (g)->tree->end[(v)->node]; edge++)

static struct vertex *callee_of(const struct graph *g, uint32_t edge)
{
    return &g->vertices[g->tree->item[edge]];
}

static bool is_stated(const struct graph *g, const struct vertex *v)
{
    return g->states_totals && v->function && !v->is_several && !v->is_partial;
}

static void lower(struct graph *g, uint32_t node, int64_t bound)
{
    g->side->total[node] = MIN(g->side->total[node], MAX(bound, 0));
    g->side->is_bound[node] = g->side->total[node] > g->side->leaf[node];
}

/*
 * The cost of a cycle: its members' self, and the edges that leave it, whose callees are settled.
 */
static int64_t weigh_cycle(struct graph *g, const uint32_t *items, size_t count)
{
    int64_t *total = g->side->total, cost = 0;
    bool is_partial = false;

    for (size_t i = 0; i < count; i++) {
        struct vertex *v = &g->vertices[items[i]];

        is_partial |= v->is_partial;
        cost += total[v->node];
        EACH_EDGE(edge, g, v)
        {
            const struct vertex *callee = callee_of(g, edge);

            if (!total[edge] || callee->cycle == v->cycle)
                continue;
            if (callee->is_partial)
                lower(g, edge, total[callee->node]);
            is_partial |= callee->is_partial;
            cost += total[edge];
        }
    }
    for (size_t i = 0; i < count; i++)
        g->vertices[items[i]].is_partial = is_partial;
    return cost;
}

static void settle_edges(struct graph *g, const struct vertex *v)
{
    int64_t *total = g->side->total;

    EACH_EDGE(edge, g, v)
    {
        const struct vertex *callee = callee_of(g, edge);
        int64_t least = MIN(total[v->node], total[callee->node]);
        bool is_sure = is_stated(g, v) && is_stated(g, callee);

        total[edge] -= is_sure ? g->nested[edge] : 0;
        if (g->has_bounds_only || (callee->cycle == v->cycle && (!is_sure || total[edge] > least)))
            lower(g, edge, least);
    }
}

/* Of items that all lead to each other; or of a single one. */
static void settle(struct graph *g, const uint32_t *items, size_t count)
{
    int64_t *total = g->side->total, cost = weigh_cycle(g, items, count);

    for (size_t i = 0; i < count; i++) {
        const struct vertex *v = &g->vertices[items[i]];

        EACH_EDGE(edge, g, v)
        total[v->node] += callee_of(g, edge) == v ? 0 : total[edge];
        if (is_stated(g, v))
            total[v->node] = v->stated;
        else if (count > 1 || v->is_partial || g->has_bounds_only)
            lower(g, v->node,
                  MIN(MIN(cost, g->side->self_whole),
                      g->states_totals && v->function ? v->stated : cost));
    }
    for (size_t i = 0; i < count; i++)
        settle_edges(g, &g->vertices[items[i]]);
}

/* Tarjan's search, which finds each cycle after all that it calls. */
static void settle_from(struct graph *g, uint32_t start, uint32_t *visits)
{
    id_vec path = {0}, open = {0};

    for (vec_push(&path, start); path.len;) {
        uint32_t item = vec_last(&path);
        struct vertex *v = &g->vertices[item];

        if (!v->entered) {
            v->entered = v->low = ++*visits;
            v->next = v->node + 1;
            vec_push(&open, item);
        }
        if (v->next < g->tree->end[v->node]) {
            const struct vertex *callee = callee_of(g, v->next);

            if (g->side->total[v->next] && !callee->entered)
                vec_push(&path, g->tree->item[v->next]);
            else if (g->side->total[v->next++] && !callee->cycle)
                v->low = MIN(v->low, callee->low);
            continue;
        }
        path.len--;
        for (size_t end = open.len; v->low == v->entered && !v->cycle;) {
            g->vertices[open.at[--open.len]].cycle = v->entered;
            if (v->cycle)
                settle(g, open.at + open.len, end - open.len);
        }
    }
    vec_free(&path);
    vec_free(&open);
}

/* Where the files state every total, the cycles need not be known. False if they do not. */
static bool settle_as_stated(struct graph *g)
{
    size_t count = g->tree->names->items.len;

    for (const struct vertex *v = g->vertices; v < g->vertices + count; v++)
        if (v->node && !is_stated(g, v))
            return false;
    for (const struct vertex *v = g->vertices; v < g->vertices + count; v++)
        if (v->node)
            g->side->total[v->node] = v->stated;
    for (const struct vertex *v = g->vertices; v < g->vertices + count; v++)
        if (v->node)
            settle_edges(g, v);
    return true;
}

void edges_weigh(const struct profile *profile, const struct calltree *tree,
                 const struct metric *metric, struct selection_side *side)
{
    struct graph g = {.profile = profile,
                      .tree = tree,
                      .side = side,
                      .vertices = NEW_ARRAY(struct vertex, tree->names->items.len),
                      .nested = NEW_ARRAY(int64_t, tree->count),
                      .states_totals = true};
    uint32_t visits = 0;

    side->is_bound = NEW_ARRAY(uint8_t, tree->count);
    for (uint32_t node = 1; node < tree->count; node = tree->end[node])
        g.vertices[tree->item[node]].node = node;
    add_buckets(&g, metric_counts_calls(metric));

    bool is_done = metric_counts_calls(metric) || settle_as_stated(&g);
    for (uint32_t node = 1; !is_done && node < tree->count; node = tree->end[node])
        if (!g.vertices[tree->item[node]].entered)
            settle_from(&g, tree->item[node], &visits);
    free(g.vertices);
    free(g.nested);
}

/* A way out of the items can lead back only if there is a way in. */
int64_t edges_sum(const struct calltree *tree, const struct selection_side *side,
                  const uint8_t *items, bool *is_bound)
{
    int64_t totals = 0, own = 0, leaving = 0;
    bool is_entered = false;
    size_t count = 0;

    *is_bound = false;
    for (uint32_t node = 1; node < tree->count; node = tree->end[node]) {
        bool is_inside = items[tree->item[node]];

        count += is_inside;
        totals += is_inside ? side->total[node] : 0;
        own += is_inside ? side->leaf[node] : 0;
        *is_bound |= is_inside && side->is_bound[node];
        for (uint32_t edge = node + 1; edge < tree->end[node]; edge++) {
            is_entered |= !is_inside && items[tree->item[edge]] && side->total[edge];
            leaving += is_inside && !items[tree->item[edge]] ? side->total[edge] : 0;
        }
    }
    if (count == 1)
        return totals;
    *is_bound = leaving && (*is_bound || is_entered);
    return MIN(MIN(totals, own + leaving), side->self_whole);
}
