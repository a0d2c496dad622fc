/* What the two halves of noise share: noise_counts.c counts, and noise.c judges. */
#pragma once

#include "analysis/noise.h"

/* A bucket on one side. */
struct cell {
    uint32_t bucket, count;
    uint16_t run, uses;
};

/*
 * A row of counts has one for each run, the current side's first. After the last is one more, which
 * is not 0 if the row has weight that no running sample stands for. A table is such rows.
 */
struct noise {
    const struct module *modules; /* where rows are functions or parts of them; else NULL */
    const struct calltree *tree;
    const char *obstacle;
    bool by_runs, has_waits;
    uint32_t first_run[SIDE_COUNT + 1];
    size_t width;              /* of a row */
    uint32_t *row;             /* being added up */
    double weight[SIDE_COUNT]; /* of a sample, on average */
    double threshold;
    uint32_t *whole[2], *of_items[2]; /* for self, and for chains */

    struct cell *cells;   /* by node */
    uint32_t *first_cell; /* for each node, and the end */
    /* A table of the chain counts before every 2^shift cells, so that no long range is walked. */
    uint32_t *before;
    int shift;
};

static inline uint32_t run_count(const struct noise *n)
{
    return n->first_run[SIDE_COUNT];
}

/* Fills in all but the threshold. Returns the obstacle, if there is one. */
const char *noise_count(struct noise *n, const struct answer *answer);
