/*
 * The map of Apple's ld and of ld64.lld: a table of sections, then one of symbols, by address.
 * An old ld64.lld gives its symbols no sizes.
 *
 *     0x100000388  0x000000FC  __TEXT  __text
 *     0x100000388  0x00000030  [  1] _graft
 */
#include "symbols/maps/linkmap.h"

/* Where a 64-bit program starts, unless the map says otherwise. A library starts at 0. */
#define PROGRAM_BASE UINT64_C(0x100000000)

struct apple_map {
    struct linkmap *map;
    struct symtab code; /* the sections that hold some */
    uint64_t text_end, code_end;
};

struct row {
    uint64_t address, size;
    bool has_size;
    struct span label;
};

static bool parse_row(struct span line, struct row *row)
{
    *row = (struct row){0};
    if (!span_take_hex(&line, &row->address))
        return false;
    row->has_size = span_take_hex(&line, &row->size);
    row->label = span_trim_left(line);
    return row->label.len > 0;
}

static void add_section(struct apple_map *apple, struct row row)
{
    struct linkmap *map = apple->map;
    struct span segment = span_word(&row.label), name = span_word(&row.label);
    bool is_code =
        span_starts(segment, "__TEXT") &&
        (span_starts(name, "__text") || span_find(name, "stub") || span_is(name, "__StaticInit"));
    uint64_t end = row.address + row.size;

    if (map->image_base == UNKNOWN_BASE)
        map->image_base = row.address >= PROGRAM_BASE ? PROGRAM_BASE : 0;
    linkmap_add_section(map, is_code ? SPAN(".text") : SPAN(".data"), row.address, row.size);
    if (!is_code || !row.size)
        return;
    symtab_add(&apple->code, row.address, name, RANK_SYMBOL);
    symtab_add_gap(&apple->code, end);
    symtab_add_gap(&map->symbols, end);
    apple->code_end = MAX(apple->code_end, end);
    if (span_is(name, "__text"))
        apple->text_end = end;
}

static void add_symbol(struct apple_map *apple, struct row row)
{
    struct span file, name;

    if (!span_split(row.label, ']', &file, &name) || !(name = span_trim_left(name)).len) {
        linkmap_skip_line(apple->map, "a file's number and a name");
    } else if (span_is(name, "__mh_execute_header")) {
        apple->map->image_base = row.address;
    } else if (symtab_find(&apple->code, row.address) && !span_starts(name, "ltmp")) {
        span_strip_prefix(&name, "_"); /* C's names get one, and Objective-C's none */
        if (name.len)
            linkmap_add_symbol(apple->map, row.address, name);
        if (row.size)
            symtab_add_gap(&apple->map->symbols, row.address + row.size);
    }
}

/* Stops after the code: the strings that follow are quoted as they are, and can look like rows. */
static void parse_symbols(struct apple_map *apple)
{
    struct linkmap *map = apple->map;
    struct row row, last = {0};
    struct span line;

    while (input_line(map->in, &line)) {
        if (span_starts(line, "# Dead Stripped Symbols:"))
            return;
        if (parse_row(line, &row)) {
            if (row.address >= apple->code_end)
                return;
            add_symbol(apple, last = row);
        } else if (line.len && line.at[0] != '#') {
            linkmap_skip_line(map, "an address and a name");
        }
    }
    if (last.has_size ? last.address + last.size < apple->text_end : map->in->unterminated)
        linkmap_cut_short(map);
}

static void parse_apple(struct linkmap *map)
{
    struct apple_map apple = {.map = map};
    bool started = false;
    struct span line;
    struct row row;

    while (input_line(map->in, &line) && !span_is(line, "# Symbols:")) {
        if (!started || !line.len || line.at[0] == '#')
            started |= span_is(line, "# Sections:");
        else if (parse_row(line, &row) && row.has_size)
            add_section(&apple, row);
        else
            linkmap_skip_line(map, "an address, a size and a section");
    }
    symtab_seal(&apple.code);
    parse_symbols(&apple);
    symtab_free(&apple.code);
}

static enum probe probe_apple(struct span head)
{
    head = span_head(head, 4096);
    return span_find(head, "# Path: ") && span_find(head, "\n# Object files:") ? PROBE_SURE
                                                                               : PROBE_NO;
}

const struct symfile_kind symfile_apple_ld = {
    .name = "apple-ld",
    .summary = "linker map from Apple's ld or ld64.lld -map",
    .probe = probe_apple,
    .parse_map = parse_apple,
};
