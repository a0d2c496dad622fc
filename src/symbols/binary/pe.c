/*
 * Reads a Windows program or DLL into a binary. Most DLLs have only exports, and unnamed functions
 * lie between those; so an export reaches as far as .pdata says its function does, or else only
 * as far as a stub, such as a system call's.
 */
#include "symbols/binary/pe.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/bytes.h"
#include "io/file.h"
#include "symbols/binary/pdb.h"

enum { SHORT_STUB = 32, SYMBOL_SIZE = 18, LONGEST_NAME = 4096 };

enum directory {
    DIRECTORY_EXPORTS = 0,
    DIRECTORY_IMPORTS = 1,
    DIRECTORY_FUNCTIONS = 3,
    DIRECTORY_DEBUG = 6
};

struct pe {
    struct binary *binary;
    struct span file, header, directories;
    const char *damaged; /* the first part that was */
};

static void note_damage(struct pe *pe, const char *part)
{
    pe->damaged = pe->damaged ? pe->damaged : part;
}

/* The file's bytes from a relative address to the end of its section. */
static struct span bytes_at(const struct pe *pe, uint32_t relative)
{
    for (size_t i = 0; i < pe->binary->segments.len; i++) {
        const struct segment *section = &pe->binary->segments.at[i];
        uint64_t into = pe->binary->image_base + relative - section->address;

        if (into < section->size)
            return span_from(span_head(span_from(pe->file, section->offset), section->size), into);
    }
    return (struct span){0};
}

/* All of a table, or nothing. */
static struct span table_at(struct pe *pe, uint32_t relative, uint64_t size, const char *part)
{
    struct span table = span_head(bytes_at(pe, relative), size);

    if (table.len < size)
        note_damage(pe, part);
    return table.len < size ? (struct span){0} : table;
}

static struct span directory(struct pe *pe, enum directory which, const char *part)
{
    struct span entry = span_from(pe->directories, 8 * (size_t)which);

    return u32_at(entry, 0) ? table_at(pe, u32_at(entry, 0), u32_at(entry, 4), part)
                            : (struct span){0};
}

static const char *string_in(struct span bytes)
{
    return bytes.len && bytes.at[0] && memchr(bytes.at, 0, MIN(bytes.len, LONGEST_NAME)) ? bytes.at
                                                                                         : NULL;
}

/* `routine` has relative addresses. Data is left out. */
static void add_routine(struct pe *pe, struct routine routine)
{
    struct binary *binary = pe->binary;
    size_t room = binary_code(binary, binary->image_base + routine.start).len;

    if (room == 0 || routine.end <= routine.start)
        return;
    routine.part_of += routine.part_of ? binary->image_base : 0;
    routine.end = binary->image_base + MIN(routine.end, routine.start + room);
    routine.start += binary->image_base;
    vec_push(&binary->routines, routine);
}

/* ---- Names ---- */

static void read_exports(struct pe *pe)
{
    const char *part = "export table";
    struct span exports = directory(pe, DIRECTORY_EXPORTS, part);
    uint64_t count = u32_at(exports, 20), named = u32_at(exports, 24);
    struct span addresses = table_at(pe, u32_at(exports, 28), 4 * count, part);
    struct span names = table_at(pe, u32_at(exports, 32), 4 * named, part);
    struct span ordinals = table_at(pe, u32_at(exports, 36), 2 * named, part);
    uint32_t own_start = u32_at(pe->directories, 0);

    for (size_t at = 0; at < addresses.len; at += 4) { /* even a nameless one ends a stub */
        uint64_t start = u32_at(addresses, at);

        add_routine(pe, (struct routine){.start = start, .end = start + 1});
    }
    for (size_t i = 0; i < MIN(names.len / 4, ordinals.len / 2); i++) {
        uint64_t start = u32_at(addresses, 4 * (size_t)u16_at(ordinals, 2 * i));
        const char *name = string_in(bytes_at(pe, u32_at(names, 4 * i)));

        if (!name || !start)
            note_damage(pe, part);
        else if (start - own_start >= exports.len) /* else it is forwarded to another DLL */
            add_routine(pe, (struct routine){.start = start,
                                             .end = start + SHORT_STUB,
                                             .name = name,
                                             .rank = RANK_GLOBAL});
    }
}

/* They only name the targets of calls, so damage here costs no sample its name. */
static void read_imports(struct pe *pe)
{
    enum { DLL_SIZE = 20, HINT_SIZE = 2, MOST_IMPORTS = 1 << 20 };
    struct binary *binary = pe->binary;
    uint32_t table = u32_at(pe->directories, 8 * (size_t)DIRECTORY_IMPORTS), seen = 0;
    size_t size = binary->machine == MACHINE_X86 ? 4 : 8;

    for (struct span dll = bytes_at(pe, table); table && u32_at(dll, 16);
         dll = span_from(dll, DLL_SIZE)) {
        struct span entries = bytes_at(pe, u32_at(dll, u32_at(dll, 0) ? 0 : 16));

        for (size_t at = 0; seen < MOST_IMPORTS && number_at(entries, at, size);
             at += size, seen++) {
            uint64_t entry = number_at(entries, at, size); /* its top bit marks an ordinal */
            struct slot slot = {.address = binary->image_base + u32_at(dll, 16) + at};

            if (entry <= INT32_MAX)
                slot.name = string_in(span_from(bytes_at(pe, (uint32_t)entry), HINT_SIZE));
            if (slot.name)
                vec_push(&binary->slots, slot);
        }
    }
}

const char *pe_bare_name(const struct binary *binary, const char *name)
{
    return name && binary->machine == MACHINE_X86 && name[0] == '_' ? name + 1 : name;
}

static const char *symbol_name(struct pe *pe, struct span symbol, struct span strings)
{
    const char *name =
        u32_at(symbol, 0)
            ? arena_copy(&pe->binary->arena, (struct span){symbol.at, strnlen(symbol.at, 8)})
            : string_in(span_from(strings, u32_at(symbol, 4)));

    return pe_bare_name(pe->binary, name);
}

static void add_symbol(struct pe *pe, struct span symbol, struct span strings)
{
    enum { CLASS_EXTERNAL = 2, CLASS_STATIC = 3, TYPE_FUNCTION = 0x20 };
    const struct binary *binary = pe->binary;
    uint32_t section = u16_at(symbol, 12) - 1, class = (uint8_t)symbol.at[16];
    bool is_function = u16_at(symbol, 14) == TYPE_FUNCTION;

    if (section >= binary->segments.len || !binary->segments.at[section].is_code ||
        (class != CLASS_EXTERNAL && class != CLASS_STATIC))
        return;
    uint64_t start = binary->segments.at[section].address - binary->image_base + u32_at(symbol, 8);
    const char *name = symbol_name(pe, symbol, strings);
    if (!name)
        note_damage(pe, "symbol table");
    if (name && (name[0] == '.' || !name[0])) /* the start of an object file's section */
        name = NULL;
    add_routine(pe, (struct routine){.start = start,
                                     .end = name ? UINT32_MAX : start + 1,
                                     .name = name,
                                     .rank = !name || !is_function     ? RANK_LABEL
                                             : class == CLASS_EXTERNAL ? RANK_GLOBAL
                                                                       : RANK_LOCAL});
}

static void read_symbols(struct pe *pe)
{
    struct span rest = span_from(pe->file, u32_at(pe->header, 12));
    size_t size = u32_at(pe->header, 12) ? SYMBOL_SIZE * (size_t)u32_at(pe->header, 16) : 0;

    if (size > rest.len) { /* with some missing, the others would run on over them */
        note_damage(pe, "symbol table");
        return;
    }
    pe->binary->has_all_symbols = size > 0;
    for (size_t at = 0; at < size; at += SYMBOL_SIZE * (1 + (size_t)(uint8_t)rest.at[at + 17]))
        add_symbol(pe, span_from(rest, at), span_from(rest, size));
}

/* ---- Bounds ---- */

/* A function's cold parts have entries of their own, which chain to that of its start. */
static uint32_t owner_of_part(const struct pe *pe, struct span entry)
{
    enum { CHAINED = 4, LONGEST_CHAIN = 8 };
    uint32_t start = 0;

    for (int i = 0; i < LONGEST_CHAIN; i++) {
        struct span unwind = bytes_at(pe, u32_at(entry, 8));

        if (!(number_at(unwind, 0, 1) >> 3 & CHAINED))
            break;
        entry = span_from(unwind, 4 + 2 * ((number_at(unwind, 2, 1) + 1) & ~1U));
        start = u32_at(entry, 0);
    }
    return start;
}

static uint64_t arm64_length(const struct pe *pe, uint32_t unwind)
{
    return 4 *
           (uint64_t)(unwind & 3 ? unwind >> 2 & 0x7ff : u32_at(bytes_at(pe, unwind), 0) & 0x3ffff);
}

static void read_bounds(struct pe *pe)
{
    bool is_arm = pe->binary->machine == MACHINE_ARM64;
    size_t size = is_arm ? 8 : 12;

    if (!is_arm && pe->binary->machine != MACHINE_X86_64)
        return;
    for (struct span rest = directory(pe, DIRECTORY_FUNCTIONS, "function table"); rest.len >= size;
         rest = span_from(rest, size)) {
        uint64_t start = u32_at(rest, 0);

        add_routine(pe, (struct routine){.start = start,
                                         .end = is_arm ? start + arm64_length(pe, u32_at(rest, 4))
                                                       : u32_at(rest, 4),
                                         .part_of = is_arm ? 0 : owner_of_part(pe, rest),
                                         .is_sized = true});
    }
}

/* ---- Headers ---- */

enum machine pe_machine(uint32_t number)
{
    enum { CPU_X86 = 0x14c, CPU_X86_64 = 0x8664, CPU_ARM64 = 0xaa64 };

    return number == CPU_X86_64  ? MACHINE_X86_64
           : number == CPU_X86   ? MACHINE_X86
           : number == CPU_ARM64 ? MACHINE_ARM64
                                 : MACHINE_UNKNOWN;
}

const char *pe_debug_id(struct arena *arena, struct span guid, uint32_t age)
{
    return arena_printf(arena, "%08" PRIx32 "%04" PRIx32 "%04" PRIx32 "%016" PRIx64 "%" PRIx32,
                        u32_at(guid, 0), u16_at(guid, 4), u16_at(guid, 6),
                        __builtin_bswap64(number_at(guid, 8, 8)), age);
}

/* As symbol servers spell them: time stamp and image size; the PDB's GUID and age. */
static void read_ids(struct pe *pe)
{
    enum { ENTRY_SIZE = 28 };
    struct binary *binary = pe->binary;

    binary->ids[0] = arena_printf(&binary->arena, "%08" PRIx32 "%" PRIx64, u32_at(pe->header, 8),
                                  binary->image_size);
    for (struct span rest = directory(pe, DIRECTORY_DEBUG, "debug directory");
         rest.len >= ENTRY_SIZE && !binary->ids[1]; rest = span_from(rest, ENTRY_SIZE)) {
        struct span record = span_from(pe->file, u32_at(rest, 24));

        if (!span_starts(record, "RSDS"))
            continue;
        const char *path = string_in(span_from(record, 24));
        binary->ids[1] = pe_debug_id(&binary->arena, span_from(record, 4), u32_at(record, 20));
        binary->pdb_path = path ? path : "";
    }
}

static bool read_sections(struct pe *pe, struct span table, struct error *err)
{
    struct binary *binary = pe->binary;
    size_t count = u16_at(pe->header, 6);

    if (count == 0 || count > PE_MOST_SECTIONS || table.len < count * PE_SECTION_SIZE)
        return fail(err, "the PE file's section table is damaged or cut short");
    for (size_t i = 0; i < count; i++, table = span_from(table, PE_SECTION_SIZE)) {
        uint32_t in_memory = u32_at(table, 8), in_file = u32_at(table, 16);
        struct segment section = {.address = binary->image_base + u32_at(table, 12),
                                  .offset = u32_at(table, 20),
                                  .size = in_memory ? MIN(in_memory, in_file) : in_file,
                                  .is_code = u32_at(table, 36) & PE_CODE_FLAGS};

        if (section.size && section.offset + section.size > pe->file.len)
            note_damage(pe, "last part");
        vec_push(&binary->segments, section);
    }
    return true;
}

static bool read_headers(struct pe *pe, struct error *err)
{
    enum { HEADER_SIZE = 24, MAGIC_32 = 0x10b, MAGIC_64 = 0x20b };
    struct binary *binary = pe->binary;
    struct span rest = span_from(pe->header, HEADER_SIZE);
    struct span optional = span_head(rest, u16_at(pe->header, 20));
    bool is_64 = u16_at(optional, 0) == MAGIC_64;
    size_t count_at = is_64 ? 108 : 92;

    binary->image_base = is_64 ? number_at(optional, 24, 8) : u32_at(optional, 28);
    if ((!is_64 && u16_at(optional, 0) != MAGIC_32) || binary->image_base > UINT64_MAX << 34)
        return fail(err, "the PE header is damaged or cut short");
    binary->machine = pe_machine(u16_at(pe->header, 4));
    binary->image_size = u32_at(optional, 56);
    binary->has_code = true;
    pe->directories =
        span_head(span_from(optional, count_at + 4), 8 * (size_t)u32_at(optional, count_at));
    return read_sections(pe, span_from(rest, optional.len), err);
}

/* It may have been rebuilt since it was found. */
static void reopen_pdb(struct binary *binary, const char *path, struct warnings *warnings)
{
    struct binary_request request = {.path = path, .warnings = warnings};
    struct error ignored;
    int fd = file_open_regular(path);

    if (fd < 0)
        return;
    struct binary *pdb = binary_open(fd, &request, &ignored);
    if (pdb && pdb->pdb && pdb_is_of(pdb, binary))
        pdb_attach(binary, pdb, warnings);
    binary_close(pdb);
    close(fd);
}

bool pe_read(struct binary *binary, const struct binary_request *request, struct error *err)
{
    struct pe pe = {.binary = binary, .file = {binary->held.at, binary->held.size}};

    pe.header = span_from(pe.file, u32_at(pe.file, 0x3c));
    if (!read_headers(&pe, err))
        return false;
    read_ids(&pe);
    read_symbols(&pe);
    read_exports(&pe);
    read_imports(&pe);
    read_bounds(&pe);
    if (request->debug_path)
        reopen_pdb(binary, request->debug_path, request->warnings);
    if (pe.damaged)
        warnings_add(request->warnings, WARN_DAMAGE, request->path, 0,
                     "the PE file's %s is damaged or cut short, so names are missing", pe.damaged);
    return true;
}
