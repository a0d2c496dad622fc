/* --column: other metrics, and ratios of two, weighed over the current side of one selection. */
#pragma once

#include "engine/selection.h"

enum { MOST_MEASURES = 2 * MOST_COLUMNS + 1 };

struct extra {
    const char *name; /* as it was asked for */
    int over, under;  /* measures; the second is -1 unless it is a ratio */
};

/* Whoever holds a sum for each measure holds them in this order. */
struct extras {
    const struct selection *selection;
    struct extra columns[MOST_COLUMNS];
    const struct weights *weights[MOST_MEASURES];
    struct selection_side measures[MOST_MEASURES]; /* the current side, with other weights */
    int column_count, measure_count;
    int calls;        /* the measure that counts them, which a selection with edges has unasked */
    int64_t *of_item; /* the self weights of each item, side by side */
    uint8_t *live;    /* as the selection's, and for chains that have only these weights too */
    struct arena arena;
};

/* By its name, or by that without its settings. NULL, with an error that lists them, if none is. */
const struct metric *metric_named(const struct profile *profile, struct span name,
                                  struct error *err);
/* "page-faults" of "page-faults/period=1/", if that tells it from the others; else its name. */
struct span metric_brief_name(const struct profile *profile, const struct metric *metric);

typedef const struct weights *weigher(void *context, const struct metric *metric,
                                      struct time_range range);

/* Counted. NULL on failure. */
const struct extras *extras_build(const struct profile *profile, const struct query *query,
                                  const struct selection *selection, weigher *weigh, void *context,
                                  struct error *err);
/* False for calls, unless each row has whole functions. */
bool extras_tell(const struct extras *extras, int column);
/* A ratio, in the metrics' own units unless both are times. False if it has no value. */
bool extras_ratio(const struct extras *extras, int column, const int64_t *sums, double *ratio);
