/*
 * Source lines and inlined frames from DWARF. Addresses are asked for in a batch, so that only the
 * units that hold one are read, and each of those once.
 */
#pragma once

#include "base/sort.h"
#include "model/builder.h"

struct Elf;
struct debuginfo;

/* Borrows the file. DWARF that cannot be read gives no frames, and debuginfo_damage says why. */
struct debuginfo *debuginfo_open(struct Elf *elf);
void debuginfo_close(struct debuginfo *info);

/* Starts a batch. The keys are addresses in rising order; they are borrowed until the next. */
void debuginfo_prepare(struct debuginfo *info, const struct keyed *addresses, size_t count);
/*
 * Replaces `frames` with those of one address, outermost first; with none if nothing is known.
 * Ask in rising order. The texts last until the next call; the first name may be empty.
 */
void debuginfo_frames(struct debuginfo *info, size_t index, frame_text_vec *frames);
/* The first fault that was met, or NULL. */
const char *debuginfo_damage(const struct debuginfo *info);
