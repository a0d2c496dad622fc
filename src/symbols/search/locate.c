#include "symbols/search/locate.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __linux__
#include <link.h>
#include <sys/auxv.h>
#endif

#include "io/file.h"
#include "io/inputs_read.h"
#include "symbols/binary/build_id.h"
#include "symbols/binary/identify.h"

#define SYSTEM_DEBUG "/usr/lib/debug"

void located_free(struct located *found)
{
    if (found->fd >= 0)
        close(found->fd);
    found->fd = -1;
    buf_free(&found->path);
    buf_free(&found->misfit);
}

int locate_own_vdso(void)
{
#ifdef __linux__
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands it over as a number */
    const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);
    int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;

    if (fd < 0)
        return -1;
    size_t size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
    if (write(fd, image, size) == (ssize_t)size)
        return fd;
    close(fd);
#endif
    return -1;
}

#ifdef HAVE_ELFUTILS

struct search {
    const struct symbol_options *options;
    const struct wanted_elf *wanted;
    const char *build_id; /* or NULL */
    const uint32_t *crc;  /* what proves a file when no build id does, or NULL */
    const char *not_this; /* a file to pass over, or NULL */
    unsigned needs;       /* any of these enum elf_content; or 0 */
    struct located *found;
};

/* Keeps or closes the descriptor of the file at found->path. */
static bool try_descriptor(const struct search *s, int fd)
{
    struct elf_identity file = elf_identify(fd);
    bool is_of_use = file.is_elf && (!s->needs || file.contents & s->needs);
    bool fits = is_of_use && (s->build_id ? build_id_equal(file.build_id, s->build_id)
                                          : !s->crc || elf_has_crc(fd, *s->crc));

    if (is_of_use && !fits && s->found->misfit.len == 0)
        buf_add(&s->found->misfit, buf_span(&s->found->path));
    if (fits)
        s->found->fd = fd;
    else
        close(fd);
    return fits;
}

PRINTF_LIKE(2, 3) static bool try_path(const struct search *s, const char *format, ...)
{
    va_list args;

    buf_clear(&s->found->path);
    va_start(args, format);
    buf_vprintf(&s->found->path, format, args);
    va_end(args);

    const char *path = buf_text(&s->found->path);
    int fd = s->not_this && file_is_same(path, s->not_this) ? -1 : file_open_regular(path);
    if (fd >= 0)
        inputs_read_add(path);
    return fd >= 0 && try_descriptor(s, fd);
}

/* FOLDER/.build-id/xx/rest, and a suffix. */
static bool try_build_id(const struct search *s, const char *root, const char *folder,
                         const char *suffix)
{
    enum { SHORT_DIGITS = 16, MEDIUM_DIGITS = 32 };
    const int lengths[] = {INT16_MAX, MEDIUM_DIGITS, SHORT_DIGITS}; /* as it is, and unpadded */

    for (size_t i = 0; s->build_id && i < ARRAY_LEN(lengths); i++)
        if ((i == 0 || build_id_unpadded(s->build_id).len <= (size_t)lengths[i]) &&
            try_path(s, "%s%s/.build-id/%.2s/%.*s%s", root, folder, s->build_id, lengths[i] - 2,
                     s->build_id + 2, suffix))
            return true;
    return false;
}

static bool try_perf_cache(const struct search *s, const char *suffix)
{
    const char *chosen = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

    return (chosen && try_build_id(s, "", chosen, suffix)) ||
           (home && try_build_id(s, home, "/.debug", suffix));
}

static const char *name_of(const char *path)
{
    return span_basename(span_of(path)).at;
}

/* The layouts of a debug folder, perf's cache, debuginfod's cache and pprof, then the name. */
static bool try_folder(const struct search *s, const char *folder, const char *path)
{
    const char *name = name_of(path);

    if (s->build_id && (try_build_id(s, "", folder, "") || try_build_id(s, "", folder, "/elf") ||
                        try_build_id(s, "", folder, "/vdso") ||
                        try_path(s, "%s/%s/executable", folder, s->build_id) ||
                        try_path(s, "%s/%s/%s", folder, s->build_id, name)))
        return true;
    return try_path(s, "%s/%s", folder, name) || try_path(s, "%s/%s", folder, path);
}

static bool try_own_vdso(const struct search *s)
{
    int fd = locate_own_vdso();

    buf_clear(&s->found->path);
    buf_puts(&s->found->path, OWN_VDSO);
    return fd >= 0 && try_descriptor(s, fd);
}

static struct search begin_search(const struct symbol_options *options,
                                  const struct wanted_elf *wanted, struct located *found)
{
    *found = (struct located){.fd = -1};
    return (struct search){
        .options = options,
        .wanted = wanted,
        .build_id = build_id_is_known(wanted->build_id) ? wanted->build_id : NULL,
        .found = found,
    };
}

/* ---- Below the search path, in containers, and from debuginfod ---- */

/* Any file with that stem, and with `part` in its path. The build id or checksum decides. */
static bool try_stem(const struct search *s, const char *name, const char *part)
{
    candidate_vec files = places_with_stem(s->options->places, name);
    bool ok = false;

    for (size_t i = 0; !ok && i < files.len; i++)
        ok = strstr(files.at[i].path, part) && try_path(s, "%s", files.at[i].path);
    vec_free(&files);
    return ok;
}

/* Caches and debug folders have all but the first two digits of the build id in the path. */
static bool try_below(const struct search *s)
{
    static const char *const names[] = {"elf", "debug", "executable", "debuginfo"};
    struct buf digits = {0};

    buf_add(&digits, span_from(build_id_as_linked(s->build_id), 2));
    bool ok = try_stem(s, s->wanted->path, "") || try_stem(s, buf_text(&digits), "");
    for (size_t i = 0; !ok && i < ARRAY_LEN(names); i++)
        ok = try_stem(s, names[i], buf_text(&digits));
    buf_free(&digits);
    return ok;
}

/* Without a build id, only the very name will do. */
static struct pick pick_namesake(const struct search *s)
{
    const struct wanted_elf *wanted = s->wanted;
    candidate_vec files = places_with_stem(s->options->places, wanted->path);
    size_t kept = 0;

    for (size_t i = 0; i < files.len; i++) {
        const char *path = files.at[i].path;

        if (strcmp(name_of(path), name_of(wanted->path)) == 0 &&
            elf_identify_path(path).contents & ELF_CODE &&
            (files.len == 1 || !wanted->may_fit || wanted->may_fit(wanted, path)))
            files.at[kept++] = files.at[i];
    }
    files.len = kept;

    struct pick pick = places_pick(&files);
    vec_free(&files);
    return pick;
}

static const char *fault_of_fetched(const struct debuginfod_query *query, const char *path)
{
    struct elf_identity file = elf_identify_path(path);

    if (!file.is_elf)
        return "is no ELF file";
    if (!file.is_whole)
        return "is cut short";
    if (!build_id_equal(file.build_id, query->build_id))
        return "has another build id";
    if (query->kind == FETCH_EXECUTABLE && !(file.contents & ELF_CODE))
        return "has no code";
    if (query->kind == FETCH_DEBUGINFO && !(file.contents & (ELF_SYMBOLS | ELF_DWARF)))
        return "has no symbols";
    return query->may_ask ? elf_find_damage(path) : NULL; /* dear, so only if it can be replaced */
}

static bool try_debuginfod(const struct search *s, enum fetched_kind kind, bool may_ask)
{
    struct debuginfod_query query = {.kind = kind,
                                     .build_id = s->build_id,
                                     .name = name_of(s->wanted->path),
                                     .may_ask = may_ask && s->options->debuginfod,
                                     .fault_of = fault_of_fetched};
    struct symbol_places *places = s->options->places;
    const char *path = places ? debuginfod_get(&places->debuginfod, &query) : NULL;

    return path && try_path(s, "%s", path);
}

static bool try_in_containers(const struct search *s)
{
    path_vec roots = places_roots(s->options->places);

    for (size_t i = 0; s->wanted->path[0] == '/' && i < roots.len; i++)
        if (try_path(s, "%s%s", roots.at[i], s->wanted->path))
            return true;
    return false;
}

/* ---- Programs and libraries ---- */

static bool try_held(const struct search *s)
{
    const struct held_elf *held =
        places_held(s->options->places, s->wanted->path, s->wanted->build_id);

    if (!held)
        return false;
    buf_clear(&s->found->path);
    buf_puts(&s->found->path, held->path);
    inputs_read_add(held->path);
    return try_descriptor(s, fcntl(held->fd, F_DUPFD_CLOEXEC, 0));
}

static bool try_usual_places(const struct search *s)
{
    const struct symbol_options *options = s->options;
    const struct wanted_elf *wanted = s->wanted;
    bool may_be_here = s->build_id || (!wanted->is_from_elsewhere && !options->sysroot);

    for (size_t i = 0; i < options->search_path_count; i++)
        if (try_folder(s, options->search_path[i], wanted->path))
            return true;
    if (try_held(s))
        return true;
    if (strcmp(wanted->path, "[vdso]") == 0)
        return try_perf_cache(s, "/vdso") || try_perf_cache(s, "") ||
               (may_be_here && try_own_vdso(s));

    /* A bare name says nothing of where the file was. */
    bool is_path = strchr(wanted->path, '/') != NULL;
    return (options->sysroot && try_path(s, "%s%s%s", options->sysroot,
                                         wanted->path[0] == '/' ? "" : "/", wanted->path)) ||
           (may_be_here && (is_path || s->build_id) && try_path(s, "%s", wanted->path)) ||
           try_perf_cache(s, "/elf") || try_perf_cache(s, "");
}

bool locate_elf(const struct symbol_options *options, const struct wanted_elf *wanted,
                struct located *found)
{
    struct search s = begin_search(options, wanted, found);

    s.needs = ELF_CODE;
    bool is_usual = try_usual_places(&s);
    if (s.build_id)
        return is_usual || try_below(&s) || try_in_containers(&s) ||
               try_debuginfod(&s, FETCH_EXECUTABLE, wanted->may_fetch);
    if (wanted->is_only_near)
        return is_usual;

    struct pick pick = pick_namesake(&s);
    if (!is_usual || (pick.path && !pick.is_tie && file_is_same(pick.path, buf_text(&found->path))))
        found->pick = pick;
    return is_usual || (pick.path && !pick.is_tie && try_path(&s, "%s", pick.path));
}

/* ---- Debug files ---- */

static bool debug_by_build_id(const struct search *s)
{
    const struct symbol_options *options = s->options;

    for (size_t i = 0; i < options->search_path_count; i++)
        if (try_build_id(s, "", options->search_path[i], ".debug") ||
            try_build_id(s, "", options->search_path[i], "/debug") ||
            try_path(s, "%s/%s/debuginfo", options->search_path[i], s->build_id))
            return true;
    return (options->sysroot && try_build_id(s, options->sysroot, SYSTEM_DEBUG, ".debug")) ||
           try_build_id(s, "", SYSTEM_DEBUG, ".debug") || try_perf_cache(s, "/debug");
}

static int folder_length(const char *path)
{
    return (int)MIN(name_of(path) - path, INT16_MAX);
}

static bool debug_by_name(const struct search *s, const char *recorded, const char *binary,
                          const char *name)
{
    const struct symbol_options *options = s->options;

    for (size_t i = 0; i < options->search_path_count; i++)
        if (try_path(s, "%s/%s", options->search_path[i], name))
            return true;
    return (*binary && try_path(s, "%.*s%s", folder_length(binary), binary, name)) ||
           (*binary && try_path(s, "%.*s.debug/%s", folder_length(binary), binary, name)) ||
           try_path(s, "%s" SYSTEM_DEBUG "%.*s%s", options->sysroot ? options->sysroot : "",
                    folder_length(recorded), recorded, name);
}

static bool debug_in_containers(const struct search *s, const char *name)
{
    const char *recorded = s->wanted->path;
    path_vec roots = places_roots(s->options->places);

    for (size_t i = 0; i < roots.len; i++)
        if (try_build_id(s, roots.at[i], SYSTEM_DEBUG, ".debug") ||
            try_path(s, "%s" SYSTEM_DEBUG "%.*s%s", roots.at[i], folder_length(recorded), recorded,
                     name) ||
            try_path(s, "%s%.*s%s", roots.at[i], folder_length(recorded), recorded, name) ||
            try_path(s, "%s%.*s.debug/%s", roots.at[i], folder_length(recorded), recorded, name))
            return true;
    return false;
}

/* A copy that was not stripped serves too. Namesakes of other builds are to be expected here. */
static bool debug_further(struct search s, const char *name, unsigned needs)
{
    size_t misfit = s.found->misfit.len;

    s.needs = needs;
    bool ok = (name && try_stem(&s, name, "")) ||
              (s.build_id && (try_below(&s) || debug_in_containers(&s, name)));
    buf_cut(&s.found->misfit, misfit);
    return ok;
}

bool locate_debug(const struct symbol_options *options, const struct wanted_elf *wanted,
                  const char *binary_path, struct debug_link link, struct located *found)
{
    struct search s = begin_search(options, wanted, found);
    struct buf usual = {0};

    s.crc = &link.crc;
    s.not_this = binary_path;
    buf_printf(&usual, "%s.debug", name_of(wanted->path));

    const char *name = link.name || !s.build_id ? link.name : buf_text(&usual);
    bool ok = (s.build_id && debug_by_build_id(&s)) ||
              (link.name && debug_by_name(&s, wanted->path, binary_path, link.name)) ||
              (s.build_id && debug_by_name(&s, wanted->path, binary_path, buf_text(&usual))) ||
              debug_further(s, name, ELF_DWARF) ||
              (s.build_id && try_debuginfod(&s, FETCH_DEBUGINFO, wanted->may_fetch)) ||
              debug_further(s, name, ELF_SYMBOLS);
    buf_free(&usual);
    return ok;
}

bool locate_shared(const struct symbol_options *options, const struct wanted_elf *wanted,
                   const char *holder, struct located *found)
{
    struct search s = begin_search(options, wanted, found);
    const char *path = wanted->path;
    char *real = path[0] == '/' ? NULL : realpath(holder, NULL); /* often a link by build id */
    bool ok =
        s.build_id &&
        ((real && try_path(&s, "%.*s%s", folder_length(real), real, path)) ||
         (options->sysroot && try_path(&s, "%s/%s", options->sysroot, path)) ||
         try_path(&s, "%s", path) || debug_by_name(&s, path, holder, name_of(path)) ||
         debug_by_build_id(&s) || try_in_containers(&s) ||
         debug_further(s, name_of(path), ELF_DWARF) || try_debuginfod(&s, FETCH_DEBUGINFO, true));

    free(real);
    return ok;
}

#else

bool locate_elf(const struct symbol_options *options, const struct wanted_elf *wanted,
                struct located *found)
{
    (void)options;
    (void)wanted;
    *found = (struct located){.fd = -1};
    return false;
}

bool locate_debug(const struct symbol_options *options, const struct wanted_elf *wanted,
                  const char *binary_path, struct debug_link link, struct located *found)
{
    (void)binary_path;
    (void)link;
    return locate_elf(options, wanted, found);
}

#endif
