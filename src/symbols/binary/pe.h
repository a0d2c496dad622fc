/* What a Windows program and its PDB spell alike. */
#pragma once

#include "symbols/binary/binary.h"

enum { PE_SECTION_SIZE = 40, PE_MOST_SECTIONS = 256 };
enum { PE_CODE_FLAGS = 0x20000020 }; /* of a section: it holds code; it is executable */

enum machine pe_machine(uint32_t number);
/* A GUID and an age as symbol servers spell them, but in lower case. */
const char *pe_debug_id(struct arena *arena, struct span guid, uint32_t age);
/* Without the underscore that the names of C have on x86. NULL stays NULL. */
const char *pe_bare_name(const struct binary *binary, const char *name);
