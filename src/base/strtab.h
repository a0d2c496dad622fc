/* Interned strings: equal texts get equal ids, and id 0 is "". A zeroed table is ready. */
#pragma once

#include "base/arena.h"
#include "base/idmap.h"
#include "base/vec.h"

struct strtab {
    VEC(const char *) texts; /* of ids 1 and up; they never move */
    struct memo ids;
    struct arena arena;
};

/* Strings are NUL-terminated, so a NUL inside the text is stored as the four characters \x00. */
uint32_t strtab_add(struct strtab *table, struct span text);
void strtab_free(struct strtab *table);

static inline const char *strtab_text(const struct strtab *table, uint32_t id)
{
    return id ? table->texts.at[id - 1] : "";
}
