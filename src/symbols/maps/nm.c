/*
 * The listing of nm, with or without sizes:
 *
 *                      U puts@GLIBC_2.2.5
 *     0000000000001240 0000000000000006 T geo::Box::area() const
 */
#include "symbols/maps/linkmap.h"

struct row {
    bool defined;
    uint64_t address, size;
    char type;
    struct span name;
};

static bool parse_row(struct span line, struct row *row)
{
    enum { SHORTEST_NUMBER = 4 };
    struct span word = span_word(&line);

    *row = (struct row){0};
    row->defined = word.len >= SHORTEST_NUMBER && span_to_hex(word, &row->address);
    if (row->defined)
        word = span_word(&line);
    if (row->defined && word.len >= SHORTEST_NUMBER && span_to_hex(word, &row->size))
        word = span_word(&line);
    if (word.len != 1 || !word.at[0] ||
        !strchr(row->defined ? "AaBbCcDdGgIiNnpRrSsTtuVvWw?-" : "Uvw", word.at[0]))
        return false;
    row->type = word.at[0];
    row->name = span_trim_left(line);
    return row->name.len > 0;
}

static void parse_nm(struct linkmap *map)
{
    uint64_t code_start = UINT64_MAX, code_end = 0, data_start = 0;
    struct span line;
    struct row row;

    while (input_line(map->in, &line)) {
        if (!parse_row(line, &row)) {
            if (line.len && map->symbols.symbols.len) /* before that it is a banner */
                linkmap_skip_line(map, "an address, a type letter and a name");
        } else if (row.defined && strchr("TtWwi", row.type)) {
            linkmap_add_symbol(map, row.address, row.name);
            code_start = MIN(code_start, row.address);
            code_end = MAX(code_end, row.address);
        } else if (row.defined) {
            linkmap_add_marker(map, row.address, row.name);
            if (strchr("BbDdRr", row.type) && row.address > code_start) {
                symtab_add_gap(&map->symbols, row.address);
                data_start = data_start > code_end ? MIN(data_start, row.address) : row.address;
            }
        }
    }
    if (data_start > code_end) /* only data after the code tells where the code ends */
        linkmap_add_code(map, code_start, data_start - code_start);
}

static enum probe probe_nm(struct span head)
{
    size_t rows = 0, others = 0;
    struct row row;

    while (head.len && others < 20) {
        struct span line = span_trim(span_field(&head, '\n'));

        if (parse_row(line, &row))
            rows++;
        else
            others += line.len > 0;
    }
    return rows > others ? PROBE_LIKELY : PROBE_NO;
}

const struct symfile_kind symfile_nm = {
    .name = "nm",
    .summary = "symbol listing from nm -n, with or without -S and -C",
    .probe = probe_nm,
    .parse_map = parse_nm,
};
