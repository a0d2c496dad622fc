#include "formats/perf_data/metrics.h"

#include <inttypes.h>

#include "base/human.h"

/* Events that differ only in their PMU. */
struct sum {
    struct span event; /* what follows the PMU */
    uint32_t metric;
    bool is_listed;
};

struct metric_names {
    struct builder *builder;
    struct idmap uses;   /* the text of a name to how often it has been asked for */
    struct idmap sum_of; /* by the text of its event, and which use of that it is */
    struct sum *sums;    /* there is room for one for each event */
    uint32_t sum_count;
    struct buf name;
};

/* sched_wakeup_new is none of these: a new task has not left a CPU, so it has no wait to end. */
enum perf_event_kind perf_sched_kind(struct span name)
{
    if (span_is(name, "sched_switch"))
        return EVENT_KIND_SWITCH;
    if (span_is(name, "sched_waking"))
        return EVENT_KIND_WAKING;
    return span_is(name, "sched_wakeup") ? EVENT_KIND_WAKEUP : EVENT_KIND_OTHER;
}

static uint32_t count_use(struct metric_names *n, struct span name)
{
    uint32_t *count = idmap_slot(&n->uses, builder_text(n->builder, name));

    *count = *count == NO_ID ? 1 : *count + 1;
    return *count;
}

/* Named by `n->name`. A name that repeats gets a number, so that its events are not added up. */
static uint32_t add_metric(struct metric_names *n, const struct perf_metric *event, uint32_t use)
{
    struct span name = buf_span(&n->name);

    if (use > 1 || span_is(name, "samples") || span_is(name, "wall"))
        buf_printf(&n->name, "#%" PRIu32, use);
    return builder_metric(n->builder, buf_span(&n->name),
                          event->is_time ? SPAN("nanoseconds") : SPAN("count"),
                          event->kind == EVENT_KIND_WAIT ? METRIC_SPREAD : METRIC_AT_START);
}

/* The sum that an event named PMU/NAME/ would be part of, or NO_ID. */
static uint32_t join_sum(struct metric_names *n, struct span name, uint32_t use)
{
    struct span pmu, event;

    if (!span_split(name, '/', &pmu, &event) || span_starts(event, "/") || !span_find(event, "/"))
        return NO_ID;

    uint32_t *id = idmap_slot(&n->sum_of, idmap_pair(builder_text(n->builder, event), use));
    if (*id != NO_ID) {
        n->sums[*id].is_listed = true;
        return *id;
    }
    /* A run that stayed on one type of core must still compare with one that did not. */
    *id = n->sum_count++;
    n->sums[*id] =
        (struct sum){.event = event, .metric = NO_ID, .is_listed = span_starts(pmu, "cpu_")};
    return *id;
}

/* "cycles/P" is cycles and "cycles:ppu/" is cycles:u, as precision changes no count. */
static void name_sum(struct buf *name, struct span event)
{
    size_t end = strcspn(event.at, ":/");

    buf_clear(name);
    buf_add(name, span_head(event, end));
    for (size_t i = end; i < event.len; i++) {
        if (strchr(":/pP", event.at[i]))
            continue;
        if (name->len == end)
            buf_putc(name, ':');
        buf_putc(name, event.at[i]);
    }
}

/* The sum's metric, or NO_ID if it has none. */
static uint32_t metric_of_sum(struct metric_names *n, struct sum *sum,
                              const struct perf_metric *event)
{
    if (sum->is_listed && sum->metric == NO_ID) {
        name_sum(&n->name, sum->event);
        sum->metric = add_metric(n, event, count_use(n, buf_span(&n->name)));
    }
    return sum->metric;
}

static void add_events(struct perf_metrics *m, struct builder *b)
{
    struct metric_names n = {.builder = b, .sums = NEW_ARRAY(struct sum, m->events.len)};
    uint32_t *uses = mem_ids(m->events.len), *sums = mem_ids(m->events.len);

    /* Events take their names before any sum does. */
    for (size_t i = 0; i < m->events.len; i++) {
        if (!m->events.at[i].name)
            continue;
        uses[i] = count_use(&n, span_of(m->events.at[i].name));
        sums[i] = join_sum(&n, span_of(m->events.at[i].name), uses[i]);
    }
    for (size_t i = 0; i < m->events.len; i++) {
        struct perf_metric *event = &m->events.at[i];

        event->sum = sums[i] == NO_ID ? NO_ID : metric_of_sum(&n, &n.sums[sums[i]], event);
        event->own = NO_ID;
        if (!event->name)
            continue;
        buf_clear(&n.name);
        buf_puts(&n.name, event->name);
        event->own = add_metric(&n, event, uses[i]);
    }
    free(uses);
    free(sums);
    idmap_free(&n.uses);
    idmap_free(&n.sum_of);
    free(n.sums);
    buf_free(&n.name);
}

/* The metric that stands for an event, or NO_ID. */
static uint32_t chief_metric(const struct perf_metric *event)
{
    return event->sum != NO_ID ? event->sum : event->own;
}

uint32_t perf_metrics_add(struct perf_metrics *m, struct builder *b)
{
    add_events(m, b);
    m->first = m->clock = m->samples = NO_ID;
    for (uint32_t i = 0; i < m->events.len; i++) {
        const struct perf_metric *event = &m->events.at[i];

        if (event->is_grouped && event->name && event->kind != EVENT_KIND_DUMMY)
            builder_edit_metric(b, chief_metric(event))->is_grouped = true;
        if (event->has_samples && (m->first == NO_ID || event->rank < m->events.at[m->first].rank))
            m->first = i;
        if (event->has_samples && event->is_time && event->kind == EVENT_KIND_CLOCK)
            m->clock = MIN(m->clock, i);
    }
    if (m->first == NO_ID)
        return NO_ID;
    m->samples = builder_metric(b, SPAN("samples"), SPAN("count"), METRIC_AT_START);
    return chief_metric(&m->events.at[m->first]);
}

static bool weigh(struct load *ld, uint32_t sample, uint32_t metric, int64_t weight)
{
    return metric == NO_ID || load_weigh(ld, sample, metric, decimal_whole(weight));
}

bool perf_metrics_weigh(const struct perf_metrics *m, struct load *ld, uint32_t sample,
                        uint32_t event, int64_t period)
{
    uint32_t sum = m->events.at[event].sum;
    bool is_default = event == m->first || (sum != NO_ID && sum == m->events.at[m->first].sum);

    return weigh(ld, sample, m->events.at[event].own, period) && weigh(ld, sample, sum, period) &&
           (!is_default || weigh(ld, sample, m->samples, 1));
}

void perf_metrics_advise(const struct perf_metrics *m, struct builder *b, uint64_t untimed)
{
    for (size_t i = 0; i < m->events.len; i++)
        if (m->events.at[i].kind == EVENT_KIND_WAIT)
            builder_capture(b)->advice[LACK_BLOCKED] =
                "Time off the CPU counts in the metric " PERF_OFF_CPU ".";
    if (untimed)
        builder_fact(b, "waits without a time", "%s, which are in no range: perf summed them",
                     human_count((int64_t)untimed).text);
}
