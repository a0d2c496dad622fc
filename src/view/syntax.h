/*
 * Colours for a line of source or an instruction. They go by the look of that line alone, and by
 * what most languages share. Both leave out the first `shift` characters, and clip as pen_clipped.
 */
#pragma once

#include "view/canvas.h"

/* The file's name tells how comments begin. It may be NULL. */
void pen_source(struct pen *pen, struct span text, const char *file, size_t shift);
void pen_instruction(struct pen *pen, struct span text, enum role mnemonic, size_t shift);
