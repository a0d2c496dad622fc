/* Which modules of a comparison's two sides are one, and whether their functions can be paired. */
#include "model/finish.h"

static enum side side_of(const struct profile *p, const struct mapping *mapping)
{
    return p->captures.at[mapping->capture].is_base ? SIDE_BASE : SIDE_CURRENT;
}

/* "libz.so" of libz.so.1.3; or nothing. */
static struct span library_of(const struct profile *p, uint32_t module)
{
    const char *name = profile_module_name(p, module), *version = strstr(name, ".so.");

    return version ? span_between(name, version) : SPAN("");
}

/* The one module that only this side has, and that could be `module`; else NO_MODULE. */
static uint32_t only_match(const struct profile *p, const uint8_t *sides, uint32_t module,
                           enum side side)
{
    bool is_main = p->modules.at[module].is_main;
    struct span library = library_of(p, module);
    uint32_t found = NO_MODULE;

    for (uint32_t i = NO_MODULE + 1; (is_main || library.len) && i < p->modules.len; i++) {
        if (!(sides[i] & 1 << side) || p->modules.at[i].is_main != is_main ||
            (!is_main && !span_equal(library_of(p, i), library)))
            continue;
        if (found != NO_MODULE || sides[i] != 1 << side)
            return NO_MODULE;
        found = i;
    }
    return found;
}

/* The programs, and two versions of a library, go by the current one's name. */
static void join_modules(struct profile *p)
{
    uint8_t *sides = NEW_ARRAY(uint8_t, p->modules.len);
    uint32_t *joined = NEW_ARRAY(uint32_t, p->modules.len);

    for (size_t i = NO_MAPPING + 1; i < p->mappings.len; i++)
        sides[p->mappings.at[i].module] |= (uint8_t)(1 << side_of(p, &p->mappings.at[i]));
    for (uint32_t i = NO_MODULE + 1; i < p->modules.len; i++) {
        uint32_t current = sides[i] == 1 << SIDE_BASE && only_match(p, sides, i, SIDE_BASE) == i
                               ? only_match(p, sides, i, SIDE_CURRENT)
                               : NO_MODULE;

        joined[i] = current == NO_MODULE ? i : current;
        if (current != NO_MODULE) {
            p->modules.at[current].base_name = p->modules.at[i].name;
            p->modules.at[i].is_main = false;
        }
    }
    for (size_t i = 0; i < p->mappings.len; i++)
        p->mappings.at[i].module = joined[p->mappings.at[i].module];
    for (size_t i = 0; i < p->functions.len; i++)
        p->functions.at[i].module = joined[p->functions.at[i].module];
    free(joined);
    free(sides);
}

static void find_builds(struct profile *p)
{
    uint32_t *builds = mem_ids(p->modules.len);

    for (const struct mapping *at = p->mappings.at; at < vec_end(&p->mappings); at++) {
        uint32_t build = mapping_build(at);

        if (!at->symbols && !at->remedy) /* it had nothing to be named */
            continue;
        p->modules.at[at->module].has_builds |=
            builds[at->module] != NO_ID && builds[at->module] != build;
        builds[at->module] = build;
    }
    free(builds);
}

/* Of one module's locations on one side. */
struct census {
    size_t all, named, with_lines, inlining;
    bool lacks_symbols;
};

static bool is_bare(const struct census *side)
{
    return side->named < side->all - side->named;
}

static const char *unlikeness(const struct module *module, const struct census *sides)
{
    if (!sides[SIDE_CURRENT].all || !sides[SIDE_BASE].all)
        return NULL;
    for (enum side s = 0; s < SIDE_COUNT; s++) {
        const struct census *poor = &sides[s], *rich = &sides[!s];

        if (is_bare(poor) && !is_bare(rich) && !rich->lacks_symbols)
            return "only one side has its symbols";
        if (rich->inlining > rich->all / 10 && !poor->with_lines && !is_bare(poor))
            return "only one side has its inlined frames, which --no-inline leaves out";
    }
    return module->is_main && module->has_builds && is_bare(sides)
               ? "it has no symbols, and an address means other code in each build"
               : NULL;
}

static void find_unlike(struct profile *p)
{
    struct census *census = NEW_ARRAY(struct census, SIDE_COUNT * p->modules.len);

    for (size_t i = 0; i < p->locations.len; i++) {
        const struct location *at = &p->locations.at[i];

        if (at->mapping == NO_MAPPING)
            continue;
        const struct mapping *mapping = &p->mappings.at[at->mapping];
        const struct frame *frame = &p->frames.at[at->first_frame];
        struct census *side = &census[SIDE_COUNT * mapping->module + side_of(p, mapping)];

        side->all++;
        side->named += p->functions.at[frame->function].name != 0;
        side->with_lines += frame->line != 0;
        side->inlining += at->frame_count > 1;
        side->lacks_symbols |= mapping->remedy != 0;
    }
    for (uint32_t i = NO_MODULE + 1; i < p->modules.len; i++) {
        struct module *module = &p->modules.at[i];

        module->unlike = unlikeness(module, &census[SIDE_COUNT * (size_t)i]);
        if (module->unlike && module->is_main)
            warnings_add(&p->warnings, WARN_NOTICE, profile_module_name(p, i), 0,
                         "its functions cannot be paired with the base's: %s", module->unlike);
    }
    free(census);
}

void finish_sides(struct profile *p)
{
    if (profile_has_base(p))
        join_modules(p);
    find_builds(p);
    if (profile_has_base(p))
        find_unlike(p);
}
