/* The disassembly. Two instructions are neighbours in it only if they are in memory. */
#include <inttypes.h>

#include "analysis/annotate/pieces.h"
#include "base/human.h"
#include "names/clone.h"

struct lister {
    struct annotator *a;
    bool with_source;
    decoded_vec decoded;
    struct idmap rows;       /* by place: an instruction's, or that of the gap that stands for it */
    VEC(struct keyed) jumps; /* the place that each leads to, and its row */
    /* Of the piece before: */
    uint64_t end;             /* as a place */
    const char *missing_rest; /* why it stops short of its function's end, or NULL */
};

static uint64_t place_of(const struct site *site, uint64_t address)
{
    return hash_mix(site->origin, address);
}

static void add_heading(struct annotator *a, const struct piece *piece)
{
    const struct profile *p = a->profile;
    const struct site *site = piece->sites;
    const struct mapping *mapping = site_mapping(a, site);
    uint32_t function = p->frames.at[hit_location(a, site->hit)->first_frame].function;
    struct span host = span_of(profile_text(p, function_plain_name(&p->functions.at[function])));
    struct arena *arena = &a->out->arena;

    if (!site->binary) {
        annotate_row(a, ROW_HEADING,
                     arena_printf(arena, "%s: %" PRIu32 " bytes generated at 0x%" PRIx64, host.at,
                                  mapping->code_size, mapping->start));
        return;
    }
    if (!piece_is_own(a, piece)) {
        annotate_row(a, ROW_HEADING, "inlined into ");
        vec_last(&a->out->rows).name = annotate_name(a, host);
        return;
    }
    const struct routine *routine = binary_routine(site->binary, site->start);
    if (site->address == NO_OFFSET && routine && routine->name)
        host = routine_name(routine);

    bool is_clone = clone_of(host).stem.len < host.len;
    annotate_row(a, ROW_HEADING,
                 arena_printf(arena, "0x%" PRIx64 " in %s%s", site->start, site->binary->file.path,
                              is_clone ? ": " : ""));
    if (is_clone)
        annotate_name_exactly(a, host, &vec_last(&a->out->rows));
}

/* ---- Gaps ---- */

static void add_counted_gap(struct annotator *a, size_t count, const char *what, const char *rest)
{
    annotate_row(a, ROW_GAP,
                 arena_printf(&a->out->arena, "... %s %s%s %s", human_count((int64_t)count).text,
                              what, count == 1 ? "" : "s", rest));
}

/* For the decoded instructions from `first` up to `end`, if there are any. */
static void leave_out(struct lister *l, const struct site *site, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        *idmap_slot(&l->rows, place_of(site, l->decoded.at[i].row.address)) =
            (uint32_t)l->a->out->rows.len;
    if (first < end)
        add_counted_gap(l->a, end - first, "instruction", "of the caller");
}

static const char *why_unbounded(const struct site *site)
{
    return site->is_too_large             ? "... the function is too large to list whole"
           : site->bounds == BOUNDS_START ? "... where the function ends is unknown"
                                          : "... the function's bounds are unknown";
}

static void close_piece(struct lister *l)
{
    if (l->missing_rest)
        annotate_row(l->a, ROW_GAP, l->missing_rest);
    l->missing_rest = NULL;
}

/* Lone instructions have no heading but for their side, and one gap between two of them says
 * enough. */
static void open_piece(struct lister *l, const struct piece *piece, bool is_other_side)
{
    if (!piece->is_lone || is_other_side) {
        close_piece(l);
        add_heading(l->a, piece);
    }
    if (piece->is_lone &&
        (!l->missing_rest || l->end != place_of(piece->sites, piece->sites->start)))
        annotate_row(l->a, ROW_GAP, l->missing_rest ? "..." : why_unbounded(piece->sites));
}

static void note_end(struct lister *l, const struct site *site)
{
    uint64_t end = vec_last(&l->decoded).row.address + vec_last(&l->decoded).size;

    l->end = place_of(site, end);
    l->missing_rest = site->bounds != BOUNDS_BOTH ? why_unbounded(site)
                      : end < site->end           ? "... the file lacks the rest of the code"
                                                  : NULL;
}

/* ---- Instructions ---- */

static bool is_same_line(const struct listing_row *a, const struct listing_row *b)
{
    return a->line == b->line && strcmp(a->file ? a->file : "", b->file ? b->file : "") == 0;
}

static void add_instruction(struct lister *l, const struct site *site,
                            const struct decoded *decoded)
{
    uint32_t row = (uint32_t)l->a->out->rows.len;

    *idmap_slot(&l->rows, place_of(site, decoded->row.address)) = row;
    if (decoded->jumps_to != NO_OFFSET)
        vec_push(&l->jumps, (struct keyed){place_of(site, decoded->jumps_to), row});
    vec_push(&l->a->out->rows, decoded->row);
}

static void add_rows(struct lister *l, const struct piece *piece)
{
    struct annotator *a = l->a;
    const struct site *site = piece->sites, *end = site + piece->count;
    bool is_traced = site->absent && piece_is_own(a, piece);
    struct listing_row latest = {0};
    size_t unlisted = 0; /* the first instruction that is neither listed nor in a gap */

    for (size_t i = 0; i < l->decoded.len; i++) {
        struct decoded *decoded = &l->decoded.at[i];
        struct listing_row *row = &decoded->row;
        bool is_hit = site < end && site->address - row->address < decoded->size;

        if (!is_hit && !decoded->is_ours)
            continue;
        if (is_hit && !row->line) {
            row->file = profile_text(a->profile, a->profile->frames.at[site->hit->frame].file);
            row->line = a->profile->frames.at[site->hit->frame].line;
        }
        leave_out(l, piece->sites, unlisted, i);
        if (l->with_source && row->line && !is_same_line(row, &latest)) {
            row->shows_place = !annotate_source_row(a, row->file, row->line, piece->sites->hit);
            latest = *row;
        }
        add_instruction(l, piece->sites, decoded);
        if (is_traced)
            vec_push(&a->traces[a->absent == 1 << SIDE_CURRENT],
                     (struct keyed){row->address, (uint32_t)a->out->rows.len - 1});
        for (; site < end && site->address - row->address < decoded->size; site++) {
            annotate_hit(a, site->hit, a->out->rows.len - 1);
            site->hit->cannot_call = row->flow != FLOW_CALL;
            site->hit->target = row->target;
        }
        unlisted = i + 1;
    }
    leave_out(l, piece->sites, unlisted, l->decoded.len);
}

bool annotate_code(struct annotator *a, bool with_source, struct error *err)
{
    struct lister l = {.a = a, .with_source = with_source};
    struct pieces pieces = {0};
    bool ok = true;

    pieces_find(a, &pieces);
    for (size_t i = 0; ok && i < pieces.list.len; i++) {
        const struct piece *piece = &pieces.list.at[i];
        bool is_other_side = piece->sites->absent != (i ? piece[-1].sites->absent : 0);

        a->absent = piece->sites->absent;
        if (piece_decode(a, piece, &l.decoded)) {
            open_piece(&l, piece, is_other_side);
            add_rows(&l, piece);
            note_end(&l, piece->sites);
        }
        ok =
            progress_report(a->answer->catalog->progress, "disassembling", i, pieces.list.len, err);
    }
    close_piece(&l);
    a->absent = 0;
    if (pieces.unwanted && a->out->rows.len)
        add_counted_gap(a, pieces.unwanted, "more piece", "without weight");
    for (size_t i = 0; i < l.jumps.len; i++)
        a->out->rows.at[l.jumps.at[i].id].jump = idmap_get(&l.rows, l.jumps.at[i].key);
    vec_free(&l.decoded);
    vec_free(&l.jumps);
    idmap_free(&l.rows);
    pieces_free(&pieces);
    return ok;
}
