/* The table of functions and lines that Go's runtime needs, and that stripping therefore leaves. */
#pragma once

#include <libelf.h>

#include "symbols/binary/binary.h"

/*
 * Gives a Go program what it still lacks: routines if it has no symbol table, and lines if it has
 * no DWARF. Does nothing to any other. Only for a build with elfutils.
 */
void go_table_add(struct binary *binary, Elf *elf, struct warnings *warnings);
