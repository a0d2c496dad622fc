/*
 * Reads a file on a second thread, a few blocks ahead of its consumer. Copying out of the page
 * cache is up to a quarter of the time that a text capture takes. The thread does nothing else.
 */
#pragma once

#include <sys/types.h>

struct ahead;

/* From the descriptor's present offset. Where no thread can be had, ahead_next itself reads. */
struct ahead *ahead_start(int fd);
/* As read, but it lends a block the way that a source does. Not to be called after 0 or -1. */
ssize_t ahead_next(struct ahead *ahead, char **block);
void ahead_stop(struct ahead *ahead);
