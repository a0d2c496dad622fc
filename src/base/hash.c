#include "base/hash.h"

enum { BLOCK = 16, LANES = 3, LONG_TEXT = 256 };

static inline uint64_t word_at(const char *bytes)
{
    uint64_t word;

    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Each half takes in all sixteen bytes, in its own way. */
static inline struct digest absorb(struct digest d, const char *block)
{
    uint64_t a = word_at(block), b = word_at(block + 8);

    return (struct digest){
        hash_fold(a ^ 0xc2b2ae3d27d4eb4fU, b ^ d.low) + d.high,
        hash_fold(b ^ 0x9fb21c651e98df25U, a ^ d.high) - d.low,
    };
}

/* A multiplication waits for the one before, so long texts go in lanes. Returns the bytes taken. */
static size_t absorb_lanes(struct digest *d, struct span bytes)
{
    struct digest lanes[LANES];
    size_t at = 0;

    for (size_t i = 0; i < LANES; i++)
        lanes[i] = (struct digest){d->low + i, d->high - i};
    for (; at + LANES * BLOCK <= bytes.len; at += LANES * BLOCK)
#pragma GCC unroll 4
        for (size_t i = 0; i < LANES; i++)
            lanes[i] = absorb(lanes[i], bytes.at + at + i * BLOCK);
    for (size_t i = 0; i < LANES; i++)
        *d = absorb(*d, (const char *)&lanes[i]);
    return at;
}

struct digest hash_digest(struct span bytes)
{
    struct digest d = {0x8ebc6af09c88c6e3U, 0xd6e8feb86659fd93U};

    if (bytes.len < BLOCK) {
        char padded[BLOCK] = {0};

        if (bytes.len)
            memcpy(padded, bytes.at, bytes.len);
        d = absorb(d, padded);
    } else {
        size_t at = bytes.len >= LONG_TEXT ? absorb_lanes(&d, bytes) : 0;

        for (; at + BLOCK < bytes.len; at += BLOCK)
            d = absorb(d, bytes.at + at);
        d = absorb(d, bytes.at + bytes.len - BLOCK); /* may overlap the block before */
    }
    return (struct digest){hash_fold(d.low ^ bytes.len, 0x9e3779b97f4a7c15U), d.high};
}

uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_mix(hash, text ? hash_digest(span_of(text)).low : 0);
}
