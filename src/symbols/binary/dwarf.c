#include "symbols/binary/debuginfo.h"

#ifdef HAVE_ELFUTILS

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <unistd.h>

#include "io/file.h"
#include "symbols/binary/dwarf.h"

enum { DEEPEST_ENTRY = 512 };

/* A function, or a call that was inlined into its parent. */
struct scope {
    uint32_t parent, depth;
    const char *name, *call_file;
    uint32_t call_line;
    int first_line; /* of its definition, or 0 */
};

struct unit {
    Dwarf_Die die;
    size_t unplaced; /* of its addresses, those not yet found in a function */
    bool is_read;
};

struct reading {
    struct debuginfo base;
    Dwarf *dwarf;
    VEC(struct unit) units;
    /* Of the batch: */
    const struct keyed *addresses;
    size_t count;
    uint32_t *unit_of, *scope_of;
    VEC(struct scope) scopes;
    struct arena paths;
    struct idmap full_path_ids; /* by the address of a relative path */
    path_vec full_paths;
};

static void note_damage(struct reading *info)
{
    if (!info->base.damage)
        info->base.damage = dwarf_errmsg(-1);
}

/* libdw opens the file that dwz shares out, whatever it is; a FIFO would block for ever. */
static bool has_harmful_link(Dwarf *dwarf)
{
    const char *path;
    const void *build_id;

    return dwelf_dwarf_gnu_debugaltlink(dwarf, &path, &build_id) > 0 && access(path, F_OK) == 0 &&
           !file_is_regular(path);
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
            vec_push(&info->units, (struct unit){.die = die});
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

static size_t first_from(const struct reading *info, uint64_t address)
{
    size_t low = 0, high = info->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (info->addresses[middle].key < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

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
        h->index = start > 1 ? first_from(info, start) : info->count;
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

        *unit = (struct unit){.die = unit->die};
        for (struct holding h = {.die = &unit->die}; next_held(info, &h);) {
            if (info->unit_of[h.index] == NO_ID) {
                info->unit_of[h.index] = i;
                unit->unplaced++;
            }
        }
    }
}

/* ---- Scopes ---- */

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t number_of(Dwarf_Die *die, unsigned name, uint32_t otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;

    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 && number < UINT32_MAX
               ? (uint32_t)number
               : otherwise;
}

/* The linkage name is what the symbol table calls a copy that was not inlined. */
static const char *name_of(Dwarf_Die *die)
{
    const char *name = text_of(die, DW_AT_linkage_name);

    name = name ? name : text_of(die, DW_AT_MIPS_linkage_name);
    return name ? name : text_of(die, DW_AT_name);
}

static struct scope scope_for(const struct reading *info, Dwarf_Die *unit, Dwarf_Die *die,
                              uint32_t parent)
{
    struct scope scope = {.parent = parent, .name = name_of(die)};
    Dwarf_Files *files;

    if (parent == NO_ID)
        return scope;
    scope.depth = info->scopes.at[parent].depth + 1;
    scope.call_line = number_of(die, DW_AT_call_line, 0);
    dwarf_decl_line(die, &scope.first_line);
    if (dwarf_getsrcfiles(unit, &files, NULL) == 0)
        scope.call_file =
            dwarf_filesrc(files, number_of(die, DW_AT_call_file, UINT32_MAX), NULL, NULL);
    return scope;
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
        if (scope == NO_ID) {
            struct scope fresh = scope_for(info, &unit->die, die, parent);

            scope = (uint32_t)info->scopes.len;
            vec_push(&info->scopes, fresh);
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
    if (tag == DW_TAG_subprogram)
        *scope = claim_addresses(info, unit, &level->die, NO_ID);
    else if (tag == DW_TAG_inlined_subroutine && *scope != NO_ID)
        *scope = claim_addresses(info, unit, &level->die, *scope);
    return *scope != NO_ID || tag == DW_TAG_namespace || tag == DW_TAG_module;
}

static void walk_unit(struct reading *info, uint32_t unit, bool everywhere)
{
    struct level *levels = NEW_ARRAY(struct level, DEEPEST_ENTRY);
    int status = dwarf_child(&info->units.at[unit].die, &levels[0].die);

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

/* Most entries describe types, which seldom hold code; a lambda's or a local class's does. */
static void read_unit(struct reading *info, uint32_t id)
{
    info->units.at[id].is_read = true;
    walk_unit(info, id, false);
    if (info->units.at[id].unplaced)
        walk_unit(info, id, true);
}

/* ---- Frames ---- */

static struct span full_path(struct reading *info, Dwarf_Die *unit, const char *path)
{
    if (!path || path[0] == '/')
        return span_of(path ? path : "");
    uint32_t *id = idmap_slot(&info->full_path_ids, (uintptr_t)path);
    if (*id == NO_ID) {
        const char *folder = text_of(unit, DW_AT_comp_dir);

        *id = (uint32_t)info->full_paths.len;
        vec_push(&info->full_paths, folder && folder[0] == '/'
                                        ? arena_printf(&info->paths, "%s/%s", folder, path)
                                        : path);
    }
    return span_of(info->full_paths.at[*id]);
}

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
    const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int number = 0;
    uint32_t line = row && dwarf_lineno(row, &number) == 0 ? (uint32_t)MAX(number, 0) : 0;
    uint32_t id = info->scope_of[index];

    vec_resize(frames, id == NO_ID ? 1 : info->scopes.at[id].depth + 1);
    for (size_t i = frames->len; i-- > 0;) {
        struct scope scope = id == NO_ID ? (struct scope){.parent = NO_ID} : info->scopes.at[id];

        frames->at[i] = (struct frame_text){
            .name = span_of(scope.name ? scope.name
                            : i        ? "(inlined)"
                                       : ""),
            .file = full_path(info, unit, file),
            .line = line,
            .flags = FRAME_SYMBOL | (i ? FRAME_INLINED : 0),
        };
        /* With no linkage name, only its place tells one lambda or functor from another. */
        if (i && span_is(frames->at[i].name, "operator()")) {
            frames->at[i].flags = FRAME_INLINED;
            frames->at[i].start = source_start((uint32_t)MAX(scope.first_line, 0), 0);
        }
        file = scope.call_file;
        line = scope.call_line;
        id = scope.parent;
    }
}

static void close_info(struct debuginfo *base)
{
    struct reading *info = (struct reading *)base;

    dwarf_end(info->dwarf);
    vec_free(&info->units);
    free(info->unit_of);
    free(info->scope_of);
    vec_free(&info->scopes);
    arena_free(&info->paths);
    idmap_free(&info->full_path_ids);
    vec_free(&info->full_paths);
    free(info);
}

struct debuginfo *dwarf_info_open(Elf *elf)
{
    struct reading *info = NEW(struct reading);

    info->base = (struct debuginfo){
        .kind = "DWARF", .prepare = prepare, .frames = find_frames, .close = close_info};
    info->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!info->dwarf)
        note_damage(info);
    else if (has_harmful_link(info->dwarf))
        info->base.damage = "it links to what is no regular file";
    else
        list_units(info);
    return &info->base;
}

#endif
