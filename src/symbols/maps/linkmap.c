#include "symbols/maps/linkmap.h"

#include <inttypes.h>

#include "base/sort.h"
#include "symbols/binary/binary.h"

/* ---- Reading ---- */

bool linkmap_add_marker(struct linkmap *map, uint64_t address, struct span name)
{
    if (!span_starts(name, "__") ||
        !(span_ends(name, "_start") || span_ends(name, "_end") || span_is(name, "__ImageBase") ||
          span_is(name, "__image_base__")))
        return false;
    symtab_add(&map->markers, address, name, RANK_SYMBOL);
    if (map->image_base == UNKNOWN_BASE && address &&
        (span_is(name, "__ImageBase") || span_is(name, "__image_base__") ||
         span_is(name, "__executable_start") || span_is(name, "__ehdr_start")))
        map->image_base = address;
    return true;
}

/* That of a section, an assembler's own, or one such as $x.0, which tells ARM code from data. */
static bool is_label(struct span name)
{
    if (name.at[0] == '$')
        return name.len == 2 || (name.len > 2 && name.at[2] == '.');
    return name.at[0] == '.' &&
           (span_is(name, ".text") || span_starts(name, ".text$") || span_starts(name, ".L"));
}

void linkmap_add_symbol(struct linkmap *map, uint64_t address, struct span name)
{
    if (is_label(name))
        return;
    bool marker = linkmap_add_marker(map, address, name); /* any alias is a better name */
    symtab_add(&map->symbols, address, name, marker ? RANK_FALLBACK : RANK_SYMBOL);
}

bool linkmap_add_assignment(struct linkmap *map, uint64_t address, struct span text)
{
    bool wrapped = span_strip_prefix(&text, "PROVIDE (") || span_strip_prefix(&text, "PROVIDE(") ||
                   span_strip_prefix(&text, "PROVIDE_HIDDEN (") ||
                   span_strip_prefix(&text, "PROVIDE_HIDDEN(");
    struct span name = span_word(&text), sign = span_word(&text);

    if (!wrapped && !span_is(sign, "=") && !span_is(sign, "+="))
        return span_is(name, "ASSERT");
    linkmap_add_marker(map, address, name);
    return true;
}

void linkmap_add_code(struct linkmap *map, uint64_t start, uint64_t size)
{
    enum { MOST_RANGES = 64, PADDING = 4096 };
    struct address_range range = {start, start + MIN(size, UINT64_MAX - start)};
    struct address_range *last = map->code.len ? &vec_last(&map->code) : NULL;

    if (size == 0)
        return;
    if (last && (map->code.len == MOST_RANGES || start - last->end < PADDING))
        *last = (struct address_range){MIN(last->start, start), MAX(last->end, range.end)};
    else
        vec_push(&map->code, range);
}

bool linkmap_add_section(struct linkmap *map, struct span name, uint64_t start, uint64_t size)
{
    if (start == 0 || span_starts(name, ".debug") || span_starts(name, ".zdebug") ||
        span_starts(name, ".stab"))
        return false;
    if (span_is(name, ".tdata") || span_is(name, ".tbss")) /* its symbols are offsets */
        return false;
    if (span_starts(name, ".text") || span_starts(name, ".plt") || span_is(name, ".init") ||
        span_is(name, ".fini") || span_is(name, ".iplt"))
        linkmap_add_code(map, start, size);
    map->image_end = MAX(map->image_end, start + MIN(size, UINT64_MAX - start));
    return true;
}

bool linkmap_ends_in_code(const struct linkmap *map)
{
    return map->code.len && vec_last(&map->code).end == map->image_end;
}

void linkmap_cut_short(struct linkmap *map)
{
    if (map->symbols.symbols.len == 0)
        return;
    uint64_t last = vec_last(&map->symbols.symbols).address;
    symtab_add_gap(&map->symbols, last + 1);
    if (map->in->state != INPUT_DAMAGED) /* that is reported anyway */
        warnings_add(map->warnings, WARN_DAMAGE, map->in->name, map->in->line,
                     "the map is cut short: addresses past 0x%" PRIx64 " get no name", last);
}

void linkmap_skip_line(struct linkmap *map, const char *expected)
{
    warnings_add(map->warnings, WARN_DAMAGE, map->in->name, map->in->line,
                 "skipped a line of the map: expected %s", expected);
}

bool linkmap_has_heading(struct span head, const char *words)
{
    while (head.len) {
        struct span line = span_field(&head, '\n'), wanted = span_of(words), word;

        while (span_equal(word = span_word(&line), span_word(&wanted)))
            if (word.len == 0)
                return true;
    }
    return false;
}

/* ---- Naming ---- */

static bool find_marker(const struct linkmap *map, const char *name, uint64_t *address)
{
    for (size_t i = 0; *name && i < map->markers.symbols.len; i++) {
        if (strcmp(symtab_name(&map->markers, &map->markers.symbols.at[i]), name) == 0) {
            *address = map->markers.symbols.at[i].address;
            return true;
        }
    }
    return false;
}

static uint64_t first_code(const struct linkmap *map)
{
    uint64_t first = map->code.len ? UINT64_MAX : map->symbols.symbols.at[0].address;

    for (size_t i = 0; i < map->code.len; i++)
        first = MIN(first, map->code.at[i].start);
    return first;
}

/* The map's address for the mapping's offset 0. */
static uint64_t base_for(const struct linkmap *map, const struct profile *p,
                         const struct mapping *mapping)
{
    enum { IMAGE_ALIGNMENT = 0x10000 };
    uint64_t first = first_code(map), anchor;

    if (mapping->offsets_are_addresses)
        return 0;
    if (find_marker(map, profile_text(p, mapping->first.name), &anchor))
        return anchor - mapping->first.offset;
    if (mapping->first.name) /* the symbol is missing, but it marks the start of the code */
        return first - mapping->first.offset;
    if (map->image_base != UNKNOWN_BASE)
        return map->image_base;
    if (first - mapping->start < mapping->size) /* linked for where it ran */
        return mapping->start;
    return mapping->size && first >= mapping->size ? first - first % IMAGE_ALIGNMENT : 0;
}

static bool is_code(const struct linkmap *map, uint64_t address)
{
    for (size_t i = 0; i < map->code.len; i++)
        if (address >= map->code.at[i].start && address < map->code.at[i].end)
            return true;
    return map->code.len == 0;
}

/* Why the map cannot be of this build, or NULL. `strays` of the addresses are in no code. */
static const char *misfit(const struct linkmap *map, const struct naming *job, uint64_t base,
                          size_t strays)
{
    const struct profile *p = job->builder->profile;
    const struct mapping *mapping = &p->mappings.at[job->mapping];
    uint64_t last;

    if (mapping->first.name && !find_marker(map, profile_text(p, mapping->first.name), &last))
        return "it lacks the symbol that marks the start of the code";
    if (find_marker(map, profile_text(p, mapping->last.name), &last) &&
        last - base != mapping->last.offset)
        return "its code has another length";
    if (mapping->offsets_in_file && !job->has_file_base)
        return "the capture counts from the start of the file, and only the binary, which was not "
               "found, can turn that into addresses";
    if (!mapping->first.name && !mapping->offsets_in_file && mapping->size &&
        map->image_end > base && map->image_end - base > mapping->size)
        return "it describes a larger image";
    if (strays > job->count / 20) /* unwinding errors make a few */
        return "many sampled addresses lie outside its code";
    return NULL;
}

/* Some maps leave statics out, but an ELF file tells where a function starts that they skip. */
static bool is_past(const struct naming *job, const struct symbol *symbol, uint64_t address)
{
    const struct routine *routine =
        job->binary && !job->binary->is_pe ? binary_routine(job->binary, address) : NULL;

    return routine && routine->is_sized && routine->start > symbol->address;
}

static void linkmap_name(struct symfile *file, const struct naming *job)
{
    const struct linkmap *map = (struct linkmap *)file;
    struct profile *p = job->builder->profile;
    const struct mapping *mapping = &p->mappings.at[job->mapping];
    uint64_t base = job->has_file_base ? job->file_base : base_for(map, p, mapping);
    struct keyed *order = NEW_ARRAY(struct keyed, job->count);
    const struct symbol *named = NULL; /* last, and most likely next */
    struct frame_ids frame = {.flags = FRAME_SYMBOL};
    size_t strays = 0;

    for (size_t i = 0; i < job->count; i++) { /* a return address may be the next symbol's first */
        const struct location *location = &p->locations.at[job->locations[i]];

        order[i] = (struct keyed){base + location->offset - location->is_return, job->locations[i]};
    }
    sort_keyed(order, job->count); /* neighbouring lookups stay in the cache */
    for (size_t i = 0; i < job->count; i++) {
        bool is_same =
            named && named + 1 < vec_end(&map->symbols.symbols) && order[i].key < named[1].address;
        const struct symbol *symbol = is_same ? named : symtab_find(&map->symbols, order[i].key);
        struct location *location = builder_edit_location(job->builder, order[i].id);

        strays += !is_code(map, order[i].key);
        if (!symbol || is_past(job, symbol, order[i].key))
            continue;
        location->into_symbol = (uint32_t)MIN(base + location->offset - symbol->address, NO_ID);
        if (symbol != named)
            frame.name = builder_text(job->builder, span_of(symtab_name(&map->symbols, symbol)));
        frame.start = symbol->address;
        builder_append_frame(job->builder, order[i].id, &frame);
        named = symbol;
    }
    free(order);

    const char *reason = misfit(map, job, base, strays);
    if (reason)
        warnings_add(&p->warnings, WARN_DAMAGE, file->path, 0,
                     "the map does not fit %s: %s. Names may be wrong; use the map of that build",
                     profile_module_name(p, mapping->module), reason);
}

static void linkmap_close(struct symfile *file)
{
    struct linkmap *map = (struct linkmap *)file;

    symtab_free(&map->symbols);
    symtab_free(&map->markers);
    vec_free(&map->code);
    free(map);
}

struct symfile *linkmap_read(struct input *in, struct warnings *warnings,
                             void (*parse)(struct linkmap *map), struct error *err)
{
    struct linkmap *map = NEW(struct linkmap);
    bool any = false;

    *map = (struct linkmap){.file = {.name = linkmap_name, .close = linkmap_close},
                            .image_base = UNKNOWN_BASE,
                            .in = in,
                            .warnings = warnings};
    parse(map);
    if (in->state == INPUT_DAMAGED)
        linkmap_cut_short(map);
    for (size_t i = 0; i < map->symbols.symbols.len && !any; i++)
        any = map->symbols.symbols.at[i].rank != RANK_GAP;
    if (!any) {
        error_set(err, ERROR_INPUT, "the map lists no symbols; is it cut short?");
        linkmap_close(&map->file);
        return NULL;
    }
    if (map->image_end)
        symtab_add_gap(&map->symbols, map->image_end);
    symtab_seal(&map->symbols);
    for (size_t i = 0; i < map->symbols.symbols.len; i++)
        map->file.symbol_count += map->symbols.symbols.at[i].rank != RANK_GAP;
    return &map->file;
}
