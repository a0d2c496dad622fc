/* What the static binary carries for a machine that has nothing. build-aux/static-fallbacks defines
 * it. */
#pragma once

#include <stddef.h>

struct fallback_terminal {
    const char *name;
    const char *description; /* compiled, as "b64:...", which curses takes in $TERMINFO */
};

/* Ends with a row whose name is NULL. */
extern const struct fallback_terminal fallback_terminals[];

/* The LC_CTYPE file of the locale C.UTF-8, in the form of the C library that is linked in. */
extern const unsigned char fallback_ctype[];
extern const size_t fallback_ctype_size;
