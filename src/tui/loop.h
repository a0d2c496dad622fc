/* The explorer on a real terminal, from loading to the last key. */
#pragma once

#include "tui/explorer.h"

struct loop_setup {
    struct explorer_setup explorer;
    const struct theme *theme;
    struct profile *(*load)(void *context, const struct progress *progress, struct error *err);
    void *context;
    bool can_reload; /* a pipe can be read only once */
};

bool loop_run(const struct loop_setup *setup, struct error *err);
