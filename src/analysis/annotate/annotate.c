#include <inttypes.h>

#include "analysis/annotate/annotator.h"

const struct answer *annotate_ask(struct engine *engine, const struct query *query,
                                  struct subject *subject, struct error *err)
{
    struct query by_function = *query;

    by_function.by = BY_FUNCTION;
    const struct answer *answer = subject_ask(engine, &by_function, subject, err);
    if (answer || err->kind == ERROR_CANCELLED || query->by == BY_FUNCTION || !query->symbol)
        return answer;
    const struct answer *as_named = subject_ask(engine, query, subject, err);
    if (!as_named)
        return NULL;

    bool is_place = query->by == BY_ADDRESS || query->by == BY_LINE;
    uint32_t item = subject->entry.id, frame = answer_item(as_named, item)->frame;
    by_function.exclude_blocked = as_named->query.exclude_blocked;
    counted_drop(as_named);
    answer = engine_ask(engine, &by_function, err);
    if (!answer ||
        !subject_of(answer, is_place ? BY_FUNCTION : query->by,
                    is_place ? answer->tree->names->of_frame[frame] : item, subject, err)) {
        counted_drop(answer);
        return NULL;
    }
    subject->is_group = !is_place;
    return answer;
}

struct annotator *annotator_new(const struct answer *answer)
{
    const struct profile *p = answer->profile;
    const struct frame_names *names = answer->tree->names;
    struct annotator *a = NEW(struct annotator);

    *a = (struct annotator){.answer = answer,
                            .profile = p,
                            .has_base = profile_has_base(p),
                            .weights = mem_alloc(p->frames.len + 1, sizeof *a->weights),
                            .first_frame = mem_ids(names->items.len),
                            .next_frame = mem_ids(p->frames.len)};
    for (int s = 0; s < answer->selection->side_count; s++)
        for (size_t i = 0; i < p->buckets.len; i++)
            a->weights[answer->tree->leaf_of[i]][s] +=
                selection_weight(&answer->selection->sides[s], i, FOR_SELF);
    for (uint32_t frame = (uint32_t)p->frames.len; frame-- > 0;) {
        a->next_frame[frame] = a->first_frame[names->of_frame[frame]];
        a->first_frame[names->of_frame[frame]] = frame;
    }
    return a;
}

void annotator_free(struct annotator *a)
{
    for (size_t i = 0; i < a->binaries.len; i++) {
        binary_close(a->binaries.at[i].binary);
        idmap_free(&a->binaries.at[i].slots);
        idmap_free(&a->binaries.at[i].named);
    }
    for (size_t i = 0; i < a->sources.len; i++) {
        srcfile_free(a->sources.at[i]);
        free(a->sources.at[i]);
    }
    idmap_free(&a->binary_ids);
    vec_free(&a->binaries);
    memo_free(&a->source_ids);
    vec_free(&a->sources);
    vec_free(&a->hits);
    annotate_unpair(a);
    vec_free(&a->pairs);
    for (int s = 0; s < SIDE_COUNT; s++)
        vec_free(&a->traces[s]);
    free(a->builds);
    arena_free(&a->arena);
    chains_free(&a->chains);
    memo_free(&a->given_ids);
    vec_free(&a->given);
    free(a->weights);
    free(a->first_frame);
    free(a->next_frame);
    free(a);
}

void annotation_free(struct annotation *annotation)
{
    vec_free(&annotation->rows);
    vec_free(&annotation->notes);
    vec_free(&annotation->frame_rows);
    vec_free(&annotation->reaches);
    arena_free(&annotation->arena);
    *annotation = (struct annotation){0};
}

/* ---- Rows ---- */

struct listing_row annotate_new_row(struct annotator *a, enum row_kind kind, const char *text)
{
    return (struct listing_row){.kind = kind,
                                .text = arena_copy(&a->out->arena, span_of(text)),
                                .suffix = "",
                                .absent = a->absent,
                                .address = NO_OFFSET,
                                .callee = NO_ID,
                                .jump = NO_ID};
}

size_t annotate_row(struct annotator *a, enum row_kind kind, const char *text)
{
    if (kind == ROW_HEADING && a->absent)
        text = arena_printf(&a->out->arena, "%s only: %s",
                            a->absent == 1 << SIDE_BASE ? "current" : "base", text);
    vec_push(&a->out->rows, annotate_new_row(a, kind, text));
    return a->out->rows.len - 1;
}

static void add_weight(struct annotator *a, uint32_t frame, size_t row)
{
    for (int s = 0; s < SIDE_COUNT; s++)
        a->out->rows.at[row].self[s] += a->weights[frame][s];
}

void annotate_hit(struct annotator *a, struct hit *hit, size_t row)
{
    add_weight(a, hit->frame, row);
    vec_push(&a->out->frame_rows,
             (struct frame_row){hit->frame, (uint32_t)row, (uint32_t)(hit - a->hits.at)});
    a->out->rows.at[row].absent &= ~hit->sides;
    hit->is_listed = true;
}

void annotate_note(struct annotator *a, const char *format, ...)
{
    enum { MOST_NOTES = 3 };
    struct buf text = {0};
    bool is_wanted = a->out->notes.len < MOST_NOTES;
    va_list args;

    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    for (size_t i = 0; i < a->out->notes.len; i++)
        is_wanted &= !span_is(buf_span(&text), a->out->notes.at[i]);
    if (is_wanted)
        vec_push(&a->out->notes, arena_copy(&a->out->arena, buf_span(&text)));
    buf_free(&text);
}

void listing_row_spell(struct buf *out, const struct listing_row *row)
{
    enum { COMMENT_COLUMN = 24 };
    size_t start = out->len;

    buf_puts(out, row->text);
    if (row->operand)
        buf_printf(out, " # 0x%" PRIx64, row->operand);
    if (row->name)
        buf_printf(out, row->kind == ROW_CODE ? " <%s%s>" : "%s%s", row->name, row->suffix);
    while ((row->inlined_name || row->shows_place) && out->len - start < COMMENT_COLUMN)
        buf_putc(out, ' ');
    if (row->inlined_name)
        buf_printf(out, " ; inlined %s", row->inlined_name);
    if (row->shows_place)
        buf_printf(out, " ; %s:%" PRIu32, span_basename(span_of(row->file)).at, row->line);
}

/* ---- The whole ---- */

static void collect_hits(struct annotator *a, uint32_t item, bool with_totals)
{
    bool any = false;

    a->hits.len = 0;
    a->sides_with_hits = 0;
    for (uint32_t id = a->first_frame[item]; id != NO_ID; id = a->next_frame[id]) {
        const struct frame *frame = &a->profile->frames.at[id];

        vec_push(&a->hits, (struct hit){.frame = id,
                                        .heat = heat_of(a->weights[id]),
                                        .sides = annotate_frame_sides(a, id),
                                        .line = idmap_pair(frame->file, frame->line)});
        a->sides_with_hits |= vec_last(&a->hits).sides;
    }
    if (with_totals)
        annotate_weigh_hits(a);
    for (size_t i = 0; i < a->hits.len; i++)
        any |= a->hits.at[i].heat != 0;
    for (size_t i = 0; i < a->hits.len; i++)
        a->hits.at[i].is_wanted = a->hits.at[i].heat || !any;
}

static void start_again(struct annotator *a)
{
    a->out->rows.len = a->out->frame_rows.len = a->out->notes.len = 0;
    for (size_t i = 0; i < a->hits.len; i++)
        a->hits.at[i].is_listed = false;
}

/* A screen has room for few. */
static void note_first(struct annotation *out, const char *note)
{
    vec_push(&out->notes, note);
    memmove(out->notes.at + 1, out->notes.at, (out->notes.len - 1) * sizeof note);
    out->notes.at[0] = note;
}

static bool has_lines(const struct annotator *a)
{
    for (size_t i = 0; i < a->hits.len; i++)
        if (a->hits.at[i].is_wanted && (uint32_t)a->hits.at[i].line)
            return true;
    return false;
}

/*
 * Each listing falls back on what there is. Code is read even for lines alone: it tells what they
 * call, and which of two builds are the same.
 */
static bool list_hits(struct annotator *a, struct error *err)
{
    enum listing listing = a->answer->query.listing;

    if (listing == LISTING_SOURCE && !has_lines(a))
        annotate_note(a, "no source lines are known for this function");
    if (!annotate_code(a, listing == LISTING_BOTH, err))
        return false;

    const char *doubt = annotate_pair_lines(a);
    bool only_lines_compare = listing == LISTING_BOTH && a->pairs.len && a->out->rows.len;
    if (only_lines_compare || (listing == LISTING_SOURCE && has_lines(a)))
        start_again(a);
    a->out->is_paired_by_guess = doubt && a->pairs.len;
    if (doubt && (listing != LISTING_CODE || a->out->rows.len == 0))
        note_first(a->out, doubt);
    if (only_lines_compare)
        annotate_note(
            a, "the builds differ, so lines are compared; --listing code shows each one's code");
    if (listing != LISTING_CODE)
        annotate_source(a);
    return true;
}

/* --normalize scales the running sum, so that the rounded rows still add up. */
static void sum_rows(struct annotator *a)
{
    struct annotation *out = a->out;
    int64_t base = 0;

    for (size_t i = 0; i < out->rows.len; i++) {
        int64_t *self = out->rows.at[i].self;

        out->self[SIDE_CURRENT] += self[SIDE_CURRENT];
        if (self[SIDE_BASE] == 0)
            continue;
        base += self[SIDE_BASE];
        int64_t scaled = answer_scale_base(a->answer, base, FOR_SELF);
        self[SIDE_BASE] = (int64_t)((uint64_t)scaled - (uint64_t)out->self[SIDE_BASE]);
        out->self[SIDE_BASE] = scaled;
    }
}

static void start(struct annotator *a, uint32_t item, bool with_totals, struct annotation *out)
{
    annotation_free(out);
    out->name = answer_item(a->answer, item)->bare_name;
    out->module = answer_item_module(a->answer, item);
    a->item = item;
    a->out = out;
    a->pairs_lines = false;
    a->traces[SIDE_CURRENT].len = a->traces[SIDE_BASE].len = 0;
    annotate_unpair(a);
    collect_hits(a, item, with_totals);
}

/* Lists whatever weight is on no row yet. */
static void finish(struct annotator *a, uint32_t item)
{
    annotate_addresses(a);
    annotate_source(a);
    annotate_rest(a);
    a->absent = 0;
    if (item == ITEM_NO_STACK)
        add_weight(a, no_stack_frame(a->profile), annotate_row(a, ROW_ADDRESS, a->out->name));
    sum_rows(a);
}

bool annotate(struct annotator *a, uint32_t item, struct annotation *out, struct error *err)
{
    start(a, item, true, out);
    if (!list_hits(a, err))
        return false;
    finish(a, item);
    annotate_totals(a);
    return true;
}

void annotate_briefly(struct annotator *a, uint32_t item, int64_t least, struct annotation *out)
{
    start(a, item, false, out);
    for (size_t i = 0; i < a->hits.len; i++) {
        uint32_t frame = a->hits.at[i].frame;

        a->hits.at[i].is_wanted &=
            a->weights[frame][SIDE_CURRENT] >= least || a->profile->frames.at[frame].line;
    }
    annotate_source(a);
    finish(a, item);
}

/* A function that the capture gives no lines may still say where it is defined. */
static struct source_line definition_of(const struct profile *p, const struct item *item)
{
    const char *file = item_file(p, item);

    if (!*file)
        return (struct source_line){0};
    const struct function *function = &p->functions.at[p->frames.at[item->frame].function];
    return (struct source_line){file, function->is_symbol ? 0 : (uint32_t)(function->start >> 32)};
}

struct source_line annotate_hottest_line(const struct answer *answer, uint32_t item)
{
    const struct profile *p = answer->profile;
    struct source_line best = definition_of(p, answer_item(answer, item));
    struct annotator *a = annotator_new(answer);
    struct annotation lines = {0};
    uint64_t most = 0;

    start(a, item, true, &lines);
    annotate_source(a);
    annotate_totals(a);
    for (size_t i = 0; i < lines.frame_rows.len; i++) {
        const struct frame *frame = &p->frames.at[lines.frame_rows.at[i].frame];
        uint64_t heat = heat_of(lines.rows.at[lines.frame_rows.at[i].row].total);

        if (frame->file && heat > most) {
            best = (struct source_line){profile_text(p, frame->file), frame->line};
            most = heat;
        }
    }
    annotation_free(&lines);
    annotator_free(a);
    return best;
}
