#include "analysis/timeline.h"

#include "analysis/opening.h"
#include "engine/match.h"

enum { SECOND = 1000000000 };

enum time_layout time_layout_of(const struct query *query, const struct profile *profile)
{
    int64_t start, end;

    if (query->time_layout != TIME_AUTO)
        return query->time_layout;
    return query->split.len || opening_count_frames(profile) > 1 ||
                   (profile_times(profile, SIDE_CURRENT, &start, &end) && end - start < 2 * SECOND)
               ? TIME_LANES
               : TIME_HEAT;
}

bool timeline_need_times(const struct answer *answer, struct error *err)
{
    int64_t start, end;

    return answer_times(answer, &start, &end) ||
           fail(err, "this capture has no times, so it cannot tell when anything ran. %s",
                profile_advice(answer->profile, LACK_TIMES));
}

void timeline_span(const struct answer *answer, int64_t *start, int64_t *end)
{
    const struct profile *p = answer->profile;

    *start = INT64_MAX;
    *end = INT64_MIN;
    for (size_t i = 0; i < p->captures.len; i++) {
        if (answer_has_capture(answer, i)) {
            *start = MIN(*start, p->captures.at[i].start);
            *end = MAX(*end, p->captures.at[i].end);
        }
    }
    if (*start >= *end) {
        int64_t first, last;

        answer_times(answer, &first, &last);
        *start = MIN(*start, first);
        *end = MAX(*end, last);
    }
}

size_t timeline_count_frames(const struct answer *answer)
{
    size_t count = 0;

    for (size_t i = 0; i < answer->profile->captures.len; i++)
        count += answer_has_capture(answer, i) && answer->profile->captures.at[i].frame_length;
    return count;
}

const char *timeline_frame_label(const struct answer *answer, size_t capture, struct arena *arena)
{
    struct error ignored;
    const struct label_index *index = labels_index(answer->catalog, LABEL_FRAME, &ignored);
    size_t alike = 0;

    for (size_t i = 0; index && index->of_capture && i < answer->profile->captures.len; i++)
        alike +=
            answer_has_capture(answer, i) && index->of_capture[i] == index->of_capture[capture];
    if (alike != 1)
        index = labels_index(answer->catalog, LABEL_CAPTURE, &ignored);
    return index && index->of_capture ? arena_printf(arena, "%s=%s", index->key,
                                                     index->values.at[index->of_capture[capture]])
                                      : NULL;
}

struct frame_choice timeline_choose_frame(struct engine *engine, struct query *query,
                                          bool has_lanes, struct arena *arena)
{
    const struct profile *p = engine_catalog(engine)->profile;
    struct frame_choice choice = {0};
    struct error ignored;

    if (opening_count_frames(p) < 2 || (has_lanes && (words_have(query->split, LABEL_FRAME) ||
                                                      words_have(query->split, LABEL_CAPTURE))))
        return choice;
    const struct answer *answer = engine_ask(engine, query, &ignored);
    choice.count = answer ? timeline_count_frames(answer) : 0;
    for (size_t i = 0; choice.count > 1 && i < p->captures.len; i++)
        if (answer_has_capture(answer, i) &&
            (!choice.capture || p->captures.at[i].frame_length > choice.capture->frame_length))
            choice.capture = &p->captures.at[i];
    if (choice.capture)
        choice.label =
            timeline_frame_label(answer, (size_t)(choice.capture - p->captures.at), arena);
    if (choice.label) {
        const char *key = label_has_key(choice.label, LABEL_FRAME) ? LABEL_FRAME : LABEL_CAPTURE;

        query->labels =
            words_append(arena, labels_without(arena, query->labels, key), choice.label);
    }
    counted_drop(answer);
    return choice;
}

void timeline_mark_chains(const struct answer *answer, const uint8_t *items, uint8_t *buckets)
{
    const struct calltree *tree = answer->tree;
    const uint32_t *node_of = tree->node_of;
    uint8_t *nodes = NEW_ARRAY(uint8_t, tree->count);

    for (uint32_t node = 1; (node = calltree_find(tree, items, node)) < tree->count;
         node = tree->end[node])
        memset(nodes + node, 1, tree->end[node] - node);
    for (size_t i = 0, count = answer->profile->buckets.len; i < count; i++)
        buckets[i] = nodes[node_of[i]];
    free(nodes);
}

uint8_t *timeline_search(const struct answer *answer, const char *selector, struct error *err)
{
    uint8_t *items =
        match_items(answer->catalog, answer->tree->names, selector, answer->query.raw, err);

    if (!items)
        return NULL;
    uint8_t *buckets = NEW_ARRAY(uint8_t, answer->profile->buckets.len);
    timeline_mark_chains(answer, items, buckets);
    free(items);
    return buckets;
}

const struct fact *doubt_about_times(const struct profile *profile, const struct query *query,
                                     bool shows_times)
{
    if (shows_times || query->range.is_set || query->base_range.is_set)
        for (size_t i = 0; i < profile->facts.len; i++)
            if (strcmp(profile->facts.at[i].name, FACT_TIMES_IN_DOUBT) == 0)
                return &profile->facts.at[i];
    return NULL;
}
