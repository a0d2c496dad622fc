#include "engine/renaming.h"

#include "base/text.h"
#include "io/file.h"

struct renamer {
    struct frame_names *names;
    const struct profile *profile;
    const struct given_names *given;
    struct idmap by_name, by_address; /* the last row that has it */
    uint32_t *earlier;                /* for each row, the one before with its first cell */
    uint8_t *is_addressed;            /* for each module: bare addresses are meant for it */
    struct buf escaped;
};

static void index_rows(struct renamer *r)
{
    for (uint32_t i = 0; i < r->given->rows.len; i++) {
        const char *first = r->given->rows.at[i].first;
        uint32_t *row = idmap_slot(&r->by_name, hash_digest(span_of(first)).low);
        uint64_t address;

        r->earlier[i] = *row;
        *row = i;
        if (given_address(first, &address))
            *idmap_slot(&r->by_address, address) = i;
    }
}

/* As with a map: the module that has the file's stem, or else the program. */
static void choose_modules(struct renamer *r)
{
    const struct profile *p = r->profile;
    bool has_namesake = false;

    for (uint32_t i = NO_MODULE + 1; i < p->modules.len; i++)
        has_namesake |= r->is_addressed[i] =
            span_equal_nocase(file_stem(profile_module_name(p, i)), file_stem(r->given->path));
    for (uint32_t i = 0; !has_namesake && i < p->modules.len; i++)
        r->is_addressed[i] = profile_has_main(p) ? p->modules.at[i].is_main : i == NO_MODULE;
}

static uint32_t row_at(const struct renamer *r, const struct item *item, uint64_t base)
{
    uint64_t address;

    return r->is_addressed[item->module] && name_holds_address(item->bare_name, &address)
               ? idmap_get(&r->by_address, base + address)
               : NO_ID;
}

/* Disassemblers load a file at one of these, and do not say which. The one that fits most wins. */
static uint64_t choose_base(const struct renamer *r)
{
    static const uint64_t bases[] = {0,          0x10000,     0x100000,   0x400000,
                                     0x10000000, 0x140000000, 0x180000000};
    size_t fits[ARRAY_LEN(bases)] = {0}, best = 0;

    for (size_t k = 0; r->by_address.len && k < ARRAY_LEN(bases); k++) {
        for (size_t i = FIRST_NAMED_ITEM; i < r->names->items.len; i++)
            fits[k] += row_at(r, &r->names->items.at[i], bases[k]) != NO_ID;
        best = fits[k] > fits[best] ? k : best;
    }
    return bases[best];
}

/* The last row that means the item: by its address, or any way to spell its name. */
static uint32_t row_for(struct renamer *r, const struct item *item, uint64_t base)
{
    const struct profile *p = r->profile;
    uint32_t recorded = p->functions.at[p->frames.at[item->frame].function].name;
    const char *spellings[] = {item->name, item->bare_name,
                               recorded ? profile_text(p, recorded) : item->name};
    uint32_t last = row_at(r, item, base);

    for (size_t i = 0; i < ARRAY_LEN(spellings); i++) {
        buf_clear(&r->escaped);
        text_escape(&r->escaped, span_of(spellings[i]));

        uint32_t row = idmap_get(&r->by_name, hash_digest(buf_span(&r->escaped)).low);
        last = last == NO_ID || (row != NO_ID && row > last) ? row : last;
    }
    return last;
}

static void rename_item(struct renamer *r, uint32_t id, uint32_t row)
{
    struct frame_names *names = r->names;
    struct item *item = &names->items.at[id];
    const char *name = r->given->rows.at[row].name;

    while ((row = r->earlier[row]) != NO_ID) /* a filter may still hold one of these */
        vec_push(&names->aliases, (struct alias){id, false, r->given->rows.at[row].name});
    if (!*name)
        return;

    struct item *first = memcpy(arena_alloc(&names->arena, sizeof *item), item, sizeof *item);
    vec_push(&names->aliases, (struct alias){id, true, first->bare_name});
    item->first = first;
    item->name = item->bare_name = name;
}

void rename_functions(struct frame_names *names, const struct profile *p,
                      const struct given_names *given)
{
    struct renamer r = {.names = names,
                        .profile = p,
                        .given = given,
                        .earlier = mem_ids(given->rows.len),
                        .is_addressed = NEW_ARRAY(uint8_t, p->modules.len)};

    index_rows(&r);
    choose_modules(&r);

    uint64_t base = choose_base(&r);
    for (uint32_t i = FIRST_NAMED_ITEM; i < names->items.len; i++) {
        uint32_t row = row_for(&r, &names->items.at[i], base);

        if (row != NO_ID)
            rename_item(&r, i, row);
    }
    frame_names_index_renamed(names);
    idmap_free(&r.by_name);
    idmap_free(&r.by_address);
    free(r.earlier);
    free(r.is_addressed);
    buf_free(&r.escaped);
}
