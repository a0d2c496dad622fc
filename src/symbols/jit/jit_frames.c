#include "symbols/jit/jit_frames.h"

#ifdef HAVE_ELFUTILS

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "io/fields.h"

/* ---- Checking. libdw would take 2 GB for one damaged register number. ---- */

/* r is a register, v another varint, b a block with its length, and a digit so many bytes. */
static const char *const operands_of[DW_CFA_advance_loc] = {
    [DW_CFA_nop] = "",
    [DW_CFA_set_loc] = "4",
    [DW_CFA_advance_loc1] = "1",
    [DW_CFA_advance_loc2] = "2",
    [DW_CFA_advance_loc4] = "4",
    [DW_CFA_offset_extended] = "rv",
    [DW_CFA_restore_extended] = "r",
    [DW_CFA_undefined] = "r",
    [DW_CFA_same_value] = "r",
    [DW_CFA_register] = "rr",
    [DW_CFA_remember_state] = "",
    [DW_CFA_restore_state] = "",
    [DW_CFA_def_cfa] = "rv",
    [DW_CFA_def_cfa_register] = "r",
    [DW_CFA_def_cfa_offset] = "v",
    [DW_CFA_def_cfa_expression] = "b",
    [DW_CFA_expression] = "rb",
    [DW_CFA_offset_extended_sf] = "rv",
    [DW_CFA_def_cfa_sf] = "rv",
    [DW_CFA_def_cfa_offset_sf] = "v",
    [DW_CFA_val_offset] = "rv",
    [DW_CFA_val_offset_sf] = "rv",
    [DW_CFA_val_expression] = "rb",
    [DW_CFA_AARCH64_negate_ra_state] = "",
    [DW_CFA_GNU_args_size] = "v",
};

static bool take_operand(struct fields *f, char kind)
{
    enum { MOST_REGISTERS = 512 };
    uint64_t value = char_is_digit(kind) ? (uint64_t)(kind - '0') : fields_varint(f);

    if (kind == 'b' || char_is_digit(kind))
        fields_bytes(f, value);
    return !f->overran && (kind != 'r' || value < MOST_REGISTERS);
}

static bool are_sound_instructions(struct fields f)
{
    enum { MOST_REMEMBERED = 64, HIGH_BITS = 0xc0 };

    for (int remembered = 0; f.rest.len;) {
        uint8_t op = fields_u8(&f);
        const char *operands = !(op & HIGH_BITS)                   ? operands_of[op]
                               : (op & HIGH_BITS) == DW_CFA_offset ? "v"
                                                                   : "";

        remembered += (op == DW_CFA_remember_state) - (op == DW_CFA_restore_state);
        if (!operands || remembered < 0 || remembered > MOST_REMEMBERED)
            return false;
        for (; *operands; operands++)
            if (!take_operand(&f, *operands))
                return false;
    }
    return true;
}

static struct span bytes_between(const uint8_t *start, const uint8_t *end)
{
    return span_between((const char *)start, (const char *)end);
}

/* Data that is to move with its code has pc-relative addresses. */
static bool is_sound_cie(const Dwarf_CIE *cie)
{
    struct span letters = span_of(cie->augmentation);

    return (span_is(letters, "zR") || span_is(letters, "zLR") || span_is(letters, "zPLR")) &&
           cie->augmentation_data_size &&
           cie->augmentation_data[cie->augmentation_data_size - 1] ==
               (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
           are_sound_instructions((struct fields){
               .rest = bytes_between(cie->initial_instructions, cie->initial_instructions_end)});
}

struct frames {
    Elf_Data data;
    bool is_swapped;
    uint64_t code_size;
    uint64_t address; /* of the data, if the code is at 0 */
};

static bool is_sound_fde(const Dwarf_FDE *fde, struct frames *frames)
{
    struct fields f = {.rest = bytes_between(fde->start, fde->end), .swapped = frames->is_swapped};
    uint64_t start = frames->address + bytes_between(frames->data.d_buf, fde->start).len;

    start += (uint64_t)fields_s32(&f);
    uint64_t size = fields_u32(&f);
    fields_bytes(&f, fields_varint(&f)); /* augmentation */
    /* It can be for nothing else. Early Python 3.13 writes one distance, whatever the size. */
    if (size == frames->code_size) {
        frames->address -= start;
        start = 0;
    }
    return !f.overran && start < frames->code_size && size <= frames->code_size - start &&
           are_sound_instructions(f);
}

static bool is_sound(struct frames *frames, const unsigned char *ident)
{
    Dwarf_Off at = 0, next, cie = UINT64_MAX;
    Dwarf_CFI_Entry entry;
    bool has_fde = false;
    int status;

    for (; (status = dwarf_next_cfi(ident, &frames->data, true, at, &next, &entry)) == 0;
         at = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            if (!is_sound_cie(&entry.cie))
                return false;
            cie = at;
        } else {
            if (entry.fde.CIE_pointer != cie || !is_sound_fde(&entry.fde, frames))
                return false;
            has_fde = true;
        }
    }
    return status > 0 && has_fde;
}

/* ---- Wrapping ---- */

#define SECTION_NAMES "\0.eh_frame"

/* All that comes before the data. 64 bits serve any machine, since the addresses are relative. */
struct wrapper {
    Elf64_Ehdr header;
    Elf64_Shdr none, names, frames;
    char texts[16];
};

static void put_in_order(void *structs, size_t size, Elf_Type type, unsigned order)
{
    Elf_Data data = {.d_buf = structs, .d_type = type, .d_version = EV_CURRENT, .d_size = size};

    elf64_xlatetof(&data, &data, order);
}

bool jit_frames_as_elf(struct buf *out, const struct jitlog *log, const struct jit_code *code,
                       uint16_t elf_machine)
{
    const bool is_little = (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) != log->is_swapped;
    const unsigned char order = is_little ? ELFDATA2LSB : ELFDATA2MSB;
    struct wrapper w = {
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, order, EV_CURRENT},
                   .e_type = ET_DYN,
                   .e_machine = elf_machine,
                   .e_version = EV_CURRENT,
                   .e_shoff = offsetof(struct wrapper, none),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = 3,
                   .e_shstrndx = 1},
        .names = {.sh_type = SHT_STRTAB,
                  .sh_offset = offsetof(struct wrapper, texts),
                  .sh_size = sizeof SECTION_NAMES},
        .frames = {.sh_name = 1,
                   .sh_type = SHT_PROGBITS,
                   .sh_offset = sizeof w,
                   .sh_size = code->eh_frame.len},
        .texts = SECTION_NAMES,
    };

    buf_add(out, (struct span){(const char *)&w, sizeof w});
    buf_add(out, code->eh_frame);

    struct frames frames = {.data = {.d_buf = out->at + sizeof w, .d_size = code->eh_frame.len},
                            .is_swapped = log->is_swapped,
                            .code_size = code->size,
                            .address = (code->size + 7) / 8 * 8};
    if (!elf_version(EV_CURRENT) || !is_sound(&frames, w.header.e_ident))
        return false;
    w.frames.sh_addr = frames.address;
    put_in_order(&w.header, sizeof w.header, ELF_T_EHDR, order);
    put_in_order(&w.names, sizeof w.names, ELF_T_SHDR, order);
    put_in_order(&w.frames, sizeof w.frames, ELF_T_SHDR, order);
    memcpy(out->at, &w, sizeof w);
    return true;
}

#endif
