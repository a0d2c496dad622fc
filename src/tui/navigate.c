/* Commands that move: between views, within one, in and back out, and through the history. */
#include "query/options.h"
#include "tui/commands.h"

static void query_set_subject(struct explorer *x, struct query *query,
                              const struct target *selected)
{
    struct target widened = target_widened(x->answer, *selected);
    const struct target *target = view_table[query->view]->switch_callers ? &widened : selected;
    const char *name = arena_copy(&x->arena, span_of(target->name));

    query->symbol = query->module = query->category = NULL;
    if (target->by == BY_CATEGORY) {
        query->category = name;
    } else if (target->by == BY_MODULE) {
        query->module = name;
    } else {
        query->symbol = name;
        if (*target->module && answer_has_namesakes(x->answer, target->name))
            query->module = arena_copy(&x->arena, span_of(target->module));
    }
}

bool query_set_threads(struct explorer *x, struct query *query, struct ids groups)
{
    uint8_t *chosen = NEW_ARRAY(uint8_t, x->answer->threads->list.len);
    struct error err;

    for (size_t i = 0; i < groups.len; i++)
        chosen[groups.at[i]] = true;
    query->threads = thread_groups_words(x->answer->threads, chosen, &x->arena);
    free(chosen);
    if (query->threads.len == 0) {
        thread_groups_explain_no_ids(x->profile, &err);
        explorer_complain(x, "%s", err.text);
    }
    return query->threads.len;
}

/* What a view with a subject should be about when it is opened by its key. */
static void choose_subject(struct explorer *x, struct query *query)
{
    const struct view *from = explorer_view(x);
    struct target target = explorer_target(x);

    if (from->ops->has_subject && (from->place.key == 0 || target.kind != TARGET_FRAME))
        return; /* nothing in there has been picked, so its subject carries over */
    if (target.kind == TARGET_FRAME)
        explorer_anchor(x);
    else if (target_item(x->answer, &x->anchor) != NO_ID)
        target = target_of_item(x->answer, target_item(x->answer, &x->anchor));
    if (target.kind == TARGET_FRAME)
        query_set_subject(x, query, &target);
}

static void forget_place(struct explorer *x, enum view_id view)
{
    if (x->views[view])
        x->views[view]->place.key = 0;
}

void do_view(struct explorer *x, int view)
{
    struct query query = x->query;
    struct target target = explorer_view(x)->ops->list ? explorer_target(x) : (struct target){0};

    if (view == (int)query.view)
        return;
    query.view = (enum view_id)view;
    if (view_table[view]->has_subject)
        choose_subject(x, &query);
    else
        query.symbol = query.module = query.category = NULL;
    struct step from = explorer_step(x);
    from.took_label = view_table[view]->shows_times && target.labels.len == 1 &&
                      label_has_key(target.labels.at[0], LABEL_FRAME);
    if (from.took_label) /* the times of a slow frame are its own */
        query_set_labels(x, &query, target.labels);
    if (view_table[view]->drops_search)
        query.match = NULL;
    if (x->anchor.kind && !view_table[view]->keeps_place) /* the anchor decides where it opens */
        forget_place(x, query.view);
    if (explorer_show(x, query) && from.took_label)
        vec_push(&x->trail, from);
}

void do_step_view(struct explorer *x, int step)
{
    do_view(x, ((int)x->query.view + step + VIEW_COUNT) % VIEW_COUNT);
}

void do_gesture(struct explorer *x, int gesture)
{
    struct view *view = explorer_view(x);
    bool seeks = gesture == GESTURE_NEXT_MATCH || gesture == GESTURE_PREVIOUS_MATCH;

    if (seeks && !x->query.match) {
        explorer_say(x, "there is no search; / starts one");
        return;
    }
    if (view->notice.len || !view->ops->gesture(view, (enum gesture)gesture))
        return;
    explorer_anchor(x);
    if (view->remark)
        explorer_say(x, "%s", view->remark);
    view->remark = NULL;
}

/* False if there is nowhere to go. */
static bool drill_query(struct explorer *x, struct query *query)
{
    struct view *view = explorer_view(x);
    struct target target = explorer_target(x);

    if (view->notice.len)
        return false;
    if (view->ops->drill)
        return view->ops->drill(view, query, &x->arena);
    query->match = NULL;
    query->view = view_for_target(target.kind);
    if (target.kind == TARGET_THREAD)
        return query_set_threads(x, query, target.groups);
    if (target.kind == TARGET_LABEL)
        query_set_labels(x, query, target.labels);
    if (target.kind == TARGET_FRAME)
        query_set_subject(x, query, &target);
    return target.kind != TARGET_NONE;
}

void do_drill(struct explorer *x, int unused)
{
    struct view *view = explorer_view(x);
    struct query query = x->query;
    struct step here = explorer_step(x);

    (void)unused;
    if (!view->notice.len && view->ops->jump && view->ops->jump(view, &here.place)) {
        vec_push(&x->trail, here);
        return;
    }
    if (!drill_query(x, &query) || query_equal(&query, &x->query)) {
        if (view->remark)
            explorer_say(x, "%s", view->remark);
        else if (!explorer_target(x).kind && view->ops->list)
            do_gesture(x, GESTURE_TOGGLE);
        view->remark = NULL;
        return;
    }
    enum target_kind kind = view->ops->drill ? TARGET_NONE : explorer_target(x).kind;
    explorer_anchor(x);

    struct step from = explorer_step(x);
    from.took_label = kind == TARGET_LABEL;
    if (kind == TARGET_THREAD || kind == TARGET_LABEL)
        x->anchor = (struct target){0};
    if (!view->ops->drill || query.view != x->query.view)
        forget_place(x, query.view);
    if (explorer_ask(x, query))
        vec_push(&x->trail, from);
}

void do_back(struct explorer *x, int unused)
{
    struct step left = explorer_step(x);

    (void)unused;
    if (x->trail.len) {
        struct step back = x->trail.at[--x->trail.len];

        /* Filters that were added since stay, but not those that drilling in set. */
        struct query query = x->query;
        query.view = back.query.view;
        query.symbol = back.query.symbol;
        query.module = back.query.module;
        query.category = back.query.category;
        query.match = back.query.match;
        query.zoom = back.query.zoom;
        query.by = back.query.by;
        if (back.took_label) {
            query.labels = back.query.labels;
            query.split = back.query.split;
        }
        if (view_table[query.view]->undrill)
            view_table[query.view]->undrill(&query, &back.query);
        back.query = query;
        if (query_equal(&query, &x->query) && back.place.key == left.place.key) /* undo did it */
            explorer_say(x, "this is where you drilled in from");
        if (explorer_return(x, &back))
            explorer_remember(x, left);
        else if (x->is_stopped)
            x->trail.len++;
    } else if (view_step_out(&left.query)) {
        explorer_ask(x, left.query);
    } else {
        explorer_say(x, "there is nowhere to go back to; u undoes a filter");
    }
}

void do_undo(struct explorer *x, int is_redo)
{
    step_vec *from = is_redo ? &x->redo : &x->undo, *to = is_redo ? &x->undo : &x->redo;
    struct step left = explorer_step(x);

    if (from->len == 0) {
        explorer_say(x, "there is nothing to %s", is_redo ? "redo" : "undo");
        return;
    }
    struct step step = from->at[--from->len];
    left.moved = step.moved;
    if (!step.moved && step.query.by == left.query.by) { /* a filter is taken back where you are */
        step.query.view = left.query.view;
        step.query.symbol = left.query.symbol;
        step.query.module = left.query.module;
        step.query.category = left.query.category;
        step.place = left.place;
        step.anchor = left.anchor;
    }
    if (explorer_return(x, &step))
        vec_push(to, left);
    else if (x->is_stopped) /* only a step that has no answer any more is dropped */
        from->len++;
}

void do_cancel(struct explorer *x, int unused)
{
    struct view *view = explorer_view(x);
    struct query query = x->query;

    (void)unused;
    query.match = NULL;
    if (view->notice.len || !view->ops->gesture(view, GESTURE_CANCEL))
        explorer_ask(x, query);
}
