/*
 * The syntax of configuration and of the rules in data/: one directive to a line, made of words.
 * A word with blanks goes in single or double quotes. There are no escapes, so patterns keep
 * their backslashes. A word that starts with # begins a comment.
 */
#pragma once

#include "base/arena.h"
#include "io/input.h"

enum { DIRECTIVE_MOST_WORDS = 32 };

struct directive {
    const char *words[DIRECTIVE_MOST_WORDS];
    size_t count; /* at least 1 */
};

/* Returns false, with the reason, for a directive that is wrong. */
typedef bool directive_handler(void *context, const struct directive *line, struct error *err);

/* Reads to the end or the first mistake, naming its file and line. Words live in `arena`. */
bool directives_read(struct input *in, struct arena *arena, directive_handler *handle,
                     void *context, struct error *err);
/* The same for text that is compiled in. */
bool directives_parse(const char *name, const char *text, struct arena *arena,
                      directive_handler *handle, void *context, struct error *err);
