/* Exact decimal numbers: `digits` / 10^`scale`. Weights and times never pass through a double. */
#pragma once

#include "base/buf.h"

enum { DECIMAL_MAX_SCALE = 9 };

struct decimal {
    int64_t digits;
    int scale; /* 0 to DECIMAL_MAX_SCALE */
};

static inline struct decimal decimal_whole(int64_t value)
{
    return (struct decimal){value, 0};
}

enum decimal_syntax { DECIMAL_OK, DECIMAL_MALFORMED, DECIMAL_TOO_LARGE };

/*
 * Reads [+-]digits[.digits][e[+-]digits], where either run of digits may be empty. The result has
 * the fewest decimals that hold it; those past the ninth, or past what fits, are rounded.
 */
enum decimal_syntax decimal_parse(struct span text, struct decimal *value);
/* The value times 10^scale, rounded half away from zero. False if it does not fit. */
bool decimal_at_scale(struct decimal value, int scale, int64_t *scaled);
/* Both of the above: "1.5" at scale 3 is 1500. */
bool decimal_parse_scaled(struct span text, int scale, int64_t *scaled);
/* Without trailing zeros or an exponent. */
void decimal_print(struct buf *out, struct decimal value);
/* 10^exponent, for 0 to 18. */
int64_t decimal_power(int exponent);
/* value * numerator / denominator, rounded and saturating; 0 when the denominator is. */
int64_t decimal_proportion(int64_t value, int64_t numerator, int64_t denominator);
