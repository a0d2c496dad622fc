#include "analysis/thread_folds.h"

#include "base/pool.h"
#include "base/trie.h"

enum { MANY = 5 };

struct folder {
    const struct answer *answer;
    struct thread_lines *lines;
    struct idmap counts;  /* by key: threads; but for a program, and for ALL, processes */
    struct idmap sums;    /* by key: the line */
    struct idmap renamed; /* the keys of programs that some samples did not run as */
};

#define ALL UINT64_C(0)

static uint64_t name_key(const struct thread_group *group)
{
    return hash_text(OF_ONE_THREAD, group->name);
}

/* "worker-" of "worker-12" */
static struct span stem_of_name(const char *name)
{
    struct span stem = span_of(name);

    while (stem.len && char_is_digit(stem.at[stem.len - 1]))
        stem.len--;
    return stem;
}

static uint64_t key_of(const struct thread_group *group, enum fold_kind kind)
{
    uint64_t process = hash_mix((uint64_t)group->pid, group->is_base);

    switch (kind) {
    case OF_PROGRAM:
        return hash_text(kind, group->process);
    case OF_PROCESS:
        return hash_mix(kind, process);
    case OF_NAME:
        return hash_mix(hash_mix(kind, process), hash_digest(stem_of_name(group->name)).low);
    case OF_CUT_CHAINS:
        return hash_mix(kind, group->is_cut);
    default:
        return hash_text(hash_mix((uint64_t)group->pid, (uint64_t)group->tid), group->name);
    }
}

static uint32_t count_of(const struct folder *f, uint64_t key)
{
    return idmap_get(&f->counts, key) + 1; /* NO_ID stands for none */
}

/* Returns whether it is the first. */
static bool count_one(struct folder *f, uint64_t key)
{
    return ++*idmap_slot(&f->counts, key) == 0;
}

static void count_thread(struct folder *f, const struct thread_group *group)
{
    if (group->is_by_entry) {
        count_one(f, key_of(group, OF_CUT_CHAINS));
        return;
    }
    count_one(f, name_key(group));
    count_one(f, key_of(group, OF_NAME));
    count_one(f, hash_mix(key_of(group, OF_NAME), name_key(group)));
    if (count_one(f, key_of(group, OF_PROCESS))) {
        count_one(f, key_of(group, OF_PROGRAM));
        count_one(f, ALL);
    }
}

static bool is_worthwhile(const struct folder *f, const struct thread_group *group,
                          enum fold_kind kind)
{
    uint32_t count = count_of(f, key_of(group, kind));

    if (group->is_by_entry || kind == OF_CUT_CHAINS)
        return kind == OF_CUT_CHAINS && group->is_cut && count > 1;
    if (kind == OF_PROCESS)
        return group->pid != NO_NUMBER && count > 1 && count_of(f, ALL) > 1;
    return count >= MANY && group->has_samples && *(kind == OF_NAME ? group->name : group->process);
}

/* Rows go by a process's last name, and its label by the name at the time. */
static void find_renamed(struct folder *f)
{
    const struct answer *answer = f->answer;
    struct error ignored;
    const struct label_index *index = labels_index(answer->catalog, LABEL_PROCESS, &ignored);
    uint32_t *latest = mem_ids(answer->threads->list.len);

    for (size_t i = 0; index && i < answer->profile->buckets.len; i++) {
        uint32_t group = answer->threads->of_bucket[i], value = index->of_bucket[i];

        if (group == NO_ID || latest[group] == value)
            continue;
        latest[group] = value;
        if (strcmp(answer->threads->list.at[group].process, index->values.at[value]) != 0) {
            *idmap_slot(&f->renamed, key_of(&answer->threads->list.at[group], OF_PROGRAM)) = true;
            *idmap_slot(&f->renamed, hash_text(OF_PROGRAM, index->values.at[value])) = true;
        }
    }
    free(latest);
}

/* The label that keeps just the samples of a sum, or NULL. The ids of two runs differ. */
static const char *label_of(const struct folder *f, const struct thread_group *member,
                            enum fold_kind kind, bool is_one_name)
{
    struct arena *arena = &f->lines->arena;
    uint64_t key = key_of(member, kind);

    if (kind == OF_PROGRAM && idmap_get(&f->renamed, key) == NO_ID)
        return arena_printf(arena, LABEL_PROCESS "=%s", member->process);
    if (kind == OF_PROCESS && !profile_has_base(f->answer->profile))
        return arena_printf(arena, LABEL_PID "=%lld", (long long)member->pid);
    if (kind == OF_NAME && is_one_name && count_of(f, name_key(member)) == count_of(f, key))
        return arena_printf(arena, LABEL_THREAD "=%s", member->name);
    return NULL;
}

static struct thread_line new_sum(const struct folder *f, const struct thread_group *member,
                                  enum fold_kind kind)
{
    struct arena *arena = &f->lines->arena;
    struct thread_group *group = arena_alloc(arena, sizeof *group);
    size_t size = (size_t)answer_measures(f->answer) * sizeof(int64_t);
    bool is_one_name = count_of(f, hash_mix(key_of(member, kind), name_key(member))) ==
                       count_of(f, key_of(member, kind));
    struct span stem = stem_of_name(member->name);
    const char *label = label_of(f, member, kind, is_one_name);

    *group =
        thread_group_named(kind == OF_CUT_CHAINS ? "(cut chains)"
                           : kind != OF_NAME     ? member->process
                           : is_one_name         ? member->name
                                         : arena_printf(arena, "%.*s*", (int)stem.len, stem.at));
    group->pid = kind == OF_PROCESS ? member->pid : NO_NUMBER;
    group->has_samples = true;
    group->is_by_entry = group->is_cut = kind == OF_CUT_CHAINS;
    group->labels = label ? words_append(arena, group->labels, label) : group->labels;
    return (struct thread_line){
        .row = {.entry = {.id = NO_ID,
                          .sums = size ? memset(arena_alloc(arena, size), 0, size) : NULL},
                .group = group,
                .is_known = true},
        .key = key_of(member, kind),
        .kind = kind,
        .count = count_of(f, key_of(member, kind))};
}

static int64_t add_known(int64_t sum, int64_t part)
{
    return sum == NO_NUMBER || part == NO_NUMBER || __builtin_add_overflow(sum, part, &sum)
               ? NO_NUMBER
               : sum;
}

static void add_to_sum(const struct answer *answer, struct thread_row *sum,
                       const struct thread_row *row)
{
    for (int s = 0; s < SIDE_COUNT; s++)
        sum->entry.self[s] += row->entry.self[s];
    for (int m = 0; row->entry.sums && m < answer_measures(answer); m++)
        sum->entry.sums[m] += row->entry.sums[m];
    sum->kept += row->kept;
    sum->running = add_known(sum->running, row->running);
    sum->in_main = add_known(sum->in_main, row->in_main);
}

/* For now a line's `parent` and `end` are places in the order of their making. */
static void add_line(struct folder *f, struct thread_line line, uint32_t parent)
{
    line.parent = parent;
    line.end = (uint32_t)f->lines->list.len;
    line.depth = parent == NO_ID ? 0 : f->lines->list.at[parent].depth + 1;
    vec_push(&f->lines->list, line);
}

static void add_thread(struct folder *f, const struct thread_row *row, bool folds)
{
    uint32_t parent = NO_ID;

    for (enum fold_kind kind = 0; folds && kind < OF_ONE_THREAD; kind++) {
        if (!is_worthwhile(f, row->group, kind))
            continue;
        uint32_t *sum = idmap_slot(&f->sums, key_of(row->group, kind));
        if (*sum == NO_ID) {
            *sum = (uint32_t)f->lines->list.len;
            add_line(f, new_sum(f, row->group, kind), parent);
        }
        parent = *sum;
        add_to_sum(f->answer, &f->lines->list.at[parent].row, row);
    }
    add_line(f,
             (struct thread_line){.row = *row,
                                  .key = key_of(row->group, OF_ONE_THREAD),
                                  .kind = OF_ONE_THREAD,
                                  .count = 1},
             parent);
}

/* Sorts the lines, and puts each below its parent. */
static void arrange(const struct answer *answer, struct thread_lines *lines)
{
    size_t count = lines->list.len;
    struct thread_line *sorted = lines->list.at, *placed = NEW_ARRAY(struct thread_line, count);
    uint32_t *node_of = NEW_ARRAY(uint32_t, count), *ends = NEW_ARRAY(uint32_t, count + 1);
    struct trie tree;

    threads_sort(answer, sorted, count, sizeof *sorted);
    trie_init(&tree);
    for (int depth = 0; tree.nodes.len <= count; depth++) {
        for (uint32_t i = 0; i < count; i++) {
            if (sorted[i].depth != depth)
                continue;
            node_of[sorted[i].end] = (uint32_t)tree.nodes.len;
            vec_push(&tree.nodes,
                     (struct trie_node){depth ? node_of[sorted[i].parent] : TRIE_ROOT, i});
        }
    }

    uint32_t *place = trie_depth_first(&tree, ends);
    for (size_t node = 1; node <= count; node++) {
        struct thread_line *line = &placed[place[node] - 1];

        *line = sorted[tree.nodes.at[node].key];
        line->parent = place[tree.nodes.at[node].parent] - 1;
        line->end = ends[place[node]] - 1;
    }
    lines->list.at = placed;
    lines->list.cap = count;
    free(sorted);
    free(place);
    free(ends);
    free(node_of);
    trie_free(&tree);
}

static void list_groups(struct thread_lines *lines)
{
    size_t count = lines->list.len;
    uint32_t *groups = arena_alloc(&lines->arena, count * sizeof *groups);
    uint32_t *before = NEW_ARRAY(uint32_t, count + 1); /* groups before each line */

    for (size_t i = 0; i < count; i++) {
        groups[before[i]] = lines->list.at[i].row.entry.id;
        before[i + 1] = before[i] + (lines->list.at[i].kind == OF_ONE_THREAD);
    }
    for (size_t i = 0; i < count; i++)
        lines->list.at[i].groups =
            (struct ids){groups + before[i], before[lines->list.at[i].end] - before[i]};
    free(before);
}

void thread_lines_build(const struct answer *answer, const thread_rows *rows, bool folds,
                        struct thread_lines *lines)
{
    struct folder f = {.answer = answer, .lines = lines};

    thread_lines_free(lines);
    for (size_t i = 0; folds && i < rows->len; i++)
        count_thread(&f, rows->at[i].group);
    if (count_of(&f, ALL) >= MANY)
        find_renamed(&f);
    for (size_t i = 0; i < rows->len; i++)
        add_thread(&f, &rows->at[i], folds);
    arrange(answer, lines);
    list_groups(lines);
    idmap_free(&f.counts);
    idmap_free(&f.sums);
    idmap_free(&f.renamed);
}

struct activity_search {
    const struct answer *answer;
    struct thread_line *lines;
    struct ids wanted;
    atomic_size_t next;
};

static void find_activities(void *context, size_t part)
{
    struct activity_search *search = context;
    const struct thread_groups *groups = search->answer->threads;
    struct activity activity = activity_new(search->answer);

    (void)part;
    for (size_t next; (next = search->next++) < search->wanted.len;) {
        struct thread_line *line = &search->lines[search->wanted.at[next]];

        for (size_t i = 0; line->kind != OF_CUT_CHAINS && i < line->groups.len; i++)
            threads_tally(search->answer, thread_group_buckets(groups, line->groups.at[i]),
                          groups->list.at[line->groups.at[i]].is_by_entry, &activity);

        uint32_t runs_in = tally_winner(&activity.runs), waits_in = tally_winner(&activity.waits);
        line->row.runs_in = line->row.running ? runs_in : NO_ID;
        line->row.waits_in = line->row.running != line->row.kept ? waits_in : NO_ID;
        line->has_activity = true;
    }
    activity_free(&activity);
}

void thread_lines_find_activity(const struct answer *answer, struct thread_lines *lines,
                                struct ids wanted)
{
    size_t jobs = pool_jobs();

    pool_for(
        MIN(jobs, wanted.len), find_activities,
        &(struct activity_search){.answer = answer, .lines = lines->list.at, .wanted = wanted});
}

struct leaders thread_line_values(const struct answer *answer, const struct thread_line *line,
                                  const struct label_index *index)
{
    const struct thread_groups *groups = answer->threads;
    struct tally values = tally_new(index->values.len);

    for (size_t i = 0; i < line->groups.len; i++) {
        struct ids buckets = thread_group_buckets(groups, line->groups.at[i]);

        for (size_t k = 0; k < buckets.len; k++)
            tally_add(
                &values, index->of_bucket[buckets.at[k]],
                selection_weight(&answer->selection->sides[SIDE_CURRENT], buckets.at[k], FOR_SELF));
    }

    struct leaders leaders = tally_take(&values);
    tally_free(&values);
    return leaders;
}

void thread_lines_free(struct thread_lines *lines)
{
    vec_free(&lines->list);
    arena_free(&lines->arena);
}
