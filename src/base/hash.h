/* Fast hashes for tables and fingerprints. They are not cryptographic. */
#pragma once

#include "base/span.h"

__extension__ typedef unsigned __int128 uint128;
__extension__ typedef __int128 int128;

/* XXH3 of 128 bits. Equal digests are taken for equal texts, which then need not be kept. */
struct digest {
    uint64_t low, high;
};

static inline bool digest_equal(struct digest a, struct digest b)
{
    return a.low == b.low && a.high == b.high;
}

static inline uint64_t hash_fold(uint64_t a, uint64_t b)
{
    uint128 product = (uint128)a * b;

    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Adds a number or a string to a running hash. NULL and "" differ. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
    const uint64_t golden = 0x9e3779b97f4a7c15U;

    return hash_fold(hash_fold(hash + golden, 0xd1342543de82ef95U) ^ value, golden);
}

uint64_t hash_text(uint64_t hash, const char *text);
struct digest hash_digest(struct span bytes);

/* The digest of an array or struct, which must have no padding. */
static inline struct digest hash_record(const void *record, size_t size)
{
    return hash_digest((struct span){record, size});
}
