#include "symbols/binary/build_id.h"

#ifdef HAVE_ELFUTILS

#include <elfutils/libdwelf.h>
#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

#include "symbols/binary/elf_sections.h"

Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names;

    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const char *own = gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS
                              ? elf_strptr(elf, names, header->sh_name)
                              : NULL;

        if (own && strcmp(own, name) == 0)
            return section;
    }
    return NULL;
}

struct span elf_section_bytes(Elf *elf, const char *name)
{
    GElf_Shdr header;
    const Elf_Data *data = elf_rawdata(elf_section_named(elf, name, &header), NULL);

    return data && data->d_buf ? (struct span){data->d_buf, data->d_size} : SPAN("");
}

Elf_Scn *elf_section_of_type(Elf *elf, uint32_t type)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return section;
    return NULL;
}

bool elf_has_units(Elf *elf)
{
    GElf_Shdr header;

    return elf_section_named(elf, ".debug_info", &header) ||
           elf_section_named(elf, ".zdebug_info", &header);
}

bool elf_symbols_are_blank(Elf *elf)
{
    Elf_Scn *section = elf_section_of_type(elf, SHT_SYMTAB);
    GElf_Shdr header;
    Elf_Data *symbols = gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    bool is_blank = false;

    for (int i = 1; symbols && i < INT32_MAX && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);

        if (name && *name)
            return false;
        is_blank |= GELF_ST_TYPE(symbol.st_info) != STT_SECTION;
    }
    return is_blank;
}

bool elf_holds_code(Elf *elf)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
            return header.sh_type != SHT_NOBITS;
    return true;
}

static const char *unpack_section(Elf *elf, Elf_Scn *section, size_t size, struct arena *arena)
{
#ifdef HAVE_ZSTD
    enum { BEST_RATIO = 1000 };
    Elf_Data *data = elf_getdata(section, NULL);
    struct span packed = span_from((struct span){data->d_buf, data->d_size},
                                   gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT));
    void *plain = size / BEST_RATIO <= packed.len ? arena_alloc(arena, size) : NULL;
    GElf_Shdr header;

    if (!plain || ZSTD_decompress(plain, size, packed.at, packed.len) != size ||
        !gelf_getshdr(section, &header))
        return "a zstd section is damaged";
    data->d_buf = plain;
    data->d_type = ELF_T_BYTE;
    header.sh_size = data->d_size = size;
    header.sh_flags &= ~(uint64_t)SHF_COMPRESSED;
    gelf_update_shdr(section, &header);
    return NULL;
#else
    (void)elf, (void)section, (void)size, (void)arena;
    return "this build lacks zstd";
#endif
}

const char *elf_unpack_sections(Elf *elf, struct arena *arena)
{
    enum { COMPRESSED_BY_ZSTD = 2 };
    const char *problem = NULL;
    GElf_Chdr header;

    for (Elf_Scn *section = NULL; elf && !problem && (section = elf_nextscn(elf, section));)
        if (gelf_getchdr(section, &header) && header.ch_type == COMPRESSED_BY_ZSTD)
            problem = unpack_section(elf, section, header.ch_size, arena);
    return problem;
}

void elf_print_build_id(struct buf *out, Elf *elf)
{
    const void *bytes = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

    build_id_print(out, bytes, (size_t)MAX(size, 0));
}

#endif
