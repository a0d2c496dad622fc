/* What Calls is about: one function, module or category, found by the query's names. */
#pragma once

#include "analysis/entry.h"
#include "engine/engine.h"

struct subject {
    enum grouping by;   /* BY_MODULE, BY_CATEGORY, or for one item the grouping of the answer */
    bool is_group;      /* a module or category */
    bool is_of_samples; /* a category by thread or any frame, which no chain passes through */
    const char *name;
    struct entry entry; /* the id is an item of the names `by` */
    uint8_t *items;     /* which items of the answer are in it */
    bool shown_blocked; /* it is blocked, so the answer counts blocked samples after all */
};

/*
 * Finds the query's subject: by exact name, else the hottest match, else the hottest. Returns the
 * answer that shows it, to drop, or NULL.
 */
const struct answer *subject_ask(struct engine *engine, const struct query *query,
                                 struct subject *subject, struct error *err);
/* The subject that is this item of the answer, or this module or category. */
bool subject_of(const struct answer *answer, enum grouping by, uint32_t item,
                struct subject *subject, struct error *err);
/* The same where its weights are known, and so its names are made. */
void subject_of_entry(const struct answer *answer, enum grouping by, struct entry entry,
                      struct subject *subject);
/* Adds the total to a subject of which only the self is known. */
void subject_weigh_total(const struct answer *answer, struct subject *subject);
/* Whether a bucket's leaf is in the subject. */
bool subject_is_leaf(const struct answer *answer, const struct subject *subject, size_t bucket);

/* The same, but the first test settles nearly every bucket, from arrays that are read in order. */
static inline bool subject_has_leaf(const struct answer *answer, const struct subject *subject,
                                    size_t bucket)
{
    return (subject->items[answer->tree->item_of[bucket]] || subject->is_of_samples) &&
           subject_is_leaf(answer, subject, bucket);
}
void subject_free(struct subject *subject);
