/* Reports and exports: the answer to a query, in a file. */
#pragma once

#include "write/table.h"

struct write_job;

struct report {
    const char *name;
    /* Runs the query and gives the table its columns and rows. Fails before the first column. */
    bool (*write)(struct table *table, const struct query *query, const struct write_job *job);
};

struct export
{
    const char *name;
    const char *extensions; /* that `w` knows it by, parted by spaces */
    bool is_binary;
    /* Of the engine's latest run. Write errors are found afterwards, on the stream. */
    bool (*write)(struct engine * engine, FILE * out, struct error * err);
};

#define ROWS_DEFAULT (-1)

struct write_job {
    const struct report *report; /* one of these two */
    const struct export *export;
    enum form form;
    int64_t top, chains; /* 0 for all, or ROWS_DEFAULT */
    const char *path;    /* NULL for standard output */
};

/* The names end with NULL, and are in the order of the tables. */
extern const struct report reports[];
extern const struct export exports[];
extern const char *const report_names[], *const export_names[], *const form_names[];

const struct report *report_named(const char *name);
/* Sets the export, or else the form of the report, from the path's extension. */
void write_choose_by_extension(struct write_job *job);
bool write_answer(struct engine *engine, const struct query *query, const struct write_job *job,
                  struct error *err);
