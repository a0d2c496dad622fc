/* Keys as the explorer sees them, and their names in help and in configuration. */
#pragma once

#include "base/buf.h"

/* A key is a Unicode character, a control character, or one of these. */
enum special_key {
    KEYCODE_NONE = 0,
    KEYCODE_TAB = '\t',
    KEYCODE_ENTER = '\r',
    KEYCODE_ESCAPE = 0x1b,
    KEYCODE_BACKSPACE = 0x7f,
    KEYCODE_UP = 0x110000,
    KEYCODE_DOWN,
    KEYCODE_LEFT,
    KEYCODE_RIGHT,
    KEYCODE_PAGE_UP,
    KEYCODE_PAGE_DOWN,
    KEYCODE_HOME,
    KEYCODE_END,
    KEYCODE_DELETE,
    KEYCODE_BACK_TAB,
    KEYCODE_CLICK,
    KEYCODE_WHEEL_UP,
    KEYCODE_WHEEL_DOWN,
    KEYCODE_PASTE,
    KEYCODE_IGNORED, /* a resize, or anything else that only asks for the screen to be drawn */
    KEYCODE_F1,      /* to F12 */
};

#define KEYCODE_CONTROL(letter) ((letter) - 'a' + 1)

struct key {
    uint32_t code;
    int x, y;         /* of a click */
    struct span text; /* of a paste, as it came */
};

/* "j", "Enter", "Ctrl-D", "F1". KEYCODE_NONE if the name is none. */
uint32_t key_parse(struct span name);
void key_print(struct buf *out, uint32_t code);
/* Whether it types a character. */
bool key_is_text(uint32_t code);
