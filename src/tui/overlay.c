#include "tui/overlay.h"

#include "base/text.h"

bool overlay_search_key(struct overlay *overlay, struct key key)
{
    struct buf *search = &overlay->search;
    char bytes[4];

    if (!overlay->is_searching)
        return overlay->is_searching = key.code == '/';
    if (key.code == KEYCODE_ESCAPE || key.code == KEYCODE_BACKSPACE) {
        size_t len = key.code == KEYCODE_ESCAPE ? 0 : search->len;

        overlay->is_searching = len > 0;
        while (len && (search->at[--len] & 0xc0) == 0x80)
            continue;
        buf_cut(search, len);
        return true;
    }
    if (!key_is_text(key.code))
        return false;
    buf_add(search, (struct span){bytes, text_encode(key.code, bytes)});
    return true;
}

bool overlay_finds(const struct overlay *overlay, const char *text)
{
    return strcasestr(text, buf_text(&overlay->search)) != NULL;
}

void overlay_free(struct overlay *overlay)
{
    if (!overlay)
        return;
    buf_free(&overlay->search);
    overlay->free(overlay);
}
