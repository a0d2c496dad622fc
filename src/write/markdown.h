/* Draws a table's notes and rows as GitHub-flavoured Markdown, into its `line`. */
#pragma once

#include "write/table.h"

/* Ends the pipe table that is open, and adds a paragraph unless the escaped text is blank. */
void markdown_note(struct table *table, struct span text);
/* Opens a pipe table of these columns. */
void markdown_headings(struct table *table, const struct shown_columns *shown);
/* Opens one first if none is open, since Markdown has no table without headings. */
void markdown_row(struct table *table, const struct shown_columns *shown);
