/*
 * A stub jumps through a slot, and a relocation says what the slot holds. Linkers order stubs and
 * relocations differently, so each stub is decoded to find its slot.
 */
#include "symbols/binary/binary.h"

#ifdef HAVE_ELFUTILS

#include "base/bytes.h"
#include "symbols/binary/elf_plt.h"
#include "symbols/binary/elf_sections.h"

enum { LONGEST_NAME = 4096 };

struct slots {
    struct binary *binary;
    Elf *elf;
    struct idmap name_ids;  /* by the address of the slot */
    struct idmap resolvers; /* routines, by address */
    struct idmap addends;   /* by the address of a slot that has no name */
    VEC(const char *) names;
    uint64_t table; /* what i386 stubs count from */
    GElf_Shdr got;  /* where addends are wanted */
};

static void slots_free(struct slots *s)
{
    idmap_free(&s->name_ids);
    idmap_free(&s->resolvers);
    idmap_free(&s->addends);
    vec_free(&s->names);
}

/* A slot without a symbol is filled by calling a resolver, which bears the function's name. */
static const char *resolver_at(struct slots *s, uint64_t address)
{
    const struct routine *routines = s->binary->routines.at;

    if (s->resolvers.len == 0) {
        for (uint32_t i = 0; i < s->binary->routines.len; i++) {
            uint32_t *id = idmap_slot(&s->resolvers, routines[i].start);

            if (*id == NO_ID || routines[i].rank > routines[*id].rank)
                *id = i;
        }
    }
    uint32_t id = idmap_get(&s->resolvers, address);
    return id == NO_ID ? NULL : routines[id].name;
}

static bool get_relocation(Elf_Data *data, int index, GElf_Rela *relocation)
{
    GElf_Rel plain;

    if (data->d_type == ELF_T_RELA)
        return gelf_getrela(data, index, relocation) != NULL;
    if (!gelf_getrel(data, index, &plain))
        return false;
    *relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
    return true;
}

static void read_relocations(struct slots *s, const char *section_name, bool has_resolvers)
{
    GElf_Shdr header, table_header = {0};
    Elf_Scn *section = elf_section_named(s->elf, section_name, &header);
    Elf_Scn *table = section ? elf_getscn(s->elf, header.sh_link) : NULL;
    Elf_Data *data = elf_getdata(section, NULL);
    Elf_Data *symbols = gelf_getshdr(table, &table_header) ? elf_getdata(table, NULL) : NULL;
    GElf_Rela relocation;
    GElf_Sym symbol;

    for (int i = 0; data && i < INT32_MAX && get_relocation(data, i, &relocation); i++) {
        int index = (int)(GELF_R_SYM(relocation.r_info) & INT32_MAX);
        const char *name = NULL;

        if (index && gelf_getsym(symbols, index, &symbol))
            name = elf_strptr(s->elf, table_header.sh_link, symbol.st_name);
        else if (!index && has_resolvers)
            name = resolver_at(s, (uint64_t)relocation.r_addend);
        if (name && *name) {
            *idmap_slot(&s->name_ids, relocation.r_offset) = (uint32_t)s->names.len;
            vec_push(&s->names, name);
        } else if (relocation.r_offset - s->got.sh_addr < s->got.sh_size &&
                   relocation.r_addend > 0 && relocation.r_addend < NO_ID) {
            *idmap_slot(&s->addends, relocation.r_offset) = (uint32_t)relocation.r_addend;
        }
    }
}

/* [endbr] [mov $index, r11d or ecx] [bnd] jmp *slot. The move is mold's. */
static uint64_t slot_of_x86(const struct slots *s, struct span code, uint64_t address)
{
    struct span rest = code;

    if (span_starts(rest, "\xf3\x0f\x1e"))
        rest = span_from(rest, 4);
    if (span_strip_prefix(&rest, "\x41\xbb") || span_strip_prefix(&rest, "\xb9"))
        rest = span_from(rest, 4);
    span_strip_prefix(&rest, "\xf2");
    if (rest.len < 6)
        return 0;
    uint32_t operand = u32_at(rest, 2);
    if (s->binary->machine == MACHINE_X86 && span_starts(rest, "\xff\xa3"))
        return (uint32_t)(s->table + operand);
    if (!span_starts(rest, "\xff\x25"))
        return 0;
    if (s->binary->machine == MACHINE_X86)
        return operand;
    return address + (code.len - rest.len) + 6 + (uint64_t)(int32_t)operand;
}

/* adrp x16, page; ldr x17, [x16, offset] */
static uint64_t slot_of_arm64(struct span code, uint64_t address)
{
    if (code.len < 8)
        return 0;
    uint32_t adrp = u32_at(code, 0), ldr = u32_at(code, 4);
    if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
        return 0;
    uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), sign = 1 << 20;
    return (((address >> 12) + (pages ^ sign) - sign) << 12) + (uint64_t)(ldr >> 10 & 0xfff) * 8;
}

static void read_stubs(struct slots *s, const char *section_name)
{
    enum { STUB_SIZE = 16 };
    struct binary *binary = s->binary;
    bool is_arm = binary->machine == MACHINE_ARM64;
    GElf_Shdr header;

    if (!elf_section_named(s->elf, section_name, &header))
        return;
    struct span code = span_head(binary_code(binary, header.sh_addr), header.sh_size);
    size_t size = header.sh_entsize == 8 ||
                          (strcmp(section_name, ".plt.got") == 0 && span_starts(code, "\xff"))
                      ? 8
                      : STUB_SIZE;
    for (size_t at = 0; at < code.len; at += is_arm ? 4 : size) {
        struct span stub = span_head(span_from(code, at), size);
        uint64_t start = header.sh_addr + at;
        uint32_t id = idmap_get(&s->name_ids,
                                is_arm ? slot_of_arm64(stub, start) : slot_of_x86(s, stub, start));

        if (id >= s->names.len)
            continue;
        const char *name = arena_printf(&binary->arena, "%.*s@plt", LONGEST_NAME, s->names.at[id]);
        vec_push(&binary->routines, (struct routine){.start = start,
                                                     .end = start + stub.len,
                                                     .name = name,
                                                     .rank = RANK_GLOBAL, /* over mold's NAME$plt */
                                                     .is_sized = true});
    }
}

void elf_add_plt(struct binary *binary, Elf *elf)
{
    static const char *const stub_sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    struct slots s = {.binary = binary, .elf = elf};
    GElf_Shdr header;

    if (binary->machine != MACHINE_X86 && binary->machine != MACHINE_X86_64 &&
        binary->machine != MACHINE_ARM64)
        return;
    if (elf_section_named(elf, ".got.plt", &header) || elf_section_named(elf, ".got", &header))
        s.table = header.sh_addr;
    read_relocations(&s, ".rela.plt", true);
    read_relocations(&s, ".rel.plt", false);
    if (elf_section_named(elf, ".plt.got", &header)) {
        read_relocations(&s, ".rela.dyn", false);
        read_relocations(&s, ".rel.dyn", false);
    }
    for (size_t i = 0; i < ARRAY_LEN(stub_sections); i++)
        read_stubs(&s, stub_sections[i]);
    slots_free(&s);
}

/* A slot that no relocation names holds an address in the file itself, as most of Rust's do. */
static void add_slots(struct slots *s, const char *section_name)
{
    struct binary *binary = s->binary;
    size_t size = gelf_getclass(s->elf) == ELFCLASS32 ? 4 : 8;
    GElf_Shdr header;

    if (!elf_section_named(s->elf, section_name, &header))
        return;
    struct span file = {binary->held.at, binary->held.size};
    struct span table = span_head(span_from(file, header.sh_offset), header.sh_size);
    for (size_t at = 0; at + size <= table.len; at += size) {
        struct slot slot = {.address = header.sh_addr + at};
        uint32_t name = idmap_get(&s->name_ids, slot.address);
        uint32_t addend = idmap_get(&s->addends, slot.address);

        slot.name =
            name < s->names.len
                ? arena_copy(&binary->arena, span_head(span_of(s->names.at[name]), LONGEST_NAME))
                : NULL;
        slot.target = addend != NO_ID ? addend : number_at(table, at, size);
        vec_push(&binary->slots, slot);
    }
}

static void add_variables(struct slots *s, uint32_t table_type)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Scn *table = elf_section_of_type(s->elf, table_type);
    Elf_Data *symbols = gelf_getshdr(table, &header) ? elf_getdata(table, NULL) : NULL;

    for (int i = 0; symbols && i < INT32_MAX && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(s->elf, header.sh_link, symbol.st_name);
        struct span rest = span_head(span_of(name ? name : ""), LONGEST_NAME);

        if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size && symbol.st_value &&
            rest.len)
            vec_push(&s->binary->slots,
                     (struct slot){.address = symbol.st_value,
                                   .name = arena_copy(&s->binary->arena, span_field(&rest, '@')),
                                   .is_variable = true});
    }
}

void elf_add_slots(struct binary *binary)
{
    struct slots s = {.binary = binary};

    s.elf = binary->has_code ? elf_memory(binary->held.at, binary->held.size) : NULL;
    if (!s.elf)
        return;
    if (!elf_section_named(s.elf, ".got", &s.got))
        s.got.sh_size = 0;
    read_relocations(&s, ".rela.plt", true);
    read_relocations(&s, ".rel.plt", false);
    read_relocations(&s, ".rela.dyn", false);
    read_relocations(&s, ".rel.dyn", false);
    add_variables(&s, SHT_DYNSYM);
    add_variables(&s, SHT_SYMTAB);
    add_slots(&s, ".got");
    add_slots(&s, ".got.plt");
    elf_end(s.elf);
    slots_free(&s);
}

#else

void elf_add_slots(struct binary *binary)
{
    (void)binary;
}

#endif
