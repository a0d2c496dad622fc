#include "symbols/search/search.h"

#include "io/file.h"
#include "symbols/binary/build_id.h"
#include "symbols/maps/kallsyms.h"
#include "symbols/search/parts.h"

void search_begin(struct symbol_search *s, struct builder *builder,
                  const struct symbol_options *options, const struct progress *progress)
{
    const struct profile *p = builder->profile;

    *s = (struct symbol_search){.builder = builder,
                                .options = options,
                                .progress = progress,
                                .shelf = options->shelf ? options->shelf : &s->own_shelf,
                                .warning_count = p->warnings.count,
                                .kernels = NEW_ARRAY(struct kernel_symbols, p->captures.len)};
    for (size_t i = 0; i < p->threads.len; i++)
        places_add_process(options->places, p->threads.at[i].pid);
}

static void close_kept(const struct kept_file *kept)
{
    if (kept->file)
        kept->file->close(kept->file);
    if (kept->trial)
        kept->trial->close(kept->trial);
}

void shelf_free(struct symbol_shelf *shelf)
{
    for (size_t i = 0; i < shelf->files.len; i++)
        close_kept(&shelf->files.at[i]);
    vec_free(&shelf->files);
    arena_free(&shelf->paths);
}

static void put_back(struct symbol_search *s, const struct symfile_kind *still_in_use)
{
    const struct profile *p = s->builder->profile;
    size_t left = 0;

    for (size_t i = 0; i < s->shelf->files.len; i++) {
        struct kept_file kept = s->shelf->files.at[i];
        bool was_in_use = kept.is_in_use;

        kept.is_doubted |= kept.is_new && p->warnings.count > s->warning_count;
        kept.is_new = false;
        kept.is_in_use &= still_in_use && kept.kind == still_in_use;
        if (was_in_use && !kept.is_in_use && (kept.is_doubted || !p->is_partial))
            close_kept(&kept);
        else
            s->shelf->files.at[left++] = kept;
    }
    s->shelf->files.len = left;
    s->warning_count = p->warnings.count;
}

void search_next_module(struct symbol_search *s)
{
    put_back(s, &symfile_kallsyms); /* which names many modules */
    s->listed_folder = NULL;
}

void search_end(struct symbol_search *s)
{
    put_back(s, NULL);
    shelf_free(&s->own_shelf);
    free(s->kernels);
    vec_free(&s->maps_beside);
    warnings_free(&s->of_trials);
    arena_free(&s->arena);
}

void set_remedy(struct builder *b, uint32_t mapping, const char *format, ...)
{
    struct buf text = {0};
    va_list args;

    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    builder_edit_mapping(b, mapping)->remedy = builder_text(b, buf_span(&text));
    buf_free(&text);
}

bool search_advise(struct symbol_search *s, uint32_t id, const struct binary *binary)
{
    const struct profile *p = s->builder->profile;
    const struct mapping *mapping = &p->mappings.at[id];
    const char *build_id = binary ? binary->ids[0] : profile_text(p, mapping->build_id);

    if (!mapping->remedy || !s->options->places || (binary && binary->is_pe) ||
        !build_id_is_known(build_id))
        return false;

    const char *advice = debuginfod_advice(&s->options->places->debuginfod);
    if (advice)
        set_remedy(s->builder, id, "%s; %s", profile_text(p, mapping->remedy), advice);
    return advice != NULL;
}

static const char *module_of(const struct symbol_search *s, uint32_t mapping)
{
    const struct profile *p = s->builder->profile;

    return profile_module_name(p, p->mappings.at[mapping].module);
}

void warn_unreadable(struct symbol_search *s, uint32_t mapping, const struct error *err)
{
    if (err->kind == ERROR_CANCELLED)
        return;
    warnings_add(&s->builder->profile->warnings, WARN_NOTICE, module_of(s, mapping), 0,
                 "no symbols from %s", err->text);
    set_remedy(s->builder, mapping, "%s", err->text);
}

void warn_misfit(struct symbol_search *s, uint32_t mapping, const char *path, const char *reason)
{
    warnings_add(&s->builder->profile->warnings, WARN_NOTICE, path, 0, "not used for %s: %s",
                 module_of(s, mapping), reason);
    set_remedy(s->builder, mapping, "%s is not it: %s; --symbol-path DIR finds the one that ran",
               path, reason);
}

void warn_of_rival(struct symbol_search *s, uint32_t mapping, struct pick pick)
{
    struct warnings *warnings = &s->builder->profile->warnings;

    if (pick.is_tie) {
        warnings_add(warnings, WARN_NOTICE, pick.path, 0,
                     "not used for %s: %s differs, and nothing tells which one ran; give that one",
                     module_of(s, mapping), pick.rival);
        set_remedy(s->builder, mapping, "%s and %s differ; give the one that ran", pick.path,
                   pick.rival);
    } else if (pick.rival) {
        builder_edit_mapping(s->builder, mapping)->guessed = true;
        warnings_add(warnings, WARN_NOTICE, pick.path, 0,
                     "guessed for %s, as the nearest; %s differs, and may be the one that ran",
                     module_of(s, mapping), pick.rival);
    }
}

struct symfile *if_it_fits(struct symbol_search *s, struct symfile *file, uint32_t mapping)
{
    if (!file || symfile_fit(file, s->builder->profile, mapping) != FIT_NO)
        return file;
    if (file->misfit)
        warn_misfit(s, mapping, file->path, file->misfit(file, s->builder->profile, mapping));
    return NULL;
}

struct kept_file *look_at(struct symbol_search *s, const char *path)
{
    struct error ignored;
    enum probe certainty;

    for (size_t i = s->shelf->files.len; i--;) {
        struct kept_file *known = &s->shelf->files.at[i];

        if (strcmp(known->path, path) == 0) {
            known->is_in_use = true;
            return known;
        }
    }

    struct kept_file kept = {
        .path = arena_copy(&s->shelf->paths, span_of(path)), .is_in_use = true, .is_new = true};
    struct input *in = file_is_regular(path) ? input_open(path, s->progress, &ignored) : NULL;
    if (in)
        kept.kind = symfile_detect(input_head(in), &certainty);
    input_dismiss(in);
    vec_push(&s->shelf->files, kept);
    return &vec_last(&s->shelf->files);
}

/* ---- By name ---- */

static bool is_map(const struct symfile_kind *kind)
{
    return kind->parse_map != NULL;
}

static bool is_pe(const struct symfile_kind *kind)
{
    return kind == &symfile_pe;
}

static bool is_no_binary(const struct symfile_kind *kind)
{
    return kind != &symfile_pe && kind != &symfile_pdb && kind != &symfile_elf;
}

static struct symfile *open_kept(struct symbol_search *s, const struct kept_file *kept,
                                 const struct symbol_options *options, struct warnings *warnings,
                                 struct error *err)
{
    struct input *in = input_open(kept->path, s->progress, err);
    struct symfile *file = in ? symfile_open(kept->kind, in, options, warnings, err) : NULL;

    input_close(in);
    return file;
}

struct symfile *open_if(struct symbol_search *s, const char *path, kind_filter *wanted,
                        uint32_t mapping)
{
    struct kept_file *kept = look_at(s, path);
    struct error err;

    if (!kept->kind || !wanted(kept->kind))
        return NULL;
    if (!kept->was_opened) {
        kept->was_opened = true;
        kept->file = open_kept(s, kept, s->options, &s->builder->profile->warnings, &err);
        if (!kept->file)
            warn_unreadable(s, mapping, &err);
    }
    return kept->file;
}

struct symfile *try_file(struct symbol_search *s, const char *path, kind_filter *wanted,
                         uint32_t mapping)
{
    return if_it_fits(s, open_if(s, path, wanted, mapping), mapping);
}

enum fit trial_fit(struct symbol_search *s, const char *path, uint32_t mapping)
{
    struct kept_file *kept = look_at(s, path);
    struct error ignored;

    if (!kept->kind || is_map(kept->kind)) /* only naming shows whether a map fits */
        return kept->kind ? FIT_UNKNOWN : FIT_NO;
    if (!kept->was_tried)
        kept->trial = open_kept(s, kept, s->options, &s->of_trials, &ignored);
    kept->was_tried = true;
    return kept->trial ? symfile_fit(kept->trial, s->builder->profile, mapping) : FIT_NO;
}

/* Keeps those that fit best, and returns how well. If none fits, it keeps the first. */
static enum fit keep_best(struct symbol_search *s, candidate_vec *files, uint32_t mapping)
{
    enum fit best = FIT_NO;
    size_t kept = 1;

    for (size_t i = 0; i < files->len; i++) {
        enum fit fit = trial_fit(s, files->at[i].path, mapping);

        kept = fit > best ? 0 : kept;
        best = MAX(best, fit);
        if (fit == best && fit != FIT_NO)
            files->at[kept++] = files->at[i];
    }
    files->len = kept;
    return best;
}

struct symfile *try_best(struct symbol_search *s, candidate_vec files, kind_filter *wanted,
                         uint32_t mapping)
{
    struct symfile *file = NULL;
    size_t kept = 0;

    for (size_t i = 0; i < files.len; i++) {
        const struct symfile_kind *kind = look_at(s, files.at[i].path)->kind;

        if (kind && wanted(kind))
            files.at[kept++] = files.at[i];
    }
    files.len = kept;
    /* The symbols of two kernels can both fit, for all that one address can tell. */
    if (files.len > 1 && keep_best(s, &files, mapping) == FIT_SURE &&
        look_at(s, files.at[0].path)->kind != &symfile_kallsyms)
        files.len = 1;
    for (candidate_vec rest = files; !file && rest.len; rest.at++, rest.len--) {
        struct pick pick = places_pick(&rest);

        file = pick.is_tie ? NULL : try_file(s, pick.path, wanted, mapping);
        if (file || pick.is_tie)
            warn_of_rival(s, mapping, pick);
        if (pick.is_tie)
            break;
    }
    vec_free(&files);
    return file;
}

static void list_maps_beside(struct symbol_search *s, const char *capture, struct span stem)
{
    const char *folder = file_is_regular(capture) ? file_beside(&s->arena, capture, "") : NULL;
    path_vec paths = {0};
    struct error ignored;

    if (folder && s->listed_folder && strcmp(folder, s->listed_folder) == 0)
        return;
    s->listed_folder = folder;
    s->maps_beside.len = 0;
    if (folder)
        file_list(folder, &s->arena, &paths, &ignored);
    for (size_t i = 0; i < paths.len; i++) {
        if (!span_equal_nocase(span_head(span_basename(span_of(paths.at[i])), stem.len), stem))
            continue;
        const struct symfile_kind *kind = look_at(s, paths.at[i])->kind;
        if (kind && is_map(kind))
            vec_push(&s->maps_beside, paths.at[i]);
    }
    vec_free(&paths);
}

bool search_suits_map(const struct profile *p, const struct mapping *mapping)
{
    return p->modules.at[mapping->module].is_main && mapping->size && !mapping->offsets_in_file &&
           !mapping->build_id;
}

enum map_place { MAP_IN_FOLDER, MAP_BESIDE, MAP_FURTHER };

/* A map in a folder of the search path, or alone beside the capture, beats what lies further. */
static enum map_place nearest_map(struct symbol_search *s, uint32_t id)
{
    const struct profile *p = s->builder->profile;
    const struct mapping *mapping = &p->mappings.at[id];
    candidate_vec files = places_with_stem(s->options->places, module_of(s, id));
    bool has_any = files.len > 0, is_near = false;

    for (size_t i = 0; !is_near && i < files.len && files.at[i].depth == 0; i++) {
        const struct symfile_kind *kind = look_at(s, files.at[i].path)->kind;

        is_near = kind && is_map(kind);
    }
    vec_free(&files);
    if (is_near || !has_any || !search_suits_map(p, mapping))
        return is_near ? MAP_IN_FOLDER : MAP_FURTHER;
    list_maps_beside(s, p->captures.at[mapping->capture].path, file_stem(module_of(s, id)));
    return s->maps_beside.len == 1 ? MAP_BESIDE : MAP_FURTHER;
}

/* The files with the module's stem or, if `is_exact`, its name. */
static candidate_vec namesakes(struct symbol_search *s, uint32_t mapping, bool is_exact,
                               bool is_only_near)
{
    const char *module = module_of(s, mapping);
    candidate_vec files = places_with_stem(s->options->places, module);
    size_t kept = 0;

    for (size_t i = 0; i < files.len; i++)
        if ((!is_only_near || files.at[i].depth == 0) &&
            (!is_exact ||
             span_equal_nocase(span_basename(span_of(files.at[i].path)), span_of(module))))
            files.at[kept++] = files.at[i];
    files.len = kept;
    return files;
}

struct symfile *search_names(struct symbol_search *s, uint32_t mapping)
{
    bool is_only_near = nearest_map(s, mapping) == MAP_BESIDE;

    return try_best(s, namesakes(s, mapping, false, is_only_near), is_no_binary, mapping);
}

struct binary *search_binary(struct symbol_search *s, uint32_t id, bool has_names)
{
    bool is_only_near = nearest_map(s, id) != MAP_FURTHER;
    struct symfile *pe = try_best(s, namesakes(s, id, true, is_only_near), is_pe, id);

    return pe ? binary_of(pe) : search_elf(s, id, has_names, is_only_near);
}

/* Another build's map blames the wrong functions, so among several none is picked. */
struct symfile *search_beside(struct symbol_search *s, uint32_t mapping)
{
    struct profile *p = s->builder->profile;
    const char *module = module_of(s, mapping);
    const char *capture = p->captures.at[p->mappings.at[mapping].capture].path;
    struct buf list = {0};

    list_maps_beside(s, capture, file_stem(module));

    path_vec maps = s->maps_beside;
    struct symfile *file = maps.len == 1 ? try_file(s, maps.at[0], is_map, mapping) : NULL;
    if (file) {
        builder_edit_mapping(s->builder, mapping)->guessed = true;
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
    return file;
}
