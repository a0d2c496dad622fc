#include "symbols/binary/debuginfo.h"

#ifdef HAVE_ELFUTILS

#include <dwarf.h>
#include <unistd.h>

#include "io/file.h"
#include "symbols/binary/dwarf.h"
#include "symbols/binary/dwarf_names.h"
#include "symbols/binary/elf_sections.h"

enum { DEEPEST_ENTRY = 512 };

/* A function, or a call that was inlined into its parent. */
struct scope {
    uint32_t parent;
    Dwarf_Die die;
};

struct unit {
    Dwarf_Die die;
    bool is_skeleton; /* it has the lines, and a .dwo file the functions */
    size_t unplaced;  /* of its addresses, those not yet found in a function */
    bool is_read;
};

struct reading {
    struct debuginfo base;
    Dwarf *dwarf, *shared;
    const char *path;
    struct dwarf_names names;
    VEC(struct unit) units;
    /* Of the batch: */
    const struct keyed *addresses;
    size_t count;
    uint32_t *unit_of, *scope_of;
    VEC(struct scope) scopes;
};

static void note_damage(struct reading *info)
{
    if (!info->base.damage)
        info->base.damage = dwarf_errmsg(-1);
}

/* Units are found by their own ranges, because clang writes no .debug_aranges. */
static void list_units(struct reading *info)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    uint8_t type;
    int status;

    while ((status = dwarf_get_units(info->dwarf, unit, &unit, NULL, &type, &die, NULL)) == 0)
        if (type == DW_UT_compile || type == DW_UT_skeleton)
            vec_push(&info->units,
                     (struct unit){.die = die, .is_skeleton = type == DW_UT_skeleton});
    if (status < 0)
        note_damage(info);
}

/* ---- The addresses that an entry holds ---- */

struct holding {
    Dwarf_Die *die;
    ptrdiff_t next_range;
    Dwarf_Addr base, end;
    size_t index;
};

/* Steps `index` to the next address of the batch that lies in the entry's ranges. */
static bool next_held(struct reading *info, struct holding *h)
{
    for (h->index++; h->index >= info->count || info->addresses[h->index].key >= h->end;) {
        Dwarf_Addr start;

        h->next_range = dwarf_ranges(h->die, h->next_range, &h->base, &start, &h->end);
        if (h->next_range < 0)
            note_damage(info);
        if (h->next_range <= 0)
            return false;
        /* Linkers move the code that they discard to 0 or 1. */
        h->index = start > 1 ? sort_first_from(info->addresses, info->count, start) : info->count;
    }
    return true;
}

static void prepare(struct debuginfo *base, const struct keyed *addresses, size_t count)
{
    struct reading *info = (struct reading *)base;

    free(info->unit_of);
    free(info->scope_of);
    info->addresses = addresses;
    info->count = count;
    info->unit_of = mem_ids(count);
    info->scope_of = mem_ids(count);
    info->scopes.len = 0;
    for (uint32_t i = 0; i < info->units.len; i++) {
        struct unit *unit = &info->units.at[i];

        unit->unplaced = 0;
        unit->is_read = false;
        for (struct holding h = {.die = &unit->die}; next_held(info, &h);) {
            if (info->unit_of[h.index] == NO_ID) {
                info->unit_of[h.index] = i;
                unit->unplaced++;
            }
        }
    }
}

/* ---- Scopes ---- */

/* gcc splits a function in two, and says that it calls the second part where it is declared. */
static bool is_part_of(Dwarf_Die *call, Dwarf_Die *function)
{
    uint32_t line = dwarf_number_of(call, DW_AT_call_line);

    return dwarf_declaration_of(call).addr == dwarf_declaration_of(function).addr &&
           (!line || line == dwarf_number_of(call, DW_AT_decl_line));
}

/* Makes the entry the scope of the addresses that it holds and its parent had. NO_ID if none. */
static uint32_t claim_addresses(struct reading *info, uint32_t unit_id, Dwarf_Die *die,
                                uint32_t parent)
{
    struct unit *unit = &info->units.at[unit_id];
    uint32_t scope = NO_ID;

    for (struct holding h = {.die = die}; next_held(info, &h);) {
        if (info->unit_of[h.index] != unit_id || info->scope_of[h.index] != parent)
            continue;
        if (scope == NO_ID && parent != NO_ID && is_part_of(die, &info->scopes.at[parent].die))
            return parent;
        if (scope == NO_ID) {
            scope = (uint32_t)info->scopes.len;
            vec_push(&info->scopes, (struct scope){parent, *die});
        }
        info->scope_of[h.index] = scope;
        unit->unplaced -= parent == NO_ID;
    }
    return scope;
}

struct level {
    Dwarf_Die die;
    uint32_t scope; /* that the entry lies in */
};

/* Sets the scope of the entry's children, and tells whether a quick walk looks at them. */
static bool visit(struct reading *info, uint32_t unit, struct level *level, uint32_t *scope)
{
    int tag = dwarf_tag(&level->die);

    *scope = level->scope;
    if (tag == DW_TAG_subprogram) {
        dwarf_names_add_copy(&info->names, &level->die);
        *scope = claim_addresses(info, unit, &level->die, NO_ID);
    } else if (tag == DW_TAG_inlined_subroutine && *scope != NO_ID) {
        *scope = claim_addresses(info, unit, &level->die, *scope);
    }
    return *scope != NO_ID || tag == DW_TAG_namespace || tag == DW_TAG_module;
}

static void walk_unit(struct reading *info, uint32_t unit, Dwarf_Die *root, bool everywhere)
{
    struct level *levels = NEW_ARRAY(struct level, DEEPEST_ENTRY);
    int status = dwarf_child(root, &levels[0].die);

    levels[0].scope = NO_ID;
    for (int depth = 0; status == 0;) {
        uint32_t scope;
        bool descend = visit(info, unit, &levels[depth], &scope) || everywhere;

        if (descend && depth + 1 < DEEPEST_ENTRY &&
            dwarf_child(&levels[depth].die, &levels[depth + 1].die) == 0) {
            levels[++depth].scope = scope;
            continue;
        }
        while ((status = dwarf_siblingof(&levels[depth].die, &levels[depth].die)) > 0 && depth)
            depth--;
    }
    if (status < 0)
        note_damage(info);
    free(levels);
}

/* libdw opens whatever it finds, and a FIFO would block for ever. */
static bool is_harmless(struct reading *info, const char *folder, const char *name)
{
    const char *path =
        name[0] == '/' ? name : arena_printf(&info->names.arena, "%s/%s", folder, name);

    return access(path, F_OK) != 0 || file_is_regular(path);
}

/* Goes from a skeleton to its unit, which libdw seeks beside the program and where it was built. */
static bool open_split(struct reading *info, Dwarf_Die *unit)
{
    struct arena *arena = &info->names.arena;
    const char *name = dwarf_text_of(unit, DW_AT_dwo_name),
               *built = dwarf_text_of(unit, DW_AT_comp_dir);
    const char *beside = file_beside(arena, info->path, ".");

    name = name ? name : dwarf_text_of(unit, DW_AT_GNU_dwo_name);
    built = !built ? beside : built[0] == '/' ? built : file_beside(arena, info->path, built);
    if (name && is_harmless(info, beside, name) && is_harmless(info, built, name) &&
        dwarf_cu_info(unit->cu, NULL, NULL, NULL, unit, NULL, NULL, NULL) == 0 && unit->addr)
        return true;
    if (!info->base.lack)
        info->base.lack =
            arena_printf(arena, "no %s of this build is beside it or where it was built",
                         name ? name : ".dwo file");
    return false;
}

/* Most entries describe types, which seldom hold code; a lambda's or a local class's does. */
static void read_unit(struct reading *info, uint32_t id)
{
    struct unit *unit = &info->units.at[id];
    Dwarf_Die root = unit->die;

    unit->is_read = true;
    if (unit->is_skeleton && !open_split(info, &root))
        return;
    walk_unit(info, id, &root, false);
    if (unit->unplaced)
        walk_unit(info, id, &root, true);
}

/* ---- Frames ---- */

static void find_frames(struct debuginfo *base, size_t index, frame_text_vec *frames)
{
    struct reading *info = (struct reading *)base;
    uint32_t unit_id = info->unit_of[index];

    frames->len = 0;
    if (unit_id == NO_ID)
        return;
    if (!info->units.at[unit_id].is_read)
        read_unit(info, unit_id);

    Dwarf_Die *unit = &info->units.at[unit_id].die;
    Dwarf_Line *row = dwarf_getsrc_die(unit, info->addresses[index].key);
    int line = 0;
    dwarf_lineno(row, &line);

    struct frame_text frame = {
        .name = SPAN(""),
        .file = dwarf_names_path(&info->names, unit, dwarf_linesrc(row, NULL, NULL)),
        .line = (uint32_t)MAX(line, 0)};
    for (uint32_t id = info->scope_of[index]; id != NO_ID; id = info->scopes.at[id].parent) {
        struct scope *scope = &info->scopes.at[id];
        const struct described *function = dwarf_names_describe(&info->names, &scope->die);

        frame.name = span_of(function->name ? function->name : "");
        frame.declaration = function->name ? &function->declaration : NULL;
        if (scope->parent == NO_ID)
            break;
        frame.flags = FRAME_SYMBOL | FRAME_INLINED;
        if (function->name) /* else it counts for its caller */
            vec_push(frames, frame);
        frame.file = dwarf_names_file(&info->names, &scope->die, DW_AT_call_file);
        frame.line = dwarf_number_of(&scope->die, DW_AT_call_line);
    }
    frame.flags = FRAME_SYMBOL;
    vec_push(frames, frame);
    for (size_t i = 0, k = frames->len - 1; i < k; i++, k--) {
        frame = frames->at[i];
        frames->at[i] = frames->at[k];
        frames->at[k] = frame;
    }
}

static void close_info(struct debuginfo *base)
{
    struct reading *info = (struct reading *)base;

    dwarf_end(info->dwarf);
    dwarf_end(info->shared);
    vec_free(&info->units);
    free(info->unit_of);
    free(info->scope_of);
    vec_free(&info->scopes);
    dwarf_names_free(&info->names);
    free(info);
}

static Dwarf *open_dwarf(struct reading *info, Elf *elf, struct arena *arena)
{
    const char *problem = elf_unpack_sections(elf, arena);
    GElf_Shdr header;
    Elf_Data *link = elf_getdata(elf_section_named(elf, SHARED_LINK, &header), NULL);

    if (link) /* or libdw opens the shared file itself, whatever it is and of whichever build */
        link->d_size = 0;

    Dwarf *dwarf = problem ? NULL : dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!dwarf)
        info->base.damage = problem ? problem : dwarf_errmsg(-1);
    return dwarf;
}

struct debuginfo *dwarf_info_open(struct binary *binary, Elf *elf, Elf *shared)
{
    struct reading *info = NEW(struct reading);

    *info = (struct reading){
        .base = {.kind = "DWARF", .prepare = prepare, .frames = find_frames, .close = close_info},
        .path = binary->debug_path ? binary->debug_path : binary->file.path,
        .names = {.binary = binary}};
    info->shared = shared ? open_dwarf(info, shared, &binary->arena) : NULL;
    info->dwarf = open_dwarf(info, elf, &binary->arena);
    if (info->dwarf) {
        dwarf_setalt(info->dwarf, info->shared);
        list_units(info);
    }
    return &info->base;
}

#endif
