#include "symbols/choose.h"

#include "io/file.h"
#include "symbols/binary/pdb.h"

static const char *module_of(const struct profile *p, uint32_t mapping)
{
    return profile_module_name(p, p->mappings.at[mapping].module);
}

static bool is_main(const struct profile *p, uint32_t mapping)
{
    return p->modules.at[p->mappings.at[mapping].module].is_main;
}

/* How strongly a given file claims a mapping. */
enum claim { CLAIM_NONE, CLAIM_MAIN, CLAIM_STEM, CLAIM_NAME, CLAIM_PROVEN };

static enum claim claim_of(const struct profile *p, const struct given_symbols *given,
                           uint32_t mapping, enum fit fit)
{
    struct span module = span_of(module_of(p, mapping));

    if ((p->captures.at[p->mappings.at[mapping].capture].is_base != given->is_base &&
         !p->base_is_run) ||
        fit == FIT_NO || p->mappings.at[mapping].code)
        return CLAIM_NONE;
    if (given->module) {
        if (span_equal_nocase(module, span_basename(span_of(given->module))))
            return CLAIM_NAME;
        return span_equal_nocase(file_stem(module.at), span_of(given->module)) ? CLAIM_STEM
                                                                               : CLAIM_NONE;
    }
    if (fit == FIT_SURE)
        return CLAIM_PROVEN;

    /* Among "api.core.dll" and "api.dll", "api.core.map" is for the first. */
    struct span file = span_basename(span_of(given->file->path)), extension;
    span_split_last(file, '.', &file, &extension);
    span_split_last(module, '.', &module, &extension);
    if (span_equal_nocase(file, module))
        return CLAIM_NAME;
    if (span_equal_nocase(file_stem(given->file->path), file_stem(module_of(p, mapping))))
        return CLAIM_STEM;
    return is_main(p, mapping) ? CLAIM_MAIN : CLAIM_NONE;
}

/* Appends the mappings on which the file has its strongest claim. */
static void find_claimed(const struct profile *p, const struct given_symbols *given,
                         id_vec *claimed)
{
    enum claim best = CLAIM_MAIN;

    for (uint32_t mapping = NO_MAPPING + 1; mapping < p->mappings.len; mapping++) {
        enum claim claim = claim_of(p, given, mapping, symfile_fit(given->file, p, mapping));

        if (claim > best) {
            best = claim;
            claimed->len = 0;
        }
        if (claim == best)
            vec_push(claimed, mapping);
    }
}

static bool same_ids(const id_vec *a, const id_vec *b)
{
    return a->len == b->len && (!a->len || memcmp(a->at, b->at, a->len * sizeof *a->at) == 0);
}

/* Says why a file claims nothing. That is an error if --map gave it. */
static bool explain_unused(struct profile *p, const struct given_symbols *given, struct error *err)
{
    const struct symfile *file = given->file;
    enum claim best = CLAIM_NONE;
    uint32_t meant = NO_ID;

    for (uint32_t mapping = NO_MAPPING + 1; file->misfit && mapping < p->mappings.len; mapping++) {
        enum claim claim = claim_of(p, given, mapping, FIT_UNKNOWN);

        meant = claim > best ? mapping : meant;
        best = MAX(best, claim);
    }
    if (given->module && meant != NO_ID)
        return fail(err, "%s does not fit %s: %s", file->path, module_of(p, meant),
                    file->misfit(file, p, meant));
    if (given->module)
        return fail(err, "%s: the capture has no module '%s' that it fits", file->path,
                    given->module);
    if (meant != NO_ID)
        warnings_add(&p->warnings, WARN_NOTICE, file->path, 0, "not used for %s: %s",
                     module_of(p, meant), file->misfit(file, p, meant));
    else
        warnings_add(&p->warnings, WARN_NOTICE, file->path, 0,
                     "not used: it fits no module of the capture; --map MODULE=FILE names one");
    return true;
}

static bool has_code(struct symfile *file)
{
    return binary_of(file) && binary_of(file)->has_code;
}

struct chooser {
    struct profile *profile;
    const struct given_symbols *given;
    size_t count;
    id_vec *claimed; /* for each given file */
    struct choice *choices;
};

/* A PDB goes where the program that it is of goes, whatever it is called. */
static const struct given_symbols *claimant_for(const struct chooser *c, size_t which)
{
    const struct given_symbols *given = &c->given[which];
    const struct binary *pdb = binary_of(given->file);

    for (size_t i = 0; pdb && pdb->pdb && !given->module && i < c->count; i++)
        if (has_code(c->given[i].file) && c->given[i].is_base == given->is_base &&
            pdb_is_of(pdb, binary_of(c->given[i].file)))
            return &c->given[i];
    return given;
}

/* Files that claim the same module in as many captures pair up with them in order. */
static bool choose_for(const struct chooser *c, size_t which, struct error *err)
{
    struct symfile *file = c->given[which].file;
    const id_vec *claimed = &c->claimed[which];
    size_t rivals = 0, rank = 0;

    if (claimed->len == 0 && claimant_for(c, which)->file != file) {
        warnings_add(&c->profile->warnings, WARN_NOTICE, file->path, 0,
                     "not used, as its program %s is not", claimant_for(c, which)->file->path);
        return true;
    }
    if (claimed->len == 0)
        return explain_unused(c->profile, &c->given[which], err);
    for (size_t i = 0; i < c->count; i++) {
        bool is_rival =
            same_ids(&c->claimed[i], claimed) && has_code(c->given[i].file) == has_code(file);

        if (is_rival && c->given[i].module && !c->given[which].module && claimed->len == 1)
            return true; /* --map has the last word */
        rivals += is_rival;
        rank += is_rival && i < which;
    }
    for (size_t i = 0; i < claimed->len; i++) {
        struct choice *choice = &c->choices[claimed->at[i]];
        struct symfile **place = has_code(file) ? &choice->code : &choice->names;

        if (rivals == claimed->len && i != rank)
            continue;
        if (*place && !file_is_same((*place)->path, file->path))
            return fail(err, "%s and %s would both name %s; give one, or use --map MODULE=FILE",
                        (*place)->path, file->path, module_of(c->profile, claimed->at[i]));
        *place = file;
    }
    return true;
}

static bool is_same_image(const struct profile *p, const struct mapping *a, const struct mapping *b)
{
    uint32_t run = p->captures.at[a->capture].run;

    return run && run == p->captures.at[b->capture].run && a->module == b->module &&
           a->start == b->start && a->size == b->size && a->last.offset == b->last.offset;
}

/* What was given for one side of a comparison also serves the other, if both are of one run. */
static void share_within_runs(const struct chooser *c)
{
    const struct profile *p = c->profile;

    for (size_t file = 0; file < c->count; file++) {
        for (size_t i = 0; i < c->claimed[file].len; i++) {
            uint32_t from = c->claimed[file].at[i];

            for (uint32_t to = NO_MAPPING + 1;
                 p->captures.at[p->mappings.at[from].capture].run && to < p->mappings.len; to++)
                if (!c->choices[to].code && !c->choices[to].names &&
                    is_same_image(p, &p->mappings.at[from], &p->mappings.at[to]))
                    c->choices[to] = c->choices[from];
        }
    }
}

bool choose_given(struct profile *profile, const struct given_symbols *given, size_t count,
                  struct choice *choices, struct error *err)
{
    struct chooser c = {.profile = profile,
                        .given = given,
                        .count = count,
                        .claimed = NEW_ARRAY(id_vec, count),
                        .choices = choices};
    bool ok = true;

    for (size_t i = 0; i < count; i++)
        find_claimed(profile, claimant_for(&c, i), &c.claimed[i]);
    for (size_t i = 0; ok && i < count; i++)
        ok = choose_for(&c, i, err);
    if (profile_has_base(profile))
        share_within_runs(&c);
    for (size_t i = 0; i < count; i++)
        vec_free(&c.claimed[i]);
    free(c.claimed);
    return ok;
}
