/* Writes stacks as text, formatting each distinct frame only once. */
#pragma once

#include <stdio.h>

#include "run.h"

typedef const char *spell_frame(struct arena *arena, const struct program *program, uint32_t frame);

struct speller {
    const struct run *run;
    spell_frame *spell;
    const char **texts; /* by frame */
    struct arena arena;
};

struct speller speller_new(const struct run *run, spell_frame *spell);
/* The frames, leaf first, and then a newline. */
void speller_put_stack(struct speller *speller, FILE *out, uint32_t stack);
void speller_free(struct speller *speller);
