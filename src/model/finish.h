/* What the parts of the builder do for builder.c alone. */
#pragma once

#include "model/builder.h"

void settle_pending(struct builder *b);
void drop_samples(struct builder *b);
void finish_locations(struct builder *b);
void finish_sides(struct profile *profile);
void finish_samples(struct profile *profile);
/* Renumbers stacks and buckets, so that nothing can be added afterwards. */
void finish_order(struct profile *profile);
