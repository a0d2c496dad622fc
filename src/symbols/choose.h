/* Which of the symbol files on the command line goes to which mapping. */
#pragma once

#include "symbols/symbolize.h"

/* A mapping may get both, as a stripped program and its map. Either may be NULL. */
struct choice {
    struct symfile *code;  /* a binary */
    struct symfile *names; /* a file without code */
};

/* Fills in `choices`, one for each mapping, and says so when a file goes to none. */
bool choose_given(struct profile *profile, const struct given_symbols *given, size_t count,
                  struct choice *choices, struct error *err);
