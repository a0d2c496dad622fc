/* The user's editor. */
#pragma once

#include "base/error.h"

/* Runs a command on the terminal, with no shell, and waits. Fails unless it ends well. */
bool editor_run(const char *const *words, struct error *err);
