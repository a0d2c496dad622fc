/* The last steps of building a profile, for builder_finish alone. */
#pragma once

#include "model/builder.h"

void finish_locations(struct builder *b);
void finish_samples(struct profile *profile);
/* Renumbers stacks and buckets, so that nothing can be added afterwards. */
void finish_order(struct profile *profile);
