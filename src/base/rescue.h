/*
 * The saved terminal: what it takes to hand back a usable shell when the program dies without
 * unwinding, from a crash or from lack of memory.
 */
#pragma once

/* Remembers the modes of `fd` as they are now. */
void rescue_arm(int fd);
/* The bytes that undo the full-screen mode. */
void rescue_set_reset(const char *reset);
void rescue_disarm(void);
/* Restores what was saved, if anything. Safe in a signal handler. */
void rescue_terminal(void);
