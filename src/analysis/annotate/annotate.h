/*
 * One function line by line: its source, its instructions, or failing both its hot addresses.
 * Every bit of the function's self weight is on exactly one row, whatever the listing, so where
 * source and code are interleaved the weight is on the instructions.
 */
#pragma once

#include "analysis/subject.h"

enum row_kind {
    ROW_HEADING, /* a source file, or a piece of code */
    ROW_GAP,     /* something is left out here */
    ROW_SOURCE,
    ROW_CODE,
    ROW_ADDRESS, /* weight for which there is nothing to show */
};

struct listing_row {
    enum row_kind kind;
    const char *text;         /* not escaped */
    size_t name_at, name_len; /* a function's name in the text, which a screen may shorten */
    const char *file;         /* or NULL */
    uint32_t line;            /* or 0 */
    uint64_t address;         /* as linked; in generated code from its start; or NO_OFFSET */
    int64_t self[SIDE_COUNT];
    const char *callee; /* the symbol that a direct call goes to, or NULL */
    bool is_inlined;    /* the instruction's weight counts for a function inlined into this one */
};

/* Where a frame of the function is listed. */
struct frame_row {
    uint32_t frame, row;
};

struct annotation {
    const char *name, *module;
    int64_t self[SIDE_COUNT];
    VEC(struct listing_row) rows;
    VEC(const char *) notes; /* what cannot be shown, and why */
    VEC(struct frame_row) frame_rows;
    struct arena arena;
};

/* Annotates functions of the answer, keeping the files that it opens. */
struct annotator;

/*
 * Runs the query by function, and finds its subject. An address or line stands for its function;
 * a file or package is a group, like a module.
 */
const struct answer *annotate_ask(struct engine *engine, const struct query *query,
                                  struct subject *subject, struct error *err);
/* The answer must be by function. */
struct annotator *annotator_new(const struct answer *answer);
void annotator_free(struct annotator *annotator);
/* Replaces the annotation with that of an item. False if cancelled. */
bool annotate(struct annotator *annotator, uint32_t item, struct annotation *out,
              struct error *err);
/* The same by source lines, else by the addresses that weigh `least`: no code is read. */
void annotate_briefly(struct annotator *annotator, uint32_t item, int64_t least,
                      struct annotation *out);
void annotation_free(struct annotation *annotation);

static inline bool listing_row_is_hot(const struct listing_row *row)
{
    return row->self[SIDE_CURRENT] || row->self[SIDE_BASE];
}

/* The item that a row calls: the target of its instruction, else the hottest seen. Or NO_ID. */
uint32_t annotation_callee(const struct answer *answer, const struct annotation *annotation,
                           size_t row);
