/* What an unwinder finds for an address, and unwind.c follows. Only for a build with elfutils. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/binary/unwind.h"

struct expression {
    const Dwarf_Op *ops;
    size_t count;
};

/* How to get from one address to its caller. Registers that are not listed keep their values. */
struct rule {
    struct expression cfa; /* the caller's stack pointer; empty if there is no rule */
    unsigned return_register;
    bool is_root, is_signal;
    bool is_damaged; /* there is one, but it cannot be read */
    size_t saved_count;
    struct saved {
        unsigned number;
        struct expression where;
    } * saved;
};

/* It lasts until the next call. */
const struct rule *unwinder_rule(struct unwinder *unwinder, uint64_t place,
                                 const struct unwind_abi *abi);
