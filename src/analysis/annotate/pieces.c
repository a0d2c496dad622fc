#include "analysis/annotate/pieces.h"

enum { LARGEST_PIECE = 4 << 20 };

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
    return opened;
}

static struct binary *binary_for(struct annotator *a, uint32_t mapping)
{
    uint32_t *id = idmap_slot(&a->binary_ids, a->profile->mappings.at[mapping].binary);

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

    *site = (struct site){.origin = mapping->binary, .hit = hit};
    if (location->offset == NO_OFFSET)
        return false;
    if (mapping->code) {
        *site = (struct site){.origin = idmap_pair(location->mapping, 0),
                              .bounds = BOUNDS_BOTH,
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

static void group_sites(struct pieces *pieces)
{
    const struct site *sites = pieces->sites.at;

    for (size_t first = 0, end; first < pieces->sites.len; first = end) {
        struct piece piece = {.sites = &sites[first]};
        bool is_wanted = false;

        for (end = first; end < pieces->sites.len && sites[end].origin == sites[first].origin &&
                          sites[end].start == sites[first].start;
             end++) {
            piece.heat += sites[end].hit->heat;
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
    struct site site;

    for (size_t i = 0; i < a->hits.len; i++)
        if (find_site(a, &a->hits.at[i], &site))
            vec_push(&pieces->sites, site);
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
