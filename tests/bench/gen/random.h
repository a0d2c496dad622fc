/*
 * Random numbers (splitmix64) that depend on the seed alone. Never draw twice in one argument list
 * or unsequenced expression: the order, and so the output, would depend on the compiler.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct random {
    uint64_t state;
};

static inline uint64_t random_mix(uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

static inline uint32_t random_below(struct random *random, uint32_t n)
{
    random->state += 0x9e3779b97f4a7c15U;
    return (uint32_t)((random_mix(random->state) >> 32) * n >> 32);
}

static inline bool random_chance(struct random *random, uint32_t percent)
{
    return random_below(random, 100) < percent;
}

/* Some k < n, with a probability proportional to 1 / (k + 1). */
static inline uint32_t random_zipf(struct random *random, uint32_t n)
{
    for (;;) {
        uint32_t k = random_below(random, n);

        if (random_below(random, k + 1) == 0)
            return k;
    }
}
