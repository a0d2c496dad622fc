/*
 * The maps of GNU ld, for ELF and PE, and of gold, which start alike. A long section name pushes
 * its numbers to the next line.
 *
 *     .text           0x0000000000001060      0x33c
 *      .text.add      0x000000000000115e        0xa obj/core.o
 *                     0x000000000000115e                add
 *
 * Static functions are not listed. So that they are not blamed on the symbol before them, each
 * input section ends that symbol, and lends its own name where it has a function's.
 */
#include "symbols/maps/linkmap.h"

static const char start_heading[] = "Linker script and memory map";
/* The row just before it. Unlike the headings, it is the same in every language that ld speaks. */
static const char last_region[] = "*default*        0x";
static const char gold_heading[] = "Memory map";

struct gnu_map {
    struct linkmap *map;
    struct buf section; /* one whose numbers have not come yet */
    bool is_output;
    bool loaded;       /* the output section is */
    size_t before_run; /* how many symbols precede those listed under the last section */
};

static struct span function_in(struct span section)
{
    static const char *const kinds[] = {"unlikely", "startup", "exit", "hot", "split"};

    if (!span_strip_prefix(&section, ".text.") && !span_strip_prefix(&section, ".text$"))
        return SPAN("");
    for (size_t i = 0; i < ARRAY_LEN(kinds); i++) {
        struct span rest = section;

        if (span_strip_prefix(&rest, kinds[i]) && (rest.len == 0 || rest.at[0] == '.'))
            return span_from(rest, 1);
    }
    return section;
}

static void add_section(struct gnu_map *gnu, uint64_t address, uint64_t size)
{
    struct span name = buf_span(&gnu->section), function = function_in(name);

    if (gnu->is_output)
        gnu->loaded = linkmap_add_section(gnu->map, name, address, size);
    else if (span_is(name, "** file header"))
        gnu->map->image_base = address;
    else if (gnu->loaded && size)
        symtab_add(&gnu->map->symbols, address, function, function.len ? RANK_FALLBACK : RANK_GAP);
    gnu->before_run = gnu->map->symbols.symbols.len;
}

static bool take_number(struct span *rest, uint64_t *value)
{
    struct span next = span_trim_left(*rest);

    return (span_starts(next, "0x") || span_starts(next, "0X")) && span_take_hex(rest, value);
}

/* What gold itself adds, such as "** PLT" or "** string table", can have several words. */
static struct span take_section(struct span *rest)
{
    struct span line = span_trim_left(*rest);
    const char *numbers = span_starts(line, "** ") ? span_find(line, " 0x") : NULL;

    if (!span_starts(line, "** "))
        return span_word(rest);
    *rest = span_from(line, numbers ? (size_t)(numbers - line.at) : line.len);
    return span_trim_right(span_head(line, line.len - rest->len));
}

static void parse_line(struct gnu_map *gnu, struct span line)
{
    size_t indent = line.len - span_trim_left(line).len;
    uint64_t address, size;

    if (indent <= 1) {
        buf_clear(&gnu->section);
        if (line.at[indent] == '*' && !span_starts(line, " ** ")) /* a pattern, or *fill* */
            return;
        buf_add(&gnu->section, take_section(&line));
        gnu->is_output = indent == 0;
        if (line.len == 0)
            return;
    }
    if (take_number(&line, &address)) {
        if (take_number(&line, &size)) {
            if (gnu->section.len) /* else a data statement */
                add_section(gnu, address, size);
        } else if ((line = span_trim_left(line)).len && indent > 1 &&
                   !linkmap_add_assignment(gnu->map, address, line) && gnu->loaded &&
                   !span_is(line, "(size before relaxing)")) {
            linkmap_add_symbol(gnu->map, address, line);
        }
    }
    buf_clear(&gnu->section);
}

static void parse_gnu(struct linkmap *map)
{
    struct gnu_map gnu = {.map = map};
    bool started = false, is_gold = false, complete = false;
    struct span line;

    while (input_line(map->in, &line) && !span_starts(line, "Cross Reference Table")) {
        complete |= span_starts(line, is_gold ? ".shstrtab" : "OUTPUT(");
        if (!started) {
            is_gold = span_is(line, gold_heading);
            started = is_gold || span_is(line, start_heading) || span_starts(line, last_region);
        } else if (line.len) {
            parse_line(&gnu, line);
        }
    }
    if (!complete && (is_gold || map->in->unterminated) && linkmap_ends_in_code(map)) {
        if (is_gold) /* its symbols are in no order, so any of the last section's may be missing */
            map->symbols.symbols.len = gnu.before_run;
        linkmap_cut_short(map);
    }
    buf_free(&gnu.section);
}

/* What precedes the memory map can be far longer than a probe sees. */
static enum probe probe_gnu(struct span head)
{
    static const char *const headings[] = {
        start_heading,
        gold_heading,
        "Archive member included to satisfy reference by file (symbol)",
        "Archive member included because of file (symbol)",
        "As-needed library included to satisfy reference by file (symbol)",
        "Allocating common symbols",
        "Discarded input sections",
        "Merging program properties",
    };

    for (size_t i = 0; i < ARRAY_LEN(headings); i++)
        if (span_find(head, headings[i]) && linkmap_has_heading(head, headings[i]))
            return PROBE_SURE;
    const char *region = span_find(head, last_region);
    return region && region > head.at && region[-1] == '\n' ? PROBE_SURE : PROBE_NO;
}

const struct symfile_kind symfile_gnu_ld = {
    .name = "gnu-ld",
    .summary = "linker map from GNU ld or gold -Map, for ELF or PE",
    .probe = probe_gnu,
    .parse_map = parse_gnu,
};
