/*
 * Reads a file on a second thread, a few blocks ahead of its consumer. Copying out of the page
 * cache is up to a quarter of the time that a text capture takes. The thread does nothing else.
 */
#pragma once

#include <sys/types.h>

struct read_ahead;

/* Starts at the descriptor's offset. If no thread can be made, read_ahead_next does the reading. */
struct read_ahead *read_ahead_start(int fd);
/* Returns what read() would, and lends the block as source.lend does. Stop after 0 or -1. */
ssize_t read_ahead_next(struct read_ahead *reader, char **block);
void read_ahead_stop(struct read_ahead *reader);
