#include "symbols/binary/unwind.h"

#ifdef HAVE_ELFUTILS
#include <dwarf.h>

#include "symbols/binary/unwind_rule.h"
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

enum unwind_step unwind_by_rule(struct unwinder *unwinder, uint64_t place,
                                struct unwind_frame *frame)
{
    const struct rule *rule = unwinder_rule(unwinder, place - frame->is_return, frame->abi);
    const struct unwind_frame callee = *frame;
    const unsigned stack_pointer = frame->abi->stack_pointer;
    struct evaluation e = {.frame = &callee};
    bool has_read_return = false;

    if (!rule->cfa.count)
        return rule->is_damaged ? UNWIND_LOST : UNWIND_NO_RULE;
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
        has_read_return |= saved->number == rule->return_register && !e.is_value;
    }
    if (!read_register(frame, rule->return_register, &frame->pc))
        return UNWIND_LOST;
    frame->pc &= frame->abi->address_mask;
    frame->is_return = !rule->is_signal;

    /* Only an interrupted function can have no stack of its own, so the walk must end. */
    if (frame->registers[stack_pointer] < callee.registers[stack_pointer] + callee.is_return)
        return UNWIND_LOST;
    if (frame->pc == callee.pc && !has_read_return) /* it would call itself for ever */
        return UNWIND_LOST;
    return frame->pc ? UNWIND_CALLER : UNWIND_ROOT;
}

#else

enum unwind_step unwind_by_rule(struct unwinder *unwinder, uint64_t place,
                                struct unwind_frame *frame)
{
    (void)unwinder;
    (void)place;
    (void)frame;
    return UNWIND_LOST;
}

#endif
