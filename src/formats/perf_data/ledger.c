#include "formats/perf_data/ledger.h"

static const char *const state_names[] = {
    [STATE_UNKNOWN] = "",  [STATE_RUNNABLE] = CPU_WAIT, [STATE_SLEEPING] = "sleeping",
    [STATE_IO] = "I/O",    [STATE_STOPPED] = "stopped", [STATE_TRACED] = "traced",
    [STATE_IDLE] = "idle", [STATE_PARKED] = "parked",   [STATE_DEAD] = "exited",
};

/* A context in the model's terms. */
struct owner {
    uint32_t thread; /* NO_ID if its entries are left out */
    uint32_t labels;
};

static uint32_t context_id(struct perf_ledger *l, const struct perf_context *context)
{
    if (context->source.task >= l->latest.len)
        vec_resize(&l->latest, context->source.task + 1);

    uint32_t *latest = &l->latest.at[context->source.task];
    if (l->contexts.len && memcmp(&l->contexts.at[*latest], context, sizeof *context) == 0)
        return *latest;

    uint32_t *id = memo_slot(&l->context_ids, hash_record(context, sizeof *context));
    if (*id == NO_ID) {
        *id = (uint32_t)l->contexts.len;
        vec_push(&l->contexts, *context);
    }
    return *latest = *id;
}

void perf_ledger_add(struct perf_ledger *l, const struct perf_context *context, uint32_t stack,
                     int64_t time, uint64_t weight)
{
    vec_push(&l->entries, (struct perf_entry){time, weight, stack, context_id(l, context)});
}

/* A wait of the metric `wall` has the time of its start, and all else that of its end. */
static bool is_forgotten(const struct perf_ledger *l, const struct perf_entry *entry)
{
    bool lasts = l->contexts.at[entry->context].event == WALL_BLOCKED;

    return l->forgotten && entry->time != NO_TIME &&
           entry->time + (lasts ? (int64_t)entry->weight : 0) <= l->forgotten;
}

size_t perf_ledger_forget(struct perf_ledger *l)
{
    size_t count = 0;

    while (count < l->entries.len && is_forgotten(l, &l->entries.at[count]))
        count++;
    l->entries.len -= count;
    if (count)
        memmove(l->entries.at, l->entries.at + count, l->entries.len * sizeof *l->entries.at);
    return count;
}

/* Of a wait that began before the window, only the rest counts. */
static void cut_to_window(struct perf_ledger *l)
{
    size_t kept = 0;

    for (size_t i = 0; i < l->entries.len; i++) {
        struct perf_entry entry = l->entries.at[i];
        uint32_t event = l->contexts.at[entry.context].event;

        if (is_forgotten(l, &entry))
            continue;
        if (event == WALL_BLOCKED && entry.time < l->forgotten) {
            entry.weight -= (uint64_t)(l->forgotten - entry.time);
            entry.time = l->forgotten;
        } else if (event < WALL_RUNNING && entry.time != NO_TIME &&
                   l->metrics.events.at[event].kind == EVENT_KIND_WAIT) {
            entry.weight = MIN(entry.weight, (uint64_t)(entry.time - l->forgotten));
        }
        l->entries.at[kept++] = entry;
    }
    l->entries.len = kept;
}

uint32_t perf_ledger_add_metrics(struct perf_ledger *l, bool has_wall)
{
    struct builder *b = l->ld->builder;
    uint32_t preferred = perf_metrics_add(&l->metrics, b);

    l->wall =
        has_wall ? builder_metric(b, SPAN("wall"), SPAN("nanoseconds"), METRIC_SPREAD) : NO_ID;
    return preferred;
}

/* ---- Labels ---- */

static uint32_t thread_of(const struct perf_ledger *l, uint32_t task)
{
    return l->thread_of ? l->thread_of(l->reader, task) : task;
}

static uint32_t with_text(struct builder *b, uint32_t labels, const char *key, const char *value)
{
    return builder_with_label(b, labels, builder_label(b, span_of(key), span_of(value)));
}

static struct owner owner_of(const struct perf_ledger *l, const struct perf_context *context)
{
    struct builder *b = l->ld->builder;
    const struct perf_source *source = &context->source;
    uint32_t labels = NO_LABELS;

    if (context->event == WALL_RUNNING && l->metrics.clock != NO_ID && !l->measures_running)
        return (struct owner){NO_ID, NO_LABELS};

    uint32_t thread = thread_of(l, source->task);
    if (source->process != builder_edit_thread(b, thread)->process)
        labels = with_text(b, labels, LABEL_PROCESS, builder_text_of(b, source->process));
    if (source->cpu != NO_ID)
        labels = builder_with_label(
            b, labels, builder_number_label(b, SPAN(LABEL_CPU), source->cpu, SPAN("")));
    if (context->event == WALL_BLOCKED)
        labels = with_text(b, labels, LABEL_STATE, state_names[context->state]);
    if (context->event == WALL_BLOCKED && context->waker != NO_ID)
        labels = builder_with_label(
            b, labels, builder_thread_label(b, SPAN(LABEL_WAKER), thread_of(l, context->waker)));
    return (struct owner){thread, labels};
}

/* ---- Samples ---- */

static bool add_event(struct perf_ledger *l, struct perf_entry entry, struct owner owner,
                      uint32_t event)
{
    struct builder *b = l->ld->builder;
    const struct perf_metric *metric = &l->metrics.events.at[event];
    int64_t weight = (int64_t)entry.weight;
    uint8_t flags = metric->kind == EVENT_KIND_WAIT ? SAMPLE_BLOCKED : 0;
    int64_t duration = flags && metric->is_time ? weight : 0;

    if (duration && entry.time != NO_TIME) /* without a time it is a sum of waits */
        flags |= SAMPLE_WAIT;

    uint32_t sample = builder_labelled_sample(b, entry.stack, owner.thread, owner.labels, flags);
    if (entry.time != NO_TIME) /* an event reports a wait as it ends */
        builder_time(b, sample, entry.time - duration, duration);
    return perf_metrics_weigh(&l->metrics, l->ld, sample, event, weight) &&
           (l->wall == NO_ID || event != l->metrics.clock || l->measures_running ||
            load_weigh(l->ld, sample, l->wall, decimal_whole(weight)));
}

static uint32_t with_leaf(struct builder *b, uint32_t stack, struct span name)
{
    struct frame_text frame = {.name = name, .flags = FRAME_KERNEL};

    return builder_stack(b, stack, builder_frame(b, NO_MAPPING, NO_OFFSET, &frame));
}

static bool add_wall(struct perf_ledger *l, struct perf_entry entry, struct owner owner,
                     const struct perf_context *context)
{
    struct builder *b = l->ld->builder;
    int64_t weight = (int64_t)entry.weight;
    uint8_t flags = context->event == WALL_BLOCKED ? SAMPLE_BLOCKED | SAMPLE_WAIT : 0;

    if (context->state == STATE_RUNNABLE) {
        entry.stack = with_leaf(b, entry.stack, SPAN("(" CPU_WAIT ")"));
        flags = SAMPLE_BLOCKED | SAMPLE_CPU_WAIT;
    } else if (!flags && entry.stack == EMPTY_STACK && l->measures_running) {
        entry.stack = with_leaf(b, entry.stack, SPAN(NOT_SAMPLED));
    }

    uint32_t sample = builder_labelled_sample(b, entry.stack, owner.thread, owner.labels, flags);
    builder_time(b, sample, entry.time, flags ? weight : 0);
    return load_weigh(l->ld, sample, l->wall, decimal_whole(weight));
}

/* The latest sample of the first event. */
struct tick {
    struct perf_entry entry;
    uint32_t thread, sample;
};

/* The time that a tick stands for is one more weight of it, so that it still counts as one. */
static bool add_entry(struct perf_ledger *l, struct perf_entry entry, struct owner owner,
                      struct tick *tick)
{
    const struct perf_context *context = &l->contexts.at[entry.context];

    if (entry.weight > INT64_MAX)
        return load_fail(l->ld, "a sample's period overflows the limit of 64 bits");
    if (context->event == l->metrics.first)
        *tick = (struct tick){entry, owner.thread, builder_next_sample(l->ld->builder)};
    if (context->event == WALL_RUNNING && owner.thread != NO_ID && owner.thread == tick->thread &&
        entry.time == tick->entry.time && entry.stack == tick->entry.stack)
        return load_weigh(l->ld, tick->sample, l->wall, decimal_whole((int64_t)entry.weight));
    if (context->event < WALL_RUNNING)
        return add_event(l, entry, owner, context->event);
    return owner.thread == NO_ID || add_wall(l, entry, owner, context);
}

bool perf_ledger_finish(struct perf_ledger *l)
{
    struct owner *owners = NEW_ARRAY(struct owner, l->contexts.len);
    bool *is_used = NEW_ARRAY(bool, l->contexts.len);
    struct tick tick = {.thread = NO_ID};
    bool ok = true;

    if (l->forgotten)
        cut_to_window(l);
    for (size_t i = 0; l->forgotten && i < l->entries.len; i++)
        is_used[l->entries.at[i].context] = true;
    for (size_t i = 0; i < l->contexts.len; i++)
        if (!l->forgotten || is_used[i])
            owners[i] = owner_of(l, &l->contexts.at[i]);
    free(is_used);
    for (size_t i = 0; ok && i < l->entries.len; i++)
        ok = add_entry(l, l->entries.at[i], owners[l->entries.at[i].context], &tick);
    free(owners);
    return ok;
}

void perf_ledger_unshare(struct perf_ledger *l)
{
    vec_unshare(&l->metrics.events);
    vec_unshare(&l->entries);
    vec_unshare(&l->contexts);
    memo_unshare(&l->context_ids);
    vec_unshare(&l->latest);
}

void perf_ledger_free(struct perf_ledger *l)
{
    vec_free(&l->metrics.events);
    vec_free(&l->entries);
    vec_free(&l->contexts);
    memo_free(&l->context_ids);
    vec_free(&l->latest);
}
