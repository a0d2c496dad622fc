#include "analysis/annotate/pieces.h"
#include "names/clone.h"

enum { LARGEST_PIECE = 4 << 20 };

/* A map or the capture itself may have named what the binary cannot. */
static void index_named(struct annotator *a, uint32_t build, struct opened *opened)
{
    const struct profile *p = a->profile;

    for (size_t i = 0; i < p->locations.len; i++) {
        const struct location *at = &p->locations.at[i];
        uint64_t address;

        if (annotate_build_of(a, at->mapping).first != build || at->offset == NO_OFFSET ||
            !binary_address(opened->binary, p, &p->mappings.at[at->mapping],
                            at->offset - at->is_return, &address))
            continue;
        const struct routine *routine =
            at->into_symbol == NO_ID ? binary_routine(opened->binary, address) : NULL;
        if (routine || at->into_symbol != NO_ID)
            *idmap_slot(&opened->named, routine ? routine_entry(routine)
                                                : address + at->is_return - at->into_symbol) =
                at->first_frame;
    }
}

static struct opened open_binary(struct annotator *a, uint32_t mapping)
{
    struct error err;
    struct binary *binary = binary_reopen(a->profile, mapping, &err);
    struct opened opened = {.binary = binary};

    if (!binary)
        return (struct opened){.problem = arena_copy(&a->arena, span_of(err.text))};
    if (!binary->is_pe)
        elf_add_slots(binary);
    for (uint32_t i = 0; i < binary->slots.len; i++)
        *idmap_slot(&opened.slots, binary->slots.at[i].address) = i;
    index_named(a, annotate_build_of(a, mapping).first, &opened);
    return opened;
}

static struct binary *binary_for(struct annotator *a, uint32_t mapping)
{
    uint32_t *id = idmap_slot(&a->binary_ids, annotate_build_of(a, mapping).first);

    if (*id == NO_ID) {
        *id = (uint32_t)a->binaries.len;
        vec_push(&a->binaries, open_binary(a, mapping));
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
    site->bounds = knows_start ? BOUNDS_START : BOUNDS_NONE;
    site->is_too_large = routine && routine->end - routine->start > LARGEST_PIECE;
    if (routine && !site->is_too_large) {
        site->bounds = BOUNDS_BOTH;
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
    struct build build = annotate_build_of(a, location->mapping);

    *site = (struct site){.origin = build.first, .hit = hit, .absent = BOTH_SIDES & ~build.sides};
    if (location->offset == NO_OFFSET)
        return false;
    if (mapping->code) {
        site->bounds = BOUNDS_BOTH;
        site->end = mapping->code_size;
        site->address = offset;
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

/* ---- The parts of a function that have no samples ---- */

static bool is_clone_of(const struct routine *routine, struct span stem)
{
    return routine->name && strncmp(routine->name, stem.at, stem.len) == 0 &&
           clone_of(routine_name(routine)).stem.len == stem.len;
}

static bool share_a_file(const struct routine *a, const struct routine *b)
{
    return a->file && b->file && strcmp(a->file, b->file) == 0;
}

/* Clones are local. One is of the global function unless its own file has one of that name. */
static bool are_of_one_function(const struct binary *binary, const struct routine *a,
                                const struct routine *b, struct span stem)
{
    if (!a->file == !b->file)
        return a->file ? share_a_file(a, b) : strcmp(a->name, b->name) != 0;
    for (size_t i = 0; i < binary->routines.len; i++) {
        const struct routine *other = &binary->routines.at[i];

        if (is_clone_of(other, stem) && routine_name(other).len == stem.len &&
            share_a_file(other, a->file ? a : b))
            return false;
    }
    return true;
}

static void add_other_parts(const struct annotator *a, struct site site, struct pieces *pieces,
                            struct idmap *seen)
{
    const struct routine *own = binary_routine(site.binary, site.start);
    bool has_clones = own && own->name && !a->answer->query.raw;
    struct span stem = has_clones ? clone_of(routine_name(own)).stem : SPAN("");

    if (!own || idmap_get(seen, hash_mix(site.origin, own->start)) != NO_ID)
        return;
    site.address = NO_OFFSET;
    for (size_t i = 0; i < site.binary->routines.len; i++) {
        const struct routine *part = &site.binary->routines.at[i];

        if (routine_entry(part) != routine_entry(own) &&
            !(has_clones && is_clone_of(part, stem) &&
              are_of_one_function(site.binary, own, part, stem)))
            continue;
        *idmap_slot(seen, hash_mix(site.origin, part->start)) = 0;
        site.start = part->start;
        site.end = part->end;
        if (part != own && part->end - part->start - 1 < LARGEST_PIECE &&
            binary_code(site.binary, part->start).len)
            vec_push(&pieces->sites, site);
    }
}

/* ---- The whole ---- */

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

    if (a->sites->absent != b->sites->absent) /* both sides', then the current's, then the base's */
        return !a->sites->absent || b->sites->absent == 1 << SIDE_CURRENT ? -1 : 1;
    if (a->is_lone != b->is_lone) /* they go first, by address, as they have no heading */
        return a->is_lone ? -1 : 1;
    if (a->heat != b->heat && !a->is_lone)
        return a->heat > b->heat ? -1 : 1;
    return compare_sites(a->sites, b->sites);
}

static void group_sites(struct pieces *pieces)
{
    const struct site *sites = pieces->sites.at;

    for (size_t first = 0, end; first < pieces->sites.len; first = end) {
        struct piece piece = {.sites = &sites[first]};
        bool is_wanted = false;

        for (end = first; end < pieces->sites.len && sites[end].origin == sites[first].origin &&
                          sites[end].start == sites[first].start;
             end++) {
            piece.heat += sites[end].address == NO_OFFSET ? 0 : sites[end].hit->heat;
            is_wanted |= sites[end].hit->is_wanted;
        }
        piece.count = end - first;
        piece.is_lone = sites[first].bounds == BOUNDS_NONE;
        if (is_wanted)
            vec_push(&pieces->list, piece);
        else
            pieces->unwanted++;
    }
}

void pieces_find(struct annotator *a, struct pieces *pieces)
{
    struct idmap seen = {0};
    struct site site;

    for (size_t i = 0; i < a->hits.len; i++) {
        struct hit *hit = &a->hits.at[i];

        if (!find_site(a, hit, &site))
            continue;
        vec_push(&pieces->sites, site);
        if (site.binary && site.bounds == BOUNDS_BOTH && hit->is_wanted &&
            hit->frame == hit_location(a, hit)->first_frame)
            add_other_parts(a, site, pieces, &seen);
    }
    idmap_free(&seen);
    if (pieces->sites.len)
        qsort(pieces->sites.at, pieces->sites.len, sizeof site, compare_sites);
    group_sites(pieces);
    if (pieces->list.len)
        qsort(pieces->list.at, pieces->list.len, sizeof *pieces->list.at, compare_pieces);
}

void pieces_free(struct pieces *pieces)
{
    vec_free(&pieces->sites);
    vec_free(&pieces->list);
}
