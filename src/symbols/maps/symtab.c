#include "symbols/maps/symtab.h"

#include "base/sort.h"

void symtab_add(struct symtab *table, uint64_t address, struct span name, enum symbol_rank rank)
{
    table->unsorted |= table->symbols.len && vec_last(&table->symbols).address > address;
    vec_push(&table->symbols, (struct symbol){.address = address,
                                              .name = table->names.len & (SIZE_MAX >> 8),
                                              .rank = (uint8_t)rank});
    buf_add(&table->names, name);
    buf_putc(&table->names, '\0');
}

void symtab_add_gap(struct symtab *table, uint64_t address)
{
    symtab_add(table, address, SPAN(""), RANK_GAP);
}

static void sort_by_address(struct symtab *table)
{
    size_t count = table->symbols.len;
    struct keyed *order = NEW_ARRAY(struct keyed, count);

    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct keyed){table->symbols.at[i].address, i};
    sort_keyed(order, count);
    sort_apply(table->symbols.at, sizeof(struct symbol), order, count);
    free(order);
}

void symtab_seal(struct symtab *table)
{
    struct symbol *symbols = table->symbols.at;
    size_t kept = 0;

    if (table->unsorted)
        sort_by_address(table);
    for (size_t i = 0; i < table->symbols.len; i++) {
        if (kept == 0 || symbols[kept - 1].address != symbols[i].address)
            symbols[kept++] = symbols[i];
        else if (symbols[i].rank > symbols[kept - 1].rank)
            symbols[kept - 1] = symbols[i];
    }
    table->symbols.len = kept;
    table->unsorted = false;
}

const struct symbol *symtab_find(const struct symtab *table, uint64_t address)
{
    const struct symbol *found = table->symbols.at;

    if (table->symbols.len == 0 || found->address > address)
        return NULL;
    for (size_t count = table->symbols.len; count > 1; count -= count / 2)
        found += found[count / 2].address <= address ? count / 2 : 0;
    return found->rank == RANK_GAP ? NULL : found;
}

void symtab_free(struct symtab *table)
{
    vec_free(&table->symbols);
    buf_free(&table->names);
}
