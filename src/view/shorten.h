/* Fitting a long name into a column so that the function's own name survives. */
#pragma once

#include "view/canvas.h"

/* Drops template arguments, then parameters, then leading scopes, and only then the end. */
void pen_name(struct pen *pen, const char *name);
