/* Reads an ELF file, and the separate debug file that goes with it, into a binary. */
#include "symbols/binary/binary.h"

#ifdef HAVE_ELFUTILS

#include <elfutils/libdwelf.h>
#include <unistd.h>

#include "io/file.h"
#include "symbols/binary/build_id.h"
#include "symbols/binary/dwarf.h"
#include "symbols/binary/elf_bounds.h"
#include "symbols/binary/elf_plt.h"
#include "symbols/binary/elf_sections.h"
#include "symbols/binary/go_table.h"
#include "symbols/search/locate.h"

struct elf_parts {
    Elf *own;
    Elf *debug, *shared, *mini;    /* each may be NULL */
    struct input *unpacked;        /* what `mini` lies in */
    struct symbol_options options; /* to find `shared` by, once lines are asked for */
};

void elf_free(struct elf_parts *parts)
{
    if (!parts)
        return;
    elf_end(parts->mini);
    input_close(parts->unpacked);
    elf_end(parts->shared);
    elf_end(parts->debug);
    elf_end(parts->own);
    free(parts);
}

static Elf *dwarf_holder(const struct elf_parts *parts)
{
    return elf_has_units(parts->own)     ? parts->own
           : elf_has_units(parts->debug) ? parts->debug
                                         : NULL;
}

static Elf *elf_of(const struct held_file *held)
{
    elf_version(EV_CURRENT);
    return held->is_mapped ? elf_begin(held->fd, ELF_C_READ_MMAP, NULL)
                           : elf_memory(held->at, held->size);
}

/* ---- Layout ---- */

static enum machine machine_of(const GElf_Ehdr *header)
{
    bool is_little = header->e_ident[EI_DATA] == ELFDATA2LSB;

    switch (header->e_machine) {
    case EM_386:
        return MACHINE_X86;
    case EM_X86_64:
        return MACHINE_X86_64;
    case EM_ARM:
        return is_little ? MACHINE_ARM : MACHINE_UNKNOWN;
    case EM_AARCH64:
        return MACHINE_ARM64;
    case EM_PPC64:
        return is_little ? MACHINE_PPC64LE : MACHINE_PPC64;
    case EM_S390:
        return MACHINE_S390X;
    default:
        return MACHINE_UNKNOWN;
    }
}

static bool read_segments(struct binary *binary, Elf *elf, struct error *err)
{
    enum { MOST_SEGMENTS = 256 }; /* each address is tried against all of them */
    size_t count = 0;
    GElf_Phdr header;

    binary->has_code = elf_holds_code(elf);
    elf_getphdrnum(elf, &count);
    for (int i = 0; (size_t)i < MIN(count, MOST_SEGMENTS) && gelf_getphdr(elf, i, &header); i++) {
        if (header.p_type != PT_LOAD)
            continue;
        if (binary->segments.len == 0)
            binary->image_base = header.p_vaddr - header.p_vaddr % 4096;
        vec_push(&binary->segments,
                 (struct segment){.address = header.p_vaddr,
                                  .offset = header.p_offset,
                                  .size = binary->has_code ? header.p_filesz : header.p_memsz,
                                  .is_code = header.p_flags & PF_X});
    }
    return binary->segments.len || fail(err, "the ELF file has no segments; is it damaged or cut?");
}

static const char *build_id_of(Elf *elf, struct arena *arena)
{
    struct buf hex = {0};

    elf_print_build_id(&hex, elf);
    const char *id = arena_copy(arena, buf_span(&hex));
    buf_free(&hex);
    return id;
}

/* ---- Symbols ---- */

struct table {
    struct binary *binary;
    Elf *elf;
    bool is_whole;    /* else it has exports only, and unknown functions lie between them */
    const char *file; /* that the local symbols in hand are of, or NULL */
    size_t damaged;
};

static bool is_landmark(const char *name)
{
    return name[0] == '_' && name[1] != 'Z' &&
           (strcmp(name, "_text") == 0 || strcmp(name, "_stext") == 0 ||
            strcmp(name, "__text_start") == 0 || strcmp(name, "__eh_frame_start") == 0);
}

/* Kept for old programs only, so it makes the worse name: free, not cfree@GLIBC_2.2.5. */
static bool is_old_version(Elf_Data *versions, int index, const char *name)
{
    enum { HIDDEN = 0x8000 };
    const char *sign = strchr(name, '@');
    GElf_Versym version;

    return sign ? sign[1] != '@'
                : versions && gelf_getversym(versions, index, &version) && version & HIDDEN;
}

static enum routine_rank rank_of(const GElf_Sym *symbol, bool is_old)
{
    if (GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE && symbol->st_size == 0)
        return RANK_LABEL;
    if (GELF_ST_BIND(symbol->st_info) == STB_WEAK || is_old)
        return RANK_WEAK;
    return GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? RANK_LOCAL : RANK_GLOBAL;
}

static void add_symbol(struct table *t, const GElf_Sym *symbol, const char *name, bool is_old)
{
    enum { SHORT_STUB = 32, MOST_LANDMARKS = 16 };
    struct binary *binary = t->binary;
    int type = GELF_ST_TYPE(symbol->st_info);
    bool is_thumb = binary->machine == MACHINE_ARM && type != STT_NOTYPE && symbol->st_value & 1;
    uint64_t start = symbol->st_value - is_thumb;
    GElf_Shdr section;

    if (is_landmark(name) && binary->landmarks.len < MOST_LANDMARKS)
        vec_push(&binary->landmarks, (struct landmark){name, symbol->st_value});
    if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || !name[0] ||
        (name[0] == '$' && type == STT_NOTYPE) || /* ARM's marks for code and data */
        !gelf_getshdr(elf_getscn(t->elf, symbol->st_shndx), &section) ||
        !(section.sh_flags & SHF_EXECINSTR))
        return;

    uint64_t into = start - section.sh_addr, room = section.sh_size - into;
    if (into >= section.sh_size || symbol->st_size > room) {
        if (type != STT_NOTYPE && symbol->st_size)
            t->damaged++;
        return;
    }
    uint64_t size = symbol->st_size ? symbol->st_size : t->is_whole ? room : MIN(room, SHORT_STUB);
    vec_push(&binary->routines,
             (struct routine){.start = start,
                              .end = start + size,
                              .name = name,
                              .file = GELF_ST_BIND(symbol->st_info) == STB_LOCAL ? t->file : NULL,
                              .rank = (uint8_t)rank_of(symbol, is_old),
                              .is_sized = symbol->st_size != 0,
                              .is_thumb = is_thumb});
}

static void read_table(struct table *t, Elf_Scn *section)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *symbols = gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    Elf_Data *versions =
        t->is_whole ? NULL : elf_getdata(elf_section_of_type(t->elf, SHT_GNU_versym), NULL);

    t->damaged += !symbols;
    for (int i = 0; symbols && i < INT32_MAX && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(t->elf, header.sh_link, symbol.st_name);

        if (!name)
            t->damaged++;
        else if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
            t->file =
                *name && *name != '<' ? name : NULL; /* <artificial>, from link-time optimisation */
        else if (symbol.st_shndx != SHN_UNDEF)
            add_symbol(t, &symbol, name, is_old_version(versions, i, name));
    }
}

/* MiniDebugInfo: a compressed ELF file with the symbols of the functions that are not exported. */
static void read_mini(struct table *t, const struct binary_request *request)
{
    enum { LARGEST = 256 << 20 };
    struct elf_parts *parts = t->binary->elf;
    struct span packed = elf_section_bytes(parts->own, ".gnu_debugdata"), plain;
    struct error err;

    if (packed.len == 0)
        return;
    struct input *in = parts->unpacked = input_of_bytes(".gnu_debugdata", packed, 0, &err);
    if (in && input_peek_all(in, LARGEST, &plain) && in->state == INPUT_ENDED)
        t->elf = parts->mini = elf_memory(in->buffer + (plain.at - in->buffer), plain.len);

    Elf_Scn *symbols = elf_section_of_type(parts->mini, SHT_SYMTAB);
    if (symbols)
        read_table(t, symbols);
    else
        warnings_add(request->warnings, in ? WARN_DAMAGE : WARN_NOTICE, request->path, 0,
                     "no names from its MiniDebugInfo: %s",
                     !in                       ? "this build lacks liblzma"
                     : in->state > INPUT_ENDED ? in->error.text
                                               : "that holds no symbol table");
}

static void read_symbols(struct binary *binary, const struct binary_request *request)
{
    const struct elf_parts *parts = binary->elf;
    Elf *holder = elf_section_of_type(parts->debug, SHT_SYMTAB) ? parts->debug : parts->own;
    Elf_Scn *whole = elf_section_of_type(holder, SHT_SYMTAB);
    Elf_Scn *exports = elf_section_of_type(parts->own, SHT_DYNSYM);
    struct table table = {.binary = binary,
                          .elf = holder,
                          .is_whole = true,
                          .damaged = elf_symbols_are_blank(holder)};

    binary->has_all_symbols = whole != NULL;
    if (whole)
        read_table(&table, whole);
    table.is_whole = false;
    if (!whole)
        read_mini(&table, request);
    table.elf = parts->own;
    table.file = NULL;
    if (exports)
        read_table(&table, exports);
    if (table.damaged) /* a symbol without a size would run on over those that are lost */
        for (size_t i = 0; i < binary->routines.len; i++)
            if (!binary->routines.at[i].is_sized)
                binary->routines.at[i].end = binary->routines.at[i].start + 1;
    if (table.damaged)
        warnings_add(request->warnings, WARN_DAMAGE,
                     holder == parts->own ? request->path : binary->debug_path, 0,
                     "its symbol table is damaged; the symbols that make no sense are left out");
    if (binary->has_code)
        elf_add_plt(binary, parts->own);
    if (!elf_add_bounds(binary, parts->own) && !whole)
        warnings_add(request->warnings, WARN_DAMAGE, request->path, 0,
                     "its .eh_frame is damaged, so the bounds of some functions are unknown");
}

/* ---- The debug file ---- */

static void attach_debug(struct binary *binary, int fd, const char *path)
{
    if (!held_map(&binary->debug_held, fd))
        return;
    Elf *debug = elf_of(&binary->debug_held);
    if (debug && (!*binary->ids[0] || /* else it may have been rebuilt since it was found */
                  build_id_equal(build_id_of(debug, &binary->arena), binary->ids[0]))) {
        binary->elf->debug = debug;
        binary->debug_path = arena_copy(&binary->arena, span_of(path));
    } else {
        elf_end(debug);
    }
}

static void find_debug(struct binary *binary, const struct binary_request *request)
{
    Elf *own = binary->elf->own;
    struct wanted_elf wanted = {
        .path = request->recorded, .build_id = binary->ids[0], .may_fetch = request->may_fetch};
    struct debug_link link = {0};
    struct located found;

    if (elf_section_of_type(own, SHT_SYMTAB) && (elf_has_units(own) || request->options->no_inline))
        return;
    link.name = dwelf_elf_gnu_debuglink(own, &link.crc);
    if (locate_debug(request->options, &wanted, request->path, link, &found))
        attach_debug(binary, found.fd, buf_text(&found.path));
    else if (found.misfit.len)
        warnings_add(request->warnings, WARN_NOTICE, buf_text(&found.misfit), 0,
                     "not used: it is the debug file of another build of %s", request->path);
    located_free(&found);
}

static void reopen_debug(struct binary *binary, const char *path)
{
    int fd = file_open_regular(path);

    if (fd >= 0) {
        attach_debug(binary, fd, path);
        close(fd);
    }
}

/*
 * dwz moves what several files have in common to one more, and leaves its path and build id.
 * Returns what is lacking, or NULL.
 */
static const char *find_shared(struct binary *binary)
{
    struct elf_parts *parts = binary->elf;
    struct span link = elf_section_bytes(dwarf_holder(parts), SHARED_LINK), path, id;
    const char *holder = elf_has_units(parts->own) ? binary->file.path : binary->debug_path;
    const char *lack = NULL;
    struct buf hex = {0};
    struct located found;

    if (!span_split(link, '\0', &path, &id) || !path.len || !id.len)
        return link.len ? "its link to a shared debug file is damaged" : NULL;
    build_id_print(&hex, id.at, id.len);

    struct wanted_elf wanted = {.path = binary->shared_path ? binary->shared_path : path.at,
                                .build_id = buf_text(&hex)};
    if (locate_shared(&parts->options, &wanted, holder, &found) &&
        held_map(&binary->shared_held, found.fd)) {
        parts->shared = elf_of(&binary->shared_held);
        binary->shared_path = arena_copy(&binary->arena, buf_span(&found.path));
    } else {
        lack =
            arena_printf(&binary->arena, "its shared debug file %s %s; --symbol-path DIR finds it",
                         found.misfit.len ? buf_text(&found.misfit) : path.at,
                         found.misfit.len ? "is of another build" : "is not there");
    }
    located_free(&found);
    buf_free(&hex);
    return lack;
}

static struct debuginfo *open_dwarf(struct binary *binary)
{
    const char *lack = find_shared(binary);
    struct debuginfo *info =
        dwarf_info_open(binary, dwarf_holder(binary->elf), binary->elf->shared);

    info->lack = lack;
    return info;
}

bool elf_read(struct binary *binary, const struct binary_request *request, struct error *err)
{
    Elf *elf = elf_of(&binary->held);
    GElf_Ehdr header;

    binary->elf = NEW(struct elf_parts);
    binary->elf->own = elf;
    if (!elf || !gelf_getehdr(elf, &header))
        return fail(err, "the ELF header is damaged or cut short");
    if (header.e_type != ET_EXEC && header.e_type != ET_DYN)
        return fail(err, "this ELF file is %s, not a linked program or library",
                    header.e_type == ET_CORE ? "a core dump" : "an object file");
    if (!read_segments(binary, elf, err))
        return false;
    if (header.e_shoff && !elf_nextscn(elf, NULL))
        warnings_add(request->warnings, WARN_DAMAGE, request->path, 0,
                     "the file is cut short or damaged: its sections and symbols are missing");
    binary->machine = machine_of(&header);
    binary->ids[0] = build_id_of(elf, &binary->arena);
    if (request->debug_path)
        reopen_debug(binary, request->debug_path);
    else if (request->options)
        find_debug(binary, request);
    read_symbols(binary, request);
    binary->open_info = dwarf_holder(binary->elf) ? open_dwarf : NULL;
    binary->shared_path = request->shared_path;
    if (request->options)
        binary->elf->options = *request->options;
    go_table_add(binary, elf, request->warnings);
    return true;
}

bool elf_stands_alone(struct binary *binary, const struct binary_request *request)
{
    struct warnings warnings = {0};
    struct binary_request quiet = *request;

    if (!binary->elf)
        return false;
    quiet.warnings = &warnings;
    find_debug(binary, &quiet);
    binary->elf->options = *request->options;

    bool is_alone = !binary->elf->debug && !warnings.count;
    warnings_free(&warnings);
    return is_alone;
}

#else

bool elf_stands_alone(struct binary *binary, const struct binary_request *request)
{
    (void)binary;
    (void)request;
    return false;
}

bool elf_read(struct binary *binary, const struct binary_request *request, struct error *err)
{
    (void)binary;
    (void)request;
    return fail(err, "this is an ELF file, and profnav was built without elfutils");
}

void elf_free(struct elf_parts *elf)
{
    (void)elf;
}

#endif
