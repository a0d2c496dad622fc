/*
 * A program that we start. It has a session of its own, so it cannot reach the terminal, and a key
 * such as Ctrl-C does not reach it.
 */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"

/* A zeroed one is none. */
struct command {
    pid_t pid;
    int line;   /* to it, until it runs; or 0 */
    int output; /* a pipe with all that it prints; or 0 */
    bool has_ended;
    int status; /* then as waitpid has it */
};

/* Makes the process, which waits. Without `keeps_output`, all that it prints goes to our errors. */
bool command_prepare(struct command *command, char *const *words, bool keeps_output,
                     struct error *err);
bool command_release(struct command *command, const char *name, struct error *err);
bool command_has_ended(struct command *command);
/* Appends some of what it has printed, without waiting. False if there was nothing. */
bool command_read(struct command *command, struct buf *out);
/* Asks it to end, with all of its session; and after a second, makes them. */
void command_end(struct command *command);
void command_free(struct command *command);
