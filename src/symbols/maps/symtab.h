/* Names by address: each symbol runs up to the next. A zeroed table is empty. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"

/* Of the entries at one address the highest rank wins, and then the first that was added. */
enum symbol_rank { RANK_GAP, RANK_FALLBACK, RANK_SYMBOL };

struct symbol {
    uint64_t address;
    size_t name : 56; /* an offset in `names` */
    size_t rank : 8;
};

struct symtab {
    VEC(struct symbol) symbols;
    struct buf names;
    bool unsorted;
};

void symtab_add(struct symtab *table, uint64_t address, struct span name, enum symbol_rank rank);
/* Says that whatever precedes the address ends there. */
void symtab_add_gap(struct symtab *table, uint64_t address);
/* Call once, between adding and finding. */
void symtab_seal(struct symtab *table);
/* The symbol that holds the address, or NULL. */
const struct symbol *symtab_find(const struct symtab *table, uint64_t address);
void symtab_free(struct symtab *table);

static inline const char *symtab_name(const struct symtab *table, const struct symbol *symbol)
{
    return table->names.at + symbol->name;
}
