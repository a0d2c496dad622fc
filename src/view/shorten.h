/* Fitting a long name into a column so that the function's own name survives. */
#pragma once

#include "query/query.h"
#include "view/canvas.h"

/*
 * Drops template arguments, then parameters, then leading scopes, and only then the end; or the
 * start, of a name that ends in an address.
 */
void pen_name(struct pen *pen, const char *name);
void pen_name_among(struct pen *pen, const char *name, struct words others);
