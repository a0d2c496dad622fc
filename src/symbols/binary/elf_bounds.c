#include "symbols/binary/binary.h"

#ifdef HAVE_ELFUTILS

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/bytes.h"
#include "symbols/binary/elf_bounds.h"
#include "symbols/binary/elf_sections.h"

struct table {
    const unsigned char *identity;
    const Elf_Data *data;
    uint64_t address;
    struct idmap encodings; /* of the addresses in entries, by the offset of their common part */
};

/* 0 for the encodings of varying size, which no compiler uses here. */
static size_t size_of(const struct table *t, uint32_t encoding)
{
    switch (encoding & 7) {
    case DW_EH_PE_absptr:
        return t->identity[EI_CLASS] == ELFCLASS64 ? 8 : 4;
    case DW_EH_PE_udata2:
        return 2;
    case DW_EH_PE_udata4:
        return 4;
    case DW_EH_PE_udata8:
        return 8;
    default:
        return 0;
    }
}

static uint64_t number_in(const struct table *t, struct span field, uint32_t encoding)
{
    uint64_t value = number_at(field, 0, field.len), sign = 1ULL << (8 * field.len - 1);

    if (t->identity[EI_DATA] == ELFDATA2MSB)
        value = __builtin_bswap64(value) >> (64 - 8 * field.len);
    return encoding & DW_EH_PE_signed ? (value ^ sign) - sign : value;
}

/* Each letter has its data in turn: R the encoding, L a byte, and P a byte and a pointer. */
static uint32_t encoding_of(const struct table *t, const Dwarf_CIE *common)
{
    struct span data = {(const char *)common->augmentation_data, common->augmentation_data_size};

    for (const char *letter = common->augmentation; *letter && data.len; letter++) {
        if (*letter == 'R')
            return (uint8_t)*data.at;
        if (*letter == 'L' || *letter == 'P')
            data = span_from(data, 1 + (*letter == 'P' ? size_of(t, (uint8_t)*data.at) : 0));
    }
    return DW_EH_PE_absptr;
}

static bool read_entry(const struct table *t, const Dwarf_FDE *entry, struct routine *routine)
{
    struct span fields = span_between((const char *)entry->start, (const char *)entry->end);
    uint32_t encoding = idmap_get(&t->encodings, entry->CIE_pointer);
    size_t size = size_of(t, encoding);

    if (!size || fields.len < 2 * size || encoding >> 4 > DW_EH_PE_pcrel >> 4)
        return false;
    routine->start = number_in(t, span_head(fields, size), encoding);
    if (encoding & DW_EH_PE_pcrel)
        routine->start += t->address + (uint64_t)(fields.at - (const char *)t->data->d_buf);
    routine->end = routine->start + number_in(t, span_head(span_from(fields, size), size), 0);
    return true;
}

bool elf_add_bounds(struct binary *binary, Elf *elf)
{
    GElf_Shdr header = {0};
    Elf_Data *data = elf_rawdata(elf_section_named(elf, ".eh_frame", &header), NULL);
    struct table t = {.identity = (const unsigned char *)elf_getident(elf, NULL),
                      .data = data,
                      .address = header.sh_addr};
    Dwarf_CFI_Entry entry;
    int status = data && data->d_buf ? 0 : 1;

    for (Dwarf_Off at = 0, next;
         status == 0 && (status = dwarf_next_cfi(t.identity, data, true, at, &next, &entry)) == 0;
         at = next) {
        struct routine routine = {.is_sized = true};

        if (dwarf_cfi_cie_p(&entry))
            *idmap_slot(&t.encodings, at) = encoding_of(&t, &entry.cie);
        else if (!read_entry(&t, &entry.fde, &routine))
            status = -1;
        else if (routine.end - routine.start - 1 < binary_code(binary, routine.start).len)
            vec_push(&binary->routines, routine);
    }
    idmap_free(&t.encodings);
    return status > 0;
}

#endif
