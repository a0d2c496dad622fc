#include "base/idmap.h"

enum { FIRST_CAP = 16 };

static bool is_crowded(size_t len, size_t cap)
{
    return len >= cap / 8 * 5;
}

/* All bits set, which makes every id NO_ID. */
static void *vacant_entries(size_t count, size_t size)
{
    return memset(mem_resize(NULL, count, size), 0xff, count * size);
}

static inline struct idmap_entry *idmap_probe(const struct idmap *map, uint64_t key)
{
    for (size_t i = idmap_home(map, key);; i = (i + 1) & (map->cap - 1)) {
        struct idmap_entry *entry = &map->entries[i];

        if (entry->id == NO_ID || idmap_pair(entry->high, entry->low) == key)
            return entry;
    }
}

static void idmap_grow(struct idmap *map)
{
    struct idmap old = *map;

    map->cap = MAX(map->cap * 2, FIRST_CAP);
    map->entries = vacant_entries(map->cap, sizeof *map->entries);
    for (size_t i = 0; i < old.cap; i++)
        if (old.entries[i].id != NO_ID)
            *idmap_probe(map, idmap_pair(old.entries[i].high, old.entries[i].low)) = old.entries[i];
    free(old.entries);
}

uint32_t idmap_get(const struct idmap *map, uint64_t key)
{
    return map->cap ? idmap_probe(map, key)->id : NO_ID;
}

uint32_t *idmap_slot(struct idmap *map, uint64_t key)
{
    if (is_crowded(map->len, map->cap))
        idmap_grow(map);
    struct idmap_entry *entry = idmap_probe(map, key);
    if (entry->id == NO_ID) {
        *entry =
            (struct idmap_entry){.low = (uint32_t)key, .high = (uint32_t)(key >> 32), .id = NO_ID};
        map->len++;
    }
    return &entry->id;
}

void idmap_unshare(struct idmap *map)
{
    map->entries = mem_copy(map->entries, map->cap, sizeof *map->entries);
}

void idmap_free(struct idmap *map)
{
    free(map->entries);
    *map = (struct idmap){0};
}

static inline struct memo_entry *memo_probe(const struct memo *memo, uint64_t low, uint32_t high)
{
    for (size_t i = low;; i++) {
        struct memo_entry *entry = &memo->entries[i & (memo->cap - 1)];

        if (entry->id == NO_ID || (entry->low == low && entry->high == high))
            return entry;
    }
}

void memo_reserve(struct memo *memo, size_t count)
{
    struct memo old = *memo;

    while (is_crowded(count, memo->cap))
        memo->cap = MAX(memo->cap * 2, FIRST_CAP);
    if (memo->cap == old.cap)
        return;
    memo->entries = vacant_entries(memo->cap, sizeof *memo->entries);
    for (size_t i = 0; i < old.cap; i++)
        if (old.entries[i].id != NO_ID)
            *memo_probe(memo, old.entries[i].low, old.entries[i].high) = old.entries[i];
    free(old.entries);
}

uint32_t memo_get(const struct memo *memo, struct digest key)
{
    return memo->cap ? memo_probe(memo, key.low, (uint32_t)key.high)->id : NO_ID;
}

uint32_t *memo_slot(struct memo *memo, struct digest key)
{
    if (is_crowded(memo->len, memo->cap))
        memo_reserve(memo, memo->len);
    struct memo_entry *entry = memo_probe(memo, key.low, (uint32_t)key.high);
    if (entry->id == NO_ID) {
        *entry = (struct memo_entry){.low = key.low, .high = (uint32_t)key.high, .id = NO_ID};
        memo->len++;
    }
    return &entry->id;
}

void memo_unshare(struct memo *memo)
{
    memo->entries = mem_copy(memo->entries, memo->cap, sizeof *memo->entries);
}

void memo_free(struct memo *memo)
{
    free(memo->entries);
    *memo = (struct memo){0};
}
