/* The weight in each cell of a grid of time, and in a range. */
#include "analysis/timeline.h"
#include "base/pool.h"

static int64_t divide_down(int128 value, int64_t divisor)
{
    return (int64_t)(value / divisor - (value % divisor < 0));
}

int64_t grid_cell_at(struct time_grid grid, int64_t time)
{
    return divide_down((int128)time * grid.rows, grid.period);
}

int64_t grid_cell_start(struct time_grid grid, int64_t cell)
{
    return -divide_down(-(int128)cell * grid.period, grid.rows);
}

/* The cells being weighed. Long samples add to `steps`, each of which holds for all later cells. */
struct strip {
    const struct answer *answer;
    struct time_grid grid;
    int64_t first;
    size_t count;
    struct time_range window;
    const uint8_t *holding;
    uint8_t *taken; /* by bucket */
    size_t first_sample;
    int64_t *weights, *steps;
};

static int64_t weight_in_cells(const struct strip *s, size_t sample, int64_t from, int64_t to)
{
    struct time_range part = {true, grid_cell_start(s->grid, from), grid_cell_start(s->grid, to)};

    return sample_weight_in(s->answer->profile, s->answer->selection->metric, sample,
                            range_clip(part, s->window));
}

/* The cells between a long sample's ends get even shares, so that its length costs nothing. */
static void spread(struct strip *s, size_t sample, int64_t from, int64_t to)
{
    enum { MOST_EXACT = 64 };

    if (to - from > MOST_EXACT) {
        int64_t inner = to - from - 2, weight = weight_in_cells(s, sample, from + 1, to - 1);
        int64_t share = weight / inner, left = weight % inner, unit = left < 0 ? -1 : 1;
        int64_t *steps = s->steps + (from + 1 - s->first);

        steps[0] += share + unit;
        steps[llabs(left)] -= unit;
        steps[inner] -= share;
        s->weights[from - s->first] += weight_in_cells(s, sample, from, from + 1);
        from = to - 1;
    }
    for (; from < to; from++)
        s->weights[from - s->first] += weight_in_cells(s, sample, from, from + 1);
}

/* Samples that lie in one cell each, which is most of the work wherever there are many. */
static void weigh_instants(const void *context, struct stripe stripe, int64_t *weights)
{
    const struct strip s = *(const struct strip *)context;
    const struct profile *p = s.answer->profile;
    const struct metric metric = *s.answer->selection->metric;
    const uint32_t *buckets = p->samples.bucket.at;

    for (size_t sample = s.first_sample + stripe.from, last = s.first_sample + stripe.to;
         sample < last;) {
        int64_t cell = grid_cell_at(s.grid, p->samples.start.at[sample]), sum = 0;

        for (size_t stop = MIN(samples_from(p, grid_cell_start(s.grid, cell + 1)), last);
             sample < stop; sample++)
            sum += sample_weight(&metric, sample) * s.taken[buckets[sample]];
        weights[cell - s.first] += sum;
    }
}

static void weigh_slices(const void *context, struct stripe stripe, int64_t *weights)
{
    struct strip s = *(const struct strip *)context;
    const struct profile *p = s.answer->profile;
    struct time_range window = s.window;
    int64_t cell = s.first, cell_end = grid_cell_start(s.grid, cell + 1);

    s.weights = weights;
    s.steps = NEW_ARRAY(int64_t, s.count);
    for (size_t sample = s.first_sample + stripe.from; sample < s.first_sample + stripe.to;
         sample++) {
        if (!s.taken[p->samples.bucket.at[sample]])
            continue;
        int64_t start = p->samples.start.at[sample], stop = start + sample_duration(p, sample);
        if (start >= cell_end) { /* samples are in order, so this is rare */
            cell = grid_cell_at(s.grid, start);
            cell_end = grid_cell_start(s.grid, cell + 1);
        }
        if (start >= window.from && stop <= MIN(cell_end, window.to))
            weights[cell - s.first] += sample_weight(s.answer->selection->metric, sample);
        else if (MAX(start, window.from) < MIN(stop, window.to))
            spread(&s, sample, grid_cell_at(s.grid, MAX(start, window.from)),
                   grid_cell_at(s.grid, MIN(stop, window.to) - 1) + 1);
    }
    for (int64_t i = 0, level = 0; i < (int64_t)s.count; i++) {
        level += s.steps[i];
        weights[i] += level;
    }
    free(s.steps);
}

static void mark_taken(void *context, struct stripe stripe)
{
    const struct strip s = *(const struct strip *)context;
    const struct selection_side side = s.answer->selection->sides[SIDE_CURRENT];

    for (size_t i = stripe.from; i < stripe.to; i++)
        s.taken[i] = selection_counts(&side, i, FOR_SELF) & (!s.holding || s.holding[i]);
}

int64_t *grid_weigh(const struct answer *answer, struct time_grid grid, int64_t first, size_t count,
                    const uint8_t *holding)
{
    const struct profile *p = answer->profile;
    struct time_range window = {true, grid_cell_start(grid, first),
                                grid_cell_start(grid, first + (int64_t)count)};
    struct strip s = {.answer = answer,
                      .grid = grid,
                      .first = first,
                      .count = count,
                      .window = range_clip(window, answer->selection->sides[SIDE_CURRENT].range),
                      .holding = holding,
                      .taken = mem_resize(NULL, p->buckets.len, 1)};
    bool has_slices = answer->selection->metric->is_spread && p->samples.duration.len;
    size_t end;

    pool_stripes(p->buckets.len, mark_taken, &s);
    (has_slices ? samples_in_range : samples_starting_in)(p, s.window, &s.first_sample, &end);

    int64_t *weights = pool_sums(end - MIN(s.first_sample, end), count,
                                 has_slices ? weigh_slices : weigh_instants, &s);
    free(s.taken);
    return weights;
}

struct heat_search {
    const struct answer *answer;
    struct time_range range;
    uint32_t group;
    size_t first_sample;
};

static void add_by_item(const void *context, struct stripe stripe, int64_t *sums)
{
    enum { AHEAD = 16 };
    const struct heat_search *h = context;
    const struct answer *answer = h->answer;
    const struct selection_side *side = &answer->selection->sides[SIDE_CURRENT];
    const uint32_t *buckets = answer->profile->samples.bucket.at + h->first_sample;

    for (size_t i = stripe.from; i < stripe.to; i++) {
        __builtin_prefetch(&answer->tree->item_of[buckets[MIN(i + AHEAD, stripe.to - 1)]]);
        if (selection_counts(side, buckets[i], FOR_SELF) &&
            (h->group == NO_ID || answer->threads->of_bucket[buckets[i]] == h->group))
            sums[answer->tree->item_of[buckets[i]]] += sample_weight_in(
                answer->profile, answer->selection->metric, h->first_sample + i, h->range);
    }
}

int64_t timeline_hottest(const struct answer *answer, struct time_range range, uint32_t group,
                         entry_vec *rows)
{
    struct heat_search search = {.answer = answer, .range = range, .group = group};
    size_t end, count = answer->tree->names->items.len;
    int64_t sum = 0;

    samples_in_range(answer->profile, range, &search.first_sample, &end);

    int64_t *sums = pool_sums(end - MIN(search.first_sample, end), count, add_by_item, &search);
    rows->len = 0;
    for (uint32_t item = 0; item < count; sum += sums[item++])
        if (sums[item])
            vec_push(rows, (struct entry){.id = item, .self[SIDE_CURRENT] = sums[item]});
    free(sums);
    entries_sort(answer, answer->tree->names, rows->at, rows->len, sizeof *rows->at, SORT_SELF);
    return sum;
}
