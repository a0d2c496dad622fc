#include "analysis/findings/inquiry.h"

#include <inttypes.h>

#include "analysis/timeline.h"
#include "base/pattern.h"
#include "query/options.h"

struct query inquiry_alone(const struct inquiry *q, bool running_only)
{
    struct query query = q->query;

    query_drop_base(&query);
    query.normalize = false;
    query.is_alone = profile_has_base(q->profile);
    query.exclude_blocked = running_only;
    return query;
}

const struct answer *inquiry_ask(struct inquiry *q, const char *metric, bool running_only)
{
    const struct answer *(*ask)(struct engine *, const struct query *, struct error *) =
        running_only ? engine_ask : engine_ask_threads;
    struct query query = inquiry_alone(q, running_only);

    query.metric = metric;
    query.own = profile_has_chains(q->profile);

    const struct answer *answer = ask(q->engine, &query, q->err);
    if (answer || q->err->kind == ERROR_CANCELLED)
        return answer;
    query.own = false; /* it needs chains, which may not know the threads that are picked */
    return ask(q->engine, &query, q->err);
}

bool inquiry_cannot(struct inquiry *q, const char *reason, const char *remedy)
{
    struct findings *findings = q->findings;

    for (size_t i = 0; i < findings->unjudged.len; i++) {
        struct unjudged *same = &findings->unjudged.at[i];

        if (strcmp(same->reason, reason) == 0) {
            same->kinds = say(q, "%s, %s", same->kinds, q->kind);
            return true;
        }
    }
    vec_push(&findings->unjudged, (struct unjudged){q->kind, reason, remedy});
    return true;
}

static bool lacks_ticks(struct inquiry *q)
{
    const struct profile *p = q->profile;
    const struct fact *doubt = doubt_about_times(p, &q->query, true);
    size_t captures = 0;
    int64_t start, end;

    for (size_t i = 0; i < p->captures.len; i++)
        captures += answer_has_capture(q->running, i);
    if (q->has_frames) /* each is itself one stall */
        return true;
    if (!answer_times(q->running, &start, &end))
        return inquiry_cannot(q, "there are no times", profile_advice(p, LACK_TIMES));
    if (doubt)
        return inquiry_cannot(q, "the times are in doubt", doubt->value);
    if (captures > 1)
        return inquiry_cannot(q, "each capture has its own times",
                              "Pick one with > or --label capture=FILE.");
    if (q->sample_count == NO_NUMBER)
        return inquiry_cannot(q, "the weights are not counts of samples",
                              "Record with a sampling profiler.");
    return inquiry_has_few(q) &&
           inquiry_cannot(q, "there are few running samples", "Record for longer, or more often.");
}

const id_vec *inquiry_ticks(struct inquiry *q)
{
    const struct profile *p = q->profile;
    const struct selection_side *side = current_side(q->running);

    if (lacks_ticks(q))
        return NULL;
    if (q->ticks.len)
        return &q->ticks;
    size_t first, end;
    samples_starting_in(p, range_clip((struct time_range){true, INT64_MIN, INT64_MAX}, side->range),
                        &first, &end);
    vec_reserve(&q->ticks, end - first);
    for (size_t i = first; i < end; i++)
        if (selection_counts(side, p->samples.bucket.at[i], FOR_SELF) &&
            counter_count(&q->counter, i))
            vec_push(&q->ticks, (uint32_t)i);
    return q->ticks.len >= FEW_SAMPLES ? &q->ticks : NULL;
}

int64_t inquiry_elapsed(const struct inquiry *q)
{
    double sum = 0;

    for (size_t i = 0; i < q->profile->captures.len; i++) {
        const struct capture *c = &q->profile->captures.at[i];

        if (answer_has_capture(q->running, i))
            sum += (double)range_overlap(c->start, c->end, q->query.range);
    }
    return (int64_t)fmin(fmax(sum, 1), 1e18);
}

/* ---- Making a finding ---- */

struct finding finding_of(struct inquiry *q, const struct answer *answer, uint32_t item,
                          int64_t weight, int64_t whole)
{
    double share = whole ? (double)weight / (double)whole : 0;

    return (struct finding){.kind = q->kind,
                            .item = item == NO_ID ? NULL : answer_item(answer, item),
                            .tid = NO_NUMBER,
                            .weight = answer_decimal(answer, weight),
                            .unit = answer->selection->metric->unit,
                            .share = share,
                            .stake = fabs(share),
                            .occurrences = NO_NUMBER,
                            .query = answer->query};
}

struct finding finding_of_time(struct inquiry *q, const struct answer *answer, uint32_t item,
                               int64_t nanoseconds, int64_t whole)
{
    struct finding f = finding_of(q, answer, item, nanoseconds, whole);

    f.weight.scale = 0;
    f.unit = "nanoseconds";
    return f;
}

void finding_set_callers(struct inquiry *q, struct finding *f, const struct answer *answer,
                         uint32_t node)
{
    enum { MOST_CALLERS = 8 };
    const struct calltree *tree = answer->tree;

    while ((node = tree->parent[node]) != ROOT_NODE && f->callers.len < MOST_CALLERS)
        f->callers =
            words_append(q->arena, f->callers, say_name(q, answer_item(answer, tree->item[node])));
}

void finding_show_function(struct finding *f, const struct answer *answer, const struct item *item)
{
    f->query.view = VIEW_CALLS;
    f->query.symbol = item->name;
    if (item->module != NO_MODULE && answer_has_namesakes(answer, item->name))
        f->query.module = profile_module_name(answer->profile, item->module);
}

void finding_show_chains(struct inquiry *q, struct finding *f)
{
    struct buf pattern = {0};

    pattern_quote(&pattern, f->item->name);
    f->query.focus = words_with(q->arena, f->query.focus, buf_text(&pattern));
    buf_free(&pattern);
}

void finding_show_thread(struct inquiry *q, struct finding *f, const struct thread_group *thread)
{
    struct buf selector = {0};

    if (f->query.threads.at == q->query.threads.at) /* the user's, which this narrows */
        f->query.threads = (struct words){0};
    thread_group_selector(&selector, thread);
    f->query.threads = words_with(q->arena, f->query.threads, buf_text(&selector));
    buf_free(&selector);
}

void finding_show_label(struct inquiry *q, struct finding *f, const char *key, const char *value)
{
    f->query.labels = words_append(q->arena, labels_without(q->arena, f->query.labels, key),
                                   say(q, "%s=%s", key, value));
}

void finding_show_lanes(struct finding *f, int64_t from, int64_t to)
{
    f->query.view = VIEW_TIME;
    f->query.time_layout = TIME_LANES;
    f->query.range = (struct time_range){true, from, to};
}

/* ---- Words ---- */

const char *say_name(struct inquiry *q, const struct item *item)
{
    struct buf name = {0};

    q->shorten(&name, item->name);
    const char *text = arena_copy(q->arena, buf_span(&name));
    buf_free(&name);
    return text;
}

const char *say_thread(struct inquiry *q, const struct answer *answer,
                       const struct thread_group *thread)
{
    const struct thread_groups *groups = answer->threads;
    size_t alike = 0;

    for (const struct thread_group *at = groups->list.at; at < vec_end(&groups->list); at++)
        alike += at->has_samples && !at->is_base && !at->is_by_entry &&
                 strcmp(at->name, thread->name) == 0;
    if (thread->tid == NO_NUMBER || (alike == 1 && thread->has_own_name))
        return say(q, "%.*s", SPAN_BRIEF(span_of(thread->name)));
    return say(q, "%.*s %" PRId64,
               SPAN_BRIEF(span_of(thread->has_own_name ? thread->name : "thread")), thread->tid);
}

const char *say_whole(struct inquiry *q)
{
    const struct selection *selection = q->running->selection;
    struct query filters = q->query;

    filters.exclude_blocked = filters.own = false;
    if (current_side(q->running)->kept != current_side(q->running)->all &&
        query_filters(&filters, STAGE_ALL))
        return "what the filters keep";
    if (!metric_is_time(selection->metric))
        return current_side(q->running)->blocked ? "what is not waiting"
                                                 : say(q, "all %s", selection->metric->name);
    if (q->profile->has_edges && current_side(q->running)->blocked) /* which is elapsed time */
        return "the time outside known waits";
    if (strcmp(selection->metric->name, "value") == 0) /* of who knows what */
        return current_side(q->running)->blocked ? "what runs" : "the total";
    if (selection->sees_waits)
        return "the running time";
    return q->sample_count == NO_NUMBER ? "the time" : "the sampled time";
}

struct human say_share(double share)
{
    enum { WHOLE = 1000000 };

    return human_share(llround(share * WHOLE), WHOLE);
}

/* ---- What code is ---- */

bool item_has_symbol(const struct answer *answer, uint32_t item)
{
    const struct profile *p = answer->profile;
    const struct item *at = answer_item(answer, item);

    /* Recorders write [unknown], [JIT] or [libc.so.6] where they have none. */
    return item >= FIRST_NAMED_ITEM && p->functions.at[p->frames.at[at->frame].function].name &&
           (p->frames.at[at->frame].file || at->bare_name[0] != '[' ||
            strcspn(at->bare_name, " ]") + 1 != strlen(at->bare_name));
}

bool item_has_name(const struct answer *answer, uint32_t item)
{
    const struct item *at = answer_item(answer, item);

    return item_has_symbol(answer, item) || at->first || strstr(at->bare_name, "!sub_");
}

bool bucket_has_own(const struct answer *answer, size_t bucket)
{
    const uint8_t *ownership = answer->catalog->classes.ownership;

    return ownership && ownership[answer->tree->leaf_of[bucket]] == OWNED;
}
