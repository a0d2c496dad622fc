/*
 * The part of parsing that depends on nothing but the bytes: finding fields, reading numbers and
 * hashing texts. A reader describes that as a scanner, which makes a *note* of each record. Any
 * thread can then scan a piece of the file ahead of the reader, who takes the notes in order.
 *
 * A scanner may guess where records start. A note counts only if the reader arrives at its very
 * first byte, and where there is none the reader scans for itself. So results cannot depend on how
 * a file was cut into pieces.
 */
#pragma once

#include "base/span.h"
#include "base/vec.h"

/* The first member of every note. */
struct note {
    struct span bytes; /* that it stands for */
    uint32_t lines;    /* that end in them */
    uint32_t words;    /* its own size */
};

/* Notes of any sizes, one after another. A zeroed list is empty. */
struct notes {
    VEC(uint64_t) words;
    size_t last; /* where the latest begins */
};

struct scanner {
    /* Adds one note for a line without its end and trailing blanks. Or NULL, if it has `piece`. */
    void (*line)(struct span line, struct notes *notes);
    /* Adds notes in order, and sets their `bytes` and `lines`. INPUT_PADDING zeros follow. */
    void (*piece)(struct span piece, const void *context, struct notes *notes);
};

/* Makes the latest note longer by a multiple of 8 bytes, and returns it: it may have moved. */
static inline void *notes_extend(struct notes *notes, size_t size)
{
    vec_reserve(&notes->words, notes->words.len + size / sizeof(uint64_t));
    notes->words.len += size / sizeof(uint64_t);

    struct note *note = (struct note *)(notes->words.at + notes->last);
    note->words = (uint32_t)(notes->words.len - notes->last);
    return note;
}

/* A new note, zeroed. */
static inline void *notes_add(struct notes *notes, size_t size)
{
    notes->last = notes->words.len;

    struct note *note = memset(notes_extend(notes, size), 0, size);
    note->words = (uint32_t)(size / sizeof(uint64_t));
    return note;
}

static inline const struct note *note_after(const struct note *note)
{
    return (const struct note *)((const uint64_t *)note + note->words);
}
