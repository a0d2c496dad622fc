#include "symbols/symbolize.h"

#include "base/clock.h"
#include "base/human.h"
#include "base/sort.h"
#include "symbols/binary/build_id.h"
#include "symbols/choose.h"
#include "symbols/maps/kallsyms.h"
#include "symbols/search/places.h"
#include "symbols/search/search.h"

/* What naming one capture took and gave. */
struct tally {
    size_t known, used;
    int64_t milliseconds;
    bool is_native; /* it took more than maps */
};

struct symbolizer {
    struct builder *builder;
    struct profile *profile;
    struct symbol_search search;
    struct choice *choices; /* for each mapping */
    struct tally *tallies;  /* for each capture */
    struct idmap counted;   /* the files in `known`, by capture and path */
    bool *is_askable;       /* for each mapping: debuginfod may have what it lacks */
    uint32_t warned_of;     /* the mapping of a program without names, or NO_MAPPING */
};

/* The binary still knows the bounds, if not the names, of what a map leaves out. */
static void name_rest(struct symbolizer *s, struct naming job)
{
    id_vec rest = {0};

    for (size_t i = 0; i < job.count; i++)
        if (!s->profile->locations.at[job.locations[i]].frame_count)
            vec_push(&rest, job.locations[i]);
    job.locations = rest.at;
    job.count = rest.len;
    job.is_rest = true;
    binary_name(&job.binary->file, &job);
    vec_free(&rest);
}

static void use_names(struct symbolizer *s, struct symfile *file, const struct naming *job)
{
    struct mapping *mapping = builder_edit_mapping(s->builder, job->mapping);
    struct tally *tally = &s->tallies[mapping->capture];
    size_t functions = s->profile->functions.len;

    mapping->symbols = builder_text(s->builder, span_of(file->path));
    mapping->proven = symfile_fit(file, s->profile, job->mapping) == FIT_SURE;
    mapping->remedy = 0;
    file->name(file, job);
    if (job->binary && file != &job->binary->file)
        name_rest(s, *job);
    for (; functions < s->profile->functions.len; functions++)
        tally->used += s->profile->functions.at[functions].name != 0;
    if (binary_of(file) && binary_of(file)->shared_path)
        mapping->shared_file = builder_text(s->builder, span_of(binary_of(file)->shared_path));

    if (idmap_add(&s->counted, idmap_pair(mapping->capture, mapping->symbols)))
        tally->known += file->symbol_count;
}

/* Without a build id, only its age tells that a given program is no longer the one that ran. */
static void doubt_if_newer(struct profile *p, struct mapping *mapping, const char *path)
{
    const char *capture = p->captures.at[mapping->capture].path;

    if (!mapping->build_id && (mapping->offsets_in_file || mapping->offsets_are_addresses) &&
        file_is_same(path, profile_text(p, mapping->path)) && file_is_newer(path, capture)) {
        mapping->guessed = true;
        warnings_add(&p->warnings, WARN_NOTICE, path, 0,
                     "it is newer than %s; if it was built again, names and code are wrong",
                     capture);
    }
}

/* Notes where the mapping's code is, and how its offsets turn into the addresses of a map. */
static void use_code(struct symbolizer *s, const struct binary *binary, struct naming *job)
{
    struct mapping *mapping = builder_edit_mapping(s->builder, job->mapping);

    mapping->binary = builder_text(s->builder, span_of(binary->file.path));
    mapping->binary_stamp = binary->held.stamp;
    if (binary->debug_path)
        mapping->debug_file = builder_text(s->builder, span_of(binary->debug_path));
    s->tallies[mapping->capture].is_native = true;
    if (s->choices[job->mapping].code)
        doubt_if_newer(s->profile, mapping, binary->file.path);
    for (size_t i = 0; mapping->offsets_in_file && !job->has_file_base && i < job->count; i++) {
        uint64_t offset = s->profile->locations.at[job->locations[i]].offset, address = 0;

        job->has_file_base = binary_address(binary, s->profile, mapping, offset, &address);
        job->file_base = address - offset;
    }
}

static void name_kernel(struct symbolizer *s, const struct naming *job)
{
    struct symfile *file = search_kernel(&s->search, job->mapping);

    if (file) {
        s->tallies[s->profile->mappings.at[job->mapping].capture].is_native = true;
        use_names(s, file, job);
    }
}

/* A map is the better guide to a stripped binary, and to the exe of a capture that has none. */
static void name_by_search(struct symbolizer *s, struct binary *binary, const struct naming *job)
{
    const struct mapping *mapping = &s->profile->mappings.at[job->mapping];
    bool is_enough = binary && binary->has_all_symbols;
    struct symfile *map = is_enough ? NULL : search_names(&s->search, job->mapping);

    if (!map && !binary && search_suits_map(s->profile, mapping))
        map = search_beside(&s->search, job->mapping);
    if (map) {
        use_names(s, map, job);
    } else if (binary) {
        use_names(s, &binary->file, job);
        if (!is_enough && binary->pdb_path && *binary->pdb_path && !binary->pdb)
            set_remedy(s->builder, job->mapping, "give %s of the build of %s, or its linker map",
                       span_basename(span_of(binary->pdb_path)).at, binary->file.path);
        else if (!is_enough && profile_module_name(s->profile, mapping->module)[0] != '[')
            set_remedy(s->builder, job->mapping,
                       "%s is stripped; install its debug file, or give that or its linker map",
                       binary->file.path);
    }
}

static void name_mapping(struct symbolizer *s, struct naming *job)
{
    const struct profile *p = s->profile;
    struct choice choice = s->choices[job->mapping];
    bool in_kernel = kallsyms_is_kernel(p, job->mapping);
    bool in_module =
        !in_kernel && job->count && p->locations.at[job->locations[0]].flags & FRAME_KERNEL;
    struct binary *binary =
        choice.code ? binary_of(choice.code)
        : in_module || (job->count == 0 && !p->mappings.at[job->mapping].offsets_are_addresses)
            ? NULL
            : search_binary(&s->search, job->mapping, choice.names != NULL);

    if (choice.code && !choice.names && job->count)
        binary = search_completed(&s->search, job->mapping, binary);
    if (job->count || binary)
        choice.names = search_pdb(&s->search, job->mapping, binary, choice.names);
    job->binary = binary;
    if (binary)
        use_code(s, binary, job);
    if (choice.names && binary_of(choice.names) && binary)
        builder_edit_mapping(s->builder, job->mapping)->debug_file =
            builder_text(s->builder, span_of(choice.names->path));
    if (choice.names)
        use_names(s, choice.names, job);
    else if (job->count && !binary && (in_kernel || in_module))
        name_kernel(s, job);
    else if (job->count || binary)
        name_by_search(s, binary, job);
    s->is_askable[job->mapping] = !in_module && search_advise(&s->search, job->mapping, binary);

    struct mapping *mapping = builder_edit_mapping(s->builder, job->mapping);
    const struct binary *used = choice.names ? binary_of(choice.names) : binary;
    if (used && used->pdb && !mapping->proven && !choice.code && !s->choices[job->mapping].names)
        mapping->guessed = true; /* only the size of the image speaks for it */
}

/* Info explains every module. Of the program itself nobody should have to ask. */
static void warn_if_nameless(struct symbolizer *s, const struct naming *job, size_t named)
{
    struct profile *p = s->profile;
    const struct mapping *mapping = &p->mappings.at[job->mapping];

    if (job->count <= named || mapping->symbols || !mapping->remedy ||
        !p->modules.at[mapping->module].is_main || s->warned_of)
        return;
    s->warned_of = job->mapping;
    warnings_add(&p->warnings, WARN_NOTICE, p->captures.at[mapping->capture].path, 0,
                 "%s has %s names: %s", profile_module_name(p, mapping->module),
                 named ? "few" : "no", profile_text(p, mapping->remedy));
}

static bool name_mappings(struct symbolizer *s, struct error *err)
{
    const struct profile *p = s->profile;
    size_t count = p->mappings.len;
    id_vec *unnamed = NEW_ARRAY(id_vec, count);
    struct keyed *by_module = NEW_ARRAY(struct keyed, count);
    size_t *named = NEW_ARRAY(size_t, count); /* by the capture itself */
    bool ok = true;

    for (uint32_t i = 0; i < count; i++)
        by_module[i] = (struct keyed){p->mappings.at[i].module, i};
    sort_keyed(by_module, count);
    for (uint32_t i = 0; i < p->locations.len; i++)
        if (p->locations.at[i].frame_count)
            named[p->locations.at[i].mapping]++;
        else if (p->locations.at[i].offset != NO_OFFSET)
            vec_push(&unnamed[p->locations.at[i].mapping], i);
    for (size_t next = NO_MAPPING + 1; ok && next < count; next++) {
        uint32_t i = by_module[next].id;
        struct naming job = {.builder = s->builder,
                             .options = s->search.options,
                             .mapping = i,
                             .locations = unnamed[i].at,
                             .count = unnamed[i].len,
                             .progress = s->search.progress};
        int64_t start = clock_ms();
        size_t warned = p->warnings.lines.len;

        if (by_module[next].key != by_module[next - 1].key)
            search_next_module(&s->search);
        name_mapping(s, &job);
        if (p->warnings.lines.len == warned)
            warn_if_nameless(s, &job, named[i]);
        s->tallies[p->mappings.at[i].capture].milliseconds += clock_ms() - start;
        ok = progress_report(s->search.progress, "symbols", next, count, err);
    }
    for (size_t i = 0; i < count; i++)
        vec_free(&unnamed[i]);
    free(unnamed);
    free(by_module);
    free(named);
    return ok;
}

static bool are_of_two_builds(const struct profile *p, const struct mapping *a,
                              const struct mapping *b)
{
    const char *a_id = profile_text(p, a->build_id), *b_id = profile_text(p, b->build_id);

    if (build_id_is_known(a_id) && build_id_is_known(b_id))
        return !build_id_equal(a_id, b_id);
    return a->symbols && b->symbols && a->symbols != b->symbols &&
           !file_is_same(profile_text(p, a->symbols), profile_text(p, b->symbols));
}

/* Whoever gives the captures of two builds most likely wants to see what changed. */
static void warn_of_summed_builds(struct profile *p)
{
    struct idmap first = {0};

    for (uint32_t i = NO_MAPPING + 1; i < p->mappings.len; i++) {
        const struct mapping *mapping = &p->mappings.at[i];
        const struct capture *capture = &p->captures.at[mapping->capture];

        if (!p->modules.at[mapping->module].is_main || mapping->code)
            continue;
        uint32_t *earliest = idmap_slot(&first, idmap_pair(mapping->module, capture->is_base));
        *earliest = MIN(*earliest, i);

        const struct mapping *other = &p->mappings.at[*earliest];
        if (other->capture != mapping->capture && are_of_two_builds(p, other, mapping)) {
            warnings_add(&p->warnings, WARN_NOTICE, capture->path, 0,
                         "added to %s, which seems to be of another build of %s; --base compares "
                         "them instead",
                         p->captures.at[other->capture].path,
                         profile_module_name(p, mapping->module));
            break;
        }
    }
    idmap_free(&first);
}

static void add_facts(struct symbolizer *s, uint32_t capture)
{
    struct profile *p = s->profile;
    const struct tally *tally = &s->tallies[capture];

    if (tally->known)
        vec_push(&p->facts,
                 (struct fact){.capture = capture,
                               .name = "symbols",
                               .value = arena_printf(&p->arena, "%s known, %s used",
                                                     human_count((int64_t)tally->known).text,
                                                     human_count((int64_t)tally->used).text)});
    if (tally->is_native)
        vec_push(&p->facts,
                 (struct fact){.capture = capture,
                               .name = "time on symbols",
                               .value = arena_printf(&p->arena, "%s ms",
                                                     human_count(tally->milliseconds).text)});
}

/* Whether a tenth of the weight has no name, and might get one from a server. */
static bool is_worth_asking(const struct symbolizer *s)
{
    const struct profile *p = s->profile;
    const struct metric *metric = &p->metrics.at[p->default_metric];
    int64_t weight = 0;

    for (size_t i = 0; i < MIN(metric->weights.len, p->samples.bucket.len); i++) {
        uint32_t stack = p->buckets.at[p->samples.bucket.at[i]].stack;
        const struct location *leaf =
            stack == EMPTY_STACK ? NULL : &p->locations.at[p->stacks.nodes.at[stack].key];

        if (leaf && s->is_askable[leaf->mapping] &&
            (!leaf->frame_count || !p->functions.at[p->frames.at[leaf->first_frame].function].name))
            weight += llabs(sample_weight(metric, i));
    }
    return weight > metric->magnitude / 10;
}

/* Says what came of asking the servers; or, if it would be worth it, that they can be asked. */
static void tell_of_debuginfod(struct symbolizer *s, const struct debuginfod *d)
{
    struct profile *p = s->profile;
    const char *outcome = debuginfod_outcome(d, &p->arena);

    if (outcome)
        vec_push(&p->facts, (struct fact){.name = FACT_DEBUGINFOD, .value = outcome});
    else if (debuginfod_advice(d) && !s->is_askable[s->warned_of] && /* that has said it */
             p->metrics.len && is_worth_asking(s))
        warnings_add(&p->warnings, WARN_NOTICE, "debuginfod", 0,
                     "many samples have no name; D or --debuginfod asks the servers");
}

bool symbolize(struct builder *b, const struct given_symbols *given, size_t count,
               const struct symbol_options *options, const struct progress *progress,
               struct error *err)
{
    struct symbolizer s = {
        .builder = b,
        .profile = b->profile,
        .choices = NEW_ARRAY(struct choice, b->profile->mappings.len),
        .is_askable = NEW_ARRAY(bool, b->profile->mappings.len),
        .tallies = NEW_ARRAY(struct tally, b->profile->captures.len),
    };

    search_begin(&s.search, b, options, progress);
    bool ok = choose_given(s.profile, given, count, s.choices, err) && name_mappings(&s, err);
    for (uint32_t i = 0; ok && i < s.profile->captures.len; i++)
        add_facts(&s, i);
    warn_of_summed_builds(s.profile);
    if (ok && options->places)
        tell_of_debuginfod(&s, &options->places->debuginfod);
    search_end(&s.search);
    idmap_free(&s.counted);
    free(s.tallies);
    free(s.is_askable);
    free(s.choices);
    return ok;
}
