/* The builder's life, and its captures and threads. The rest is in the files beside it. */
#include "model/builder.h"

#include "base/limits.h"
#include "model/finish.h"

enum { SECOND = 1000000000 };

void builder_init(struct builder *b)
{
    *b = (struct builder){.profile = NEW(struct profile)};
    trie_init(&b->profile->stacks);
    trie_init(&b->profile->label_sets);
    b->profile->default_metric = NO_ID;
    vec_push(&b->profile->mappings,
             (struct mapping){.module = builder_module(b, SPAN("")), .capture = NO_ID});
}

static void forget_capture(struct builder *b)
{
    idmap_free(&b->buckets);
    memo_free(&b->mappings);
    memo_free(&b->named_frames);
    memo_free(&b->threads);
    vec_free(&b->metrics);
}

void builder_free(struct builder *b)
{
    forget_capture(b);
    vec_free(&b->first_buckets);
    vec_free(&b->unit_factors);
    idmap_free(&b->modules);
    idmap_free(&b->functions);
    idmap_free(&b->label_keys);
    idmap_free(&b->labels);
    idmap_free(&b->labelled_by_thread);
    idmap_free(&b->labelled_threads);
    vec_free(&b->kept_keys);
    profile_free(b->profile);
    b->profile = NULL;
}

struct profile *builder_finish(struct builder *b)
{
    struct profile *profile = b->profile;

    finish_locations(b);
    b->profile = NULL;
    builder_free(b);
    if (!profile->is_partial)
        mem_give_back();
    profile->has_edges = true;
    for (size_t i = 0; i < profile->captures.len; i++)
        profile->has_edges &= profile->captures.at[i].has_edges;
    finish_sides(profile);
    finish_order(profile);
    finish_samples(profile);
    warnings_settle(&profile->warnings);
    return profile;
}

static uint32_t capture_id(const struct builder *b)
{
    return (uint32_t)b->profile->captures.len - 1;
}

void builder_begin_capture(struct builder *b, const char *path, const char *format, bool is_base)
{
    struct profile *p = b->profile;

    vec_push(&p->captures, (struct capture){
                               .path = arena_copy(&p->arena, span_of(path)),
                               .format = format,
                               .is_base = is_base,
                               .start = NO_TIME,
                               .end = NO_TIME,
                               .taken = NO_NUMBER,
                           });
    b->first_sample = p->samples.bucket.len;
    b->first_bucket = p->buckets.len;
    b->first_mark = p->marks.len;
    b->first_metric = p->metrics.len;
    b->first_location = p->locations.len;
    b->first_stack = b->unpruned_stacks = p->stacks.nodes.len;
    b->earlier_default_metric = p->default_metric;
    b->had_waits = p->has_waits;
    b->origin = NO_TIME;
}

/* Its stacks and locations stay, since they are interned, but no sample leads to them. */
void builder_drop_capture(struct builder *b)
{
    struct profile *p = b->profile;
    uint32_t id = capture_id(b);

    drop_samples(b);
    for (size_t i = b->first_location; i < p->locations.len; i++)
        p->locations.at[i].mapping = NO_MAPPING;
    while (vec_last(&p->mappings).capture == id)
        p->mappings.len--;
    while (p->threads.len && vec_last(&p->threads).capture == id)
        p->threads.len--;
    while (p->facts.len && vec_last(&p->facts).capture == id)
        p->facts.len--;
    p->marks.len = b->first_mark;
    p->captures.len--;
    forget_capture(b);
}

static int64_t clamp_time(int64_t time)
{
    return MAX(MIN(time, LIMIT_TIME), -LIMIT_TIME);
}

/* Widens the capture to hold every sample. An instant takes a nanosecond: `end` is excluded. */
static void measure_times(struct builder *b)
{
    const struct profile *p = b->profile;
    struct capture *capture = builder_capture(b);
    int64_t start = capture->start == NO_TIME ? INT64_MAX : clamp_time(capture->start);
    int64_t end = capture->end == NO_TIME ? INT64_MIN : clamp_time(capture->end);

    for (size_t i = b->first_sample; i < p->samples.start.len; i++) {
        int64_t duration = i < p->samples.duration.len ? sample_duration(p, i) : 0;

        if (p->samples.start.at[i] == NO_TIME)
            continue;
        capture->has_times = true;
        start = MIN(start, p->samples.start.at[i]);
        end = MAX(end, p->samples.start.at[i] + MAX(duration, 1));
    }
    capture->start = capture->has_times ? start : 0;
    capture->end = capture->has_times ? end : 0;
}

static void count_from_origin(struct builder *b)
{
    struct profile *p = b->profile;
    struct capture *capture = builder_capture(b);
    int64_t origin = b->origin;

    if (origin == NO_TIME)
        origin = capture->start - (capture->start % SECOND + SECOND) % SECOND;
    capture->start -= origin;
    capture->end -= origin;
    for (size_t i = b->first_sample; i < p->samples.start.len; i++)
        if (p->samples.start.at[i] != NO_TIME)
            p->samples.start.at[i] -= origin;
    for (size_t i = b->first_mark; i < p->marks.len; i++)
        p->marks.at[i].start -= origin;
}

void builder_settle_capture(struct builder *b)
{
    struct profile *p = b->profile;
    struct capture *capture = builder_capture(b);
    uint32_t *metrics = arena_alloc(&p->arena, b->metrics.len * sizeof *metrics);

    settle_pending(b);
    if (!capture->kind)
        capture->kind = capture->format;
    for (size_t i = b->first_bucket; i < p->buckets.len && !capture->has_chains; i++)
        capture->has_chains = !(p->buckets.at[i].flags & SAMPLE_LEAF_ONLY);
    for (size_t i = 0; i < b->metrics.len; i++)
        metrics[i] = b->metrics.at[i];
    capture->metrics = metrics;
    capture->metric_count = b->metrics.len;
    measure_times(b);
    count_from_origin(b);
}

void builder_end_capture(struct builder *b)
{
    enum side side = builder_capture(b)->is_base ? SIDE_BASE : SIDE_CURRENT;

    for (size_t i = 0; i < b->metrics.len; i++)
        b->profile->metrics.at[b->metrics.at[i]].on_side[side] = true;
    forget_capture(b);
}

void builder_make_run_base(struct builder *b)
{
    struct profile *p = b->profile;

    if (profile_has_base(p))
        return;
    for (size_t i = 1; i < p->captures.len; i++)
        p->base_is_run |= captures_are_run_and_frame(&p->captures.at[0], &p->captures.at[i]);
    if (!p->base_is_run)
        return;
    for (size_t i = 0; i < p->metrics.len; i++)
        p->metrics.at[i].on_side[SIDE_CURRENT] = false;
    for (size_t i = 0; i < p->captures.len; i++) {
        struct capture *capture = &p->captures.at[i];

        capture->is_base = capture->frames_kind != NULL;
        for (size_t k = 0; k < capture->metric_count; k++)
            p->metrics.at[capture->metrics[k]].on_side[capture->is_base] = true;
    }
    for (size_t i = 0; i < p->threads.len; i++)
        p->threads.at[i].is_base = p->captures.at[p->threads.at[i].capture].is_base;
}

void builder_fact(struct builder *b, const char *name, const char *format, ...)
{
    struct profile *p = b->profile;
    struct buf value = {0};
    va_list args;

    va_start(args, format);
    buf_vprintf(&value, format, args);
    va_end(args);
    vec_push(&p->facts, (struct fact){.capture = capture_id(b),
                                      .name = arena_copy(&p->arena, span_of(name)),
                                      .value = arena_copy(&p->arena, buf_span(&value))});
    buf_free(&value);
}

void builder_mark(struct builder *b, struct mark mark)
{
    mark.capture = capture_id(b);
    mark.start = clamp_time(mark.start);
    mark.duration = MAX(clamp_time(mark.duration), 0);
    vec_push(&b->profile->marks, mark);
}

uint32_t builder_add_thread(struct builder *b, int64_t pid, int64_t tid)
{
    vec_push(&b->profile->threads, (struct thread){
                                       .capture = capture_id(b),
                                       .pid = pid,
                                       .tid = tid,
                                       .is_base = builder_capture(b)->is_base,
                                       .stated = NO_NUMBER,
                                       .stated_in_main = NO_NUMBER,
                                   });
    return (uint32_t)b->profile->threads.len - 1;
}

uint32_t builder_thread(struct builder *b, int64_t pid, int64_t tid)
{
    const int64_t ids[] = {pid, tid};
    uint32_t *thread = memo_slot(&b->threads, hash_record(ids, sizeof ids));

    if (*thread == NO_ID)
        *thread = builder_add_thread(b, pid, tid);
    return *thread;
}
