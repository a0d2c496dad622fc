/* A speedscope file as it is read. The frames may come last, so stacks hold their indexes. */
#pragma once

#include "formats/json/common.h"

struct speedscope_frame {
    uint32_t name, file; /* in `strings` */
    uint32_t line, column;
};

/* A sample, or the span between two events. */
struct speedscope_row {
    uint32_t stack;
    struct decimal start, weight;
};

struct speedscope_profile {
    uint32_t name, unit; /* in `strings` */
    bool is_sampled, is_unweighted;
    size_t first_row, end_row;
};

struct speedscope {
    struct load *ld;
    struct json *json;
    bool has_profiles;
    bool is_too_deep;
    struct strtab strings;
    uint32_t title, exporter;
    struct trie stacks; /* a key is an index in `frames`, not yet checked */
    VEC(struct speedscope_frame) frames;
    VEC(struct speedscope_row) rows;
    VEC(struct speedscope_profile) profiles;
};

/* Makes the model from a struct speedscope. */
bool speedscope_build(void *state);
