/*
 * The functions of a PDB. Each module has records of its own, with sizes and plain names. Public
 * symbols add the parameters to those; else they, and what the program itself says, count only
 * where no record does.
 */
#include "base/bytes.h"
#include "base/counted.h"
#include "names/msvcname.h"
#include "symbols/binary/pdb.h"

enum record_kind {
    RECORD_THUNK = 0x1102,
    RECORD_PUBLIC = 0x110e,
    RECORD_STATIC = 0x110f,
    RECORD_GLOBAL = 0x1110,
    RECORD_TRAMPOLINE = 0x112c, /* the jump through which an incremental link calls */
    RECORD_COLD_PART = 0x1132,
    RECORD_STATIC_ID = 0x1146,
    RECORD_GLOBAL_ID = 0x1147,
};

struct reading {
    struct binary *binary;
    struct pdb *pdb;
    VEC(struct keyed) shares; /* of code, that each object file gave: from key to id */
    routine_vec others;       /* than the records */
    struct buf bytes, demangled;
    const char *damaged; /* the first part that was */
};

static void note_damage(struct reading *r, const char *part)
{
    r->damaged = r->damaged ? r->damaged : part;
}

/* Takes the next record, with its length and kind, off the front. */
static bool next_record(struct reading *r, struct span *rest, struct span *record)
{
    size_t size = 2 + (size_t)u16_at(*rest, 0);
    bool is_whole = size >= 4 && size <= rest->len;

    if (rest->len && !is_whole)
        note_damage(r, "symbols");
    *record = span_head(*rest, size);
    *rest = span_from(*rest, size);
    return is_whole;
}

/* A copy of the text that ends a record. NULL if it is empty. */
static const char *name_in(struct reading *r, struct span record, size_t at)
{
    struct span rest = span_from(record, at);
    size_t len = strnlen(rest.at, rest.len);

    if (len == rest.len)
        note_damage(r, "symbols");
    return len && len < rest.len ? arena_copy(&r->binary->arena, span_head(rest, len)) : NULL;
}

/* ---- Records of modules ---- */

static void list_modules(struct reading *r)
{
    enum { FIXED_SIZE = 64 };
    uint64_t total = 0;

    if (!pdb_read_part(r->pdb, DBI_MODULES, &r->bytes))
        note_damage(r, "list of modules");
    for (struct span rest = buf_span(&r->bytes); rest.len;) {
        struct span names = span_from(rest, FIXED_SIZE);
        struct pdb_module module = {.stream = u16_at(rest, 34),
                                    .symbols_size = u32_at(rest, 36),
                                    .lines_at = (uint64_t)u32_at(rest, 36) + u32_at(rest, 40),
                                    .lines_size = u32_at(rest, 44)};

        if (module.stream != PDB_NO_STREAM)
            total += module.lines_at + module.lines_size;
        if (names.len == 0 || total > r->pdb->held.size) {
            note_damage(r, "list of modules");
            return;
        }
        if (module.stream != PDB_NO_STREAM)
            vec_push(&r->pdb->modules, module);
        span_field(&names, '\0');
        span_field(&names, '\0');
        rest = span_from(rest, (rest.len - names.len + 3) & ~(size_t)3);
    }
}

/* Where a record has its fields. A place is a u16 section, and a u32 offset in that. */
struct layout {
    uint8_t section, offset, size, size_width;
    uint8_t name; /* or 0, if it is a part of the function at: */
    uint8_t owner_section, owner_offset;
};

static const struct layout *layout_of(struct span record)
{
    static const struct layout function = {
        .section = 36, .offset = 32, .size = 16, .size_width = 4, .name = 39};
    static const struct layout thunk = {
        .section = 20, .offset = 16, .size = 22, .size_width = 2, .name = 25};
    static const struct layout cold_part = {.section = 28,
                                            .offset = 20,
                                            .size = 12,
                                            .size_width = 4,
                                            .owner_section = 30,
                                            .owner_offset = 24};
    static const struct layout trampoline = {.section = 16,
                                             .offset = 8,
                                             .size = 6,
                                             .size_width = 2,
                                             .owner_section = 18,
                                             .owner_offset = 12};

    switch (u16_at(record, 2)) {
    case RECORD_STATIC:
    case RECORD_GLOBAL:
    case RECORD_STATIC_ID:
    case RECORD_GLOBAL_ID:
        return &function;
    case RECORD_THUNK:
        return &thunk;
    case RECORD_COLD_PART:
        return &cold_part;
    case RECORD_TRAMPOLINE:
        return &trampoline;
    default:
        return NULL;
    }
}

static struct pdb_code code_of(const struct reading *r, struct span record, size_t section_at,
                               size_t offset_at)
{
    return pdb_code_at(r->pdb, u16_at(record, section_at), u32_at(record, offset_at));
}

static void add_record(struct reading *r, uint32_t module, struct span record,
                       const struct layout *at)
{
    struct pdb_code code = code_of(r, record, at->section, at->offset);
    uint64_t size = number_at(record, at->size, at->size_width), base = r->binary->image_base;
    struct routine routine = {.start = base + code.start,
                              .end = base + code.start + size,
                              .rank = RANK_GLOBAL,
                              .is_sized = true};

    if (u16_at(record, at->section) == 0 || size == 0) /* the linker dropped it */
        return;
    if (size > code.room) {
        note_damage(r, "symbols");
        return;
    }
    /* Of functions that were folded into one, the first gives both the name and the lines. */
    uint32_t *holder = idmap_slot(&r->pdb->module_of, code.start);
    if (*holder != NO_ID)
        return;
    *holder = module;
    if (at->name) {
        routine.name = name_in(r, record, at->name);
    } else {
        struct pdb_code owner = code_of(r, record, at->owner_section, at->owner_offset);

        routine.part_of = owner.room ? base + owner.start : 0;
    }
    vec_push(&r->binary->routines, routine);
}

static void read_records(struct reading *r)
{
    enum { SIGNATURE_SIZE = 4 };
    struct span record;

    for (uint32_t i = 0; i < r->pdb->modules.len; i++) {
        const struct pdb_module *module = &r->pdb->modules.at[i];

        if (!msf_read(&r->pdb->msf, module->stream, 0, module->symbols_size, &r->bytes))
            note_damage(r, "symbols");
        for (struct span rest = span_from(buf_span(&r->bytes), SIGNATURE_SIZE);
             next_record(r, &rest, &record);) {
            const struct layout *layout = layout_of(record);

            if (layout)
                add_record(r, i, record, layout);
        }
    }
}

/* ---- Public symbols ---- */

static void read_shares(struct reading *r)
{
    const uint32_t short_entries = 0xf12eba2d, long_entries = 0xf13151e4;
    bool is_read = pdb_read_part(r->pdb, DBI_CONTRIBUTIONS, &r->bytes);
    uint32_t version = u32_at(buf_span(&r->bytes), 0);
    size_t size = version == long_entries ? 32 : 28;

    if (!is_read || (r->bytes.len && version != short_entries && version != long_entries))
        note_damage(r, "section contributions");
    for (struct span rest = span_from(buf_span(&r->bytes), 4); rest.len >= size;
         rest = span_from(rest, size)) {
        struct pdb_code code = code_of(r, rest, 0, 4);
        uint32_t length = (uint32_t)MIN(u32_at(rest, 8), code.room);

        if (length)
            vec_push(&r->shares, (struct keyed){code.start, length});
    }
    sort_keyed(r->shares.at, r->shares.len);
}

/* A public symbol has no size, but it does not reach into what the linker put after it. */
static uint64_t reach_of(const struct reading *r, struct pdb_code code)
{
    size_t next = sort_first_from(r->shares.at, r->shares.len, code.start + 1);
    uint64_t end = next ? r->shares.at[next - 1].key + r->shares.at[next - 1].id : 0;

    if (end <= code.start)
        end = next < r->shares.len ? r->shares.at[next].key : UINT64_MAX;
    return MIN(end - code.start, code.room);
}

/* Without what compilers spell each in their own way: blanks, and all that is in brackets. */
static uint64_t hash_of_outline(struct span name)
{
    uint64_t hash = 0;
    int depth = 0;

    for (const char *c = name.at; c < name.at + name.len; c++) {
        if (strchr("<([{", *c))
            depth++;
        else if (strchr(">)]}", *c))
            depth--;
        else if (depth == 0 && *c != ' ')
            hash = hash_mix(hash, (uint8_t)*c);
    }
    return hash;
}

/* The public symbols at a function include those of all others that were folded into it. */
static void decorate(struct reading *r, struct routine *routine, const char *name)
{
    struct span plain, qualifiers;

    buf_clear(&r->demangled);
    if (routine->name && msvc_demangle(&r->demangled, span_of(name)) &&
        span_split_last(buf_span(&r->demangled), ')', &plain, &qualifiers) &&
        hash_of_outline(plain) == hash_of_outline(span_of(routine->name)))
        routine->name = name;
}

static void add_public(struct reading *r, struct span record)
{
    enum { IS_FUNCTION = 2 };
    struct pdb_code code = code_of(r, record, 12, 8);
    uint64_t start = r->binary->image_base + code.start;
    const char *name = code.room ? pe_bare_name(r->binary, name_in(r, record, 14)) : NULL;
    const struct routine *recorded = binary_routine(r->binary, start);

    if (name && recorded && recorded->start == start)
        decorate(r, &r->binary->routines.at[recorded - r->binary->routines.at], name);
    else if (name && !recorded)
        vec_push(
            &r->others,
            (struct routine){.start = start,
                             .end = start + reach_of(r, code),
                             .name = name,
                             .rank = u32_at(record, 4) & IS_FUNCTION ? RANK_LOCAL : RANK_LABEL});
}

static void read_publics(struct reading *r)
{
    uint32_t stream = u16_at(buf_span(&r->pdb->header), 20);
    size_t first = r->others.len;
    struct span record;

    read_shares(r);
    if (!msf_read_all(&r->pdb->msf, stream, &r->bytes))
        note_damage(r, "public symbols");
    for (struct span rest = buf_span(&r->bytes); next_record(r, &rest, &record);)
        if (u16_at(record, 2) == RECORD_PUBLIC)
            add_public(r, record);
    /* They would run on over the functions that are lost. */
    for (size_t i = first; r->damaged && i < r->others.len; i++)
        r->others.at[i].end = r->others.at[i].start + 1;
}

/* ---- Attaching ---- */

static void read_functions(struct reading *r)
{
    struct binary *binary = r->binary;
    routine_vec own = binary->routines;

    binary->routines = (routine_vec){0};
    r->pdb->modules.len = 0;
    idmap_free(&r->pdb->module_of);
    list_modules(r);
    read_records(r);
    binary_seal(binary);
    binary->has_all_symbols |= binary->routines.len > 0;
    for (size_t i = 0; i < own.len; i++)
        if (!binary_routine(binary, own.at[i].start))
            vec_push(&r->others, own.at[i]);
    vec_free(&own);
    read_publics(r);
    for (size_t i = 0; i < r->others.len; i++)
        vec_push(&binary->routines, r->others.at[i]);
    binary_seal(binary);
}

void pdb_attach(struct binary *binary, const struct binary *pdb, struct warnings *warnings)
{
    struct reading r = {.binary = binary, .pdb = pdb->pdb};

    if (binary->open_info == pdb_lines_open)
        return;
    binary->open_info = pdb_lines_open;
    if (binary != pdb) {
        binary->pdb = pdb->pdb;
        counted_keep(binary->pdb);
        binary->debug_path = arena_copy(&binary->arena, span_of(pdb->file.path));
    }
    read_functions(&r);
    if (r.damaged)
        warnings_add(warnings, WARN_DAMAGE, pdb->file.path, 0,
                     "the PDB is damaged in its %s, so names are missing", r.damaged);
    vec_free(&r.shares);
    vec_free(&r.others);
    buf_free(&r.bytes);
    buf_free(&r.demangled);
}
