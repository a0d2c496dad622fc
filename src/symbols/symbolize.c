#include "symbols/symbolize.h"

#include "io/file.h"

struct symbolizer {
    struct builder *builder;
    struct profile *profile;
    const struct symbol_options *options;
    const struct progress *progress;
    struct error *err;
    struct symfile **chosen; /* for each mapping: a given file, or NULL */
    path_vec searchable;     /* the files in the search path */
    struct arena arena;
};

/* "C:\games\demo.exe", "out/demo.msvc.map" and "demo.map.gz" are all "demo". */
static struct span stem_of(const char *path)
{
    struct span name = span_basename(span_of(path));

    return span_field(&name, '.');
}

static const char *module_of(const struct profile *p, uint32_t mapping)
{
    return profile_module_name(p, p->mappings.at[mapping].module);
}

static bool is_main(const struct profile *p, uint32_t mapping)
{
    return p->modules.at[p->mappings.at[mapping].module].is_main;
}

static enum fit fit_of(const struct symfile *file, const struct profile *p, uint32_t mapping)
{
    return file->fit ? file->fit(file, p, mapping) : FIT_UNKNOWN;
}

/* How strongly a given file claims a mapping. */
enum claim { CLAIM_NONE, CLAIM_MAIN, CLAIM_STEM, CLAIM_NAME, CLAIM_PROVEN };

static enum claim claim_of(const struct profile *p, const struct given_symbols *given,
                           uint32_t mapping)
{
    struct span module = span_of(module_of(p, mapping));
    enum fit fit = fit_of(given->file, p, mapping);

    if (p->captures.at[p->mappings.at[mapping].capture].is_base != given->is_base || fit == FIT_NO)
        return CLAIM_NONE;
    if (given->module) {
        if (span_equal_nocase(module, span_basename(span_of(given->module))))
            return CLAIM_NAME;
        return span_equal_nocase(stem_of(module.at), span_of(given->module)) ? CLAIM_STEM
                                                                             : CLAIM_NONE;
    }
    if (fit == FIT_SURE)
        return CLAIM_PROVEN;

    /* Among "api.core.dll" and "api.dll", "api.core.map" is for the first. */
    struct span file = span_basename(span_of(given->file->path)), extension;
    span_split_last(file, '.', &file, &extension);
    span_split_last(module, '.', &module, &extension);
    if (span_equal_nocase(file, module))
        return CLAIM_NAME;
    if (span_equal_nocase(stem_of(given->file->path), stem_of(module_of(p, mapping))))
        return CLAIM_STEM;
    return is_main(p, mapping) ? CLAIM_MAIN : CLAIM_NONE;
}

/* Appends the mappings on which the file has its strongest claim. */
static void find_claimed(const struct profile *p, const struct given_symbols *given,
                         id_vec *claimed)
{
    enum claim best = CLAIM_MAIN;

    for (uint32_t mapping = NO_MAPPING + 1; mapping < p->mappings.len; mapping++) {
        enum claim claim = claim_of(p, given, mapping);

        if (claim > best) {
            best = claim;
            claimed->len = 0;
        }
        if (claim == best)
            vec_push(claimed, mapping);
    }
}

static bool same_ids(const id_vec *a, const id_vec *b)
{
    return a->len == b->len && (!a->len || memcmp(a->at, b->at, a->len * sizeof *a->at) == 0);
}

/* Files that claim the same module in as many captures pair up with them in order. */
static bool choose_for(struct symbolizer *s, const struct given_symbols *given,
                       const id_vec *claimed, size_t count, size_t which)
{
    const struct given_symbols *mine = &given[which];
    size_t rivals = 0, rank = 0;

    if (claimed[which].len == 0 && mine->module)
        return fail(s->err, "%s: the capture has no module '%s' that it fits", mine->file->path,
                    mine->module);
    if (claimed[which].len == 0)
        warnings_add(&s->profile->warnings, WARN_NOTICE, mine->file->path, 0,
                     "not used: it fits no module of the capture; --map MODULE=FILE names one");
    for (size_t i = 0; i < count; i++) {
        rivals += same_ids(&claimed[i], &claimed[which]);
        rank += i < which && same_ids(&claimed[i], &claimed[which]);
    }
    for (size_t i = 0; i < claimed[which].len; i++) {
        uint32_t mapping = claimed[which].at[i];

        if (rivals == claimed[which].len && i != rank)
            continue;
        if (s->chosen[mapping] && !file_is_same(s->chosen[mapping]->path, mine->file->path))
            return fail(s->err, "%s and %s would both name %s; give one, or use --map MODULE=FILE",
                        s->chosen[mapping]->path, mine->file->path, module_of(s->profile, mapping));
        s->chosen[mapping] = mine->file;
    }
    return true;
}

static bool choose_given(struct symbolizer *s, const struct given_symbols *given, size_t count)
{
    id_vec *claimed = NEW_ARRAY(id_vec, count);
    bool ok = true;

    for (size_t i = 0; i < count; i++)
        find_claimed(s->profile, &given[i], &claimed[i]);
    for (size_t i = 0; ok && i < count; i++)
        ok = choose_for(s, given, claimed, count, i);
    for (size_t i = 0; i < count; i++)
        vec_free(&claimed[i]);
    free(claimed);
    return ok;
}

static void use_file(struct symbolizer *s, struct symfile *file, const struct naming *job)
{
    builder_edit_mapping(s->builder, job->mapping)->symbols =
        builder_text(s->builder, span_of(file->path));
    file->name(file, job);
}

/* The kind of symbol file at a path, or NULL. With `in`, hands over the open stream. */
static const struct symfile_kind *kind_at(struct symbolizer *s, const char *path, struct input **in)
{
    struct error ignored;
    enum probe certainty;

    *in = file_is_regular(path) ? input_open(path, s->progress, &ignored) : NULL;
    return *in ? symfile_detect(span_head(input_peek(*in, PROBE_BYTES), PROBE_BYTES), &certainty)
               : NULL;
}

/* Tries a file that nobody named. One that cannot be read is worth a warning, not an error. */
static bool try_file(struct symbolizer *s, const char *path, const struct naming *job)
{
    struct input *in;
    const struct symfile_kind *kind = kind_at(s, path, &in);
    struct error err;
    struct symfile *file =
        kind ? symfile_open(kind, in, s->options, &s->profile->warnings, &err) : NULL;
    bool fits = file && fit_of(file, s->profile, job->mapping) != FIT_NO;

    if (kind && !file && err.kind != ERROR_CANCELLED)
        warnings_add(&s->profile->warnings, WARN_NOTICE, module_of(s->profile, job->mapping), 0,
                     "no symbols from %s", err.text);
    if (fits)
        use_file(s, file, job);
    if (file)
        file->close(file);
    input_close(in);
    return fits;
}

static bool search_path(struct symbolizer *s, const struct naming *job)
{
    struct span stem = stem_of(module_of(s->profile, job->mapping));

    for (size_t i = 0; i < s->searchable.len; i++)
        if (span_equal_nocase(stem_of(s->searchable.at[i]), stem) &&
            try_file(s, s->searchable.at[i], job))
            return true;
    return false;
}

static void list_maps_beside(struct symbolizer *s, const char *capture, struct span stem,
                             path_vec *maps)
{
    path_vec paths = {0};
    struct error ignored;

    if (file_is_regular(capture))
        file_list(file_beside(&s->arena, capture, ""), &s->arena, &paths, &ignored);
    for (size_t i = 0; i < paths.len; i++) {
        struct input *in = NULL;

        if (span_equal_nocase(span_head(span_basename(span_of(paths.at[i])), stem.len), stem)) {
            const struct symfile_kind *kind = kind_at(s, paths.at[i], &in);

            if (kind && kind->parse_map)
                vec_push(maps, paths.at[i]);
        }
        input_close(in);
    }
    vec_free(&paths);
}

/* Another build's map blames the wrong functions, so among several none is picked. */
static void guess_map(struct symbolizer *s, const struct naming *job)
{
    struct profile *p = s->profile;
    const char *module = module_of(p, job->mapping);
    const char *capture = p->captures.at[p->mappings.at[job->mapping].capture].path;
    path_vec maps = {0};
    struct buf list = {0};

    list_maps_beside(s, capture, stem_of(module), &maps);
    if (maps.len == 1 && try_file(s, maps.at[0], job)) {
        builder_edit_mapping(s->builder, job->mapping)->guessed = true;
        warnings_add(&p->warnings, WARN_NOTICE, capture, 0,
                     "guessed the map %s for %s; if it is of another build, the names are wrong",
                     maps.at[0], module);
    } else {
        for (size_t i = 0; i < maps.len; i++)
            buf_printf(&list, "%s%s", i ? ", " : "; candidates beside it: ",
                       span_basename(span_of(maps.at[i])).at);
        warnings_add(&p->warnings, WARN_NOTICE, capture, 0,
                     "%s has no names: add the linker map of that build to the command line%s",
                     module, buf_text(&list));
    }
    buf_free(&list);
    vec_free(&maps);
}

static void name_mapping(struct symbolizer *s, const struct naming *job)
{
    const struct mapping *mapping = &s->profile->mappings.at[job->mapping];

    if (s->chosen[job->mapping])
        use_file(s, s->chosen[job->mapping], job);
    else if (job->count && !search_path(s, job) && is_main(s->profile, job->mapping) &&
             mapping->size && !mapping->offsets_in_file)
        guess_map(s, job);
}

static bool name_mappings(struct symbolizer *s)
{
    const struct profile *p = s->profile;
    size_t count = p->mappings.len;
    id_vec *unnamed = NEW_ARRAY(id_vec, count);
    bool ok = true;

    for (uint32_t i = 0; i < p->locations.len; i++)
        if (p->locations.at[i].frame_count == 0 && p->locations.at[i].offset != NO_OFFSET)
            vec_push(&unnamed[p->locations.at[i].mapping], i);
    for (uint32_t i = NO_MAPPING + 1; ok && i < count; i++) {
        name_mapping(s, &(struct naming){s->builder, s->options, i, unnamed[i].at, unnamed[i].len});
        ok = progress_tick(s->progress, "symbols", i, count, s->err);
    }
    for (size_t i = 0; i < count; i++)
        vec_free(&unnamed[i]);
    free(unnamed);
    return ok;
}

bool symbolize(struct builder *b, const struct given_symbols *given, size_t count,
               const struct symbol_options *options, const struct progress *progress,
               struct error *err)
{
    struct symbolizer s = {
        .builder = b,
        .profile = b->profile,
        .options = options,
        .progress = progress,
        .err = err,
        .chosen = NEW_ARRAY(struct symfile *, b->profile->mappings.len),
    };
    bool ok = true;

    for (size_t i = 0; ok && i < options->search_path_count; i++)
        ok = file_list(options->search_path[i], &s.arena, &s.searchable, err);
    ok = ok && choose_given(&s, given, count) && name_mappings(&s);
    free(s.chosen);
    vec_free(&s.searchable);
    arena_free(&s.arena);
    return ok;
}
