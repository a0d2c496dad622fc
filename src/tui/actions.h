/* The table of everything a key can do. It drives the keys, help, the manual and `bind`. */
#pragma once

#include "base/vec.h"
#include "io/directives.h"
#include "tui/keys.h"

struct explorer;

struct action {
    const char *name; /* NULL in a row that is only a heading, in `help` */
    const char *keys; /* the default ones, parted by spaces */
    const char *help;
    void (*run)(struct explorer *x, int argument);
    int argument;
    bool interrupts; /* it needs no selection, so a query that is still running gives way to it */
};

/* Ends with a row whose help is NULL. */
extern const struct action actions[];

struct binding {
    uint32_t key;
    const struct action *action;
};

struct keymap {
    VEC(struct binding) bindings;
};

const struct action *action_named(struct span name);

void keymap_init(struct keymap *keymap);
/* A directive_handler for `bind KEY ACTION` lines, whose context is a struct keymap. */
bool keymap_bind(void *context, const struct directive *line, struct error *err);
const struct action *keymap_action(const struct keymap *keymap, uint32_t key);
/* The first that is bound to it, or KEYCODE_NONE. */
uint32_t keymap_key(const struct keymap *keymap, const struct action *action);
/* Appends the names of up to `most` of an action's keys, parted by spaces. */
void keymap_print_keys(struct buf *out, const struct keymap *keymap, const struct action *action,
                       size_t most);
void keymap_free(struct keymap *keymap);
