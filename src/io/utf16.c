/* UTF-16, which redirection in a Windows shell writes, as UTF-8. */
#include "base/text.h"
#include "io/input.h"
#include "io/source.h"

enum { REPLACEMENT = 0xfffd, HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00 };

struct utf16_source {
    struct source source;
    struct input *below;
    bool big_endian;
};

static uint32_t unit_at(const struct utf16_source *utf16, const char *bytes)
{
    uint32_t first = (uint8_t)bytes[0], second = (uint8_t)bytes[1];

    return utf16->big_endian ? first << 8 | second : second << 8 | first;
}

static ssize_t utf16_read(struct source *source, char *to, size_t room, struct error *err)
{
    struct utf16_source *utf16 = (struct utf16_source *)source;
    size_t len = 0;

    while (len + 4 <= room) {
        struct span next = input_peek(utf16->below, 4);

        if (next.len == 1 && len == 0)
            return source_damaged(err, "the UTF-16 text is cut short");
        if (next.len < 2)
            break;
        uint32_t code = unit_at(utf16, next.at);
        uint32_t low = next.len >= 4 ? unit_at(utf16, next.at + 2) : 0;
        input_take(utf16->below, 2);
        if ((code & 0xfc00) == HIGH_SURROGATE && (low & 0xfc00) == LOW_SURROGATE) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
            input_take(utf16->below, 2);
        } else if ((code & 0xf800) == HIGH_SURROGATE) {
            code = REPLACEMENT;
        }
        len += text_encode(code, to + len);
    }
    return (ssize_t)len;
}

struct source *source_utf16(struct input *below, bool big_endian)
{
    struct utf16_source *utf16 = NEW(struct utf16_source);

    *utf16 = (struct utf16_source){
        .source = {.read = utf16_read}, .below = below, .big_endian = big_endian};
    return &utf16->source;
}
