/* The true figures of a run, in samples, for checking a reader against. */
#pragma once

#include "run.h"

/* With `exe_names_only`, each address outside the executable is a function of its own. */
void print_answer(const struct run *run, bool exe_names_only);
