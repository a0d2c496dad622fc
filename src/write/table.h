/*
 * Writes a report's rows as text, Markdown, TSV, CSV or JSON, as they come. A report declares its
 * columns, and then gives each row's cells in that order.
 */
#pragma once

#include <stdio.h>

#include "engine/engine.h"

enum form { FORM_TEXT, FORM_TSV, FORM_CSV, FORM_JSON, FORM_MARKDOWN };

/* Markdown has the content of the text form, and what is said of that below holds for both. */
static inline bool form_is_human(enum form form)
{
    return form == FORM_TEXT || form == FORM_MARKDOWN;
}

struct column {
    const char *field; /* its name in TSV, CSV and JSON; NULL for a column of the text form only */
    const char *heading; /* in the text form; NULL leaves it out there */
    enum column_type {
        COLUMN_NUMBER, /* table_number, table_time, table_flag */
        COLUMN_WEIGHT, /* table_weight: a share and an amount */
        COLUMN_SHARE,  /* table_weight: the share alone */
        COLUMN_EXTRA,  /* table_extra_cells */
        COLUMN_CHANGE, /* table_change */
        COLUMN_TEXT,   /* table_text; in the text form these follow the numbers */
        COLUMN_NAME,   /* table_text; and this comes last, whole */
    } type;
    int width; /* in the text form; 0 for what is usual of its type */
};

enum { TABLE_MOST_COLUMNS = 20 + MOST_COLUMNS };

/* The indexes of the columns that have headings, in the order of the text form. */
struct shown_columns {
    size_t at[TABLE_MOST_COLUMNS], len;
};

struct table {
    FILE *out;
    enum form form;
    struct engine *engine;
    const struct answer
        *answer; /* that the rows are of. The report sets it, and the table drops it */
    const char *view;
    size_t limit; /* of rows */
    struct error *err;

    struct column columns[TABLE_MOST_COLUMNS];
    struct buf cells[TABLE_MOST_COLUMNS], line;
    size_t column_count, next_cell, rows, left_out;
    int indent;         /* of the next row's name in the text form */
    bool in_pipe_table; /* Markdown: headings are written, and no note since */
    bool has_sentences; /* in place of names */
    bool cancelled;
    struct arena arena;
};

/* Sets `answer`. */
bool table_ask(struct table *table, const struct query *query);
struct column *table_column(struct table *table, const char *field, const char *heading,
                            enum column_type type);
/* Those of --column, which JSON has as one object. They come last. */
void table_extra_columns(struct table *table);
/* Writes what precedes the rows. */
void table_begin(struct table *table);
/* These two write in the text form only. */
void table_note(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);
void table_headings(struct table *table);

/* Whether to give another row: false once the limit is reached, or the work is cancelled. */
bool table_wants_row(struct table *table);
/* NULL, "" and NO_NUMBER are unknown. The last cell ends the row. */
void table_text(struct table *table, const char *text);
void table_number(struct table *table, int64_t number);
void table_flag(struct table *table, bool flag, bool is_known);
void table_time(struct table *table, int64_t nanoseconds); /* as seconds */
void table_weight(struct table *table, int64_t weight, int64_t whole);
void table_figure(struct table *table, struct decimal value, const char *for_people);
void table_change(struct table *table, int64_t change);
void table_extra_cells(struct table *table, const int64_t *sums);

/* Writes what follows the rows, if they were begun, and frees the table. False if cancelled. */
bool table_end(struct table *table);
