/*
 * Turns one thread's slices into self segments, which do not overlap. Each is a sample.
 *
 *     slices     [ a                  ]        segments   [a ][a;b ][a  ][a;c][a]
 *                    [ b  ]     [ c ]
 */
#include "base/sort.h"
#include "read/json/trace.h"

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
    uint32_t name = m->trace->labels.at[begin->label].name;

    begin->duration = end.start - begin->start;
    if (begin->cpu && end.cpu)
        cpu_times[begin->cpu - 1] = cpu_times[end.cpu - 1] - cpu_times[begin->cpu - 1];
    else
        begin->cpu = 0;
    m->open_counts[name]--;
    return name;
}

/* A nameless E ends the innermost B. A named one ends its B, and all that began after that. */
static void apply_end(struct trace_modeller *m, struct slice *slices, id_vec *open,
                      struct slice end)
{
    uint32_t name = m->trace->labels.at[end.label].name;
    bool is_open = !name || m->open_counts[name];

    m->stray_ends += !is_open || !open->len;
    while (is_open && open->len)
        is_open = close_slice(m, &slices[open->at[--open->len]], end) != name && name;
}

/* Leaves only whole slices, still in order of start, and returns their count. */
static size_t pair_slices(struct trace_modeller *m, struct slice *slices, size_t count)
{
    id_vec open = {0};
    int64_t latest = NO_TIME;
    uint32_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        struct slice slice = slices[i];

        latest = MAX(latest, end_of(&slice));
        if (slice.phase == SLICE_BEGIN) {
            m->open_counts[m->trace->labels.at[slice.label].name]++;
            vec_push(&open, kept);
        }
        if (slice.phase != SLICE_END)
            slices[kept++] = slice;
        else
            apply_end(m, slices, &open, slice);
    }
    m->unclosed += open.len;
    while (open.len)
        close_slice(m, &slices[open.at[--open.len]], (struct slice){.start = latest});
    vec_free(&open);
    return kept;
}

/* ---- Nesting ---- */

struct open_slice {
    int64_t end;
    uint32_t stack;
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

/* Leaves the slices that end by this time. */
static bool leave_slices(struct nester *n, int64_t time)
{
    while (n->open.len && vec_last(&n->open).end <= time) {
        struct open_slice top = vec_last(&n->open);

        if (!advance(n, top.end) ||
            (top.cpu > top.inner_cpu && !share_cpu(n, top.first_segment, top.cpu - top.inner_cpu)))
            return false;
        n->segments.len = top.first_segment;
        if (--n->open.len) {
            int64_t *inner = &vec_last(&n->open).inner_cpu;

            *inner = time_after(*inner, MAX(top.cpu, top.inner_cpu));
        }
    }
    return true;
}

static bool enter_slice(struct nester *n, const struct slice *slice)
{
    struct trace_modeller *m = n->m;
    struct open_slice entered = {
        .end = end_of(slice),
        .stack = EMPTY_STACK,
        .cpu = slice->cpu ? m->trace->cpu_times.at[slice->cpu - 1] : NO_TIME,
    };

    if (!leave_slices(n, slice->start) || !advance(n, slice->start))
        return false;
    if (n->open.len) {
        const struct open_slice *parent = &vec_last(&n->open);

        m->clipped += entered.end > parent->end;
        entered.end = MIN(entered.end, parent->end);
        entered.stack = parent->stack;
    }
    if (slice->cpu && m->cpu == NO_ID)
        m->cpu = builder_metric(n->ld->builder, SPAN("cpu"), SPAN("microseconds"), METRIC_SPREAD);
    entered.stack = builder_stack(n->ld->builder, entered.stack, trace_location(m, slice->label));
    entered.first_segment = n->segments.len;
    vec_push(&n->open, entered);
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
    vec_free(&n.segments);
    vec_free(&from->slices);
    return ok;
}
