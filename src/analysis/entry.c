#include "analysis/entry.h"

#include "base/sort.h"
#include "query/options.h"

bool entry_is_empty(const struct entry *entry)
{
    return !(entry->self[SIDE_CURRENT] | entry->self[SIDE_BASE] | entry->total[SIDE_CURRENT] |
             entry->total[SIDE_BASE]);
}

bool entry_is_listed(const struct entry *entry, const struct answer *answer)
{
    for (int m = 0; entry->sums && m < answer_measures(answer); m++)
        if (entry->sums[m])
            return true;
    return !entry_is_empty(entry);
}

bool entry_total_is_cut(const struct entry *entry, const struct answer *answer)
{
    const struct selection_side *side = &answer->selection->sides[SIDE_CURRENT];

    return answer->selection->has_chains && !answer_compares(answer) &&
           side->chain_sum != side->self_sum &&
           entry->total[SIDE_CURRENT] < entry->self[SIDE_CURRENT];
}

int64_t entry_least_total(const struct entry *entry, const struct answer *answer)
{
    return (entry_total_is_cut(entry, answer) ? entry->self : entry->total)[SIDE_CURRENT];
}

void entry_scale_base(struct entry *entry, const struct answer *answer, enum bucket_use self_use)
{
    entry->self[SIDE_BASE] = answer_scale_base(answer, entry->self[SIDE_BASE], self_use);
    entry->total[SIDE_BASE] = answer_scale_base(answer, entry->total[SIDE_BASE], FOR_CHAIN);
}

int64_t weight_change(const int64_t weights[SIDE_COUNT])
{
    int128 change = (int128)weights[SIDE_CURRENT] - weights[SIDE_BASE];

    return (int64_t)MAX(MIN(change, INT64_MAX), -INT64_MAX);
}

enum sort_order entry_order(const struct answer *answer, enum sort_order usual)
{
    enum sort_order order = query_order(&answer->query);
    bool compares = answer_compares(answer);

    if (order != SORT_DEFAULT && order != SORT_LENGTH &&
        (compares || order < SORT_BASE || order >= SORT_COLUMN))
        return order;
    return !compares ? usual : usual == SORT_SELF ? SORT_CHANGE : SORT_TOTAL_CHANGE;
}

enum sort_order entry_self_order(const struct answer *answer)
{
    enum sort_order order = entry_order(answer, SORT_SELF);

    if (order == SORT_TOTAL || order == SORT_MODULE)
        return SORT_SELF;
    return order == SORT_TOTAL_CHANGE ? SORT_CHANGE : order;
}

/* A ratio that has no value comes last. */
static uint64_t column_key(const struct extras *extras, int column, const int64_t *sums)
{
    double ratio;
    int64_t bits;

    if (extras->columns[column].under < 0)
        return sort_falling(sums ? sums[extras->columns[column].over] : 0);
    if (!extras_ratio(extras, column, sums, &ratio))
        return UINT64_MAX;
    memcpy(&bits, &ratio, sizeof bits);
    return sort_falling(bits < 0 ? -(bits & INT64_MAX) : bits);
}

uint64_t entry_sort_key(const struct answer *answer, const struct entry *entry,
                        enum sort_order order)
{
    switch (order) {
    case SORT_SELF:
        return sort_falling(entry->self[SIDE_CURRENT]);
    case SORT_TOTAL:
        return sort_falling(entry->total[SIDE_CURRENT]);
    case SORT_BASE:
        return sort_falling(entry->self[SIDE_BASE]);
    case SORT_CHANGE:
        return sort_falling(llabs(weight_change(entry->self)));
    case SORT_TOTAL_CHANGE:
        return sort_falling(llabs(weight_change(entry->total)));
    default:
        return order < SORT_COLUMN
                   ? 0
                   : column_key(answer->extras, (int)(order - SORT_COLUMN), entry->sums);
    }
}

/* Each pass is stable, so the last one decides and the first breaks the last ties. */
struct sorter {
    const struct answer *answer;
    struct frame_names *names;
    void *rows;
    size_t count, size;
    struct keyed *keys;
};

static const struct entry *entry_at(const struct sorter *s, size_t index)
{
    return (const void *)((const char *)s->rows + index * s->size);
}

static void begin_by_name(struct sorter *s)
{
    s->keys = NEW_ARRAY(struct keyed, s->count);
    frame_names_order(s->names, s->answer->profile);
    for (uint32_t i = 0; i < s->count; i++)
        s->keys[i] = (struct keyed){s->names->rank[entry_at(s, i)->id], i};
    sort_keyed(s->keys, s->count);
}

static void end_by(struct sorter *s, enum sort_order order)
{
    for (size_t i = 0; i < s->count; i++)
        s->keys[i].key = entry_sort_key(s->answer, entry_at(s, s->keys[i].id),
                                        order == SORT_MODULE ? SORT_SELF : order);
    sort_keyed(s->keys, s->count);
    if (order == SORT_MODULE) {
        uint32_t *ranks = frame_names_rank_modules(s->answer->profile);

        for (size_t i = 0; i < s->count; i++)
            s->keys[i].key = ranks[s->names->items.at[entry_at(s, s->keys[i].id)->id].module];
        sort_keyed(s->keys, s->count);
        free(ranks);
    }
    sort_apply(s->rows, s->size, s->keys, s->count);
}

void entries_sort(const struct answer *answer, struct frame_names *names, void *rows, size_t count,
                  size_t size, enum sort_order order)
{
    struct sorter s = {answer, names, rows, count, size, NULL};

    if (count < 2)
        return;
    begin_by_name(&s);
    end_by(&s, order);
    free(s.keys);
}

bool entries_sort_as_shown(const struct answer *answer, entry_vec *rows, enum sort_order order,
                           struct error *err)
{
    struct sorter s = {answer, answer->tree->names, rows->at, rows->len, sizeof *rows->at, NULL};

    begin_by_name(&s);
    if (order == SORT_SELF || order == SORT_MODULE || order == SORT_TOTAL) {
        for (size_t i = 0; i < s.count; i++)
            s.keys[i].key = sort_falling(entry_least_total(entry_at(&s, s.keys[i].id), answer));
        sort_keyed(s.keys, s.count);
    }

    bool ok = progress_report(answer->catalog->progress, "sorting", 1, 2, err);
    if (ok)
        end_by(&s, order == SORT_TOTAL ? SORT_DEFAULT : order);
    free(s.keys);
    return ok;
}
