/* What a file is, as far as choosing among files goes. Without elfutils none is an ELF file. */
#pragma once

#include "base/mem.h"

enum elf_content { ELF_CODE = 1 << 0, ELF_SYMBOLS = 1 << 1, ELF_DWARF = 1 << 2 };

struct elf_identity {
    bool is_elf;
    bool is_whole;     /* it has sections, and they all lie within it */
    unsigned contents; /* enum elf_content */
    char build_id[257];
};

struct elf_identity elf_identify(int fd);
struct elf_identity elf_identify_path(const char *path);
/*
 * Reads its symbols and the top of each DWARF unit. Returns the first fault, as a phrase, or NULL.
 */
const char *elf_find_damage(const char *path);
/* Whether the file has the checksum of a .gnu_debuglink section. */
bool elf_has_crc(int fd, uint32_t crc);
