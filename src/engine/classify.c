#include "engine/classify.h"

#include "base/clock.h"
#include "base/pattern.h"
#include "base/pool.h"
#include "engine/match.h"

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

struct chain_pass {
    const struct catalog *catalog;
    const uint8_t *frame_marks, *all_startup; /* the second is NULL for raw chains */
    uint8_t *of_location, *of_stack, *of_bucket;
};

enum { ERASES = UINT8_MAX }; /* the marks of its callers, which tidying removes */

static inline uint8_t own_mark(const struct chain_pass *c, const struct trie_node *stacks,
                               size_t stack)
{
    return c->all_startup && c->all_startup[stack] ? ERASES : c->of_location[stacks[stack].key];
}

/* The callers that lie before a stripe are those of its first stack, and are met from there up. */
static void mark_stacks(void *context, struct stripe stripe)
{
    const struct chain_pass c = *(const struct chain_pass *)context;
    const struct trie_node *stacks = c.catalog->profile->stacks.nodes.at;
    uint32_t marked = NO_ID; /* the nearest such caller with a mark of its own, or the root */

    for (size_t i = MAX(stripe.from, 1); i < stripe.to; i++) {
        uint32_t parent = stacks[i].parent;
        uint8_t mark = own_mark(&c, stacks, i);

        if (!mark && parent < MAX(stripe.from, 1)) {
            for (marked = MIN(marked, parent); marked && !own_mark(&c, stacks, marked);)
                marked = stacks[marked].parent;
            mark = marked ? own_mark(&c, stacks, marked) : ERASES;
        }
        c.of_stack[i] = mark == ERASES ? 0 : mark ? mark : c.of_stack[parent];
    }
}

static void mark_buckets(void *context, struct stripe stripe)
{
    const struct chain_pass c = *(const struct chain_pass *)context;
    const struct bucket *buckets = c.catalog->profile->buckets.at;

    for (size_t i = stripe.from; i < stripe.to; i++) {
        uint32_t stack = buckets[i].stack;
        bool only_leaf = stack == EMPTY_STACK || (c.all_startup && c.all_startup[stack]);

        c.of_bucket[i] =
            only_leaf ? c.frame_marks[catalog_leaf_frame(c.catalog, stack)] : c.of_stack[stack];
    }
}

uint8_t *classify_chains(const struct catalog *catalog, const uint8_t *frame_marks, bool raw)
{
    const struct profile *p = catalog->profile;
    const struct classes *classes = &catalog->classes;
    uint8_t *of_location = NEW_ARRAY(uint8_t, p->locations.len);
    struct chain_pass pass = {.catalog = catalog,
                              .frame_marks = frame_marks,
                              .all_startup = raw ? NULL : classes->all_startup,
                              .of_location = of_location,
                              .of_stack = mem_resize(NULL, p->stacks.nodes.len, 1),
                              .of_bucket = mem_resize(NULL, p->buckets.len, 1)};

    for (size_t i = 0; i < p->frames.len; i++) { /* a location's frames run inwards */
        uint8_t tidy = raw ? 0 : classes->frame_tidy[i];

        if (tidy & TIDY_CALLERS)
            of_location[p->frames.at[i].location] = ERASES;
        else if (frame_marks[i] && !(tidy & TIDY_SKIP))
            of_location[p->frames.at[i].location] = frame_marks[i];
    }
    pool_stripes(p->stacks.nodes.len, mark_stacks, &pass);
    pool_stripes(p->buckets.len, mark_buckets, &pass);
    free(pass.of_stack);
    free(of_location);
    return pass.of_bucket;
}

/* ---- Conditions ---- */

static bool applies(const struct catalog *catalog, const struct rule *rule)
{
    const struct profile *p = catalog->profile;

    for (size_t i = 0; i < p->captures.len; i++)
        if (words_have(rule->formats, p->captures.at[i].format))
            return true;
    return rule->formats.len == 0;
}

bool classify_needs_chains(const struct catalog *catalog)
{
    for (size_t r = 0; r < catalog->rules->list.len; r++) {
        const struct rule *rule = &catalog->rules->list.at[r];

        if (rule->origin && rule->any_frame && applies(catalog, rule))
            return true;
    }
    return false;
}

static bool is_bare(const struct function *function)
{
    return function->module == NO_MODULE && !function->file &&
           (function->is_symbol || !function->start);
}

/* The frames of a kind of code, as an array to free. */
static uint8_t *frames_of_code(const struct catalog *catalog, enum code_kind code)
{
    const struct profile *p = catalog->profile;
    const struct frame *at = p->frames.at;
    size_t count = p->frames.len;
    uint8_t *frames = catalog_frame_marks(catalog);
    uint8_t flag = code == CODE_KERNEL ? FRAME_KERNEL : FRAME_JIT;

    if (code == CODE_ANY)
        return memset(frames, 1, count + 1);
    if (code == CODE_MAIN)
        return memcpy(frames, catalog->in_main, count + 1);
    for (size_t i = 0; i < count; i++)
        frames[i] = code == CODE_BARE ? is_bare(&p->functions.at[at[i].function])
                                      : (at[i].flags & flag) != 0;
    return frames;
}

/* Clears the frames that the selector, if there is one, does not match. */
static bool narrow_frames(struct catalog *catalog, const struct rule *rule, const char *selector,
                          uint8_t *frames, struct error *err)
{
    size_t count = no_stack_frame(catalog->profile) + 1;

    if (!selector || !memchr(frames, 1, count))
        return true;
    uint8_t *matches = catalog_frame_marks(catalog);
    bool ok = match_for_rule(catalog, rule, selector, matches, 1, err);
    bool any = memchr(matches, 1, count);
    if (!any)
        memset(frames, 0, count);
    for (size_t i = 0; any && i < count; i++)
        frames[i] &= matches[i];
    free(matches);
    return ok;
}

/*
 * Where a module's inlined calls are unknown, their lines pass for those of the function that holds
 * them. Its file then says nothing of whose that function is: this clears such frames.
 */
static void drop_doubtful_files(const struct profile *p, uint8_t *frames)
{
    uint8_t *shows_inlining = NEW_ARRAY(uint8_t, p->modules.len);

    for (uint32_t i = 0; i < p->frames.len; i++)
        if (p->frames.at[i].flags & FRAME_INLINED)
            shows_inlining[profile_frame_module(p, i)] = true;
    for (uint32_t i = 0; i < p->frames.len; i++)
        if ((p->frames.at[i].flags & (FRAME_SYMBOL | FRAME_JIT)) == FRAME_SYMBOL)
            frames[i] &= shows_inlining[profile_frame_module(p, i)];
    free(shows_inlining);
}

/* The pattern runs once for each file, and a frame without one never matches. */
static bool narrow_by_file(const struct catalog *catalog, const char *text, uint8_t *frames,
                           struct error *err)
{
    const struct profile *p = catalog->profile;
    struct pattern *pattern = pattern_compile_until(text, catalog->classes.deadline, err);
    struct idmap matches = {0};
    bool ok = pattern != NULL;

    frames[no_stack_frame(p)] = false;
    for (size_t i = 0; ok && i < p->frames.len; i++) {
        uint32_t file = p->frames.at[i].file;

        if (!file) {
            frames[i] = false;
            continue;
        }
        uint32_t *match = idmap_slot(&matches, file);
        if (*match == NO_ID)
            *match = pattern_match(pattern, profile_text(p, file), err);
        frames[i] &= *match == MATCH_YES;
        ok = *match != MATCH_FAILED;
    }
    idmap_free(&matches);
    pattern_free(pattern);
    return ok;
}

/* The frames that meet a rule's conditions on one frame, as an array to free; NULL on failure. */
static uint8_t *frames_meeting(struct catalog *catalog, const struct rule *rule, struct error *err)
{
    uint8_t *frames = frames_of_code(catalog, rule->code);

    if (rule->file && rule->kind >= RULE_OWN)
        drop_doubtful_files(catalog->profile, frames);
    if ((!rule->file || narrow_by_file(catalog, rule->file, frames, err)) &&
        narrow_frames(catalog, rule, rule->module, frames, err) &&
        narrow_frames(catalog, rule, rule->name, frames, err))
        return frames;
    free(frames);
    return NULL;
}

static bool narrow_by_thread(const struct catalog *catalog, const char *text, uint8_t *buckets,
                             struct error *err)
{
    const struct profile *p = catalog->profile;
    struct pattern *pattern = pattern_compile_until(text, catalog->classes.deadline, err);
    uint8_t *threads = NEW_ARRAY(uint8_t, p->threads.len);
    bool ok = pattern != NULL;

    for (size_t i = 0; ok && i < p->threads.len; i++) {
        enum match match = pattern_match(pattern, profile_text(p, p->threads.at[i].name), err);

        threads[i] = match == MATCH_YES;
        ok = match != MATCH_FAILED;
    }
    for (size_t i = 0; i < p->buckets.len; i++)
        buckets[i] &= threads[p->buckets.at[i].thread];
    free(threads);
    pattern_free(pattern);
    return ok;
}

static bool narrow_by_chain(struct catalog *catalog, const struct rule *rule, uint8_t *buckets,
                            struct error *err)
{
    enum { WANTED = 1, EXCEPTED };
    size_t count = catalog->profile->buckets.len;

    if (!memchr(buckets, 1, count))
        return true;
    uint8_t *frames = catalog_frame_marks(catalog);
    bool ok = match_for_rule(catalog, rule, rule->any_frame, frames, WANTED, err) &&
              (!rule->unless || match_for_rule(catalog, rule, rule->unless, frames, EXCEPTED, err));
    bool any = memchr(frames, WANTED, no_stack_frame(catalog->profile) + 1);
    uint8_t *holding = any ? classify_chains(catalog, frames, true) : NULL;
    if (!any)
        memset(buckets, 0, count);
    for (size_t i = 0; any && i < count; i++)
        buckets[i] &= holding[i] == WANTED;
    free(holding);
    free(frames);
    return ok;
}

/* The buckets that meet all of a rule's conditions, as an array to free; NULL on failure. */
static uint8_t *buckets_meeting(struct catalog *catalog, const struct rule *rule, struct error *err)
{
    const struct profile *p = catalog->profile;
    uint8_t *leaves = frames_meeting(catalog, rule, err);

    if (!leaves)
        return NULL;
    uint8_t *buckets = NEW_ARRAY(uint8_t, p->buckets.len);
    bool any = memchr(leaves, 1, no_stack_frame(p) + 1);
    for (size_t i = 0; any && i < p->buckets.len; i++)
        buckets[i] = leaves[catalog->leaf_frames[i]];
    free(leaves);
    if ((!rule->thread || narrow_by_thread(catalog, rule->thread, buckets, err)) &&
        (!rule->any_frame || narrow_by_chain(catalog, rule, buckets, err)))
        return buckets;
    free(buckets);
    return NULL;
}

/* The frames or the buckets that meet a rule. On failure NULL, and the error names the rule. */
static uint8_t *meeting(struct catalog *catalog, const struct rule *rule, bool of_buckets,
                        struct error *err)
{
    enum { MOST_MS = 5000 };
    struct classes *classes = &catalog->classes;
    int64_t start = rule->is_beside ? clock_cpu_ms() : 0;

    classes->deadline = rule->is_beside ? MAX(start + MOST_MS - classes->spent_ms, 1) : 0;
    uint8_t *meets = (of_buckets ? buckets_meeting : frames_meeting)(catalog, rule, err);
    classes->deadline = 0;
    if (rule->is_beside && (classes->spent_ms += clock_cpu_ms() - start) > MOST_MS) {
        error_set(err, ERROR_INPUT,
                  "the rules beside a capture take longer than the limit of 5 s "
                  "(--no-config skips this file)");
        free(meets);
        meets = NULL;
    }
    if (!meets && rule->origin && err->kind != ERROR_CANCELLED) {
        err->kind = ERROR_INPUT;
        error_locate(err, "%s", rule->origin);
    }
    return meets;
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

        if ((rule->kind != RULE_STARTUP && rule->kind != RULE_SKIP) || !applies(catalog, rule))
            continue;
        uint8_t *frames = meeting(catalog, rule, false, err);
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

    uint8_t *meets = meeting(catalog, rule, of_samples, err);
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

        if (rule->kind == RULE_CATEGORY && applies(catalog, rule) &&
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

        if (rule->kind < first || rule->kind > last || !applies(catalog, rule))
            continue;
        uint8_t *meets = meeting(catalog, rule, of_buckets, err);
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
        if (rules[r].kind != kind || !applies(catalog, &rules[r]))
            continue;
        uint8_t *meets = meeting(catalog, &rules[r], false, err);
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
