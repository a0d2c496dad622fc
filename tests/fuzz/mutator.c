/*
 * Changing single bytes rarely makes a number extreme and leaves the file well formed, and that is
 * where sums and differences overflow. So some mutations replace a whole number.
 */
#include "base/hash.h"
#include "base/span.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

/* clang-format off */
static const char *const extremes[] = {
    "0", "1", "2", "-1", "65536", "2147483648", "4294967295", "4294967296", "0.000000001",
    "9223372036854775807", "-9223372036854775807", "-9223372036854775808", "4611686018427387904",
    "18446744073709551615", "9223372036", "9223372036854", "9223372036854775", "-9223372036854775",
    "-9223372036854", "1e308", "1e-308", "null", "7fffffffffffffff", "8000000000000000",
    "ffffffffffffffff",
};
/* clang-format on */

/* Replaces the first number at or after `at`. Returns the new size, or 0 if it cannot. */
static size_t replace_number(char *text, size_t size, size_t room, size_t at, struct span number)
{
    while (at < size && !char_is_digit(text[at]))
        at++;

    size_t end = at;
    while (at && char_is_digit(text[at - 1]))
        at--;
    while (end < size && (char_is_digit(text[end]) || text[end] == '.'))
        end++;
    if (end == at || size - (end - at) + number.len > room)
        return 0;
    memmove(text + at + number.len, text + end, size - end);
    memcpy(text + at, number.at, number.len);
    return size - (end - at) + number.len;
}

/* The same for binary files, in place: a 64-bit word at or near an end of its range. */
static size_t replace_word(uint8_t *data, size_t size, size_t at, uint64_t choice)
{
    uint64_t word = (choice % 2 << 63) - choice / 2 % 3;

    at -= at % sizeof(uint32_t);
    if (at + sizeof word > size)
        return 0;
    memcpy(data + at, &word, sizeof word);
    return size;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    size_t at = hash_mix(seed, 1) % (size + 1), changed = 0;
    uint64_t choice = hash_mix(seed, 2);

    if (seed % 3 == 0 && memchr(data, '\0', size))
        changed = replace_word(data, size, at, choice);
    else if (seed % 3 == 0)
        changed = replace_number((char *)data, size, room, at,
                                 span_of(extremes[choice % ARRAY_LEN(extremes)]));
    return changed ? changed : LLVMFuzzerMutate(data, size, room);
}
