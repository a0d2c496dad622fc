/* The sizes past which input is refused. Each refusal says "limit" and gives the figure. */
#pragma once

#include <stdint.h>

enum {
    LIMIT_TEXT = 64 << 20, /* bytes in a line or string */
    LIMIT_CHAIN = 1000000, /* frames in a chain */
    LIMIT_NESTING = 100000 /* levels of JSON */
};

/* Bytes that must be held whole after decompression, unless --max-size says otherwise. */
#define LIMIT_HELD (UINT64_C(2) << 30)
/* Times in nanoseconds stay within this of 0, so that their sums and differences fit. */
#define LIMIT_TIME (INT64_MAX / 4)

/* A label with more values is left out, with a warning. */
enum { LIMIT_LABEL_VALUES = 10000 };
