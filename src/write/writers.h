/* Every report and export, and what the reports share. */
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/threads.h"
#include "write/write.h"

/* clang-format off */
#define REPORTS(X) \
    X(summary) X(flat) X(category) X(threads) X(tree) X(callers) X(callees) X(heatmap) \
    X(timeline) X(annotate) X(info) X(labels) X(why)

/* Each with the extensions that `w` knows it by, and whether it is binary. */
#define EXPORTS(X) \
    X(folded, ".folded .collapsed", false) \
    X(pprof, ".pprof .pb.gz .pb", true) \
    X(svg, ".svg", false) \
    X(dot, ".dot .gv", false)
/* clang-format on */

#define DECLARE_REPORT(name)                                                                       \
    bool report_##name(struct table *table, const struct query *query, const struct write_job *job);
#define DECLARE_EXPORT(name, extensions, is_binary) exporter export_##name;

REPORTS(DECLARE_REPORT)
EXPORTS(DECLARE_EXPORT)

/* The name and module of an item of the answer. */
void item_columns(struct table *table);
void item_cells(struct table *table, uint32_t item);
/* Its file, and the name that tells it from its namesakes. */
void source_columns(struct table *table);
void source_cells(struct table *table, uint32_t item);
/* The name alone: bare in data, and unique for people. NULL for NO_ID. */
const char *item_text(const struct table *table, uint32_t item);

/* Data has it even where no wait could have been seen. */
static inline int64_t running_of(const struct table *table, const struct thread_row *row)
{
    return form_is_human(table->form) ? thread_row_running(table->answer, row) : row->running;
}

/* Only for edges: a row's calls, what each has of these weights, and whether its total is exact. */
void edge_columns(struct table *table, const char *each);
void edge_cells(struct table *table, const struct entry *row, const int64_t weights[SIDE_COUNT]);

/* A column of weights; in a comparison, with the base's and the change beside it. */
enum measure { MEASURE_SELF, MEASURE_TOTAL, MEASURE_THROUGH };

void measure_columns(struct table *table, enum measure measure);
/* NULL weights are unknown. */
void measure_cells(struct table *table, const int64_t weights[SIDE_COUNT]);
