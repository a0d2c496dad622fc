#include "base/text.h"

#include <wchar.h>

uint32_t text_next(struct span *rest)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)rest->at;
    size_t len = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : bytes[0] >= 0xc0 ? 2 : 1;
    uint32_t code = len == 1 ? bytes[0] : bytes[0] & (0x7fU >> len);
    bool valid = len <= rest->len && (len > 1 ? bytes[0] < 0xf8 : bytes[0] < 0x80);

    for (size_t i = 1; valid && i < len; i++) {
        valid = (bytes[i] & 0xc0) == 0x80;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    valid = valid && code >= least[len] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    *rest = span_from(*rest, valid ? len : 1);
    return valid ? code : TEXT_INVALID;
}

size_t text_last(struct span text)
{
    while (text.len && (text.at[--text.len] & 0xc0) == 0x80)
        continue;
    return text.len;
}

size_t text_encode(uint32_t code, char out[4])
{
    static const uint8_t lead[] = {0, 0, 0xc0, 0xe0, 0xf0};
    size_t len = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;

    for (size_t i = len - 1; i > 0; i--, code >>= 6)
        out[i] = (char)(0x80 | (code & 0x3f));
    out[0] = (char)(lead[len] | code);
    return len;
}

bool text_is_safe(uint32_t code)
{
    if (code < 0xa0)
        return code >= 0x20 && code < 0x7f;
    return code != TEXT_INVALID && code != 0x61c && code != 0x200e && code != 0x200f &&
           (code < 0x2028 || code > 0x202e) && (code < 0x2066 || code > 0x2069) && code != 0xfffe &&
           code != 0xffff;
}

static void spell_out(struct buf *out, uint32_t code, char first_byte)
{
    if (code == '\n' || code == '\r' || code == '\t')
        buf_puts(out, code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t");
    else if (code == TEXT_INVALID || code < 0x80)
        buf_printf(out, "\\x%02x", (uint8_t)first_byte);
    else
        buf_printf(out, code > 0xffff ? "\\U%08x" : "\\u%04x", code);
}

static size_t plain_length(struct span text)
{
    size_t len = 0;

    while (len < text.len && text.at[len] >= 0x20 && text.at[len] < 0x7f)
        len++;
    return len;
}

static void escape(struct buf *out, struct span text, bool ascii)
{
    for (;;) {
        size_t plain = plain_length(text);

        buf_add(out, span_head(text, plain));
        text = span_from(text, plain);
        if (text.len == 0)
            return;
        const char *start = text.at;
        uint32_t code = text_next(&text);
        if (!ascii && text_is_safe(code))
            buf_add(out, span_between(start, text.at));
        else
            spell_out(out, code, *start);
    }
}

void text_escape(struct buf *out, struct span text)
{
    escape(out, text, false);
}

void text_escape_ascii(struct buf *out, struct span text)
{
    escape(out, text, true);
}

int text_char_width(uint32_t code)
{
    int width = code < 0x80 ? 1 : wcwidth((wchar_t)code);

    return width < 0 ? 1 : width;
}

int text_width(struct span text)
{
    int width = 0;

    while (text.len)
        width += text_char_width(text_next(&text));
    return width;
}

void text_quote_json(struct buf *out, struct span text)
{
    buf_putc(out, '"');
    while (text.len) {
        const char *start = text.at;
        uint32_t code = text_next(&text);

        if (code == '"' || code == '\\')
            buf_putc(out, '\\');
        if (text_is_safe(code))
            buf_add(out, span_between(start, text.at));
        else if (code == TEXT_INVALID)
            buf_printf(out, "\\\\x%02x", (uint8_t)*start);
        else
            buf_printf(out, "\\u%04x", code);
    }
    buf_putc(out, '"');
}

bool text_is_all_safe(struct span text)
{
    while (text.len)
        if (!text_is_safe(text_next(&text)))
            return false;
    return true;
}

/*
 * Octal bytes mean the same in every locale. A quote is spelled out too, since \' would end the
 * word for bash's history expansion, and for a shell that does not know $'...'.
 */
static void quote_with_escapes(struct buf *out, struct span word)
{
    buf_puts(out, "$'");
    while (word.len) {
        const char *start = word.at;
        uint32_t code = text_next(&word);

        if (text_is_safe(code) && code != '\'' && code != '\\')
            buf_add(out, span_between(start, word.at));
        else
            for (const char *c = start; c < word.at; c++)
                buf_printf(out, "\\%03o", (uint8_t)*c);
    }
    buf_putc(out, '\'');
}

void text_quote_shell(struct buf *out, const char *word)
{
    static const char harmless[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@%=";

    if (*word && word[strspn(word, harmless)] == '\0') {
        buf_puts(out, word);
        return;
    }
    if (!text_is_all_safe(span_of(word))) {
        quote_with_escapes(out, span_of(word));
        return;
    }
    buf_putc(out, '\'');
    for (const char *c = word; *c; c++) {
        if (*c == '\'')
            buf_puts(out, "'\\''");
        else
            buf_putc(out, *c);
    }
    buf_putc(out, '\'');
}
