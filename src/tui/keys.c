#include "tui/keys.h"

#include "base/text.h"

enum { FUNCTION_KEYS = 12 };

static const struct {
    const char *name;
    uint32_t code;
} names[] = {
    {"Tab", KEYCODE_TAB},
    {"Shift-Tab", KEYCODE_BACK_TAB},
    {"Enter", KEYCODE_ENTER},
    {"Esc", KEYCODE_ESCAPE},
    {"Space", ' '},
    {"Backspace", KEYCODE_BACKSPACE},
    {"Up", KEYCODE_UP},
    {"Down", KEYCODE_DOWN},
    {"Left", KEYCODE_LEFT},
    {"Right", KEYCODE_RIGHT},
    {"PgUp", KEYCODE_PAGE_UP},
    {"PgDn", KEYCODE_PAGE_DOWN},
    {"Home", KEYCODE_HOME},
    {"End", KEYCODE_END},
    {"Delete", KEYCODE_DELETE},
};

uint32_t key_parse(struct span name)
{
    struct span rest = name;
    uint64_t number;

    for (size_t i = 0; i < ARRAY_LEN(names); i++)
        if (span_equal_nocase(name, span_of(names[i].name)))
            return names[i].code;
    if (name.len == 6 && span_equal_nocase(span_head(name, 5), SPAN("Ctrl-"))) {
        int letter = name.at[5] | 0x20;

        return letter >= 'a' && letter <= 'z' ? (uint32_t)KEYCODE_CONTROL(letter) : KEYCODE_NONE;
    }
    if (span_strip_prefix(&rest, "F") && span_to_u64(rest, &number) && number - 1 < FUNCTION_KEYS)
        return KEYCODE_F1 + (uint32_t)number - 1;

    uint32_t code = name.len ? text_next(&name) : KEYCODE_NONE;
    return name.len == 0 && text_is_safe(code) ? code : KEYCODE_NONE;
}

void key_print(struct buf *out, uint32_t code)
{
    char bytes[4];

    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        if (names[i].code == code) {
            buf_puts(out, names[i].name);
            return;
        }
    }
    if (code >= KEYCODE_F1)
        buf_printf(out, "F%u", code - KEYCODE_F1 + 1);
    else if (code < ' ')
        buf_printf(out, "Ctrl-%c", (char)(code + 'A' - 1));
    else if (code < KEYCODE_UP)
        buf_add(out, (struct span){bytes, text_encode(code, bytes)});
}

bool key_is_text(uint32_t code)
{
    return code < KEYCODE_UP && text_is_safe(code);
}
