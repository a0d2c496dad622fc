#include "symbols/binary/identify.h"

#include <stdio.h>
#include <unistd.h>

#include "io/file.h"
#include "symbols/binary/binary.h"

#ifdef HAVE_ELFUTILS

#include <elfutils/libdw.h>

#include "symbols/binary/elf_sections.h"

static bool is_whole(Elf *elf)
{
    size_t size = 0;
    GElf_Shdr header;

    elf_rawfile(elf, &size);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (!gelf_getshdr(section, &header) ||
            (header.sh_type != SHT_NOBITS &&
             (header.sh_offset > size || header.sh_size > size - header.sh_offset)))
            return false;
    return elf_nextscn(elf, NULL) != NULL;
}

static unsigned contents_of(Elf *elf)
{
    GElf_Shdr header;
    bool has_dwarf = elf_has_units(elf) ||
                     elf_section_named(elf, ".debug_str", &header); /* all that dwz may share */

    return (elf_holds_code(elf) ? ELF_CODE : 0U) | (has_dwarf ? ELF_DWARF : 0U) |
           (elf_section_of_type(elf, SHT_SYMTAB) ? ELF_SYMBOLS : 0U);
}

struct elf_identity elf_identify(int fd)
{
    Elf *elf = elf_version(EV_CURRENT) ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : NULL;
    struct elf_identity file = {.is_elf = elf && elf_kind(elf) == ELF_K_ELF};
    struct buf id = {0};

    if (file.is_elf) {
        file.is_whole = is_whole(elf);
        file.contents = contents_of(elf);
        elf_print_build_id(&id, elf);
        snprintf(file.build_id, sizeof file.build_id, "%s", buf_text(&id));
    }
    buf_free(&id);
    elf_end(elf);
    return file;
}

static bool can_read_units(Elf *elf)
{
    struct arena arena = {0};
    Dwarf *dwarf =
        elf_unpack_sections(elf, &arena) ? NULL : dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    Dwarf_CU *unit = NULL;
    Dwarf_Die top;
    int status;

    do
        status = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &top, NULL);
    while (status == 0 && dwarf_tag(&top) > 0);
    dwarf_end(dwarf);
    arena_free(&arena);
    return status > 0 && unit;
}

const char *elf_find_damage(const char *path)
{
    int fd = file_open_regular(path);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const char *damage = elf_symbols_are_blank(elf)                   ? "has a damaged symbol table"
                         : elf_has_units(elf) && !can_read_units(elf) ? "has unreadable DWARF"
                                                                      : NULL;

    elf_end(elf);
    if (fd >= 0)
        close(fd);
    return damage;
}

#else

struct elf_identity elf_identify(int fd)
{
    (void)fd;
    return (struct elf_identity){0};
}

#endif

struct elf_identity elf_identify_path(const char *path)
{
    int fd = file_open_regular(path);

    if (fd < 0)
        return (struct elf_identity){0};

    struct elf_identity file = elf_identify(fd);
    close(fd);
    return file;
}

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

bool elf_has_crc(int fd, uint32_t crc)
{
    struct held_file held;

    if (!held_map(&held, fd))
        return false;

    bool same = crc_of(held.at, held.size) == crc;
    held_free(&held);
    return same;
}
