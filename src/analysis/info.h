/* Facts about the captures and their symbols, as name and value. */
#pragma once

#include "engine/engine.h"

struct info_row {
    const char *name, *value;
};

struct info {
    VEC(struct info_row) rows;
    struct arena arena;
};

/* Of the profile as a whole; the latest run only tells the metric. Warnings are not among them. */
void info_build(const struct engine *engine, struct info *info);
void info_free(struct info *info);
