/*
 * Turns one thread's slices into self segments, which do not overlap. Each is a sample.
 *
 *     slices     [ a                  ]        segments   [a ][a;b ][a  ][a;c][a]
 *                    [ b  ]     [ c ]
 *
 * A slice can start inside another and end after it. If most of it lies outside, it is a neighbour,
 * and cuts the other short. If not, it is a child as far as that goes, and its rest follows.
 *
 *     [ a    ]                [a   ][b      ]        [ a        ]        [a  ][a;b  ][b]
 *           [ b     ]                                     [ b      ]
 */
#include "base/sort.h"
#include "formats/trace_event/trace.h"

static int64_t end_of(const struct slice *slice)
{
    return slice->start + slice->duration;
}

/* ---- Order ---- */

static uint64_t key_of(const struct slice *slice, bool by_length)
{
    return by_length ? sort_falling(slice->duration) : sort_rising(slice->start);
}

/* Stable. By start, or longest first. */
static void sort_slices(struct slice *slices, size_t count, bool by_length)
{
    size_t sorted = 1;

    while (sorted < count &&
           key_of(&slices[sorted - 1], by_length) <= key_of(&slices[sorted], by_length))
        sorted++;
    if (sorted >= count)
        return;

    struct keyed *order = NEW_ARRAY(struct keyed, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct keyed){key_of(&slices[i], by_length), i};
    sort_keyed(order, count);
    sort_apply(slices, sizeof *slices, order, count);
    free(order);
}

static void put_parents_first(struct slice *slices, size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && slices[end].start == slices[first].start;)
            end++;
        sort_slices(slices + first, end - first, true);
    }
}

/* ---- Pairing B and E ---- */

/* Ends a B with an E, or with what stands in for one. Returns its name. */
static uint32_t close_slice(struct trace_modeller *m, struct slice *begin, struct slice end)
{
    int64_t *cpu_times = m->trace->cpu_times.at;
    uint32_t name = m->trace->titles.at[begin->title].name;

    begin->duration = end.start - begin->start;
    if (begin->cpu && end.cpu)
        cpu_times[begin->cpu - 1] = cpu_times[end.cpu - 1] - cpu_times[begin->cpu - 1];
    else
        begin->cpu = 0;
    m->open_counts[name]--;
    return name;
}

/*
 * A nameless E ends the innermost B. A named one ends its B, and all that began after that.
 * False if there is no such B.
 */
static bool apply_end(struct trace_modeller *m, struct slice *slices, id_vec *open,
                      struct slice end)
{
    uint32_t name = m->trace->titles.at[end.title].name;

    if (!open->len || (name && !m->open_counts[name]))
        return false;
    while (open->len)
        if (close_slice(m, &slices[open->at[--open->len]], end) == name || !name)
            break;
    return true;
}

/* Leaves only whole slices, still in order of start, and returns their count. */
static size_t pair_slices(struct trace_modeller *m, struct slice *slices, size_t count)
{
    id_vec open = {0}, early = {0}; /* the second holds the names in `early_counts` */
    int64_t latest = NO_TIME;
    uint32_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        struct slice slice = slices[i];
        uint32_t name = slice.phase == SLICE_WHOLE ? 0 : m->trace->titles.at[slice.title].name;

        latest = MAX(latest, end_of(&slice));
        if (slice.phase == SLICE_WHOLE) {
            slices[kept++] = slice;
        } else if (slice.phase == SLICE_BEGIN && name && m->early_counts[name]) {
            m->early_counts[name]--; /* an empty slice, written backwards */
            m->stray_ends--;
            slices[kept++] = (struct slice){.start = slice.start, .title = slice.title};
        } else if (slice.phase == SLICE_BEGIN) {
            m->open_counts[name]++;
            vec_push(&open, kept);
            slices[kept++] = slice;
        } else if (!apply_end(m, slices, &open, slice)) {
            m->early_counts[name]++;
            m->stray_ends++;
            vec_push(&early, name);
        }
        while (early.len && (i + 1 == count || slices[i + 1].start != slice.start))
            m->early_counts[early.at[--early.len]] = 0;
    }
    m->unclosed += open.len;
    while (open.len)
        close_slice(m, &slices[open.at[--open.len]], (struct slice){.start = latest});
    vec_free(&open);
    vec_free(&early);
    return kept;
}

/* ---- Nesting ---- */

/* Without a limit, slices that all overlap would make stacks by the square of their number. */
enum { MOST_SPLITS = 16 };

struct open_slice {
    int64_t start, end;
    int64_t stack_end; /* the earliest end of it and of the slices around it */
    uint32_t title, stack;
    uint32_t splits;        /* how many slices around it it has outlasted */
    int64_t cpu, inner_cpu; /* its own, or NO_TIME; that of the slices inside it */
    size_t first_segment;
};

struct segment {
    uint32_t sample;
    int64_t length;
};

struct nester {
    struct trace_modeller *m;
    struct load *ld;
    uint32_t thread;
    int64_t now; /* all before it is accounted for */
    VEC(struct open_slice) open;
    VEC(struct open_slice) rests; /* of slices that go on from now, innermost first */
    VEC(struct segment) segments; /* of the open slices that have a CPU time */
};

static bool add_segment(struct nester *n, int64_t length)
{
    const struct open_slice *top = &vec_last(&n->open);
    uint32_t sample = builder_sample(n->ld->builder, top->stack, n->thread, 0);

    builder_time(n->ld->builder, sample, n->now, length);
    if (top->cpu != NO_TIME)
        vec_push(&n->segments, (struct segment){sample, length});
    return load_weigh(n->ld, sample, n->m->time, in_microseconds(length));
}

/* Gives the time up to `until` to the innermost open slice. */
static bool advance(struct nester *n, int64_t until)
{
    bool ok = !n->open.len || until <= n->now || add_segment(n, until - n->now);

    n->now = until;
    return ok;
}

/* When in a slice the CPU ran is not recorded, so its segments share by length. */
static bool share_cpu(struct nester *n, size_t first, int64_t cpu)
{
    int64_t length = 0;

    if (first == n->segments.len && !add_segment(n, 0))
        return false;
    for (size_t i = first; i < n->segments.len; i++)
        length += n->segments.at[i].length;
    for (size_t i = first; i < n->segments.len; i++) {
        struct segment segment = n->segments.at[i];
        int64_t share = length ? decimal_proportion(cpu, segment.length, length) : cpu;

        if (!load_weigh(n->ld, segment.sample, n->m->cpu, in_microseconds(share)))
            return false;
        cpu -= share;
        length -= segment.length;
    }
    return true;
}

static void push_slice(struct nester *n, struct open_slice slice)
{
    const struct open_slice *parent = n->open.len ? &vec_last(&n->open) : NULL;

    slice.stack_end = parent ? MIN(slice.end, parent->stack_end) : slice.end;
    slice.stack = trace_call(n->m, parent ? parent->stack : EMPTY_STACK, slice.title);
    slice.first_segment = n->segments.len;
    vec_push(&n->open, slice);
}

/* Ends the innermost slice now. */
static bool pop_slice(struct nester *n)
{
    struct open_slice top = vec_last(&n->open);

    if (top.cpu > top.inner_cpu && !share_cpu(n, top.first_segment, top.cpu - top.inner_cpu))
        return false;
    n->segments.len = top.first_segment;
    if (--n->open.len) {
        int64_t *inner = &vec_last(&n->open).inner_cpu;

        *inner = time_after(*inner, MAX(top.cpu, top.inner_cpu));
    }
    return true;
}

/* Takes from a slice the part that lies after `now`, with its share of the CPU time. */
static struct open_slice split_slice(struct open_slice *slice, int64_t now)
{
    struct open_slice rest = {.start = now,
                              .end = slice->end,
                              .title = slice->title,
                              .splits = slice->splits + 1,
                              .cpu = NO_TIME};

    if (slice->cpu > slice->inner_cpu) {
        rest.cpu = MIN(decimal_proportion(slice->cpu, slice->end - now, slice->end - slice->start),
                       slice->cpu - slice->inner_cpu);
        slice->cpu -= rest.cpu;
    }
    return rest;
}

/* Past MOST_SPLITS only the longest goes on, so that the thread's total still holds. */
static void resume_rests(struct nester *n)
{
    size_t longest = 0;

    for (size_t i = 0; i < n->rests.len; i++)
        if (n->rests.at[i].end > n->rests.at[longest].end)
            longest = i;
    while (n->rests.len) {
        struct open_slice rest = n->rests.at[--n->rests.len];

        if (rest.splits <= MOST_SPLITS || n->rests.len == longest)
            push_slice(n, rest);
    }
}

/* Leaves the slices that end by this time. */
static bool leave_slices(struct nester *n, int64_t time)
{
    while (n->open.len && vec_last(&n->open).stack_end <= time) {
        if (!advance(n, vec_last(&n->open).stack_end))
            return false;
        while (n->open.len && vec_last(&n->open).stack_end == n->now) {
            if (vec_last(&n->open).end > n->now)
                vec_push(&n->rests, split_slice(&vec_last(&n->open), n->now));
            if (!pop_slice(n))
                return false;
        }
        resume_rests(n);
    }
    return true;
}

static bool lies_mostly_after(const struct slice *slice, int64_t time)
{
    return end_of(slice) - time > time - slice->start;
}

static bool enter_slice(struct nester *n, const struct slice *slice)
{
    struct trace_modeller *m = n->m;

    if (!leave_slices(n, slice->start) || !advance(n, slice->start))
        return false;
    m->overlapping += n->open.len && end_of(slice) > vec_last(&n->open).stack_end;
    while (n->open.len && lies_mostly_after(slice, vec_last(&n->open).end))
        if (!pop_slice(n))
            return false;
    if (slice->cpu && m->cpu == NO_ID)
        m->cpu = builder_metric(n->ld->builder, SPAN("cpu"), SPAN("microseconds"), METRIC_SPREAD);
    push_slice(n, (struct open_slice){
                      .start = slice->start,
                      .end = end_of(slice),
                      .title = slice->title,
                      .cpu = slice->cpu ? m->trace->cpu_times.at[slice->cpu - 1] : NO_TIME,
                  });
    return load_check_depth(n->ld, n->open.len);
}

bool trace_add_slices(struct trace_modeller *m, uint32_t thread)
{
    struct trace_thread *from = &m->trace->threads.at[thread];
    struct nester n = {.m = m, .ld = m->trace->ld, .thread = trace_model_thread(m->trace, thread)};
    bool ok = true;

    sort_slices(from->slices.at, from->slices.len, false);
    size_t count = pair_slices(m, from->slices.at, from->slices.len);
    put_parents_first(from->slices.at, count);
    for (size_t i = 0; ok && i < count; i++)
        ok = enter_slice(&n, &from->slices.at[i]) &&
             progress_step(n.ld->progress, "slices", i, count, n.ld->err);
    ok = ok && leave_slices(&n, INT64_MAX);
    vec_free(&n.open);
    vec_free(&n.rests);
    vec_free(&n.segments);
    vec_free(&from->slices);
    return ok;
}
