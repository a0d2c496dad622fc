/* Folded stacks: "main;parse;lex 42". With a base each line has two counts, the base's first. */
#include "analysis/flat.h"
#include "base/text.h"
#include "write/writers.h"

/* The format has no escape for its separator. */
static void add_frame(struct buf *line, const char *name)
{
    size_t start = line->len;

    text_escape(line, span_of(name));
    for (size_t i = start; i < line->len; i++)
        if (line->at[i] == ';')
            line->at[i] = ':';
}

static void put_line(const struct answer *answer, struct buf *line,
                     const int64_t weights[SIDE_COUNT], FILE *out)
{
    size_t stack_len = line->len;

    if (!weights[SIDE_CURRENT] && !weights[SIDE_BASE])
        return;
    for (int s = answer_compares(answer) ? SIDE_BASE : SIDE_CURRENT; s >= 0; s--) {
        buf_putc(line, ' ');
        decimal_print(line, answer_decimal(answer, weights[s]));
    }
    buf_putc(line, '\n');
    fwrite(line->at, 1, line->len, out);
    buf_cut(line, stack_len);
}

static void put_leaves(const struct answer *answer, struct buf *line, FILE *out)
{
    entry_vec rows = {0};

    flat_rows(answer, SORT_NAME, &rows);
    for (size_t i = 0; i < rows.len; i++) {
        buf_clear(line);
        add_frame(line, answer_item(answer, rows.at[i].id)->bare_name);
        put_line(answer, line, rows.at[i].self, out);
    }
    vec_free(&rows);
}

/* By node, as an array to free. Bare leaves have a path only in a split tree. */
static int64_t *weigh_nodes(const struct answer *answer, int side, enum bucket_use use)
{
    int64_t *weights = NEW_ARRAY(int64_t, answer->tree->count);

    for (size_t i = 0; side < answer->selection->side_count && i < answer->profile->buckets.len;
         i++)
        weights[answer->tree->node_of[i]] +=
            selection_weight(&answer->selection->sides[side], i, use);
    return weights;
}

static bool put_chains(const struct answer *answer, struct buf *line, FILE *out, struct error *err)
{
    enum { LONG_LINE = 16 << 10 }; /* many of these are too long to wait for */
    const struct calltree *tree = answer->tree;
    const struct selection *selection = answer->selection;
    size_t *line_end = NEW_ARRAY(size_t, tree->count);
    enum bucket_use use = selection->has_chains ? FOR_CHAIN : FOR_SELF;
    int64_t *current = weigh_nodes(answer, SIDE_CURRENT, use),
            *base = weigh_nodes(answer, SIDE_BASE, use);
    bool ok = true;

    for (uint32_t node = 1; ok && node < tree->count && !ferror(out); node++) {
        int64_t weights[SIDE_COUNT] = {current[node], answer_scale_base(answer, base[node], use)};

        ok = line->len > LONG_LINE
                 ? progress_report(answer->catalog->progress, "writing", node, tree->count, err)
                 : progress_step(answer->catalog->progress, "writing", node, tree->count, err);
        if (selection->has_chains && !selection->live[node])
            continue;
        buf_cut(line, line_end[tree->parent[node]]);
        buf_separate(line, ";");
        add_frame(line, answer_item(answer, tree->item[node])->bare_name);
        line_end[node] = line->len;
        put_line(answer, line, weights, out);
    }
    free(line_end);
    free(current);
    free(base);
    return ok;
}

bool export_folded(struct engine *engine, const struct answer *answer, FILE *out, struct error *err)
{
    struct buf line = {0};
    bool ok = true;

    (void)engine;
    if (answer->profile->has_edges) /* its functions would read as calling nothing */
        ok = answer_need_chains(answer, err);
    else if (answer->selection->has_chains || answer->query.split.len)
        ok = put_chains(answer, &line, out, err);
    else
        put_leaves(answer, &line, out);
    buf_free(&line);
    return ok;
}
