#include "symbols/search.h"

#include <sys/stat.h>
#include <sys/utsname.h>

#include "symbols/binary/build_id.h"
#include "symbols/binary/locate.h"
#include "symbols/choose.h"
#include "symbols/maps/kallsyms.h"

bool search_begin(struct symbol_search *s, struct builder *builder,
                  const struct symbol_options *options, const struct progress *progress,
                  struct error *err)
{
    *s = (struct symbol_search){
        .builder = builder,
        .options = options,
        .progress = progress,
        .kernels = NEW_ARRAY(struct kernel_symbols, builder->profile->captures.len)};
    if (options->sysroot && !file_is_folder(options->sysroot))
        return fail(err, "%s: --sysroot needs a folder", options->sysroot);
    for (size_t i = 0; i < options->search_path_count; i++)
        if (!file_list(options->search_path[i], &s->arena, &s->searchable, err))
            return false;
    return true;
}

static void close_kept(struct symbol_search *s, const struct symfile_kind *spared)
{
    size_t left = 0;

    for (size_t i = 0; i < s->kept.len; i++) {
        struct kept_file kept = s->kept.at[i];

        if (spared && kept.kind == spared)
            s->kept.at[left++] = kept;
        else if (kept.file)
            kept.file->close(kept.file);
    }
    s->kept.len = left;
}

void search_next_module(struct symbol_search *s)
{
    close_kept(s, &symfile_kallsyms); /* which names many modules */
    s->listed_folder = NULL;
}

void search_end(struct symbol_search *s)
{
    close_kept(s, NULL);
    vec_free(&s->kept);
    free(s->kernels);
    vec_free(&s->maps_beside);
    vec_free(&s->searchable);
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

static const char *module_of(const struct symbol_search *s, uint32_t mapping)
{
    const struct profile *p = s->builder->profile;

    return profile_module_name(p, p->mappings.at[mapping].module);
}

static void warn_unreadable(struct symbol_search *s, uint32_t mapping, const struct error *err)
{
    if (err->kind == ERROR_CANCELLED)
        return;
    warnings_add(&s->builder->profile->warnings, WARN_NOTICE, module_of(s, mapping), 0,
                 "no symbols from %s", err->text);
    set_remedy(s->builder, mapping, "%s", err->text);
}

static void warn_misfit(struct symbol_search *s, uint32_t mapping, const char *path,
                        const char *reason)
{
    warnings_add(&s->builder->profile->warnings, WARN_NOTICE, path, 0, "not used for %s: %s",
                 module_of(s, mapping), reason);
    set_remedy(s->builder, mapping, "%s is not it: %s; --symbol-path DIR finds the one that ran",
               path, reason);
}

static struct symfile *if_it_fits(struct symbol_search *s, struct symfile *file, uint32_t mapping)
{
    if (!file || symfile_fit(file, s->builder->profile, mapping) != FIT_NO)
        return file;
    if (file->misfit)
        warn_misfit(s, mapping, file->path, file->misfit(file, s->builder->profile, mapping));
    return NULL;
}

/* What is known of the file at a path. A new entry has its kind, and is not yet opened. */
static struct kept_file *look_at(struct symbol_search *s, const char *path)
{
    struct error ignored;
    enum probe certainty;

    for (size_t i = s->kept.len; i--;)
        if (strcmp(s->kept.at[i].path, path) == 0)
            return &s->kept.at[i];

    struct kept_file kept = {.path = arena_copy(&s->arena, span_of(path))};
    struct input *in = file_is_regular(path) ? input_open(path, s->progress, &ignored) : NULL;
    if (in)
        kept.kind = symfile_detect(input_head(in), &certainty);
    input_dismiss(in);
    vec_push(&s->kept, kept);
    return &vec_last(&s->kept);
}

/* ---- By name ---- */

typedef bool kind_filter(const struct symfile_kind *kind);

static bool is_map(const struct symfile_kind *kind)
{
    return kind->parse_map != NULL;
}

static bool is_pe(const struct symfile_kind *kind)
{
    return kind == &symfile_pe;
}

static bool is_kallsyms(const struct symfile_kind *kind)
{
    return kind == &symfile_kallsyms;
}

static bool is_no_binary(const struct symfile_kind *kind)
{
    return kind != &symfile_pe && kind != &symfile_elf;
}

static struct symfile *try_file(struct symbol_search *s, const char *path, kind_filter *wanted,
                                uint32_t mapping)
{
    struct kept_file *kept = look_at(s, path);
    struct error err;

    if (!kept->kind || !wanted(kept->kind))
        return NULL;
    if (!kept->was_opened) {
        struct input *in = input_open(kept->path, s->progress, &err);

        kept->was_opened = true;
        if (in)
            kept->file =
                symfile_open(kept->kind, in, s->options, &s->builder->profile->warnings, &err);
        if (!kept->file)
            warn_unreadable(s, mapping, &err);
        input_close(in);
    }
    return if_it_fits(s, kept->file, mapping);
}

struct symfile *search_names(struct symbol_search *s, uint32_t mapping)
{
    struct span stem = stem_of(module_of(s, mapping));
    struct symfile *file = NULL;

    for (size_t i = 0; !file && i < s->searchable.len; i++)
        if (span_equal_nocase(stem_of(s->searchable.at[i]), stem))
            file = try_file(s, s->searchable.at[i], is_no_binary, mapping);
    return file;
}

static struct binary *search_pe(struct symbol_search *s, uint32_t mapping)
{
    struct span module = span_of(module_of(s, mapping));
    struct symfile *file = NULL;

    for (size_t i = 0; !file && i < s->searchable.len; i++)
        if (span_equal_nocase(span_basename(span_of(s->searchable.at[i])), module))
            file = try_file(s, s->searchable.at[i], is_pe, mapping);
    return binary_of(file);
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

/* Another build's map blames the wrong functions, so among several none is picked. */
struct symfile *search_beside(struct symbol_search *s, uint32_t mapping)
{
    struct profile *p = s->builder->profile;
    const char *module = module_of(s, mapping);
    const char *capture = p->captures.at[p->mappings.at[mapping].capture].path;
    struct buf list = {0};

    list_maps_beside(s, capture, stem_of(module));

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

/* ---- ELF files ---- */

static bool is_this_release(const char *release)
{
    struct utsname system;

    return release && uname(&system) == 0 && strcmp(release, system.release) == 0;
}

static bool is_newer(const char *path, const char *than)
{
    struct stat first, second;

    return stat(path, &first) == 0 && stat(than, &second) == 0 && first.st_mtime > second.st_mtime;
}

/* Why the file at the recorded path cannot be trusted without a build id, or NULL. */
static const char *doubt_about(const struct profile *p, const struct mapping *mapping)
{
    const char *release = profile_fact(p, mapping->capture, "kernel release");
    struct span path = span_of(profile_text(p, mapping->path));
    bool is_everywhere = !span_starts(path, "/") || span_starts(path, "/usr/") ||
                         span_starts(path, "/lib") || span_starts(path, "/bin/") ||
                         span_starts(path, "/sbin/");

    if (!mapping->offsets_in_file || (release ? !is_this_release(release) : is_everywhere))
        return "the capture may be of another machine";
    return is_newer(path.at, p->captures.at[mapping->capture].path)
               ? "the file is newer than the capture"
               : NULL;
}

static void explain_no_elf(struct symbol_search *s, uint32_t id, const struct wanted_elf *wanted,
                           const char *doubt)
{
    const struct mapping *mapping = &s->builder->profile->mappings.at[id];

    if (!mapping->offsets_in_file && !build_id_is_known(wanted->build_id))
        return;
#ifdef HAVE_ELFUTILS
    if (doubt && file_is_regular(wanted->path) && !s->options->sysroot)
        set_remedy(s->builder, id, "there is no build id, and %s; --sysroot / trusts %s", doubt,
                   wanted->path);
    else if (wanted->path[0] == '/' && wanted->path[1] != '/')
        set_remedy(s->builder, id, "%s was not found; give --symbol-path DIR or --sysroot DIR",
                   wanted->path);
#else
    (void)doubt;
    set_remedy(s->builder, id, "profnav was built without elfutils");
    if (s->builder->profile->modules.at[mapping->module].is_main)
        warnings_add(&s->builder->profile->warnings, WARN_NOTICE, wanted->path, 0,
                     "no symbols: profnav was built without elfutils");
#endif
}

static struct binary *open_found(struct symbol_search *s, uint32_t mapping,
                                 const struct wanted_elf *wanted, const struct located *found)
{
    struct kept_file *kept = look_at(s, buf_text(&found->path));
    struct binary_request request = {.path = kept->path,
                                     .recorded = wanted->path,
                                     .options = s->options,
                                     .warnings = &s->builder->profile->warnings};
    struct error err;

    if (!kept->was_opened) {
        struct binary *binary = binary_open(found->fd, &request, &err);

        kept->was_opened = true;
        kept->file = binary ? &binary->file : NULL;
        if (!binary) {
            error_locate(&err, "%s", request.path);
            warn_unreadable(s, mapping, &err);
        }
    }
    return binary_of(if_it_fits(s, kept->file, mapping));
}

/* A debug file alone will do where offsets count from the image. */
static bool locate_debug_alone(const struct symbol_search *s, const struct mapping *mapping,
                               const struct wanted_elf *wanted, struct located *found)
{
    struct located debug;

    if (mapping->offsets_in_file)
        return false;
    bool is_found = locate_debug(s->options, wanted, "", (struct debug_link){0}, &debug);
    located_free(is_found ? found : &debug);
    if (is_found)
        *found = debug;
    return is_found;
}

static struct binary *search_elf(struct symbol_search *s, uint32_t id, const char *path)
{
    const struct profile *p = s->builder->profile;
    const struct mapping *mapping = &p->mappings.at[id];
    const char *build_id = profile_text(p, mapping->build_id);
    const char *doubt = build_id_is_known(build_id) ? NULL : doubt_about(p, mapping);
    struct wanted_elf wanted = {
        .path = path, .build_id = build_id, .is_from_elsewhere = doubt != NULL};
    struct binary *binary = NULL;
    struct located found;

    if (locate_elf(s->options, &wanted, &found) || locate_debug_alone(s, mapping, &wanted, &found))
        binary = open_found(s, id, &wanted, &found);
    else if (found.misfit.len)
        warn_misfit(s, id, buf_text(&found.misfit), "its build id differs");
    else if (!mapping->remedy)
        explain_no_elf(s, id, &wanted, doubt);
    if (binary && !build_id_is_known(build_id) && span_is(buf_span(&found.path), path))
        builder_edit_mapping(s->builder, id)->guessed = true;
    located_free(&found);
    return binary;
}

struct binary *search_binary(struct symbol_search *s, uint32_t id)
{
    const struct profile *p = s->builder->profile;
    struct binary *binary = search_pe(s, id);

    if (binary)
        return binary;
    return search_elf(
        s, id, kallsyms_is_kernel(p, id) ? "vmlinux" : profile_text(p, p->mappings.at[id].path));
}

/* ---- The kernel ---- */

static bool is_running_kernel(const struct profile *p, const struct mapping *kernel)
{
    const char *build_id = profile_text(p, kernel->build_id);
    struct buf own = {0};

    kallsyms_running_build_id(&own);
    bool same = build_id_is_known(build_id) && own.len
                    ? build_id_equal(build_id, buf_text(&own))
                    : is_this_release(profile_fact(p, kernel->capture, "kernel release"));
    buf_free(&own);
    return same;
}

static struct symfile *open_kernel(struct symbol_search *s, uint32_t id)
{
    const struct profile *p = s->builder->profile;
    const struct mapping *kernel = &p->mappings.at[id];
    const char *build_id = profile_text(p, kernel->build_id), *home = getenv("HOME");
    const char *caches[] = {getenv("PERF_BUILDID_DIR"),
                            home ? arena_printf(&s->arena, "%s/.debug", home) : NULL};
    struct symfile *file = NULL;

    for (size_t i = 0; !file && i < s->searchable.len; i++)
        if (span_find(span_basename(span_of(s->searchable.at[i])), "kallsyms"))
            file = try_file(s, s->searchable.at[i], is_kallsyms, id);
    if (!file && s->options->sysroot)
        file = try_file(s, arena_printf(&s->arena, "%s/proc/kallsyms", s->options->sysroot),
                        is_kallsyms, id);
    /* Without the anchor, nothing tells whether the kernel has moved since. */
    if (!file && kernel->first.offset && is_running_kernel(p, kernel))
        file = try_file(s, "/proc/kallsyms", is_kallsyms, id);
    for (size_t i = 0; !file && i < ARRAY_LEN(caches); i++)
        if (caches[i] && kernel->first.offset && build_id_is_known(build_id))
            file = try_file(s,
                            arena_printf(&s->arena, "%s/.build-id/%.2s/%s/kallsyms", caches[i],
                                         build_id, build_id + 2),
                            is_kallsyms, id);
    return file;
}

struct symfile *search_kernel(struct symbol_search *s, uint32_t id)
{
    const struct profile *p = s->builder->profile;
    uint32_t capture = p->mappings.at[id].capture;
    struct kernel_symbols *known = &s->kernels[capture];

    if (!known->was_sought) {
        uint32_t kernel = kallsyms_kernel_of(p, capture);

        *known = (struct kernel_symbols){kernel == NO_ID ? NULL : open_kernel(s, kernel), true};
    }

    struct symfile *file = known->file;
    if (file && symfile_fit(file, p, id) != FIT_NO)
        return file;
    if (!p->mappings.at[id].remedy)
        set_remedy(s->builder, id, "give a copy of /proc/kallsyms, saved as root in that boot");
    return NULL;
}
