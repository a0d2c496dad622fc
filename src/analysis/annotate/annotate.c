#include <inttypes.h>

#include "analysis/annotate/annotator.h"
#include "base/sort.h"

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
                                .address = NO_OFFSET,
                                .callee = NO_ID,
                                .jump = NO_ID};
}

size_t annotate_row(struct annotator *a, enum row_kind kind, const char *text)
{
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
    vec_push(&a->out->frame_rows, (struct frame_row){hit->frame, (uint32_t)row});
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
    if (row->name)
        buf_printf(out, row->kind == ROW_CODE ? " <%s%s>" : "%s%s", row->name, row->suffix);
    while ((row->inlined_name || row->shows_place) && out->len - start < COMMENT_COLUMN)
        buf_putc(out, ' ');
    if (row->inlined_name)
        buf_printf(out, " ; inlined %s", row->inlined_name);
    if (row->shows_place)
        buf_printf(out, " ; %s:%" PRIu32, span_basename(span_of(row->file)).at, row->line);
}

/* ---- Weight that has no code or source ---- */

static size_t add_address_row(struct annotator *a, const struct hit *hit)
{
    const struct profile *p = a->profile;
    const struct frame *frame = &p->frames.at[hit->frame];
    const struct location *location = hit_location(a, hit);
    struct buf text = {0};

    if (location->into_symbol != NO_ID && hit->frame == location->first_frame)
        buf_printf(&text, "%s+0x%" PRIx32, a->out->name, location->into_symbol);
    else
        buf_printf(&text, "%s!+0x%" PRIx64, *a->out->module ? a->out->module : "unknown",
                   location->offset);
    if (location->is_return)
        buf_puts(&text, " (after a call)");

    size_t row = annotate_row(a, ROW_ADDRESS, buf_text(&text));
    a->out->rows.at[row].address = location->offset;
    a->out->rows.at[row].line = frame->line;
    a->out->rows.at[row].file = frame->file ? profile_text(p, frame->file) : NULL;
    buf_free(&text);
    return row;
}

/* Two builds put a function at two addresses, so a comparison goes by the offset within it. */
static uint64_t address_key(const struct annotator *a, const struct hit *hit)
{
    const struct location *location = hit_location(a, hit);

    if (!profile_has_base(a->profile))
        return location->offset;
    return location->into_symbol != NO_ID && hit->frame == location->first_frame
               ? location->into_symbol
               : location->offset | 1ULL << 63;
}

static void annotate_addresses(struct annotator *a)
{
    struct keyed *order = NEW_ARRAY(struct keyed, a->hits.len);
    size_t count = 0, row = 0;

    for (uint32_t i = 0; i < a->hits.len; i++) {
        const struct hit *hit = &a->hits.at[i];

        if (hit->is_wanted && !hit->is_listed && hit_location(a, hit)->offset != NO_OFFSET)
            order[count++] = (struct keyed){address_key(a, hit), i};
    }
    sort_keyed(order, count);
    if (count && a->out->rows.len)
        annotate_row(a, ROW_HEADING, "other addresses");
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || order[i].key != order[i - 1].key)
            row = add_address_row(a, &a->hits.at[order[i].id]);
        annotate_hit(a, &a->hits.at[order[i].id], row);
    }
    free(order);
}

static void annotate_rest(struct annotator *a)
{
    size_t row = SIZE_MAX;

    for (size_t i = 0; i < a->hits.len; i++) {
        if (a->hits.at[i].is_listed || !a->hits.at[i].is_wanted)
            continue;
        if (a->out->rows.len == 0)
            annotate_note(a, "the capture has neither lines nor addresses for this function");
        if (row == SIZE_MAX)
            row = annotate_row(a, ROW_ADDRESS, "(no line or address)");
        annotate_hit(a, &a->hits.at[i], row);
    }
}

/* ---- The whole ---- */

static void collect_hits(struct annotator *a, uint32_t item, bool with_totals)
{
    bool any = false;

    a->hits.len = 0;
    for (uint32_t frame = a->first_frame[item]; frame != NO_ID; frame = a->next_frame[frame])
        vec_push(&a->hits, (struct hit){.frame = frame, .heat = heat_of(a->weights[frame])});
    if (with_totals)
        annotate_weigh_hits(a);
    for (size_t i = 0; i < a->hits.len; i++)
        any |= a->hits.at[i].heat != 0;
    for (size_t i = 0; i < a->hits.len; i++)
        a->hits.at[i].is_wanted = a->hits.at[i].heat || !any;
}

/* Each listing falls back on what there is. */
static bool list_hits(struct annotator *a, struct error *err)
{
    enum listing listing = a->answer->query.listing;

    if (listing == LISTING_SOURCE)
        annotate_source(a);
    if (listing == LISTING_SOURCE && a->out->rows.len == 0)
        annotate_note(a, "no source lines are known for this function");
    if (a->out->rows.len == 0 && !annotate_code(a, listing != LISTING_CODE, err))
        return false;
    if (listing == LISTING_BOTH)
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
    collect_hits(a, item, with_totals);
}

/* Lists whatever weight is on no row yet. */
static void finish(struct annotator *a, uint32_t item)
{
    annotate_addresses(a);
    annotate_source(a);
    annotate_rest(a);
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
