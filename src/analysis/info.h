/* Facts about the captures and their symbols, as name and value. */
#pragma once

#include "engine/answer.h"

struct info_row {
    const char *name, *value;
};

struct info {
    VEC(struct info_row) rows;
    struct arena arena;
};

/* Of the profile as a whole; the answer only tells the metric. Warnings are not among them. */
void info_build(const struct answer *answer, struct info *info);
void info_free(struct info *info);
