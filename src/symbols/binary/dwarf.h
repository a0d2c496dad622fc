/* Source lines and inlined frames from DWARF. Only for a build with elfutils. */
#pragma once

#include <libelf.h>

#include "symbols/binary/debuginfo.h"

/* Borrows the file. DWARF that cannot be read gives no frames, and its `damage` says why. */
struct debuginfo *dwarf_info_open(Elf *elf);
