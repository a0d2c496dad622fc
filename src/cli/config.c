#include "cli/config.h"

bool config_load(struct config *config, struct args *args, struct error *err)
{
    (void)args;
    *config = (struct config){0};
    keymap_init(&config->keymap);
    return theme_init(&config->theme, err) && rules_add_defaults(&config->rules, err);
}

void config_free(struct config *config)
{
    rules_free(&config->rules);
    keymap_free(&config->keymap);
}
