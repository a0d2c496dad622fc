/* A list of weighed names, each with a box to tick, that is searched as you type. */
#pragma once

#include "tui/explorer.h"

struct pick {
    const char *name, *note;
    const char *value; /* for the caller, as is the id */
    uint32_t id;
    uint32_t group;            /* of the rows that are alternatives */
    int64_t weight, running;   /* unless it is a switch */
    bool is_switch;            /* it is no alternative: Enter turns it on or off, and no other */
    bool is_minor;             /* it is listed only if it is ticked, or a search finds it */
    bool is_ticked, was_given; /* the latter when the picker opened */
    bool was_ticked;           /* before `letters` */
};

struct picker;
typedef void picker_applier(struct explorer *x, const struct picker *picker);

struct picker {
    struct overlay overlay;
    const struct answer *answer;
    const char *title;
    picker_applier *apply;
    VEC(struct pick) rows;
    bool picks_one;  /* unless a box was ticked, Enter takes the row under the cursor alone */
    bool has_ticked; /* the user has */
    char letters[8]; /* the latest keys, while they may yet turn out to start a name */
    bool had_ticked;
    struct arena arena;
    id_vec shown;
    size_t cursor, top;     /* among those */
    int first_line, height; /* as last drawn */
};

/* Takes the answer. The caller adds the rows. */
struct picker *picker_new(const struct answer *answer, const char *title, picker_applier *apply);
/* Covers the view with it; or, if it has no rows, frees it and returns false. */
bool picker_open(struct explorer *x, struct picker *picker);
