/* Build ids, which are kept as text in lower-case hex. perf pads one to 20 bytes with zeros. */
#pragma once

#include "base/buf.h"

/* Whether the text is a build id at all. Some producers fill the field with other things. */
bool build_id_is_known(const char *hex);
/* Without its final zeros, whether or not they are padding. */
struct span build_id_unpadded(const char *hex);
/* Without what must be padding, as linkers make ids of 8, 16 and 20 bytes. */
struct span build_id_as_linked(const char *hex);
/* Ignores padding. */
bool build_id_equal(const char *a, const char *b);
void build_id_print(struct buf *out, const void *bytes, size_t size);
