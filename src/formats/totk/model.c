/* From the lines of a totk-prof file to the model: modules, threads, samples and what was lost. */
#include "base/human.h"
#include "formats/totk/totk.h"

/* The writers keep this many lines of each list, and nothing marks the cut. */
enum { MOST_LEAVES = 4000, MOST_CHAINS = 6000, MOST_CONSOLE_CHAINS = 4096 };

bool totk_falls_short(const struct totk *t, const struct totk_list *list, int64_t extra)
{
    bool is_chains = list == &t->chains;
    size_t most = !is_chains ? MOST_LEAVES : t->is_console ? MOST_CONSOLE_CHAINS : MOST_CHAINS;
    int64_t dropped = is_chains ? t->chains.dropped : t->leaves.dropped;

    return t->samples != NO_NUMBER && list->lines.len + (extra > 0) != most &&
           list->sum + extra < t->samples - dropped;
}

/* ---- Modules ---- */

static uint32_t add_mapping(struct totk *t, struct span path, uint64_t start, uint64_t size)
{
    /* Windows spells one DLL in several cases, even between two runs. */
    uint32_t module = builder_module_nocase(t->b, span_basename(path));
    uint32_t mapping = builder_add_mapping(t->b, module, path);

    builder_edit_mapping(t->b, mapping)->start = start;
    builder_edit_mapping(t->b, mapping)->size = size;
    vec_push(&t->mappings, (struct keyed){.key = start, .id = mapping});
    return mapping;
}

/* The console gives the range of the exe's code, and may not list the exe among its modules. */
static uint32_t place_console_exe(struct totk *t, uint32_t exe)
{
    if (exe == NO_ID)
        exe = add_mapping(t, SPAN("exe"), t->text_start, t->text_end - t->text_start);

    struct anchor first = {builder_text(t->b, SPAN("__text_start")), 0};
    struct anchor last = {builder_text(t->b, SPAN("__eh_frame_start")), 0};
    struct mapping *mapping = builder_edit_mapping(t->b, exe);
    first.offset = t->text_start - mapping->start;
    last.offset = t->text_end - mapping->start;
    mapping->first = first;
    mapping->last = last;
    mapping->size = MAX(mapping->size, last.offset);
    return exe;
}

static void add_mappings(struct totk *t)
{
    bool has_text = t->text_end > t->text_start;
    uint32_t exe = NO_ID;

    for (size_t i = 0; i < t->modules.len; i++) {
        struct totk_module module = t->modules.at[i];
        uint32_t mapping =
            add_mapping(t, span_of(builder_text_of(t->b, module.path)), module.start, module.size);

        if (has_text ? t->text_start - module.start < module.size
                     : t->has_base && module.start == t->base)
            exe = mapping;
    }
    if (has_text)
        exe = place_console_exe(t, exe);
    if (exe != NO_ID)
        builder_set_main(t->b, exe);
    else if (t->leaves.lines.len || t->thread_leaves.lines.len || t->chains.lines.len ||
             t->timed_count)
        load_damage(t->ld, "no module starts at the exe's base address, so none is the exe");
}

/* Generated code and unloaded DLLs are in no module. */
static uint32_t mapping_holding(struct totk *t, uint64_t address)
{
    const struct keyed *nearest = t->mappings.at;

    for (size_t count = t->mappings.len; count > 1; count -= count / 2)
        nearest += nearest[count / 2].key <= address ? count / 2 : 0;
    if (nearest && address - nearest->key < builder_edit_mapping(t->b, nearest->id)->size)
        return nearest->id;
    return builder_mapping(t->b, SPAN("unknown"));
}

static void place_locations(struct totk *t)
{
    add_mappings(t);
    sort_keyed(t->mappings.at, t->mappings.len);
    for (uint32_t i = t->first_location; i < builder_next_location(t->b); i++) {
        struct location *location = builder_edit_location(t->b, i);

        location->mapping = mapping_holding(t, location->offset);
        location->offset -= builder_edit_mapping(t->b, location->mapping)->start;
    }
}

/* ---- Run profiles ---- */

/* With chains on, the in-process Windows writer miscounts it. Only that one gives full paths. */
static bool can_trust_in_exe(const struct totk *t)
{
    for (size_t i = 0; i < t->modules.len && t->chains.lines.len && !t->is_console; i++)
        if (strpbrk(builder_text_of(t->b, t->modules.at[i].path), "\\/"))
            return false;
    return true;
}

static bool has_leaves_of_other(const struct totk *t, uint32_t thread)
{
    for (size_t i = 0; i < t->thread_leaves.lines.len; i++)
        if (t->thread_leaves.lines.at[i].thread != thread && t->thread_leaves.lines.at[i].count)
            return true;
    return false;
}

/* Records the `thread` lines. Returns the only thread that was sampled, or NO_ID. */
static uint32_t add_threads(struct totk *t)
{
    bool trust_in_exe = can_trust_in_exe(t);
    uint32_t sampled = NO_ID;
    size_t sampled_count = 0;

    for (size_t i = 0; i < t->threads.len && !t->is_dump; i++) {
        const struct totk_thread *line = &t->threads.at[i];

        if (line->samples == 0)
            continue;
        sampled = builder_thread(t->b, NO_NUMBER, line->tid);
        sampled_count++;
        builder_edit_thread(t->b, sampled)->stated = line->samples;
        if (trust_in_exe)
            builder_edit_thread(t->b, sampled)->stated_in_main = line->in_exe;
    }
    /* A thread that ended early has samples but no line. */
    if (sampled_count == 1 && !has_leaves_of_other(t, sampled) &&
        builder_edit_thread(t->b, sampled)->stated >= MAX(t->leaves.sum, t->chains.sum))
        return sampled;
    return NO_ID;
}

/* `trip` and `rip` lines are the same samples. Leaves the latter only what the former lack. */
static void subtract_thread_leaves(struct totk *t)
{
    struct idmap addresses = {0}; /* from a stack to its place in `known` */
    i64_vec known = {0};
    size_t kept = 0;

    for (size_t i = 0; i < t->thread_leaves.lines.len; i++) {
        uint32_t *place = idmap_slot(&addresses, t->thread_leaves.lines.at[i].stack);

        if (*place == NO_ID) {
            *place = (uint32_t)known.len;
            vec_push(&known, 0);
        }
        known.at[*place] += t->thread_leaves.lines.at[i].count;
    }
    for (size_t i = 0; i < t->leaves.lines.len; i++) {
        struct totk_count line = t->leaves.lines.at[i];
        uint32_t place = idmap_get(&addresses, line.stack);

        if (place != NO_ID) {
            int64_t shared = MIN(line.count, known.at[place]);

            known.at[place] -= shared;
            line.count -= shared;
            t->leaves.sum -= shared;
        }
        if (line.count || place == NO_ID)
            t->leaves.lines.at[kept++] = line;
    }
    t->leaves.lines.len = kept;
    idmap_free(&addresses);
    vec_free(&known);
}

/* Makes `leaves` hold each sample of the two lists once. */
static void merge_leaves(struct totk *t)
{
    subtract_thread_leaves(t);
    for (size_t i = 0; i < t->thread_leaves.lines.len; i++)
        vec_push(&t->leaves.lines, t->thread_leaves.lines.at[i]);
    /* Weighing reports an overflow. */
    t->leaves.sum += MIN(t->thread_leaves.sum, INT64_MAX - t->leaves.sum);
}

static bool add_list(struct totk *t, const struct totk_list *list, uint32_t sole_thread,
                     uint32_t metric, uint8_t flags)
{
    uint32_t usual = sole_thread;

    for (size_t i = 0; i < list->lines.len; i++) {
        const struct totk_count *line = &list->lines.at[i];

        if (line->thread == NO_ID && usual == NO_ID)
            usual = builder_thread(t->b, NO_NUMBER, NO_NUMBER);
        uint32_t sample =
            builder_sample(t->b, line->stack, line->thread == NO_ID ? usual : line->thread, flags);
        if (!load_weigh(t->ld, sample, metric, decimal_whole(line->count)))
            return false;
    }
    return true;
}

static void describe_list(struct totk *t, const struct totk_list *list, const char *name,
                          bool is_short)
{
    if (list->lines.len == 0)
        return;
    if (t->samples == NO_NUMBER)
        builder_fact(t->b, name, "%s samples", human_count(list->sum).text);
    else
        builder_fact(t->b, name, "%s samples in %s lines, %s of those taken",
                     human_count(list->sum).text, human_count((int64_t)list->lines.len).text,
                     human_share(list->sum, t->samples).text);
    if (list->dropped)
        load_notice(t->ld, "the sampler had no room for the %s of %s samples", name,
                    human_count(list->dropped).text);
    if (is_short)
        load_damage(t->ld,
                    "its %s add up to %s of %s samples: lines are missing, or it is cut short",
                    name, human_count(list->sum).text, human_count(t->samples).text);
}

static bool add_untimed_samples(struct totk *t, uint32_t metric)
{
    /* Only `rip` lines have a known limit, so only they tell the writer's cut from the file's. */
    bool lacks_lines = totk_falls_short(t, t->leaves.lines.len ? &t->leaves : &t->thread_leaves, 0);

    merge_leaves(t);

    uint32_t thread = add_threads(t);
    uint8_t chain_flags = t->leaves.lines.len ? SAMPLE_CHAIN_ONLY : 0;
    describe_list(t, &t->leaves, "leaves",
                  lacks_lines && t->leaves.sum < t->samples - t->leaves.dropped);
    describe_list(t, &t->thread_leaves, "leaves by thread", false);
    describe_list(t, &t->chains, "chains", totk_falls_short(t, &t->chains, 0));
    if (t->is_dump && t->chains.lines.len)
        load_damage(t->ld,
                    "the dump has no tstack lines, so no threads or times; is it cut short?");
    return add_list(t, &t->leaves, thread, metric, SAMPLE_LEAF_ONLY) &&
           add_list(t, &t->chains, thread, metric, chain_flags);
}

/* ---- Dumps ---- */

static uint32_t first_timed(const struct totk *t)
{
    return builder_next_sample(t->b) - (uint32_t)t->timed_count;
}

struct thread_clock {
    bool has_last;
    uint32_t last; /* its latest sample so far */
    int64_t longest_gap;
};

static bool set_length(struct totk *t, uint32_t sample, uint32_t wall, int64_t length)
{
    builder_time(t->b, sample, builder_sample_start(t->b, sample), length);
    return load_weigh(t->ld, sample, wall, (struct decimal){length, 6});
}

/* A thread's last sample lasts to the window's end, unless the thread seems to have ended. */
static int64_t last_length(const struct totk *t, const struct thread_clock *clock)
{
    int64_t left = t->frame_length + TOTK_LEAD_IN - builder_sample_start(t->b, clock->last);

    if (t->frame_length && left > 0)
        return clock->longest_gap ? MIN(left, clock->longest_gap) : left;
    return (t->period_us > 0 ? MIN(t->period_us, 1000000) : 1000) * 1000;
}

/* NULL if they are in order, as they nearly always are. */
static struct keyed *order_by_time(const struct totk *t)
{
    uint32_t first = first_timed(t), rising = 1;

    while (rising < t->timed_count && builder_sample_start(t->b, first + rising - 1) <=
                                          builder_sample_start(t->b, first + rising))
        rising++;
    if (rising >= t->timed_count)
        return NULL;

    struct keyed *order = NEW_ARRAY(struct keyed, t->timed_count);
    for (uint32_t i = 0; i < t->timed_count; i++)
        order[i] = (struct keyed){sort_rising(builder_sample_start(t->b, first + i)), first + i};
    sort_keyed(order, t->timed_count);
    return order;
}

/* Ticks are uneven, so in `wall` a sample lasts until its thread's next. */
static bool add_wall_time(struct totk *t)
{
    uint32_t wall = builder_metric(t->b, SPAN("wall"), SPAN("milliseconds"), METRIC_SPREAD);
    struct keyed *order = order_by_time(t);
    VEC(struct thread_clock) clocks = {0}; /* by thread */
    bool ok = true;

    for (uint32_t i = 0, first = first_timed(t); ok && i < t->timed_count; i++) {
        uint32_t sample = order ? order[i].id : first + i,
                 thread = builder_sample_thread(t->b, sample);

        if (thread >= clocks.len)
            vec_resize(&clocks, thread + 1);

        struct thread_clock *clock = &clocks.at[thread];
        if (clock->has_last) {
            int64_t gap =
                builder_sample_start(t->b, sample) - builder_sample_start(t->b, clock->last);

            clock->longest_gap = MAX(clock->longest_gap, gap);
            ok = set_length(t, clock->last, wall, gap);
        }
        clock->last = sample;
        clock->has_last = true;
    }
    for (size_t i = 0; ok && i < clocks.len; i++)
        if (clocks.at[i].has_last)
            ok = set_length(t, clocks.at[i].last, wall, last_length(t, &clocks.at[i]));
    vec_free(&clocks);
    free(order);
    return ok;
}

/* The `stack` lines of a dump are these same samples again, and serve only as a check. */
static bool weigh_timed_samples(struct totk *t, uint32_t metric)
{
    struct builder *b = t->b;

    if ((int64_t)t->timed_count < t->chains.sum)
        load_damage(t->ld, "it has %s tstack lines for %s samples: the rest are missing or cut off",
                    human_count((int64_t)t->timed_count).text, human_count(t->chains.sum).text);
    builder_origin(b, 0);
    builder_capture(b)->start = 0;
    if (t->frame_length)
        builder_capture(b)->end = t->frame_length + TOTK_LEAD_IN;
    for (uint32_t i = 0; i < t->timed_count; i++)
        if (!load_weigh(t->ld, first_timed(t) + i, metric, decimal_whole(1)))
            return false;
    return add_wall_time(t);
}

static void relate_to_run(struct totk *t)
{
    static const char dump_kind[] = "totk slow-frame dump";
    struct capture *capture = builder_capture(t->b);

    capture->kind = t->is_dump ? dump_kind : "totk run profile";
    capture->run = totk_run_of(t->ld);
    if (t->is_dump) {
        capture->frame_length = MAX(t->frame_length, 1);
    } else {
        capture->frames_kind = dump_kind;
        totk_find_dumps(t->ld);
    }
    if (t->frame != NO_NUMBER)
        capture->labels = builder_with_label(
            t->b, NO_LABELS, builder_number_label(t->b, SPAN(LABEL_FRAME), t->frame, SPAN("")));
}

static void describe_capture(struct totk *t)
{
    static const char dumps[] = "Record with TOTK_PROFILE_SLOW=<ms>, and open a slow frame's dump.";
    struct capture *capture = builder_capture(t->b);

    capture->taken = t->samples;
    capture->lost = t->leaves.dropped;
    capture->advice[LACK_CHAINS] = "Record with TOTK_PROFILE_CHAINS=1 to get them.";
    capture->advice[LACK_TIMES] = dumps;
    capture->advice[LACK_THREAD_IDS] =
        "Record one thread with TOTK_PROFILE_MAIN=1 or TOTK_PROFILE_RENDER=1, or open a "
        "slow-frame dump from TOTK_PROFILE_SLOW=<ms>.";
    if (t->period_us != NO_NUMBER)
        builder_fact(t->b, "period", "%s us requested; real ticks are longer and uneven",
                     human_count(t->period_us).text);
    if (t->unknown_lines)
        builder_fact(t->b, "lines with an unknown keyword", "%s",
                     human_count((int64_t)t->unknown_lines).text);
}

bool totk_make_model(struct totk *t)
{
    uint32_t metric = builder_metric(t->b, SPAN("samples"), SPAN("count"), METRIC_AT_START);

    t->is_dump |= t->timed_count > 0;
    relate_to_run(t);
    describe_capture(t);
    place_locations(t);
    return t->timed_count ? weigh_timed_samples(t, metric) : add_untimed_samples(t, metric);
}
