/*
 * The keys of a tracer's entry that are no stacks. They wait here until the entry proves to be a
 * sample. The files seldom name them, so their labels are "key", "key2" and so on.
 */
#pragma once

#include "model/builder.h"

/* A zeroed one is empty. */
struct entry_keys {
    struct buf text;   /* all of them, with a blank between two */
    struct buf labels; /* a line for each name, and one for its value */
    size_t count;
};

/* `name` may be empty. */
void entry_keys_add(struct entry_keys *keys, struct span name, struct span value);
/* Their label set. */
uint32_t entry_keys_labels(const struct entry_keys *keys, struct builder *b);
void entry_keys_clear(struct entry_keys *keys);
void entry_keys_free(struct entry_keys *keys);
