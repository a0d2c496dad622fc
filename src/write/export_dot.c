/*
 * A Graphviz call graph of the heaviest functions. An edge counts a chain once, however often it
 * recurs there; a dashed one passes through functions that are left out.
 */
#include <math.h>

#include "analysis/flat.h"
#include "analysis/noise.h"
#include "base/sort.h"
#include "view/shorten.h"
#include "write/caption.h"
#include "write/writers.h"

enum { LEAST_BOXES = 10, MOST_BOXES = 60, MOST_BY_SELF = 25, MOST_EDGES = 120 };
enum { LABEL_WIDTH = 40, TOOLTIP_BYTES = 500, CAPTION_BYTES = 300 };

/* As shares of the whole. */
static const double least_box = 0.005, least_edge = 0.005;

struct edge {
    uint32_t from, to; /* boxes */
    uint32_t node;     /* the first that it was found at; without chains, the only one */
    bool is_direct, is_drawn;
    uint32_t counted_until; /* the end of the latest subtree that it was counted for */
    int64_t weight[SIDE_COUNT];
    id_vec nodes; /* in a comparison, those whose totals that is the sum of */
};

struct graph {
    const struct answer *answer;
    struct noise *noise;
    FILE *out;
    entry_vec rows;
    id_vec boxes;     /* rows */
    uint32_t *box_of; /* for each item, or NO_ID */
    VEC(struct edge) edges;
    size_t edges_drawn;
    int64_t hottest_self, hottest_total; /* of the boxes, which have the strongest colours */
    struct buf text;
};

static double share_of(const struct graph *g, int64_t weight)
{
    int64_t whole = 1;

    for (int s = 0; s < g->answer->selection->side_count; s++)
        whole = MAX(whole, describe_whole(g->answer, s));
    return fmin(fabs((double)weight) / (double)whole, 1);
}

/* What a colour shows: the weight; in a comparison its change, unless that is noise. */
static int64_t heat_of(const int64_t weights[SIDE_COUNT], struct verdict verdict)
{
    return verdict.is == NOISE_WITHIN ? 0 : weight_change(weights);
}

static int64_t box_heat(struct graph *g, const struct entry *row, enum bucket_use use)
{
    return heat_of(use == FOR_SELF ? row->self : row->total, noise_of_item(g->noise, row->id, use));
}

static int64_t edge_heat(struct graph *g, const struct edge *edge)
{
    for (size_t i = 0; i < edge->nodes.len; i++)
        noise_add(g->noise, edge->nodes.at[i], g->answer->tree->end[edge->nodes.at[i]], FOR_CHAIN);
    return heat_of(edge->weight, noise_take(g->noise, FOR_CHAIN));
}

/* ---- Pruning ---- */

static void pick_boxes(struct graph *g, bool by_self, size_t most)
{
    struct keyed *order = NEW_ARRAY(struct keyed, g->rows.len);

    for (uint32_t i = 0; i < g->rows.len; i++)
        order[i] = (struct keyed){
            sort_falling(weight_size(by_self ? g->rows.at[i].self : g->rows.at[i].total)), i};
    sort_keyed(order, g->rows.len);
    for (size_t i = 0; i < g->rows.len && g->boxes.len < most; i++) {
        const struct entry *row = &g->rows.at[order[i].id];
        bool is_small = share_of(g, weight_size(by_self ? row->self : row->total)) < least_box;

        if (g->box_of[row->id] == NO_ID && (!is_small || i < LEAST_BOXES)) {
            g->box_of[row->id] = (uint32_t)g->boxes.len;
            vec_push(&g->boxes, order[i].id);
            g->hottest_self = MAX(g->hottest_self, llabs(box_heat(g, row, FOR_SELF)));
            g->hottest_total = MAX(g->hottest_total, llabs(box_heat(g, row, FOR_CHAIN)));
        }
    }
    free(order);
}

static void count_edge(struct graph *g, struct idmap *known, struct edge like, uint32_t node)
{
    const struct selection *selection = g->answer->selection;
    uint32_t *id = idmap_slot(known, idmap_pair(like.from, like.to * 2 + like.is_direct));

    if (*id == NO_ID) {
        *id = (uint32_t)g->edges.len;
        vec_push(&g->edges, like);
    }

    struct edge *edge = &g->edges.at[*id];
    if (node < edge->counted_until)
        return;
    edge->counted_until = g->answer->tree->end[node];
    if (answer_compares(g->answer))
        vec_push(&edge->nodes, node);
    for (int s = 0; s < selection->side_count; s++)
        edge->weight[s] += selection->sides[s].total[node];
}

static void find_edges(struct graph *g)
{
    const struct calltree *tree = g->answer->tree;
    uint32_t *box_above = mem_ids(tree->count); /* the nearest, at or above each node */
    struct idmap known = {0};

    for (uint32_t node = 1; node < tree->count; node++) {
        uint32_t parent = tree->parent[node];
        struct edge edge = {
            .from = box_above[parent], .to = g->box_of[tree->item[node]], .node = node};

        box_above[node] = edge.to != NO_ID ? edge.to : edge.from;
        if (!g->answer->selection->live[node] || edge.from == NO_ID || edge.to == NO_ID)
            continue;
        edge.is_direct = g->box_of[tree->item[parent]] != NO_ID;
        count_edge(g, &known, edge, node);
    }
    for (size_t i = 0; i < g->edges.len; i++)
        g->edges.at[i].weight[SIDE_BASE] =
            answer_scale_base(g->answer, g->edges.at[i].weight[SIDE_BASE], FOR_CHAIN);
    idmap_free(&known);
    free(box_above);
}

/* The heaviest edges, and whatever else it takes for each box to show its main caller. */
static void pick_edges(struct graph *g)
{
    struct keyed *order = NEW_ARRAY(struct keyed, g->edges.len);
    bool has_caller[MOST_BOXES] = {false};

    for (uint32_t i = 0; i < g->edges.len; i++)
        order[i] = (struct keyed){sort_falling(weight_size(g->edges.at[i].weight)), i};
    sort_keyed(order, g->edges.len);
    for (size_t i = 0; i < g->edges.len; i++) {
        struct edge *edge = &g->edges.at[order[i].id];

        edge->is_drawn = (i < MOST_EDGES && share_of(g, weight_size(edge->weight)) >= least_edge) ||
                         !has_caller[edge->to];
        has_caller[edge->to] |= edge->from != edge->to;
        g->edges_drawn += edge->is_drawn;
    }
    free(order);
}

/* ---- Writing ---- */

/* Writes and clears the text in hand. Graphviz expands entities, and escapes such as \N. */
static void put_text(struct graph *g)
{
    struct buf safe = {0};

    caption_escape(&safe, buf_span(&g->text));
    for (const char *c = buf_text(&safe); *c; c++) {
        if (*c == '"' || *c == '\\')
            fputc('\\', g->out);
        fputc(*c, g->out);
        if (*c == '&')
            fputs("amp;", g->out);
    }
    buf_free(&safe);
    buf_clear(&g->text);
}

static void put_weights(struct graph *g, const char *before, const int64_t weights[SIDE_COUNT])
{
    fputs(before, g->out);
    buf_printf(&g->text, "%s (%s)", describe_amount(g->answer, weights[SIDE_CURRENT]).text,
               human_share(weights[SIDE_CURRENT], describe_whole(g->answer, SIDE_CURRENT)).text);
    if (answer_compares(g->answer))
        buf_printf(&g->text, " %s", describe_change(g->answer, weight_change(weights)).text);
    put_text(g);
}

static void put_calls(struct graph *g, int64_t calls)
{
    if (calls > 0)
        fprintf(g->out, "\\n%s call%s", human_count(calls).text, calls == 1 ? "" : "s");
}

/* From grey to red with the weight; in a comparison, to red for growth and blue for shrinkage. */
static void put_colour(struct graph *g, const char *attribute, int64_t heat, bool is_fill)
{
    static const int red[] = {234, 85, 69}, blue[] = {78, 143, 228};
    int grey = is_fill ? 248 : 150;
    double strength = fmin(
        sqrt((double)llabs(heat) / (double)MAX(is_fill ? g->hottest_self : g->hottest_total, 1)),
        1);

    fprintf(g->out, ", %s=\"#", attribute);
    for (size_t i = 0; i < ARRAY_LEN(red); i++)
        fprintf(g->out, "%02x", grey + (int)(strength * ((heat < 0 ? blue : red)[i] - grey)));
    fputc('"', g->out);
}

static void put_box(struct graph *g, size_t box)
{
    const struct entry *row = &g->rows.at[g->boxes.at[box]];
    const char *name = answer_item(g->answer, row->id)->name;
    const char *module = answer_item_module(g->answer, row->id);

    fprintf(g->out, "  n%zu [label=\"", box);
    shorten_to(&g->text, name, LABEL_WIDTH);
    put_text(g);
    if (*module && !strstr(name, module)) {
        fputs("\\n", g->out);
        caption_cut(&g->text, span_of(module), LABEL_WIDTH);
        put_text(g);
    }
    if (weight_size(row->self))
        put_weights(g, "\\nself ", row->self);
    put_weights(g, row->is_bound ? "\\ntotal at most " : "\\ntotal ", row->total);
    put_calls(g, answer_calls(g->answer, row->sums));
    fputs("\", tooltip=\"", g->out);
    caption_cut(&g->text, span_of(name), TOOLTIP_BYTES);
    put_text(g);
    fprintf(g->out, "\", fontsize=%d", 10 + (int)(20 * sqrt(share_of(g, weight_size(row->self)))));
    put_colour(g, "color", box_heat(g, row, FOR_CHAIN), false);
    put_colour(g, "fillcolor", box_heat(g, row, FOR_SELF), true);
    fputs("];\n", g->out);
}

static void put_edge(struct graph *g, const struct edge *edge)
{
    double share = share_of(g, weight_size(edge->weight));

    fprintf(g->out, "  n%u -> n%u [label=\" ", edge->from, edge->to);
    buf_printf(&g->text, "%s%s", answer_is_bound(g->answer, edge->node) ? "at most " : "",
               describe_amount(g->answer, edge->weight[SIDE_CURRENT]).text);
    if (answer_compares(g->answer))
        buf_printf(&g->text, " (%s)", describe_change(g->answer, weight_change(edge->weight)).text);
    put_text(g);
    if (g->answer->selection->has_edges)
        put_calls(g, g->answer->extras->measures[g->answer->extras->calls].total[edge->node]);
    fprintf(g->out, "\", weight=%d, penwidth=%d%s", 1 + (int)(99 * share),
            1 + (int)(5 * sqrt(share)), edge->is_direct ? "" : ", style=dashed");
    put_colour(g, "color", edge_heat(g, edge), false);
    fputs("];\n", g->out);
}

static void put_omissions(struct graph *g)
{
    int side = g->answer->query.vanished ? SIDE_BASE : SIDE_CURRENT;
    int64_t left_out = 0;

    for (size_t i = 0; i < g->rows.len; i++)
        if (g->box_of[g->rows.at[i].id] == NO_ID)
            left_out += llabs(g->rows.at[i].self[side]);
    if (g->boxes.len < g->rows.len)
        fprintf(g->out, "Left out: %s of %s nodes, with %s of self weight.%s\\l",
                human_count((int64_t)(g->rows.len - g->boxes.len)).text,
                human_count((int64_t)g->rows.len).text,
                human_share(left_out, describe_whole(g->answer, side)).text,
                g->answer->selection->has_chains ? " Dashed edges pass through them." : "");
    if (g->edges_drawn < g->edges.len)
        fprintf(g->out, "Left out: the lightest %zu of the %zu edges between the nodes shown.\\l",
                g->edges.len - g->edges_drawn, g->edges.len);
}

static void put_graph(struct graph *g)
{
    struct buf caption = {0};

    fputs("digraph profile {\n"
          "  graph [fontname=Helvetica, fontsize=16, labelloc=t, labeljust=l, pad=0.3, label=\"",
          g->out);
    caption_run(&caption, g->answer);
    caption_cut(&g->text, buf_span(&caption), CAPTION_BYTES);
    buf_free(&caption);
    put_text(g);
    fputs("\\l", g->out);
    if (answer_compares(g->answer))
        fprintf(g->out, "Red has grown since the base, and blue has shrunk.%s\\l",
                noise_obstacle(g->noise) ? "" : " Grey is within noise.");
    put_omissions(g);
    fputs(" \\l\"];\n"
          "  node [fontname=Helvetica, shape=box, style=\"rounded,filled\"];\n"
          "  edge [fontname=Helvetica, fontsize=10];\n",
          g->out);
    for (size_t i = 0; i < g->boxes.len; i++)
        put_box(g, i);
    for (size_t i = 0; i < g->edges.len; i++)
        if (g->edges.at[i].is_drawn)
            put_edge(g, &g->edges.at[i]);
    fputs("}\n", g->out);
}

bool export_dot(struct engine *engine, const struct answer *answer, FILE *out, struct error *err)
{
    if (!answer_need_totals(answer, err))
        return false;

    (void)engine;
    struct graph g = {.answer = answer,
                      .noise = noise_new(answer),
                      .out = out,
                      .box_of = mem_ids(answer->tree->names->items.len)};
    flat_rows(answer, SORT_NAME, &g.rows);
    /* By total alone, a long chain of callers would crowd out the functions that do the work. */
    pick_boxes(&g, true, MOST_BY_SELF);
    pick_boxes(&g, false, MOST_BOXES);
    find_edges(&g);
    pick_edges(&g);
    put_graph(&g);
    vec_free(&g.rows);
    vec_free(&g.boxes);
    for (size_t i = 0; i < g.edges.len; i++)
        vec_free(&g.edges.at[i].nodes);
    vec_free(&g.edges);
    noise_free(g.noise);
    buf_free(&g.text);
    free(g.box_of);
    return true;
}
