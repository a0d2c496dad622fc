/*
 * Reads a file on a second thread, a few blocks ahead of its consumer. Copying out of the page
 * cache is up to a quarter of the time that a text capture takes. The thread does nothing else.
 */
#pragma once

#include <sys/types.h>

struct read_ahead;

/* From the descriptor's present offset. Where no thread can be had, read_ahead_next itself reads.
 */
struct read_ahead *read_ahead_start(int fd);
/* As read, but it lends a block the way that a source does. Not to be called after 0 or -1. */
ssize_t read_ahead_next(struct read_ahead *ahead, char **block);
void read_ahead_stop(struct read_ahead *ahead);
