/* Decides what each frame is called under a grouping. */
#pragma once

#include "engine/frame_names.h"

/* Any grouping but BY_CATEGORY. It builds on `functions`: the names BY_FUNCTION, NULL for those. */
struct frame_names *frame_names_build(const struct profile *profile, enum grouping by, bool raw,
                                      const struct frame_names *functions,
                                      const struct progress *progress, struct error *err);
