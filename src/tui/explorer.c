#include "tui/explorer.h"

#include "analysis/findings/findings.h"
#include "analysis/opening.h"
#include "analysis/timeline.h"
#include "analysis/waits.h"
#include "query/options.h"
#include "tui/commands.h"
#include "view/shorten.h"

enum { WHEEL_STEP = 3 };

/* ---- Messages ---- */

static void PRINTF_LIKE(3, 0)
    set_message(struct explorer *x, bool is_error, const char *format, va_list args)
{
    buf_clear(&x->message);
    buf_vprintf(&x->message, format, args);
    x->message_is_error = is_error;
}

void explorer_say(struct explorer *x, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    set_message(x, false, format, args);
    va_end(args);
}

void explorer_complain(struct explorer *x, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    set_message(x, true, format, args);
    va_end(args);
}

/* ---- Showing a query ---- */

/* Once, as times begin to matter. */
static void warn_about_times(struct explorer *x)
{
    const struct profile *p = x->answer->profile;
    const struct fact *doubt =
        doubt_about_times(p, &x->query, view_table[x->query.view]->shows_times);

    if (doubt && !doubt_about_times(p, &x->good, view_table[x->good.view]->shows_times))
        explorer_complain(x, "%s", doubt->value);
}

/* The host tells of a key only once, and the code that hears it may go on without its result. */
static bool on_progress(void *explorer, const char *what, uint64_t done, uint64_t total)
{
    struct explorer *x = explorer;
    struct error ignored;

    x->is_stopped =
        x->is_stopped || !progress_report(&x->host.progress, what, done, total, &ignored);
    return !x->is_stopped;
}

static void note_cursor(struct explorer *x)
{
    x->good_place = explorer_view(x)->place;
    x->good_anchor = x->anchor;
}

static bool build(struct explorer *x, struct error *err)
{
    struct view **view = &x->views[x->query.view];

    if (!*view)
        *view = view_new(x->query.view);
    bool ok = view_build(*view, x->engine, &x->query, err);
    if (x->is_stopped)
        error_set(err, ERROR_CANCELLED, "cancelled");
    if (!ok || x->is_stopped)
        return false;
    counted_drop(x->answer);
    x->answer = counted_keep((*view)->answer);
    for (int i = 0; i < VIEW_COUNT; i++)
        if (x->views[i] && x->views[i] != *view)
            view_take(x->views[i], NULL);
    if (!(*view)->notice.len)
        (*view)->ops->follow(*view, x->anchor.kind ? &x->anchor : NULL);
    (*view)->remark = NULL;
    warn_about_times(x);
    if (waits_are_asked_for(&x->query) && waits_elsewhere(x->answer))
        explorer_complain(x, "%s", waits_elsewhere(x->answer));
    x->good = x->query;
    note_cursor(x);
    x->is_stale = false;
    return true;
}

/* Its answer is still held, so little is done again, and nothing may cancel that. */
static void restore_good(struct explorer *x)
{
    struct progress progress = x->host.progress;
    bool was_stopped = x->is_stopped;
    struct error ignored;

    x->query = x->good;
    x->host.progress = (struct progress){0};
    x->is_stopped = false;
    build(x, &ignored);
    x->is_stopped = was_stopped;
    x->host.progress = progress;
}

static bool show(struct explorer *x, bool may_interrupt)
{
    struct error err;

    x->may_interrupt = may_interrupt;
    x->was_interrupted = false;
    x->is_stale = !build(x, &err);
    x->may_interrupt = false;
    x->is_stopped &= !x->was_interrupted;
    if (!x->is_stale || x->was_interrupted)
        return true;
    x->views[x->good.view]->place = x->good_place;
    x->anchor = x->good_anchor;
    restore_good(x);
    explorer_complain(x, "%s", err.text);
    return false;
}

bool explorer_show(struct explorer *x, struct query query)
{
    x->query = query;
    return show(x, true);
}

void explorer_settle(struct explorer *x)
{
    if (x->is_stale)
        show(x, false);
    x->is_stopped = false;
}

struct step explorer_step(const struct explorer *x)
{
    return (struct step){.query = x->query, .place = explorer_view(x)->place, .anchor = x->anchor};
}

void explorer_remember(struct explorer *x, struct step left)
{
    if (query_equal(&left.query, &x->query))
        return;
    left.moved = left.query.view != x->query.view || left.query.symbol != x->query.symbol ||
                 left.query.module != x->query.module || left.query.category != x->query.category;
    vec_push(&x->undo, left);
    x->redo.len = 0;
}

bool explorer_ask(struct explorer *x, struct query query)
{
    struct step before = explorer_step(x);

    if (!explorer_show(x, query))
        return false;
    explorer_remember(x, before);
    return true;
}

bool explorer_return(struct explorer *x, const struct step *step)
{
    if (x->views[step->query.view])
        x->views[step->query.view]->place = step->place;
    x->anchor = step->anchor;
    return explorer_show(x, step->query);
}

struct target explorer_target(const struct explorer *x)
{
    const struct view *view = explorer_view(x);

    return x->is_stale || view->notice.len ? (struct target){0} : view->ops->target(view);
}

void explorer_anchor(struct explorer *x)
{
    if (explorer_view(x)->ops->shows_times)
        return;
    struct target target = explorer_target(x);
    if (target.kind != TARGET_FRAME ||
        (x->anchor.kind && x->anchor.id == target.id && strcmp(x->anchor.name, target.name) == 0))
        return;
    x->anchor = target;
    x->anchor.name = arena_copy(&x->arena, span_of(target.name));
    x->anchor.module = arena_copy(&x->arena, span_of(target.module));
}

/* ---- Life ---- */

static void forget_frames(step_vec *steps)
{
    for (size_t i = 0; i < steps->len; i++)
        steps->at[i].anchor.id = NO_ID;
}

/* Views keep their cursors and folds, which are by name. */
bool explorer_adopt(struct explorer *x, const struct origin *origin, struct profile *profile,
                    struct error *err)
{
    struct engine *old = x->engine;

    x->anchor.id = profile == x->profile ? x->anchor.id : NO_ID;
    x->engine = engine_new(profile, origin->rules, &x->progress);
    if (!build(x, err)) {
        engine_free(x->engine);
        x->engine = old;
        if (old)
            restore_good(x);
        return false;
    }
    forget_frames(&x->undo);
    forget_frames(&x->redo);
    forget_frames(&x->trail);
    engine_free(old);
    profile_free(profile == x->profile ? NULL : x->profile);
    x->is_paused &= profile == x->profile;
    x->is_outgrown &= profile == x->profile;
    x->is_cut_off &= profile == x->profile;
    x->has_foreseen = false;
    if (origin != x->origin)
        x->told.len = 0;
    x->profile = profile;
    counted_keep(origin);
    counted_drop(x->origin);
    x->origin = origin;
    return true;
}

/* Where time is measured, waits and the length of a recording would hide what changed. */
void explorer_open_comparison(struct explorer *x)
{
    const struct selection_side *sides = x->answer->selection->sides;
    struct query query = x->query;

    if (!answer_compares(x->answer) || !metric_is_time(x->answer->selection->metric) ||
        x->profile->has_edges) /* which are of whole runs, and exact only with their waits */
        return;
    opening_normalize(x->profile, x->setup.given, &query);
    if (!words_have(x->setup.given, "blocked") &&
        sides[SIDE_CURRENT].blocked != sides[SIDE_CURRENT].kept)
        query.exclude_blocked = true;
    if (!query_equal(&query, &x->query) && !explorer_show(x, query))
        return;
    sides = x->answer->selection->sides;
    if (x->profile->base_is_run && query.normalize) {
        explorer_say(
            x, "the run is the base, scaled to its slow frames; F lists them, > steps through");
        return;
    }

    int64_t less = MIN(sides[SIDE_CURRENT].self_whole, sides[SIDE_BASE].self_whole),
            more = MAX(sides[SIDE_CURRENT].self_whole, sides[SIDE_BASE].self_whole);
    if (words_have(x->setup.given, "normalize") || less == 0 || more - less <= less)
        return;
    query.normalize = true;
    if (!explorer_show(x, query))
        return;
    explorer_say(x,
                 "the totals differ %.1f-fold, so the base is scaled to the current one; %% shows "
                 "it unscaled",
                 (double)more / (double)less);
}

bool explorer_say_if_no_names(struct explorer *x)
{
    const struct given_names *names = &x->origin->rules->names;

    if (names->is_missing)
        explorer_say(x, "there is no %s yet; A names a function, and starts it", names->path);
    else if (names->rows.len && !x->query.raw && !catalog_count_given(engine_catalog(x->engine)))
        explorer_say(x, "%s names no function of this capture", names->path);
    else
        return false;
    return true;
}

struct explorer *explorer_new(const struct explorer_setup *setup, const struct host *host,
                              struct profile *profile, struct error *err)
{
    struct explorer *x = NEW(struct explorer);

    *x = (struct explorer){
        .setup = *setup, .host = *host, .progress = {on_progress, x}, .query = setup->query};
    opening_screen(profile, setup->given, &x->query, &x->arena);
    if (!explorer_adopt(x, setup->origin, profile, err)) {
        explorer_free(x);
        profile_free(profile);
        return NULL;
    }
    explorer_open_comparison(x);
    explorer_say_if_no_names(x);
    if (opening_frames_beside(profile))
        explorer_say(x, "slow frames lie beside this run; F opens %s",
                     opening_frames_beside(profile) == 1
                         ? "the one"
                         : arena_printf(&x->arena, "all %zu", opening_frames_beside(profile)));
    explorer_tell_warning(x);
    return x;
}

void explorer_foresee(struct explorer *x)
{
    if (!x->has_foreseen && !x->profile->is_partial)
        engine_foresee(x->engine, next_grouping(x->profile, x->query.by), x->query.raw);
    x->has_foreseen = true;
}

bool explorer_find_lead(struct explorer *x)
{
    struct findings findings = {0};
    struct error ignored; /* a key came first; or Why will say it */

    if (!words_have(x->setup.given, "view") &&
        findings_find(x->engine, &x->query, NULL, shorten_for_sentence, &findings, &ignored) &&
        findings.list.len)
        buf_puts(&x->lead, findings.list.at[0].text);
    findings_free(&findings);
    return x->lead.len;
}

void explorer_free(struct explorer *x)
{
    if (!x)
        return;
    overlay_free(x->overlay);
    for (int i = 0; i < VIEW_COUNT; i++)
        view_free(x->views[i]);
    counted_drop(x->answer);
    engine_free(x->engine);
    profile_free(x->profile);
    counted_drop(x->origin);
    vec_free(&x->undo);
    vec_free(&x->redo);
    vec_free(&x->trail);
    prompt_free(&x->prompt);
    buf_free(&x->message);
    buf_free(&x->lead);
    arena_free(&x->arena);
    free(x);
}

/* ---- Keys ---- */

bool explorer_yields_to(const struct explorer *x, struct key key)
{
    const struct action *action = keymap_action(x->setup.keymap, key.code);

    if (x->prompt.dialog)
        return x->prompt.dialog->changed && key.code != KEYCODE_ENTER;
    return !x->overlay && action && action->interrupts;
}

static struct cell clicked_cell(const struct explorer *x, struct key key)
{
    bool is_on_canvas = key.code == KEYCODE_CLICK && x->canvas && key.x >= 0 &&
                        key.x < x->canvas->width && key.y >= 0 && key.y < x->canvas->height;

    return is_on_canvas ? *canvas_cell(x->canvas, key.x, key.y) : (struct cell){0};
}

/* A cursor that stops at an edge needs no word. */
static bool should_show(const struct action *action)
{
    if (action && action->run == do_gesture)
        return action->argument > GESTURE_LAST || action->argument == GESTURE_LEFT ||
               action->argument == GESTURE_RIGHT;
    return !action || (action->run != do_repaint && action->run != do_cancel);
}

static void click(struct explorer *x, struct key key)
{
    struct view *view = explorer_view(x);

    struct cell cell = clicked_cell(x, key);

    if (cell.link == LINK_VIEW || cell.link == LINK_SORT) {
        (cell.link == LINK_VIEW ? do_view : do_sort_by)(x, (int)cell.link_value);
        return;
    }
    enum click hit = view->notice.len ? CLICK_MISSED : view->ops->click(view, key.x, key.y);
    if (hit != CLICK_MISSED)
        explorer_anchor(x);
    if (hit == CLICK_DRILL || (hit == CLICK_AGAIN && !view->ops->gesture(view, GESTURE_TOGGLE)))
        do_drill(x, 0);
}

static void overlay_key(struct explorer *x, struct key key, const struct action *action)
{
    struct overlay *overlay = x->overlay;
    int gesture = action && action->run == do_gesture ? action->argument : -1;

    if (key.code == KEYCODE_WHEEL_UP || key.code == KEYCODE_WHEEL_DOWN)
        gesture = key.code == KEYCODE_WHEEL_UP ? GESTURE_UP : GESTURE_DOWN;
    if (!overlay->key(overlay, x, key, gesture)) {
        x->overlay = NULL;
        overlay_free(overlay);
    }
}

void explorer_key(struct explorer *x, struct key key)
{
    if (clicked_cell(x, key).link == LINK_KEY)
        key = (struct key){.code = clicked_cell(x, key).link_value};

    const struct action *action = keymap_action(x->setup.keymap, key.code);
    if (key.code == KEYCODE_IGNORED)
        return;
    buf_clear(&x->message);
    buf_clear(&x->lead);
    x->message_is_error = x->is_stopped = false;
    x->awaited_key = KEYCODE_NONE;
    if (!explorer_yields_to(x, key))
        explorer_settle(x);
    if (!x->is_stale)
        note_cursor(x);
    if (key.code == KEYCODE_PASTE && (!x->prompt.dialog || x->prompt.dialog->one_key)) {
        explorer_say(x, "pasted text is taken only where text is typed, as in a search");
    } else if (x->prompt.dialog) {
        prompt_key(x, key);
    } else if (x->overlay) {
        overlay_key(x, key, action);
    } else if (key.code == KEYCODE_CLICK) {
        click(x, key);
    } else if (key.code == KEYCODE_WHEEL_UP || key.code == KEYCODE_WHEEL_DOWN) {
        for (int i = 0; i < (explorer_view(x)->ops->list ? WHEEL_STEP : 1); i++)
            do_gesture(x, key.code == KEYCODE_WHEEL_UP ? GESTURE_UP : GESTURE_DOWN);
    } else {
        x->awaited_key = !x->is_stale && should_show(action) ? key.code : KEYCODE_NONE;
        if (action)
            action->run(x, action->argument);
    }
}
