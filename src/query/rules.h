/*
 * Ordered rules that say what is blocked, what category a sample has, which frames tidying removes,
 * which are the program's own, and what is overhead or a wait for what. Their syntax is in
 * profnavrc(5), and the defaults are in data/. A zeroed set is empty.
 */
#pragma once

#include "base/vec.h"
#include "io/directives.h"
#include "names/given.h"
#include "query/query.h"

enum rule_kind {
    /* Of samples: */
    RULE_RUNNING,
    RULE_BLOCKED,
    RULE_IDLE, /* blocked, but it is a CPU that has nothing to run, and no thread that waits */
    RULE_CATEGORY,
    /* Of frames: */
    RULE_STARTUP,
    RULE_SKIP,
    RULE_OVERHEAD, /* these two give the labels of their names */
    RULE_WAIT,
    RULE_OWN,
    RULE_LIBRARY,
};

enum code_kind { CODE_ANY, CODE_KERNEL, CODE_JIT, CODE_MAIN, CODE_BARE };

/*
 * All the conditions that it has must hold. Patterns are NULL when absent, and are selectors but
 * for `file` and `thread`.
 */
struct rule {
    enum rule_kind kind;
    /* Or a label's value. It may hold {module} or {own}, and then applies only where there is one.
     */
    const char *category;
    bool is_off;          /* what it fits does not have that value */
    struct words formats; /* empty for all */
    /* Of one frame, which for a sample is its leaf: */
    const char *name, *module, *file;
    enum code_kind code;
    bool takes_rest; /* of the chain: the callers of a start-up frame, the callees of a library's */
    /* Of a sample: */
    const char *any_frame, *thread;
    const char *unless; /* undoes `any_frame` if it matches nearer the leaf */
    const char *origin; /* FILE:LINE, or NULL for a default rule */
    bool is_beside;     /* it lay beside a capture, so it may come from anyone */
};

struct rules {
    VEC(struct rule) list;
    struct words formats; /* from the latest `for` */
    struct words files;   /* the configuration files that were read */
    struct given_names names;
    bool is_trusted; /* patterns go unchecked: compiling all the defaults would slow every start */
    struct arena arena;
};

/* Whether a directive that starts with this word is a rule, or `for`. */
bool rules_know(const char *keyword);
/* A directive_handler whose context is a struct rules. The words must outlive the rules. */
bool rules_add(void *context, const struct directive *line, struct error *err);
/* Appends the rules that are compiled in, which so yield to those before them. */
bool rules_add_defaults(struct rules *rules, struct error *err);
void rules_free(struct rules *rules);
