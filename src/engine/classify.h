/* Applies the rules to a profile. Nothing here depends on the query, so each is done once. */
#pragma once

#include "engine/frame_names.h"
#include "query/rules.h"

struct catalog;

enum tidy_flag {
    TIDY_STARTUP = 1 << 0, /* goes when only such frames are rootward of it */
    TIDY_SKIP = 1 << 1,    /* goes wherever it is */
    TIDY_CALLERS = 1 << 2, /* goes, and takes its callers along */
};

enum ownership { OWNED, OF_LIBRARY, OF_LIBRARY_WITH_CALLEES };

struct classes {
    uint8_t *frame_tidy;  /* tidy_flags */
    uint8_t *all_startup; /* for each stack: it has nothing but start-up frames */
    uint32_t *frame_rule; /* the rule that gave each frame its category */
    /* From rules that look beyond the leaf; NULL when there are none. For each bucket: */
    uint32_t *bucket_rule, *bucket_category;
    uint8_t *ownership; /* for each frame */
    uint8_t *state;     /* for each bucket: RULE_RUNNING, RULE_BLOCKED or RULE_IDLE */
    /* Rules from beside a capture have only so much processor time between them. */
    int64_t spent_ms;
    int64_t deadline; /* while one is being applied; else 0 */
};

bool classify_tidying(struct catalog *catalog, struct error *err);
bool classify_ownership(struct catalog *catalog, struct error *err);
/* The names BY_CATEGORY. NULL on failure. */
struct frame_names *classify_categories(struct catalog *catalog, struct error *err);
bool classify_blocked(struct catalog *catalog, struct error *err);
/*
 * For each frame, the first rule of this kind that it meets and that no earlier one turns off; or
 * NO_ID. An array to free, or NULL on failure.
 */
uint32_t *classify_frames(struct catalog *catalog, enum rule_kind kind, struct error *err);
/* The module that a rule names a category after; NO_MODULE for any other category. */
uint32_t classify_category_module(const struct catalog *catalog, uint32_t category);
/* Whether a configured rule looks beyond the leaf, and so cannot be put to a bare one. */
bool classify_needs_chains(const struct catalog *catalog);
void classes_free(struct classes *classes);

/*
 * For each bucket, the innermost mark on its chain that is not 0, as an array to free. Unless
 * `raw`, frames that tidying removes do not count.
 */
uint8_t *classify_chains(const struct catalog *catalog, const uint8_t *frame_marks, bool raw);
