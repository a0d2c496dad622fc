/* Turns the parts of V8 profiles into stacks and samples. */
#include <inttypes.h>

#include "base/sort.h"
#include "formats/cpuprofile/originals.h"
#include "formats/json/scripts.h"

struct modeller {
    struct v8 *v8;
    struct load *ld;
    struct scripts scripts;
    struct originals originals;
    uint32_t *locations; /* of each function at its first line */
    uint32_t *stacks;    /* of each node */
    uint32_t time, count;
    struct buf name;
};

/* ---- Frames ---- */

static struct span path_of(const struct v8 *v8, const struct v8_function *function)
{
    struct span url = text_of(&v8->strings, function->url);

    span_strip_prefix(&url, "file://");
    return url;
}

/* Its place is all that tells one anonymous function from another. */
static struct span name_anonymous(struct modeller *m, const struct v8_function *function)
{
    struct span file = span_basename(path_of(m->v8, function));

    buf_clear(&m->name);
    buf_puts(&m->name, "(anonymous");
    if (function->line)
        buf_printf(&m->name, " %.*s:%" PRIu32, SPAN_BRIEF(file), function->line);
    if (function->line && function->column)
        buf_printf(&m->name, ":%" PRIu32, function->column);
    buf_putc(&m->name, ')');
    return buf_span(&m->name);
}

static uint32_t location_at(struct modeller *m, const struct v8_function *function, uint32_t line)
{
    struct builder *b = m->ld->builder;
    struct frame_text frame = {
        .name =
            function->name ? text_of(&m->v8->strings, function->name) : name_anonymous(m, function),
        .file = path_of(m->v8, function),
        .line = line,
        .start = source_start(function->line, function->column),
    };

    return builder_frame(b, scripts_mapping(&m->scripts, b, frame.file), NO_OFFSET, &frame);
}

static bool is_root(const struct v8 *v8, const struct v8_node *node)
{
    return node->parent == NO_ID &&
           span_is(text_of(&v8->strings, v8->functions.at[node->function].name), "(root)");
}

static uint32_t caller_of(const struct modeller *m, const struct v8_node *node)
{
    return node->parent == NO_ID ? EMPTY_STACK : m->stacks[node->parent];
}

static bool build_stacks(struct modeller *m)
{
    struct v8 *v8 = m->v8;
    uint32_t *parents = NEW_ARRAY(uint32_t, v8->nodes.len);

    originals_restore(&m->originals, v8);
    for (size_t i = 0; i < v8->functions.len; i++)
        scripts_announce(&m->scripts, path_of(v8, &v8->functions.at[i]));
    for (size_t i = 0; i < v8->nodes.len; i++)
        parents[i] = v8->nodes.at[i].parent;

    uint32_t *order = order_by_ancestry(m->ld, parents, v8->nodes.len);
    bool ok = order != NULL;
    for (size_t i = 0; ok && i < v8->nodes.len; i++) {
        struct v8_node *node = &v8->nodes.at[order[i]];
        uint32_t *location = &m->locations[node->function];

        node->parent = parents[order[i]];
        if (is_root(v8, node))
            continue;
        if (*location == NO_ID) {
            const struct v8_function *function = &v8->functions.at[node->function];

            *location = location_at(m, function, function->line);
        }
        m->stacks[order[i]] = builder_stack(m->ld->builder, caller_of(m, node), *location);
    }
    free(order);
    free(parents);
    return ok;
}

static uint32_t stack_at_line(struct modeller *m, uint32_t index, uint32_t line)
{
    const struct v8_node *node = &m->v8->nodes.at[index];

    line = originals_line(&m->originals, node->function, line);
    if (!line || m->stacks[index] == EMPTY_STACK)
        return m->stacks[index];
    return builder_stack(m->ld->builder, caller_of(m, node),
                         location_at(m, &m->v8->functions.at[node->function], line));
}

/*
 * positionTicks says how many of a node's samples fell on each line, but not which. So they are
 * dealt out in turn: this uses up to `*count` ticks of one line, and lowers `*count` to match.
 */
static uint32_t deal_line(struct v8 *v8, struct v8_node *node, int64_t *count)
{
    if (node->first_tick == node->end_tick)
        return 0;
    struct v8_tick *tick = &v8->ticks.at[node->first_tick];
    *count = MIN(*count, tick->count);
    tick->count -= (uint32_t)*count;
    node->first_tick += tick->count == 0;
    return tick->line;
}

/* ---- Ids ---- */

static uint32_t node_with_id(const struct v8_run *run, int64_t id)
{
    return (uint64_t)id < run->small_count ? run->by_small_id[id]
                                           : idmap_get(&run->by_large_id, (uint64_t)id);
}

static void index_nodes(const struct v8 *v8, struct v8_run *run)
{
    for (size_t p = 0; p < run->part_count; p++)
        run->small_count += 2 * (run->parts[p].to.nodes - run->parts[p].from.nodes);
    run->by_small_id = mem_ids(run->small_count);
    for (size_t p = 0; p < run->part_count; p++) {
        for (size_t i = run->parts[p].from.nodes; i < run->parts[p].to.nodes; i++) {
            int64_t id = v8->nodes.at[i].id;

            if ((uint64_t)id < run->small_count)
                run->by_small_id[id] = (uint32_t)i;
            else if (id != NO_NUMBER)
                *idmap_slot(&run->by_large_id, (uint64_t)id) = (uint32_t)i;
        }
    }
}

static void link_nodes(struct v8 *v8, const struct v8_run *run, const struct v8_part *part)
{
    for (size_t i = part->from.children; i < part->to.children; i++) {
        uint32_t child = node_with_id(run, v8->children.at[i].id);

        if (child != NO_ID)
            v8->nodes.at[child].parent = v8->children.at[i].parent;
    }
    for (size_t i = part->from.nodes; i < part->to.nodes; i++) {
        struct v8_node *node = &v8->nodes.at[i];

        if (node->parent_id == NO_NUMBER || node->parent != NO_ID)
            continue;
        node->parent = node_with_id(run, node->parent_id);
        if (node->parent == NO_ID && !is_root(v8, node))
            load_damage(v8->ld, "node %" PRId64 " has the parent %" PRId64 ", which the file lacks",
                        node->id, node->parent_id);
    }
}

/* ---- Samples ---- */

/* Each sample lasts until the next in time. */
static bool time_samples(struct modeller *m, const struct v8_run *run, uint32_t first_sample)
{
    struct capture *capture = builder_capture(m->ld->builder);
    const i64_vec *times = &run->times;

    if (run->start != NO_TIME)
        capture->start = capture->start == NO_TIME ? run->start : MIN(capture->start, run->start);
    for (uint32_t i = 0; i < times->len; i++) {
        uint32_t sample = first_sample + (run->order ? run->order[i].id : i);
        int64_t length = (i + 1 < times->len ? times->at[i + 1] : run->end) - times->at[i];

        builder_time(m->ld->builder, sample, times->at[i], length);
        if (!load_weigh(m->ld, sample, m->time, in_microseconds(length)))
            return false;
    }
    return true;
}

static bool add_sample(struct modeller *m, const struct v8_run *run, uint32_t stack, int64_t count)
{
    uint32_t sample = builder_sample(m->ld->builder, stack, run->thread, 0);

    return load_weigh(m->ld, sample, m->count, decimal_whole(count));
}

static uint32_t unknown_stack(struct modeller *m)
{
    struct builder *b = m->ld->builder;

    load_damage(m->ld, "a sample names a node that the file lacks; it counts as [unknown]");
    return builder_stack(b, EMPTY_STACK,
                         builder_frame(b, NO_MAPPING, NO_OFFSET, &(struct frame_text){0}));
}

static uint32_t stack_of_sample(struct modeller *m, uint32_t node, uint32_t line)
{
    int64_t one = 1;

    if (node == NO_ID)
        return unknown_stack(m);
    if (!line && m->v8->ticks.len)
        line = deal_line(m->v8, &m->v8->nodes.at[node], &one);
    return line ? stack_at_line(m, node, line) : m->stacks[node];
}

/* Each step has a loop of its own, in which the cache misses of many samples overlap. */
static bool add_listed_samples(struct modeller *m, const struct v8_run *run,
                               const struct v8_part *part)
{
    size_t count = v8_length(part, V8_SAMPLES);
    uint32_t *ids = NEW_ARRAY(uint32_t, count); /* of nodes, and then of stacks */
    bool ok = true;

    for (size_t i = 0; i < count; i++)
        ids[i] = node_with_id(run, v8_cell(m->v8, part, V8_SAMPLES, i));
    for (size_t i = 0; i < count; i++)
        ids[i] = stack_of_sample(m, ids[i], position_of(v8_cell(m->v8, part, V8_LINES, i)));
    for (size_t i = 0; ok && i < count; i++)
        ok = add_sample(m, run, ids[i], 1) &&
             progress_step(m->ld->progress, "samples", i, count, m->ld->err);
    free(ids);
    return ok;
}

static bool add_hit_counts(struct modeller *m, const struct v8_run *run, const struct v8_part *part)
{
    for (uint32_t i = (uint32_t)part->from.nodes; i < part->to.nodes; i++) {
        struct v8_node *node = &m->v8->nodes.at[i];

        for (int64_t count; (count = node->hits) > 0; node->hits -= count) {
            uint32_t stack = stack_at_line(m, i, deal_line(m->v8, node, &count));

            if (!add_sample(m, run, stack, count))
                return false;
        }
    }
    return true;
}

static bool add_run(struct modeller *m, const struct v8_run *run)
{
    uint32_t first_sample = builder_next_sample(m->ld->builder);
    /* hitCount often disagrees with the samples. Those of a heap profile lack some of its bytes. */
    bool is_listed = !m->v8->is_heap && v8_total_length(run, V8_SAMPLES) > 0;

    for (size_t p = 0; p < run->part_count; p++) {
        const struct v8_part *part = &run->parts[p];
        bool ok = is_listed ? add_listed_samples(m, run, part) : add_hit_counts(m, run, part);

        if (!ok)
            return false;
    }
    if (run->times.len && !m->v8->is_heap)
        return time_samples(m, run, first_sample);
    if (m->time != NO_ID && builder_next_sample(m->ld->builder) > first_sample)
        load_notice(m->ld, "a profile has no times, and counts only in the metric 'samples'");
    return true;
}

/* ---- Profiles ---- */

/* By profile. In each, what began it comes first, and then its chunks by time. */
static void sort_parts(struct v8 *v8)
{
    struct keyed *order = NEW_ARRAY(struct keyed, v8->parts.len);

    for (uint32_t i = 0; i < v8->parts.len; i++)
        order[i] = (struct keyed){sort_rising(v8->parts.at[i].written), i};
    sort_keyed(order, v8->parts.len);
    for (size_t i = 0; i < v8->parts.len; i++) {
        const struct v8_part *part = &v8->parts.at[order[i].id];

        order[i].key = (uint64_t)part->run * 2 + part->is_chunk;
    }
    sort_keyed(order, v8->parts.len);
    sort_apply(v8->parts.at, sizeof *v8->parts.at, order, v8->parts.len);
    free(order);
}

static struct v8_run *gather_runs(struct v8 *v8)
{
    struct v8_run *runs = NEW_ARRAY(struct v8_run, v8->threads.len);

    sort_parts(v8);
    for (size_t i = 0; i < v8->parts.len; i++) {
        struct v8_run *run = &runs[v8->parts.at[i].run];

        if (run->part_count++ == 0)
            run->parts = &v8->parts.at[i];
        run->thread = v8->threads.at[v8->parts.at[i].run];
    }
    v8_time_runs(v8, runs);
    for (size_t i = 0; i < v8->threads.len; i++) {
        index_nodes(v8, &runs[i]);
        for (size_t p = 0; p < runs[i].part_count; p++)
            link_nodes(v8, &runs[i], &runs[i].parts[p]);
    }
    vec_free(&v8->children);
    return runs;
}

static void describe_heap(struct modeller *m)
{
    struct capture *capture = builder_capture(m->ld->builder);

    m->count = builder_metric(m->ld->builder, SPAN("inuse_space"), SPAN("bytes"), METRIC_AT_START);
    capture->advice[LACK_TIMES] = capture->advice[LACK_BLOCKED] =
        "A heap profile is of one moment; node --cpu-prof records time.";
    capture->advice[LACK_THREAD_IDS] = "node --heap-prof writes a file for each thread.";
}

static void describe_capture(struct modeller *m, const struct v8_run *runs)
{
    struct builder *b = m->ld->builder;
    struct capture *capture = builder_capture(b);

    for (size_t i = 0; i < m->v8->threads.len && m->time == NO_ID; i++)
        if (runs[i].times.len)
            m->time = builder_metric(b, SPAN("time"), SPAN("microseconds"), METRIC_SPREAD);
    m->count = builder_metric(b, SPAN("samples"), SPAN("count"), METRIC_AT_START);
    capture->advice[LACK_TIMES] =
        "Record with node --cpu-prof or DevTools, which time each sample.";
    capture->advice[LACK_THREAD_IDS] =
        "A .cpuprofile is of one thread; a trace from the DevTools Performance panel has them all.";
    capture->advice[LACK_BLOCKED] =
        "V8 marks waiting as (idle) only where its host reports it; else it is in (program).";
    builder_fact(b, "V8 profiles", "%zu", m->v8->threads.len);
}

bool v8_build(struct v8 *v8)
{
    struct modeller m = {
        .v8 = v8,
        .ld = v8->ld,
        .locations = mem_ids(v8->functions.len),
        .stacks = NEW_ARRAY(uint32_t, v8->nodes.len),
        .time = NO_ID,
    };
    struct v8_run *runs = gather_runs(v8);
    if (v8->is_heap)
        describe_heap(&m);
    else
        describe_capture(&m, runs);
    bool ok = build_stacks(&m);
    for (size_t i = 0; i < v8->threads.len; i++) {
        ok = ok && add_run(&m, &runs[i]);
        vec_free(&runs[i].times);
        free(runs[i].order);
        free(runs[i].by_small_id);
        idmap_free(&runs[i].by_large_id);
    }
    free(runs);
    free(m.locations);
    free(m.stacks);
    buf_free(&m.name);
    scripts_free(&m.scripts);
    originals_free(&m.originals);
    return ok;
}
