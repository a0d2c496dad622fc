#include "analysis/threads.h"

#include "base/pattern.h"
#include "base/pool.h"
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

static inline void tally_bucket(const struct answer *answer, uint32_t i, bool by_entry,
                                struct activity *activity)
{
    const struct selection *selection = answer->selection;
    const struct selection_side *side = &selection->sides[SIDE_CURRENT];
    bool waits = selection->blocked[i];
    /* A thread whose leaves alone are known waits in those. */
    bool needs_chain =
        by_entry || (waits && selection->has_chains && !answer->threads->lacks_chains);

    if (side->uses[i] & (needs_chain ? FOR_CHAIN : FOR_SELF))
        tally_add(waits ? &activity->waits : &activity->runs,
                  waits ? threads_waiting_item(answer, i) : answer->tree->item_of[i],
                  side->weight[i]);
}

void threads_tally(const struct answer *answer, struct ids buckets, bool by_entry,
                   struct activity *activity)
{
    for (size_t i = 0; i < buckets.len; i++)
        tally_bucket(answer, buckets.at[i], by_entry, activity);
}

struct activity activity_new(const struct answer *answer)
{
    return (struct activity){tally_new(answer->tree->names->items.len),
                             tally_new(answer->tree->names->items.len)};
}

void activity_free(struct activity *activity)
{
    tally_free(&activity->runs);
    tally_free(&activity->waits);
}

/* Of each thread group. */
enum { SELF, KEPT = SELF + SIDE_COUNT, RUNNING, IN_MAIN, GROUP_SUMS };

static void add_buckets_by(const struct answer *answer, const uint32_t *group_of,
                           const uint32_t *except, struct stripe stripe, int64_t *sums)
{
    const struct selection selection = *answer->selection;
    const struct selection_side *current = &selection.sides[SIDE_CURRENT];
    const uint32_t *leaf_of = answer->tree->leaf_of;
    const uint8_t *in_main = answer->catalog->in_main;

    for (size_t i = stripe.from; i < stripe.to; i++) {
        if (group_of[i] == NO_ID || (except && group_of[i] == except[i]))
            continue;
        enum bucket_use use = use_of(answer, group_of[i]);
        int64_t kept = current->weight[i] * ((current->uses[i] & use) != 0);
        int64_t *of_group = &sums[group_of[i] * (size_t)GROUP_SUMS];

        for (int s = 0; s < selection.side_count; s++)
            of_group[SELF + s] += selection_weight(&selection.sides[s], i, use);
        of_group[KEPT] += kept;
        of_group[RUNNING] += kept * !selection.blocked[i];
        of_group[IN_MAIN] += kept * in_main[leaf_of[i]];
    }
}

static void add_buckets(const void *context, struct stripe stripe, int64_t *sums)
{
    const struct answer *answer = context;
    const struct thread_groups *groups = answer->threads;

    add_buckets_by(answer, groups->of_bucket, NULL, stripe, sums);
    if (groups->entry_of_bucket)
        add_buckets_by(answer, groups->entry_of_bucket, groups->of_bucket, stripe, sums);
}

static void *sum_groups(const struct answer *answer)
{
    return pool_sums(answer->profile->buckets.len, answer->threads->list.len * GROUP_SUMS,
                     add_buckets, answer);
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
    const int64_t *sums = answer_derive(answer, sum_groups, answer->threads);

    for (size_t i = 0; i < answer->threads->list.len; i++, sums += GROUP_SUMS) {
        memcpy(rows[i].entry.self, sums + SELF, sizeof rows[i].entry.self);
        rows[i].kept = sums[KEPT];
        rows[i].running = sums[RUNNING];
        rows[i].in_main = sums[IN_MAIN];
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
