/*
 * Restores the terminal and removes a half-written file when the program dies at once, from a
 * crash or from lack of memory.
 */
#pragma once

/* Saves the terminal modes of `fd`, to be restored unless crash_cleanup_disarm is called. */
void crash_cleanup_arm(int fd);
/* The bytes that undo the full-screen mode. */
void crash_cleanup_set_reset(const char *reset);
void crash_cleanup_disarm(void);
/* The file to remove, or NULL for none. The path is borrowed. */
void crash_cleanup_set_unfinished(const char *path);
/* Removes that file and restores the terminal. Safe in a signal handler. */
void crash_cleanup_run(void);
