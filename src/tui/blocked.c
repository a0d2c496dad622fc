/* Commands that say what is blocked, and whether that counts. */
#include "analysis/flat.h"
#include "engine/match.h"
#include "tui/commands.h"
#include "tui/picker.h"

void do_blocked(struct explorer *x, int unused)
{
    struct query query = x->query;

    (void)unused;
    query.exclude_blocked = !query.exclude_blocked;
    if (explorer_ask(x, query) && !x->is_stale &&
        !x->answer->selection->sides[SIDE_CURRENT].blocked &&
        !x->answer->selection->sides[SIDE_BASE].blocked) {
        const char *advice = profile_advice(x->profile, LACK_BLOCKED);

        explorer_say(x, "nothing changes: no sample here is blocked. %s",
                     *advice ? advice : "B marks a function as blocked.");
    }
}

/* Whether all its own samples are blocked; or, if it has none, all that pass through it. */
static bool is_blocked(struct explorer *x, const char *selector)
{
    const struct answer *answer = x->answer;
    const struct selection_side *side = &answer->selection->sides[SIDE_CURRENT];
    uint8_t *frames = catalog_frame_marks(answer->catalog);
    enum { RUNS = 1, WAITS = 2 };
    int own = 0, through = 0;
    struct error ignored;

    match_frames(answer->catalog, selector, x->query.raw, frames, 1, &ignored);
    uint8_t *holding = classify_chains(answer->catalog, frames, x->query.raw);
    for (size_t i = 0; i < x->profile->buckets.len; i++) {
        int state = answer->selection->blocked[i] ? WAITS : RUNS;

        if (!side->uses[i] || !side->weight[i])
            continue;
        own |= frames[answer->tree->leaf_of[i]] ? state : 0;
        through |= holding[i] ? state : 0;
    }
    free(holding);
    free(frames);
    return (own ? own : through) == WAITS;
}

/* Takes a mark out of a list: a name in any case, or a pattern. Returns whether it was there. */
static bool unmark(struct explorer *x, struct words *marks, const char *mark, bool is_name)
{
    struct words before = *marks;

    for (size_t i = 0; i < before.len; i++)
        if ((is_name ? span_equal_nocase : span_equal)(span_of(before.at[i]), span_of(mark)))
            *marks = words_without(&x->arena, *marks, before.at[i]);
    return marks->len < before.len;
}

/* A function marks the chains through it; a module or category only the samples that end in it. */
void do_mark(struct explorer *x, int unused)
{
    struct query query = x->query;
    struct target target = target_widened(x->answer, explorer_target(x));
    const char *selector = current_selector(x), *mark = selector, *what = "its chains";
    struct words *blocked = &query.mark_blocked, *running = &query.mark_running;

    (void)unused;
    if (!selector)
        return;
    bool is_name = !query.match && (target.by == BY_MODULE || target.by == BY_CATEGORY);
    if (is_name) {
        blocked = target.by == BY_MODULE ? &query.blocked_modules : &query.blocked_categories;
        running = target.by == BY_MODULE ? &query.running_modules : &query.running_categories;
        mark = arena_copy(&x->arena, span_of(target.name));
        what = "the samples that end in it";
    }

    bool was_blocked = unmark(x, blocked, mark, is_name);
    bool was_marked = unmark(x, running, mark, is_name) || was_blocked;
    bool runs = !was_marked && is_blocked(x, selector);
    if (!was_marked)
        *(runs ? running : blocked) = words_with(&x->arena, runs ? *running : *blocked, mark);
    explorer_anchor(x);
    if (!explorer_ask(x, query))
        return;
    if (was_marked)
        explorer_say(x, "the mark is gone; the rules decide again");
    else
        explorer_say(x, "%s now count as %s%s", what, runs ? "running" : "blocked",
                     runs || query.exclude_blocked ? "" : "; b leaves them out");
}

/* ---- The picker of modules ---- */

static void apply_modules(struct explorer *x, const struct picker *picker)
{
    struct query query = x->query;

    for (size_t i = 0; i < picker->rows.len; i++) {
        const struct pick *row = &picker->rows.at[i];
        const char *name = arena_copy(&x->arena, span_of(row->name));
        bool was_running = unmark(x, &query.running_modules, name, true);

        unmark(x, &query.blocked_modules, name, true);
        if (row->is_ticked && row->running)
            query.blocked_modules = words_with(&x->arena, query.blocked_modules, name);
        if (!row->is_ticked && (!row->running || was_running))
            query.running_modules = words_with(&x->arena, query.running_modules, name);
    }
    explorer_ask(x, query);
}

/* The rows are as the rules have them, so that only what departs from those gets a mark. */
void do_pick_modules(struct explorer *x, int unused)
{
    struct query plain = x->query;
    entry_vec modules = {0};
    struct error err;

    (void)unused;
    plain.by = BY_MODULE;
    plain.blocked_modules.len = plain.running_modules.len = plain.hide.len = 0;
    plain.exclude_blocked = plain.own = plain.vanished = false;

    const struct answer *answer = engine_ask(x->engine, &plain, &err);
    if (!answer) {
        explorer_complain(x, "%s", err.text);
        return;
    }
    struct picker *picker = picker_new(answer, "Modules that count as blocked", apply_modules);
    flat_rows(answer, SORT_SELF, &modules);
    for (size_t i = 0; i < modules.len; i++) {
        const struct entry *entry = &modules.at[i];
        struct words blocked = x->query.blocked_modules, running = x->query.running_modules;
        struct pick row = {.name = answer_item(answer, entry->id)->name,
                           .note = "",
                           .weight = entry->self[SIDE_CURRENT],
                           .running = entry->self[SIDE_CURRENT] - entry->blocked};

        row.is_ticked = !unmark(x, &running, row.name, true) &&
                        (unmark(x, &blocked, row.name, true) || !row.running);
        if (row.weight && !item_is_placeholder(entry->id))
            vec_push(&picker->rows, row);
    }
    vec_free(&modules);
    if (!picker_open(x, picker))
        explorer_complain(x, "no sample here ends in a module");
}
