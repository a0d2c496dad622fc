#include "base/hash.h"

#define XXH_INLINE_ALL /* so that no library is needed at run time */
#include <xxhash.h>

struct digest hash_digest(struct span bytes)
{
    XXH128_hash_t hash = XXH3_128bits(bytes.at, bytes.len);

    return (struct digest){.low = hash.low64, .high = hash.high64};
}

uint64_t hash_text(uint64_t hash, const char *text)
{
    return hash_mix(hash, text ? hash_digest(span_of(text)).low : 0);
}
