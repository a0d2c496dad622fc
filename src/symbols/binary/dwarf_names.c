/*
 * g++ gives no linkage name to what has internal linkage: statics, anonymous namespaces, lambdas,
 * and templates instantiated with those. Their names are put together from the entries around them.
 */
#include "symbols/binary/binary.h"

#ifdef HAVE_ELFUTILS

#include <dwarf.h>

#include "symbols/binary/dwarf_names.h"

enum { LONGEST_CHAIN = 16, DEEPEST_SCOPE = 64 };

const char *dwarf_text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

uint32_t dwarf_number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;

    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0
               ? (uint32_t)number
               : 0;
}

Dwarf_Die dwarf_declaration_of(Dwarf_Die *die)
{
    Dwarf_Die last = *die, next;
    Dwarf_Attribute link;

    for (int i = 0; i < LONGEST_CHAIN &&
                    (dwarf_attr(&last, DW_AT_abstract_origin, &link) ||
                     dwarf_attr(&last, DW_AT_specification, &link)) &&
                    dwarf_formref_die(&link, &next);
         i++)
        last = next;
    return last;
}

/* ---- Files ---- */

struct span dwarf_names_path(struct dwarf_names *names, Dwarf_Die *unit, const char *path)
{
    if (!path || path[0] == '/')
        return span_of(path ? path : "");
    uint32_t *id = idmap_slot(&names->path_ids, (uintptr_t)path);
    if (*id == NO_ID) {
        const char *folder = dwarf_text_of(unit, DW_AT_comp_dir);

        /* A relative folder, as in a distribution's builds, is already in some of the paths. */
        if (folder && strlen(folder) > 1 && !span_starts(span_of(path), folder))
            path = arena_printf(&names->arena, "%s/%s", folder, path);
        *id = (uint32_t)names->paths.len;
        vec_push(&names->paths, span_of(path));
    }
    return names->paths.at[*id];
}

/* dwarf_decl_file refuses number 0, which in clang's DWARF 5 is the unit's own file. */
struct span dwarf_names_file(struct dwarf_names *names, Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Half version;
    Dwarf_Files *files;
    Dwarf_Die unit;

    if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) != 0 ||
        !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (number == 0 && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return SPAN("");
    return dwarf_names_path(names, &unit, dwarf_filesrc(files, number, NULL, NULL));
}

/* ---- Scopes ---- */

static die_vec children_of(struct dwarf_names *names, Dwarf_Die *die)
{
    uint32_t *id = idmap_slot(&names->family_ids, (uintptr_t)die->addr);

    if (*id == NO_ID) {
        die_vec children = {0};
        Dwarf_Die child;

        for (int end = dwarf_child(die, &child); !end; end = dwarf_siblingof(&child, &child))
            vec_push(&children, child);
        *id = (uint32_t)names->families.len;
        vec_push(&names->families, children);
    }
    return names->families.at[*id];
}

/*
 * Steps to the entry around this one; false if that is the unit. Entries have no link to it, but
 * each lies within the last child of its ancestor that starts before it.
 */
static bool step_out(struct dwarf_names *names, Dwarf_Die *die)
{
    Dwarf_Die around;

    if (!dwarf_diecu(die, &around, NULL, NULL))
        return false;
    for (int depth = 0; depth < DEEPEST_SCOPE; depth++) {
        die_vec children = children_of(names, &around);
        const Dwarf_Die *child = children.at;

        if (children.len == 0)
            return false;
        for (size_t count = children.len; count > 1; count -= count / 2)
            child += child[count / 2].addr <= die->addr ? count / 2 : 0;
        if (child->addr == die->addr) {
            *die = dwarf_declaration_of(&around);
            return depth > 0;
        }
        around = *child;
    }
    return false;
}

static const char *scope_name(Dwarf_Die *scope, const char *member)
{
    const char *name = dwarf_diename(scope);

    if (dwarf_tag(scope) == DW_TAG_namespace)
        return name ? name : "(anonymous namespace)";
    if (name && name[0] != '<' && name[0] != '.')
        return name;
    return span_starts(span_of(member), "operator()") ? "{lambda}" : "{unnamed type}";
}

static const char *with_scopes(struct dwarf_names *names, Dwarf_Die die, const char *name)
{
    const char *parts[DEEPEST_SCOPE] = {name};
    bool is_c = dwarf_hasattr(&die, DW_AT_external) && !strchr(name, '<'); /* extern "C" */
    struct buf text = {0};
    size_t count = 1;

    for (int i = 1; i < DEEPEST_SCOPE && step_out(names, &die); i++) {
        if (dwarf_tag(&die) == DW_TAG_lexical_block)
            continue;
        is_c &= dwarf_tag(&die) == DW_TAG_namespace && dwarf_diename(&die);
        parts[count] = scope_name(&die, parts[count - 1]);
        count++;
    }
    while (!is_c && count--)
        buf_printf(&text, count ? "%s::" : "%s", parts[count]);
    name = is_c ? name : arena_copy(&names->arena, buf_span(&text));
    buf_free(&text);
    return name;
}

/* ---- Functions ---- */

static uint64_t place_of(Dwarf_Die *die)
{
    return source_start(dwarf_number_of(die, DW_AT_decl_line),
                        dwarf_number_of(die, DW_AT_decl_column));
}

/*
 * g++ gives a lambda no place. It takes that of its first parameter, variable or capture; or else
 * the line of the function around it, and its distance from that for a column.
 */
static uint64_t place_of_lambda(struct dwarf_names *names, Dwarf_Die die)
{
    for (int level = 0; level < 2; level++) {
        die_vec children = children_of(names, &die);

        for (size_t i = 0; i < children.len; i++)
            if (place_of(&children.at[i]))
                return place_of(&children.at[i]);
        if (level == 0 && !step_out(names, &die))
            return 0;
    }

    const void *type = die.addr;
    for (int i = 0; i < DEEPEST_SCOPE && !place_of(&die) && step_out(names, &die); i++)
        continue;
    return source_start(dwarf_number_of(&die, DW_AT_decl_line),
                        (uint32_t)((uintptr_t)type - (uintptr_t)die.addr));
}

void dwarf_names_add_copy(struct dwarf_names *names, Dwarf_Die *die)
{
    Dwarf_Addr base, start, end;
    const struct routine *routine =
        dwarf_hasattr(die, DW_AT_abstract_origin) && dwarf_ranges(die, 0, &base, &start, &end) > 0
            ? binary_routine(names->binary, start)
            : NULL;

    if (routine && routine->name && routine->start == start)
        *idmap_slot(&names->copies, (uintptr_t)dwarf_declaration_of(die).addr) =
            (uint32_t)(routine - names->binary->routines.at);
}

/* The symbol of a copy that was not inlined, unless the linker folded that into another. */
static const char *symbol_of(struct dwarf_names *names, const Dwarf_Die *declared, const char *name)
{
    uint32_t id = idmap_get(&names->copies, (uintptr_t)declared->addr);
    const char *symbol = id == NO_ID ? "" : names->binary->routines.at[id].name;

    if (!span_starts(span_of(symbol), "_Z") ||
        !(span_starts(span_of(name), "operator") || name[0] == '~' ||
          memmem(symbol, strlen(symbol), name, strcspn(name, "<"))))
        return NULL;
    return arena_copy(&names->arena, (struct span){symbol, strcspn(symbol, ".")});
}

static struct described describe(struct dwarf_names *names, Dwarf_Die *die, Dwarf_Die declared)
{
    const char *name = dwarf_text_of(die, DW_AT_name),
               *linkage = dwarf_text_of(die, DW_AT_linkage_name);
    struct described d = {
        .name = linkage ? linkage : dwarf_text_of(die, DW_AT_MIPS_linkage_name),
        .declaration = {.file = dwarf_names_file(names, die, DW_AT_decl_file),
                        .start = place_of(die),
                        .is_local = !dwarf_hasattr_integrate(die, DW_AT_external)}};
    Dwarf_Die unit;

    if (d.name || !name)
        return d;
    d.name = name;
    switch (dwarf_srclang(dwarf_diecu(&declared, &unit, NULL, NULL))) {
    case DW_LANG_C89:
    case DW_LANG_C:
    case DW_LANG_C99:
    case DW_LANG_C11:
    case DW_LANG_Go:
        return d;
    default:
        break;
    }

    const char *scoped = with_scopes(names, declared, name);
    const char *symbol = symbol_of(names, &declared, name);
    if (!d.declaration.start && span_starts(span_of(name), "operator()"))
        d.declaration.start = place_of_lambda(names, declared);
    d.name = symbol ? symbol : scoped;
    d.declaration.is_local |= d.name != name;
    d.declaration.short_name = span_of(strcmp(d.name, name) != 0 ? name : "");
    return d;
}

const struct described *dwarf_names_describe(struct dwarf_names *names, Dwarf_Die *die)
{
    /* The variants of a constructor have one declaration, and each a linkage name. */
    Dwarf_Attribute link;
    Dwarf_Die origin = *die;

    if (dwarf_tag(die) == DW_TAG_inlined_subroutine)
        dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &link), &origin);

    uint32_t *id = idmap_slot(&names->described_ids, (uintptr_t)origin.addr);
    if (*id == NO_ID) {
        struct described *fresh = arena_alloc(&names->arena, sizeof *fresh);

        *fresh = describe(names, die, dwarf_declaration_of(die));
        *id = (uint32_t)names->described.len;
        vec_push(&names->described, fresh);
    }
    return names->described.at[*id];
}

void dwarf_names_free(struct dwarf_names *names)
{
    for (size_t i = 0; i < names->families.len; i++)
        vec_free(&names->families.at[i]);
    vec_free(&names->families);
    vec_free(&names->described);
    vec_free(&names->paths);
    idmap_free(&names->described_ids);
    idmap_free(&names->copies);
    idmap_free(&names->family_ids);
    idmap_free(&names->path_ids);
    arena_free(&names->arena);
}

#endif
