/* The list of symbols of a capture's kernel. */
#include <sys/utsname.h>

#include "symbols/binary/build_id.h"
#include "symbols/maps/kallsyms.h"
#include "symbols/search/parts.h"

static bool is_kallsyms(const struct symfile_kind *kind)
{
    return kind == &symfile_kallsyms;
}

bool is_this_release(const char *release)
{
    struct utsname system;

    return release && uname(&system) == 0 && strcmp(release, system.release) == 0;
}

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

/* In its folders themselves, or else below them. */
static struct symfile *try_search_path(struct symbol_search *s, uint32_t id, bool is_below)
{
    const struct file_tree *tree = places_files(s->options->places);
    candidate_vec files = {0};

    for (size_t i = 0; i < tree->paths.len; i++)
        if ((tree->depths.at[i] > 0) == is_below &&
            span_find(span_basename(span_of(tree->paths.at[i])), "kallsyms"))
            vec_push(&files, (struct candidate){tree->paths.at[i], tree->depths.at[i]});
    return try_best(s, files, is_kallsyms, id);
}

static struct symfile *open_kernel(struct symbol_search *s, uint32_t id)
{
    const struct profile *p = s->builder->profile;
    const struct mapping *kernel = &p->mappings.at[id];
    const char *build_id = profile_text(p, kernel->build_id), *home = getenv("HOME");
    const char *caches[] = {getenv("PERF_BUILDID_DIR"),
                            home ? arena_printf(&s->arena, "%s/.debug", home) : NULL};
    struct symfile *file = try_search_path(s, id, false);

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
    return file ? file : try_search_path(s, id, true);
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
