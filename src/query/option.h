/*
 * An option is a row of a table: its name, its help, and a typed field of the struct that owns it.
 * The command line, the configuration, the `:` prompt, `Y`, the manual and the completions all
 * work from the rows.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "query/query.h"

enum option_type {
    OPTION_SWITCH,   /* bool */
    OPTION_EITHER,   /* bool, by the names of its two choices */
    OPTION_CHOICE,   /* an enum, by the names of its values */
    OPTION_NUMBER,   /* int, from 1 to 1000; 0 when not given */
    OPTION_LIMIT,    /* int64_t, 0 or more */
    OPTION_PATH,     /* const char * */
    OPTION_TEXT,     /* the same; an empty one is NULL, as is the first of any choices */
    OPTION_PATTERN,  /* the same, checked */
    OPTION_TEXTS,    /* struct words; repeats */
    OPTION_NAMES,    /* the same, each once; an empty one takes back those before it */
    OPTION_PATTERNS, /* the same, checked */
    OPTION_RANGE,    /* struct time_range */
    OPTION_DURATION, /* int64_t nanoseconds; 0 when not given */
    OPTION_CUSTOM,   /* no field: `apply` does it */
};

/*
 * The first stage of an answer that reads an option. That one and those after it are made anew when
 * the option changes. For weights and thread groups, say STAGE_SELECTION.
 */
enum stage_flag {
    STAGE_TREE = 1 << 0,
    STAGE_CHAIN_FILTER = 1 << 1,
    STAGE_BLOCKED = 1 << 2,
    STAGE_BLOCKED_LEAVES = 1 << 3,
    STAGE_SELECTION = 1 << 4,
    STAGE_ALL = (1 << 5) - 1,
};

/* What Tab offers at the prompt, for an option that has no choices. */
enum offer {
    OFFER_NOTHING,
    OFFER_FUNCTIONS,
    OFFER_MODULES,
    OFFER_CATEGORIES,
    OFFER_THREADS,
    OFFER_METRICS,
    OFFER_KEYS,
    OFFER_LABELS,
};

struct option_row {
    const char *name;     /* NULL ends a table */
    const char *argument; /* NULL for a switch */
    const char *help;
    const char *const *choices; /* ends with NULL */
    bool (*apply)(void *owner, const char *value, struct error *err);
    size_t field;
    enum option_type type;
    char letter;

    /* Of the program: */
    bool reopens;    /* it belongs in the command line that opens the same screen */
    bool is_per_run; /* it cannot be a default */
    bool records;    /* it says what to record, or how */

    /* Of the question: */
    const char *phrase; /* for the line of filters, in front of its values */
    int place;          /* in that line; equals come in the table's order */
    unsigned affects;   /* stages */
    enum offer offers;
    bool filters;       /* it takes samples away, or changes what they count for */
    bool is_cleared;    /* along with the filters */
    bool names_subject; /* of Calls and Annotate */
    bool needs_base;    /* it means nothing outside a comparison */
};

/* For a table that defines OPTION_OWNER. A field of another type does not compile. */
#define OPTION_FIELD(kind, c_type, member)                                                         \
    .type = OPTION_##kind, .field = _Generic(((OPTION_OWNER *)0)->member, c_type                   \
                                             : offsetof(OPTION_OWNER, member))
#define AS_SWITCH(member) OPTION_FIELD(SWITCH, bool, member)
#define AS_EITHER(member, names) OPTION_FIELD(EITHER, bool, member), .choices = names
#define AS_CHOICE(member, names) OPTION_FIELD(CHOICE, unsigned, member), .choices = names
#define AS_NUMBER(member) OPTION_FIELD(NUMBER, int, member)
#define AS_LIMIT(member) OPTION_FIELD(LIMIT, int64_t, member)
#define AS_PATH(member) OPTION_FIELD(PATH, const char *, member)
#define AS_TEXT(member) OPTION_FIELD(TEXT, const char *, member)
#define AS_PATTERN(member) OPTION_FIELD(PATTERN, const char *, member)
#define AS_TEXTS(member) OPTION_FIELD(TEXTS, struct words, member)
#define AS_NAMES(member) OPTION_FIELD(NAMES, struct words, member)
#define AS_PATTERNS(member) OPTION_FIELD(PATTERNS, struct words, member)
#define AS_RANGE(member) OPTION_FIELD(RANGE, struct time_range, member)
#define AS_DURATION(member) OPTION_FIELD(DURATION, int64_t, member)
#define AS_CALL(function) .type = OPTION_CUSTOM, .apply = function

/* Or NULL. */
const struct option_row *option_named(const struct option_row *table, struct span name);
/* A NULL `value` turns a switch on, and takes any other option back. Copies into the arena. */
bool option_set(const struct option_row *option, void *owner, const char *value,
                struct arena *arena, struct error *err);
void option_clear(const struct option_row *option, void *owner);

/* Its values as they would be given: none at its default, and "" for a switch that is on. */
struct words option_values(const struct option_row *option, const void *owner, struct arena *arena);
