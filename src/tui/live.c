/* A profile that grows: the step from one snapshot to the next, and what the screen says of it. */
#include "tui/commands.h"

void do_pause(struct explorer *x, int unused)
{
    (void)unused;
    if (!x->profile->is_partial || x->is_cut_off) {
        explorer_say(x, "nothing is being read, so there is nothing to pause");
        return;
    }
    x->is_paused = !x->is_paused;
    if (x->is_paused)
        explorer_say(x, "the screen is paused, and %s goes on",
                     x->origin->is_recording ? "recording" : "reading");
}

bool explorer_may_grow(const struct explorer *x)
{
    return !x->is_paused && !x->is_stale && !x->prompt.dialog &&
           (!x->overlay || x->overlay->is_live);
}

/* Counts and shares change from one snapshot to the next. */
static bool are_alike(const char *a, const char *b)
{
    static const char figures[] = "0123456789.,<";

    for (;; a++, b++) {
        a += strspn(a, figures);
        b += strspn(b, figures);
        if (*a != *b || !*a)
            return *a == *b;
    }
}

/* The first that has not been told yet, or NULL. */
static const char *take_new_warning(struct explorer *x)
{
    const struct warnings *warnings = &x->profile->warnings;

    for (size_t i = 0; i < warnings->lines.len; i++) {
        size_t told = 0;

        while (told < x->told.len && !are_alike(x->told.at[told], warnings->lines.at[i]))
            told++;
        if (told == x->told.len) {
            x->told = words_append(&x->arena, x->told, warnings->lines.at[i]);
            return warnings->lines.at[i];
        }
    }
    return NULL;
}

void explorer_tell_warning(struct explorer *x)
{
    const char *warning = take_new_warning(x);

    if (warning) {
        buf_separate(&x->message, ". ");
        buf_puts(&x->message, warning);
        x->message_is_error = true;
    }
}

bool explorer_grow(struct explorer *x, struct profile *profile)
{
    struct error err;
    bool was_refused = x->is_outgrown;

    x->is_stopped = false;
    if (!explorer_adopt(x, x->origin, profile, &err)) {
        x->is_outgrown |= err.kind != ERROR_CANCELLED;
        if (x->is_outgrown && !was_refused)
            explorer_complain(x, "the screen is held, since by now %s", err.text);
        return false;
    }
    if (was_refused || !profile->is_partial) {
        buf_clear(&x->message);
        x->message_is_error = false;
    }
    if (!profile->is_partial && x->origin->is_recording) {
        const char *failure = profile->warnings.first_damage;

        explorer_say(x, "the recording has ended");
        if (failure)
            explorer_complain(x, "the recording has ended; %s", failure);
    }
    if (!x->message_is_error && !x->overlay)
        explorer_tell_warning(x);
    return true;
}

void explorer_describe_growth(const struct explorer *x, struct buf *out)
{
    const struct profile *p = x->profile;
    bool is_held = x->is_paused || x->is_outgrown;

    if (p->is_partial && (x->is_cut_off || is_held || !p->bytes_in_all))
        buf_puts(out, x->is_cut_off  ? "incomplete"
                      : x->is_paused ? "paused"
                      : is_held      ? "held"
                                     : "live");
    if (p->is_partial && p->bytes_in_all) {
        int shown = (int)(100 * (double)p->bytes_read / (double)p->bytes_in_all);

        buf_separate(out, ", ");
        if (x->percent_read > shown && !x->is_cut_off)
            buf_printf(out, "%d%% shown, %d%% read", shown, x->percent_read);
        else
            buf_printf(out, "%d%% read", shown);
    }
    if (p->window) {
        buf_separate(out, ", ");
        buf_printf(out, "last %s", human_duration(p->window).text);
    }
}
