#include "analysis/info.h"

#include "analysis/opening.h"
#include "base/human.h"
#include "base/sort.h"

static void add(struct info *info, const char *name, const char *value)
{
    vec_push(&info->rows, (struct info_row){name, arena_copy(&info->arena, span_of(value))});
}

static void describe_symbols(const struct profile *p, uint32_t capture, struct info *info)
{
    enum { MOST_LISTED = 8 };
    int64_t named = 0;

    for (size_t i = 0; i < p->mappings.len; i++) {
        const struct mapping *mapping = &p->mappings.at[i];
        const char *module = profile_module_name(p, mapping->module);

        if (mapping->capture != capture)
            continue;
        if (p->modules.at[mapping->module].is_main && !mapping->code)
            add(info, "main program", profile_text(p, mapping->path));
        if (mapping->symbols && !mapping->code && named++ < MOST_LISTED)
            add(info, arena_printf(&info->arena, "symbols of %s", module),
                arena_printf(&info->arena, "%s%s%s%s", profile_text(p, mapping->symbols),
                             mapping->debug_file ? " + " : "", profile_text(p, mapping->debug_file),
                             mapping->guessed ? " (guessed)" : ""));
    }
    if (named > MOST_LISTED)
        add(info, "more modules with symbols", human_count(named - MOST_LISTED).text);
}

static void describe_capture(const struct profile *p, uint32_t id, struct info *info)
{
    const struct capture *capture = &p->captures.at[id];

    add(info, capture->is_base ? "base file" : "file", capture->path);
    add(info, "format", capture->format);
    if (strcmp(capture->kind, capture->format) != 0)
        add(info, "kind", capture->kind);
    if (capture->taken != NO_NUMBER)
        add(info, "samples taken", human_count(capture->taken).text);
    add(info, "duration",
        capture->has_times ? human_duration(capture->end - capture->start).text : "not recorded");
    if (!capture->has_chains)
        add(info, "chains",
            capture->has_edges ? "not recorded; only direct calls" : "not recorded");
    for (size_t i = 0; i < p->facts.len; i++)
        if (p->facts.at[i].capture == id)
            add(info, p->facts.at[i].name, p->facts.at[i].value);
    describe_symbols(p, id, info);
}

static bool counts_for_self(const struct profile *p, uint32_t bucket)
{
    return !(p->buckets.at[bucket].flags & SAMPLE_CHAIN_ONLY) &&
           !p->threads.at[p->buckets.at[bucket].thread].is_base;
}

static void describe_metric(const struct profile *p, const struct metric *metric, struct info *info)
{
    int64_t sum = 0;

    for (size_t i = 0; i < metric->weights.len; i++)
        sum += counts_for_self(p, p->samples.bucket.at[i]) ? sample_weight(metric, i) : 0;
    bool is_bare = !human_names_unit(metric->unit) && strcmp(metric->unit, "count") != 0;
    add(info, arena_printf(&info->arena, "metric %s", metric->name),
        arena_printf(&info->arena, "%s%s%s%s",
                     human_weight((struct decimal){sum, metric->scale}, metric->unit).text,
                     is_bare ? " " : "", is_bare ? metric->unit : "",
                     metric == &p->metrics.at[p->default_metric] ? " (the default)" : ""));
}

static const char *remedy_for(const struct profile *p, uint32_t module)
{
    for (size_t i = 0; i < p->mappings.len; i++)
        if (p->mappings.at[i].module == module && p->mappings.at[i].remedy)
            return profile_text(p, p->mappings.at[i].remedy);
    return "";
}

/* The modules in which the most weight falls on addresses without a symbol. */
static void describe_unnamed(const struct answer *answer, struct info *info)
{
    enum { MOST_LISTED = 12 };
    const struct profile *p = answer->profile;
    const struct metric *metric = answer->selection->metric;
    struct keyed *modules = NEW_ARRAY(struct keyed, p->modules.len);
    int64_t *weights = NEW_ARRAY(int64_t, p->modules.len), all = 0;
    size_t listed = 0;

    for (size_t i = 0; i < metric->weights.len; i++) {
        uint32_t bucket = p->samples.bucket.at[i], leaf = answer->catalog->leaf_frames[bucket];

        if (!counts_for_self(p, bucket))
            continue;
        all += llabs(sample_weight(metric, i));
        if (leaf != no_stack_frame(p) && !p->functions.at[p->frames.at[leaf].function].name)
            weights[profile_frame_module(p, leaf)] += llabs(sample_weight(metric, i));
    }
    for (uint32_t i = 0; i < p->modules.len; i++)
        modules[i] = (struct keyed){sort_falling(weights[i]), i};
    sort_keyed(modules, p->modules.len);
    for (; listed < MIN(p->modules.len, MOST_LISTED) && weights[modules[listed].id]; listed++) {
        uint32_t module = modules[listed].id;
        const char *remedy = remedy_for(p, module);

        add(info,
            arena_printf(&info->arena, "no symbols in %s",
                         module == NO_MODULE ? "unknown" : profile_module_name(p, module)),
            arena_printf(&info->arena, "%s of the leaves%s%s",
                         human_share(weights[module], all).text, *remedy ? ": " : "", remedy));
    }
    if (listed)
        add(info, "to get symbols",
            "give a module's symbol file on the command line, with "
            "--map MODULE=FILE, or in a folder with --symbol-path DIR");
    free(weights);
    free(modules);
}

static void describe_given(const struct answer *answer, struct info *info)
{
    const struct given_names *given = &answer->catalog->rules->names;

    if (given->path)
        add(info, "names",
            arena_printf(&info->arena, "%s: %s given, %s used", given->path,
                         human_count((int64_t)given->rows.len).text,
                         human_count((int64_t)catalog_count_given(answer->catalog)).text));
}

void info_build(const struct answer *answer, struct info *info)
{
    const struct profile *p = answer->profile;

    for (uint32_t i = 0; i < p->captures.len; i++)
        describe_capture(p, i, info);
    if (opening_frames_beside(p))
        add(info, "slow frames beside it",
            arena_printf(
                &info->arena, "%zu, such as %s; give them too, to compare them with the run",
                opening_frames_beside(p), profile_text(p, p->captures.at[0].frame_files[0])));
    for (size_t i = 0; i < p->metrics.len; i++)
        if (p->metrics.at[i].on_side[SIDE_CURRENT])
            describe_metric(p, &p->metrics.at[i], info);
    add(info, "modules", human_count((int64_t)p->modules.len - 1).text);
    add(info, "functions", human_count((int64_t)p->functions.len).text);
    describe_unnamed(answer, info);
    describe_given(answer, info);
    for (size_t i = 0; i < answer->catalog->rules->files.len; i++)
        add(info, "configuration", answer->catalog->rules->files.at[i]);
}

void info_free(struct info *info)
{
    vec_free(&info->rows);
    arena_free(&info->arena);
}
