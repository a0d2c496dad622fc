#include "engine/labels.h"

#include <inttypes.h>

#include "base/counted.h"
#include "engine/thread_groups.h"
#include "query/rules.h"

void labels_free(struct labels *labels)
{
    for (size_t i = 0; labels->indexes && i < labels->keys.len; i++) {
        vec_free(&labels->indexes[i].values);
        free(labels->indexes[i].of_bucket);
        free(labels->indexes[i].of_capture);
        free(labels->indexes[i].of_frame);
    }
    free(labels->indexes);
    vec_free(&labels->keys);
    arena_free(&labels->arena);
}

/* ---- Keys ---- */

static int compare_keys(const void *a, const void *b)
{
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

/* The format's own come first. */
static void list_keys(const struct catalog *catalog, struct labels *labels)
{
    const struct profile *p = catalog->profile;
    struct {
        const char *key;
        bool is_known;
    } usual[] = {{LABEL_FRAME, false},  {LABEL_PROCESS, false}, {LABEL_PID, false},
                 {LABEL_THREAD, false}, {LABEL_STATE, false},   {LABEL_CAPTURE, true}};

    for (size_t i = 0; i < p->threads.len; i++) {
        usual[1].is_known |= p->threads.at[i].process != 0;
        usual[2].is_known |= p->threads.at[i].pid != NO_NUMBER;
        usual[3].is_known |= p->threads.at[i].name || p->threads.at[i].tid != NO_NUMBER;
    }
    /* Where no wait is seen, to call a sample running would say more than is known. */
    for (size_t i = 0; i < p->buckets.len && !usual[4].is_known; i++)
        usual[4].is_known = catalog->classes.state[i] != RULE_RUNNING;
    for (size_t i = 0; i < p->label_keys.len; i++) {
        const char *key = profile_text(p, p->label_keys.at[i].name);
        size_t k = 0;

        while (k < ARRAY_LEN(usual) && strcmp(usual[k].key, key) != 0)
            k++;
        if (k < ARRAY_LEN(usual))
            usual[k].is_known |= !p->label_keys.at[i].is_left_out;
        else if (!p->label_keys.at[i].is_left_out)
            vec_push(&labels->keys, key);
    }
    if (labels->keys.len)
        qsort(labels->keys.at, labels->keys.len, sizeof *labels->keys.at, compare_keys);
    for (size_t k = 0; k < ARRAY_LEN(usual); k++)
        if (usual[k].is_known)
            vec_push(&labels->keys, usual[k].key);
    labels->listed = labels->keys.len;
    vec_push(&labels->keys, LABEL_OVERHEAD);
    vec_push(&labels->keys, LABEL_WAIT);
    labels->indexes = NEW_ARRAY(struct label_index, labels->keys.len);
}

bool labels_keys(struct catalog *catalog, struct words *keys, struct error *err)
{
    if (!classify_blocked(catalog, err))
        return false;
    if (!catalog->labels.indexes)
        list_keys(catalog, &catalog->labels);
    *keys = (struct words){catalog->labels.keys.at, catalog->labels.listed};
    return true;
}

/* ---- Values ---- */

struct indexer {
    struct catalog *catalog;
    struct label_index *index;
    struct memo ids;
    uint32_t *of_set, *of_thread, of_state[RULE_IDLE + 1];
    uint32_t *of_stack; /* from rules, for samples in this state: */
    enum rule_kind state;
};

/* The name must last as long as the catalog. */
static uint32_t value_named(struct indexer *x, const char *name)
{
    if (!*name)
        return NO_VALUE;
    uint32_t *id = memo_slot(&x->ids, hash_digest(span_of(name)));
    if (*id == NO_ID) {
        *id = (uint32_t)x->index->values.len;
        vec_push(&x->index->values, name);
    }
    return *id;
}

static bool is_key(const struct indexer *x, const char *key)
{
    return strcmp(x->index->key, key) == 0;
}

static void value_sets(struct indexer *x)
{
    const struct profile *p = x->catalog->profile;
    uint32_t *of_label = NEW_ARRAY(uint32_t, p->labels.len), key = 0;

    while (key < p->label_keys.len && (p->label_keys.at[key].is_left_out ||
                                       !is_key(x, profile_text(p, p->label_keys.at[key].name))))
        key++;
    for (size_t i = 0; i < p->labels.len; i++)
        if (p->labels.at[i].key == key)
            of_label[i] = value_named(x, profile_text(p, p->labels.at[i].value));
    x->of_set = NEW_ARRAY(uint32_t, p->label_sets.nodes.len);
    for (size_t i = 1; i < p->label_sets.nodes.len; i++) {
        struct trie_node set = p->label_sets.nodes.at[i];

        x->of_set[i] = of_label[set.key] ? of_label[set.key] : x->of_set[set.parent];
    }
    free(of_label);
}

/* A capture goes by its path, less the folders that all share. */
static void value_captures(struct indexer *x)
{
    const struct profile *p = x->catalog->profile;
    struct span shared = span_of(p->captures.at[0].path);

    for (size_t i = 0; i < p->captures.len; i++)
        shared.len = span_common_prefix(shared, span_of(p->captures.at[i].path));
    shared.len -= span_basename(shared).len;
    x->index->of_capture = NEW_ARRAY(uint32_t, p->captures.len);
    for (size_t i = 0; i < p->captures.len; i++)
        x->index->of_capture[i] = is_key(x, LABEL_CAPTURE)
                                      ? value_named(x, p->captures.at[i].path + shared.len)
                                      : x->of_set[p->captures.at[i].labels];
}

static bool has_nameless_thread(const struct profile *p)
{
    for (size_t i = 0; i < p->threads.len; i++)
        if (!p->threads.at[i].name && p->threads.at[i].tid != NO_NUMBER)
            return true;
    return false;
}

/* A thread without a name goes by its entry function, as in Threads. */
static bool value_threads(struct indexer *x, struct error *err)
{
    const struct profile *p = x->catalog->profile;
    const struct thread_groups *groups = NULL;

    if (is_key(x, LABEL_THREAD) && has_nameless_thread(p) &&
        !(groups = thread_groups_build(x->catalog, false, err)))
        return false;
    x->of_thread = NEW_ARRAY(uint32_t, p->threads.len);
    for (size_t i = 0; i < p->threads.len; i++) {
        const struct thread *thread = &p->threads.at[i];
        const char *name = "";

        if (groups && !thread->name && groups->of_thread[i] != NO_ID)
            name = groups->list.at[groups->of_thread[i]].name;
        else if (is_key(x, LABEL_THREAD) || is_key(x, LABEL_PROCESS))
            name = profile_text(p, is_key(x, LABEL_THREAD) ? thread->name : thread->process);
        else if (is_key(x, LABEL_PID) && thread->pid != NO_NUMBER)
            name = arena_printf(&x->catalog->labels.arena, "%" PRId64, thread->pid);
        x->of_thread[i] = *name ? value_named(x, name) : x->index->of_capture[thread->capture];
    }
    counted_drop(groups);
    return true;
}

/*
 * The outermost frame that a rule fits decides, since malloc's lock is allocation. But what a
 * library calls back is the program's own work again.
 */
static void value_stacks(struct indexer *x)
{
    const struct profile *p = x->catalog->profile;
    const uint8_t *ownership = x->catalog->classes.ownership;
    uint8_t *is_sealed = NEW_ARRAY(uint8_t, p->stacks.nodes.len); /* nothing below is own */

    x->of_stack = NEW_ARRAY(uint32_t, p->stacks.nodes.len);
    for (size_t i = 1; i < p->stacks.nodes.len; i++) {
        struct trie_node stack = p->stacks.nodes.at[i];
        const struct location *location = &p->locations.at[stack.key];
        uint32_t value = x->of_stack[stack.parent];

        is_sealed[i] = is_sealed[stack.parent];
        for (uint32_t k = 0, frame = location->first_frame; k < location->frame_count;
             k++, frame++) {
            uint32_t own = x->index->of_frame[frame];

            is_sealed[i] |= ownership[frame] == OF_LIBRARY_WITH_CALLEES;
            if (!value || (!own && !is_sealed[i] && ownership[frame] == OWNED))
                value = own;
        }
        x->of_stack[i] = value;
    }
    free(is_sealed);
}

static bool value_by_rules(struct indexer *x, struct error *err)
{
    const struct rules *rules = x->catalog->rules;
    bool of_waits = is_key(x, LABEL_WAIT), any = false;

    if (!classify_ownership(x->catalog, err) ||
        !(x->index->of_frame =
              classify_frames(x->catalog, of_waits ? RULE_WAIT : RULE_OVERHEAD, err)))
        return false;
    for (uint32_t i = 0; i <= no_stack_frame(x->catalog->profile); i++) {
        uint32_t *at = &x->index->of_frame[i];

        any |= *at != NO_ID;
        *at = *at == NO_ID ? NO_VALUE : value_named(x, rules->list.at[*at].category);
    }
    x->state = of_waits ? RULE_BLOCKED : RULE_RUNNING;
    x->of_state[x->state] = of_waits ? value_named(x, UNKNOWN_WAIT) : NO_VALUE;
    if (any)
        value_stacks(x);
    return true;
}

struct ranked {
    const char *name;
    int64_t number;
    uint32_t id;
};

static int compare_values(const void *first, const void *second)
{
    const struct ranked *a = first, *b = second;

    return a->number != b->number ? (a->number < b->number ? -1 : 1) : strverscmp(a->name, b->name);
}

/* Returns where each value went, as an array to free. */
static uint32_t *order_values(struct label_index *index)
{
    size_t count = index->values.len;
    struct ranked *ranked = NEW_ARRAY(struct ranked, count);
    uint32_t *place = NEW_ARRAY(uint32_t, count);

    index->is_numeric = true;
    for (uint32_t i = NO_VALUE + 1; i < count; i++) {
        ranked[i] = (struct ranked){.name = index->values.at[i], .id = i};
        if (!span_to_i64(span_of(ranked[i].name), &ranked[i].number)) {
            ranked[i].number = INT64_MAX;
            index->is_numeric = false;
        }
    }
    qsort(ranked + 1, count - 1, sizeof *ranked, compare_values);
    for (uint32_t i = NO_VALUE + 1; i < count; i++) {
        index->values.at[i] = ranked[i].name;
        place[ranked[i].id] = i;
    }
    free(ranked);
    return place;
}

static void value_buckets(struct indexer *x)
{
    const struct profile *p = x->catalog->profile;
    struct label_index *index = x->index;
    uint32_t *place = order_values(index);
    uint8_t flags_with = 0, flags_without = 0;
    bool is_of_files = true;

    index->of_bucket = NEW_ARRAY(uint32_t, p->buckets.len);
    for (size_t i = 0; i < p->buckets.len; i++) {
        const struct bucket *bucket = &p->buckets.at[i];
        const struct thread *thread = &p->threads.at[bucket->thread];
        uint32_t value = x->of_set[bucket->labels];

        value = value ? value : x->of_thread[bucket->thread];
        if (!value && x->of_stack && x->catalog->classes.state[i] == x->state)
            value = x->of_stack[bucket->stack];
        value = value ? value : x->of_state[x->catalog->classes.state[i]];
        value = index->of_frame && bucket->flags & SAMPLE_CPU_WAIT ? NO_VALUE : value;
        index->of_bucket[i] = place[value];
        index->on_side[thread->is_base] |= value != NO_VALUE || index->of_frame;
        is_of_files &= value == index->of_capture[thread->capture];
        *(value ? &flags_with : &flags_without) |= bucket->flags;
    }
    index->lacks_chains =
        !index->of_frame && flags_with & SAMPLE_LEAF_ONLY && flags_without & SAMPLE_CHAIN_ONLY;
    for (size_t i = 0; index->of_frame && i <= no_stack_frame(p); i++)
        index->of_frame[i] = place[index->of_frame[i]];
    for (size_t i = 0; i < p->captures.len; i++)
        index->of_capture[i] = place[index->of_capture[i]];
    if (!is_of_files || index->of_frame) {
        free(index->of_capture);
        index->of_capture = NULL;
    }
    free(place);
}

static const struct label_index *index_at(struct catalog *catalog, size_t key, struct error *err)
{
    struct label_index *index = &catalog->labels.indexes[key];
    struct indexer x = {.catalog = catalog, .index = index};

    if (index->of_bucket)
        return index;
    index->key = catalog->labels.keys.at[key];
    index->values.len = 0; /* a cancelled attempt may have left some */
    free(index->of_capture);
    value_named(&x, "(none)");
    value_sets(&x);
    value_captures(&x);
    if (is_key(&x, LABEL_STATE)) {
        x.of_state[RULE_RUNNING] = value_named(&x, "running");
        x.of_state[RULE_BLOCKED] = value_named(&x, "blocked");
        x.of_state[RULE_IDLE] = value_named(&x, "idle");
    }
    bool has_rules = key >= catalog->labels.listed || is_key(&x, LABEL_WAIT);
    if (value_threads(&x, err) && (!has_rules || value_by_rules(&x, err)))
        value_buckets(&x);
    memo_free(&x.ids);
    free(x.of_set);
    free(x.of_thread);
    free(x.of_stack);
    return index->of_bucket ? index : NULL;
}

/* ---- Finding a key ---- */

static const struct label_index *no_such_key(const struct catalog *catalog, struct span key,
                                             struct error *err)
{
    const struct profile *p = catalog->profile;
    struct buf known = {0};

    for (size_t i = 0; i < catalog->labels.listed; i++)
        buf_printf(&known, "%s%s", i ? ", " : "", catalog->labels.keys.at[i]);
    error_set(err, ERROR_INPUT, "this capture has no label '%.*s'; it has %s", SPAN_BRIEF(key),
              buf_text(&known));
    for (size_t i = 0; i < p->label_keys.len; i++)
        if (span_is(key, profile_text(p, p->label_keys.at[i].name)))
            error_set(err, ERROR_INPUT,
                      "the label '%.*s' was left out for its many values; to keep it, name it on "
                      "the command line",
                      SPAN_BRIEF(key));
    buf_free(&known);
    return NULL;
}

const struct label_index *labels_index(struct catalog *catalog, const char *key, struct error *err)
{
    struct words keys;

    if (!labels_keys(catalog, &keys, err))
        return NULL;
    for (size_t i = 0; i < catalog->labels.keys.len; i++)
        if (strcmp(keys.at[i], key) == 0)
            return index_at(catalog, i, err);
    return no_such_key(catalog, span_of(key), err);
}

const struct label_index *labels_index_of(struct catalog *catalog, const char *filter,
                                          struct error *err)
{
    struct span key = span_head(span_of(filter), strcspn(filter, "="));
    struct words keys;

    if (!labels_keys(catalog, &keys, err))
        return NULL;
    for (size_t i = 0; i < catalog->labels.keys.len; i++) /* which may itself hold = */
        if (label_has_key(filter, keys.at[i]) || strcmp(filter, keys.at[i]) == 0)
            return index_at(catalog, i, err);
    span_strip_suffix(&key, "!");
    return no_such_key(catalog, key, err);
}
