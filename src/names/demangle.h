/* C++ and Rust symbols as they are written in source. No name can hang this, or crash it. */
#pragma once

#include "base/buf.h"

/* Appends the plain form and returns true; or returns false, and leaves `out` as it was. */
bool demangle(struct buf *out, struct span name);
