/* samply's .syms.json: the symbols of just the addresses that one profile holds. */
#pragma once

#include "symbols/symfile.h"

extern const struct symfile_kind symfile_samply;

/*
 * Names the unnamed locations from `first_location` on, if such a file lies beside the capture
 * that is being read. One that cannot be read is worth a warning. False only when cancelled.
 */
bool samply_name_from_sidecar(struct builder *b, uint32_t first_location,
                              const struct progress *progress, struct error *err);
