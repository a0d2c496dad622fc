#include "model/profile.h"

#include "base/human.h"

/* A count without a name, as of folded stacks, is nearly always of samples. */
bool metric_is_time(const struct metric *metric)
{
    if (metric->is_no_time)
        return false;
    return human_unit_nanoseconds(metric->unit) || strstr(metric->name, "cycles") ||
           strstr(metric->name, "-clock") || strcmp(metric->name, "samples") == 0 ||
           strcmp(metric->name, "wall") == 0 ||
           (strcmp(metric->name, "value") == 0 && strcmp(metric->unit, "count") == 0);
}

bool captures_are_run_and_frame(const struct capture *a, const struct capture *b)
{
    return (a->frames_kind && strcmp(a->frames_kind, b->kind) == 0) ||
           (b->frames_kind && strcmp(b->frames_kind, a->kind) == 0);
}

void profile_free(struct profile *profile)
{
    if (!profile)
        return;
    strtab_free(&profile->strings);
    vec_free(&profile->captures);
    vec_free(&profile->modules);
    vec_free(&profile->mappings);
    vec_free(&profile->functions);
    vec_free(&profile->frames);
    vec_free(&profile->locations);
    trie_free(&profile->stacks);
    vec_free(&profile->threads);
    vec_free(&profile->label_keys);
    vec_free(&profile->labels);
    trie_free(&profile->label_sets);
    vec_free(&profile->buckets);
    for (size_t i = 0; i < profile->metrics.len; i++)
        numbers_free(&profile->metrics.at[i].weights);
    vec_free(&profile->metrics);
    vec_free(&profile->samples.bucket);
    vec_free(&profile->samples.start);
    numbers_free(&profile->samples.duration);
    vec_free(&profile->marks);
    vec_free(&profile->facts);
    warnings_free(&profile->warnings);
    arena_free(&profile->arena);
    free(profile);
}

const struct capture *profile_first_capture(const struct profile *profile)
{
    const struct capture *capture = profile->captures.at;

    while (capture->is_base)
        capture++;
    return capture;
}

bool profile_has_base(const struct profile *profile)
{
    for (size_t i = 0; i < profile->threads.len; i++)
        if (profile->threads.at[i].is_base)
            return true;
    return false;
}

bool profile_has_main(const struct profile *profile)
{
    for (size_t i = 0; i < profile->modules.len; i++)
        if (profile->modules.at[i].is_main)
            return true;
    return false;
}

bool profile_has_chains(const struct profile *profile)
{
    for (size_t i = 0; i < profile->captures.len; i++)
        if (profile->captures.at[i].has_chains && !profile->captures.at[i].is_base)
            return true;
    return false;
}

bool profile_times(const struct profile *profile, enum side side, int64_t *start, int64_t *end)
{
    bool is_base = false;

    for (size_t i = 0; side == SIDE_BASE && i < profile->captures.len; i++)
        is_base |= profile->captures.at[i].is_base; /* else one file holds both sides */
    *start = INT64_MAX;
    *end = INT64_MIN;
    for (size_t i = 0; i < profile->captures.len; i++) {
        const struct capture *capture = &profile->captures.at[i];

        if (capture->is_base != is_base)
            continue;
        if (!capture->has_times)
            return false;
        *start = MIN(*start, capture->start);
        *end = MAX(*end, capture->end);
    }
    return true;
}

const char *profile_advice(const struct profile *profile, enum lack lack)
{
    const char *advice = profile_first_capture(profile)->advice[lack];

    return advice ? advice : "";
}

const char *profile_fact(const struct profile *profile, uint32_t capture, const char *name)
{
    for (size_t i = 0; i < profile->facts.len; i++)
        if (profile->facts.at[i].capture == capture && strcmp(profile->facts.at[i].name, name) == 0)
            return profile->facts.at[i].value;
    return NULL;
}
