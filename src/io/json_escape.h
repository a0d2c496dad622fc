/* The escapes of JSON strings. */
#pragma once

#include "base/buf.h"

/* Sets `out` to what the inside of a string means. A backslash that escapes nothing stays. */
void json_unescape(struct buf *out, struct span rest);
