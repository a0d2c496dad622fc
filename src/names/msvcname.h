/*
 * MSVC's decorated names, spelled as other C++ is: ?mix@Mixer@@QEBAXH@Z is Mixer::mix(int) const.
 */
#pragma once

#include "base/buf.h"

/* Appends the plain name and returns true; or returns false, if any of it is not understood. */
bool msvc_demangle(struct buf *out, struct span name);
