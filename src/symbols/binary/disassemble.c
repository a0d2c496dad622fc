#include "symbols/binary/disassemble.h"

enum machine machine_named(const char *name)
{
    static const struct {
        const char *prefix;
        enum machine machine;
    } names[] = {
        {"x86_64", MACHINE_X86_64}, {"amd64", MACHINE_X86_64},    {"x64", MACHINE_X86_64},
        {"i386", MACHINE_X86},      {"i586", MACHINE_X86},        {"i686", MACHINE_X86},
        {"ia32", MACHINE_X86},      {"aarch64", MACHINE_ARM64},   {"arm64", MACHINE_ARM64},
        {"arm", MACHINE_ARM},       {"ppc64le", MACHINE_PPC64LE}, {"ppc64", MACHINE_PPC64},
        {"s390x", MACHINE_S390X},
    };

    for (size_t i = 0; name && i < ARRAY_LEN(names); i++)
        if (span_starts(span_of(name), names[i].prefix))
            return names[i].machine;
    return MACHINE_UNKNOWN;
}

#ifdef HAVE_CAPSTONE

#include <capstone/capstone.h>

#if CS_NEXT_VERSION < 6 /* Capstone 6 renamed these */
#define CS_ARCH_AARCH64 CS_ARCH_ARM64
#define CS_ARCH_SYSTEMZ CS_ARCH_SYSZ
#endif

struct disassembler {
    enum machine machine;
    csh handle;
    cs_insn *decoded;
    struct buf text;
};

static const struct {
    cs_arch arch;
    cs_mode mode;
    size_t step; /* the size of the shortest instruction */
} machines[] = {
    [MACHINE_X86] = {CS_ARCH_X86, CS_MODE_32, 1},
    [MACHINE_X86_64] = {CS_ARCH_X86, CS_MODE_64, 1},
    [MACHINE_ARM] = {CS_ARCH_ARM, CS_MODE_ARM, 4},
    [MACHINE_THUMB] = {CS_ARCH_ARM, CS_MODE_THUMB, 2},
    [MACHINE_ARM64] = {CS_ARCH_AARCH64, CS_MODE_ARM, 4},
    [MACHINE_PPC64] = {CS_ARCH_PPC, CS_MODE_64 | CS_MODE_BIG_ENDIAN, 4},
    [MACHINE_PPC64LE] = {CS_ARCH_PPC, CS_MODE_64, 4},
    [MACHINE_S390X] = {CS_ARCH_SYSTEMZ, CS_MODE_BIG_ENDIAN, 2},
};

struct disassembler *disassembler_open(enum machine machine, bool in_att_syntax, struct error *err)
{
    csh handle;

    if (machine == MACHINE_UNKNOWN ||
        cs_open(machines[machine].arch, machines[machine].mode, &handle) != CS_ERR_OK) {
        error_set(err, ERROR_INPUT, "its kind of processor is unknown, or cannot be disassembled");
        return NULL;
    }
    cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
    if (in_att_syntax && machines[machine].arch == CS_ARCH_X86)
        cs_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);

    struct disassembler *d = NEW(struct disassembler);
    *d = (struct disassembler){.machine = machine, .handle = handle, .decoded = cs_malloc(handle)};
    if (!d->decoded)
        mem_exhausted();
    return d;
}

void disassembler_close(struct disassembler *d)
{
    if (!d)
        return;
    cs_free(d->decoded, 1);
    cs_close(&d->handle);
    buf_free(&d->text);
    free(d);
}

/*
 * The size of a VEX or EVEX instruction, or 0. Capstone lacks many that glibc's string functions
 * use; stepping over one whole keeps the rest in step.
 */
static size_t vector_size(struct span code)
{
    enum { VEX2 = 0xc5, VEX3 = 0xc4, EVEX = 0x62, LONGEST = 12 };
    uint8_t b[LONGEST] = {0};

    memcpy(b, code.at, MIN(code.len, sizeof b));
    if (b[0] != VEX2 && b[0] != VEX3 && b[0] != EVEX)
        return 0;
    size_t prefix = b[0] == VEX2 ? 2 : b[0] == VEX3 ? 3 : 4;
    int map = b[0] == VEX2 ? 1 : b[1] & 7, opcode = b[prefix], mod = b[prefix + 1] >> 6;
    bool has_index = mod != 3 && (b[prefix + 1] & 7) == 4;
    int base = b[prefix + 1 + has_index] & 7;
    size_t displacement = mod == 1 ? 1 : mod == 2 || (mod == 0 && base == 5) ? 4 : 0;
    bool has_immediate = map == 3 || (map == 1 && ((opcode & 0xfc) == 0x70 || opcode == 0xc2 ||
                                                   (opcode >= 0xc4 && opcode <= 0xc6)));
    size_t size = prefix + 2 + has_index + displacement + has_immediate;
    return size <= code.len ? size : 0;
}

static struct instruction describe_bad(struct disassembler *d, struct span code)
{
    size_t size = d->machine == MACHINE_X86_64 ? vector_size(code) : 0;

    size = size ? size : MIN(machines[d->machine].step, code.len);
    buf_puts(&d->text, "(bad)");
    for (size_t i = 0; i < size; i++)
        buf_printf(&d->text, " %02x", (uint8_t)code.at[i]);
    return (struct instruction){.size = size, .text = d->text.at, .is_bad = true};
}

/* On every machine, the target of a direct branch is its last operand, and a bare number. */
static bool find_target(const char *operands, uint64_t *target)
{
    struct span last = span_of(operands), others;

    span_split_last(last, ',', &others, &last);
    last = span_trim(last);
    span_strip_prefix(&last, "#");
    return span_starts(last, "0x") ? span_to_hex(last, target) : span_to_u64(last, target);
}

/* An x86 operand in memory whose address is fixed. */
static void find_operand(const cs_insn *decoded, struct instruction *found)
{
    const cs_x86 *x86 = &decoded->detail->x86;

    for (size_t i = 0; i < x86->op_count; i++) {
        const x86_op_mem *memory = &x86->operands[i].mem;

        if (x86->operands[i].type != X86_OP_MEM || memory->segment || memory->index)
            continue;
        found->address = memory->base ? decoded->address + decoded->size + (uint64_t)memory->disp
                                      : (uint32_t)memory->disp;
        found->aim = memory->base == X86_REG_RIP ? AIM_RELATIVE
                     : memory->base              ? AIM_NONE
                                                 : AIM_OPERAND;
        return;
    }
}

static enum flow flow_of(const struct disassembler *d)
{
    const cs_insn *decoded = d->decoded;

    if (cs_insn_group(d->handle, decoded, CS_GRP_CALL) || strcmp(decoded->mnemonic, "bl") == 0 ||
        strcmp(decoded->mnemonic, "blr") == 0)
        return FLOW_CALL;
    return cs_insn_group(d->handle, decoded, CS_GRP_JUMP) ||
                   cs_insn_group(d->handle, decoded, CS_GRP_BRANCH_RELATIVE) ||
                   cs_insn_group(d->handle, decoded, CS_GRP_RET)
               ? FLOW_JUMP
               : FLOW_ON;
}

struct instruction disassemble(struct disassembler *d, struct span code, uint64_t address)
{
    const uint8_t *bytes = (const uint8_t *)code.at;
    const cs_insn *decoded = d->decoded;
    size_t left = code.len;

    buf_clear(&d->text);
    if (!cs_disasm_iter(d->handle, &bytes, &left, &address, d->decoded))
        return describe_bad(d, code);
    buf_printf(&d->text, *decoded->op_str ? "%-7s %s" : "%s%s", decoded->mnemonic, decoded->op_str);

    struct instruction found = {.size = decoded->size, .text = d->text.at, .flow = flow_of(d)};
    if (found.flow && !cs_insn_group(d->handle, decoded, CS_GRP_RET) &&
        find_target(decoded->op_str, &found.address))
        found.aim = AIM_TARGET;
    else if (machines[d->machine].arch == CS_ARCH_X86)
        find_operand(decoded, &found);
    return found;
}

#else

struct disassembler *disassembler_open(enum machine machine, bool in_att_syntax, struct error *err)
{
    (void)machine;
    (void)in_att_syntax;
    error_set(err, ERROR_INPUT, "profnav was built without Capstone");
    return NULL;
}

void disassembler_close(struct disassembler *d)
{
    (void)d;
}

/* Nothing opens a disassembler, so nothing calls this. */
struct instruction disassemble(struct disassembler *d, struct span code, uint64_t address)
{
    (void)d;
    (void)address;
    return (struct instruction){.size = code.len, .text = "", .is_bad = true};
}

#endif
