/* The table of query options, behind the command line, the `:` prompt and the manual alike. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "query/query.h"

/* What help and completions need to know of any option. */
struct option_info {
    const char *name;
    const char *argument; /* NULL for a switch */
    const char *help;
    const char *const *choices; /* ends with NULL; or NULL */
};

enum option_type {
    OPTION_SWITCH,   /* bool */
    OPTION_EITHER,   /* bool, by the names of its two choices */
    OPTION_CHOICE,   /* an enum, by the names of its values */
    OPTION_NUMBER,   /* int, from 1 to 1000; 0 when not given */
    OPTION_TEXT,     /* const char * */
    OPTION_PATTERN,  /* the same, checked */
    OPTION_TEXTS,    /* struct words; repeats */
    OPTION_PATTERNS, /* the same, checked */
    OPTION_RANGE,    /* struct time_range */
};

struct query_option {
    struct option_info info;
    enum option_type type;
    size_t field; /* its offset in struct query */
};

/* Ends with a row whose name is NULL. */
extern const struct query_option query_options[];
/* Indexed by their enums. */
extern const char *const view_names[], *const grouping_names[], *const sort_names[];

const struct query_option *query_option_named(struct span name);
/* Applies an option. A NULL `value` turns a switch on, and takes any other option back. */
bool query_set(struct query *query, const struct query_option *option, const char *value,
               struct arena *arena, struct error *err);
/* Appends " --option value", quoted for a shell, for all that differs from the default. */
void query_print(struct buf *out, const struct query *query);
bool query_equal(const struct query *a, const struct query *b);

/* The index of `value` among the option's choices, or -1 with the error set. */
int option_choose(const struct option_info *info, const char *value, struct error *err);
/* As --range takes it: "1.5:2", "120ms:". */
void time_range_print(struct buf *out, struct time_range range);
