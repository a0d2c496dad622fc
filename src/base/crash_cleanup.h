/*
 * What it takes to hand back a usable shell, and to leave no partial file, when the program dies
 * without unwinding, from a crash or from lack of memory.
 */
#pragma once

/* Remembers the modes of `fd` as they are now. */
void crash_cleanup_arm(int fd);
/* The bytes that undo the full-screen mode. */
void crash_cleanup_set_reset(const char *reset);
void crash_cleanup_disarm(void);
/* Borrows the path of the file being written, until it is called with NULL. */
void crash_cleanup_set_unfinished(const char *path);
/* Removes that file and restores what was saved, if anything. Safe in a signal handler. */
void crash_cleanup_run(void);
