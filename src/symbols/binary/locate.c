#include "symbols/binary/locate.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/file.h"
#include "io/inputs_read.h"
#include "symbols/binary/build_id.h"

#ifdef HAVE_ELFUTILS
#include "symbols/binary/elf_sections.h"
#endif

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
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel hands it over as a number */
    const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);
    int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;

    if (fd < 0)
        return -1;
    size_t size = image->e_shoff + (size_t)image->e_shnum * image->e_shentsize;
    if (write(fd, image, size) == (ssize_t)size)
        return fd;
    close(fd);
    return -1;
}

#ifdef HAVE_ELFUTILS

struct search {
    const struct symbol_options *options;
    const char *build_id; /* or NULL */
    const uint32_t *crc;  /* what proves a file when no build id does, or NULL */
    const char *not_this; /* a file to pass over, or NULL */
    bool needs_code;
    struct located *found;
};

static uint32_t crc_of(const char *bytes, size_t size)
{
    uint32_t table[256], crc = UINT32_MAX;

    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320U : 0);
    }
    for (size_t i = 0; i < size; i++)
        crc = table[(crc ^ (uint8_t)bytes[i]) & 0xff] ^ crc >> 8;
    return ~crc;
}

static bool is_of_build(const struct search *s, Elf *elf)
{
    if (s->build_id) {
        struct buf id = {0};

        elf_print_build_id(&id, elf);
        bool same = build_id_equal(buf_text(&id), s->build_id);
        buf_free(&id);
        return same;
    }
    size_t size = 0;
    const char *bytes = s->crc ? elf_rawfile(elf, &size) : NULL;
    return !s->crc || (bytes && crc_of(bytes, size) == *s->crc);
}

/* Keeps or closes the descriptor of the file at found->path. */
static bool try_descriptor(const struct search *s, int fd)
{
    Elf *elf = elf_version(EV_CURRENT) ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : NULL;
    bool is_elf = elf && elf_kind(elf) == ELF_K_ELF && (!s->needs_code || elf_holds_code(elf));
    bool fits = is_elf && is_of_build(s, elf);

    elf_end(elf);
    if (is_elf && !fits && s->found->misfit.len == 0)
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

    /* Merely opening a device or a FIFO can block, or have effects. */
    const char *path = buf_text(&s->found->path);
    if (!file_is_regular(path) || (s->not_this && file_is_same(path, s->not_this)))
        return false;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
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

/* The layouts of a debug folder, perf's cache, debuginfod's cache and pprof, then the name. */
static bool try_folder(const struct search *s, const char *folder, const char *path)
{
    const char *name = span_basename(span_of(path)).at;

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
        .build_id = build_id_is_known(wanted->build_id) ? wanted->build_id : NULL,
        .found = found,
    };
}

bool locate_elf(const struct symbol_options *options, const struct wanted_elf *wanted,
                struct located *found)
{
    struct search s = begin_search(options, wanted, found);
    bool may_be_here = s.build_id || (!wanted->is_from_elsewhere && !options->sysroot);

    s.needs_code = true;
    for (size_t i = 0; i < options->search_path_count; i++)
        if (try_folder(&s, options->search_path[i], wanted->path))
            return true;
    if (strcmp(wanted->path, "[vdso]") == 0)
        return try_perf_cache(&s, "/vdso") || try_perf_cache(&s, "") ||
               (may_be_here && try_own_vdso(&s));

    /* A bare name says nothing of where the file was. */
    bool is_path = strchr(wanted->path, '/') != NULL;
    return (options->sysroot && try_path(&s, "%s%s%s", options->sysroot,
                                         wanted->path[0] == '/' ? "" : "/", wanted->path)) ||
           (may_be_here && (is_path || s.build_id) && try_path(&s, "%s", wanted->path)) ||
           try_perf_cache(&s, "/elf") || try_perf_cache(&s, "");
}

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
    return (int)MIN(span_basename(span_of(path)).at - path, INT16_MAX);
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

bool locate_debug(const struct symbol_options *options, const struct wanted_elf *wanted,
                  const char *binary_path, struct debug_link link, struct located *found)
{
    struct search s = begin_search(options, wanted, found);
    struct buf usual = {0};

    s.crc = &link.crc;
    s.not_this = binary_path;
    buf_printf(&usual, "%s.debug", span_basename(span_of(wanted->path)).at);
    bool ok = (s.build_id && debug_by_build_id(&s)) ||
              (link.name && debug_by_name(&s, wanted->path, binary_path, link.name)) ||
              (s.build_id && debug_by_name(&s, wanted->path, binary_path, buf_text(&usual)));
    buf_free(&usual);
    return ok;
}

bool locate_shared(const struct symbol_options *options, const struct wanted_elf *wanted,
                   const char *holder, struct located *found)
{
    struct search s = begin_search(options, wanted, found);
    const char *path = wanted->path;
    char *real = path[0] == '/' ? NULL : realpath(holder, NULL); /* often a link by build id */
    bool ok = s.build_id && ((real && try_path(&s, "%.*s%s", folder_length(real), real, path)) ||
                             (options->sysroot && try_path(&s, "%s/%s", options->sysroot, path)) ||
                             (path[0] == '/' && try_path(&s, "%s", path)) ||
                             debug_by_name(&s, path, holder, span_basename(span_of(path)).at) ||
                             debug_by_build_id(&s));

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
