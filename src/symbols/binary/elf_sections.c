#include "symbols/binary/build_id.h"

#ifdef HAVE_ELFUTILS

#include <elfutils/libdwelf.h>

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

Elf_Scn *elf_section_of_type(Elf *elf, uint32_t type)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == type)
            return section;
    return NULL;
}

bool elf_holds_code(Elf *elf)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
            return header.sh_type != SHT_NOBITS;
    return true;
}

void elf_print_build_id(struct buf *out, Elf *elf)
{
    const void *bytes = NULL;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

    build_id_print(out, bytes, (size_t)MAX(size, 0));
}

#endif
