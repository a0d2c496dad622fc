/*
 * The explorer: a query, the view that shows it, and the history of both. It takes keys and draws
 * on a canvas, and reaches the world only through its host, so it runs without a terminal too.
 *
 * Commands make a new query and hand it to explorer_ask. If that fails, the last good query comes
 * back with a message.
 */
#pragma once

#include "tui/actions.h"
#include "tui/origin.h"
#include "tui/overlay.h"
#include "tui/prompt.h"
#include "view/view.h"

struct host {
    void *context;
    struct progress progress;
    /* Shows progress meanwhile. NULL, with `err` set, on failure. */
    struct profile *(*load)(void *context, const struct origin *origin, struct error *err);
    void (*copy)(void *context, const char *text);
    void (*set_mouse)(void *context, bool on);
    void (*repaint)(void *context);
    /* Lends the terminal to a command, whose words end with NULL. */
    bool (*edit)(void *context, const char *const *words, struct error *err);
};

struct explorer_setup {
    struct query query;
    struct words
        given; /* the names of the options that the user chose; others may be chosen for them */
    const struct origin *origin;
    const struct keymap *keymap;
};

/* A screen to come back to. */
struct step {
    struct query query;
    struct place place;
    struct target anchor;
    bool moved;      /* leaving it changed the view or subject too */
    bool took_label; /* drilling in from it made a label a filter */
};

typedef VEC(struct step) step_vec;

struct explorer {
    struct explorer_setup setup;
    struct host host;
    const struct origin *origin;
    struct profile *profile;
    struct engine *engine;
    struct view *views[VIEW_COUNT];

    struct query query;
    struct query good;           /* the latest that was shown */
    const struct answer *answer; /* that its view showed */
    bool is_stale;               /* the view was interrupted before it showed `query` */
    /* Work that another key interrupts is taken up again later; work that Esc cancels is not. */
    bool may_interrupt, was_interrupted;
    struct progress progress; /* the host's, as the engine sees it */
    bool is_stopped;          /* it has said so, and the rest of this key's work fails too */
    struct target anchor;     /* what the user picked last, which every view tries to select */
    /* Where the cursor was on the good screen, before a command moved it for the next: */
    struct place good_place;
    struct target good_anchor;
    step_vec undo, redo;
    step_vec trail; /* the screens that were drilled in from, for going back */

    struct prompt prompt;
    struct step before_search;
    const char *pending_path;       /* that `w` is asking about */
    struct given_name pending_name; /* and `A`; with the name that was given before, or "" */
    const char *pending_was;
    struct overlay *overlay;
    struct buf message;
    struct buf lead; /* the leading finding, until the first key */
    bool message_is_error, mouse_off, preview_off, quitting, has_foreseen;
    /* Of a profile that grows: */
    bool is_paused;
    bool is_outgrown;  /* the query has no answer in the latest snapshot */
    bool is_cut_off;   /* reading has failed */
    int percent_read;  /* of a file that is still being read, whatever the profile has of it */
    struct words told; /* warnings */
    /* As last drawn: */
    const struct canvas *canvas;
    uint64_t picture;     /* a hash of all but the last line */
    uint32_t awaited_key; /* whose effect the next picture should show, or KEYCODE_NONE */
    struct arena arena;   /* the strings of all queries and anchors */
};

/* Takes the profile, even if the query fails. The latest canvas must last until the next key. */
struct explorer *explorer_new(const struct explorer_setup *setup, const struct host *host,
                              struct profile *profile, struct error *err);
void explorer_free(struct explorer *x);
void explorer_key(struct explorer *x, struct key key);
/* Whether a query that is still running should give way to this key. */
bool explorer_yields_to(const struct explorer *x, struct key key);
/* Finishes an interrupted query. Call it before drawing. */
void explorer_settle(struct explorer *x);
/* Looks for the leading finding, unless the user chose the opening view. True if there is one. */
bool explorer_find_lead(struct explorer *x);
/* Before it sleeps: has the pool prepare for the key that would otherwise take longest. */
void explorer_foresee(struct explorer *x);
void explorer_draw(struct explorer *x, struct canvas *canvas);

/* Whether nothing on the screen depends on the profile's staying as it is. */
bool explorer_may_grow(const struct explorer *x);
/* Takes a later snapshot, or the whole. False if it is left with the caller, to offer again. */
bool explorer_grow(struct explorer *x, struct profile *profile);

/* ---- For commands ---- */

static inline struct view *explorer_view(const struct explorer *x)
{
    return x->views[x->query.view];
}

/* Shows a query. False, with a message and the last good screen, if it cannot be answered. */
bool explorer_show(struct explorer *x, struct query query);
/* The same, as a step that undo takes back. */
bool explorer_ask(struct explorer *x, struct query query);
/* The present screen; and the return to one. */
struct step explorer_step(const struct explorer *x);
bool explorer_return(struct explorer *x, const struct step *step);
/* Makes a screen that has been left the next one for undo. */
void explorer_remember(struct explorer *x, struct step left);
/* Takes another origin, and its profile, which may be the same. Neither if the query fails. */
bool explorer_adopt(struct explorer *x, const struct origin *origin, struct profile *profile,
                    struct error *err);

/* Gives a comparison that has just been loaded the settings that suit it. */
void explorer_open_comparison(struct explorer *x);

/* Appends "live", "37% read" and the like; nothing for a profile that is whole. */
void explorer_describe_growth(const struct explorer *x, struct buf *out);
/* Adds the first warning that has not been told yet to the message. */
void explorer_tell_warning(struct explorer *x);

/* Whether the file of names is still to be made, or of no use. */
bool explorer_say_if_no_names(struct explorer *x);

/* What is selected; TARGET_NONE if the view shows nothing. */
struct target explorer_target(const struct explorer *x);
/* Makes the selection the anchor. */
void explorer_anchor(struct explorer *x);
void explorer_say(struct explorer *x, const char *format, ...) PRINTF_LIKE(2, 3);
void explorer_complain(struct explorer *x, const char *format, ...) PRINTF_LIKE(2, 3);
