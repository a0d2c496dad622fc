/*
 * The sampler: perf_event_open in, and out a perf.data stream in the form that perf gives to a
 * pipe. It runs on a thread of its own, and holds what its reader has not yet taken.
 *
 *     events     what to sample, as far as this user may
 *     rings      those events on each thread and CPU, and what the kernel writes
 *     stream     the records that the kernel does not write
 *     command    a program to start; proc, one that runs already
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/warnings.h"

struct record_options {
    char *const *command; /* ends with NULL; or is NULL */
    int32_t pid;          /* or 0 */
    int64_t duration;     /* nanoseconds, or 0 */
    uint32_t frequency;
    uint32_t stack_copy; /* bytes for unwinding, or 0 for frame pointers */
    bool waits;
    const char *save;  /* or NULL */
    bool keeps_output; /* of the command, which else goes to standard error */
    char *const *argv; /* to say in the stream how it was made */
};

struct recorder;

/* Borrows the options' texts. NULL, with the cause and a remedy in `err`, if it is refused. */
struct recorder *recorder_start(const struct record_options *options, struct error *err);
/* "server (pid 4242)" */
const char *recorder_name(const struct recorder *recorder);
/* The pipe that the stream comes out of. */
int recorder_stream(const struct recorder *recorder);

/* Any thread may call these two. The first adds what could not be recorded, or has gone wrong. */
void recorder_tell(struct recorder *recorder, struct warnings *warnings);
/* Appends the latest that the command has printed. */
void recorder_output(struct recorder *recorder, struct buf *out);

/* Ends the recording and the command, unless they have ended. The stream may be cut short. */
void recorder_end(struct recorder *recorder);
/* After that. False, with the cause, if the file could not all be written. */
bool recorder_has_saved(const struct recorder *recorder, struct error *err);
void recorder_free(struct recorder *recorder);
