/*
 * One function line by line: its source, its instructions, or failing both its hot addresses.
 * Every bit of the function's self weight is on exactly one row that is no subtotal, whatever the
 * listing. A row's total is the weight of the chains that pass through it, each once.
 */
#pragma once

#include "analysis/subject.h"
#include "symbols/binary/disassemble.h"

enum row_kind {
    ROW_HEADING, /* a source file, or a piece of code */
    ROW_GAP,     /* something is left out here */
    ROW_SOURCE,
    ROW_CODE,
    ROW_ADDRESS, /* weight for which there is nothing to show */
    ROW_CALLEE,  /* a part of the total of the row above */
};

enum { BOTH_SIDES = 1 << SIDE_CURRENT | 1 << SIDE_BASE };

/* No text is escaped. Names are apart from the rest, so that a screen can shorten them. */
struct listing_row {
    enum row_kind kind;
    const char *text;
    const char *name;   /* that follows the text; of an instruction, what its operand is. Or NULL */
    const char *suffix; /* of that name, such as ".cold+0x10" or "@got"; "" if none */
    const char *file;   /* or NULL */
    uint32_t line;      /* or 0 */
    uint64_t address;   /* as linked; in generated code from its start; or NO_OFFSET */
    int64_t self[SIDE_COUNT], total[SIDE_COUNT];
    uint32_t callee;  /* the item with the most of its total, or NO_ID */
    bool is_subtotal; /* a source line that stands for the instructions below it */
    int absent;       /* as a bit: the side of a comparison that is not known to have this row */

    /* Of an instruction: */
    enum flow flow;
    uint32_t jump; /* the row that it jumps to, which may be a gap; or NO_ID */
    struct routine_id {
        const char *symbol;
        uint32_t item;        /* that the profile has at its address; or 0 */
        bool is_here;         /* it is code of this binary, so a namesake elsewhere is another */
    } target, inlined;        /* where it leads; the innermost function that it is of */
    const char *inlined_name; /* or NULL */
    bool shows_place;         /* it begins a line whose source cannot be read */
    uint64_t operand;         /* the address that it gives relative to itself, or 0 */
    uint64_t shape;           /* a hash of all but its addresses */
};

/* Where a frame of the function is listed. */
struct frame_row {
    uint32_t frame, row, hit;
};

/* The stacks from `first` up to `end` are in the total of a row. */
struct reach {
    uint32_t row, first, end;
};

struct annotation {
    bool is_paired_by_guess; /* the lines of the two sides */
    const char *name, *module;
    int64_t self[SIDE_COUNT], total[SIDE_COUNT];
    VEC(struct listing_row) rows;
    VEC(const char *) notes; /* what cannot be shown, and why */
    VEC(struct frame_row) frame_rows;
    VEC(struct reach) reaches; /* only in a comparison */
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
/* Only self, by source lines, else by the addresses that weigh `least`: no code is read. */
void annotate_briefly(struct annotator *annotator, uint32_t item, int64_t least,
                      struct annotation *out);
void annotation_free(struct annotation *annotation);

struct source_line {
    const char *file; /* or NULL */
    uint32_t line;    /* or 0 */
};

/* Where an item of any grouping is hottest, or else defined. */
struct source_line annotate_hottest_line(const struct answer *answer, uint32_t item);

/* Without chains, a total holds only what is inlined, and comes from the samples for self. */
static inline enum bucket_use annotate_total_use(const struct answer *answer)
{
    return answer->selection->has_chains ? FOR_CHAIN : FOR_SELF;
}

static inline bool weighs(const int64_t weights[SIDE_COUNT])
{
    return weights[SIDE_CURRENT] || weights[SIDE_BASE];
}

static inline bool listing_row_is_hot(const struct listing_row *row)
{
    return weighs(row->self) || weighs(row->total);
}

static inline bool routine_is_known(const struct routine_id *routine)
{
    return routine->symbol || routine->is_here;
}

/* Appends all of its text: call    0x1130 <hidden>  ; inlined inner */
void listing_row_spell(struct buf *out, const struct listing_row *row);
/* The item that a row calls or inlines, or NO_ID. */
uint32_t annotation_callee(const struct answer *answer, const struct annotation *annotation,
                           size_t row);
