/* The ELF file of a mapping. locate.c knows where to look; this judges and explains. */
#include "io/file.h"
#include "symbols/binary/build_id.h"
#include "symbols/maps/kallsyms.h"
#include "symbols/search/locate.h"
#include "symbols/search/parts.h"

/* Why the file at the recorded path cannot be trusted without a build id, or NULL. */
static const char *doubt_about(const struct profile *p, const struct mapping *mapping)
{
    const char *release = profile_fact(p, mapping->capture, "kernel release");
    struct span path = span_of(profile_text(p, mapping->path));
    bool is_everywhere = !span_starts(path, "/") || span_starts(path, "/usr/") ||
                         span_starts(path, "/lib") || span_starts(path, "/bin/") ||
                         span_starts(path, "/sbin/");

    if (!(mapping->offsets_in_file || mapping->offsets_are_addresses) ||
        (release ? !is_this_release(release) : is_everywhere))
        return "the capture may be of another machine";
    return file_is_newer(path.at, p->captures.at[mapping->capture].path)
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
                                 const struct wanted_elf *wanted, const struct located *found,
                                 bool may_fetch)
{
    struct kept_file *kept = look_at(s, buf_text(&found->path));
    struct binary_request request = {.path = kept->path,
                                     .recorded = wanted->path,
                                     .options = s->options,
                                     .warnings = &s->builder->profile->warnings,
                                     .may_fetch = may_fetch};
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

struct wanted_for_mapping {
    struct wanted_elf elf;
    struct symbol_search *search;
    uint32_t mapping;
};

static bool may_fit(const struct wanted_elf *elf, const char *path)
{
    const struct wanted_for_mapping *wanted = (const struct wanted_for_mapping *)elf;

    return trial_fit(wanted->search, path, wanted->mapping) != FIT_NO;
}

struct binary *search_elf(struct symbol_search *s, uint32_t id, bool has_names, bool is_only_near)
{
    const struct profile *p = s->builder->profile;
    const struct mapping *mapping = &p->mappings.at[id];
    bool is_kernel = kallsyms_is_kernel(p, id);
    const char *path = is_kernel ? "vmlinux" : profile_text(p, mapping->path);
    const char *build_id = profile_text(p, mapping->build_id);
    const char *doubt = build_id_is_known(build_id) ? NULL : doubt_about(p, mapping);
    /* A kernel's list of symbols is better than a guess, and than a download of 500 MB. */
    bool is_listed = is_kernel &&
                     (s->options->debuginfod || (doubt && s->options->search_path_count)) &&
                     (has_names || search_kernel(s, id));
    struct wanted_for_mapping wanted = {.elf = {.path = path,
                                                .build_id = build_id,
                                                .is_from_elsewhere = doubt != NULL,
                                                .may_fetch = !is_listed,
                                                .is_only_near = is_only_near || is_listed,
                                                .may_fit = may_fit},
                                        .search = s,
                                        .mapping = id};
    struct binary *binary = NULL;
    struct located found;

    if (locate_elf(s->options, &wanted.elf, &found) ||
        locate_debug_alone(s, mapping, &wanted.elf, &found))
        binary = open_found(s, id, &wanted.elf, &found, !is_listed && !has_names);
    else if (found.misfit.len)
        warn_misfit(s, id, buf_text(&found.misfit), "its build id differs");
    else if (!mapping->remedy)
        explain_no_elf(s, id, &wanted.elf, doubt);
    warn_of_rival(s, id, found.pick);
    if (binary && !build_id_is_known(build_id) && span_is(buf_span(&found.path), path))
        builder_edit_mapping(s->builder, id)->guessed = true;
    located_free(&found);
    return binary;
}

struct binary *search_completed(struct symbol_search *s, uint32_t id, struct binary *given)
{
    struct wanted_elf wanted = {
        .path = given->file.path, .build_id = given->ids[0], .may_fetch = true};
    struct binary *again = NULL;
    struct located found;

    if (!s->options->debuginfod || given->is_pe || !build_id_is_known(wanted.build_id) ||
        given->debug_path || (given->has_all_symbols && given->open_info))
        return given;
    if (locate_elf(s->options, &wanted, &found))
        again = open_found(s, id, &wanted, &found, true);
    located_free(&found);
    return again && again->debug_path ? again : given;
}
