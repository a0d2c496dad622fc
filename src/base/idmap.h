/*
 * Hash maps to ids, with open addressing. A zeroed map is empty. Nothing is ever removed.
 *
 * `_slot` finds or makes a key's entry. A new one holds NO_ID, and the caller must store an id
 * in it before using the map again:
 *
 *     uint32_t *id = idmap_slot(&map, key);
 *     if (*id == NO_ID)
 *         *id = add_row();
 */
#pragma once

#include "base/hash.h"

/* Keyed by any 64-bit number. */
struct idmap {
    struct idmap_entry {
        uint32_t low, high, id;
    } * entries;
    size_t len, cap;
};

uint32_t idmap_get(const struct idmap *map, uint64_t key);
uint32_t *idmap_slot(struct idmap *map, uint64_t key);
/* As vec_unshare. */
void idmap_unshare(struct idmap *map);
void idmap_free(struct idmap *map);

/* For a map that serves as a set. False if it had the key already. */
static inline bool idmap_add(struct idmap *map, uint64_t key)
{
    uint32_t *slot = idmap_slot(map, key);
    bool is_new = *slot == NO_ID;

    *slot = 0;
    return is_new;
}

static inline uint64_t idmap_pair(uint32_t a, uint32_t b)
{
    return (uint64_t)a << 32 | b;
}

static inline size_t idmap_home(const struct idmap *map, uint64_t key)
{
    return hash_fold(key, 0x9e3779b97f4a7c15U) & (map->cap - 1);
}

/*
 * Starts fetching a key's entry, so that the cache misses of several lookups overlap. Unless it is
 * inlined at once, GCC takes it for a function without effect, and drops the call.
 */
static inline __attribute__((always_inline)) void idmap_prefetch(const struct idmap *map,
                                                                 uint64_t key)
{
    if (map->cap)
        __builtin_prefetch(&map->entries[idmap_home(map, key)]);
}

/*
 * Keyed by the digest of a text or record, which is not kept. Readers use it to parse a repeated
 * frame or chain only once. 96 bits of the digest are compared.
 */
struct memo {
    struct memo_entry {
        uint64_t low;
        uint32_t high, id;
    } * entries;
    size_t len, cap;
};

uint32_t memo_get(const struct memo *memo, struct digest key);
uint32_t *memo_slot(struct memo *memo, struct digest key);
/* Makes room for this many entries in all. */
void memo_reserve(struct memo *memo, size_t count);
void memo_unshare(struct memo *memo);
void memo_free(struct memo *memo);

static inline __attribute__((always_inline)) void memo_prefetch(const struct memo *memo,
                                                                struct digest key)
{
    if (memo->cap)
        __builtin_prefetch(&memo->entries[key.low & (memo->cap - 1)]);
}
