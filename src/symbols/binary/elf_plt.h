/* The stubs through which an ELF file calls other files. They have no symbols of their own. */
#pragma once

#include <gelf.h>

#include "symbols/binary/binary.h"

/* Adds a routine NAME@plt for each stub. Call it after the file's own symbols have been added. */
void elf_add_plt(struct binary *binary, Elf *elf);
