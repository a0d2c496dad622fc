/* Fitting a long name into a column so that what tells most about it survives. */
#pragma once

#include "query/query.h"
#include "view/canvas.h"

/*
 * Keeps the function's own name, then its type, then as many template arguments, scopes and
 * parameters as there is room for. An ellipsis stands for each stretch that is left out.
 */
void pen_name(struct pen *pen, const char *name);
/*
 * The same, and keeps what tells it from each of `others` that differs from it. Where that takes
 * too much room, all but the first of the names that look alike are numbered: "…sort<…>(…) (2)".
 * So different names that each have 12 cells or more never look the same. `others` may hold `name`,
 * and repeats. A name that fits costs only its measuring.
 */
void pen_name_among(struct pen *pen, const char *name, struct words others);
/* Appends the name as pen_name fits it in so many cells. */
void shorten_to(struct buf *out, const char *name, int width);
void shorten_for_sentence(struct buf *out, const char *name);
