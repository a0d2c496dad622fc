/* Machine code as text, one instruction at a time, through Capstone. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

enum machine {
    MACHINE_UNKNOWN,
    MACHINE_X86,
    MACHINE_X86_64,
    MACHINE_ARM,
    MACHINE_THUMB,
    MACHINE_ARM64,
    MACHINE_PPC64,
    MACHINE_PPC64LE,
    MACHINE_S390X,
};

/* A return is a jump. */
enum flow { FLOW_ON, FLOW_JUMP, FLOW_CALL };

struct instruction {
    size_t size;      /* at least 1 */
    const char *text; /* until the next is decoded */
    bool is_bad;      /* not understood, so those that follow may be out of step */
    enum flow flow;
    enum { AIM_NONE, AIM_TARGET, AIM_OPERAND, AIM_RELATIVE } aim; /* a branch's, or one in memory */
    uint64_t address;                                             /* of that */
};

struct disassembler;

/* By the name that uname gives it, or NULL. */
enum machine machine_named(const char *name);
/* NULL, with the reason, for a machine that this build cannot decode. x86 has two syntaxes. */
struct disassembler *disassembler_open(enum machine machine, bool in_att_syntax, struct error *err);
/* The first instruction of code that is not empty. */
struct instruction disassemble(struct disassembler *d, struct span code, uint64_t address);
void disassembler_close(struct disassembler *d);
