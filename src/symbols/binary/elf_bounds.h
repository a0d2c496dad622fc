/*
 * Where the functions of an ELF file begin and end, by its unwinding table. Stripping keeps that.
 */
#pragma once

#include <gelf.h>

#include "symbols/binary/binary.h"

/* Adds a routine without a name for each entry of .eh_frame. False if the table is damaged. */
bool elf_add_bounds(struct binary *binary, Elf *elf);
