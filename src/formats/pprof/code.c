/* pprof's mappings, functions and locations, and the frames that a profile asks to have dropped. */
#include <ctype.h>
#include <inttypes.h>

#include "base/limits.h"
#include "formats/pprof/pprof.h"
#include "formats/text/frame_syntax.h"

enum { LONGEST_PATH = 4096 };

struct pprof_function {
    bool is_read, is_dropped;
    bool is_address;     /* spelled MODULE!+0xOFFSET */
    uint32_t name, file; /* text */
    uint32_t mapping;    /* where the function names its module */
    uint8_t flags;
    uint64_t start;
};

struct pprof_line {
    const struct pprof_function *function;
    uint32_t number;
};

/* What drop_frames does to a location. Either way, its callees go. */
enum dropping { DROP_NOTHING, DROP_INLINED, DROP_ALL };

struct pprof_place {
    uint32_t location;
    uint16_t frame_count; /* 0 for an id that is not defined */
    uint8_t dropping;
    uint32_t caller, stack; /* its latest use, which is likely its next; EMPTY_STACK before any */
};

static void report_missing(struct pprof *p, const char *what, uint64_t id)
{
    if (!p->is_cut)
        load_damage(p->ld, "%s %" PRIu64 " is used but not defined, so its frames have no name",
                    what, id);
}

/* ---- Mappings ---- */

/* Some writers put a word such as "unknown" there. */
static uint32_t build_id_of(struct pprof *p, uint64_t index)
{
    struct span id = pprof_string(p, index);
    char lower[256];

    if (id.len > sizeof lower)
        return 0;
    for (size_t i = 0; i < id.len; i++) {
        if (!isxdigit((uint8_t)id.at[i]))
            return 0;
        lower[i] = (char)tolower((uint8_t)id.at[i]);
    }
    return builder_text(p->b, (struct span){lower, id.len});
}

/* Offsets count from the start of the file, so all the segments of one file are one mapping. */
static uint32_t add_mapping(struct pprof *p, struct span path, bool is_name, const uint64_t *fields)
{
    uint32_t id = is_name && path.len ? builder_add_mapping(p->b, builder_module(p->b, path), path)
                                      : builder_mapping(p->b, path);
    uint32_t build_id = build_id_of(p, fields[MAPPING_BUILD_ID]);
    struct mapping *mapping = builder_edit_mapping(p->b, id);

    if (id == NO_MAPPING || (mapping->offsets_in_file && mapping->build_id == build_id))
        return id;
    if (mapping->offsets_in_file) { /* another build at the same path */
        id = builder_add_mapping(p->b, mapping->module, path);
        mapping = builder_edit_mapping(p->b, id);
    }
    mapping->offsets_in_file = true;
    mapping->build_id = build_id;
    mapping->start = fields[MAPPING_START];
    mapping->size = fields[MAPPING_LIMIT] - MIN(fields[MAPPING_START], fields[MAPPING_LIMIT]);
    return id;
}

static bool can_be_program(struct span path)
{
    return !span_starts(span_basename(path), "[") && !frame_syntax_is_library(path) &&
           !frame_syntax_module_flags(path);
}

/* The first mapping should be the program's, but some profilers put [vdso] before it. */
static void read_mappings(struct pprof *p)
{
    bool found_main = false, whole_names = false;

    for (size_t i = 0; i < p->comments.len; i++)
        whole_names |= span_is(pprof_string(p, p->comments.at[i]), PPROF_WHOLE_NAMES);
    for (size_t i = 0; i < p->mappings.rows.len; i++) {
        uint64_t fields[MAPPING_FIELDS];

        pb_integers(p->mappings.rows.at[i], fields, MAPPING_FIELDS);
        struct span path = span_head(pprof_string(p, fields[MAPPING_PATH]), LONGEST_PATH);
        span_strip_suffix(&path, " (deleted)");
        p->code.mappings[i] = (struct pprof_mapping){
            .mapping = add_mapping(p, path, whole_names, fields),
            .flags = frame_syntax_module_flags(path),
            .start = fields[MAPPING_START],
            .file_offset = fields[MAPPING_OFFSET],
        };
        if (!found_main && can_be_program(path)) {
            builder_set_main(p->b, p->code.mappings[i].mapping);
            found_main = true;
        }
    }
}

/* Chromium's DTrace exporter has no mappings, and is known by its spelling of the unit. */
static bool has_modules_in_functions(struct pprof *p)
{
    uint64_t type[TYPE_FIELDS];

    return p->mappings.rows.len == 0 && p->types.len == 1 &&
           pb_integers(p->types.at[0], type, TYPE_FIELDS) && type[TYPE_UNIT] < p->strings.len &&
           span_is(p->strings.at[type[TYPE_UNIT]], "counts");
}

/* ---- drop_frames and keep_frames ---- */

static void stop_dropping(struct pprof *p, const struct error *why)
{
    load_damage(p->ld, "drop_frames is not applied: %s", why->text);
    pattern_free(p->code.drop);
    p->code.drop = NULL;
}

static struct pattern *compile_whole(struct pprof *p, uint64_t index)
{
    struct span text = pprof_string(p, index);
    struct buf whole = {0};
    struct error why;

    if (text.len == 0)
        return NULL;
    buf_printf(&whole, "(?-i)^(?:%.*s)$", (int)text.len, text.at);
    struct pattern *pattern = pattern_compile(whole.at, &why);
    if (!pattern)
        stop_dropping(p, &why);
    buf_free(&whole);
    return pattern;
}

/* The patterns are written for names without their parameters. */
static struct span without_parameters(struct span name)
{
    span_strip_prefix(&name, ".");
    for (struct span rest = name; rest.len;) {
        if (span_strip_prefix(&rest, "(anonymous namespace)") ||
            span_strip_prefix(&rest, "operator()"))
            continue;
        if (rest.at[0] == '(')
            return span_between(name.at, rest.at);
        rest = span_from(rest, 1);
    }
    return name;
}

static bool is_dropped(struct pprof *p, struct span name)
{
    struct buf bare = {0};
    struct error why;

    buf_add(&bare, without_parameters(span_head(name, LONGEST_PATH)));
    enum match drop = pattern_match(p->code.drop, buf_text(&bare), &why);
    enum match keep = drop == MATCH_YES && p->code.keep
                          ? pattern_match(p->code.keep, buf_text(&bare), &why)
                          : MATCH_NO;
    buf_free(&bare);
    if (drop == MATCH_FAILED || keep == MATCH_FAILED)
        stop_dropping(p, &why);
    return drop == MATCH_YES && keep == MATCH_NO;
}

/* ---- Functions and locations ---- */

static void read_start(struct pprof *p, const uint64_t *fields, struct span name,
                       struct pprof_function *function)
{
    struct span system_name = pprof_string(p, fields[FUNCTION_SYSTEM_NAME]);
    struct span suffix = span_from(system_name, span_common_prefix(system_name, name));
    uint64_t line = fields[FUNCTION_START_LINE], number;
    uint32_t column = 0;

    if (span_strip_prefix(&suffix, PPROF_ADDRESS_INFIX) && span_to_hex(suffix, &number)) {
        function->flags = FRAME_SYMBOL;
        function->start = number;
        return;
    }
    if (span_strip_prefix(&suffix, PPROF_COLUMN_INFIX) && span_to_u64(suffix, &number))
        column = (uint32_t)number;
    function->start = source_start(line <= INT32_MAX ? (uint32_t)line : 0, column);
}

static void read_function(struct pprof *p, struct span message, struct pprof_function *function)
{
    uint64_t fields[FUNCTION_FIELDS];

    pb_integers(message, fields, FUNCTION_FIELDS);
    uint64_t index =
        fields[pprof_text(p, fields[FUNCTION_NAME]) ? FUNCTION_NAME : FUNCTION_SYSTEM_NAME];
    function->is_read = true;
    function->name = pprof_text(p, index);
    /* Symbolizers write question marks for a file that they do not know. */
    struct span file = pprof_string(p, fields[FUNCTION_FILE]);
    if (file.len && !span_is(file, "?") && !span_is(file, "??"))
        function->file = pprof_text(p, fields[FUNCTION_FILE]);
    if (!function->name)
        return;

    struct span name = p->strings.at[index];
    read_start(p, fields, name, function);
    function->is_address = name.len <= LONGEST_PATH && builder_is_address(name);
    function->is_dropped = p->code.drop && is_dropped(p, name);
    if (p->code.modules_in_functions && index != fields[FUNCTION_SYSTEM_NAME])
        function->mapping = builder_mapping(
            p->b, span_head(pprof_string(p, fields[FUNCTION_SYSTEM_NAME]), LONGEST_PATH));
}

/* Adds the line to those in hand, unless it names nothing. */
static void read_line(struct pprof *p, struct span message)
{
    uint64_t fields[LINE_FIELDS];

    if (!pb_integers(message, fields, LINE_FIELDS)) {
        load_damage(p->ld, "byte %zu: a damaged line is skipped", pprof_offset(p, message));
        return;
    }
    uint32_t row = pprof_row(&p->functions, fields[LINE_FUNCTION]);
    if (row == NO_ID) {
        if (fields[LINE_FUNCTION])
            report_missing(p, "function", fields[LINE_FUNCTION]);
        return;
    }

    struct pprof_function *function = &p->code.functions[row];
    uint32_t number = fields[LINE_NUMBER] <= INT32_MAX ? (uint32_t)fields[LINE_NUMBER] : 0;
    if (!function->is_read)
        read_function(p, p->functions.rows.at[row], function);
    if (function->name || function->file)
        vec_push(&p->code.lines, (struct pprof_line){function, number});
}

/* Lines come innermost first. Returns the first of them that is kept. */
static size_t apply_dropping(const struct pprof_code *code, struct pprof_place *place)
{
    for (size_t i = code->lines.len; i--;) {
        if (code->lines.at[i].function->is_dropped) {
            place->dropping = i + 1 == code->lines.len ? DROP_ALL : DROP_INLINED;
            return place->dropping == DROP_ALL ? 0 : i + 1;
        }
    }
    return 0;
}

static uint32_t add_address(struct pprof *p, uint64_t mapping_id, uint64_t address)
{
    uint32_t row = mapping_id ? pprof_row(&p->mappings, mapping_id) : NO_ID;
    struct pprof_mapping in = row == NO_ID ? (struct pprof_mapping){0} : p->code.mappings[row];
    uint64_t offset = address;

    if (mapping_id && row == NO_ID)
        report_missing(p, "mapping", mapping_id);
    if (in.mapping != NO_MAPPING && address >= in.start)
        offset = address - in.start + in.file_offset;
    if (p->code.modules_in_functions && p->code.lines.len)
        in.mapping = vec_last(&p->code.lines).function->mapping;

    /* Writers move a caller's address into its call instruction themselves. */
    uint32_t location = builder_add_address(p->b, in.mapping, address ? offset : NO_OFFSET, false);
    builder_edit_location(p->b, location)->flags = in.flags;
    return location;
}

/* Returns its id. */
static uint64_t read_location(struct pprof *p, struct span message, struct pprof_place *place)
{
    struct pprof_code *code = &p->code;
    struct pb_scanner scanner = pb_scan(message);
    struct pb_field field;
    uint64_t fields[LOCATION_FIELDS] = {0};

    code->lines.len = 0;
    while (pb_next(&scanner, &field)) {
        if (field.number == LOCATION_LINE)
            read_line(p, field.bytes);
        else if (field.number < LOCATION_FIELDS && field.wire == PB_VARINT)
            fields[field.number] = field.value;
    }
    if (code->lines.len > UINT16_MAX) {
        load_damage(p->ld, "byte %zu: a location is cut to the limit of 65,535 inlined frames",
                    pprof_offset(p, message));
        code->lines.len = UINT16_MAX;
    }

    size_t first = apply_dropping(code, place);
    place->frame_count = (uint16_t)MAX(code->lines.len - first, 1);
    if (code->lines.len == 1 && code->lines.at[0].function->is_address) {
        const char *name = builder_text_of(p->b, code->lines.at[0].function->name);

        place->location =
            builder_frame(p->b, NO_MAPPING, NO_OFFSET, &(struct frame_text){.name = span_of(name)});
        return fields[LOCATION_ID];
    }
    place->location = add_address(p, fields[LOCATION_MAPPING], fields[LOCATION_ADDRESS]);
    for (size_t i = code->lines.len; i-- > first;) {
        const struct pprof_line *line = &code->lines.at[i];
        struct frame_ids frame = {
            .name = line->function->name,
            .file = line->function->file,
            .line = line->number,
            .flags = line->function->flags | (i + 1 < code->lines.len ? FRAME_INLINED : 0),
            .start = line->function->start,
        };

        builder_append_frame(p->b, place->location, &frame);
    }
    return fields[LOCATION_ID];
}

/* Places lie by id, so that finding one takes a single fetch; those with large ids follow. */
static inline size_t place_index(const struct pprof_table *locations, uint64_t id)
{
    size_t small = locations->by_small_id.len;

    return id < small ? id : small + (uint32_t)(idmap_get(&locations->by_large_id, id) + 1);
}

static void read_locations(struct pprof *p)
{
    const struct pprof_table *table = &p->locations;

    p->code.places = NEW_ARRAY(struct pprof_place, table->by_small_id.len + 1 + table->rows.len);
    for (size_t i = 0; i < table->rows.len; i++) {
        struct pprof_place place = {0};
        uint64_t id = read_location(p, table->rows.at[i], &place);

        p->code.places[place_index(table, id)] = place;
    }
}

static uint32_t call_missing(struct pprof *p, uint32_t caller, uint64_t id)
{
    const struct frame_text unknown = {0};

    report_missing(p, "location", id);
    return builder_stack(p->b, caller, builder_frame(p->b, NO_MAPPING, NO_OFFSET, &unknown));
}

static inline uint32_t call_place(struct pprof *p, uint32_t caller, struct pprof_place *place)
{
    if (place->caller != caller || place->stack == EMPTY_STACK) {
        place->caller = caller;
        place->stack = builder_stack(p->b, caller, place->location);
    }
    return place->stack;
}

uint32_t pprof_stack(struct pprof *p, const u64_vec *ids, bool is_quiet)
{
    bool drops = false; /* as in pprof, only below a frame that is kept: no chain goes whole */
    uint32_t stack = EMPTY_STACK;
    size_t depth = ids->len > LIMIT_CHAIN ? ids->len : 0;

    for (size_t i = 0; i < ids->len; i++)
        __builtin_prefetch(&p->code.places[place_index(&p->locations, ids->at[i])]);
    for (size_t i = ids->len; i-- && depth <= LIMIT_CHAIN;) {
        struct pprof_place *place = &p->code.places[place_index(&p->locations, ids->at[i])];

        if (drops && place->dropping == DROP_ALL)
            break;
        if (!place->frame_count && is_quiet)
            return NO_ID;
        stack =
            place->frame_count ? call_place(p, stack, place) : call_missing(p, stack, ids->at[i]);
        depth += place->frame_count;
        if (drops && place->dropping == DROP_INLINED)
            break;
        drops |= place->dropping == DROP_NOTHING;
    }
    return (is_quiet ? depth <= LIMIT_CHAIN : load_check_depth(p->ld, depth)) ? stack : NO_ID;
}

void pprof_code_init(struct pprof *p)
{
    struct pprof_code *code = &p->code;

    code->mappings = NEW_ARRAY(struct pprof_mapping, p->mappings.rows.len);
    code->functions = NEW_ARRAY(struct pprof_function, p->functions.rows.len);
    code->modules_in_functions = has_modules_in_functions(p);
    code->drop = compile_whole(p, p->header[PPROF_DROP_FRAMES]);
    code->keep = code->drop ? compile_whole(p, p->header[PPROF_KEEP_FRAMES]) : NULL;
    read_mappings(p);
    read_locations(p);
}

void pprof_code_free(struct pprof_code *code)
{
    free(code->mappings);
    free(code->functions);
    free(code->places);
    vec_free(&code->lines);
    pattern_free(code->drop);
    pattern_free(code->keep);
}
