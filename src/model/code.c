/* The builder's modules, mappings, functions, frames and locations. */
#include "model/builder.h"
#include "model/finish.h"

uint32_t builder_module(struct builder *b, struct span name)
{
    uint32_t text = builder_text(b, name);
    uint32_t *module = idmap_slot(&b->modules, text);

    if (*module == NO_ID) {
        *module = (uint32_t)b->profile->modules.len;
        vec_push(&b->profile->modules, (struct module){.name = text});
    }
    return *module;
}

uint32_t builder_module_nocase(struct builder *b, struct span name)
{
    enum { MOST_COMPARED = 1000 };
    const struct profile *p = b->profile;

    for (uint32_t i = 0; p->captures.len > 1 && i < MIN(p->modules.len, MOST_COMPARED); i++)
        if (span_equal_nocase(span_of(profile_module_name(p, i)), name))
            return i;
    return builder_module(b, name);
}

uint32_t builder_add_mapping(struct builder *b, uint32_t module, struct span path)
{
    struct profile *p = b->profile;

    vec_push(&p->mappings, (struct mapping){.module = module,
                                            .capture = (uint32_t)p->captures.len - 1,
                                            .path = builder_text(b, path)});
    return (uint32_t)p->mappings.len - 1;
}

uint32_t builder_mapping(struct builder *b, struct span path)
{
    if (path.len == 0)
        return NO_MAPPING;
    uint32_t *mapping = memo_slot(&b->mappings, hash_digest(path));
    if (*mapping == NO_ID) {
        struct span name = span_basename(path);

        *mapping = builder_add_mapping(b, builder_module(b, name.len ? name : path), path);
    }
    return *mapping;
}

void builder_set_main(struct builder *b, uint32_t mapping)
{
    if (mapping != NO_MAPPING)
        b->profile->modules.at[b->profile->mappings.at[mapping].module].is_main = true;
}

void builder_set_code(struct builder *b, uint32_t mapping, struct span code)
{
    struct mapping *to = builder_edit_mapping(b, mapping);

    to->code = memcpy(arena_alloc(&b->profile->arena, code.len), code.at, code.len);
    to->code_size = (uint32_t)code.len;
}

static uint32_t function_of(struct builder *b, uint32_t mapping, struct function function)
{
    struct profile *p = b->profile;
    const struct capture *capture = mapping == NO_MAPPING
                                        ? builder_capture(b)
                                        : &p->captures.at[p->mappings.at[mapping].capture];

    if (!function.name)
        function = function.is_symbol && function.start
                       ? (struct function){.is_symbol = true, .start = function.start}
                       : (struct function){0};
    function.module = p->mappings.at[mapping].module;

    if (function.is_symbol && function_has_place(&function)) {
        uint32_t build = mapping_build(&p->mappings.at[mapping]);

        function.build = build ? build : builder_text(b, span_of(capture->path));
    }

    uint64_t key = idmap_pair(function.module, function.name);
    if (function_has_place(&function)) /* on the other side, another may be at that place */
        key = hash_mix(hash_mix(key, idmap_pair(function.file, function.build)),
                       hash_mix(function.start, function.declared)) +
              capture->is_base;

    uint32_t *id = idmap_slot(&b->functions, key);
    if (*id == NO_ID) {
        *id = (uint32_t)p->functions.len;
        vec_push(&p->functions, function);
    }
    p->functions.at[*id].sides |= (uint8_t)(1 << (capture->is_base ? SIDE_BASE : SIDE_CURRENT));
    return *id;
}

uint32_t builder_add_address(struct builder *b, uint32_t mapping, uint64_t offset, bool is_return)
{
    vec_push(&b->profile->locations, (struct location){.offset = offset,
                                                       .mapping = mapping,
                                                       .into_symbol = NO_ID,
                                                       .is_return = is_return});
    return (uint32_t)b->profile->locations.len - 1;
}

static struct frame frame_of(struct builder *b, uint32_t mapping, const struct frame_text *text)
{
    bool is_symbol = text->flags & FRAME_SYMBOL;
    uint32_t name = builder_text(b, text->name), file = builder_text(b, text->file);
    struct function function = {
        .name = name, .file = is_symbol ? 0 : file, .is_symbol = is_symbol, .start = text->start};

    if (text->declaration) {
        function.file = builder_text(b, text->declaration->file);
        function.short_name = builder_text(b, text->declaration->short_name);
        function.is_local = text->declaration->is_local;
        function.declared = function.is_local ? text->declaration->start : 0;
    }
    return (struct frame){
        .function = function_of(b, mapping, function),
        .file = text->line_file.len ? builder_text(b, text->line_file) : file,
        .line = text->line,
        .category = builder_text(b, text->category),
        .flags = text->flags,
    };
}

static void append_frame(struct profile *p, uint32_t location, struct frame frame)
{
    struct location *owner = &p->locations.at[location];

    if (owner->frame_count++ == 0)
        owner->first_frame = (uint32_t)p->frames.len;
    frame.location = location;
    frame.flags |= owner->flags;
    frame.category = frame.category ? frame.category : owner->category;
    vec_push(&p->frames, frame);
}

void builder_name_location(struct builder *b, uint32_t location, const struct frame_text *frames,
                           size_t count)
{
    struct profile *p = b->profile;

    p->locations.at[location].frame_count = 0;
    for (size_t i = count > UINT16_MAX ? count - UINT16_MAX : 0; i < count; i++)
        append_frame(p, location, frame_of(b, p->locations.at[location].mapping, &frames[i]));
}

void builder_append_frame(struct builder *b, uint32_t location, const struct frame_ids *ids)
{
    struct profile *p = b->profile;
    bool is_symbol = ids->flags & FRAME_SYMBOL;
    struct function function = {.name = ids->name,
                                .file = is_symbol ? 0 : ids->file,
                                .is_symbol = is_symbol,
                                .start = ids->start,
                                .plain_name = ids->plain_name,
                                .is_inner = ids->is_inner};

    append_frame(
        p, location,
        (struct frame){.function = function_of(b, p->locations.at[location].mapping, function),
                       .file = ids->line_file ? ids->line_file : ids->file,
                       .line = ids->line,
                       .flags = ids->flags});
}

/* Only the spelling that would be printed again counts, so that no name changes on the way. */
static bool split_address(struct span text, struct span *module, uint64_t *offset)
{
    struct span digits;
    size_t start = text.len;

    while (start && (char_is_digit(text.at[start - 1]) ||
                     (text.at[start - 1] >= 'a' && text.at[start - 1] <= 'f')))
        start--;
    digits = span_from(text, start);
    *module = span_head(text, start);
    return span_strip_suffix(module, "!+0x") && module->len &&
           span_basename(*module).len == module->len && span_to_hex(digits, offset) &&
           *offset != NO_OFFSET && (digits.len == 1 || digits.at[0] != '0');
}

bool builder_is_address(struct span text)
{
    const char *sign = span_find(text, "!+0x");
    uint64_t offset;

    return sign && span_to_hex(span_between(sign + 2, text.at + text.len), &offset);
}

uint32_t builder_frame(struct builder *b, uint32_t mapping, uint64_t offset,
                       const struct frame_text *frame)
{
    struct frame_text text = *frame;
    struct span module;
    uint64_t spelled;

    if (split_address(text.name, &module, &spelled)) {
        mapping = builder_mapping(b, module);
        offset = spelled;
        text.name.len = 0;
    }

    struct frame row = frame_of(b, mapping, &text);
    const uint64_t key[] = {offset, idmap_pair(mapping, row.function),
                            idmap_pair(row.file, row.line), idmap_pair(row.category, row.flags)};
    uint32_t *location = memo_slot(&b->named_frames, hash_record(key, sizeof key));

    if (*location == NO_ID) {
        *location = builder_add_address(b, mapping, offset, false);
        builder_edit_location(b, *location)->flags = row.flags & (uint8_t)~FRAME_INLINED;
        if (text.name.len || row.file || row.category) /* else a symbol file may yet name it */
            append_frame(b->profile, *location, row);
    }
    return *location;
}

void finish_locations(struct builder *b)
{
    struct profile *p = b->profile;

    for (uint32_t i = 0; i < p->locations.len; i++)
        if (p->locations.at[i].frame_count == 0)
            builder_name_location(b, i, &(struct frame_text){0}, 1);
}
