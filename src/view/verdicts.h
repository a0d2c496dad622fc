/* What the views share to tell the rows of a comparison from noise. */
#pragma once

#include "view/view.h"

extern const struct guide verdicts_guide[];

/* Whether its rows are judged. */
static inline bool view_judges(const struct view *view)
{
    return view->ops->judge && view->answer && answer_compares(view->answer);
}

/* Made when it is first needed. NULL unless the view judges. */
struct noise *view_noise(struct view *view);
/*
 * Adds one of `count` rows that buckets are divided among to the view's noise. Until the next
 * build, there can be one such division for each use.
 */
void view_add_row(struct view *view, const uint32_t *row_of_bucket, size_t count, uint32_t row,
                  enum bucket_use use);
/* The selection's verdict, in words. */
void verdicts_draw(struct view *view, struct pen pen);
