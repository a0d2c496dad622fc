/*
 * Everything that can be configured: rules, colours, keys and default options. The user's file is
 * read first, then the .profnavrc beside each capture, then the defaults that are compiled in.
 * A file beside a capture may come from anyone, so it can only classify samples.
 */
#pragma once

#include "cli/args.h"
#include "tui/actions.h"
#include "view/theme.h"

struct config {
    struct rules rules;
    struct theme theme;
    struct keymap keymap;
};

/*
 * Also gives `args` the default options that its command line leaves open; they borrow from the
 * configuration. Free the configuration even if this fails.
 */
bool config_load(struct config *config, struct args *args, struct error *err);
void config_free(struct config *config);
