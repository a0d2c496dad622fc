/* Whether a row of Annotate changed beyond noise, in the measure that its heat is. */
#include "view/annotate_view.h"
#include "view/verdicts.h"

/* Numbers the runs of stacks that no row's total begins or ends within, with one entry to spare. */
static uint32_t *number_runs(const struct annotation *annotation, size_t stack_count)
{
    uint32_t *runs = NEW_ARRAY(uint32_t, stack_count + 1);

    for (size_t i = 0; i < annotation->reaches.len; i++)
        runs[annotation->reaches.at[i].first] = runs[annotation->reaches.at[i].end] = 1;
    for (size_t i = 1; i <= stack_count; i++)
        runs[i] += runs[i - 1];
    return runs;
}

/* Totals overlap, so they do not divide the buckets as noise needs. Runs of stacks do. */
static struct verdict judge_total(struct annotate_view *v, size_t index, struct noise *noise)
{
    const struct profile *p = v->list.view.answer->profile;
    enum bucket_use use = annotate_total_use(v->list.view.answer);

    if (!v->run_of_stack) {
        v->run_of_stack = number_runs(&v->annotation, p->stacks.nodes.len);
        vec_resize(&v->run_of_bucket, p->buckets.len);
        for (size_t i = 0; i < p->buckets.len; i++)
            v->run_of_bucket.at[i] = v->run_of_stack[p->buckets.at[i].stack];
    }
    for (size_t i = 0; i < v->annotation.reaches.len; i++) {
        struct reach reach = v->annotation.reaches.at[i];

        for (uint32_t run = v->run_of_stack[reach.first];
             reach.row == index && run < v->run_of_stack[reach.end]; run++)
            view_add_row(&v->list.view, v->run_of_bucket.at, v->run_of_stack[p->stacks.nodes.len],
                         run, use);
    }
    return noise_take(noise, use);
}

/* Only hot lines are judged, so that the code between them stays easy to read. */
struct verdict annotate_judge(struct list *list, size_t index, struct noise *noise)
{
    struct annotate_view *v = (struct annotate_view *)list;
    const struct answer *answer = list->view.answer;

    if (annotate_row_at(v, index)->absent)
        return (struct verdict){.why_untold = "only one side is known to have this row"};
    if (v->annotation.is_paired_by_guess)
        return (struct verdict){.why_untold = "the two sides' lines may not be the same"};
    if (v->by_total ? !weighs(annotate_row_at(v, index)->total) : !annotate_is_ranked(v, index))
        return (struct verdict){0};
    if (v->item == ITEM_NO_STACK)
        return noise_of_item(noise, v->item, FOR_SELF);
    if (v->by_total)
        return judge_total(v, index, noise);
    for (size_t i = 0; i < v->annotation.frame_rows.len; i++)
        if (v->annotation.frame_rows.at[i].row == index)
            view_add_row(&list->view, answer->tree->leaf_of, answer->profile->frames.len,
                         v->annotation.frame_rows.at[i].frame, FOR_SELF);
    return noise_take(noise, FOR_SELF);
}
