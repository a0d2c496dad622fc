/* Counts a comparison's running samples by run, so that any row can be added up quickly. */
#include "analysis/noise_counts.h"

#include "analysis/counter.h"

static const char NO_COUNTS[] = "the weights are not counts of samples";

enum { MOST_RUNS = 100 }; /* of a side. Further captures join them in turn */

static uint32_t cell_count(const struct noise *n)
{
    return n->first_cell[n->tree->count];
}

/* What a side's cells are made from. */
struct census {
    const struct selection_side *side;
    const int64_t *counts; /* by bucket */
    const int64_t *ever;   /* the same whatever the range, which may cut a sample's weight */
    uint32_t *run_of;      /* by capture */
    uint32_t runs;
};

static bool is_selected(const struct selection_side *side, size_t bucket)
{
    return side->uses[bucket] & INCLUDED && side->weight[bucket];
}

static uint32_t capture_of(const struct profile *p, size_t bucket)
{
    return p->threads.at[p->buckets.at[bucket].thread].capture;
}

/* Numbers the captures, and counts each node's cells. Returns the count of all samples. */
static double take_census(struct noise *n, const struct answer *answer, enum side s,
                          struct census *c)
{
    const struct profile *p = answer->profile;
    const uint8_t *blocked = answer->selection->blocked;
    int64_t weight = 0, self = 0, all = 0;
    uint32_t captures = 0;

    c->run_of = mem_ids(p->captures.len);
    for (size_t i = 0; i < p->buckets.len; i++) {
        if (!is_selected(c->side, i))
            continue;
        n->first_cell[n->tree->node_of[i] + 2]++;
        n->has_waits |= blocked[i];
        if (blocked[i] || !c->ever[i])
            continue;
        weight += selection_weight(c->side, i, FOR_SELF);
        self += c->side->uses[i] & FOR_SELF ? c->counts[i] : 0;
        all += c->counts[i];
        if (c->counts[i] && c->run_of[capture_of(p, i)] == NO_ID)
            c->run_of[capture_of(p, i)] = captures++ % MOST_RUNS;
    }
    c->runs = MIN(captures, MOST_RUNS);
    n->weight[s] = self ? (double)weight / (double)self : 0;
    return (double)all;
}

/* Without several on each side, a side is one run. */
static void settle_runs(struct noise *n, const struct census sides[SIDE_COUNT])
{
    n->by_runs = sides[SIDE_CURRENT].runs > 1 && sides[SIDE_BASE].runs > 1;
    for (enum side s = 0; s < SIDE_COUNT; s++)
        n->first_run[s + 1] = n->first_run[s] + (n->by_runs ? sides[s].runs : 1);
    n->width = run_count(n) + 1;
    while (1U << n->shift < 2 * n->width)
        n->shift++;
}

static void place_cells(struct noise *n, const struct answer *answer, enum side s,
                        const struct census *c)
{
    const struct profile *p = answer->profile;

    for (uint32_t i = 0; i < p->buckets.len; i++) {
        if (!is_selected(c->side, i))
            continue;
        struct cell cell = {i, (uint32_t)c->counts[i], (uint16_t)n->first_run[s], c->side->uses[i]};

        if (answer->selection->blocked[i] || !c->ever[i])
            cell = (struct cell){i, 1, (uint16_t)run_count(n), cell.uses};
        else if (n->by_runs && cell.count)
            cell.run += (uint16_t)c->run_of[capture_of(p, i)];
        n->cells[n->first_cell[n->tree->node_of[i] + 1]++] = cell;
    }
}

/* Returns the obstacle, if there is one. */
static const char *make_cells(struct noise *n, const struct answer *answer,
                              const struct counter *counter)
{
    const struct selection_side *sides = answer->selection->sides;
    int64_t *ever = counter_by_bucket(counter, (struct time_range){0}), *in_range[SIDE_COUNT];
    struct census census[SIDE_COUNT];
    double samples = 0;

    n->first_cell = NEW_ARRAY(uint32_t, n->tree->count + 2);
    for (enum side s = 0; s < SIDE_COUNT; s++) {
        in_range[s] = sides[s].range.is_set ? counter_by_bucket(counter, sides[s].range) : NULL;
        census[s] = (struct census){&sides[s], in_range[s] ? in_range[s] : ever, ever, NULL, 0};
        samples += take_census(n, answer, s, &census[s]);
    }
    const char *obstacle = n->weight[SIDE_CURRENT] == 0 || n->weight[SIDE_BASE] == 0
                               ? "a side has no running samples"
                           : samples > UINT32_MAX ? NO_COUNTS
                                                  : NULL;
    settle_runs(n, census);
    for (uint32_t node = 0; node < n->tree->count; node++)
        n->first_cell[node + 2] += n->first_cell[node + 1];
    n->cells = mem_resize(NULL, n->first_cell[n->tree->count + 1], sizeof *n->cells);
    for (enum side s = 0; s < SIDE_COUNT; s++) {
        place_cells(n, answer, s, &census[s]);
        free(census[s].run_of);
        free(in_range[s]);
    }
    free(ever);
    return obstacle;
}

static inline void add_cells(const struct noise *n, size_t first, size_t end, enum bucket_use use,
                             uint32_t *row)
{
    for (const struct cell *cell = n->cells + first; cell < n->cells + end; cell++)
        row[cell->run] += cell->uses & use ? cell->count : 0;
}

static inline void add_nodes(const struct noise *n, uint32_t first_node, uint32_t end_node,
                             enum bucket_use use, uint32_t *row)
{
    size_t first = n->first_cell[first_node], end = n->first_cell[end_node];
    size_t from = (first >> n->shift) + 1, to = end >> n->shift;

    if (use == FOR_CHAIN && from < to) {
        add_cells(n, first, from << n->shift, use, row);
        for (size_t run = 0; run < n->width; run++)
            row[run] += n->before[to * n->width + run] - n->before[from * n->width + run];
        first = to << n->shift;
    }
    add_cells(n, first, end, use, row);
}

uint32_t *noise_tabulate(const struct noise *n, const uint32_t *row_of_bucket, size_t count,
                         enum bucket_use use)
{
    uint32_t *table = NEW_ARRAY(uint32_t, count * n->width);

    for (size_t i = 0, end = n->obstacle ? 0 : cell_count(n); i < end; i++) {
        size_t row = row_of_bucket[n->cells[i].bucket];

        if (row < count)
            add_cells(n, i, i + 1, use, table + row * n->width);
    }
    return table;
}

static void free_sums(struct noise *n)
{
    for (int chains = 0; chains < 2; chains++) {
        free(n->whole[chains]);
        free(n->of_items[chains]);
    }
    free(n->before);
}

static void sum_cells(struct noise *n)
{
    enum { AHEAD = 16 };
    const struct calltree *tree = n->tree;
    size_t cells = cell_count(n), steps = (cells >> n->shift) + 1;

    free_sums(n);
    n->whole[0] = NEW_ARRAY(uint32_t, n->width);
    n->whole[1] = NEW_ARRAY(uint32_t, n->width);
    n->before = mem_resize(NULL, steps * n->width, sizeof *n->before);
    for (size_t step = 0; step < steps; step++) {
        size_t first = step << n->shift, end = MIN((step + 1) << n->shift, cells);

        memcpy(n->before + step * n->width, n->whole[1], n->width * sizeof *n->before);
        add_cells(n, first, end, FOR_SELF, n->whole[0]);
        add_cells(n, first, end, FOR_CHAIN, n->whole[1]);
    }
    n->of_items[0] = noise_tabulate(n, tree->item_of, tree->names->items.len, FOR_SELF);
    n->of_items[1] = NEW_ARRAY(uint32_t, tree->names->items.len * n->width);
    for (uint32_t node = 1; node < tree->count; node++) {
        uint32_t *coming =
            n->of_items[1] + tree->item[MIN(node + AHEAD, tree->count - 1)] * n->width;

        __builtin_prefetch(coming);
        __builtin_prefetch(coming + n->width - 1);
        if (!tree->recurs[node])
            add_nodes(n, node, tree->end[node], FOR_CHAIN,
                      n->of_items[1] + tree->item[node] * n->width);
    }
}

void noise_add(struct noise *n, uint32_t first, uint32_t end, enum bucket_use use)
{
    if (!n->obstacle)
        add_nodes(n, first, end, use, n->row);
}

void noise_add_row(struct noise *n, const uint32_t *table, size_t row)
{
    for (size_t run = 0; !n->obstacle && run < n->width; run++)
        n->row[run] += table[row * n->width + run];
}

void noise_leave_out(struct noise *n, uint32_t item, enum bucket_use use)
{
    const struct calltree *tree = n->tree;

    if (n->obstacle)
        return;
    for (uint32_t i = 0; use == FOR_SELF && i < cell_count(n); i++)
        if (tree->item_of[n->cells[i].bucket] == item)
            n->cells[i].count = 0;
    for (uint32_t node = 1; use == FOR_CHAIN && node < tree->count; node++)
        if (tree->item[node] == item && !tree->recurs[node])
            for (uint32_t i = n->first_cell[node]; i < n->first_cell[tree->end[node]]; i++)
                n->cells[i].count = 0;
    sum_cells(n);
}

const char *noise_count(struct noise *n, const struct answer *answer)
{
    struct counter counter = counter_of(answer->profile, answer->selection->metric);
    const char *obstacle =
        counter_can_count(&counter) ? make_cells(n, answer, &counter) : NO_COUNTS;

    if (obstacle)
        return obstacle;
    n->row = NEW_ARRAY(uint32_t, n->width);
    sum_cells(n);
    return NULL;
}

void noise_free(struct noise *n)
{
    if (!n)
        return;
    free_sums(n);
    free(n->cells);
    free(n->first_cell);
    free(n->row);
    free(n);
}
