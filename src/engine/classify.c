#include "engine/classify.h"

#include "engine/conditions.h"

void classes_free(struct classes *classes)
{
    free(classes->frame_tidy);
    free(classes->all_startup);
    free(classes->frame_rule);
    free(classes->bucket_rule);
    free(classes->bucket_category);
    free(classes->ownership);
    free(classes->state);
    *classes = (struct classes){0};
}

bool classify_needs_chains(const struct catalog *catalog)
{
    for (size_t r = 0; r < catalog->rules->list.len; r++) {
        const struct rule *rule = &catalog->rules->list.at[r];

        if (rule->origin && rule->any_frame && rule_applies(catalog, rule))
            return true;
    }
    return false;
}

/* ---- Tidying ---- */

/* `restarts` if some frame takes its callers, so that a stack can qualify though its parent does
 * not. */
static uint8_t *find_startup_stacks(const struct profile *p, const uint8_t *frame_tidy,
                                    bool restarts)
{
    const struct trie_node *stacks = p->stacks.nodes.at;
    uint8_t *all_startup = NEW_ARRAY(uint8_t, p->stacks.nodes.len);

    all_startup[EMPTY_STACK] = true;
    for (size_t i = 1, count = p->stacks.nodes.len; i < count; i++) {
        bool all = all_startup[stacks[i].parent];

        if (!all && !restarts)
            continue;
        const struct location *location = &p->locations.at[stacks[i].key];
        for (uint32_t k = 0; k < location->frame_count; k++) {
            uint8_t tidy = frame_tidy[location->first_frame + k];

            all = tidy & TIDY_CALLERS || (all && tidy);
        }
        all_startup[i] = all;
    }
    return all_startup;
}

bool classify_tidying(struct catalog *catalog, struct error *err)
{
    const struct profile *p = catalog->profile;

    if (catalog->classes.frame_tidy)
        return true;
    uint8_t *tidy = catalog_frame_marks(catalog);
    bool restarts = false;
    for (size_t r = 0; r < catalog->rules->list.len; r++) {
        const struct rule *rule = &catalog->rules->list.at[r];

        if ((rule->kind != RULE_STARTUP && rule->kind != RULE_SKIP) || !rule_applies(catalog, rule))
            continue;
        uint8_t *frames = conditions_met(catalog, rule, false, err);
        if (!frames) {
            free(tidy);
            return false;
        }
        uint8_t flag = rule->kind == RULE_SKIP ? TIDY_SKIP
                       : rule->takes_rest      ? TIDY_CALLERS
                                               : TIDY_STARTUP;
        bool any = memchr(frames, 1, p->frames.len);
        restarts |= any && rule->takes_rest;
        for (size_t i = 0; any && i < p->frames.len; i++)
            tidy[i] |= frames[i] ? flag : 0;
        free(frames);
    }
    catalog->classes.frame_tidy = tidy;
    catalog->classes.all_startup = find_startup_stacks(p, tidy, restarts);
    return true;
}

/* ---- Categories ---- */

struct category_namer {
    const struct profile *profile;
    struct frame_names *names;
    const char *template;
    struct idmap known; /* by module and the format's own category */
};

static bool expand_template(struct buf *out, struct span rest, const char *module, const char *own)
{
    while (rest.len) {
        const char *part = span_strip_prefix(&rest, "{module}") ? module
                           : span_strip_prefix(&rest, "{own}")  ? own
                                                                : NULL;
        if (part && !*part)
            return false;
        buf_add(out, part ? span_of(part) : span_head(rest, 1));
        rest = span_from(rest, !part);
    }
    return true;
}

/* The category that a rule gives a frame; ITEM_NO_STACK if it names what the frame lacks. */
static uint32_t category_for(struct category_namer *namer, uint32_t frame)
{
    const struct profile *p = namer->profile;
    bool is_real = frame != no_stack_frame(p);
    uint32_t module = is_real ? profile_frame_module(p, frame) : NO_MODULE;
    uint32_t own = is_real ? p->frames.at[frame].category : 0;
    uint32_t *item = idmap_slot(&namer->known, idmap_pair(module, own));

    if (*item == NO_ID) {
        struct buf name = {0};

        *item = expand_template(&name, span_of(namer->template), profile_module_name(p, module),
                                profile_text(p, own))
                    ? frame_names_add(namer->names, buf_span(&name), NO_MODULE, frame)
                    : ITEM_NO_STACK;
        buf_free(&name);
    }
    return *item;
}

static bool apply_category_rule(struct catalog *catalog, uint32_t r, struct frame_names *names,
                                struct error *err)
{
    const struct profile *p = catalog->profile;
    const struct rule *rule = &catalog->rules->list.at[r];
    struct classes *classes = &catalog->classes;
    struct category_namer namer = {.profile = p, .names = names, .template = rule->category};
    bool of_samples = rule->any_frame || rule->thread;

    uint8_t *meets = conditions_met(catalog, rule, of_samples, err);
    if (!meets)
        return false;

    size_t count = of_samples ? p->buckets.len : p->frames.len;
    bool any = memchr(meets, 1, count);
    if (any && of_samples && !classes->bucket_rule) {
        classes->bucket_rule = mem_ids(count);
        classes->bucket_category = mem_ids(count);
    }
    uint32_t *rules = of_samples ? classes->bucket_rule : classes->frame_rule;
    uint32_t *categories = of_samples ? classes->bucket_category : names->of_frame;
    for (uint32_t i = 0; any && i < count; i++) {
        if (!meets[i] || rules[i] != NO_ID)
            continue;
        categories[i] = category_for(&namer, of_samples ? catalog->leaf_frames[i] : i);
        rules[i] = categories[i] == ITEM_NO_STACK ? NO_ID : r;
    }
    idmap_free(&namer.known);
    free(meets);
    return true;
}

struct frame_names *classify_categories(struct catalog *catalog, struct error *err)
{
    struct classes *classes = &catalog->classes;
    struct frame_names *names = frame_names_new(catalog->profile);

    free(classes->frame_rule); /* left by an attempt that was cancelled */
    free(classes->bucket_rule);
    free(classes->bucket_category);
    classes->bucket_rule = classes->bucket_category = NULL;
    classes->frame_rule = mem_ids(no_stack_frame(catalog->profile) + 1);
    for (uint32_t r = 0; r < catalog->rules->list.len; r++) {
        const struct rule *rule = &catalog->rules->list.at[r];

        if (rule->kind == RULE_CATEGORY && rule_applies(catalog, rule) &&
            !apply_category_rule(catalog, r, names, err)) {
            frame_names_free(names);
            return NULL;
        }
    }
    return names;
}

uint32_t classify_category_module(const struct catalog *catalog, uint32_t category)
{
    uint32_t frame = catalog->categories->items.at[category].frame;

    return catalog->categories->of_frame[frame] == category &&
                   frame != no_stack_frame(catalog->profile) &&
                   strstr(catalog->rules->list.at[catalog->classes.frame_rule[frame]].category,
                          "{module}")
               ? profile_frame_module(catalog->profile, frame)
               : NO_MODULE;
}

/* ---- Blocked, and own code ---- */

/* Gives each bucket or frame the verdict of the first rule, of these kinds, that it meets. */
static bool judge(struct catalog *catalog, enum rule_kind first, enum rule_kind last,
                  uint8_t **verdicts, struct error *err)
{
    bool of_buckets = last <= RULE_CATEGORY;
    size_t count = of_buckets ? catalog->profile->buckets.len : catalog->profile->frames.len;

    for (size_t r = catalog->rules->list.len; r--;) {
        const struct rule *rule = &catalog->rules->list.at[r];
        uint8_t verdict = (uint8_t)(rule->kind - first + rule->takes_rest);

        if (rule->kind < first || rule->kind > last || !rule_applies(catalog, rule))
            continue;
        uint8_t *meets = conditions_met(catalog, rule, of_buckets, err);
        if (!meets) {
            free(*verdicts);
            *verdicts = NULL;
            return false;
        }
        bool any = memchr(meets, 1, count);
        for (size_t i = 0; any && i < count; i++)
            (*verdicts)[i] = meets[i] ? verdict : (*verdicts)[i];
        free(meets);
    }
    return true;
}

bool classify_blocked(struct catalog *catalog, struct error *err)
{
    const struct profile *p = catalog->profile;

    if (catalog->classes.state)
        return true;
    uint8_t *state = catalog->classes.state = NEW_ARRAY(uint8_t, p->buckets.len);
    for (size_t i = 0; i < p->buckets.len; i++)
        state[i] = p->buckets.at[i].flags & SAMPLE_BLOCKED ? RULE_BLOCKED : RULE_RUNNING;
    return judge(catalog, RULE_RUNNING, RULE_IDLE, &catalog->classes.state, err);
}

bool classify_ownership(struct catalog *catalog, struct error *err)
{
    if (catalog->classes.ownership)
        return true;
    catalog->classes.ownership = catalog_frame_marks(catalog);
    return judge(catalog, RULE_OWN, RULE_LIBRARY, &catalog->classes.ownership, err);
}

uint32_t *classify_frames(struct catalog *catalog, enum rule_kind kind, struct error *err)
{
    const struct rule *rules = catalog->rules->list.at;
    size_t count = no_stack_frame(catalog->profile) + 1;
    uint32_t *met = mem_ids(count);

    for (uint32_t r = (uint32_t)catalog->rules->list.len; r--;) {
        if (rules[r].kind != kind || !rule_applies(catalog, &rules[r]))
            continue;
        uint8_t *meets = conditions_met(catalog, &rules[r], false, err);
        if (!meets) {
            free(met);
            return NULL;
        }
        for (const uint8_t *at = meets; (at = memchr(at, 1, count - (size_t)(at - meets))); at++) {
            uint32_t *rule = &met[at - meets];

            if (!rules[r].is_off)
                *rule = r;
            else if (*rule != NO_ID && strcmp(rules[*rule].category, rules[r].category) == 0)
                *rule = NO_ID;
        }
        free(meets);
    }
    return met;
}
