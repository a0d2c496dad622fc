/* Source lines and inlined frames from DWARF. Only for a build with elfutils. */
#pragma once

#include <libelf.h>

#include "symbols/binary/binary.h"

#define SHARED_LINK ".gnu_debugaltlink"

/*
 * Borrows all three; `shared` is dwz's file, or NULL. DWARF that cannot be read gives no frames,
 * and its `damage` says why.
 */
struct debuginfo *dwarf_info_open(struct binary *binary, Elf *elf, Elf *shared);
