#include "view/view.h"

#include "view/preview.h"

const struct view_ops *const view_table[VIEW_COUNT] = {
    [VIEW_FLAT] = &view_flat, [VIEW_CATEGORY] = &view_category, [VIEW_THREADS] = &view_threads,
    [VIEW_TREE] = &view_tree, [VIEW_CALLS] = &view_calls,       [VIEW_FLAME] = &view_flame,
    [VIEW_TIME] = &view_time, [VIEW_WHY] = &view_why,           [VIEW_ANNOTATE] = &view_annotate,
};

const struct sorting sorting_by_self = {
    .usual = SORT_SELF,
    .alone = ORDER(SELF) | ORDER(NAME),
    .compared = ORDER(SELF) | ORDER(NAME) | ORDER(BASE) | ORDER(CHANGE),
};

const struct sorting sorting_by_total = {
    .usual = SORT_TOTAL,
    .alone = ORDER(SELF) | ORDER(TOTAL) | ORDER(NAME),
    .compared = ORDER(TOTAL) | ORDER(NAME) | ORDER(TOTAL_CHANGE),
};

int gesture_pages(enum gesture gesture, int page)
{
    if (gesture == GESTURE_PAGE_UP || gesture == GESTURE_PAGE_DOWN)
        return (gesture == GESTURE_PAGE_UP ? -1 : 1) * MAX(page, 1);
    if (gesture == GESTURE_HALF_UP || gesture == GESTURE_HALF_DOWN)
        return (gesture == GESTURE_HALF_UP ? -1 : 1) * MAX((page + 1) / 2, 1);
    return 0;
}

struct view *view_new(enum view_id id)
{
    struct view *view = mem_alloc(1, view_table[id]->size);

    view->ops = view_table[id];
    return view;
}

void view_free(struct view *view)
{
    if (!view)
        return;
    view->ops->destroy(view);
    view_take(view, NULL);
    buf_free(&view->status);
    buf_free(&view->notice);
    free(view);
}

/* Only a snapshot can be without samples. */
static bool build_idle(struct view *view, struct error *err)
{
    const struct profile *p = engine_catalog(view->engine)->profile;

    buf_printf(&view->notice, "Nothing has run %s. %s", p->window ? "within the window" : "so far",
               profile_advice(p, LACK_BLOCKED));
    return view_ask(view, &(struct query){0}, err);
}

bool view_build(struct view *view, struct engine *engine, const struct query *query,
                struct error *err)
{
    view->engine = engine;
    view->query = *query;
    view->query.columns.len *= view->ops->has_columns;
    view->report = view->ops->report;
    view->more_orders = ((1U << view->query.columns.len) - 1) << SORT_COLUMN;
    buf_clear(&view->status);
    buf_clear(&view->notice);
    if (!catalog_names(engine_catalog(engine), BY_CATEGORY, false, err))
        return false;
    return engine_catalog(engine)->profile->samples.bucket.len ? view->ops->build(view, err)
                                                               : build_idle(view, err);
}

bool view_take(struct view *view, const struct answer *answer)
{
    if (!answer || !view->answer || answer->selection != view->answer->selection ||
        answer->extras != view->answer->extras) {
        view->basis = 0;
        preview_free(view->preview);
        view->preview = NULL;
        noise_free(view->noise);
        view->noise = NULL;
    }
    for (size_t i = 0; i < ARRAY_LEN(view->counts); i++) {
        free(view->counts[i]);
        view->counts[i] = NULL;
    }
    counted_drop(view->answer);
    view->answer = answer;
    return answer != NULL;
}

bool view_ask(struct view *view, const struct query *query, struct error *err)
{
    return view_take(view, engine_ask(view->engine, query, err));
}

bool view_cannot(struct view *view, const struct error *err)
{
    buf_puts(&view->notice, err->text);
    if (err->text[0] >= 'a' && err->text[0] <= 'z')
        view->notice.at[0] = (char)(err->text[0] - 'a' + 'A');
    return true;
}

enum view_id view_for_target(enum target_kind kind)
{
    return kind == TARGET_THREAD || kind == TARGET_LABEL ? VIEW_FLAT : VIEW_CALLS;
}

void view_show_split(struct query *query, const struct query *before)
{
    if (query->split.len > before->split.len && !view_table[query->view]->shows_split) {
        query->view = VIEW_THREADS;
        query->symbol = query->module = query->category = query->match = NULL;
    }
}

bool view_step_out(struct query *query)
{
    return view_table[query->view]->step_out && view_table[query->view]->step_out(query);
}

void view_invert_tree(struct query *query, const struct profile *profile)
{
    (void)profile;
    query->invert = !query->invert;
    query->zoom.len = 0;
}

struct target target_of_item(const struct answer *answer, uint32_t item)
{
    if (item == NO_ID || item_is_placeholder(item))
        return (struct target){0};
    if (answer_item(answer, item)->is_label)
        return (struct target){.kind = TARGET_LABEL,
                               .name = answer_item(answer, item)->name,
                               .module = "",
                               .id = NO_ID,
                               .labels = {&answer_item(answer, item)->name, 1}};
    return (struct target){.kind = TARGET_FRAME,
                           .by = answer->query.by,
                           .name = answer_item(answer, item)->name,
                           .module = answer_item_module(answer, item),
                           .id = answer_item(answer, item)->frame};
}

struct target target_widened(const struct answer *answer, struct target target)
{
    const struct frame_names *names = answer->tree->names;
    struct span name = span_of(target.name ? target.name : "");
    uint32_t item = target_item(answer, &target);

    if (item == NO_ID || !span_strip_prefix(&name, "[") || !span_strip_suffix(&name, "]") ||
        !span_is(name, target.module))
        return target;
    for (uint32_t i = FIRST_NAMED_ITEM; i < names->items.len; i++)
        if (i != item && names->items.at[i].module == names->items.at[item].module)
            return target;
    target.by = BY_MODULE;
    target.name = target.module;
    return target;
}

uint32_t target_item(const struct answer *answer, const struct target *target)
{
    const struct profile *p = answer->profile;

    if (!target || target->kind != TARGET_FRAME || target->by == BY_CATEGORY)
        return NO_ID;
    for (uint32_t module = 0; module < p->modules.len; module++) {
        uint32_t item = strcmp(profile_module_name(p, module), target->module) == 0
                            ? frame_names_find(answer->tree->names, target->name, module)
                            : NO_ID;
        if (item != NO_ID)
            return item;
    }
    return target->id <= no_stack_frame(p) ? answer->tree->names->of_frame[target->id] : NO_ID;
}

bool view_match_items(struct view *view, uint8_t **matches, struct error *err)
{
    free(*matches);
    *matches =
        view->query.match ? answer_search(view->answer, view->answer->tree->names, err) : NULL;
    return *matches || !view->query.match;
}

enum role view_item_role(const struct answer *answer, uint32_t item, bool shade)
{
    return theme_category_role(answer_item_category(answer, item), shade);
}
