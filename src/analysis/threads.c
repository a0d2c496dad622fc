#include "analysis/threads.h"

#include "base/pattern.h"
#include "query/options.h"

static bool is_main_item(const struct answer *answer, uint32_t item)
{
    return answer->profile->modules.at[answer_item(answer, item)->module].is_main;
}

uint32_t threads_waiting_item(const struct answer *answer, uint32_t node)
{
    enum { FURTHEST = 32 };
    const struct calltree *tree = answer->tree;

    for (uint32_t at = node, steps = 0; at != ROOT_NODE && steps < FURTHEST; steps++) {
        if (is_main_item(answer, tree->item[at]))
            return tree->item[at];
        at = tree->parent[at];
    }
    return tree->item[node];
}

/* A group by entry function has only chains to count. */
static enum bucket_use use_of(const struct answer *answer, uint32_t group)
{
    return answer->threads->list.at[group].is_by_entry ? FOR_CHAIN : FOR_SELF;
}

void threads_tally(const struct answer *answer, uint32_t group, bool waits, struct tally *items)
{
    const struct thread_groups *groups = answer->threads;
    const struct selection *selection = answer->selection;
    const struct selection_side *side = &selection->sides[SIDE_CURRENT];
    enum bucket_use use = !waits                  ? use_of(answer, group)
                          : selection->has_chains ? FOR_CHAIN
                                                  : FOR_SELF;

    for (uint32_t at = groups->first_bucket[group]; at < groups->first_bucket[group + 1]; at++) {
        uint32_t i = groups->buckets[at];

        if (side->uses[i] & use && (selection->blocked[i] != 0) == waits)
            tally_add(items,
                      waits ? threads_waiting_item(answer, answer->tree->node_of[i])
                            : answer->tree->item_of[i],
                      side->weight[i]);
    }
}

void threads_find_activity(const struct answer *answer, thread_rows *rows)
{
    struct tally items = tally_new(answer->tree->names->items.len);

    for (size_t i = 0; i < rows->len; i++) {
        struct thread_row *row = &rows->at[i];

        if (row->running)
            threads_tally(answer, row->entry.id, false, &items);
        row->runs_in = tally_winner(&items);
        if (row->running != row->kept)
            threads_tally(answer, row->entry.id, true, &items);
        row->waits_in = tally_winner(&items);
    }
    tally_free(&items);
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
    const struct thread_group *group = thread_row_group(answer, row);
    const struct query *query = &answer->query;
    bool is_whole =
        !query_filters(query, STAGE_ALL) && !query->base_threads.len && !query->vanished;
    bool swapped = query->swap && answer_compares(answer);

    if (!group->has_samples) {
        row->running = NO_NUMBER;
        row->kept = group->stated[SIDE_CURRENT];
        row->in_main = group->stated_in_main;
        row->is_known = is_whole;
    }
    for (int s = 0; is_whole && s < answer->selection->side_count; s++)
        if (group->stated[s ^ swapped] != NO_NUMBER)
            row->entry.self[s] = group->stated[s ^ swapped];
}

static bool is_listed(const struct answer *answer, const struct thread_row *row, bool for_lanes)
{
    const struct thread_group *group = thread_row_group(answer, row);

    /* Against a side that cannot tell its threads, only entry functions compare. */
    if (answer->threads->entry_of_bucket &&
        group->is_by_entry == (for_lanes && answer->threads->side_without_ids == SIDE_BASE))
        return false;
    if (row->is_known)
        return !entry_is_empty(&row->entry);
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
            match = search_group(thread_row_group(answer, &rows->at[i]), pattern, err);
        if (match == MATCH_YES && is_listed(answer, &rows->at[i], for_lanes))
            rows->at[kept++] = rows->at[i];
    }
    rows->len = kept;
    pattern_free(pattern);
    return match != MATCH_FAILED;
}

struct ranked {
    const struct thread_group *group;
    uint64_t key;
    struct thread_row row;
};

static int compare_rows(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;

    if (a->group->is_by_entry != b->group->is_by_entry)
        return a->group->is_by_entry ? 1 : -1;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    int by_name = strcmp(a->group->name, b->group->name);
    if (a->group->tid != b->group->tid && (a->key || !by_name))
        return a->group->tid < b->group->tid ? -1 : 1;
    return by_name ? by_name : a->row.entry.id < b->row.entry.id ? -1 : 1;
}

static void sort_rows(const struct answer *answer, thread_rows *rows)
{
    enum sort_order order = entry_self_order(answer);
    struct ranked *ranked = NEW_ARRAY(struct ranked, rows->len);

    for (size_t i = 0; i < rows->len; i++)
        ranked[i] = (struct ranked){thread_row_group(answer, &rows->at[i]),
                                    entry_sort_key(&rows->at[i].entry, order), rows->at[i]};
    qsort(ranked, rows->len, sizeof *ranked, compare_rows);
    for (size_t i = 0; i < rows->len; i++)
        rows->at[i] = ranked[i].row;
    free(ranked);
}

static bool list_rows(const struct answer *answer, thread_rows *rows, bool for_lanes,
                      struct error *err)
{
    bool has_main = profile_has_main(answer->profile);

    rows->len = 0;
    for (uint32_t i = 0; i < answer->threads->list.len; i++)
        vec_push(rows, (struct thread_row){
                           .entry.id = i, .is_known = true, .runs_in = NO_ID, .waits_in = NO_ID});
    weigh(answer, rows->at);
    for (uint32_t i = 0; i < rows->len; i++) {
        use_stated(answer, &rows->at[i]);
        entry_scale_base(&rows->at[i].entry, answer, use_of(answer, i));
        if (!has_main)
            rows->at[i].in_main = NO_NUMBER;
    }
    if (!keep_listed(answer, rows, for_lanes, err))
        return false;
    sort_rows(answer, rows);
    return true;
}

bool threads_build(const struct answer *answer, thread_rows *rows, struct error *err)
{
    return list_rows(answer, rows, false, err);
}

bool threads_build_lanes(const struct answer *answer, thread_rows *rows, struct error *err)
{
    return list_rows(answer, rows, true, err);
}
