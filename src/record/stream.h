/* The records that perf itself would write. Each is a multiple of 8 bytes, as the kernel's are. */
#pragma once

#include "record/events.h"

/* The events, this machine and its kernel. `argv` ends with NULL. */
void stream_begin(struct buf *out, const struct events *events, char *const *argv);
/* What the kernel would have told of these tasks, had it been asked since their start. */
void stream_describe(struct buf *out, const struct events *events, const task_vec *tasks);
/* Just before a command is released: that it runs. */
void stream_launch(struct buf *out, const struct events *events, struct proc_task task);
/* Tells the time, which else would stand still while nothing runs, as a count of 0 losses. */
void stream_pulse(struct buf *out);
void stream_lost(struct buf *out, uint64_t count);
/* After all rings have been drained. A reader then sorts what came before the last such record. */
void stream_end_round(struct buf *out);
