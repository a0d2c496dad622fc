/*
 * stackcollapse-perf.pl starts each stack with the command: "java", with --pid "java-61", and with
 * --tid "java-61/64". The first two look like functions, so only the whole file can tell.
 */
#pragma once

#include "model/builder.h"

/* A zeroed one is ready. */
struct folded_commands {
    bool has_caller_of_entry; /* some root calls a function that no function calls */
    bool has_function;        /* some root is no command */
    uint32_t last_root;       /* which the next line mostly has too */
    VEC(struct folded_command) list;
};

/* The root of a stack, as a text, if it may be a command; else 0. */
uint32_t folded_commands_root(struct folded_commands *c, struct builder *b, struct span stack);
/* Notes the thread that stands for one such root, which is a text. */
void folded_commands_add(struct folded_commands *c, uint32_t thread, uint32_t root);
/* After the last line: gives those threads what their roots say. */
void folded_commands_settle(struct folded_commands *c, struct builder *b);
void folded_commands_free(struct folded_commands *c);
