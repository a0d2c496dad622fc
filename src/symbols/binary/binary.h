/*
 * An executable or library, ELF or PE: where its code lies, and which function holds an address.
 * Addresses are those that it was linked for. Names point into the file, which stays mapped.
 */
#pragma once

#include "symbols/binary/debuginfo.h"
#include "symbols/binary/disassemble.h"
#include "symbols/symfile.h"

/* A file in memory. Writing to it changes only this copy. */
struct held_file {
    char *at;
    size_t size;
    bool is_mapped;
    int fd;         /* kept while it is mapped: libdw finds what lies beside a file by it */
    uint64_t stamp; /* changes when the file does */
};

/* The part of a loaded segment or section that the file holds. */
struct segment {
    uint64_t address, offset, size;
    bool is_code;
};

/* Of the routines that start at one address, the highest rank gives the name. */
enum routine_rank { RANK_UNNAMED, RANK_LABEL, RANK_WEAK, RANK_LOCAL, RANK_GLOBAL };

struct routine {
    uint64_t start, end;
    const char *name; /* NULL if only its bounds are known */
    const char *file; /* of a local symbol, if its table tells; or NULL */
    uint64_t part_of; /* the start of the function that it is a cold part of, or 0 */
    uint32_t outer;   /* the routine that it lies within, or NO_ID */
    uint8_t rank;
    bool is_sized; /* else `end` is only a limit, and it stops at the next routine */
    bool is_thumb;
};

typedef VEC(struct routine) routine_vec;

struct landmark {
    const char *name;
    uint64_t address;
};

/* Where the loader puts the address of a function: in the GOT, or the table of imports. */
struct slot {
    uint64_t address;
    const char *name; /* or NULL, for the file's own code at `target` */
    uint64_t target;
    bool is_variable; /* no slot, but the file's own data of that name */
};

struct binary {
    struct symfile file;
    struct held_file held, debug_held, shared_held;
    const char *debug_path;  /* of its separate debug file, or NULL */
    const char *shared_path; /* of the DWARF that dwz moved out, or NULL */
    enum machine machine;
    bool is_pe;
    bool has_code;        /* a separate debug file has none */
    bool has_all_symbols; /* and not only those that it exports */
    const char *ids[2];   /* in hex, or NULL: a build id; a PE file's code id and debug id */
    uint64_t image_base, image_size;
    VEC(struct segment) segments;
    routine_vec routines;           /* by address, once sealed */
    VEC(struct landmark) landmarks; /* symbols that a mapping's anchors may name */
    VEC(struct slot) slots;         /* an ELF file's only after elf_add_slots */
    struct elf_parts *elf;          /* or NULL */
    struct go_table *go_table;      /* if the lines come from there */
    struct pdb *pdb;                /* that it is, or that is attached to it; or NULL */
    const char *pdb_path;           /* where the linker wrote that, if there is a debug id */
    struct debuginfo *(*open_info)(struct binary *binary); /* NULL if it has no lines */
    struct debuginfo *info;
    struct arena arena;
};

/* How to open one. Without `options` no debug file is searched for. */
struct binary_request {
    const char *path;                     /* for messages, and for what lies beside it */
    const char *recorded;                 /* the path in the capture */
    const char *debug_path, *shared_path; /* where those are already known, or NULL */
    const struct symbol_options *options;
    struct warnings *warnings;
    bool may_fetch; /* as in struct wanted_elf */
};

/* NULL, with the reason, on failure. The descriptor stays the caller's. */
struct binary *binary_open(int fd, const struct binary_request *request, struct error *err);
/* The binary of a mapping, once more. Fails if the file has changed since it was loaded. */
struct binary *binary_reopen(const struct profile *profile, uint32_t mapping, struct error *err);
void binary_close(struct binary *binary);
/* The binary that a symbol file is, or NULL. */
struct binary *binary_of(struct symfile *file);

/* The address of an offset in a mapping. False if the file has no such place. */
bool binary_address(const struct binary *binary, const struct profile *profile,
                    const struct mapping *mapping, uint64_t offset, uint64_t *address);
/* The innermost routine that holds the address, or NULL. */
const struct routine *binary_routine(const struct binary *binary, uint64_t address);
/* The code from the address to the end of its segment. Empty if there is none. */
struct span binary_code(const struct binary *binary, uint64_t address);
static inline uint64_t routine_entry(const struct routine *routine)
{
    return routine->part_of ? routine->part_of : routine->start;
}

/* What MODULE!sub_ADDRESS calls a routine: in a PE file, it counts from the image. */
static inline uint64_t routine_address(const struct binary *binary, const struct routine *routine)
{
    return routine_entry(routine) - (binary->is_pe ? binary->image_base : 0);
}

/* Opened on first use. NULL if there is none. */
struct debuginfo *binary_debuginfo(struct binary *binary);
/* Its name without a version such as @@GLIBC_2.34. */
struct span routine_name(const struct routine *routine);

/* ---- For the readers of the two formats, and binary_name.c ---- */

bool held_map(struct held_file *held, int fd);
void held_free(struct held_file *held);
/* Puts the routines in order, after any were added. */
void binary_seal(struct binary *binary);

bool elf_read(struct binary *binary, const struct binary_request *request, struct error *err);
/* Of one that was read without options: whether the request would have given the same. */
bool elf_stands_alone(struct binary *binary, const struct binary_request *request);
/* In elf_plt.c. Only code that is being listed needs them. */
void elf_add_slots(struct binary *binary);
void elf_free(struct elf_parts *elf);
bool pe_read(struct binary *binary, const struct binary_request *request, struct error *err);

#define OTHER_IMAGE_SIZE "its image has another size, so it is of another build"
#define OTHER_DEBUG_ID "its GUID or age differs, so it is of another build"

enum fit binary_fit(const struct symfile *file, const struct profile *profile, uint32_t mapping);
const char *binary_misfit(const struct symfile *file, const struct profile *profile,
                          uint32_t mapping);
void binary_name(struct symfile *file, const struct naming *job);

extern const struct symfile_kind symfile_elf, symfile_pe, symfile_pdb;
