/*
 * Steps from a frame to its caller, in a copy of a thread's registers and stack, by the call frame
 * information of an ELF file or a jitdump. The rule for each address is looked up once and kept.
 */
#pragma once

#include "io/fields.h"
#include "symbols/jit/jitlog.h"
#include "symbols/search/locate.h"

enum { UNWIND_REGISTERS = 32 };

/* Registers are numbered as in DWARF. */
struct unwind_abi {
    uint16_t elf_machine;
    size_t word;
    uint8_t stack_pointer, frame_pointer;
    bool has_frame_chain; /* the frame pointer leads to the caller's, and then the return address */
    uint64_t address_mask; /* the other bits of a return address are a signature or a mode */
};

struct unwind_frame {
    const struct unwind_abi *abi;
    uint64_t pc;
    bool is_return; /* else the thread was interrupted at `pc` */
    uint64_t registers[UNWIND_REGISTERS];
    uint32_t known;      /* a bit for each */
    struct fields stack; /* memory from `stack_start` up */
    uint64_t stack_start;
};

enum unwind_step {
    UNWIND_CALLER,    /* the frame is now its caller */
    UNWIND_ROOT,      /* it has none */
    UNWIND_PAST_COPY, /* the caller lies beyond what was copied of the stack */
    UNWIND_NO_RULE,   /* the file says nothing of this code; the frame is unchanged */
    UNWIND_LOST,
};

/* The call frame information of one file. */
struct unwinder;

/* False in a build without elfutils, where no unwinder opens. */
bool unwind_is_built(void);
/* NULL if the file is not found, or has no such information. */
struct unwinder *unwinder_open(const struct symbol_options *options,
                               const struct wanted_elf *wanted);
/* For the codes that have an `eh_frame`. Borrows the log, and warns of damage when it is met. */
struct unwinder *unwinder_of_log(const struct jitlog *log, struct warnings *warnings);
void unwinder_close(struct unwinder *unwinder);

/*
 * `place` is the offset of `pc` in an ELF file; in a log, the idmap_pair of a code and an offset.
 */
enum unwind_step unwind_by_rule(struct unwinder *unwinder, uint64_t place,
                                struct unwind_frame *frame);
/* For code without rules, in the hope that it keeps a frame pointer. */
enum unwind_step unwind_by_frame_pointer(struct unwind_frame *frame);
