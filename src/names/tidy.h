/* Function names as their authors wrote them, rather than as a compiler or runtime spells them. */
#pragma once

#include "base/buf.h"

/* Appends the tidy form of a name, and returns true; or returns false if it is tidy as it is. */
bool tidy_name(struct buf *out, const char *name);
/*
 * Appends the package of a function, given its tidy name, source file and module (which may be
 * ""). Dots and slashes part the levels of a nested package.
 */
void tidy_package(struct buf *out, const char *name, const char *file, const char *module);
