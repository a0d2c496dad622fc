/* A piece's instructions: their text, what they lead to, and the lines that they are of. */
#include <inttypes.h>

#include "analysis/annotate/pieces.h"

static enum machine machine_of(const struct annotator *a, const struct site *site)
{
    if (!site->binary)
        return machine_named(
            profile_fact(a->profile, site_mapping(a, site)->capture, "architecture"));
    const struct routine *routine = binary_routine(site->binary, site->start);
    return routine && routine->is_thumb ? MACHINE_THUMB : site->binary->machine;
}

/* ---- Names ---- */

static const struct opened *opened_of(const struct annotator *a, const struct site *site)
{
    return &a->binaries.at[idmap_get(&a->binary_ids, site->origin)];
}

/* The profile's name comes first, since a map may have given it. */
static void name_code(struct annotator *a, const struct site *site, uint64_t address,
                      struct listing_row *row)
{
    const struct profile *p = a->profile;
    const struct routine *routine = binary_routine(site->binary, address);
    uint32_t frame = idmap_get(&opened_of(a, site)->named, address);
    uint64_t start = address;

    if (frame == NO_ID) {
        if (!routine || (!routine->name && !routine->is_sized) ||
            (address != routine->start && row->flow == FLOW_ON))
            return;
        start = routine->start;
        frame = idmap_get(&opened_of(a, site)->named, routine_entry(routine));
    }
    struct span symbol = span_of(
        frame == NO_ID
            ? ""
            : profile_text(p, function_plain_name(&p->functions.at[p->frames.at[frame].function])));
    if (!symbol.len && !routine)
        return;
    if (!symbol.len && routine->name)
        symbol = routine_name(routine);
    row->target.is_here = true;
    row->target.item = frame == NO_ID ? 0 : a->answer->tree->names->of_frame[frame];
    if (symbol.len) {
        row->target.symbol = arena_copy(&a->out->arena, symbol);
        annotate_name_exactly(a, symbol, row);
    } else {
        row->name = annotate_name_unnamed(a, routine_address(site->binary, routine));
    }
    if (address != start)
        row->suffix = arena_printf(&a->out->arena, "%s+0x%" PRIx64, row->suffix, address - start);
}

/*
 * An operand in memory may be a variable or a slot; or, if only its address is taken, a function.
 */
static void name_operand(struct annotator *a, const struct site *site, uint64_t address,
                         struct listing_row *row)
{
    uint32_t id = idmap_get(&opened_of(a, site)->slots, address);
    const struct slot *slot = id == NO_ID ? NULL : &site->binary->slots.at[id];

    if (slot && slot->is_variable) { /* a branch's name would pass for its target */
        row->name = row->flow == FLOW_ON ? annotate_name(a, span_of(slot->name)) : NULL;
        return;
    }
    if (slot && slot->name) {
        row->target.symbol = arena_copy(&a->out->arena, span_of(slot->name));
        row->name = annotate_name(a, span_of(slot->name));
    } else if (slot || row->flow == FLOW_ON) {
        name_code(a, site, slot ? slot->target : address, row);
    }
    if (slot && row->name)
        row->suffix =
            arena_printf(&a->out->arena, "%s@%s", row->suffix, site->binary->is_pe ? "iat" : "got");
}

/* ---- Text ---- */

static struct decoded describe(struct annotator *a, const struct site *site, uint64_t address,
                               const struct instruction *instruction)
{
    struct decoded decoded = {.row = annotate_new_row(a, ROW_CODE, instruction->text),
                              .size = instruction->size,
                              .jumps_to = NO_OFFSET,
                              .is_ours = true};
    bool jumps = instruction->aim == AIM_TARGET && instruction->flow == FLOW_JUMP;
    struct span text = span_of(instruction->text);

    decoded.row.address = address;
    decoded.row.operand = instruction->aim == AIM_RELATIVE ? instruction->address : 0;
    decoded.row.shape = hash_digest(instruction->aim ? span_word(&text) : text).low;
    decoded.row.flow = instruction->flow;
    if (jumps)
        decoded.jumps_to = instruction->address;
    if (!site->binary || (jumps && instruction->address - site->start < site->end - site->start))
        return decoded;
    if (instruction->aim == AIM_TARGET)
        name_code(a, site, instruction->address, &decoded.row);
    else if (instruction->aim != AIM_NONE)
        name_operand(a, site, instruction->address, &decoded.row);
    if (decoded.row.target.symbol)
        decoded.row.shape = hash_text(decoded.row.shape, decoded.row.target.symbol);
    return decoded;
}

/* After bytes that make no sense, the next sampled address is where decoding gets back in step. */
static void decode(struct annotator *a, const struct piece *piece, struct disassembler *d,
                   decoded_vec *out)
{
    const struct site *site = piece->sites, *next = site, *last = site + piece->count - 1;
    const struct mapping *mapping = site_mapping(a, site);
    struct span code = site->binary
                           ? binary_code(site->binary, site->start)
                           : (struct span){(const char *)mapping->code, mapping->code_size};
    bool in_step = true;

    for (size_t at = 0; at < MIN(last->end - site->start, code.len);) {
        uint64_t address = site->start + at;
        struct span rest = span_from(code, at);

        for (; next <= last && (next->address <= address || hit_location(a, next->hit)->is_return);
             next++)
            in_step |= next->address == address;

        struct instruction instruction = disassemble(d, rest, address);
        in_step &= !instruction.is_bad;
        if (!in_step && next <= last && next->address - address < instruction.size)
            instruction = disassemble(d, span_head(rest, next->address - address), address);
        vec_push(out, describe(a, site, address, &instruction));
        at += instruction.size;
    }
}

/* ---- Lines ---- */

/* How the piece holds the function: as its own, or inlined under some names, or both. */
struct tenancy {
    bool is_own, has_lines;
    struct idmap functions; /* by function_key */
};

/* Local functions of one name are told apart by where they are declared. */
static uint64_t function_key(struct span name, uint64_t declared)
{
    return hash_mix(hash_digest(name).low, declared);
}

static bool is_tenant(const struct tenancy *tenancy, const struct frame_text *frame)
{
    const struct declaration *declaration = frame->declaration;
    uint64_t declared = declaration && declaration->is_local ? declaration->start : 0;

    return idmap_get(&tenancy->functions, function_key(frame->name, declared)) != NO_ID;
}

static struct tenancy tenancy_of(const struct annotator *a, const struct piece *piece)
{
    const struct profile *p = a->profile;
    struct tenancy tenancy = {.is_own = piece_is_own(a, piece)};

    for (size_t i = 0; i < piece->count; i++) {
        const struct frame *frame = &p->frames.at[piece->sites[i].hit->frame];
        const struct function *function = &p->functions.at[frame->function];
        struct span name = span_of(profile_text(p, function_plain_name(function)));

        tenancy.has_lines |= frame->file != 0;
        *idmap_slot(&tenancy.functions, function_key(name, function->declared)) = 0;
    }
    return tenancy;
}

/* Neighbours mostly share their file and function, and spelling a name is dear. */
static void place(struct annotator *a, struct decoded *decoded, const struct listing_row *before,
                  const struct tenancy *tenancy, const frame_text_vec *frames)
{
    struct listing_row *row = &decoded->row;
    size_t depth = frames->len ? frames->len - 1 : 0;

    while (depth && !is_tenant(tenancy, &frames->at[depth]))
        depth--;
    decoded->is_ours = depth || tenancy->is_own;
    if (frames->len == 0 || !decoded->is_ours)
        return;

    struct span file = frames->at[depth].file, innermost = vec_last(frames).name;
    row->file = before->file && span_is(file, before->file) ? before->file
                                                            : arena_copy(&a->out->arena, file);
    row->line = frames->at[depth].line;
    if (depth + 1 == frames->len)
        return;

    bool is_same = before->inlined.symbol && span_is(innermost, before->inlined.symbol);
    row->inlined.symbol = is_same ? before->inlined.symbol : arena_copy(&a->out->arena, innermost);
    row->inlined_name = is_same ? before->inlined_name : annotate_name(a, innermost);
}

static void place_all(struct annotator *a, const struct piece *piece, decoded_vec *decoded)
{
    struct tenancy tenancy = tenancy_of(a, piece);
    struct binary *binary = piece->sites->binary;
    struct debuginfo *info = binary && tenancy.has_lines ? binary_debuginfo(binary) : NULL;
    struct keyed *addresses = NEW_ARRAY(struct keyed, decoded->len);
    frame_text_vec frames = {0};

    for (size_t i = 0; i < decoded->len; i++)
        addresses[i].key = decoded->at[i].row.address;
    if (info)
        info->prepare(info, addresses, decoded->len);
    for (size_t i = 0; info && i < decoded->len; i++) {
        info->frames(info, i, &frames);
        place(a, &decoded->at[i], &decoded->at[i - (i > 0)].row, &tenancy, &frames);
    }
    idmap_free(&tenancy.functions);
    vec_free(&frames);
    free(addresses);
}

bool piece_decode(struct annotator *a, const struct piece *piece, decoded_vec *out)
{
    struct error err;
    struct disassembler *d =
        disassembler_open(machine_of(a, piece->sites), a->answer->query.syntax == SYNTAX_ATT, &err);

    if (!d) {
        annotate_note(a, "no code: %s", err.text);
        return false;
    }
    out->len = 0;
    decode(a, piece, d, out);
    disassembler_close(d);
    place_all(a, piece, out);
    return true;
}
