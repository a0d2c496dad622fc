/* The .eh_frame that a jitdump has for one piece of code, in a form that libdw reads. */
#pragma once

#include "base/buf.h"
#include "symbols/jit/jitlog.h"

/*
 * Fills the empty `out` with an ELF file that has the code's call frame information and the code
 * at address 0. False if the information is damaged. Only for a build with elfutils.
 */
bool jit_frames_as_elf(struct buf *out, const struct jitlog *log, const struct jit_code *code,
                       uint16_t elf_machine);
