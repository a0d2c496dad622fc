/* Everything that can be configured: rules, colours and keys. */
#pragma once

#include "cli/args.h"
#include "tui/actions.h"
#include "view/theme.h"

struct config {
    struct rules rules;
    struct theme theme;
    struct keymap keymap;
};

/* Free the configuration even if this fails. */
bool config_load(struct config *config, struct args *args, struct error *err);
void config_free(struct config *config);
