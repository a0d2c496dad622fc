/* Finds the PDB of a Windows module. Many of one name may be about, as in a symbol store. */
#include <ctype.h>

#include "symbols/binary/pdb.h"
#include "symbols/search/parts.h"

struct pdb_search {
    struct symbol_search *search;
    uint32_t mapping;
    const struct binary *program; /* or NULL */
    const struct binary *refused; /* what was given, and has had its warning; or NULL */
    struct binary *found, *rival; /* the second fits as well as the first, and is another build */
    struct binary *misfit;        /* the first that does not fit */
    bool is_proven;
};

static const char *misfit_of(const struct pdb_search *q, const struct binary *pdb)
{
    if (!q->program)
        return pdb->file.misfit(&pdb->file, q->search->builder->profile, q->mapping);
    return pdb_is_of(pdb, q->program) ? NULL
           : q->program->ids[1]       ? OTHER_DEBUG_ID
                                      : "that was linked without a PDB";
}

static bool is_pdb(const struct symfile_kind *kind)
{
    return kind == &symfile_pdb;
}

static void try_path(struct pdb_search *q, const char *path)
{
    if (q->is_proven || (q->refused && file_is_same(path, q->refused->file.path)))
        return;
    struct binary *pdb = binary_of(open_if(q->search, path, is_pdb, q->mapping));
    if (!pdb)
        return;
    if (misfit_of(q, pdb)) {
        q->misfit = q->misfit ? q->misfit : pdb;
    } else if (!q->found) {
        q->found = pdb;
        q->is_proven = q->program ||
                       symfile_fit(&pdb->file, q->search->builder->profile, q->mapping) == FIT_SURE;
    } else if (!pdb_is_of(pdb, q->found)) {
        q->rival = pdb;
    }
}

/* FOLDER/NAME/ID/NAME, so that no other build has to be opened. */
static void try_stores(struct pdb_search *q, const char *name, const char *id)
{
    const struct symbol_options *options = q->search->options;
    struct buf path = {0};

    for (size_t i = 0; i < options->search_path_count; i++) {
        buf_clear(&path);
        buf_printf(&path, "%s/%s/", options->search_path[i], name);
        for (const char *digit = id; *digit; digit++)
            buf_putc(&path, (char)toupper((uint8_t)*digit));
        buf_printf(&path, "/%s", name);
        try_path(q, buf_text(&path));
    }
    buf_free(&path);
}

/* Without its last letter, "game.pdb" is also the start of "game.pd_" and "game.pdb.gz". */
static void try_name(struct pdb_search *q, const char *name, const char *id)
{
    struct symbol_search *s = q->search;
    struct span start = span_head(span_of(name), strlen(name) - 1);

    if (q->program)
        try_path(q, file_beside(&s->arena, q->program->file.path, name));
    if (*id)
        try_stores(q, name, id);

    candidate_vec files = places_with_stem(s->options->places, name);
    for (size_t i = 0; i < files.len; i++)
        if (span_equal_nocase(span_head(span_basename(span_of(files.at[i].path)), start.len),
                              start))
            try_path(q, files.at[i].path);
    vec_free(&files);
}

/* By the name that the linker recorded, and by the module's own. */
static void look_around(struct pdb_search *q)
{
    const struct profile *p = q->search->builder->profile;
    const struct mapping *mapping = &p->mappings.at[q->mapping];
    const char *path = q->program ? q->program->pdb_path : profile_text(p, mapping->debug_name);
    const char *id =
        q->program ? q->program->ids[1]
                   : profile_text(p, mapping->debug_id ? mapping->debug_id : mapping->build_id);
    struct span recorded = span_basename(span_of(path));
    struct span stem = span_of(profile_module_name(p, mapping->module)), extension;

    if (recorded.len)
        try_name(q, recorded.at, id);
    /* Every Windows module has an extension. */
    if (span_split_last(stem, '.', &stem, &extension))
        try_name(q, arena_printf(&q->search->arena, "%.*s.pdb", (int)stem.len, stem.at), id);
    if (q->program && path[0] == '/') /* it was built here */
        try_path(q, path);
}

static struct binary *search(struct pdb_search *q)
{
    struct symbol_search *s = q->search;

    if (!q->program || q->program->ids[1])
        look_around(q);
    if (q->rival)
        warn_misfit(s, q->mapping, q->found->file.path,
                    arena_printf(&s->arena,
                                 "nothing tells it from %s, which is of another build; give "
                                 "the right one, or the program",
                                 q->rival->file.path));
    else if (!q->found && q->misfit)
        warn_misfit(s, q->mapping, q->misfit->file.path, misfit_of(q, q->misfit));
    return q->rival ? NULL : q->found;
}

struct symfile *search_pdb(struct symbol_search *s, uint32_t mapping, struct binary *program,
                           struct symfile *given)
{
    struct pdb_search q = {.search = s, .mapping = mapping, .program = program};
    struct binary *pdb = binary_of(given);

    if (given && !(pdb && pdb->pdb))
        return given;
    if (pdb && program && misfit_of(&q, pdb)) {
        warn_misfit(s, mapping, pdb->file.path, misfit_of(&q, pdb));
        q.refused = pdb;
        pdb = NULL;
    }
    if (!pdb && !(program && program->pdb))
        pdb = search(&q);
    if (pdb && program)
        pdb_attach(program, pdb, &s->builder->profile->warnings);
    return pdb && !program ? &pdb->file : NULL;
}
