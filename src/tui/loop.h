/* The explorer on a real terminal, from loading to the last key. */
#pragma once

#include "tui/explorer.h"

bool loop_run(const struct explorer_setup *setup, const struct theme *theme, struct error *err);
