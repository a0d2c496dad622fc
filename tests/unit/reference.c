#include "reference.h"

#include "model/builder.h"
#include "query/options.h"

const char reference_rules[] = "startup name ^start$\n"
                               "skip name ^tramp$\n"
                               "own name ^a$\n"
                               "library module ^lib$ from ^c$\n"
                               "library module ^lib\n"
                               "running leaf ^d$\n"
                               "blocked module ^libwait$\n"
                               "blocked thread ^idle$ frame ^c$\n"
                               "category first code main name ^a$\n"
                               "category own code main\n"
                               "category {module}\n";

static const char *const names[] = {"a", "a", "b", "b", "c", "d", "start", "tramp", NULL};
static const char *const modules[] = {"app", "app", "lib", "libwait"};
static const char *const thread_names[] = {"", "worker", "worker", "idle"};

#define PICK(seed, array) ((array)[random_below(seed, ARRAY_LEN(array))])

static bool same(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

/* ---- Captures ---- */

void random_capture(uint64_t *seed, struct plain_capture *capture)
{
    capture->count = 20 + (int)random_below(seed, MOST_SAMPLES - 20);
    capture->lists_leaves = random_below(seed, 4) == 0;
    capture->has_base = random_below(seed, 3) == 0;
    for (int i = 0; i < capture->count; i++) {
        struct plain_sample *sample = &capture->samples[i];
        bool is_leaf = capture->lists_leaves && i >= 8 && random_below(seed, 2);

        *sample = (struct plain_sample){.is_base = capture->has_base && i % 2, .tid = i / 2 % 4};
        sample->depth = is_leaf ? 1 : (int)random_below(seed, MOST_DEPTH);
        sample->start = random_below(seed, TIME_SPAN);
        sample->duration = random_below(seed, 2) ? random_below(seed, 200) : 0;
        sample->weight = i < 8 || random_below(seed, 10) ? 1 + random_below(seed, 1000) : 0;
        sample->bytes = random_below(seed, 2) ? random_below(seed, 1000) : 0;
        sample->zone = i < 8 || capture->lists_leaves ? 1 + i / 2 % 3 : (int)random_below(seed, 4);
        sample->flags = random_below(seed, 8) == 0 ? SAMPLE_BLOCKED : 0;
        if (capture->lists_leaves)
            sample->flags |= is_leaf ? SAMPLE_LEAF_ONLY : SAMPLE_CHAIN_ONLY;
        for (int k = 0; k < sample->depth; k++) {
            struct plain_frame *frame = &sample->frames[k];

            frame->name = PICK(seed, names);
            frame->module = PICK(seed, modules);
            frame->offset = 1 + (int)random_below(seed, 2);
            if (k >= 2 && random_below(seed, 2)) /* cycles, and chains with a common start */
                *frame = frame[-2];
            else if (i && k < sample[-1].depth && random_below(seed, 2))
                *frame = sample[-1].frames[k];
        }
    }
}

static uint32_t build_stack(struct builder *b, const struct plain_sample *sample)
{
    uint32_t stack = EMPTY_STACK;

    for (int k = 0; k < sample->depth; k++) {
        const struct plain_frame *frame = &sample->frames[k];
        uint32_t mapping = builder_mapping(b, span_of(frame->module));
        uint32_t location = builder_add_address(b, mapping, (uint64_t)frame->offset, false);
        struct frame_text texts[2] = {{.name = span_of(frame->name ? frame->name : "")}};
        bool inlines = k + 1 < sample->depth && same(frame->name, "b") && frame[1].name &&
                       same(frame->module, frame[1].module);

        if (inlines)
            texts[1].name = span_of(sample->frames[++k].name);
        if (frame->name)
            builder_name_location(b, location, texts, 1U + inlines);
        stack = builder_stack(b, stack, location);
    }
    return stack;
}

struct profile *build_profile(const struct plain_capture *capture)
{
    struct builder b;

    builder_init(&b);
    for (int side = 0; side <= capture->has_base; side++) {
        builder_begin_capture(&b, "random", "random", side);
        builder_set_main(&b, builder_mapping(&b, SPAN("app")));
        builder_origin(&b, 0);

        uint32_t metric = builder_metric(&b, SPAN("time"), SPAN("count"), METRIC_SPREAD);
        uint32_t bytes = builder_metric(&b, SPAN("bytes/all"), SPAN("bytes"), METRIC_AT_START);
        for (int i = 0; i < capture->count; i++) {
            const struct plain_sample *plain = &capture->samples[i];

            if (plain->is_base != side)
                continue;
            uint32_t thread = builder_thread(&b, NO_NUMBER, plain->tid ? plain->tid : NO_NUMBER);
            uint32_t zone =
                plain->zone ? builder_number_label(&b, SPAN("zone"), plain->zone, SPAN("")) : NO_ID;
            uint32_t sample =
                builder_labelled_sample(&b, build_stack(&b, plain), thread,
                                        builder_with_label(&b, NO_LABELS, zone), plain->flags);
            builder_edit_thread(&b, thread)->name =
                builder_text(&b, span_of(thread_names[plain->tid]));
            builder_time(&b, sample, plain->start, plain->duration);
            assert_true(builder_weigh(&b, sample, metric, decimal_whole(plain->weight)));
            assert_true(builder_weigh(&b, sample, bytes, decimal_whole(plain->bytes)));
        }
        builder_settle_capture(&b);
        builder_end_capture(&b);
    }
    return builder_finish(&b);
}

/* ---- Queries ---- */

void random_edit(uint64_t *seed, struct query *query, struct arena *arena)
{
    static const char *const chain_options[] = {"focus", "ignore", "hide", "mark-blocked",
                                                "mark-running"};
    static const char *const selectors[] = {"^a$",     "^b$",    "^c$",       "^start$",
                                            "^tramp$", "@^lib$", "@^libwait$"};
    static const char *const threads[] = {"1", "2", "3", "^worker$", "^a$|^worker$"};
    static const char *const labels[] = {"zone=1", "zone=2..", "zone!=3", "zone=(none)",
                                         "zone=[12]"};
    static const char *const others[][2] = {
        {"blocked", "exclude"},
        {"blocked", "include"},
        {"raw", "on"},
        {"raw", "off"},
        {"by", "module"},
        {"by", "function"},
        {"by", "function"},
        {"collapse-recursion", "on"},
        {"collapse-recursion", "off"},
        {"own", "on"},
        {"own", "off"},
        {"swap", "on"},
        {"swap", "off"},
    };
    uint32_t kind = random_below(seed, 9), from = random_below(seed, TIME_SPAN);
    const char *const *other = PICK(seed, others), *name = other[0], *value = other[1];
    struct error err;

    if (kind < 3) {
        name = PICK(seed, chain_options);
        value = PICK(seed, selectors);
    } else if (kind == 3) {
        name = random_below(seed, 4) ? "thread" : "base-thread";
        value = PICK(seed, threads);
    } else if (kind == 4) {
        name = random_below(seed, 3) ? "range" : "base-range";
        value = arena_printf(arena, "%uns:%uns", from / 2, from + random_below(seed, TIME_SPAN));
    } else if (kind == 5) {
        name = random_below(seed, 3) ? "label" : "base-label";
        value = PICK(seed, labels);
    }
    if (kind <= 5 && random_below(seed, 5) < 3) /* or the filters would soon leave nothing */
        value = NULL;
    assert_true(option_set(option_named(query_options, span_of(name)), query, value, arena, &err));
}

static bool matches(const char *selector, const struct plain_frame *frame)
{
    const char *subject = *selector == '@' ? frame->module : frame->name;
    char pattern[32];

    snprintf(pattern, sizeof pattern, "%s^%s$", *selector == '@' ? "@" : "",
             subject ? subject : "");
    return same(pattern, selector);
}

static bool matches_any(struct words selectors, const struct plain_frame *frame)
{
    for (size_t i = 0; i < selectors.len; i++)
        if (matches(selectors.at[i], frame))
            return true;
    return false;
}

static bool holds(const struct plain_sample *sample, const char *selector)
{
    for (int k = 0; k < sample->depth; k++)
        if (matches(selector, &sample->frames[k]))
            return true;
    return false;
}

static struct plain_sample tidied(const struct plain_sample *sample)
{
    struct plain_sample out = *sample;

    out.depth = 0;
    for (int k = 0; k < sample->depth; k++)
        if (!same(sample->frames[k].name, "tramp") &&
            (out.depth || !same(sample->frames[k].name, "start")))
            out.frames[out.depth++] = sample->frames[k];
    if (out.depth == 0 && sample->depth)
        out.frames[out.depth++] = sample->frames[sample->depth - 1];
    return out;
}

static struct shown_name label_of(const struct plain_frame *frame, enum grouping by, bool raw,
                                  bool *merges)
{
    struct shown_name label = {.module = frame->module};

    *merges = by == BY_MODULE || (!frame->name && !raw && !same(frame->module, "app"));
    if (by == BY_MODULE || frame->name)
        snprintf(label.name, sizeof label.name, "%s",
                 by == BY_MODULE ? frame->module : frame->name);
    else if (*merges)
        snprintf(label.name, sizeof label.name, "[%s]", frame->module);
    else
        snprintf(label.name, sizeof label.name, "%s!+0x%d", frame->module, frame->offset);
    return label;
}

static bool same_name(const struct shown_name *a, const struct shown_name *b)
{
    return same(a->name, b->name) && same(a->module, b->module);
}

static void collapse_end(struct seen *seen)
{
    for (int length = 1; 2 * length <= seen->depth; length++) {
        int equal = 0;

        for (int k = seen->depth - length; k < seen->depth; k++)
            equal += same_name(&seen->chain[k], &seen->chain[k - length]);
        if (equal == length) {
            seen->depth -= length;
            return;
        }
    }
}

static void show_chain(const struct plain_sample *original, const struct plain_sample *sample,
                       const struct query *query, struct seen *seen)
{
    const struct plain_frame *leaf = NULL;
    bool merges;

    for (int k = 0; k < sample->depth; k++) {
        const struct plain_frame *frame = &sample->frames[k];

        if (query->own && same(frame->module, "lib") && same(frame->name, "c"))
            break;
        if (matches_any(query->hide, frame) ||
            (query->own && !same(frame->module, "app") && !same(frame->name, "a")))
            continue;
        leaf = &sample->frames[k];
        struct shown_name label = label_of(leaf, query->by, query->raw, &merges);
        if (!(merges && seen->depth && same_name(&label, &seen->chain[seen->depth - 1])))
            seen->chain[seen->depth++] = label;
        if (query->collapse)
            collapse_end(seen);
    }
    if (!leaf && original->depth &&
        !matches_any(query->hide, &original->frames[original->depth - 1])) {
        leaf = &original->frames[original->depth - 1];
        seen->chain[seen->depth++] = label_of(leaf, query->by, query->raw, &merges);
    }
    if (!leaf)
        seen->chain[seen->depth++] = (struct shown_name){"(no stack)", ""};
    seen->category = !leaf                        ? "(no stack)"
                     : !same(leaf->module, "app") ? leaf->module
                     : same(leaf->name, "a")      ? "first"
                                                  : "own";
}

static bool is_blocked(const struct plain_sample *original, const struct plain_sample *sample,
                       const struct query *query)
{
    const struct plain_frame *leaf =
        original->depth ? &original->frames[original->depth - 1] : NULL;

    for (int k = sample->depth; k--;) {
        if (matches_any(query->mark_running, &sample->frames[k]))
            return false;
        if (matches_any(query->mark_blocked, &sample->frames[k]))
            return true;
    }
    if (leaf && same(leaf->name, "d"))
        return false;
    return (leaf && same(leaf->module, "libwait")) ||
           (original->tid == 3 && holds(original, "^c$")) || original->flags & SAMPLE_BLOCKED;
}

/* Its id, or else the function that it starts in after the start-up frames. */
static void name_thread(const struct plain_sample *sample, bool raw, struct seen *seen)
{
    bool merges;

    snprintf(seen->thread, sizeof seen->thread, "%d", sample->tid);
    if (sample->tid)
        return;
    struct plain_sample tidy = tidied(sample);
    snprintf(seen->thread, sizeof seen->thread, "%s",
             tidy.depth ? label_of(tidy.frames, BY_FUNCTION, raw, &merges).name : "(no stack)");
}

static bool is_wanted_thread(const struct plain_sample *sample, const struct seen *seen,
                             struct words wanted)
{
    for (size_t i = 0; i < wanted.len; i++)
        if (same(wanted.at[i], seen->thread) ||
            (strstr(wanted.at[i], "worker") && same(thread_names[sample->tid], "worker")) ||
            (strstr(wanted.at[i], "^a$") && same(seen->thread, "a") &&
             !(sample->flags & SAMPLE_LEAF_ONLY)))
            return true;
    return wanted.len == 0;
}

static bool is_wanted_zone(int zone, struct words filters)
{
    bool is_kept = false, keeps_all = true;

    for (size_t i = 0; i < filters.len; i++) {
        if (same(filters.at[i], "zone!=3") && zone == 3)
            return false;
        keeps_all &= same(filters.at[i], "zone!=3");
        is_kept |= (same(filters.at[i], "zone=1") && zone == 1) ||
                   (same(filters.at[i], "zone=2..") && zone >= 2) ||
                   (same(filters.at[i], "zone=(none)") && zone == 0) ||
                   (same(filters.at[i], "zone=[12]") && (zone == 1 || zone == 2));
    }
    return is_kept || keeps_all;
}

/* The weight that has accrued by a time, to the nearest whole. */
static int64_t weight_before(const struct plain_sample *sample, int64_t time)
{
    if (time <= sample->start)
        return 0;
    if (time >= sample->start + sample->duration)
        return sample->weight;
    return (sample->weight * (time - sample->start) + sample->duration / 2) / sample->duration;
}

struct seen see(const struct plain_capture *capture, int index, const struct query *query, int side)
{
    const struct plain_sample *original = &capture->samples[index];
    struct plain_sample sample = query->raw ? *original : tidied(original);
    bool compares = capture->has_base || query->base_range.is_set || query->base_threads.len ||
                    query->base_labels.len;
    bool as_base = compares && side != query->swap;
    struct time_range range =
        as_base && query->base_range.is_set ? query->base_range : query->range;
    struct words threads =
        as_base && query->base_threads.len ? query->base_threads : query->threads;
    struct seen seen = {0};

    show_chain(original, &sample, query, &seen);
    name_thread(original, query->raw, &seen);
    snprintf(seen.zone, sizeof seen.zone, original->zone ? "zone=%d" : "zone=(none)",
             original->zone);

    bool kept =
        (compares || side == SIDE_CURRENT) && original->is_base == (as_base && capture->has_base) &&
        is_wanted_thread(original, &seen, threads) &&
        is_wanted_zone(original->zone,
                       as_base && query->base_labels.len ? query->base_labels : query->labels) &&
        !(query->exclude_blocked && is_blocked(original, &sample, query));
    for (size_t i = 0; i < query->focus.len; i++)
        kept &= holds(&sample, query->focus.at[i]);
    for (size_t i = 0; i < query->ignore.len; i++)
        kept &= !holds(&sample, query->ignore.at[i]);

    int64_t weight = range.is_set
                         ? weight_before(original, range.to) - weight_before(original, range.from)
                         : original->weight;
    bool self_from_chains = query->focus.len || query->ignore.len || query->hide.len ||
                            query->own || query->mark_blocked.len || query->mark_running.len ||
                            (threads.len && !original->tid);
    if (kept && !(original->flags & SAMPLE_LEAF_ONLY))
        seen.in_chain = weight;
    if (kept && !(original->flags & (self_from_chains ? SAMPLE_LEAF_ONLY : SAMPLE_CHAIN_ONLY)))
        seen.self = weight;
    return seen;
}
