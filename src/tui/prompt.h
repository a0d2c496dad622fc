/* A line being typed, with history and completion. What it is for is up to its `struct dialog`. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "tui/keys.h"
#include "view/canvas.h"

struct explorer;

typedef VEC(const char *) text_vec;

enum history_kind { HISTORY_SEARCH, HISTORY_COMMAND, HISTORY_FILE, HISTORY_NAME, HISTORY_COUNT };

struct dialog {
    const char *label; /* before the text */
    const char *help;  /* on the line above, while there is no message */
    enum history_kind history;
    bool one_key; /* the first key is the answer */
    /* Each of these may be NULL. The last two are called with the prompt closed. */
    void (*changed)(struct explorer *x, const char *text);
    /* Appends the whole lines that the text could become. */
    void (*complete)(struct explorer *x, const char *text, struct arena *arena, text_vec *lines);
    void (*accept)(struct explorer *x, const char *text);
    void (*abandon)(struct explorer *x);
};

struct prompt {
    const struct dialog *dialog; /* NULL while it is closed */
    const struct dialog *closed;
    struct buf text;
    size_t cursor; /* a byte offset */
    text_vec history[HISTORY_COUNT];
    size_t recalled; /* how far back in the history the text came from */
};

void prompt_open(struct prompt *prompt, const struct dialog *dialog, const char *text);
/* For `accept`: gives the text back to be corrected. */
void prompt_reopen(struct prompt *prompt);
void prompt_key(struct explorer *x, struct key key);
void prompt_draw(const struct prompt *prompt, struct pen pen);
void prompt_free(struct prompt *prompt);
