/* What a profile is loaded from. It is counted, and never changes: another file makes another. */
#pragma once

#include "analysis/opening.h"
#include "query/rules.h"

/* Without values, each but the first two takes back what it gave. */
enum origin_change {
    CHANGE_ADD,  /* more files */
    CHANGE_OPEN, /* captures replace all files; symbol files alone, the symbol files */
    CHANGE_BASE, /* the same for the base */
    CHANGE_MAP,  /* takes one MODULE=FILE */
    CHANGE_SYMBOL_PATH,
    CHANGE_NAMES,
    CHANGE_NO_INLINE, /* from here on, switches */
    CHANGE_DEBUGINFOD,
};

struct origin {
    struct command_line command;
    const struct rules *rules;
    bool has_pipe; /* so it can be loaded only once */
    bool is_recording, follows, has_inline;
    /* Appends the latest that a command which is recorded has printed. NULL if there is none. */
    void (*output)(const struct origin *origin, struct buf *out);
    /* Each of these returns NULL, with `err` set, on failure. `watcher` may be NULL. */
    struct profile *(*load)(const struct origin *origin, const struct watcher *watcher,
                            const struct progress *progress, struct error *err);
    const struct origin *(*change)(const struct origin *origin, enum origin_change change,
                                   struct words values, struct error *err);
};
