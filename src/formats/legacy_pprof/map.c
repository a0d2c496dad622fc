/* The addresses of records, and the memory map that says which files they lie in. */
#include <inttypes.h>
#include <stdio.h>

#include "formats/legacy_pprof/legacy.h"
#include "formats/text/frame_syntax.h"

uint32_t legacy_stack(struct legacy *l, bool has_exact_leaf)
{
    uint32_t stack = EMPTY_STACK;

    for (size_t i = l->addresses.len; i--;) {
        bool is_return = i > 0 || !has_exact_leaf;
        uint64_t address = l->addresses.at[i];

        if (address == 0) /* Go pads the chains of threadcreate */
            continue;
        uint32_t *location = idmap_slot(&l->locations[is_return], address);
        if (*location == NO_ID) {
            *location = builder_add_address(l->b, NO_MAPPING, address, is_return);
            vec_push(&l->unplaced, *location);
        }
        stack = builder_stack(l->b, stack, *location);
    }
    return stack;
}

/* After the line "source=/home", a path may start with "$source". */
static uint32_t mapping_of(struct legacy *l, struct span path)
{
    struct span rest = path, name = span_field(&rest, '/');
    uint32_t value =
        span_strip_prefix(&name, "$") ? idmap_get(&l->variables, builder_text(l->b, name)) : NO_ID;
    struct buf whole = {0};

    if (value != NO_ID) {
        buf_puts(&whole, builder_text_of(l->b, value));
        path = span_from(path, name.len + 1);
    }
    span_strip_suffix(&path, " (deleted)");
    buf_add(&whole, path);
    uint32_t mapping = builder_mapping(l->b, buf_span(&whole));
    buf_free(&whole);
    return mapping;
}

/* "START-END r-xp OFFSET DEVICE INODE PATH", or "START-END: PATH". Leaves the path. */
static bool take_code_range(struct span *line, struct range *range)
{
    struct span start, end;

    if (!span_split(span_word(line), '-', &start, &end))
        return false;
    if (!span_strip_suffix(&end, ":")) {
        if (!span_find(span_word(line), "x") || !span_take_hex(line, &range->offset))
            return false;
        span_word(line);
        span_word(line);
    }
    *line = span_trim(*line);
    return span_to_hex(start, &range->start) && span_to_hex(end, &range->end) &&
           range->start < range->end && line->len;
}

void legacy_map_line(struct legacy *l, struct span line)
{
    enum { LONGEST = 4096 };
    struct span path = line = span_head(line, LONGEST), name, value;
    struct range range = {0};

    if (l->ld->in->unterminated && !span_ends(line, "]")) /* [vsyscall] is Linux's last */
        load_damage(l->ld, "the memory map ends inside a line, so some modules may be missing");
    if (!take_code_range(&path, &range)) {
        if (span_split(line, '=', &name, &value))
            *idmap_slot(&l->variables, builder_text(l->b, span_trim(name))) =
                builder_text(l->b, span_trim(value));
        return;
    }
    range.id = mapping_of(l, path);
    if (range.id == NO_MAPPING)
        return;
    ranges_cover(&l->pool, &l->map, range);

    struct mapping *mapping = builder_edit_mapping(l->b, range.id);
    if (!mapping->offsets_in_file) {
        mapping->offsets_in_file = true;
        mapping->start = range.start;
        mapping->size = range.end - range.start;
    }

    bool is_program = !l->has_program && !span_starts(path, "[") && !frame_syntax_is_library(path);
    if (is_program)
        builder_set_main(l->b, range.id);
    l->has_program |= is_program;
    if (is_program || span_is(path, "[vdso]"))
        l->run = hash_mix(l->run, hash_digest(line).low);
}

/* Programs that are linked for a fixed address lie low, and libraries do not. */
static void assume_program(struct legacy *l)
{
    uint32_t mapping = builder_mapping(l->b, SPAN("program"));

    builder_set_main(l->b, mapping);
    builder_edit_mapping(l->b, mapping)->offsets_are_addresses = true;
    ranges_cover(&l->pool, &l->map, range_of(0, INT32_MAX, 0, mapping));
    load_notice(l->ld, "there is no memory map, so only a program that is given, and is not "
                       "position-independent, can name its addresses");
}

void legacy_place(struct legacy *l)
{
    char run[32];

    if (!l->map.root && l->unplaced.len)
        assume_program(l);
    for (size_t i = 0; i < l->unplaced.len; i++) {
        struct location *location = builder_edit_location(l->b, l->unplaced.at[i]);
        const struct range *range = ranges_find(&l->map, location->offset - location->is_return);

        if (range) {
            location->mapping = range->id;
            location->offset += range->offset - range->start;
        }
    }
    if (l->run && snprintf(run, sizeof run, "%" PRIx64, l->run) > 0)
        builder_capture(l->b)->run = builder_text(l->b, span_of(run));
}
