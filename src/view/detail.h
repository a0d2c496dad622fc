/* The pane below a view: the selection's full name, its counts, and who calls it. */
#pragma once

#include "analysis/outline.h"
#include "view/view.h"

/* Describes a function or module over the whole selection. */
void detail_draw(const struct answer *answer, const struct target *target, struct area pane);
/* Appends an item's module and file. */
void detail_place(struct buf *out, const struct answer *answer, uint32_t item);
/* As detail_draw, for a row of Flat, whose weights are known. */
void detail_entry(const struct answer *answer, const struct entry *entry, struct area pane);
/* The same for a category whose self is known. */
void detail_category(const struct answer *answer, const struct entry *entry, struct area pane);
/* Writes a name whole, over two lines if it must. Returns a pen for the counts, on the second. */
struct pen detail_name(struct area pane, const char *name, const char *where);
/* "self 554 (5.6% of all)"; in a comparison "self 554 > 1,036 (+482)". */
void detail_weight(const struct answer *answer, struct pen *pen, const char *label,
                   const int64_t weights[SIDE_COUNT]);
/* A chain from this node outwards, as far as it fits. Returns the first node that did not. */
uint32_t detail_chain(const struct answer *answer, struct pen *pen, uint32_t node, bool continues);
/* What a placeholder stands for. */
void detail_placeholder(const struct answer *answer, uint32_t item, struct area pane);
/* Self and total. */
void detail_counts(const struct answer *answer, struct pen *pen, const struct subject *subject);
/* Describes one path of an outline. */
void detail_branch(const struct outline *outline, uint32_t branch, struct area pane);
