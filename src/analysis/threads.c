#include "analysis/threads.h"

#include "base/pattern.h"
#include "base/sort.h"
#include "query/options.h"

static bool is_main_item(const struct answer *answer, uint32_t item)
{
    return answer->profile->modules.at[answer_item(answer, item)->module].is_main;
}

static bool is_kernel_item(const struct answer *answer, uint32_t item)
{
    uint32_t frame = answer_item(answer, item)->frame;

    return frame != no_stack_frame(answer->profile) &&
           answer->profile->frames.at[frame].flags & FRAME_KERNEL;
}

uint32_t threads_waiting_item(const struct answer *answer, uint32_t bucket)
{
    enum { FURTHEST = 32 };
    const struct calltree *tree = answer->tree;
    uint32_t node = tree->node_of[bucket], outside_kernel = NO_ID;

    if (answer->profile->has_waits && answer->profile->buckets.at[bucket].flags & SAMPLE_CPU_WAIT)
        return tree->item[node];
    for (uint32_t at = node, steps = 0; at != ROOT_NODE && steps < FURTHEST; steps++) {
        if (is_main_item(answer, tree->item[at]))
            return tree->item[at];
        if (outside_kernel == NO_ID && !is_kernel_item(answer, tree->item[at]))
            outside_kernel = tree->item[at];
        at = tree->parent[at];
    }
    return outside_kernel != NO_ID ? outside_kernel : tree->item[node];
}

/* A group by entry function has only chains to count. */
static enum bucket_use use_of(const struct answer *answer, uint32_t group)
{
    return answer->threads->list.at[group].is_by_entry ? FOR_CHAIN : FOR_SELF;
}

void threads_tally_bucket(const struct answer *answer, uint32_t i, bool by_entry, bool waits,
                          struct tally *items)
{
    const struct selection *selection = answer->selection;
    const struct selection_side *side = &selection->sides[SIDE_CURRENT];
    /* A thread whose leaves alone are known waits in those. */
    bool needs_chain =
        by_entry || (waits && selection->has_chains && !answer->threads->lacks_chains);

    if (side->uses[i] & (needs_chain ? FOR_CHAIN : FOR_SELF) &&
        (selection->blocked[i] != 0) == waits)
        tally_add(items, waits ? threads_waiting_item(answer, i) : answer->tree->item_of[i],
                  side->weight[i]);
}

void threads_tally(const struct answer *answer, uint32_t group, bool waits, struct tally *items)
{
    const struct thread_groups *groups = answer->threads;
    const uint8_t *uses = answer->selection->sides[SIDE_CURRENT].uses;
    const uint32_t *end = groups->buckets + groups->first_bucket[group + 1];

    for (const uint32_t *at = groups->buckets + groups->first_bucket[group]; at < end; at++)
        if (uses[*at])
            threads_tally_bucket(answer, *at, groups->list.at[group].is_by_entry, waits, items);
}

static inline void add_bucket(const struct answer *answer, size_t i, uint32_t group,
                              struct thread_row *rows)
{
    const struct selection *selection = answer->selection;
    const struct selection_side *current = &selection->sides[SIDE_CURRENT];
    enum bucket_use use = use_of(answer, group);
    int64_t kept = current->uses[i] & use ? current->weight[i] : 0;
    struct thread_row *row = &rows[group];

    for (int s = 0; s < selection->side_count; s++)
        row->entry.self[s] += selection_weight(&selection->sides[s], i, use);
    row->kept += kept;
    row->running += selection->blocked[i] ? 0 : kept;
    row->in_main += answer->catalog->in_main[answer->tree->leaf_of[i]] ? kept : 0;
}

static void weigh_extras(const struct answer *answer, thread_rows *rows)
{
    const uint32_t *own = answer->threads->of_bucket, *entry = answer->threads->entry_of_bucket;
    size_t count = (size_t)answer_measures(answer);

    rows->sums = NEW_ARRAY(int64_t, rows->len * count);
    for (size_t i = 0; i < rows->len; i++)
        rows->at[i].entry.sums = &rows->sums[i * count];
    for (size_t m = 0; m < count; m++) {
        const struct selection_side *measure = &answer->extras->measures[m];

        for (size_t i = 0; i < answer->profile->buckets.len; i++) {
            if (own[i] != NO_ID)
                rows->sums[own[i] * count + m] +=
                    selection_weight(measure, i, use_of(answer, own[i]));
            if (entry && entry[i] != NO_ID && entry[i] != own[i])
                rows->sums[entry[i] * count + m] += selection_weight(measure, i, FOR_CHAIN);
        }
    }
}

static void weigh(const struct answer *answer, struct thread_row *rows)
{
    const uint32_t *own = answer->threads->of_bucket, *entry = answer->threads->entry_of_bucket;

    for (size_t i = 0; i < answer->profile->buckets.len; i++) {
        if (own[i] != NO_ID)
            add_bucket(answer, i, own[i], rows);
        if (entry && entry[i] != NO_ID && entry[i] != own[i])
            add_bucket(answer, i, entry[i], rows);
    }
}

/* A total that the file states is more complete than its lists, but no filter can divide it. */
static void use_stated(const struct answer *answer, struct thread_row *row)
{
    const struct thread_group *group = row->group;
    const struct query *query = &answer->query;
    bool is_whole = !query_filters(query, STAGE_ALL) && !query->base_threads.len &&
                    !query->base_labels.len && !query->vanished;
    bool swapped = query->swap && answer_compares(answer);

    if (!group->has_samples) {
        row->running = NO_NUMBER;
        row->kept = group->stated[SIDE_CURRENT];
        row->in_main = group->stated_in_main;
        row->is_known = is_whole;
        row->entry.sums = NULL;
    }
    for (int s = 0; is_whole && s < answer->selection->side_count; s++)
        if (group->stated[s ^ swapped] != NO_NUMBER)
            row->entry.self[s] = group->stated[s ^ swapped];
}

static bool is_listed(const struct answer *answer, const struct thread_row *row, bool for_lanes)
{
    const struct thread_group *group = row->group;

    /* Against a side that cannot tell its threads, only entry functions compare. */
    if (answer->threads->entry_of_bucket &&
        group->is_by_entry == (for_lanes && answer->threads->side_without_ids == SIDE_BASE))
        return false;
    if (row->is_known)
        return entry_is_listed(&row->entry, answer);
    return group->stated[SIDE_CURRENT] != NO_NUMBER && answer->query.threads.len == 0;
}

static enum match search_group(const struct thread_group *group, struct pattern *pattern,
                               struct error *err)
{
    struct buf id = {0};

    if (group->tid != NO_NUMBER)
        thread_group_selector(&id, group);
    const char *texts[] = {buf_text(&id), group->name, group->process};
    enum match match = MATCH_NO;
    for (size_t i = 0; match == MATCH_NO && i < ARRAY_LEN(texts); i++)
        match = pattern_match(pattern, texts[i], err);
    buf_free(&id);
    return match;
}

static bool keep_listed(const struct answer *answer, thread_rows *rows, bool for_lanes,
                        struct error *err)
{
    struct pattern *pattern =
        answer->query.match ? pattern_compile(answer->query.match, err) : NULL;
    enum match match = answer->query.match && !pattern ? MATCH_FAILED : MATCH_YES;
    size_t kept = 0;

    for (size_t i = 0; match != MATCH_FAILED && i < rows->len; i++) {
        if (pattern)
            match = search_group(rows->at[i].group, pattern, err);
        if (match == MATCH_YES && is_listed(answer, &rows->at[i], for_lanes))
            rows->at[kept++] = rows->at[i];
    }
    rows->len = kept;
    pattern_free(pattern);
    return match != MATCH_FAILED;
}

enum sort_order threads_order(const struct answer *answer)
{
    for (size_t i = 0; query_order(&answer->query) == SORT_LENGTH && i < answer->threads->list.len;
         i++)
        if (answer->threads->list.at[i].length)
            return SORT_LENGTH;
    return entry_self_order(answer);
}

struct ranked {
    const struct thread_row *row;
    uint64_t key;
};

/* Threads, then entry functions, then the sum of cut chains. */
static int section_of(const struct thread_row *row)
{
    return row->group->is_by_entry + (row->group->is_cut && row->entry.id == NO_ID);
}

static int compare_rows(const void *first, const void *second)
{
    const struct ranked *x = first, *y = second;
    const struct thread_row *a = x->row, *b = y->row;
    bool are_values = a->group->labels.len && a->entry.id != NO_ID; /* which are in order */

    if (section_of(a) != section_of(b))
        return section_of(a) - section_of(b);
    if (x->key != y->key)
        return x->key < y->key ? -1 : 1;
    int by_name = are_values ? 0 : strcmp(a->group->name, b->group->name);
    if (a->group->tid != b->group->tid && (x->key || !by_name))
        return a->group->tid < b->group->tid ? -1 : 1;
    return by_name                                                              ? by_name
           : a->entry.id < b->entry.id || (a->entry.id == b->entry.id && a < b) ? -1
                                                                                : 1;
}

void threads_sort(const struct answer *answer, void *rows, size_t count, size_t size)
{
    enum sort_order order = threads_order(answer);
    struct ranked *ranked = NEW_ARRAY(struct ranked, count);
    struct keyed *places = NEW_ARRAY(struct keyed, count);

    for (size_t i = 0; i < count; i++) {
        const struct thread_row *row = (const void *)((const char *)rows + i * size);

        ranked[i] =
            (struct ranked){row, order == SORT_LENGTH ? sort_falling(row->group->length)
                                                      : entry_sort_key(answer, &row->entry, order)};
    }
    qsort(ranked, count, sizeof *ranked, compare_rows);
    for (size_t i = 0; i < count; i++)
        places[i].id =
            (uint32_t)((size_t)((const char *)ranked[i].row - (const char *)rows) / size);
    sort_apply(rows, size, places, count);
    free(places);
    free(ranked);
}

void thread_rows_free(thread_rows *rows)
{
    free(rows->at);
    free(rows->sums);
    *rows = (thread_rows){0};
}

static bool list_rows(const struct answer *answer, thread_rows *rows, bool for_lanes,
                      struct error *err)
{
    bool has_main = profile_has_main(answer->profile);

    thread_rows_free(rows);
    rows->len = answer->threads->list.len;
    rows->at = NEW_ARRAY(struct thread_row, rows->len);
    for (uint32_t i = 0; i < rows->len; i++)
        rows->at[i] = (struct thread_row){.entry.id = i,
                                          .group = &answer->threads->list.at[i],
                                          .is_known = true,
                                          .runs_in = NO_ID,
                                          .waits_in = NO_ID};
    if (answer->extras)
        weigh_extras(answer, rows);
    weigh(answer, rows->at);
    for (uint32_t i = 0; i < rows->len; i++) {
        use_stated(answer, &rows->at[i]);
        entry_scale_base(&rows->at[i].entry, answer, use_of(answer, i));
        if (!has_main)
            rows->at[i].in_main = NO_NUMBER;
    }
    if (!keep_listed(answer, rows, for_lanes, err))
        return false;
    threads_sort(answer, rows->at, rows->len, sizeof *rows->at);
    return true;
}

const struct answer *threads_ask(struct engine *engine, const struct query *query,
                                 struct error *err)
{
    struct query asked = *query;

    if (engine_catalog(engine)->profile->base_is_run && words_have(query->split, LABEL_FRAME)) {
        query_drop_base(&asked);
        asked.is_alone = true;
    }
    return engine_ask_threads(engine, &asked, err);
}

bool threads_build(const struct answer *answer, thread_rows *rows, struct error *err)
{
    return list_rows(answer, rows, false, err);
}

bool threads_build_lanes(const struct answer *answer, thread_rows *rows, struct error *err)
{
    return list_rows(answer, rows, true, err);
}
