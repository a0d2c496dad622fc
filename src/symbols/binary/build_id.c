#include "symbols/binary/build_id.h"

bool build_id_is_known(const char *hex)
{
    size_t len = strlen(hex);

    return len >= 4 && strspn(hex, "0123456789abcdef") == len && strspn(hex, "0") < len;
}

struct span build_id_unpadded(const char *hex)
{
    struct span id = span_of(hex);

    while (span_strip_suffix(&id, "0")) {
    }
    return id;
}

struct span build_id_as_linked(const char *hex)
{
    enum { SHORT = 16, MEDIUM = 32, PADDED = 40 };
    size_t used = build_id_unpadded(hex).len;

    if (strlen(hex) != PADDED || used > MEDIUM)
        return span_of(hex);
    return (struct span){hex, used > SHORT ? MEDIUM : SHORT};
}

bool build_id_equal(const char *a, const char *b)
{
    enum { PERF_DIGITS = 40 }; /* it also cuts a longer id */
    size_t compared = strlen(a) == PERF_DIGITS || strlen(b) == PERF_DIGITS ? PERF_DIGITS : SIZE_MAX;

    return strncmp(a, b, compared) == 0 || span_equal(build_id_unpadded(a), build_id_unpadded(b));
}

void build_id_print(struct buf *out, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        buf_printf(out, "%02x", ((const uint8_t *)bytes)[i]);
}
