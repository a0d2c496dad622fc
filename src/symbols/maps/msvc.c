/*
 * The map of Microsoft's linker and of lld-link /map: a table of sections, then of symbols.
 *
 *      0001:00000000 00001558H .text                   CODE
 *      0001:00000550       main                       0000000140001550 f   main.o
 */
#include "symbols/maps/linkmap.h"

enum { MOST_SECTIONS = 256 };

static const char base_prefix[] = "Preferred load address is";

/* Where a section lies is known only from a symbol in it. */
struct section {
    uint64_t size, start;
    bool is_code;
};

static bool parse_place(struct span word, uint64_t *section, uint64_t *offset)
{
    struct span before, after;

    return span_split(word, ':', &before, &after) && before.len == 4 &&
           span_to_hex(before, section) && span_to_hex(after, offset);
}

static void parse_row(struct linkmap *map, struct section *section, uint64_t offset,
                      struct span rest)
{
    struct span name = span_word(&rest), length = name;
    uint64_t number;

    if (span_strip_suffix(&length, "H") && span_to_hex(length, &number) &&
        (span_ends(rest, "CODE") || span_ends(rest, "DATA"))) {
        section->size = MAX(section->size, offset + number);
        section->is_code |= span_ends(rest, "CODE");
    } else if (name.len && span_take_hex(&rest, &number)) {
        section->start = number - offset;
        linkmap_add_symbol(map, number, name);
    } else {
        linkmap_skip_line(map, "a name and an address");
    }
}

static void parse_msvc(struct linkmap *map)
{
    struct section sections[MOST_SECTIONS] = {{0}};
    bool complete = false;
    uint64_t index, offset;
    struct span line;

    while (input_line(map->in, &line)) {
        line = span_trim_left(line);
        complete |= span_starts(line, "entry point at") || span_starts(line, "Static symbols");
        if (span_strip_prefix(&line, base_prefix)) {
            if (!span_take_hex(&line, &map->image_base))
                linkmap_skip_line(map, "an address");
        } else if (parse_place(span_word(&line), &index, &offset) && index > 0) {
            parse_row(map, &sections[MIN(index, MOST_SECTIONS - 1)], offset, line);
        }
    }
    for (size_t i = 1; i < MOST_SECTIONS - 1; i++)
        if (sections[i].start && sections[i].size)
            linkmap_add_section(map, sections[i].is_code ? SPAN(".text") : SPAN(".data"),
                                sections[i].start, sections[i].size);
    if (!complete && map->in->unterminated)
        linkmap_cut_short(map);
}

static enum probe probe_msvc(struct span head)
{
    return span_find(span_head(head, 4096), base_prefix) ? PROBE_SURE : PROBE_NO;
}

const struct symfile_kind symfile_msvc = {
    .name = "msvc",
    .summary = "linker map from link /MAP or lld-link /map",
    .probe = probe_msvc,
    .parse_map = parse_msvc,
};
