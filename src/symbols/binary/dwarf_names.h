/* What DWARF calls a function, and where it declares it. Only for a build with elfutils. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/binary/binary.h"

struct described {
    const char *name; /* as a symbol table would spell it, or with its scope; or NULL */
    struct declaration declaration;
};

typedef VEC(Dwarf_Die) die_vec;

/*
 * Zeroed, but for `binary`. Entries are known by their place in memory, as several files hold them.
 */
struct dwarf_names {
    const struct binary *binary;
    struct idmap described_ids, copies, family_ids, path_ids;
    VEC(const struct described *) described;
    VEC(die_vec) families; /* the children of an entry, in order */
    VEC(struct span) paths;
    struct arena arena;
};

/* Notes a function's entry with code of its own, whose symbol then names its inlined copies. */
void dwarf_names_add_copy(struct dwarf_names *names, Dwarf_Die *die);
/* Of a function or an inlined call. The result lasts as long as the names. */
const struct described *dwarf_names_describe(struct dwarf_names *names, Dwarf_Die *die);
/* A path of the unit's line table, with the folder in which that was compiled. */
struct span dwarf_names_path(struct dwarf_names *names, Dwarf_Die *unit, const char *path);
/* The file that an attribute such as DW_AT_call_file stands for, or "". */
struct span dwarf_names_file(struct dwarf_names *names, Dwarf_Die *die, unsigned name);
void dwarf_names_free(struct dwarf_names *names);

/* The entry that declares what this one defines or is a copy of; else this one. */
Dwarf_Die dwarf_declaration_of(Dwarf_Die *die);
/* An attribute of the entry or its declaration, or else 0 or NULL. */
uint32_t dwarf_number_of(Dwarf_Die *die, unsigned name);
const char *dwarf_text_of(Dwarf_Die *die, unsigned name);
