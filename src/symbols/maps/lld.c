/*
 * The maps of lld, for COFF and for ELF, and of mold. Numbers come first, and the label's indent is
 * its kind:
 *
 *     00001000 00001a00  4096 .text
 *     00001510 0000000a    16         obj/core.o:(.text$add)
 *     00001510 00000000     0                 add
 */
#include "symbols/maps/linkmap.h"

enum { INPUT_INDENT = 5, SYMBOL_INDENT = 13 }; /* at least */

enum layout { LLD_COFF, LLD_ELF, MOLD };

static const char *const headings[] = {
    [LLD_COFF] = "Address Size Align Out In Symbol",
    [LLD_ELF] = "VMA LMA Size Align Out In Symbol",
    [MOLD] = "VMA Size Align Out In Symbol",
};

struct row {
    uint64_t address, size;
    size_t indent;
    struct span label;
};

static bool parse_row(struct span line, enum layout layout, struct row *row)
{
    uint64_t ignored;

    if (!span_take_hex(&line, &row->address) ||
        (layout == LLD_ELF && !span_take_hex(&line, &ignored)) ||
        !(layout == MOLD ? span_to_u64(span_word(&line), &row->size)
                         : span_take_hex(&line, &row->size)) ||
        !span_to_u64(span_word(&line), &ignored))
        return false;
    row->label = span_trim_left(line);
    row->indent = line.len - row->label.len;
    return row->label.len > 0;
}

/* Every real map goes on after its code, so one that stops well short of that end is cut. */
static bool is_cut(const struct linkmap *map, uint64_t inputs_end)
{
    enum { PADDING = 4096, LONG_FUNCTION = 64 * 1024 };

    if (!linkmap_ends_in_code(map) || map->symbols.symbols.len == 0)
        return false;
    return (inputs_end && inputs_end + PADDING < map->image_end) ||
           (map->in->unterminated &&
            vec_last(&map->symbols.symbols).address + LONG_FUNCTION < map->image_end);
}

/* Stubs, thunks and functions whose symbols were stripped lie between the things that have rows. */
static void add_bounds(struct linkmap *map, const struct row *row)
{
    if (row->indent < SYMBOL_INDENT)
        symtab_add_gap(&map->symbols, row->address);
    if (row->indent >= INPUT_INDENT)
        symtab_add_gap(&map->symbols, row->address + row->size);
}

static void parse_rows(struct linkmap *map, enum layout layout)
{
    bool is_elf = layout != LLD_COFF, started = false, loaded = true;
    uint64_t inputs_end = 0;
    struct span line;
    struct row row;

    while (!started && input_line(map->in, &line))
        started = linkmap_has_heading(line, headings[layout]);
    while (input_line(map->in, &line)) {
        if (!parse_row(line, layout, &row)) {
            if (line.len)
                linkmap_skip_line(map, "an address, a size, an alignment and a label");
            continue;
        }
        if (is_elf && linkmap_add_assignment(map, row.address, row.label))
            continue;
        if (row.indent < INPUT_INDENT) {
            if (span_is(row.label, "EHDR"))
                map->image_base = row.address;
            loaded = linkmap_add_section(map, row.label, row.address, row.size);
        } else if (row.indent < SYMBOL_INDENT) {
            inputs_end = MAX(inputs_end, row.address + row.size);
        } else if (loaded) {
            linkmap_add_symbol(map, row.address, row.label);
        }
        if (is_elf && loaded && row.size)
            add_bounds(map, &row);
    }
    /* mold ends with sections that are not loaded. */
    if (layout == MOLD ? loaded && linkmap_ends_in_code(map) : is_cut(map, inputs_end))
        linkmap_cut_short(map);
}

static void parse_coff(struct linkmap *map)
{
    map->image_base = 0;
    parse_rows(map, LLD_COFF);
}

static void parse_elf(struct linkmap *map)
{
    parse_rows(map, LLD_ELF);
}

static void parse_mold(struct linkmap *map)
{
    parse_rows(map, MOLD);
}

static enum probe probe_coff(struct span head)
{
    return linkmap_has_heading(head, headings[LLD_COFF]) ? PROBE_SURE : PROBE_NO;
}

static enum probe probe_elf(struct span head)
{
    return linkmap_has_heading(head, headings[LLD_ELF]) ? PROBE_SURE : PROBE_NO;
}

static enum probe probe_mold(struct span head)
{
    return linkmap_has_heading(head, headings[MOLD]) ? PROBE_SURE : PROBE_NO;
}

const struct symfile_kind symfile_lld_coff = {
    .name = "lld-coff",
    .summary = "linker map from lld-link /lldmap, or clang -Wl,-Map for MinGW",
    .probe = probe_coff,
    .parse_map = parse_coff,
};

const struct symfile_kind symfile_lld_elf = {
    .name = "lld-elf",
    .summary = "linker map from ld.lld -Map",
    .probe = probe_elf,
    .parse_map = parse_elf,
};

const struct symfile_kind symfile_mold = {
    .name = "mold",
    .summary = "linker map from mold -Map",
    .probe = probe_mold,
    .parse_map = parse_mold,
};
