/* Beside a list: who calls the selection, what it calls, and where, in whom and when it is hot. */
#pragma once

#include "view/view.h"

/* Describes the view's target. What serves for the next one is kept in the view. */
void preview_draw(struct view *view, struct area area);
void preview_free(struct preview *preview);
