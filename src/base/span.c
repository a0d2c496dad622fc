#include "base/span.h"

#include <strings.h>

struct span span_field(struct span *rest, char separator)
{
    struct span field = *rest;

    if (!span_split(*rest, separator, &field, rest))
        *rest = span_from(*rest, rest->len);
    return field;
}

static bool split_at(struct span s, const char *cut, struct span *before, struct span *after)
{
    if (!cut)
        return false;
    *before = span_between(s.at, cut);
    *after = span_between(cut + 1, s.at + s.len);
    return true;
}

bool span_split(struct span s, char separator, struct span *before, struct span *after)
{
    return s.len && split_at(s, memchr(s.at, separator, s.len), before, after);
}

bool span_split_last(struct span s, char separator, struct span *before, struct span *after)
{
    size_t end = s.len;

    while (end && s.at[end - 1] != separator)
        end--;
    return end && split_at(s, s.at + end - 1, before, after);
}

const char *span_find(struct span s, const char *text)
{
    return s.len ? memmem(s.at, s.len, text, strlen(text)) : NULL;
}

bool span_equal_nocase(struct span a, struct span b)
{
    return a.len == b.len && (a.len == 0 || strncasecmp(a.at, b.at, a.len) == 0);
}

enum { WORD = 8 };

size_t span_common_prefix(struct span a, struct span b)
{
    size_t most = MIN(a.len, b.len), len = 0;

    while (len + WORD <= most && memcmp(a.at + len, b.at + len, WORD) == 0)
        len += WORD;
    while (len < most && a.at[len] == b.at[len])
        len++;
    return len;
}

size_t span_common_suffix(struct span a, struct span b)
{
    size_t most = MIN(a.len, b.len), len = 0;

    while (len + WORD <= most &&
           memcmp(a.at + a.len - len - WORD, b.at + b.len - len - WORD, WORD) == 0)
        len += WORD;
    while (len < most && a.at[a.len - len - 1] == b.at[b.len - len - 1])
        len++;
    return len;
}

struct span span_basename(struct span path)
{
    size_t start = path.len;

    while (start && path.at[start - 1] != '/' && path.at[start - 1] != '\\')
        start--;
    return span_from(path, start);
}

bool span_to_u64(struct span s, uint64_t *value)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < s.len; i++)
        if (!char_is_digit(s.at[i]) || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, s.at[i] - '0', &sum))
            return false;
    *value = sum;
    return s.len > 0;
}

bool span_to_i64(struct span s, int64_t *value)
{
    bool negative = span_strip_prefix(&s, "-");
    uint64_t size;

    if (!span_to_u64(s, &size) || size > INT64_MAX)
        return false;
    *value = negative ? -(int64_t)size : (int64_t)size;
    return true;
}

/* One more than each hex digit's value, so that 0 is "no digit". */
static const uint8_t hex_digits[256] = {
    ['0'] = 1,  ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,  ['6'] = 7,  ['7'] = 8,
    ['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12, ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16,
    ['A'] = 11, ['B'] = 12, ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
};

/* Appends the hex digits that eight bytes start with to `sum`, all at once. Returns their count. */
static inline size_t take_eight_digits(const char *at, uint64_t *sum)
{
    const uint64_t ones = UINT64_MAX / 0xff, highs = ones * 0x80;
    uint64_t bytes;

    memcpy(&bytes, at, sizeof bytes);
    bytes = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(bytes) : bytes;

    uint64_t low = bytes & ~highs, lower = low | ones * 0x20;
    uint64_t digits = (low + ones * (0x80 - '0')) & ~(low + ones * (0x7f - '9'));
    uint64_t letters = (lower + ones * (0x80 - 'a')) & ~(lower + ones * (0x7f - 'f')) & highs;
    uint64_t others = (~(digits | letters) | bytes) & highs;
    size_t count = others ? (size_t)__builtin_ctzll(others) / 8 : 8;
    uint64_t value = __builtin_bswap64((bytes & ones * 0x0f) + (letters >> 7) * 9);

    value = (value | value >> 4) & 0x00ff00ff00ff00ff;
    value = (value | value >> 8) & 0x0000ffff0000ffff;
    value = (value | value >> 16) & 0xffffffff;
    *sum = *sum << 4 * count | value >> 4 * (8 - count);
    return count;
}

bool span_take_hex(struct span *rest, uint64_t *value)
{
    struct span s = span_trim_left(*rest);
    uint64_t sum = 0;
    size_t len = 0;

    if (s.len > 2 && s.at[0] == '0' && (s.at[1] == 'x' || s.at[1] == 'X'))
        s = span_from(s, 2);
    if (s.len >= 2 * sizeof(uint64_t)) { /* most addresses have 8 to 16 digits */
        len = take_eight_digits(s.at, &sum);
        if (len == sizeof(uint64_t))
            len += take_eight_digits(s.at + len, &sum);
    }
    for (; len < s.len && hex_digits[(uint8_t)s.at[len]]; len++)
        sum = sum << 4 | (hex_digits[(uint8_t)s.at[len]] - 1U);
    if (len == 0 || (len < s.len && !char_is_space(s.at[len])))
        return false;
    for (size_t i = 0; i + 16 < len; i++)
        if (s.at[i] != '0')
            return false;
    *rest = span_from(s, len);
    *value = sum;
    return true;
}

bool span_to_hex(struct span s, uint64_t *value)
{
    return s.len && !char_is_space(s.at[0]) && span_take_hex(&s, value) && s.len == 0;
}
