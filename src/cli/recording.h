/* Joins the sampler to a launch, as one more of its files. A build without it refuses. */
#pragma once

#include "cli/launch.h"

/* Once the launch is finished. It must outlast the load. */
bool recording_start(struct launch *launch, bool keeps_output, struct error *err);
/* An origin's `output`. */
void recording_output(const struct origin *origin, struct buf *out);
/* Ends it, if one was started, with its command. False if it could not all be saved. */
bool recording_finish(struct launch *launch, struct error *err);
