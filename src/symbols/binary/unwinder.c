/* Finds the rule for an address in call frame information: an ELF file's, or a jitdump's. */
#include "symbols/binary/unwind.h"

#ifdef HAVE_ELFUTILS

#include <elfutils/libdwelf.h>

#include "symbols/binary/elf_sections.h"
#include "symbols/binary/unwind_rule.h"
#include "symbols/jit/jit_frames.h"

struct elf_file {
    Elf *elf;
    Dwarf *dwarf;
};

struct unwinder {
    struct elf_file binary, debug;
    Dwarf_CFI *eh_frame, *debug_frame;
    const struct jitlog *log; /* instead of those */
    struct warnings *warnings;
    struct idmap damaged_codes; /* that have been warned of */
    struct idmap rule_of_place;
    VEC(struct rule) rules;
    struct arena arena;
};

static struct expression keep(struct unwinder *u, const Dwarf_Op *ops, size_t count)
{
    return (struct expression){
        memcpy(arena_alloc(&u->arena, count * sizeof *ops), ops, count * sizeof *ops), count};
}

static struct rule copy_rule(struct unwinder *u, Dwarf_Frame *row)
{
    struct rule rule = {0};
    struct saved saved[UNWIND_REGISTERS];
    Dwarf_Op room[3], *ops;
    size_t count;
    int return_register = dwarf_frame_info(row, NULL, NULL, &rule.is_signal);

    if (return_register < 0 || return_register >= UNWIND_REGISTERS ||
        dwarf_frame_cfa(row, &ops, &count) != 0 || count == 0)
        return rule;
    rule.cfa = keep(u, ops, count);
    rule.return_register = (unsigned)return_register;
    for (int number = 0; number < UNWIND_REGISTERS; number++) {
        if (dwarf_frame_register(row, number, room, &ops, &count) != 0)
            continue;
        if (count)
            saved[rule.saved_count++] = (struct saved){(unsigned)number, keep(u, ops, count)};
        else if (number == return_register)
            rule.is_root = ops != NULL; /* that is "undefined"; NULL is "unchanged" */
    }
    size_t size = rule.saved_count * sizeof *saved;
    rule.saved = memcpy(arena_alloc(&u->arena, size), saved, size);
    return rule;
}

static bool address_of(Elf *elf, uint64_t offset, uint64_t *address)
{
    GElf_Phdr segment;

    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz) {
            *address = offset - segment.p_offset + segment.p_vaddr;
            return true;
        }
    }
    return false;
}

static struct rule rule_in_file(struct unwinder *u, uint64_t offset)
{
    Dwarf_Frame *row = NULL;
    uint64_t address;
    bool found = address_of(u->binary.elf, offset, &address) &&
                 (dwarf_cfi_addrframe(u->eh_frame, address, &row) == 0 ||
                  dwarf_cfi_addrframe(u->debug_frame, address, &row) == 0);
    struct rule rule = found ? copy_rule(u, row) : (struct rule){0};

    free(row);
    return rule;
}

static struct rule damaged_rule(struct unwinder *u, uint32_t id)
{
    const struct jit_code *code = &u->log->codes.at[id];

    if (idmap_add(&u->damaged_codes, id))
        warnings_add(u->warnings, WARN_DAMAGE, u->log->name, 0,
                     "the unwind data of %.*s is damaged, so chains end there",
                     SPAN_BRIEF(code->name));
    return (struct rule){.is_damaged = true};
}

/* A log has thousands of small tables, so none is kept open. */
static struct rule rule_in_log(struct unwinder *u, uint32_t id, uint32_t offset,
                               const struct unwind_abi *abi)
{
    const struct jit_code *code = &u->log->codes.at[id];
    struct buf image = {0};
    Dwarf_Frame *row = NULL;
    bool is_sound = jit_frames_as_elf(&image, u->log, code, abi->elf_machine);
    Elf *elf = is_sound ? elf_memory(image.at, image.len) : NULL;
    Dwarf_CFI *cfi = elf ? dwarf_getcfi_elf(elf) : NULL;
    bool found = dwarf_cfi_addrframe(cfi, offset, &row) == 0;
    struct rule rule = found ? copy_rule(u, row) : (struct rule){0};

    if (!is_sound || (found && !rule.cfa.count))
        rule = damaged_rule(u, id);
    free(row);
    dwarf_cfi_end(cfi);
    elf_end(elf);
    buf_free(&image);
    return rule;
}

const struct rule *unwinder_rule(struct unwinder *u, uint64_t place, const struct unwind_abi *abi)
{
    uint32_t *id = idmap_slot(&u->rule_of_place, place);

    if (*id == NO_ID) {
        *id = (uint32_t)u->rules.len;
        vec_push(&u->rules, u->log ? rule_in_log(u, (uint32_t)(place >> 32), (uint32_t)place, abi)
                                   : rule_in_file(u, place));
    }
    return &u->rules.at[*id];
}

/* ---- Opening ---- */

/* Reads or maps all of the file, so that no descriptor stays open. */
static Elf *open_elf(const struct located *found)
{
    Elf *elf = elf_version(EV_CURRENT) ? elf_begin(found->fd, ELF_C_READ_MMAP, NULL) : NULL;

    if (elf && elf_cntl(elf, ELF_C_FDREAD) != 0) {
        elf_end(elf);
        return NULL;
    }
    return elf;
}

static bool has_debug_frame(Elf *elf)
{
    GElf_Shdr header;

    return elf_section_named(elf, ".debug_frame", &header) ||
           elf_section_named(elf, ".zdebug_frame", &header);
}

/* Go and 32-bit ARM have no .eh_frame. Opening DWARF unpacks all of it, so look first. */
static Dwarf_CFI *open_debug_frame(struct elf_file *file)
{
    if (file->elf && has_debug_frame(file->elf))
        file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    return file->dwarf ? dwarf_getcfi(file->dwarf) : NULL;
}

static void open_debug_file(struct unwinder *u, const struct symbol_options *options,
                            const struct wanted_elf *wanted, const char *path)
{
    struct debug_link link = {0};
    struct wanted_elf debug = *wanted;
    struct located found;

    debug.may_fetch &= !u->eh_frame;
    link.name = dwelf_elf_gnu_debuglink(u->binary.elf, &link.crc);
    if (locate_debug(options, &debug, path, link, &found))
        u->debug.elf = open_elf(&found);
    u->debug_frame = open_debug_frame(&u->debug);
    located_free(&found);
}

struct unwinder *unwinder_open(const struct symbol_options *options,
                               const struct wanted_elf *wanted)
{
    struct unwinder *u = NEW(struct unwinder);
    struct located found;

    if (locate_elf(options, wanted, &found))
        u->binary.elf = open_elf(&found);
    if (u->binary.elf) {
        u->eh_frame = dwarf_getcfi_elf(u->binary.elf);
        u->debug_frame = open_debug_frame(&u->binary);
        if (!u->debug_frame)
            open_debug_file(u, options, wanted, buf_text(&found.path));
    }
    located_free(&found);
    if (u->eh_frame || u->debug_frame)
        return u;
    unwinder_close(u);
    return NULL;
}

struct unwinder *unwinder_of_log(const struct jitlog *log, struct warnings *warnings)
{
    struct unwinder *u = NEW(struct unwinder);

    *u = (struct unwinder){.log = log, .warnings = warnings};
    return u;
}

static void close_file(struct elf_file *file)
{
    dwarf_end(file->dwarf);
    elf_end(file->elf);
}

void unwinder_close(struct unwinder *unwinder)
{
    if (!unwinder)
        return;
    dwarf_cfi_end(unwinder->eh_frame);
    close_file(&unwinder->binary);
    close_file(&unwinder->debug);
    idmap_free(&unwinder->damaged_codes);
    idmap_free(&unwinder->rule_of_place);
    vec_free(&unwinder->rules);
    arena_free(&unwinder->arena);
    free(unwinder);
}

bool unwind_is_built(void)
{
    return true;
}

#else

struct unwinder *unwinder_open(const struct symbol_options *options,
                               const struct wanted_elf *wanted)
{
    (void)options;
    (void)wanted;
    return NULL;
}

struct unwinder *unwinder_of_log(const struct jitlog *log, struct warnings *warnings)
{
    (void)log;
    (void)warnings;
    return NULL;
}

void unwinder_close(struct unwinder *unwinder)
{
    (void)unwinder;
}

bool unwind_is_built(void)
{
    return false;
}

#endif
