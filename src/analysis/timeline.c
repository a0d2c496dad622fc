#include "analysis/timeline.h"

#include "analysis/opening.h"
#include "analysis/threads.h"
#include "base/pool.h"
#include "base/sort.h"
#include "engine/match.h"

enum { SECOND = 1000000000 };

enum time_layout time_layout_of(const struct query *query, const struct profile *profile)
{
    int64_t start, end;

    if (query->time_layout != TIME_AUTO)
        return query->time_layout;
    return query->split.len || opening_count_frames(profile) > 1 ||
                   (profile_times(profile, &start, &end) && end - start < 2 * SECOND)
               ? TIME_LANES
               : TIME_HEAT;
}

bool timeline_need_times(const struct profile *profile, struct error *err)
{
    int64_t start, end;

    return profile_times(profile, &start, &end) ||
           fail(err, "this capture has no times, so it cannot tell when anything ran. %s",
                profile_advice(profile, LACK_TIMES));
}

void timeline_span(const struct answer *answer, int64_t *start, int64_t *end)
{
    const struct profile *p = answer->profile;

    *start = INT64_MAX;
    *end = INT64_MIN;
    for (size_t i = 0; i < p->captures.len; i++) {
        if (answer_has_capture(answer, i)) {
            *start = MIN(*start, p->captures.at[i].start);
            *end = MAX(*end, p->captures.at[i].end);
        }
    }
    if (*start >= *end) {
        int64_t first, last;

        profile_times(p, &first, &last);
        *start = MIN(*start, first);
        *end = MAX(*end, last);
    }
}

size_t timeline_count_frames(const struct answer *answer)
{
    size_t count = 0;

    for (size_t i = 0; i < answer->profile->captures.len; i++)
        count += answer_has_capture(answer, i) && answer->profile->captures.at[i].frame_length;
    return count;
}

const char *timeline_frame_label(const struct answer *answer, size_t capture, struct arena *arena)
{
    struct error ignored;
    const struct label_index *index = labels_index(answer->catalog, LABEL_FRAME, &ignored);
    size_t alike = 0;

    for (size_t i = 0; index && index->of_capture && i < answer->profile->captures.len; i++)
        alike +=
            answer_has_capture(answer, i) && index->of_capture[i] == index->of_capture[capture];
    if (alike != 1)
        index = labels_index(answer->catalog, LABEL_CAPTURE, &ignored);
    return index && index->of_capture ? arena_printf(arena, "%s=%s", index->key,
                                                     index->values.at[index->of_capture[capture]])
                                      : NULL;
}

struct frame_choice timeline_choose_frame(struct engine *engine, struct query *query,
                                          bool has_lanes, struct arena *arena)
{
    const struct profile *p = engine_catalog(engine)->profile;
    struct frame_choice choice = {0};
    struct error ignored;

    if (opening_count_frames(p) < 2 || (has_lanes && (words_have(query->split, LABEL_FRAME) ||
                                                      words_have(query->split, LABEL_CAPTURE))))
        return choice;
    const struct answer *answer = engine_ask(engine, query, &ignored);
    choice.count = answer ? timeline_count_frames(answer) : 0;
    for (size_t i = 0; choice.count > 1 && i < p->captures.len; i++)
        if (answer_has_capture(answer, i) &&
            (!choice.capture || p->captures.at[i].frame_length > choice.capture->frame_length))
            choice.capture = &p->captures.at[i];
    if (choice.capture)
        choice.label =
            timeline_frame_label(answer, (size_t)(choice.capture - p->captures.at), arena);
    if (choice.label) {
        const char *key = label_has_key(choice.label, LABEL_FRAME) ? LABEL_FRAME : LABEL_CAPTURE;

        query->labels =
            words_append(arena, labels_without(arena, query->labels, key), choice.label);
    }
    counted_drop(answer);
    return choice;
}

void timeline_mark_chains(const struct answer *answer, const uint8_t *items, uint8_t *buckets)
{
    const struct calltree *tree = answer->tree;
    const uint32_t *node_of = tree->node_of;
    uint8_t *nodes = NEW_ARRAY(uint8_t, tree->count);

    for (uint32_t node = 1; (node = calltree_find(tree, items, node)) < tree->count;
         node = tree->end[node])
        memset(nodes + node, 1, tree->end[node] - node);
    for (size_t i = 0, count = answer->profile->buckets.len; i < count; i++)
        buckets[i] = nodes[node_of[i]];
    free(nodes);
}

uint8_t *timeline_search(const struct answer *answer, const char *selector, struct error *err)
{
    uint8_t *items =
        match_items(answer->catalog, answer->tree->names, selector, answer->query.raw, err);

    if (!items)
        return NULL;
    uint8_t *buckets = NEW_ARRAY(uint8_t, answer->profile->buckets.len);
    timeline_mark_chains(answer, items, buckets);
    free(items);
    return buckets;
}

const struct fact *doubt_about_times(const struct profile *profile, const struct query *query,
                                     bool shows_times)
{
    if (shows_times || query->range.is_set || query->base_range.is_set)
        for (size_t i = 0; i < profile->facts.len; i++)
            if (strcmp(profile->facts.at[i].name, FACT_TIMES_IN_DOUBT) == 0)
                return &profile->facts.at[i];
    return NULL;
}

/* ---- The grid ---- */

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

static bool counts(const struct answer *answer, uint32_t bucket)
{
    return selection_counts(&answer->selection->sides[SIDE_CURRENT], bucket, FOR_SELF);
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
    const uint32_t *buckets = answer->profile->samples.bucket.at + h->first_sample;

    for (size_t i = stripe.from; i < stripe.to; i++) {
        __builtin_prefetch(&answer->tree->item_of[buckets[MIN(i + AHEAD, stripe.to - 1)]]);
        if (counts(answer, buckets[i]) &&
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

/* ---- Lanes ---- */

enum { GAPS_LOOKED_AT = 31 };

struct gaps {
    int64_t last;
    size_t count;
    struct keyed sizes[GAPS_LOOKED_AT];
};

static int64_t median_gap(struct gaps *gaps)
{
    sort_keyed(gaps->sizes, gaps->count);
    return gaps->count ? (int64_t)gaps->sizes[(gaps->count - 1) / 2].key : INT64_MAX;
}

/*
 * A CPU sampler says nothing of a thread that sleeps, so a sample cannot last until the next.
 * A thread with few samples, far apart, gets no more than the busiest thread's interval.
 */
void extents_init(struct extents *extents, const struct answer *answer)
{
    const struct profile *p = answer->profile;
    size_t count = answer->threads->list.len;
    struct gaps *gaps = NEW_ARRAY(struct gaps, count);
    int64_t shortest = INT64_MAX;
    size_t wanted = 0; /* gaps that may yet be found */

    for (uint32_t i = 0; i < count; i++) {
        gaps[i].last = NO_TIME;
        wanted += thread_group_buckets(answer->threads, i).len ? GAPS_LOOKED_AT : 0;
    }
    for (size_t i = 0; wanted && i < p->samples.start.len; i++) {
        uint32_t group = answer->threads->of_bucket[p->samples.bucket.at[i]];
        int64_t start = p->samples.start.at[i];

        if (group == NO_ID || gaps[group].count == GAPS_LOOKED_AT)
            continue;
        if (gaps[group].last != NO_TIME && start > gaps[group].last) {
            gaps[group].sizes[gaps[group].count++].key = (uint64_t)(start - gaps[group].last);
            wanted--;
        }
        gaps[group].last = start;
    }
    *extents = (struct extents){NEW_ARRAY(int64_t, count), p->samples.longest};
    for (size_t i = 0; i < count; i++) {
        extents->interval[i] = median_gap(&gaps[i]);
        shortest = MIN(shortest, extents->interval[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (gaps[i].count < GAPS_LOOKED_AT)
            extents->interval[i] = shortest == INT64_MAX ? 1 : MIN(shortest, SECOND / 10);
        extents->longest = MAX(extents->longest, extents->interval[i]);
    }
    free(gaps);
}

void extents_free(struct extents *extents)
{
    free(extents->interval);
    *extents = (struct extents){0};
}

int64_t extent_of(const struct extents *extents, const struct answer *answer, size_t sample)
{
    const struct profile *p = answer->profile;

    if (sample_duration(p, sample))
        return sample_duration(p, sample);
    return extents->interval[answer->threads->of_bucket[p->samples.bucket.at[sample]]];
}

bool timeline_shows(const struct answer *answer, size_t sample)
{
    const struct profile *p = answer->profile;
    uint32_t bucket = p->samples.bucket.at[sample];

    return counts(answer, bucket) && sample_weight(answer->selection->metric, sample) != 0 &&
           p->samples.start.at[sample] != NO_TIME && answer->threads->of_bucket[bucket] != NO_ID;
}

/* ---- Stretches ---- */

struct stretcher {
    const struct answer *answer;
    stretch_vec *stretches;
    struct extents extents;
    uint32_t *latest; /* by thread group: its last stretch so far, or NO_ID */
};

static void add_sample(struct stretcher *s, size_t sample)
{
    const struct answer *answer = s->answer;
    const struct profile *p = answer->profile;
    uint32_t bucket = p->samples.bucket.at[sample], group = answer->threads->of_bucket[bucket];
    uint32_t node = answer->tree->node_of[bucket];
    bool blocked = answer->selection->blocked[bucket];
    bool is_instant = !sample_duration(p, sample);
    struct stretch next = {
        .kind = blocked ? STRETCH_BLOCKED : STRETCH_RUNNING,
        .group = group,
        .start = p->samples.start.at[sample],
        .end = p->samples.start.at[sample] + extent_of(&s->extents, answer, sample),
        .name = answer_item(answer, blocked ? threads_waiting_item(answer, bucket)
                                            : answer->tree->item[node])
                    ->bare_name,
    };

    if (s->latest[group] != NO_ID) {
        struct stretch *last = &s->stretches->at[s->latest[group]];
        int64_t slack =
            is_instant ? s->extents.interval[group] : 0; /* intervals are never quite even */

        if (next.start > last->end + slack) {
            struct stretch gap = {.kind = STRETCH_GAP,
                                  .group = group,
                                  .start = last->end,
                                  .end = next.start,
                                  .name = "(gap)"};

            vec_push(s->stretches, gap);
        } else if (last->kind == next.kind && last->name == next.name) {
            last->end = MAX(last->end, next.end);
            return;
        } else {
            last->end = next.start;
        }
    }
    s->latest[group] = (uint32_t)s->stretches->len;
    vec_push(s->stretches, next);
}

static void add_marks(struct stretcher *s)
{
    const struct profile *p = s->answer->profile;

    for (size_t i = 0; i < p->marks.len; i++) {
        const struct mark *mark = &p->marks.at[i];
        uint32_t group =
            mark->thread == NO_ID ? NO_ID : s->answer->threads->of_thread[mark->thread];

        if (answer_has_capture(s->answer, mark->capture) &&
            (group == NO_ID ? mark->thread == NO_ID : s->latest[group] != NO_ID))
            vec_push(s->stretches, (struct stretch){.kind = STRETCH_MARK,
                                                    .group = group,
                                                    .start = mark->start,
                                                    .end = mark->start + mark->duration,
                                                    .name = mark->kind});
    }
}

static void clip_and_sort(const struct answer *answer, stretch_vec *stretches)
{
    struct time_range range = answer->selection->sides[SIDE_CURRENT].range;
    struct keyed *order = NEW_ARRAY(struct keyed, stretches->len);
    uint32_t kept = 0;

    for (size_t i = 0; i < stretches->len; i++) {
        struct stretch stretch = stretches->at[i];
        struct time_range part =
            range_clip((struct time_range){true, stretch.start, stretch.end}, range);

        stretch.start = part.from;
        stretch.end = part.to;
        order[kept] = (struct keyed){sort_rising(stretch.start), kept};
        if (part.from < part.to)
            stretches->at[kept++] = stretch;
    }
    stretches->len = kept;
    sort_keyed(order, kept);
    for (size_t i = 0; i < kept; i++)
        order[i].key = stretches->at[order[i].id].group + 1U;
    sort_keyed(order, kept);
    sort_apply(stretches->at, sizeof *stretches->at, order, kept);
    free(order);
}

bool timeline_build(const struct answer *answer, stretch_vec *stretches, struct error *err)
{
    struct stretcher s = {.answer = answer, .stretches = stretches};
    size_t sample, last;

    stretches->len = 0;
    if (!timeline_need_times(answer->profile, err))
        return false;
    extents_init(&s.extents, answer);
    s.latest = mem_ids(answer->threads->list.len);
    samples_in_range(answer->profile, answer->selection->sides[SIDE_CURRENT].range, &sample, &last);
    for (; sample < last; sample++)
        if (timeline_shows(answer, sample))
            add_sample(&s, sample);
    add_marks(&s);
    clip_and_sort(answer, stretches);
    extents_free(&s.extents);
    free(s.latest);
    return true;
}
