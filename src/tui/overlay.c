#include "tui/overlay.h"

#include "base/text.h"
#include "view/view.h"

bool overlay_search_key(struct overlay *overlay, struct key key)
{
    struct buf *search = &overlay->search;
    char bytes[4];

    if (!overlay->is_searching)
        return overlay->is_searching = key.code == '/';
    if (key.code == KEYCODE_ESCAPE || key.code == KEYCODE_BACKSPACE) {
        overlay->is_searching = key.code == KEYCODE_BACKSPACE && search->len;
        buf_cut(search, overlay->is_searching ? text_last(buf_span(search)) : 0);
        return true;
    }
    if (!key_is_text(key.code))
        return false;
    buf_add(search, (struct span){bytes, text_encode(key.code, bytes)});
    return true;
}

bool overlay_scroll_key(struct overlay *overlay, struct key key, int gesture, int height, int *top)
{
    int lines = gesture_pages(gesture == GESTURE_TOGGLE ? GESTURE_PAGE_DOWN : (enum gesture)gesture,
                              height - 1);

    if (overlay_search_key(overlay, key))
        *top = 0;
    else if (overlay->is_searching && key.code == KEYCODE_ENTER)
        overlay->is_searching = false;
    else if (gesture == GESTURE_UP || gesture == GESTURE_DOWN)
        *top += gesture == GESTURE_UP ? -1 : 1;
    else if (gesture == GESTURE_FIRST || gesture == GESTURE_LAST)
        *top = (gesture == GESTURE_FIRST ? -1 : 1) * (INT32_MAX / 2);
    else if (lines)
        *top += lines;
    else
        return false;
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
