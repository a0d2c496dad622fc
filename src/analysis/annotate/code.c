/*
 * The disassembly. A function may be several pieces of code: its cold part, each time that a JIT
 * compiled it, each function that it was inlined into. They are listed hottest first.
 */
#include <inttypes.h>

#include "analysis/annotate/annotator.h"

enum { LARGEST_PIECE = 4 << 20, COMMENT_COLUMN = 24 };

/* Where a hit lies. Sites of one origin and start are one piece. */
struct site {
    uint64_t origin; /* which binary, or which generated code */
    uint64_t start, end, address;
    struct binary *binary; /* NULL for generated code */
    struct hit *hit;
};

struct piece {
    const struct site *sites; /* by address */
    size_t count;
    uint64_t heat;
    bool is_lone; /* one instruction, of a function whose bounds are unknown */
};

struct decoded {
    struct listing_row row;
    size_t size;
    bool is_ours; /* not just a neighbour in the function that this one was inlined into */
};

struct lister {
    struct annotator *a;
    bool with_source;
    VEC(struct decoded) decoded;
    struct buf text;
};

/* ---- Finding the pieces ---- */

static struct binary *binary_for(struct annotator *a, uint32_t mapping)
{
    uint32_t *id = idmap_slot(&a->binary_ids, a->profile->mappings.at[mapping].binary);
    struct error err;

    if (*id == NO_ID) {
        struct binary *binary = binary_reopen(a->profile, mapping, &err);

        *id = (uint32_t)a->binaries.len;
        vec_push(&a->binaries,
                 (struct opened){binary, binary ? NULL : arena_copy(&a->arena, span_of(err.text))});
    }
    if (a->binaries.at[*id].problem)
        annotate_note(a, "no code: %s", a->binaries.at[*id].problem);
    return a->binaries.at[*id].binary;
}

/* Without the bounds of a function, there is still the code from its start, or at the address. */
static bool find_bounds(const struct location *location, struct site *site)
{
    const struct routine *routine = binary_routine(site->binary, site->address);
    bool knows_start = location->into_symbol < LARGEST_PIECE &&
                       location->into_symbol >= (uint32_t)location->is_return;

    site->start = site->address - (knows_start ? location->into_symbol - location->is_return : 0);
    site->end = site->address + 1;
    if (routine && routine->end - routine->start <= LARGEST_PIECE) {
        site->start = routine->start;
        site->end = routine->end;
    } else if (!knows_start && location->is_return) {
        return false;
    }
    return site->start <= site->address && site->end > site->address &&
           binary_code(site->binary, site->start).len > site->address - site->start;
}

static bool find_site(struct annotator *a, struct hit *hit, struct site *site)
{
    const struct location *location = hit_location(a, hit);
    const struct mapping *mapping = &a->profile->mappings.at[location->mapping];
    uint64_t offset = location->offset - location->is_return;

    *site = (struct site){.origin = mapping->binary, .hit = hit};
    if (location->offset == NO_OFFSET)
        return false;
    if (mapping->code) {
        *site = (struct site){.origin = idmap_pair(location->mapping, 0),
                              .start = 0,
                              .end = mapping->code_size,
                              .address = offset,
                              .hit = hit};
        return offset < mapping->code_size;
    }
    if (!mapping->binary && hit->is_wanted && location->mapping != NO_MAPPING)
        annotate_note(a, "no code: %s",
                      a->profile->frames.at[hit->frame].flags & FRAME_JIT
                          ? "the JIT log has none; a jitdump or .ll log does"
                      : a->profile->frames.at[hit->frame].flags & FRAME_KERNEL
                          ? "that takes the kernel's vmlinux"
                          : "give the binary on the command line, or with --symbol-path DIR");
    site->binary = mapping->binary ? binary_for(a, location->mapping) : NULL;
    return site->binary &&
           binary_address(site->binary, a->profile, mapping, offset, &site->address) &&
           find_bounds(location, site);
}

static int compare_sites(const void *first, const void *second)
{
    const struct site *a = first, *b = second;

    if (a->origin != b->origin)
        return a->origin < b->origin ? -1 : 1;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

static int compare_pieces(const void *first, const void *second)
{
    const struct piece *a = first, *b = second;

    if (a->is_lone != b->is_lone) /* they go first, by address, as they have no heading */
        return a->is_lone ? -1 : 1;
    if (a->heat != b->heat && !a->is_lone)
        return a->heat > b->heat ? -1 : 1;
    return compare_sites(a->sites, b->sites);
}

/* ---- Decoding a piece ---- */

static const struct mapping *mapping_of(const struct annotator *a, const struct site *site)
{
    return &a->profile->mappings.at[hit_location(a, site->hit)->mapping];
}

static enum machine machine_of(const struct annotator *a, const struct site *site)
{
    if (!site->binary)
        return machine_named(
            profile_fact(a->profile, mapping_of(a, site)->capture, "architecture"));
    const struct routine *routine = binary_routine(site->binary, site->start);
    return routine && routine->is_thumb ? MACHINE_THUMB : site->binary->machine;
}

/* Appends a name to the text that the row will get. */
static void add_name(struct lister *l, struct listing_row *row, struct span symbol)
{
    size_t start = l->text.len;

    annotate_name(l->a, &l->text, symbol);
    if (row->name_len == 0) {
        row->name_at = start;
        row->name_len = l->text.len - start;
    }
}

static void add_instruction(struct lister *l, const struct site *site, uint64_t address,
                            const struct instruction *instruction)
{
    struct arena *arena = &l->a->out->arena;
    bool leaves =
        instruction->has_target &&
        (instruction->is_call || instruction->target - site->start >= site->end - site->start);
    const struct routine *target =
        leaves && site->binary ? binary_routine(site->binary, instruction->target) : NULL;
    struct listing_row row = {.kind = ROW_CODE, .address = address};

    buf_clear(&l->text);
    buf_puts(&l->text, instruction->text);
    if (target && target->name) {
        row.callee = arena_copy(arena, routine_name(target));
        buf_puts(&l->text, " <");
        add_name(l, &row, routine_name(target));
        if (instruction->target != target->start)
            buf_printf(&l->text, "+0x%" PRIx64, instruction->target - target->start);
        buf_putc(&l->text, '>');
    }
    row.text = arena_copy(arena, buf_span(&l->text));
    vec_push(&l->decoded, (struct decoded){row, instruction->size, true});
}

/* After bytes that make no sense, the next sampled address is where decoding gets back in step. */
static void decode(struct lister *l, const struct piece *piece, struct disassembler *d)
{
    const struct site *site = piece->sites, *next = site, *last = site + piece->count - 1;
    const struct mapping *mapping = mapping_of(l->a, site);
    struct span code = site->binary
                           ? binary_code(site->binary, site->start)
                           : (struct span){(const char *)mapping->code, mapping->code_size};
    bool in_step = true;

    l->decoded.len = 0;
    for (size_t at = 0; at < MIN(last->end - site->start, code.len);) {
        uint64_t address = site->start + at;
        struct span rest = span_from(code, at);

        for (;
             next <= last && (next->address <= address || hit_location(l->a, next->hit)->is_return);
             next++)
            in_step |= next->address == address;

        struct instruction instruction = disassemble(d, rest, address);
        in_step &= !instruction.is_bad;
        if (!in_step && next <= last && next->address - address < instruction.size)
            instruction = disassemble(d, span_head(rest, next->address - address), address);
        add_instruction(l, site, address, &instruction);
        at += instruction.size;
    }
}

/* ---- Its lines ---- */

/* How the piece holds the function: as its own, or inlined under a name, or both. */
struct tenancy {
    bool is_own, has_lines;
    const char *name;
};

static struct tenancy tenancy_of(const struct annotator *a, const struct piece *piece)
{
    const struct profile *p = a->profile;
    struct tenancy tenancy = {0};

    for (size_t i = 0; i < piece->count; i++) {
        const struct hit *hit = piece->sites[i].hit;
        const struct frame *frame = &p->frames.at[hit->frame];

        tenancy.is_own |= hit->frame == hit_location(a, hit)->first_frame;
        tenancy.has_lines |= frame->file != 0;
        tenancy.name = profile_text(p, p->functions.at[frame->function].name);
    }
    return tenancy;
}

static void place_instruction(struct lister *l, struct decoded *decoded, struct tenancy tenancy,
                              const frame_text_vec *frames)
{
    struct annotator *a = l->a;
    size_t depth = frames->len ? frames->len - 1 : 0;

    while (depth && !span_is(frames->at[depth].name, tenancy.name))
        depth--;
    decoded->is_ours = depth || tenancy.is_own;
    if (frames->len == 0 || !decoded->is_ours)
        return;
    decoded->row.file = arena_copy(&a->out->arena, frames->at[depth].file);
    decoded->row.line = frames->at[depth].line;
    decoded->row.is_inlined = depth + 1 < frames->len;
    if (decoded->row.is_inlined) {
        buf_clear(&l->text);
        buf_printf(&l->text, "%-*s ; inlined ", COMMENT_COLUMN, decoded->row.text);
        add_name(l, &decoded->row, vec_last(frames).name);
        decoded->row.text = arena_copy(&a->out->arena, buf_span(&l->text));
        decoded->row.callee = arena_copy(&a->out->arena, vec_last(frames).name);
    }
}

static void place_instructions(struct lister *l, const struct piece *piece, struct tenancy tenancy)
{
    struct binary *binary = piece->sites->binary;
    struct debuginfo *info = binary && tenancy.has_lines ? binary_debuginfo(binary) : NULL;
    struct keyed *addresses = NEW_ARRAY(struct keyed, l->decoded.len);
    frame_text_vec frames = {0};

    for (size_t i = 0; i < l->decoded.len; i++)
        addresses[i].key = l->decoded.at[i].row.address;
    if (info)
        info->prepare(info, addresses, l->decoded.len);
    for (size_t i = 0; info && i < l->decoded.len; i++) {
        info->frames(info, i, &frames);
        place_instruction(l, &l->decoded.at[i], tenancy, &frames);
    }
    vec_free(&frames);
    free(addresses);
}

/* ---- Listing it ---- */

static void add_heading(struct lister *l, const struct site *site, struct tenancy tenancy)
{
    const struct annotator *a = l->a;
    const struct profile *p = a->profile;
    const struct mapping *mapping = mapping_of(a, site);
    uint32_t host = p->frames.at[hit_location(a, site->hit)->first_frame].function;
    struct listing_row row = {.kind = ROW_HEADING, .address = NO_OFFSET};

    buf_clear(&l->text);
    if (!site->binary) {
        buf_printf(&l->text, "%s: %" PRIu32 " bytes generated at 0x%" PRIx64,
                   profile_text(p, p->functions.at[host].name), mapping->code_size, mapping->start);
    } else if (!tenancy.is_own) {
        buf_puts(&l->text, "inlined into ");
        add_name(l, &row, span_of(profile_text(p, p->functions.at[host].name)));
    } else {
        buf_printf(&l->text, "0x%" PRIx64 " in %s", site->start, site->binary->file.path);
    }
    row.text = arena_copy(&a->out->arena, buf_span(&l->text));
    vec_push(&a->out->rows, row);
}

static bool is_same_line(const struct listing_row *a, const struct listing_row *b)
{
    return a->line == b->line && strcmp(a->file ? a->file : "", b->file ? b->file : "") == 0;
}

static void add_rows(struct lister *l, const struct piece *piece)
{
    struct annotator *a = l->a;
    const struct site *site = piece->sites, *end = site + piece->count;
    uint32_t mapping = hit_location(a, site->hit)->mapping;
    struct listing_row latest = {0};
    size_t listed = SIZE_MAX; /* the instruction that was listed last */

    for (size_t i = 0; i < l->decoded.len; i++) {
        struct listing_row row = l->decoded.at[i].row;
        bool is_hit = site < end && site->address - row.address < l->decoded.at[i].size;

        if (!is_hit && !l->decoded.at[i].is_ours)
            continue;
        if (is_hit && !row.line) {
            row.file = profile_text(a->profile, a->profile->frames.at[site->hit->frame].file);
            row.line = a->profile->frames.at[site->hit->frame].line;
        }
        if (listed != SIZE_MAX && listed + 1 != i)
            annotate_row(a, ROW_GAP, "...");
        if (l->with_source && row.line && !is_same_line(&row, &latest)) {
            if (!annotate_source_row(a, row.file, row.line, mapping))
                row.text = arena_printf(&a->out->arena, "%-*s ; %s:%" PRIu32, COMMENT_COLUMN,
                                        row.text, span_basename(span_of(row.file)).at, row.line);
            latest = row;
        }
        vec_push(&a->out->rows, row);
        for (; site < end && site->address - row.address < l->decoded.at[i].size; site++)
            annotate_hit(a, site->hit, a->out->rows.len - 1);
        listed = i;
    }
}

static void list_piece(struct lister *l, const struct piece *piece)
{
    const struct site *site = piece->sites;
    struct error err;
    struct disassembler *d = disassembler_open(machine_of(l->a, site), &err);
    struct tenancy tenancy = tenancy_of(l->a, piece);

    if (!d) {
        annotate_note(l->a, "no code: %s", err.text);
        return;
    }
    decode(l, piece, d);
    disassembler_close(d);
    place_instructions(l, piece, tenancy);
    if (!piece->is_lone)
        add_heading(l, site, tenancy);
    add_rows(l, piece);
}

/* Returns how many pieces have a hit that is wanted. */
static size_t group_sites(const struct annotator *a, const struct site *sites, size_t count,
                          struct piece *pieces)
{
    size_t kept = 0;

    for (size_t first = 0, end; first < count; first = end) {
        struct piece piece = {.sites = &sites[first]};
        bool is_wanted = false;

        for (end = first; end < count && sites[end].origin == sites[first].origin &&
                          sites[end].start == sites[first].start;
             end++) {
            piece.heat += hit_heat(a, sites[end].hit);
            is_wanted |= sites[end].hit->is_wanted;
        }
        piece.count = end - first;
        piece.is_lone = sites[end - 1].end == sites[first].start + 1;
        if (is_wanted)
            pieces[kept++] = piece;
    }
    return kept;
}

bool annotate_code(struct annotator *a, bool with_source, struct error *err)
{
    struct site *sites = NEW_ARRAY(struct site, a->hits.len);
    struct piece *pieces = NEW_ARRAY(struct piece, a->hits.len);
    struct lister l = {.a = a, .with_source = with_source};
    size_t count = 0;
    bool ok = true;

    for (size_t i = 0; i < a->hits.len; i++)
        count += find_site(a, &a->hits.at[i], &sites[count]);
    qsort(sites, count, sizeof *sites, compare_sites);
    count = group_sites(a, sites, count, pieces);
    qsort(pieces, count, sizeof *pieces, compare_pieces);
    for (size_t i = 0; ok && i < count; i++) {
        list_piece(&l, &pieces[i]);
        ok = progress_report(a->answer->catalog->progress, "disassembling", i, count, err);
    }
    vec_free(&l.decoded);
    buf_free(&l.text);
    free(pieces);
    free(sites);
    return ok;
}
