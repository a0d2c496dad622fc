/* What the static binary carries for a machine that has nothing. build-aux/carry defines it. */
#pragma once

#include <stddef.h>

struct carried_terminal {
    const char *name;
    const char *description; /* compiled, as "b64:...", which curses takes in $TERMINFO */
};

/* Ends with a row whose name is NULL. */
extern const struct carried_terminal carried_terminals[];

/* The LC_CTYPE file of the locale C.UTF-8, in the form of the C library that is linked in. */
extern const unsigned char carried_ctype[];
extern const size_t carried_ctype_size;
