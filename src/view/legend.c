#include "view/legend.h"

struct swatch {
    enum role role;
    const char *text;
};

static bool has_roles(struct area body, enum role first, enum role end)
{
    for (int y = body.top; y < body.top + body.height; y++) {
        for (int x = 0; x < body.canvas->width; x++) {
            struct style style = canvas_cell(body.canvas, x, y)->style;
            enum role role = style.fill ? style.fill : style.role;

            if (role >= first && role < end)
                return true;
        }
    }
    return false;
}

/* Of the whole selection and not of the rows on screen, so that scrolling leaves it alone. */
static void *busiest_categories(const struct answer *answer)
{
    const struct selection *selection = answer->selection;
    const struct selection_side *side = &selection->sides[SIDE_CURRENT];
    size_t count = answer->profile->buckets.len, run = 1 + count / 20000;
    int64_t heavy = side->self_whole / 20000;
    struct tally tally = tally_new(answer->catalog->categories->items.len);

    /* Only the order matters, so of very many light buckets one stands for a run of them. */
    for (size_t i = 0, next = 0; i < count; i++) {
        bool is_heavy = llabs(side->weight[i]) >= heavy;

        if (!is_heavy && i < next)
            continue;
        next = is_heavy ? next : i + run;
        if (!selection->blocked[i] || side->blocked == side->kept)
            tally_add(&tally, answer_bucket_category(answer, i),
                      selection_weight(side, i, FOR_SELF) / (int64_t)(is_heavy ? run : 1));
    }

    struct leaders leaders = tally_take(&tally);
    tally_free(&tally);
    return mem_copy(&leaders, 1, sizeof leaders);
}

static void draw_swatches(struct pen pen, const struct swatch *swatches, size_t count)
{
    enum { FRAME = 4 }; /* the swatch, and blanks */
    int width = 0;
    size_t shown = 0;

    while (shown < count &&
           width + FRAME + pen_measure(&pen, swatches[shown].text) <= pen_room(&pen))
        width += FRAME + pen_measure(&pen, swatches[shown++].text);
    pen.x = pen.end - width;
    for (size_t i = 0; i < shown; i++) {
        pen_printf(&pen, swatches[i].role, " %s ", canvas_glyph(pen.canvas, "■", "#"));
        pen_printf(&pen, ROLE_DIM, "%s ", swatches[i].text);
    }
}

void legend_draw(struct view *view, struct area body, struct pen pen)
{
    struct swatch swatches[2 + MOST_LEADERS];
    size_t count = 0;

    if (!body.canvas->colors)
        return;
    if (has_roles(body, ROLE_GROWTH, ROLE_SHRINKAGE + 1) ||
        has_roles(body, ROLE_GREW, ROLE_COUNT)) {
        swatches[count++] = (struct swatch){ROLE_GROWTH, "grew"};
        swatches[count++] = (struct swatch){ROLE_SHRINKAGE, "shrank"};
    }
    if (has_roles(body, ROLE_CATEGORY, ROLE_HEAT)) {
        const struct leaders *legend = answer_derive(view->answer, busiest_categories, NULL);

        for (size_t i = 0; i < legend->len; i++)
            swatches[count++] =
                (struct swatch){theme_category_role(legend->id[i], false),
                                view->answer->catalog->categories->items.at[legend->id[i]].name};
    }
    draw_swatches(pen, swatches, count);
}
