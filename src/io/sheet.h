/* Tables as spreadsheets save them: cells between commas, semicolons or tabs, in quotes or not. */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "base/error.h"
#include "base/vec.h"

struct sheet {
    struct span rest;
    char separator;
    uint64_t line, next_line; /* where the latest row starts, and the next */
    VEC(const char *) cells;  /* of that row, trimmed; none for a blank line */
    struct arena *arena;      /* which holds their texts */
};

/* The separator is that of most lines. Borrows the text and the arena. Free `cells` afterwards. */
struct sheet sheet_open(struct span text, struct arena *arena);
/* Takes a row from a `rest` that is not empty. False, with the reason, if it is malformed. */
bool sheet_row(struct sheet *sheet, struct error *err);
/* Appends a cell, given as text_escape leaves it, so that no spreadsheet takes it for a formula. */
void sheet_quote(struct buf *out, const char *escaped, char separator);
