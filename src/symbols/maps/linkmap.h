/* Each layout of linker map is parsed into a struct linkmap, which then names addresses. */
#pragma once

#include "symbols/maps/symtab.h"
#include "symbols/symfile.h"

#define UNKNOWN_BASE UINT64_MAX

struct address_range {
    uint64_t start, end;
};

struct linkmap {
    struct symfile file;
    struct symtab symbols;
    struct symtab markers;          /* addresses that the linker defines, such as __text_start */
    VEC(struct address_range) code; /* where the map says that code lies */
    uint64_t image_base;            /* what its addresses count from, or UNKNOWN_BASE */
    uint64_t image_end;             /* of its loaded sections, or 0 */

    /* While it is being read: */
    struct input *in;
    struct warnings *warnings;
};

/* Calls `parse`, which reads lines from map->in to the end, and makes a symfile of the result. */
struct symfile *linkmap_read(struct input *in, struct warnings *warnings,
                             void (*parse)(struct linkmap *map), struct error *err);
void linkmap_add_symbol(struct linkmap *map, uint64_t address, struct span name);
/* Keeps the address if the name is one that the linker gives to a boundary. */
bool linkmap_add_marker(struct linkmap *map, uint64_t address, struct span name);
/* Takes "name = expression" as a marker. False if the text is no assignment. */
bool linkmap_add_assignment(struct linkmap *map, uint64_t address, struct span text);
void linkmap_add_code(struct linkmap *map, uint64_t start, uint64_t size);
/* Records an output section. False if its symbols are no addresses at run time. */
bool linkmap_add_section(struct linkmap *map, struct span name, uint64_t start, uint64_t size);
/* Whether no loaded section has followed the code. */
bool linkmap_ends_in_code(const struct linkmap *map);
/* For a map that ends inside a code section: later addresses must not go to its last symbol. */
void linkmap_cut_short(struct linkmap *map);
void linkmap_skip_line(struct linkmap *map, const char *expected);
/* Whether a line of `head` consists of these words, however they are spaced. */
bool linkmap_has_heading(struct span head, const char *words);

extern const struct symfile_kind symfile_lld_coff, symfile_lld_elf, symfile_mold, symfile_msvc,
    symfile_gnu_ld, symfile_apple_ld, symfile_nm;
