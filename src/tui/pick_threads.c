/* The thread picker: every thread that can be a filter. */
#include "analysis/threads.h"
#include "query/options.h"
#include "tui/commands.h"
#include "tui/picker.h"

static void apply(struct explorer *x, const struct picker *picker)
{
    const struct thread_groups *groups = picker->answer->threads;
    uint8_t *chosen = NEW_ARRAY(uint8_t, groups->list.len);
    struct query query = x->query;
    size_t count = 0;

    for (size_t i = 0; i < picker->rows.len; i++)
        count += chosen[picker->rows.at[i].id] = picker->rows.at[i].is_ticked;
    query.threads = count == picker->rows.len && picker->has_ticked
                        ? (struct words){0}
                        : thread_groups_words(groups, chosen, &x->arena);
    free(chosen);
    explorer_ask(x, query);
}

/* Sets the error that says why there are no rows, should there be none. */
static void list_threads(struct explorer *x, struct picker *picker, struct error *err)
{
    const struct answer *answer = picker->answer;
    thread_rows rows = {0};
    struct buf title = {0};

    if (query_filters(&answer->query, STAGE_ALL))
        error_set(err, ERROR_INPUT, "the filters leave no thread to pick");
    else
        thread_groups_explain_no_ids(x->profile, err);

    uint8_t *ticked = thread_groups_select(answer->threads, x->profile, x->query.threads, err);
    if (ticked)
        threads_build(answer, &rows, err);
    for (size_t i = 0; ticked && i < rows.len; i++) {
        const struct thread_row *row = &rows.at[i];
        const struct thread_group *group = row->group;

        buf_clear(&title);
        thread_group_title(&title, group);
        if (group->has_samples)
            vec_push(&picker->rows,
                     (struct pick){.name = arena_copy(&picker->arena, buf_span(&title)),
                                   .note = group->process,
                                   .id = row->entry.id,
                                   .weight = row->kept,
                                   .running = row->running,
                                   .is_ticked = ticked[row->entry.id]});
    }
    buf_free(&title);
    thread_rows_free(&rows);
    free(ticked);
}

void do_pick_threads(struct explorer *x, int unused)
{
    struct query all = x->query;
    struct error err;

    (void)unused;
    all.threads.len = all.split.len = all.columns.len = 0;
    all.match = NULL;
    all.exclude_blocked = all.vanished = false;

    const struct answer *answer = engine_ask_threads(x->engine, &all, &err);
    struct picker *picker = picker_new(answer, "Pick threads", apply);
    picker->picks_one = true;
    if (answer)
        list_threads(x, picker, &err);
    if (!picker_open(x, picker))
        explorer_complain(x, "%s", err.text);
}
