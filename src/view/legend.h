/* What the colours of a view mean. */
#pragma once

#include "view/view.h"

/* Writes over the right end of the pen's room, for the colours that were drawn in `body`. */
void legend_draw(struct view *view, struct area body, struct pen pen);
