#include "engine/thread_groups.h"

#include <inttypes.h>

#include "base/counted.h"
#include "base/pattern.h"
#include "base/sort.h"

static void release(void *block)
{
    struct thread_groups *groups = block;

    vec_free(&groups->list);
    free(groups->of_thread);
    free(groups->of_bucket);
    free(groups->entry_of_bucket);
    free(groups->buckets);
    free(groups->first_bucket);
    arena_free(&groups->arena);
}

struct thread_groups *thread_groups_new(void)
{
    return NEW_COUNTED(struct thread_groups, release);
}

struct thread_group thread_group_named(const char *name)
{
    return (struct thread_group){.pid = NO_NUMBER,
                                 .tid = NO_NUMBER,
                                 .name = name,
                                 .process = "",
                                 .root = "",
                                 .base_pid = NO_NUMBER,
                                 .base_tid = NO_NUMBER,
                                 .stated = {NO_NUMBER, NO_NUMBER},
                                 .stated_in_main = NO_NUMBER};
}

/* ---- Finding them ---- */

static uint32_t group_for(struct thread_groups *groups, struct idmap *known, uint64_t key)
{
    uint32_t *id = idmap_slot(known, key);

    if (*id == NO_ID) {
        *id = (uint32_t)groups->list.len;
        vec_push(&groups->list, thread_group_named(""));
    }
    return *id;
}

static void add_stated(int64_t *sum, int64_t count)
{
    if (count != NO_NUMBER && __builtin_add_overflow(*sum == NO_NUMBER ? 0 : *sum, count, sum))
        *sum = INT64_MAX;
}

static void add_threads(struct thread_groups *groups, const struct profile *p)
{
    struct idmap known = {0};

    vec_reserve(&groups->list, p->threads.len);
    groups->of_thread = mem_ids(p->threads.len);
    for (size_t i = 0; i < p->threads.len; i++) {
        const struct thread *thread = &p->threads.at[i];
        uint64_t key = hash_mix(hash_mix((uint64_t)thread->pid, (uint64_t)thread->tid),
                                thread->tid == NO_NUMBER ? thread->name : 0);

        if (thread->tid == NO_NUMBER && !thread->name)
            continue;
        groups->of_thread[i] = group_for(groups, &known, key + thread->is_base);

        struct thread_group *group = &groups->list.at[groups->of_thread[i]];
        group->pid = thread->pid;
        group->tid = thread->tid;
        group->is_base = thread->is_base;
        group->has_own_name |= thread->name != 0;
        if (thread->name)
            group->name = profile_text(p, thread->name);
        if (thread->process)
            group->process = profile_text(p, thread->process);
        if (thread->root)
            group->root = profile_text(p, thread->root);
        add_stated(&group->stated[thread->is_base], thread->stated);
        if (!thread->is_base)
            add_stated(&group->stated_in_main, thread->stated_in_main);
    }
    idmap_free(&known);
}

static void find_shared_tids(struct thread_groups *groups)
{
    struct idmap first = {0};

    for (uint32_t i = 0; i < groups->list.len; i++) {
        uint32_t *other = idmap_slot(&first, (uint64_t)groups->list.at[i].tid);

        if (*other == NO_ID)
            *other = i;
        else
            groups->list.at[i].shares_tid = groups->list.at[*other].shares_tid = true;
    }
    idmap_free(&first);
}

enum { IS_CALLED = 1, IS_STARTED = 2 };

/*
 * For each bucket, the function that its chain starts in once start-up frames are trimmed. Also
 * marks the functions that another one calls, and those that start-up frames do. NULL if cancelled.
 */
static uint32_t *find_entries(const struct catalog *catalog, const struct frame_names *functions,
                              uint8_t *marks, struct error *err)
{
    const struct profile *p = catalog->profile;
    const uint8_t *all_startup = catalog->classes.all_startup;
    uint32_t *root_of = NEW_ARRAY(uint32_t, p->stacks.nodes.len);
    bool ok = true;

    for (size_t i = 1; ok && i < p->stacks.nodes.len; i++) {
        struct trie_node stack = p->stacks.nodes.at[i];
        uint32_t item = functions->of_frame[p->locations.at[stack.key].first_frame];

        ok = progress_step(catalog->progress, "finding threads", i, p->stacks.nodes.len, err);
        root_of[i] = root_of[stack.parent];
        if (all_startup[stack.parent]) { /* --thread goes by name, so namesakes are one group */
            const struct item *root = &functions->items.at[item];

            root_of[i] = frame_names_find(functions, root->bare_name, root->module);
            marks[root_of[i]] |= stack.parent != EMPTY_STACK ? IS_STARTED : 0;
        } else if (item != root_of[i]) {
            marks[item] |= IS_CALLED;
        }
    }

    uint32_t *entries = ok ? NEW_ARRAY(uint32_t, p->buckets.len) : NULL;
    for (size_t i = 0; ok && i < p->buckets.len; i++)
        entries[i] = root_of[p->buckets.at[i].stack];
    free(root_of);
    return entries;
}

/* A chain that was cut starts anywhere, so a thread is named by where most of its samples do. */
static void name_by_entry(const struct catalog *catalog, struct thread_groups *groups,
                          const struct frame_names *functions, const uint32_t *entries)
{
    const struct profile *p = catalog->profile;
    uint32_t *samples = NEW_ARRAY(uint32_t, p->buckets.len);
    uint32_t *most = NEW_ARRAY(uint32_t, groups->list.len);
    const char **texts = NEW_ARRAY(const char *, groups->list.len);
    struct idmap votes = {0};

    for (size_t i = 0; i < p->samples.bucket.len; i++)
        samples[p->samples.bucket.at[i]]++;
    for (size_t i = 0; i < p->buckets.len; i++) {
        uint32_t group = groups->of_bucket[i];

        if (group == NO_ID || *groups->list.at[group].name ||
            p->buckets.at[i].flags & SAMPLE_LEAF_ONLY)
            continue;
        uint32_t *count = idmap_slot(&votes, idmap_pair(group, entries[i]));
        *count = (*count == NO_ID ? 0 : *count) + samples[i];
        if (*count > most[group]) {
            most[group] = *count;
            texts[group] = functions->items.at[entries[i]].bare_name;
        }
    }
    for (size_t i = 0; i < groups->list.len; i++)
        if (texts[i])
            groups->list.at[i].name = texts[i];
    idmap_free(&votes);
    free(texts);
    free(most);
    free(samples);
}

static bool has_side_without_ids(const struct profile *p, struct thread_groups *groups)
{
    bool has_ids[SIDE_COUNT] = {false};

    for (size_t i = 0; i < p->buckets.len; i++)
        has_ids[p->threads.at[p->buckets.at[i].thread].is_base] |=
            groups->of_thread[p->buckets.at[i].thread] != NO_ID;
    groups->side_without_ids = has_ids[SIDE_CURRENT] ? SIDE_BASE : SIDE_CURRENT;
    return has_ids[SIDE_CURRENT] != has_ids[SIDE_BASE];
}

static bool lacks_chains(const struct thread_groups *groups, const struct profile *p)
{
    uint8_t flags[2] = {0}; /* of the current samples without a thread, and with one */

    for (size_t i = 0; i < p->buckets.len; i++)
        if (!p->threads.at[p->buckets.at[i].thread].is_base)
            flags[groups->of_thread[p->buckets.at[i].thread] != NO_ID] |= p->buckets.at[i].flags;
    return flags[true] & SAMPLE_LEAF_ONLY && flags[false] & ~flags[true] & SAMPLE_CHAIN_ONLY;
}

/* Only what has no name of its own goes by its entry function. */
static bool needs_entries(const struct thread_groups *groups, const struct profile *p)
{
    for (size_t i = 0; i < p->buckets.len; i++) {
        uint32_t group = groups->of_thread[p->buckets.at[i].thread];

        if (group == NO_ID || !*groups->list.at[group].name)
            return true;
    }
    return false;
}

static bool place_buckets(const struct catalog *catalog, struct thread_groups *groups,
                          const struct frame_names *functions, struct error *err)
{
    const struct profile *p = catalog->profile;
    uint8_t *marks = NEW_ARRAY(uint8_t, functions->items.len);
    uint32_t *entries = NULL;
    struct idmap by_entry = {0};

    if (needs_entries(groups, p) && !(entries = find_entries(catalog, functions, marks, err))) {
        free(marks);
        return false;
    }
    groups->of_bucket = mem_ids(p->buckets.len);
    if (profile_has_base(p) && has_side_without_ids(p, groups))
        groups->entry_of_bucket = mem_ids(p->buckets.len);
    for (size_t i = 0; i < p->buckets.len; i++) {
        uint32_t group = groups->of_thread[p->buckets.at[i].thread];

        if (entries && (group == NO_ID || groups->entry_of_bucket) &&
            !(p->buckets.at[i].flags & SAMPLE_LEAF_ONLY)) {
            uint32_t entry = group_for(groups, &by_entry, entries[i]);
            struct thread_group *own = &groups->list.at[entry];

            own->name = functions->items.at[entries[i]].bare_name;
            own->is_by_entry = own->has_samples = true;
            own->is_cut = marks[entries[i]] == IS_CALLED;
            group = group == NO_ID ? entry : group;
            if (groups->entry_of_bucket)
                groups->entry_of_bucket[i] = entry;
        }
        groups->of_bucket[i] = group;
        if (group != NO_ID)
            groups->list.at[group].has_samples = true;
    }
    groups->lacks_chains = lacks_chains(groups, p);

    bool ok = progress_report(catalog->progress, "finding threads", 0, 0, err);
    if (ok && entries)
        name_by_entry(catalog, groups, functions, entries);
    idmap_free(&by_entry);
    free(marks);
    free(entries);
    return ok;
}

/* ---- The two sides of a comparison ---- */

/* Threads are paired by the first of these that they share. */
enum likeness { SAME_ID_AND_NAME, SAME_PROCESS_AND_NAME, SAME_NAME, SAME_ID, LIKENESS_COUNT };

static uint64_t likeness_key(const struct thread_group *group, enum likeness by)
{
    uint64_t ids = hash_mix((uint64_t)group->pid, (uint64_t)group->tid);

    if (by == SAME_ID || by == SAME_ID_AND_NAME)
        return by == SAME_ID ? ids : hash_text(ids, group->name);
    return hash_text(hash_text(0, by == SAME_NAME ? NULL : group->process), group->name);
}

/* Sets `partner` both ways. Those that are alike pair up in the order of their ids. */
static void pair_by(const struct thread_groups *groups, enum likeness by, uint32_t *partner)
{
    const struct thread_group *list = groups->list.at;
    struct keyed *order = NEW_ARRAY(struct keyed, groups->list.len);
    size_t count = 0;

    for (uint32_t i = 0; i < groups->list.len; i++)
        if (partner[i] == NO_ID && !list[i].is_by_entry && (by == SAME_ID || *list[i].name))
            order[count++] = (struct keyed){sort_rising(list[i].tid), i};
    sort_keyed(order, count);
    for (size_t i = 0; i < count; i++)
        order[i].key = likeness_key(&list[order[i].id], by) << 1 | list[order[i].id].is_base;
    sort_keyed(order, count);
    for (size_t current = 0, base = 0; current < count; current++) {
        for (base = MAX(base, current); base < count && order[base].key < (order[current].key | 1);)
            base++;
        if (order[current].key & 1 || base == count || order[base].key != (order[current].key | 1))
            continue;

        uint32_t a = order[current].id, b = order[base++].id;
        if (by != SAME_ID || !*list[a].name || !*list[b].name) { /* else the id was used again */
            partner[a] = b;
            partner[b] = a;
        }
    }
    free(order);
}

static void renumber(uint32_t *ids, size_t count, const uint32_t *moved_to)
{
    for (size_t i = 0; i < count; i++)
        if (ids[i] != NO_ID)
            ids[i] = moved_to[ids[i]];
}

static void join_sides(struct thread_groups *groups, const struct profile *p)
{
    struct thread_group *list = groups->list.at;
    uint32_t *partner = mem_ids(groups->list.len), *moved_to = mem_ids(groups->list.len), kept = 0;

    for (enum likeness by = 0; by < LIKENESS_COUNT; by++)
        pair_by(groups, by, partner);
    for (uint32_t i = 0; i < groups->list.len; i++) {
        if (partner[i] == NO_ID || !list[i].is_base)
            continue;
        struct thread_group *current = &list[partner[i]];
        current->base_pid = list[i].pid;
        current->base_tid = list[i].tid;
        current->stated[SIDE_BASE] = list[i].stated[SIDE_BASE];
        current->has_samples |= list[i].has_samples;
        current->name = *current->name ? current->name : list[i].name;
    }
    for (uint32_t i = 0; i < groups->list.len; i++) {
        if (partner[i] != NO_ID && list[i].is_base)
            continue;
        if (partner[i] != NO_ID)
            moved_to[partner[i]] = kept;
        moved_to[i] = kept;
        list[kept++] = list[i];
    }
    groups->list.len = kept;
    renumber(groups->of_thread, p->threads.len, moved_to);
    renumber(groups->of_bucket, p->buckets.len, moved_to);
    renumber(groups->entry_of_bucket, groups->entry_of_bucket ? p->buckets.len : 0, moved_to);
    free(moved_to);
    free(partner);
}

void thread_groups_index(struct thread_groups *groups, size_t count)
{
    uint32_t *next = groups->first_bucket = NEW_ARRAY(uint32_t, groups->list.len + 2);

    groups->buckets = NEW_ARRAY(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        if (groups->of_bucket[i] != NO_ID)
            next[groups->of_bucket[i] + 2]++;
    for (size_t i = 2; i < groups->list.len + 2; i++)
        next[i] += next[i - 1];
    for (uint32_t i = 0; i < count; i++) /* which moves each start down into its place */
        if (groups->of_bucket[i] != NO_ID)
            groups->buckets[next[groups->of_bucket[i] + 1]++] = i;
}

const struct thread_groups *thread_groups_build(struct catalog *catalog, bool raw,
                                                struct error *err)
{
    const struct frame_names *functions = catalog_names(catalog, BY_FUNCTION, raw, err);

    if (!functions || !classify_tidying(catalog, err))
        return NULL;
    struct thread_groups *groups = thread_groups_new();
    add_threads(groups, catalog->profile);
    if (!place_buckets(catalog, groups, functions, err)) {
        counted_drop(groups);
        return NULL;
    }
    if (profile_has_base(catalog->profile))
        join_sides(groups, catalog->profile);
    find_shared_tids(groups);
    thread_groups_index(groups, catalog->profile->buckets.len);
    return groups;
}

/* ---- Choosing among them ---- */

void thread_groups_explain_no_ids(const struct profile *profile, struct error *err)
{
    error_set(err, ERROR_INPUT, "the samples of this capture carry no thread id%s. %s",
              profile_has_chains(profile) ? ", so filter by entry function instead" : "",
              profile_advice(profile, LACK_THREAD_IDS));
}

static bool parse_ids(const char *text, int64_t *pid, int64_t *tid)
{
    struct span first, second = span_of(text);

    *pid = NO_NUMBER;
    return (!span_split(second, '/', &first, &second) || span_to_i64(first, pid)) &&
           span_to_i64(second, tid);
}

static bool has_ids(int64_t pid, int64_t tid, int64_t wanted_pid, int64_t wanted_tid)
{
    return tid == wanted_tid && (wanted_pid == NO_NUMBER || pid == wanted_pid);
}

static enum match group_matches(const struct thread_group *group, struct pattern *pattern,
                                struct error *err)
{
    enum match match = pattern_match(pattern, group->name, err);

    if (match == MATCH_NO && *group->root)
        match = pattern_match(pattern, group->root, err);
    return match == MATCH_NO && *group->process ? pattern_match(pattern, group->process, err)
                                                : match;
}

static bool select_one(const struct thread_groups *groups, const struct profile *profile,
                       const char *wanted, uint8_t *kept, struct error *err)
{
    int64_t pid, tid = NO_NUMBER;
    bool by_id = parse_ids(wanted, &pid, &tid), found = false, any_id = false, any = false;
    struct pattern *pattern = pattern_compile(wanted, err);
    enum match match = pattern ? MATCH_NO : MATCH_FAILED;

    bool by_base_id = by_id; /* unless a listed id is meant */
    for (size_t i = 0; i < groups->list.len; i++)
        by_base_id &= !has_ids(groups->list.at[i].pid, groups->list.at[i].tid, pid, tid);
    for (size_t i = 0; match != MATCH_FAILED && i < groups->list.len; i++) {
        const struct thread_group *group = &groups->list.at[i];

        if (!group->has_samples)
            continue;
        if (by_base_id)
            match = has_ids(group->base_pid, group->base_tid, pid, tid) ? MATCH_YES : MATCH_NO;
        else if (by_id)
            match = has_ids(group->pid, group->tid, pid, tid) ? MATCH_YES : MATCH_NO;
        else
            match = group_matches(group, pattern, err);
        kept[i] |= match == MATCH_YES;
        found |= match == MATCH_YES;
        any_id |= group->tid != NO_NUMBER;
        any = true;
    }
    pattern_free(pattern);
    if (found || match == MATCH_FAILED)
        return match != MATCH_FAILED;
    if (by_id ? any_id : any)
        return fail(err, "no thread with samples %s '%s'; the Threads view lists them",
                    by_id ? "has the id" : "matches", wanted);
    thread_groups_explain_no_ids(profile, err);
    return false;
}

uint8_t *thread_groups_select(const struct thread_groups *groups, const struct profile *profile,
                              struct words wanted, struct error *err)
{
    uint8_t *kept = NEW_ARRAY(uint8_t, groups->list.len);

    for (size_t i = 0; i < wanted.len; i++) {
        if (!select_one(groups, profile, wanted.at[i], kept, err)) {
            free(kept);
            return NULL;
        }
    }
    return kept;
}

void thread_group_selector(struct buf *out, const struct thread_group *group)
{
    if (group->tid == NO_NUMBER)
        pattern_quote(out, group->name);
    else if (group->shares_tid && group->pid != NO_NUMBER)
        buf_printf(out, "%" PRId64 "/%" PRId64, group->pid, group->tid);
    else
        buf_printf(out, "%" PRId64, group->tid);
}

struct words thread_groups_words(const struct thread_groups *groups, const uint8_t *chosen,
                                 struct arena *arena)
{
    const char **words = arena_alloc(arena, groups->list.len * sizeof *words);
    struct buf selector = {0};
    size_t count = 0;

    for (size_t i = 0; i < groups->list.len; i++) {
        if (!chosen[i] || !groups->list.at[i].has_samples)
            continue;
        buf_clear(&selector);
        thread_group_selector(&selector, &groups->list.at[i]);
        words[count++] = arena_copy(arena, buf_span(&selector));
    }
    buf_free(&selector);
    return (struct words){words, count};
}

void thread_group_title(struct buf *out, const struct thread_group *group)
{
    if (group->tid != NO_NUMBER) {
        thread_group_selector(out, group);
        buf_puts(out, *group->name ? " " : "");
    }
    buf_puts(out, group->name);
}

void thread_group_brief(struct buf *out, const struct thread_group *group)
{
    if (group->values)
        buf_puts(out, group->values);
    else
        thread_group_title(out, group);
}
