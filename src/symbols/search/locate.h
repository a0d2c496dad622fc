/*
 * Finds the ELF file that a capture names. A capture from another machine names paths that exist
 * here too, with other contents; so where a build id is known, only a file that has it is taken.
 * Only regular files are opened. Without elfutils nothing is ever found.
 */
#pragma once

#include "symbols/search/places.h"

/* The path that is reported for the vdso of this process. */
#define OWN_VDSO "this kernel's vdso"

struct wanted_elf {
    const char *path;       /* where it was recorded, or "[vdso]" */
    const char *build_id;   /* in hex, or "" */
    bool is_from_elsewhere; /* recorded on another machine: the path alone is not to be trusted */
    bool may_fetch;         /* it has samples, so under --debuginfod the servers are asked */
    bool is_only_near;      /* without a build id, take nothing from further below --symbol-path */
    /* For a file without a build id below --symbol-path: whether it could be the one. Or NULL. */
    bool (*may_fit)(const struct wanted_elf *wanted, const char *path);
};

struct located {
    int fd;            /* open for reading, or -1. To keep it past located_free, set this to -1 */
    struct buf path;   /* of that file */
    struct buf misfit; /* the first file that was passed over for its build id or checksum */
    struct pick pick;  /* has a rival if nothing told the files of that name apart */
};

/*
 * Tries each --symbol-path folder by build id and by name, the path below --sysroot, the path
 * itself, perf's build-id cache, this process's vdso; then what lies further below --symbol-path,
 * containers and debuginfod. Call located_free whatever the result.
 */
bool locate_elf(const struct symbol_options *options, const struct wanted_elf *wanted,
                struct located *found);

/* What a .gnu_debuglink section says. */
struct debug_link {
    const char *name; /* or NULL */
    uint32_t crc;
};

/* The same for the separate debug file of a binary, which was found at `binary_path`. */
bool locate_debug(const struct symbol_options *options, const struct wanted_elf *wanted,
                  const char *binary_path, struct debug_link link, struct located *found);
/* The file that dwz shares out of the one at `holder`, which names its path and build id. */
bool locate_shared(const struct symbol_options *options, const struct wanted_elf *wanted,
                   const char *holder, struct located *found);
void located_free(struct located *found);
/* A descriptor of a copy of this process's vdso, or -1. */
int locate_own_vdso(void);
