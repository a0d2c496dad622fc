#include <inttypes.h>

#include "analysis/annotate/annotator.h"
#include "base/sort.h"
#include "names/tidy.h"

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
    for (size_t i = 0; i < a->binaries.len; i++)
        binary_close(a->binaries.at[i].binary);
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
    arena_free(&annotation->arena);
    *annotation = (struct annotation){0};
}

/* ---- Rows ---- */

size_t annotate_row(struct annotator *a, enum row_kind kind, const char *text)
{
    vec_push(&a->out->rows, (struct listing_row){.kind = kind,
                                                 .text = arena_copy(&a->out->arena, span_of(text)),
                                                 .address = NO_OFFSET});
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

void annotate_name(const struct annotator *a, struct buf *out, struct span symbol)
{
    struct buf whole = {0};

    buf_add(&whole, symbol);
    if (a->answer->query.raw || !tidy_name(out, buf_text(&whole)))
        buf_add(out, symbol);
    buf_free(&whole);
}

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

static void collect_hits(struct annotator *a, uint32_t item)
{
    bool any = false;

    a->hits.len = 0;
    for (uint32_t frame = a->first_frame[item]; frame != NO_ID; frame = a->next_frame[frame]) {
        struct hit hit = {.frame = frame,
                          .is_wanted =
                              a->weights[frame][SIDE_CURRENT] || a->weights[frame][SIDE_BASE]};

        vec_push(&a->hits, hit);
        any |= hit.is_wanted;
    }
    for (size_t i = 0; !any && i < a->hits.len; i++)
        a->hits.at[i].is_wanted = true;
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

static void start(struct annotator *a, uint32_t item, struct annotation *out)
{
    annotation_free(out);
    out->name = answer_item(a->answer, item)->bare_name;
    out->module = answer_item_module(a->answer, item);
    a->out = out;
    collect_hits(a, item);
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
    start(a, item, out);
    if (!list_hits(a, err))
        return false;
    finish(a, item);
    return true;
}

void annotate_briefly(struct annotator *a, uint32_t item, int64_t least, struct annotation *out)
{
    start(a, item, out);
    for (size_t i = 0; i < a->hits.len; i++) {
        uint32_t frame = a->hits.at[i].frame;

        a->hits.at[i].is_wanted &=
            a->weights[frame][SIDE_CURRENT] >= least || a->profile->frames.at[frame].line;
    }
    annotate_source(a);
    finish(a, item);
}
