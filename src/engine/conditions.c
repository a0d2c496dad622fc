#include "engine/conditions.h"

#include "base/clock.h"
#include "base/pattern.h"
#include "engine/match.h"

bool rule_applies(const struct catalog *catalog, const struct rule *rule)
{
    const struct profile *p = catalog->profile;

    for (size_t i = 0; i < p->captures.len; i++)
        if (words_have(rule->formats, p->captures.at[i].format))
            return true;
    return rule->formats.len == 0;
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

uint8_t *conditions_met(struct catalog *catalog, const struct rule *rule, bool of_buckets,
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
