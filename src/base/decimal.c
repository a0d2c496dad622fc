#include "base/decimal.h"

#include <inttypes.h>

#include "base/hash.h"

/* More digits than a result can hold, and few enough for 128 bits. */
enum { KEPT_DIGITS = 36 };

int64_t decimal_power(int exponent)
{
    int64_t power = 1;

    while (exponent-- > 0)
        power *= 10;
    return power;
}

static int128 divide_rounding(int128 value, int128 divisor)
{
    int128 half = (divisor < 0 ? -divisor : divisor) / 2;

    return (value < 0 ? value - half : value + half) / divisor;
}

/* Makes a decimal of digits / 10^scale, for any scale. */
static enum decimal_syntax narrow(int128 digits, int64_t scale, struct decimal *value)
{
    int128 divisor = 1;

    if (digits == 0 || scale > KEPT_DIGITS + DECIMAL_MAX_SCALE) {
        *value = decimal_whole(0);
        return DECIMAL_OK;
    }
    for (; scale < 0 && digits <= INT64_MAX; scale++)
        digits *= 10;
    for (; scale > DECIMAL_MAX_SCALE; scale--)
        divisor *= 10;
    for (; scale > 0 && divide_rounding(digits, divisor) > INT64_MAX; scale--)
        divisor *= 10;
    digits = divide_rounding(digits, divisor);
    if (digits > INT64_MAX)
        return DECIMAL_TOO_LARGE;
    *value = (struct decimal){(int64_t)digits, (int)scale};
    return DECIMAL_OK;
}

static enum decimal_syntax parse_long(struct span text, struct decimal *value)
{
    int128 digits = 0;
    int64_t scale = 0, exponent = 0;
    int kept = 0;
    bool seen_point = false, seen_digit = false;
    size_t i = 0;

    for (; i < text.len; i++) {
        if (text.at[i] == '.' && !seen_point) {
            seen_point = true;
        } else if (!char_is_digit(text.at[i])) {
            break;
        } else if (kept < KEPT_DIGITS) {
            digits = digits * 10 + (text.at[i] - '0');
            kept += digits > 0;
            scale += seen_point;
            seen_digit = true;
        } else {
            scale -= !seen_point;
        }
    }
    text = span_from(text, i);
    if (span_strip_prefix(&text, "e") || span_strip_prefix(&text, "E")) {
        span_strip_prefix(&text, "+");
        if (!span_to_i64(text, &exponent))
            return DECIMAL_MALFORMED;
        exponent = MAX(MIN(exponent, INT32_MAX), INT32_MIN);
    } else if (text.len) {
        return DECIMAL_MALFORMED;
    }
    return seen_digit ? narrow(digits, scale - exponent, value) : DECIMAL_MALFORMED;
}

/* The usual number: few digits, few decimals and no exponent. */
static bool parse_short(struct span text, struct decimal *value)
{
    size_t point = text.len;
    int64_t digits = 0;

    if (text.len == 0 || text.len > 18 || !char_is_digit(text.at[0]))
        return false;
    for (size_t i = 0; i < text.len; i++) {
        if (char_is_digit(text.at[i]))
            digits = digits * 10 + (text.at[i] - '0');
        else if (text.at[i] == '.' && point == text.len)
            point = i;
        else
            return false;
    }
    *value = (struct decimal){digits, point < text.len ? (int)(text.len - point - 1) : 0};
    return value->scale <= DECIMAL_MAX_SCALE;
}

enum decimal_syntax decimal_parse(struct span text, struct decimal *value)
{
    bool negative = span_strip_prefix(&text, "-");

    if (!negative)
        span_strip_prefix(&text, "+");
    if (!parse_short(text, value)) {
        enum decimal_syntax syntax = parse_long(text, value);

        if (syntax != DECIMAL_OK)
            return syntax;
    }
    for (; value->scale > 0 && value->digits % 10 == 0; value->scale--)
        value->digits /= 10;
    if (negative)
        value->digits = -value->digits;
    return DECIMAL_OK;
}

bool decimal_at_scale(struct decimal value, int scale, int64_t *scaled)
{
    if (scale >= value.scale)
        return !__builtin_mul_overflow(value.digits, decimal_power(scale - value.scale), scaled) &&
               *scaled != INT64_MIN;
    *scaled = (int64_t)divide_rounding(value.digits, decimal_power(value.scale - scale));
    return true;
}

bool decimal_parse_scaled(struct span text, int scale, int64_t *scaled)
{
    struct decimal value;

    return decimal_parse(text, &value) == DECIMAL_OK && decimal_at_scale(value, scale, scaled);
}

void decimal_print(struct buf *out, struct decimal value)
{
    uint64_t size = value.digits < 0 ? -(uint64_t)value.digits : (uint64_t)value.digits;
    int scale = value.scale;

    for (; scale > 0 && size % 10 == 0; scale--)
        size /= 10;
    uint64_t one = (uint64_t)decimal_power(scale);
    buf_printf(out, "%s%" PRIu64, value.digits < 0 ? "-" : "", size / one);
    if (scale)
        buf_printf(out, ".%0*" PRIu64, scale, size % one);
}

int64_t decimal_proportion(int64_t value, int64_t numerator, int64_t denominator)
{
    int128 result = denominator ? divide_rounding((int128)value * numerator, denominator) : 0;

    return (int64_t)MAX(MIN(result, INT64_MAX), -INT64_MAX);
}
