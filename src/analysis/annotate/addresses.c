/* Weight that has no code or source. */
#include <inttypes.h>

#include "analysis/annotate/annotator.h"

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

    if (!a->has_base)
        return location->offset;
    return location->into_symbol != NO_ID && hit->frame == location->first_frame
               ? location->into_symbol
               : location->offset | 1ULL << 63;
}

/* A side whose weight has all been listed in another way is unknown in what is left. */
static int absent_from_rest(struct annotator *a)
{
    int listed = 0, left = 0;

    for (size_t i = 0; i < a->hits.len; i++) {
        const struct hit *hit = &a->hits.at[i];

        listed |= hit->is_wanted && hit->is_listed ? hit->sides : 0;
        left |= hit->is_wanted && !hit->is_listed ? hit->sides : 0;
    }
    return annotate_sides_differ(a) ? listed & ~left : 0;
}

void annotate_addresses(struct annotator *a)
{
    struct keyed *order = NEW_ARRAY(struct keyed, a->hits.len);
    size_t count = 0, row = 0;

    for (uint32_t i = 0; i < a->hits.len; i++) {
        const struct hit *hit = &a->hits.at[i];

        if (hit->is_wanted && !hit->is_listed && hit_location(a, hit)->offset != NO_OFFSET)
            order[count++] = (struct keyed){address_key(a, hit), i};
    }
    sort_keyed(order, count);
    a->absent = absent_from_rest(a);
    if (count && !a->absent && a->sides_with_hits == BOTH_SIDES && annotate_sides_differ(a) &&
        annotate_build_of(a, hit_location(a, &a->hits.at[order->id])->mapping).first)
        annotate_note(a,
                      "the builds differ, so one offset may not be the same instruction in both");
    if (count && a->out->rows.len)
        annotate_row(a, ROW_HEADING, "other addresses");
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || order[i].key != order[i - 1].key)
            row = add_address_row(a, &a->hits.at[order[i].id]);
        annotate_hit(a, &a->hits.at[order[i].id], row);
    }
    free(order);
}

void annotate_rest(struct annotator *a)
{
    size_t row = SIZE_MAX;

    a->absent = absent_from_rest(a);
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
