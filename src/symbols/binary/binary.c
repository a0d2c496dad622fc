#include "symbols/binary/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/counted.h"
#include "base/sort.h"
#include "io/file.h"
#include "symbols/binary/pdb.h"
#include "symbols/early.h"
#include "symbols/search/locate.h"

bool held_map(struct held_file *held, int fd)
{
    struct stat status;

    if (fstat(fd, &status) != 0)
        return false;
    void *at = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_NORESERVE, fd, 0);
    if (at == MAP_FAILED)
        return false;
    uint64_t stamp = hash_mix((uint64_t)status.st_size, (uint64_t)status.st_mtim.tv_sec);
    *held = (struct held_file){.at = at,
                               .size = (size_t)status.st_size,
                               .is_mapped = true,
                               .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0),
                               .stamp = hash_mix(stamp, (uint64_t)status.st_mtim.tv_nsec)};
    return true;
}

void held_free(struct held_file *held)
{
    if (held->is_mapped) {
        munmap(held->at, held->size);
        close(held->fd);
    } else {
        free(held->at);
    }
    *held = (struct held_file){0};
}

/* ---- Routines ---- */

/* As perf chooses among aliases, so that the two agree: malloc, not __libc_malloc. */
static bool is_better_name(const struct routine *a, const struct routine *b)
{
    if (!a->name || !b->name)
        return a->name != NULL;
    if (a->is_sized != b->is_sized)
        return a->is_sized;
    if (a->rank != b->rank)
        return a->rank > b->rank;
    size_t a_bars = strspn(a->name, "_"), b_bars = strspn(b->name, "_");
    return a_bars != b_bars ? a_bars < b_bars : routine_name(a).len > routine_name(b).len;
}

static void merge_alias(struct routine *kept, const struct routine *alias)
{
    /* One entry of an unwinding table can cover several stubs. */
    bool is_better = !alias->name == !kept->name ? alias->end > kept->end : !kept->name;
    struct routine bounds = alias->is_sized && (!kept->is_sized || is_better) ? *alias : *kept;

    if (!kept->is_sized && !alias->is_sized)
        bounds.end = MAX(kept->end, alias->end);
    if (is_better_name(alias, kept))
        *kept = *alias;
    kept->end = bounds.end;
    kept->is_sized = bounds.is_sized;
    kept->part_of = bounds.part_of;
}

static void sort_routines(struct binary *binary)
{
    struct routine *routines = binary->routines.at;
    size_t count = binary->routines.len, kept = 0;
    struct keyed *order = NEW_ARRAY(struct keyed, count);

    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct keyed){routines[i].start, i};
    sort_keyed(order, count);
    sort_apply(routines, sizeof *routines, order, count);
    free(order);
    for (size_t i = 0; i < count; i++) {
        if (kept && routines[kept - 1].start == routines[i].start)
            merge_alias(&routines[kept - 1], &routines[i]);
        else
            routines[kept++] = routines[i];
    }
    binary->routines.len = kept;
}

/* Settles where each ends and what it lies within. Labels and nameless parts of a function go. */
static void nest_routines(struct binary *binary)
{
    struct routine *routines = binary->routines.at;
    uint32_t kept = 0, open = NO_ID;

    for (size_t i = 0; i < binary->routines.len; i++) {
        struct routine routine = routines[i];

        while (open != NO_ID && routines[open].end <= routine.start)
            open = routines[open].outer;
        if (open != NO_ID && routines[open].name &&
            (routine.rank == RANK_LABEL ||
             (!routine.name && routine.is_sized && routines[open].is_sized)))
            continue;
        if (!routine.is_sized && i + 1 < binary->routines.len)
            routine.end = MIN(routine.end, routines[i + 1].start);
        if (!routine.is_sized && open != NO_ID)
            routine.end = MIN(routine.end, routines[open].end);
        routine.outer = open;
        routines[open = kept++] = routine;
        binary->file.symbol_count += routine.name != NULL;
    }
    /* Up to three tables list each function. */
    binary->routines.at = mem_resize(routines, MAX(kept, 1), sizeof *routines);
    binary->routines.len = binary->routines.cap = kept;
}

const struct routine *binary_routine(const struct binary *binary, uint64_t address)
{
    enum { DEEPEST = 8 };
    const struct routine *found = binary->routines.at;

    if (binary->routines.len == 0 || found->start > address)
        return NULL;
    for (size_t count = binary->routines.len; count > 1; count -= count / 2)
        found += found[count / 2].start <= address ? count / 2 : 0;
    for (int i = 0; i < DEEPEST && address >= found->end && found->outer != NO_ID; i++)
        found = &binary->routines.at[found->outer];
    return address < found->end ? found : NULL;
}

/* A cold part goes by the name of its function, even if it was split from another part. */
static void name_parts(struct binary *binary)
{
    enum { LONGEST_CHAIN = 8 };

    for (size_t i = 0; i < binary->routines.len; i++) {
        struct routine *part = &binary->routines.at[i];
        const struct routine *owner = part;

        for (int step = 0; step < LONGEST_CHAIN && owner && owner->part_of; step++)
            owner = binary_routine(binary, owner->part_of);
        if (owner && !owner->part_of && owner != part) {
            part->part_of = owner->start;
            part->name = owner->name ? owner->name : part->name;
        }
    }
}

void binary_seal(struct binary *binary)
{
    binary->file.symbol_count = 0;
    sort_routines(binary);
    nest_routines(binary);
    name_parts(binary);
}

struct span routine_name(const struct routine *routine)
{
    struct span name = span_of(routine->name), bare, version;

    /* Names of Microsoft's compilers are full of the same sign. */
    if (name.at[0] != '?' && span_split(name, '@', &bare, &version) && bare.len &&
        version.len > 1 && !span_is(version, "plt") && !char_is_digit(version.at[0]))
        return bare;
    return name;
}

struct span binary_code(const struct binary *binary, uint64_t address)
{
    for (size_t i = 0; binary->has_code && i < binary->segments.len; i++) {
        const struct segment *segment = &binary->segments.at[i];
        struct span file = {binary->held.at, binary->held.size};

        if (segment->is_code && address - segment->address < segment->size)
            return span_from(span_head(span_from(file, segment->offset), segment->size),
                             address - segment->address);
    }
    return (struct span){0};
}

/* ---- Opening ---- */

struct debuginfo *binary_debuginfo(struct binary *binary)
{
    if (!binary->info && binary->open_info)
        binary->info = binary->open_info(binary);
    return binary->info;
}

void binary_close(struct binary *binary)
{
    if (!binary)
        return;
    if (binary->info)
        binary->info->close(binary->info);
    elf_free(binary->elf);
    counted_drop(binary->pdb);
    held_free(&binary->held);
    held_free(&binary->debug_held);
    held_free(&binary->shared_held);
    vec_free(&binary->segments);
    vec_free(&binary->routines);
    vec_free(&binary->landmarks);
    vec_free(&binary->slots);
    arena_free(&binary->arena);
    free(binary);
}

static void close_file(struct symfile *file)
{
    binary_close(binary_of(file));
}

struct binary *binary_of(struct symfile *file)
{
    return file && file->close == close_file ? (struct binary *)file : NULL;
}

static enum probe probe_elf(struct span head)
{
    return span_starts(head, "\177ELF") ? PROBE_SURE : PROBE_NO;
}

static enum probe probe_pe(struct span head)
{
    enum { POINTER_AT = 0x3c };

    if (!span_starts(head, "MZ") || head.len < POINTER_AT + 4)
        return PROBE_NO;
    const uint8_t *pointer = (const uint8_t *)head.at + POINTER_AT;
    struct span header = span_from(head, (size_t)(pointer[0] | pointer[1] << 8));
    return span_equal(span_head(header, 4), SPAN("PE\0\0")) ? PROBE_SURE : PROBE_NO;
}

/* The pool's reading of the same ELF file, if it needs no other; or NULL. */
static struct binary *take_early(struct held_file held, const struct binary_request *request)
{
    struct binary *binary =
        request->options ? binary_of(early_take(request->options, &symfile_elf, request->path))
                         : NULL;

    if (binary && binary->held.stamp == held.stamp && elf_stands_alone(binary, request))
        return binary;
    binary_close(binary);
    return NULL;
}

/* Takes over `held`. */
static struct binary *read_held(struct held_file held, const struct binary_request *request,
                                struct error *err)
{
    struct binary *binary = take_early(held, request);

    if (binary) {
        held_free(&held);
        return binary;
    }
    binary = NEW(struct binary);
    *binary = (struct binary){
        .file = {.fit = binary_fit,
                 .misfit = binary_misfit,
                 .name = binary_name,
                 .close = close_file},
        .held = held,
        .is_pe = probe_pe((struct span){held.at, held.size}) != PROBE_NO,
    };
    binary->file.path = arena_copy(&binary->arena, span_of(request->path));

    bool ok = binary->is_pe                                  ? pe_read(binary, request, err)
              : pdb_probe((struct span){held.at, held.size}) ? pdb_read(binary, err)
                                                             : elf_read(binary, request, err);
    if (!ok) {
        binary_close(binary);
        return NULL;
    }
    if (!binary->pdb) /* attaching one does it */
        binary_seal(binary);
    return binary;
}

struct binary *binary_open(int fd, const struct binary_request *request, struct error *err)
{
    struct held_file held;

    if (held_map(&held, fd))
        return read_held(held, request, err);
    error_set(err, ERROR_INPUT, "%s", strerror(errno));
    return NULL;
}

/* `fd` may be -1. */
static bool map_and_close(int fd, struct held_file *held)
{
    bool mapped = fd >= 0 && held_map(held, fd);

    if (fd >= 0)
        close(fd);
    return mapped;
}

/* False unless the path leads to a binary as it is: no pipe, and not compressed. */
static bool map_plain(const char *path, struct held_file *held)
{
    if (!map_and_close(file_open_regular(path), held))
        return false;

    struct span bytes = {held->at, held->size};

    if (probe_elf(bytes) || probe_pe(bytes) || pdb_probe(bytes))
        return true;
    held_free(held);
    return false;
}

static struct symfile *open_input(struct input *in, const struct symbol_options *options,
                                  struct warnings *warnings, struct error *err)
{
    struct binary_request request = {.path = in->name,
                                     .recorded = in->name,
                                     .options = options->is_early ? NULL : options,
                                     .warnings = warnings};
    struct held_file held;
    struct span all;

    if (!in->rereadable || !map_plain(in->name, &held)) {
        if (!input_peek_all(in, options->max_size, &all))
            return NULL;
        held = (struct held_file){.at = mem_alloc(all.len, 1), .size = all.len};
        memcpy(held.at, all.at, all.len);
    }

    struct binary *binary = read_held(held, &request, err);
    return binary ? &binary->file : NULL;
}

static bool map_again(const struct profile *p, const struct mapping *mapping,
                      struct held_file *held, struct error *err)
{
    const char *path = profile_text(p, mapping->binary);

    if (strcmp(path, OWN_VDSO) == 0)
        return map_and_close(locate_own_vdso(), held) || fail(err, "%s cannot be read", path);
    if (!map_plain(path, held))
        return fail(err, "%s is gone, compressed or a pipe", path);
    if (held->stamp == mapping->binary_stamp)
        return true;
    held_free(held);
    return fail(err, "%s has changed since it was loaded", path);
}

struct binary *binary_reopen(const struct profile *p, uint32_t id, struct error *err)
{
    const struct mapping *mapping = &p->mappings.at[id];
    struct warnings already_given = {0};
    struct binary_request request = {
        .path = profile_text(p, mapping->binary),
        .debug_path = mapping->debug_file ? profile_text(p, mapping->debug_file) : NULL,
        .shared_path = mapping->shared_file ? profile_text(p, mapping->shared_file) : NULL,
        .warnings = &already_given,
    };
    struct held_file held;
    struct binary *binary =
        map_again(p, mapping, &held, err) ? read_held(held, &request, err) : NULL;

    warnings_free(&already_given);
    return binary;
}

const struct symfile_kind symfile_elf = {
    .name = "elf",
    .summary = "program, library or debug file in ELF, with or without DWARF",
    .probe = probe_elf,
    .open = open_input,
};

const struct symfile_kind symfile_pe = {
    .name = "pe",
    .summary = "Windows program or DLL, for its COFF symbols and exports",
    .probe = probe_pe,
    .open = open_input,
};

const struct symfile_kind symfile_pdb = {
    .name = "pdb",
    .summary = "Windows program database, for functions and lines",
    .probe = pdb_probe,
    .open = open_input,
};
