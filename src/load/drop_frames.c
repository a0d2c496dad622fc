/* Applies the `drop_frames` of captures, which has to wait until their addresses have names. */
#include "base/pattern.h"
#include "load/loader.h"

/* For each location, whether its symbol is to go; as an array to free. */
static bool *find_dropped(const struct profile *p)
{
    bool *is_dropped = NEW_ARRAY(bool, p->locations.len);
    const char *compiled = NULL;
    struct pattern *pattern = NULL;
    struct error ignored;

    for (size_t i = 0; i < p->locations.len; i++) {
        const struct location *location = &p->locations.at[i];

        if (location->mapping == NO_MAPPING || !location->frame_count)
            continue;
        const char *text = p->captures.at[p->mappings.at[location->mapping].capture].drop_frames;
        if (text && text != compiled) {
            pattern_free(pattern);
            pattern = pattern_compile(compiled = text, &ignored);
        }
        uint32_t name = p->functions.at[p->frames.at[location->first_frame].function].name;
        is_dropped[i] =
            text && pattern && pattern_match(pattern, profile_text(p, name), &ignored) == MATCH_YES;
    }
    pattern_free(pattern);
    return is_dropped;
}

void drop_frames(struct profile *p)
{
    bool is_wanted = false;

    for (size_t i = 0; i < p->captures.len; i++)
        is_wanted |= p->captures.at[i].drop_frames != NULL;
    if (!is_wanted)
        return;

    bool *is_dropped = find_dropped(p);
    uint32_t *kept = NEW_ARRAY(uint32_t, p->stacks.nodes.len); /* what is left of each stack */
    for (uint32_t i = 1; i < p->stacks.nodes.len; i++) {
        struct trie_node stack = p->stacks.nodes.at[i];
        bool goes = kept[stack.parent] != stack.parent ||
                    (is_dropped[stack.key] && stack.parent != EMPTY_STACK);

        kept[i] = goes ? kept[stack.parent] : i;
    }
    for (size_t i = 0; i < p->buckets.len; i++)
        p->buckets.at[i].stack = kept[p->buckets.at[i].stack];
    free(kept);
    free(is_dropped);
}
