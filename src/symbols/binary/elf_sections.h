/* What the sections of an open ELF file tell. Only for a build with elfutils. */
#pragma once

#include <gelf.h>

#include "base/arena.h"
#include "base/buf.h"

/* The section with this name and contents in the file, or NULL. */
Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);
/* Its contents as they lie in the file; empty if there is no such section. */
struct span elf_section_bytes(Elf *elf, const char *name);
/* The first of this type, or NULL. `elf` may be NULL. */
Elf_Scn *elf_section_of_type(Elf *elf, uint32_t type);
/* Whether it has .debug_info. `elf` may be NULL. */
bool elf_has_units(Elf *elf);
/* Whether it has a symbol table with entries, of which none has a name. */
bool elf_symbols_are_blank(Elf *elf);
/* False for a separate debug file. */
bool elf_holds_code(Elf *elf);
/* Undoes zstd, which libelf may not know, for all later readers. Returns why it cannot, or NULL. */
const char *elf_unpack_sections(Elf *elf, struct arena *arena);
/* Appends it in hex, if the file has one. */
void elf_print_build_id(struct buf *out, Elf *elf);
