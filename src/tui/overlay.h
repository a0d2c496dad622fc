/* What covers the view and takes the keys until it closes: help, info or a picker. */
#pragma once

#include "tui/keys.h"
#include "view/canvas.h"

struct explorer;

struct overlay {
    const char *hints, *search_hints; /* as "key=label key=label" */
    void (*draw)(struct overlay *overlay, struct area area);
    /* Returns false to close. `gesture` is what the key is bound to, or -1. */
    bool (*key)(struct overlay *overlay, struct explorer *x, struct key key, int gesture);
    void (*free)(struct overlay *overlay);
    bool is_live;      /* it holds nothing of the profile, which may grow beneath it */
    bool is_searching; /* so that characters go to the search */
    struct buf search;
};

/* Gives a key to the search, which `/` starts and Esc ends. Returns whether it took the key. */
bool overlay_search_key(struct overlay *overlay, struct key key);
/* A page's `key`: searches, or moves `top`, which the caller keeps in bounds. False to close. */
bool overlay_scroll_key(struct overlay *overlay, struct key key, int gesture, int height, int *top);
/* Whether the search occurs in the text, in any case. */
bool overlay_finds(const struct overlay *overlay, const char *text);
void overlay_free(struct overlay *overlay);
