#include "engine/strands.h"

#include <inttypes.h>

#include "base/pattern.h"
#include "base/sort.h"
#include "engine/engine.h"

void strands_free(struct strands *strands)
{
    vec_free(&strands->list);
    free(strands->of_thread);
    free(strands->of_bucket);
    free(strands->entry_of_bucket);
    free(strands->buckets);
    free(strands->first_bucket);
    *strands = (struct strands){0};
}

/* ---- Finding them ---- */

static uint32_t strand_for(struct strands *strands, struct idmap *known, uint64_t key,
                           struct strand fresh)
{
    uint32_t *id = idmap_slot(known, key);

    if (*id == NO_ID) {
        *id = (uint32_t)strands->list.len;
        fresh.stated[SIDE_CURRENT] = fresh.stated[SIDE_BASE] = fresh.stated_in_main = NO_NUMBER;
        fresh.base_pid = fresh.base_tid = NO_NUMBER;
        vec_push(&strands->list, fresh);
    }
    return *id;
}

static void add_stated(int64_t *sum, int64_t count)
{
    if (count != NO_NUMBER && __builtin_add_overflow(*sum == NO_NUMBER ? 0 : *sum, count, sum))
        *sum = INT64_MAX;
}

static void add_threads(struct strands *strands, const struct profile *p)
{
    struct idmap known = {0};

    vec_reserve(&strands->list, p->threads.len);
    strands->of_thread = mem_ids(p->threads.len);
    for (size_t i = 0; i < p->threads.len; i++) {
        const struct thread *thread = &p->threads.at[i];
        uint64_t key = hash_mix(hash_mix((uint64_t)thread->pid, (uint64_t)thread->tid),
                                thread->tid == NO_NUMBER ? thread->name : 0);

        if (thread->tid == NO_NUMBER && !thread->name)
            continue;
        strands->of_thread[i] = strand_for(strands, &known, key + thread->is_base,
                                           (struct strand){.pid = thread->pid,
                                                           .tid = thread->tid,
                                                           .name = "",
                                                           .process = "",
                                                           .is_base = thread->is_base});

        struct strand *strand = &strands->list.at[strands->of_thread[i]];
        if (thread->name)
            strand->name = profile_text(p, thread->name);
        if (thread->process)
            strand->process = profile_text(p, thread->process);
        add_stated(&strand->stated[thread->is_base], thread->stated);
        if (!thread->is_base)
            add_stated(&strand->stated_in_main, thread->stated_in_main);
    }
    idmap_free(&known);
}

static void find_shared_tids(struct strands *strands)
{
    struct idmap first = {0};

    for (uint32_t i = 0; i < strands->list.len; i++) {
        uint32_t *other = idmap_slot(&first, (uint64_t)strands->list.at[i].tid);

        if (*other == NO_ID)
            *other = i;
        else
            strands->list.at[i].shares_tid = strands->list.at[*other].shares_tid = true;
    }
    idmap_free(&first);
}

/* For each bucket, the function that its chain starts in once start-up frames are trimmed. */
static uint32_t *find_entries(const struct engine *engine, const struct labels *functions)
{
    const struct profile *p = engine->profile;
    const uint8_t *all_startup = engine->classes.all_startup;
    uint32_t *root_of = NEW_ARRAY(uint32_t, p->stacks.nodes.len);
    uint32_t *entries = NEW_ARRAY(uint32_t, p->buckets.len);

    for (size_t i = 1; i < p->stacks.nodes.len; i++) {
        struct trie_node stack = p->stacks.nodes.at[i];

        root_of[i] = root_of[stack.parent];
        if (all_startup[stack.parent]) { /* --thread goes by name, so namesakes are one group */
            const struct item *root =
                &functions->items.at[functions->of_frame[p->locations.at[stack.key].first_frame]];

            root_of[i] = labels_find(functions, root->bare_name, root->module);
        }
    }
    for (size_t i = 0; i < p->buckets.len; i++)
        entries[i] = root_of[p->buckets.at[i].stack];
    free(root_of);
    return entries;
}

/* A chain that was cut starts anywhere, so a thread is named by where most of its samples do. */
static void name_by_entry(const struct engine *engine, struct strands *strands,
                          const struct labels *functions, const uint32_t *entries)
{
    const struct profile *p = engine->profile;
    uint32_t *samples = NEW_ARRAY(uint32_t, p->buckets.len);
    uint32_t *most = NEW_ARRAY(uint32_t, strands->list.len);
    const char **names = NEW_ARRAY(const char *, strands->list.len);
    struct idmap votes = {0};

    for (size_t i = 0; i < p->samples.bucket.len; i++)
        samples[p->samples.bucket.at[i]]++;
    for (size_t i = 0; i < p->buckets.len; i++) {
        uint32_t strand = strands->of_bucket[i];

        if (strand == NO_ID || *strands->list.at[strand].name ||
            p->buckets.at[i].flags & SAMPLE_LEAF_ONLY)
            continue;
        uint32_t *count = idmap_slot(&votes, idmap_pair(strand, entries[i]));
        *count = (*count == NO_ID ? 0 : *count) + samples[i];
        if (*count > most[strand]) {
            most[strand] = *count;
            names[strand] = functions->items.at[entries[i]].bare_name;
        }
    }
    for (size_t i = 0; i < strands->list.len; i++)
        if (names[i])
            strands->list.at[i].name = names[i];
    idmap_free(&votes);
    free(names);
    free(most);
    free(samples);
}

static bool has_side_without_ids(const struct profile *p, struct strands *strands)
{
    bool has_ids[SIDE_COUNT] = {false};

    for (size_t i = 0; i < p->buckets.len; i++)
        has_ids[p->threads.at[p->buckets.at[i].thread].is_base] |=
            strands->of_thread[p->buckets.at[i].thread] != NO_ID;
    strands->side_without_ids = has_ids[SIDE_CURRENT] ? SIDE_BASE : SIDE_CURRENT;
    return has_ids[SIDE_CURRENT] != has_ids[SIDE_BASE];
}

static void place_buckets(const struct engine *engine, struct strands *strands,
                          const struct labels *functions)
{
    const struct profile *p = engine->profile;
    uint32_t *entries = find_entries(engine, functions);
    struct idmap groups = {0};

    strands->of_bucket = mem_ids(p->buckets.len);
    if (profile_has_base(p) && has_side_without_ids(p, strands))
        strands->entry_of_bucket = mem_ids(p->buckets.len);
    for (size_t i = 0; i < p->buckets.len; i++) {
        uint32_t strand = strands->of_thread[p->buckets.at[i].thread];

        if ((strand == NO_ID || strands->entry_of_bucket) &&
            !(p->buckets.at[i].flags & SAMPLE_LEAF_ONLY)) {
            uint32_t group =
                strand_for(strands, &groups, entries[i],
                           (struct strand){.pid = NO_NUMBER,
                                           .tid = NO_NUMBER,
                                           .name = functions->items.at[entries[i]].bare_name,
                                           .process = "",
                                           .is_group = true,
                                           .has_samples = true});

            strand = strand == NO_ID ? group : strand;
            if (strands->entry_of_bucket)
                strands->entry_of_bucket[i] = group;
        }
        strands->of_bucket[i] = strand;
        if (strand != NO_ID)
            strands->list.at[strand].has_samples = true;
    }
    name_by_entry(engine, strands, functions, entries);
    idmap_free(&groups);
    free(entries);
}

/* ---- The two sides of a comparison ---- */

/* Threads are paired by the first of these that they share. */
enum likeness { SAME_ID_AND_NAME, SAME_PROCESS_AND_NAME, SAME_NAME, SAME_ID, LIKENESS_COUNT };

static uint64_t likeness_key(const struct strand *strand, enum likeness by)
{
    uint64_t ids = hash_mix((uint64_t)strand->pid, (uint64_t)strand->tid);

    if (by == SAME_ID || by == SAME_ID_AND_NAME)
        return by == SAME_ID ? ids : hash_text(ids, strand->name);
    return hash_text(hash_text(0, by == SAME_NAME ? NULL : strand->process), strand->name);
}

/* Sets `partner` both ways. Those that are alike pair up in the order of their ids. */
static void pair_by(const struct strands *strands, enum likeness by, uint32_t *partner)
{
    const struct strand *list = strands->list.at;
    struct keyed *order = NEW_ARRAY(struct keyed, strands->list.len);
    size_t count = 0;

    for (uint32_t i = 0; i < strands->list.len; i++)
        if (partner[i] == NO_ID && !list[i].is_group && (by == SAME_ID || *list[i].name))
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

static void join_sides(struct strands *strands, const struct profile *p)
{
    struct strand *list = strands->list.at;
    uint32_t *partner = mem_ids(strands->list.len), *moved_to = mem_ids(strands->list.len),
             kept = 0;

    for (enum likeness by = 0; by < LIKENESS_COUNT; by++)
        pair_by(strands, by, partner);
    for (uint32_t i = 0; i < strands->list.len; i++) {
        if (partner[i] == NO_ID || !list[i].is_base)
            continue;
        struct strand *current = &list[partner[i]];
        current->base_pid = list[i].pid;
        current->base_tid = list[i].tid;
        current->stated[SIDE_BASE] = list[i].stated[SIDE_BASE];
        current->has_samples |= list[i].has_samples;
        current->name = *current->name ? current->name : list[i].name;
    }
    for (uint32_t i = 0; i < strands->list.len; i++) {
        if (partner[i] != NO_ID && list[i].is_base)
            continue;
        if (partner[i] != NO_ID)
            moved_to[partner[i]] = kept;
        moved_to[i] = kept;
        list[kept++] = list[i];
    }
    strands->list.len = kept;
    renumber(strands->of_thread, p->threads.len, moved_to);
    renumber(strands->of_bucket, p->buckets.len, moved_to);
    renumber(strands->entry_of_bucket, strands->entry_of_bucket ? p->buckets.len : 0, moved_to);
    free(moved_to);
    free(partner);
}

static void index_buckets(struct strands *strands, size_t count)
{
    uint32_t *next = strands->first_bucket = NEW_ARRAY(uint32_t, strands->list.len + 2);

    strands->buckets = NEW_ARRAY(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        if (strands->of_bucket[i] != NO_ID)
            next[strands->of_bucket[i] + 2]++;
    for (size_t i = 2; i < strands->list.len + 2; i++)
        next[i] += next[i - 1];
    for (uint32_t i = 0; i < count; i++) /* which moves each start down into its place */
        if (strands->of_bucket[i] != NO_ID)
            strands->buckets[next[strands->of_bucket[i] + 1]++] = i;
}

bool strands_update(struct engine *engine, bool raw, struct error *err)
{
    struct strands *strands = &engine->strands;

    if (strands->key == 1U + raw)
        return true;
    const struct labels *functions = engine_labels(engine, BY_FUNCTION, raw, err);
    if (!functions || !classify_tidying(engine, err))
        return false;
    strands_free(strands);
    strands->key = 1U + raw;
    add_threads(strands, engine->profile);
    place_buckets(engine, strands, functions);
    if (profile_has_base(engine->profile))
        join_sides(strands, engine->profile);
    find_shared_tids(strands);
    index_buckets(strands, engine->profile->buckets.len);
    return true;
}

/* ---- Choosing among them ---- */

void strands_explain_no_ids(const struct profile *profile, struct error *err)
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

static enum match strand_matches(const struct strand *strand, struct pattern *pattern,
                                 struct error *err)
{
    enum match match = pattern_match(pattern, strand->name, err);

    return match == MATCH_NO && *strand->process ? pattern_match(pattern, strand->process, err)
                                                 : match;
}

static bool select_one(const struct engine *engine, const char *wanted, uint8_t *kept,
                       struct error *err)
{
    const struct strands *strands = &engine->strands;
    int64_t pid, tid = NO_NUMBER;
    bool by_id = parse_ids(wanted, &pid, &tid), found = false, any_id = false, any = false;
    struct pattern *pattern = pattern_compile(wanted, err);
    enum match match = pattern ? MATCH_NO : MATCH_FAILED;

    bool by_base_id = by_id; /* unless a listed id is meant */
    for (size_t i = 0; i < strands->list.len; i++)
        by_base_id &= !has_ids(strands->list.at[i].pid, strands->list.at[i].tid, pid, tid);
    for (size_t i = 0; match != MATCH_FAILED && i < strands->list.len; i++) {
        const struct strand *strand = &strands->list.at[i];

        if (!strand->has_samples)
            continue;
        if (by_base_id)
            match = has_ids(strand->base_pid, strand->base_tid, pid, tid) ? MATCH_YES : MATCH_NO;
        else if (by_id)
            match = has_ids(strand->pid, strand->tid, pid, tid) ? MATCH_YES : MATCH_NO;
        else
            match = strand_matches(strand, pattern, err);
        kept[i] |= match == MATCH_YES;
        found |= match == MATCH_YES;
        any_id |= strand->tid != NO_NUMBER;
        any = true;
    }
    pattern_free(pattern);
    if (found || match == MATCH_FAILED)
        return match != MATCH_FAILED;
    if (by_id ? any_id : any)
        return fail(err, "no thread with samples %s '%s'; the Threads view lists them",
                    by_id ? "has the id" : "matches", wanted);
    strands_explain_no_ids(engine->profile, err);
    return false;
}

uint8_t *strands_select(const struct engine *engine, struct words wanted, struct error *err)
{
    uint8_t *kept = NEW_ARRAY(uint8_t, engine->strands.list.len);

    for (size_t i = 0; i < wanted.len; i++) {
        if (!select_one(engine, wanted.at[i], kept, err)) {
            free(kept);
            return NULL;
        }
    }
    return kept;
}

void strand_selector(struct buf *out, const struct strand *strand)
{
    if (strand->tid == NO_NUMBER)
        pattern_quote(out, strand->name);
    else if (strand->shares_tid && strand->pid != NO_NUMBER)
        buf_printf(out, "%" PRId64 "/%" PRId64, strand->pid, strand->tid);
    else
        buf_printf(out, "%" PRId64, strand->tid);
}

struct words strands_words(const struct strands *strands, const uint8_t *chosen,
                           struct arena *arena)
{
    const char **words = arena_alloc(arena, strands->list.len * sizeof *words);
    struct buf selector = {0};
    size_t count = 0;

    for (size_t i = 0; i < strands->list.len; i++) {
        if (!chosen[i] || !strands->list.at[i].has_samples)
            continue;
        buf_clear(&selector);
        strand_selector(&selector, &strands->list.at[i]);
        words[count++] = arena_copy(arena, buf_span(&selector));
    }
    buf_free(&selector);
    return (struct words){words, count};
}

void strand_label(struct buf *out, const struct strand *strand)
{
    if (strand->tid != NO_NUMBER) {
        strand_selector(out, strand);
        buf_puts(out, *strand->name ? " " : "");
    }
    buf_puts(out, strand->name);
}
