#include "view/verdicts.h"

const struct guide verdicts_guide[] = {
    {"(dim)", "Its share of the running samples changed no more than chance explains"},
    {"(pane)", "The last line gives that change, and how far chance could go"},
    {"(runs)", "Several captures on each side are runs, and their spread is the noise"},
    {0},
};

struct noise *view_noise(struct view *view)
{
    if (!view->noise && view_judges(view))
        view->noise = noise_new(view->answer);
    return view->noise;
}

void view_add_row(struct view *view, const uint32_t *row_of_bucket, size_t count, uint32_t row,
                  enum bucket_use use)
{
    uint32_t **table = &view->counts[use == FOR_CHAIN];

    if (!*table)
        *table = noise_tabulate(view_noise(view), row_of_bucket, count, use);
    noise_add_row(view->noise, *table, row);
}

void verdicts_draw(struct view *view, struct pen pen)
{
    struct verdict verdict = view->ops->judge(view);
    struct buf text = {0};

    noise_describe(&text, view_noise(view), &verdict);
    pen.x = 1;
    pen.style = STYLE(verdict.is == NOISE_BEYOND ? ROLE_PLAIN : ROLE_DIM);
    pen_clipped(&pen, buf_text(&text));
    buf_free(&text);
}
