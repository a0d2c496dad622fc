/* Files that are not read: what they are, and how to get one that is. */
#pragma once

#include "base/error.h"
#include "base/span.h"

/* Sets the error and returns true if the file is of a known kind that is not read. */
bool unsupported_refuse(struct span head, struct error *err);
/* Sets the error for a file that nothing recognises: what it looks like, and what to try. */
void unsupported_refuse_unknown(struct span head, struct error *err);
