/* How callgrind's format spells objects, files and functions. */
#pragma once

#include "load/reader.h"

enum name_kind { NAME_OBJECT, NAME_FILE, NAME_FUNCTION };

struct callgrind_names {
    struct idmap texts; /* by kind and number */
    bool has_suffixes;  /* the writer may be valgrind */
    bool lost_callers;
};

/* The text of "name", of "(12) name", which also defines 12, or of "(12)". 0 if it is unknown. */
uint32_t callgrind_name(struct callgrind_names *names, struct load *ld, enum name_kind kind,
                        struct span value);
/* What valgrind has added to a function's name: '2 for recursion, 'batch'main for callers. */
struct span callgrind_suffix(struct span name);
/* The start of a suffix that says that the function was active already; or nothing. */
struct span callgrind_mark(struct span suffix);
