/* Reports and exports: the answer to a query, in a file. */
#pragma once

#include "analysis/opening.h"
#include "write/table.h"

struct write_job;

struct report {
    const char *name;
    /* Asks the query, and gives the table its columns and rows. Fails before the first column. */
    bool (*write)(struct table *table, const struct query *query, const struct write_job *job);
};

/* Write errors are found afterwards, on the stream. The engine is there for further questions. */
typedef bool exporter(struct engine *engine, const struct answer *answer, FILE *out,
                      struct error *err);

struct export
{
    const char *name;
    const char *extensions; /* that `w` knows it by, parted by spaces */
    bool is_binary;
    exporter *write;
};

#define ROWS_DEFAULT (-1)

struct write_job {
    const struct report *report; /* one of these two */
    const struct export *export;
    enum form form;
    int64_t top, chains; /* 0 for all, or ROWS_DEFAULT */
    struct command_line command;
    const char *path; /* NULL for standard output */
};

/* The names end with NULL, and are in the order of the tables. */
extern const struct report reports[];
extern const struct export exports[];
extern const char *const report_names[], *const export_names[], *const form_names[];

const struct report *report_named(const char *name);
/* Sets the export, or else the form of the report, from the path's extension. */
void write_choose_by_extension(struct write_job *job);
bool write_export(struct engine *engine, const struct query *query, const struct export *export,
                  FILE *out, struct error *err);
bool write_answer(struct engine *engine, const struct query *query, const struct write_job *job,
                  struct error *err);
