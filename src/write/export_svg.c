/*
 * A flame graph in one SVG file, hanging from the top. Each frame is a nested <svg>, placed in
 * percent, which clips its own label: the picture is whole at any width, and without its script.
 * data/flame.js adds zoom and search, and reads all that it needs from those elements.
 */
#include <math.h>

#include "analysis/outline.h"
#include "base/embedded.h"
#include "base/sort.h"
#include "write/caption.h"
#include "write/writers.h"

enum { MOST_FRAMES = 20000, NAME_BYTES = 2000, LABEL_BYTES = 200, LEGEND_BYTES = 28 };
enum { HEADER = 92, ROW = 18, FOOTER = 36, LEAST_ROWS = 4 }; /* pixels, but for the last */
enum { COLOURS = 7, SHADES = 3, CHANGE_STEPS = 5 };          /* classes in data/flame.css */

/* As shares of the whole width. */
static const double least_frame = 0.00005, least_labelled = 0.01;

/* Where a branch is drawn, in weight. */
struct extent {
    double start, width;
    double filled; /* by its children so far */
    int64_t children_sum;
};

struct flame {
    const struct answer *answer;
    FILE *out;
    int side; /* that gives the widths */
    struct outline outline;
    id_vec drawn;           /* branches; each after its parent */
    struct extent *extents; /* for each branch */
    bool is_whole;          /* no frame is left out */
    int depth;
    int64_t largest_change;
    id_vec legend;       /* the categories that have a colour of their own */
    bool has_more_kinds; /* and others share the last */
    struct buf text;
};

/* ---- Layout ---- */

static int64_t total_of(const struct flame *f, uint32_t branch)
{
    return outline_branch(&f->outline, branch)->entry.total[f->side];
}

/* Weights can be negative, so a frame is as wide as its children and the size of what is left. */
static void measure(struct flame *f)
{
    struct extent *root = &f->extents[ROOT_BRANCH];

    for (size_t i = f->drawn.len; i--;) {
        uint32_t id = f->drawn.at[i];
        struct extent *extent = &f->extents[id];
        struct extent *parent = &f->extents[outline_branch(&f->outline, id)->parent];

        extent->width += fabs((double)total_of(f, id) - (double)extent->children_sum);
        parent->width += extent->width;
        if (__builtin_add_overflow(parent->children_sum, total_of(f, id), &parent->children_sum))
            parent->children_sum = INT64_MAX;
    }

    const struct branch *top = outline_branch(&f->outline, ROOT_BRANCH);
    for (uint32_t id = top->first_child; id < top->first_child + top->child_count; id++)
        if (f->extents[id].width == 0) /* not picked */
            root->width += fabs((double)total_of(f, id));
}

/* Drops what is too narrow, and orders the rest by depth, then widest first. */
static void sort_frames(struct flame *f)
{
    struct keyed *order = NEW_ARRAY(struct keyed, f->drawn.len);
    double whole = f->extents[ROOT_BRANCH].width;
    size_t count = 0;

    for (size_t i = 0; i < f->drawn.len; i++) {
        double width = f->extents[f->drawn.at[i]].width;

        if (width > 0 && width >= whole * least_frame)
            order[count++] =
                (struct keyed){sort_falling((int64_t)(width / whole * 1e15)), f->drawn.at[i]};
        else if (width > 0)
            f->is_whole = false;
    }
    sort_keyed(order, count);
    for (size_t i = 0; i < count; i++)
        order[i].key = (uint64_t)outline_branch(&f->outline, order[i].id)->depth;
    sort_keyed(order, count);
    for (f->drawn.len = 0; f->drawn.len < count; f->drawn.len++)
        f->drawn.at[f->drawn.len] = order[f->drawn.len].id;
    free(order);
}

/* Noise is none. Bottom-up, only the first row has self weight. */
static int64_t change_of(const struct flame *f, uint32_t id)
{
    const struct branch *branch = outline_branch(&f->outline, id);

    if (f->outline.noise && outline_judge(&f->outline, id).is == NOISE_WITHIN)
        return 0;
    return weight_change(f->answer->query.invert ? branch->entry.total : branch->entry.self);
}

static void lay_out(struct flame *f)
{
    f->is_whole = outline_pick(&f->outline, NULL, MOST_FRAMES, &f->drawn);
    f->extents = NEW_ARRAY(struct extent, f->outline.branches.len);
    measure(f);
    sort_frames(f);
    for (size_t i = 0; i < f->drawn.len; i++) {
        const struct branch *branch = outline_branch(&f->outline, f->drawn.at[i]);
        struct extent *extent = &f->extents[f->drawn.at[i]], *parent = &f->extents[branch->parent];

        extent->start = parent->start + parent->filled;
        parent->filled += extent->width;
        f->depth = branch->depth + 1;
        f->largest_change = MAX(f->largest_change, llabs(change_of(f, f->drawn.at[i])));
    }
}

/* The categories that cover most of the picture get the first colours. */
static void choose_legend(struct flame *f)
{
    size_t count = f->answer->catalog->categories->items.len;
    struct keyed *areas = NEW_ARRAY(struct keyed, count);

    for (uint32_t i = 0; i < count; i++)
        areas[i] = (struct keyed){UINT64_MAX, i};
    for (size_t i = 0; i < f->drawn.len; i++) {
        uint32_t item = outline_branch(&f->outline, f->drawn.at[i])->entry.id;
        double share = f->extents[f->drawn.at[i]].width / f->extents[ROOT_BRANCH].width;

        areas[answer_item_category(f->answer, item)].key -= (uint64_t)(share * 1e9);
    }
    sort_keyed(areas, count);
    for (size_t i = 0; i < count && areas[i].key < UINT64_MAX; i++) {
        if (i < COLOURS)
            vec_push(&f->legend, areas[i].id);
        f->has_more_kinds = i >= COLOURS;
    }
    free(areas);
}

/* ---- Writing ---- */

/* Writes and clears the text in hand. It is safe in an element, and in a quoted attribute. */
static void put_text(struct flame *f)
{
    struct buf safe = {0};

    caption_escape(&safe, buf_span(&f->text));
    for (const char *c = buf_text(&safe); *c; c++) {
        if (strchr("&<>\"", *c))
            fprintf(f->out, "&#%d;", *c);
        else
            fputc(*c, f->out);
    }
    buf_free(&safe);
    buf_clear(&f->text);
}

static const char *category_name(const struct flame *f, uint32_t category)
{
    return f->answer->catalog->categories->items.at[category].name;
}

/* By name, so that a function keeps its look from one picture, and one release, to the next. */
static int shade_of(const char *name)
{
    int shade = 0;

    for (; *name; name++)
        shade = (shade + (uint8_t)*name) % SHADES;
    return shade;
}

static void put_colour_class(struct flame *f, uint32_t id)
{
    const struct branch *branch = outline_branch(&f->outline, id);
    const char *name = answer_item(f->answer, branch->entry.id)->name;
    uint32_t category = answer_item_category(f->answer, branch->entry.id);
    int64_t change = change_of(f, id);
    size_t colour = 0;

    if (!answer_compares(f->answer)) {
        while (colour < f->legend.len && f->legend.at[colour] != category)
            colour++;
        fprintf(f->out, "c%zu s%d", colour, shade_of(name));
    } else if (change == 0) {
        fputs("same", f->out);
    } else {
        double strength = sqrt(fabs((double)change) / (double)f->largest_change);

        fprintf(f->out, "%s%d", change > 0 ? "up" : "down", (int)ceil(strength * CHANGE_STEPS));
    }
}

/* The script takes the first line for the name. */
static void put_tooltip(struct flame *f, const struct branch *branch)
{
    const struct answer *answer = f->answer;
    const struct entry *entry = &branch->entry;
    const char *module = answer_item_module(answer, entry->id);

    fputs("<title>", f->out);
    caption_cut(&f->text, span_of(answer_item(answer, entry->id)->name), NAME_BYTES);
    put_text(f);
    fputs("\ntotal ", f->out);
    caption_weights(&f->text, answer, entry->total);
    put_text(f);
    if (entry->self[SIDE_CURRENT] || entry->self[SIDE_BASE]) {
        fputs("\nself ", f->out);
        caption_weights(&f->text, answer, entry->self);
        put_text(f);
    }
    fputc('\n', f->out);

    const char *category = category_name(f, answer_item_category(answer, entry->id));
    if (!strstr(category, module)) {
        caption_cut(&f->text, span_of(module), LABEL_BYTES);
        buf_puts(&f->text, ", ");
    }
    caption_cut(&f->text, span_of(category), LABEL_BYTES);
    put_text(f);
    fputs("</title>", f->out);
}

/* Without printf's %f, whose decimal point follows the locale. */
static void put_percent(struct flame *f, const char *attribute, double weight)
{
    enum { DECIMALS = 6 };
    double percent = 100 * weight / f->extents[ROOT_BRANCH].width;

    decimal_print(&f->text,
                  (struct decimal){llround(percent * (double)decimal_power(DECIMALS)), DECIMALS});
    fprintf(f->out, " %s=\"%s%%\"", attribute, f->text.at);
    buf_clear(&f->text);
}

static void put_frame(struct flame *f, uint32_t id)
{
    const struct branch *branch = outline_branch(&f->outline, id);
    const struct extent *extent = &f->extents[id];

    fputs("<svg class=\"frame ", f->out);
    put_colour_class(f, id);
    fputc('"', f->out);
    put_percent(f, "x", extent->start);
    put_percent(f, "width", extent->width);
    fprintf(f->out, " y=\"%d\" height=\"%d\">", HEADER + branch->depth * ROW, ROW);
    put_tooltip(f, branch);
    fprintf(f->out, "<rect width=\"100%%\" height=\"%d\" rx=\"2\"/><text x=\"4\" y=\"13\">", ROW);
    if (extent->width >= f->extents[ROOT_BRANCH].width * least_labelled) {
        caption_cut(&f->text, span_of(answer_item(f->answer, branch->entry.id)->name), LABEL_BYTES);
        put_text(f);
    }
    fputs("</text></svg>\n", f->out);
}

static void put_key(struct flame *f, const char *style, const char *name)
{
    fprintf(f->out, "<tspan class=\"key %s\">&#x25a0;</tspan> ", style);
    caption_cut(&f->text, span_of(name), LEGEND_BYTES);
    put_text(f);
    fputs("&#x2003;", f->out);
}

static void put_legend(struct flame *f)
{
    char style[24];

    fputs("<text id=\"legend\" x=\"1%\" y=\"50\">", f->out);
    if (f->answer->query.vanished) {
        put_key(f, "down4", "in the base, and now gone");
    } else if (answer_compares(f->answer)) {
        put_key(f, "up4", "grew in itself");
        put_key(f, "down4", "shrank in itself");
        put_key(f, "same", noise_obstacle(f->outline.noise) ? "unchanged" : "within noise");
        fputs("Widths are the current weights; what vanished has none.", f->out);
    } else {
        for (size_t i = 0; i < f->legend.len + f->has_more_kinds; i++) {
            snprintf(style, sizeof style, "c%zu", i);
            put_key(f, style, i < f->legend.len ? category_name(f, f->legend.at[i]) : "others");
        }
    }
    fputs("</text>\n", f->out);
}

static void put_header(struct flame *f, int height)
{
    fprintf(f->out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%d\">\n"
            "<style><![CDATA[\n%s]]></style>\n"
            "<rect id=\"paper\" width=\"100%%\" height=\"100%%\"/>\n"
            "<text id=\"caption\" x=\"1%%\" y=\"26\">",
            height, embedded_flame_css);
    caption_run(&f->text, f->answer);
    buf_puts(&f->text, f->answer->query.invert ? ", bottom-up" : "");
    put_text(f);
    fputs("</text>\n", f->out);
    put_legend(f);
}

static void put_picture(struct flame *f)
{
    int height = HEADER + MAX(f->depth, LEAST_ROWS) * ROW + FOOTER;

    put_header(f, height);
    fprintf(f->out, "<svg id=\"frames\" class=\"%s\" x=\"1%%\" width=\"98%%\">\n",
            f->is_whole ? "whole" : "pruned");
    for (size_t i = 0; i < f->drawn.len && !ferror(f->out); i++)
        put_frame(f, f->drawn.at[i]);
    fprintf(f->out, "</svg>\n<text id=\"note\" x=\"1%%\" y=\"%d\">%s</text>\n", height - 12,
            !f->is_whole   ? "The narrowest frames are left out; their weight counts in the frame "
                             "above. Export again with --focus to see them."
            : f->drawn.len ? ""
                           : "Nothing is selected.");
    fprintf(f->out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", embedded_flame_js);
}

bool export_svg(struct engine *engine, const struct answer *answer, FILE *out, struct error *err)
{
    struct flame f = {
        .answer = answer, .out = out, .side = answer->query.vanished ? SIDE_BASE : SIDE_CURRENT};

    (void)engine;
    if (!answer_need_chains(answer, err) ||
        !catalog_names(answer->catalog, BY_CATEGORY, false, err))
        return false;
    outline_init(&f.outline, answer, answer->query.invert ? OUTLINE_INVERTED : OUTLINE_TOP_DOWN,
                 NULL, 0);
    f.outline.noise = answer_compares(answer) ? noise_new(answer) : NULL;
    f.outline.judges_self = !answer->query.invert;
    lay_out(&f);
    choose_legend(&f);
    put_picture(&f);
    noise_free(f.outline.noise);
    outline_free(&f.outline);
    vec_free(&f.drawn);
    vec_free(&f.legend);
    buf_free(&f.text);
    free(f.extents);
    return true;
}
