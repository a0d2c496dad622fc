#include "symbols/binary/unwind.h"

#ifdef HAVE_ELFUTILS
#include <dwarf.h>
#include <elfutils/libdwelf.h>

#include "symbols/binary/elf_sections.h"
#endif

/* False, with the reason in `why`, for memory outside the copy. */
static bool read_stack(const struct unwind_frame *frame, uint64_t address, uint64_t *value,
                       enum unwind_step *why)
{
    struct fields f = fields_at(&frame->stack, address - frame->stack_start);

    *value = fields_word(&f, frame->abi->word);
    if (f.overran)
        *why = address < frame->stack_start ? UNWIND_LOST : UNWIND_PAST_COPY;
    return !f.overran;
}

static bool read_register(const struct unwind_frame *frame, uint64_t number, uint64_t *value)
{
    bool is_known = number < UNWIND_REGISTERS && frame->known >> number & 1;

    *value = is_known ? frame->registers[number] : 0;
    return is_known;
}

static void set_register(struct unwind_frame *frame, unsigned number, uint64_t value)
{
    frame->registers[number] = value;
    frame->known |= 1U << number;
}

enum unwind_step unwind_by_frame_pointer(struct unwind_frame *frame)
{
    const struct unwind_abi *abi = frame->abi;
    enum unwind_step why = UNWIND_LOST;
    uint64_t base, saved, pc;

    if (!abi->has_frame_chain || !read_register(frame, abi->frame_pointer, &base) ||
        base < frame->registers[abi->stack_pointer] || !read_stack(frame, base, &saved, &why) ||
        !read_stack(frame, base + abi->word, &pc, &why))
        return why;
    frame->known = 0;
    set_register(frame, abi->frame_pointer, saved);
    set_register(frame, abi->stack_pointer, base + 2 * abi->word);
    frame->pc = pc & abi->address_mask;
    frame->is_return = true;
    return frame->pc ? UNWIND_CALLER : UNWIND_ROOT;
}

#ifdef HAVE_ELFUTILS

/* ---- DWARF expressions, as far as call frames use them ---- */

enum { MOST_VALUES = 16 };

struct expression {
    const Dwarf_Op *ops;
    size_t count;
};

struct evaluation {
    const struct unwind_frame *frame;
    uint64_t cfa;
    uint64_t values[MOST_VALUES];
    size_t depth;
    bool is_value; /* the result is the register's content, not its address */
    enum unwind_step why;
};

static bool combine(uint8_t atom, uint64_t *a, uint64_t b)
{
    switch (atom) { /* clang-format off */
    case DW_OP_plus:  *a += b; return true;
    case DW_OP_minus: *a -= b; return true;
    case DW_OP_mul:   *a *= b; return true;
    case DW_OP_and:   *a &= b; return true;
    case DW_OP_or:    *a |= b; return true;
    case DW_OP_shl:   *a <<= b & 63; return true;
    case DW_OP_shr:   *a >>= b & 63; return true;
    case DW_OP_ge:    *a = (int64_t)*a >= (int64_t)b; return true;
    case DW_OP_lt:    *a = (int64_t)*a < (int64_t)b; return true;
    default:          return false;
    } /* clang-format on */
}

static bool push(struct evaluation *e, uint64_t value)
{
    if (e->depth == MOST_VALUES)
        return false;
    e->values[e->depth++] = value;
    return true;
}

static bool push_register(struct evaluation *e, uint64_t number, uint64_t offset)
{
    uint64_t value;

    return read_register(e->frame, number, &value) && push(e, value + offset);
}

static bool execute(struct evaluation *e, const Dwarf_Op *op)
{
    uint64_t *top = e->depth ? &e->values[e->depth - 1] : NULL;

    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        return push(e, (uint64_t)op->atom - DW_OP_lit0);
    if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        return push(e, op->number);
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return push_register(e, (uint64_t)op->atom - DW_OP_breg0, op->number);
    switch (op->atom) {
    case DW_OP_bregx:
        return push_register(e, op->number, op->number2);
    case DW_OP_regx:
        e->is_value = true;
        return push_register(e, op->number, 0);
    case DW_OP_call_frame_cfa:
        return push(e, e->cfa);
    case DW_OP_stack_value:
        e->is_value = true;
        return true;
    case DW_OP_deref:
        return top && read_stack(e->frame, *top, top, &e->why);
    case DW_OP_plus_uconst:
        return top && combine(DW_OP_plus, top, op->number);
    default:
        return e->depth >= 2 && combine(op->atom, &e->values[--e->depth - 1], *top);
    }
}

static bool evaluate(struct evaluation *e, struct expression expression, uint64_t *result)
{
    e->depth = 0;
    e->is_value = false;
    e->why = UNWIND_LOST;
    for (size_t i = 0; i < expression.count; i++)
        if (!execute(e, &expression.ops[i]))
            return false;
    *result = e->depth ? e->values[e->depth - 1] : 0;
    return e->depth > 0;
}

/* ---- Rules ---- */

/* How to get from one address to its caller. Registers that are not listed keep their values. */
struct rule {
    struct expression cfa; /* the caller's stack pointer; empty if there is no rule */
    unsigned return_register;
    bool is_root, is_signal;
    size_t saved_count;
    struct saved {
        unsigned number;
        struct expression where;
    } * saved;
};

struct elf_file {
    Elf *elf;
    Dwarf *dwarf;
};

struct unwinder {
    struct elf_file binary, debug;
    Dwarf_CFI *eh_frame, *debug_frame;
    struct idmap rule_of_offset;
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

static const struct rule *rule_at(struct unwinder *u, uint64_t offset)
{
    uint32_t *id = idmap_slot(&u->rule_of_offset, offset);
    Dwarf_Frame *row = NULL;
    uint64_t address;

    if (*id == NO_ID) {
        bool found = address_of(u->binary.elf, offset, &address) &&
                     (dwarf_cfi_addrframe(u->eh_frame, address, &row) == 0 ||
                      dwarf_cfi_addrframe(u->debug_frame, address, &row) == 0);

        *id = (uint32_t)u->rules.len;
        vec_push(&u->rules, found ? copy_rule(u, row) : (struct rule){0});
        free(row);
    }
    return &u->rules.at[*id];
}

enum unwind_step unwind_by_rule(struct unwinder *unwinder, uint64_t offset,
                                struct unwind_frame *frame)
{
    const struct rule *rule = rule_at(unwinder, offset - frame->is_return);
    const struct unwind_frame callee = *frame;
    const unsigned stack_pointer = frame->abi->stack_pointer;
    struct evaluation e = {.frame = &callee};

    if (!rule->cfa.count)
        return UNWIND_NO_RULE;
    if (rule->is_root)
        return UNWIND_ROOT;
    if (!evaluate(&e, rule->cfa, &e.cfa))
        return e.why;
    set_register(frame, stack_pointer, e.cfa);
    for (size_t i = 0; i < rule->saved_count; i++) {
        const struct saved *saved = &rule->saved[i];
        uint64_t value;

        /* In an epilogue the rule still names the slot of a register that has been popped. */
        if (evaluate(&e, saved->where, &value) &&
            (e.is_value || read_stack(&callee, value, &value, &e.why)))
            set_register(frame, saved->number, value);
        else if (saved->number == rule->return_register)
            return e.why;
    }
    if (!read_register(frame, rule->return_register, &frame->pc))
        return UNWIND_LOST;
    frame->pc &= frame->abi->address_mask;
    frame->is_return = !rule->is_signal;

    /* Only an interrupted function can have no stack of its own, so the walk must end. */
    if (frame->registers[stack_pointer] < callee.registers[stack_pointer] + callee.is_return)
        return UNWIND_LOST;
    return frame->pc ? UNWIND_CALLER : UNWIND_ROOT;
}

/* ---- Files ---- */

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
    struct located found;

    link.name = dwelf_elf_gnu_debuglink(u->binary.elf, &link.crc);
    if (locate_debug(options, wanted, path, link, &found))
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
    idmap_free(&unwinder->rule_of_offset);
    vec_free(&unwinder->rules);
    arena_free(&unwinder->arena);
    free(unwinder);
}

bool unwind_is_built(void)
{
    return true;
}

#else

enum unwind_step unwind_by_rule(struct unwinder *unwinder, uint64_t offset,
                                struct unwind_frame *frame)
{
    (void)unwinder;
    (void)offset;
    (void)frame;
    return UNWIND_LOST;
}

struct unwinder *unwinder_open(const struct symbol_options *options,
                               const struct wanted_elf *wanted)
{
    (void)options;
    (void)wanted;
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
