/*
 * What a profile says of itself. A finding is a sentence with numbers, and the query that shows
 * them. Each kind is one file here, and one row of the table in findings.c.
 */
#pragma once

#include "base/human.h"
#include "engine/engine.h"

struct finding {
    const char *kind;
    const char *text;     /* the sentence */
    const char *brief;    /* the same, for one line beside the weight */
    const char *evidence; /* what it is told from */
    bool is_recorded;     /* else it is inferred */
    bool is_doubt;        /* about the capture, and not the program */

    /* The function to look at, or NULL; and its thread, or NO_NUMBER. */
    const struct item *item;
    struct words callers; /* innermost first */
    int64_t tid;
    const struct item *waits_in; /* or NULL */

    struct decimal weight; /* its digits are NO_NUMBER if there is none */
    const char *unit;
    double share;        /* of what the sentence says, from 0 to 1 */
    double stake;        /* its rank: mostly its weight, as a multiple of the running time */
    int64_t occurrences; /* or NO_NUMBER */
    double growth;       /* of a change: in points, or for the whole in percent */

    struct query query;
    struct finding *parts; /* single occurrences, the largest first */
    size_t part_count;
};

/* Kinds that could not be judged, for one reason. */
struct unjudged {
    const char *kinds, *reason, *remedy;
};

/* They last as long as the engine. */
struct findings {
    VEC(struct finding) list; /* the leading one first */
    VEC(struct unjudged) unjudged;
    double whole_growth; /* in a comparison: the percent by which it grew beyond noise, or 0 */
    struct arena arena;
};

/* Appends a name in a form that suits a sentence. */
typedef void name_shortener(struct buf *out, const char *name);

/* Replaces the findings with those of the kind named, or of all for NULL, that the query keeps. */
bool findings_find(struct engine *engine, const struct query *query, const char *kind,
                   name_shortener *shorten, struct findings *findings, struct error *err);
void findings_free(struct findings *findings);

/* What to say where there is none. */
#define NOTHING_FOUND "Nothing stands out among what can be judged."

static inline const char *finding_certainty(const struct finding *finding)
{
    return finding->is_recorded ? "Recorded" : "Inferred";
}

/* Its weight, or else its share, for people. */
struct human finding_figure(const struct finding *finding);
