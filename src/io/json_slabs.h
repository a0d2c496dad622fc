/*
 * The JsonSlabs container: a JSON document some of whose values are stored apart, in slabs of JSON
 * or of binary numbers. Where such a value belongs, the text has {"$s": INDEX}.
 */
#pragma once

#include "io/input.h"

bool json_slabs_recognise(struct span head);
/*
 * The document as plain JSON, unpacked as it is read; a damaged container fails that input.
 * Borrows all three, and `file` is the whole container.
 */
struct input *json_slabs_open(const char *name, struct span file, const struct progress *progress);
