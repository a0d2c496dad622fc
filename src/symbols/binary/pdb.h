/*
 * A PDB file, which holds the functions and lines of a Windows program. Opening one reads only what
 * tells its build, so many can be tried. As a symbol file it is a binary without code, linked for
 * address 0. It names addresses by being attached: to its program, or else to that binary.
 */
#pragma once

#include "symbols/binary/msf.h"
#include "symbols/binary/pe.h"

enum { PDB_INFO_STREAM = 1, PDB_DBI_STREAM = 3, PDB_NO_STREAM = 0xffff };

/* The parts of the DBI stream, in their order. */
enum dbi_part {
    DBI_MODULES,
    DBI_CONTRIBUTIONS,
    DBI_SECTION_MAP,
    DBI_SOURCES,
    DBI_TYPE_SERVERS,
    DBI_EDITS,
    DBI_OPTIONAL_STREAMS,
};

/* An object file. Its stream starts with its symbols. */
struct pdb_module {
    uint32_t stream, symbols_size, lines_size;
    uint64_t lines_at;
};

/* Counted, because a program shares it with the symbol file that it came as. */
struct pdb {
    struct held_file held;
    struct msf msf;
    struct buf header; /* of the DBI stream */
    VEC(struct segment) sections;
    /* Once it is attached: */
    VEC(struct pdb_module) modules;
    struct idmap module_of; /* by the relative address of a function or a part of one */
};

/* Also takes the kinds that pdb_read refuses with a reason. */
enum probe pdb_probe(struct span head);
/* Takes over binary->held. */
bool pdb_read(struct binary *binary, struct error *err);
/* Whether both say that they are of one build. Either may be any binary. */
bool pdb_is_of(const struct binary *pdb, const struct binary *program);
/* Gives the binary the functions and lines of a PDB that is of it, unless it has them. */
void pdb_attach(struct binary *binary, const struct binary *pdb, struct warnings *warnings);

/* ---- For pdb_symbols.c and pdb_lines.c ---- */

bool pdb_read_part(const struct pdb *pdb, enum dbi_part part, struct buf *out);

/* The code from a place to the end of its section, by relative address. Empty if it is no code. */
struct pdb_code {
    uint64_t start, room;
};

struct pdb_code pdb_code_at(const struct pdb *pdb, uint32_t section, uint32_t offset);
struct debuginfo *pdb_lines_open(struct binary *binary);
