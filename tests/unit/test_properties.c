/* Every query, under random stacks of filters, against the reference. One answer serves a whole run
 * of edits, so that a stale stage would show. */
#include "reference.h"

#include "analysis/flat.h"
#include "analysis/groups.h"
#include "analysis/neighbours.h"
#include "analysis/outline.h"
#include "analysis/threads.h"
#include "analysis/timeline.h"
#include "base/pool.h"
#include "query/options.h"

enum { CAPTURES = 60, EDITS = 40, DEEPEST_CALLS = 3 };

struct trial {
    struct plain_capture capture;
    struct seen seen[SIDE_COUNT][MOST_SAMPLES];
    struct rules rules;
    struct profile *profile;
    struct engine *engine;
    const struct answer *answer; /* to `query`, held while other questions are asked */
    struct query query;
    uint64_t seed;
};

#define EACH_SEEN(t, side, s)                                                                      \
    for (const struct seen *s = (t)->seen[side]; s < (t)->seen[side] + (t)->capture.count; s++)

static void check_equal(const struct trial *t, const char *what, const char *name, int64_t got,
                        int64_t want)
{
    struct buf options = {0};

    if (got == want)
        return;
    query_print(&options, &t->query);
    print_error("%s of %s with%s\n", what, name, buf_text(&options));
    buf_free(&options);
    assert_int_equal(got, want);
}

static bool is_item(const struct trial *t, const struct shown_name *label, uint32_t item)
{
    return strcmp(label->name, answer_item(t->answer, item)->name) == 0 &&
           strcmp(label->module, answer_item_module(t->answer, item)) == 0;
}

/* Whether the chain has these items from `start` on, going towards the leaf or the root. */
static bool has_path_at(const struct trial *t, const struct seen *s, int start, int step,
                        const id_vec *path)
{
    for (size_t i = 0; i < path->len; i++, start += step)
        if (start < 0 || start >= s->depth || !is_item(t, &s->chain[start], path->at[i]))
            return false;
    return true;
}

static bool has_path(const struct trial *t, const struct seen *s, int step, const id_vec *path)
{
    for (int start = 0; start < s->depth; start++)
        if (has_path_at(t, s, start, step, path))
            return true;
    return false;
}

static void check_flat(struct trial *t, int side)
{
    entry_vec rows = {0};
    int64_t listed = 0, sum = 0;

    flat_rows(t->answer, SORT_SELF, &rows);
    for (size_t i = 0; i < rows.len; i++) {
        const char *name = answer_item(t->answer, rows.at[i].id)->name;
        int64_t self = 0, total = 0;

        EACH_SEEN (t, side, s) {
            self += is_item(t, &s->chain[s->depth - 1], rows.at[i].id) ? s->self : 0;
            total += has_path(t, s, 1, &(id_vec){&rows.at[i].id, 1, 1}) ? s->in_chain : 0;
        }
        check_equal(t, "self", name, rows.at[i].self[side], self);
        check_equal(t, "total", name, rows.at[i].total[side], total);
        listed += self;
        assert_true(i == 0 || rows.at[i - 1].self[0] > rows.at[i].self[0] ||
                    (rows.at[i - 1].self[0] == rows.at[i].self[0] &&
                     strcmp(answer_item(t->answer, rows.at[i - 1].id)->name, name) <= 0));
    }
    EACH_SEEN (t, side, s)
        sum += s->self;
    check_equal(t, "sum", "the rows", listed, sum);
    check_equal(t, "sum", "the selection", t->answer->selection->sides[side].self_sum, sum);
    vec_free(&rows);
}

static void check_categories(struct trial *t, int side)
{
    struct groups groups = {0};
    struct error err;
    int64_t listed = 0;

    assert_true(groups_build(t->answer, true, &groups, &err));
    for (size_t i = 0; i < groups.rows.len; i++) {
        const struct group *group = &groups.rows.at[i];
        const char *category = group_name(
            t->answer, &groups, group->is_member ? &groups.rows.at[group->parent] : group);
        int64_t self = 0, of_callers = 0;
        bool has_callers = false;

        for (size_t k = i + 1; k < group->end; k++) {
            has_callers |= groups.rows.at[k].is_caller;
            of_callers += groups.rows.at[k].is_caller ? groups.rows.at[k].entry.self[side] : 0;
        }
        if (has_callers)
            check_equal(t, "callers", category, of_callers, group->entry.self[side]);
        if (group->is_caller)
            continue;
        EACH_SEEN (t, side, s)
            if (strcmp(s->category, category) == 0 &&
                (!group->is_member || is_item(t, &s->chain[s->depth - 1], group->entry.id)))
                self += s->self;
        check_equal(t, "category", category, group->entry.self[side], self);
        listed += self;
    }
    check_equal(t, "sum", "categories and members", listed,
                2 * t->answer->selection->sides[side].self_sum);
    groups_free(&groups);
}

static void check_threads(struct trial *t, int side)
{
    thread_rows rows = {0};
    struct error err;

    assert_true(threads_build(t->answer, &rows, &err));
    EACH_SEEN (t, side, wanted) {
        int64_t got = 0, want = 0;

        for (size_t i = 0; i < rows.len; i++) {
            const struct thread_group *group = rows.at[i].group;

            if (group->is_by_entry ? strcmp(group->name, wanted->thread) == 0
                                   : group->tid == wanted->thread[0] - '0')
                got += rows.at[i].entry.self[side];
        }
        EACH_SEEN (t, side, s)
            if (strcmp(s->thread, wanted->thread) == 0)
                want += char_is_digit(s->thread[0]) ? s->self : s->in_chain;
        check_equal(t, "thread", wanted->thread, got, want);
    }
    thread_rows_free(&rows);
}

/* ---- Outlines ---- */

struct outline_check {
    struct trial *trial;
    int side;
    id_vec path; /* starts with the subject, if there is one */
    size_t subject_len;
    int64_t listed; /* the totals of all rows */
};

static bool check_branch(void *context, const struct outline *outline, uint32_t id, bool *descend)
{
    struct outline_check *c = context;
    const struct branch *branch = outline_branch(outline, id);
    int step = outline_goes_up(outline) ? -1 : 1;
    int64_t total = 0, self = 0;

    c->path.len = c->subject_len + (size_t)branch->depth;
    vec_push(&c->path, branch->entry.id);
    EACH_SEEN (c->trial, c->side, s) {
        bool on_path = c->subject_len
                           ? has_path(c->trial, s, step, &c->path)
                           : has_path_at(c->trial, s, step > 0 ? 0 : s->depth - 1, step, &c->path);

        total += on_path ? s->in_chain : 0;
        self += on_path && s->depth == (int)c->path.len ? s->in_chain : 0;
    }

    const char *name = answer_item(c->trial->answer, branch->entry.id)->name;
    check_equal(c->trial, "branch", name, branch->entry.total[c->side], total);
    if (outline->kind == OUTLINE_TOP_DOWN)
        check_equal(c->trial, "branch's self", name, branch->entry.self[c->side], self);
    c->listed += total;
    *descend = !c->subject_len || branch->depth + 1 < DEEPEST_CALLS;
    return true;
}

/* Returns the sum of all rows' totals. */
static int64_t check_outline(struct trial *t, int side, enum outline_kind kind,
                             const struct subject *subject)
{
    struct outline_check check = {.trial = t, .side = side, .subject_len = subject != NULL};
    struct outline outline;

    vec_push(&check.path, subject ? subject->entry.id : NO_ID);
    outline_init(&outline, t->answer, kind, subject, 0);
    outline_walk(&outline, side == SIDE_CURRENT, check_branch, &check);
    outline_free(&outline);
    vec_free(&check.path);
    return check.listed;
}

/* No row is missing if every frame of every chain is in one. */
static void check_trees(struct trial *t, int side)
{
    int64_t frames = 0;

    EACH_SEEN (t, side, s)
        frames += s->depth * s->in_chain;
    check_equal(t, "frames", "the tree", check_outline(t, side, OUTLINE_TOP_DOWN, NULL), frames);
    check_equal(t, "frames", "the inverted tree", check_outline(t, side, OUTLINE_INVERTED, NULL),
                frames);
}

/* A chain counts once for each different path, of up to DEEPEST_CALLS steps, from the subject. */
static int64_t count_paths(const struct trial *t, const struct seen *s, uint32_t subject, int step)
{
    int64_t count = 0;

    for (int start = 0; start < s->depth; start++) {
        for (int length = 1; is_item(t, &s->chain[start], subject) && length <= DEEPEST_CALLS;
             length++) {
            bool is_new = start + step * length >= 0 && start + step * length < s->depth;

            for (int other = 0; is_new && other < start; other++) {
                int k = 0;

                while (
                    k <= length && other + step * k >= 0 &&
                    strcmp(s->chain[other + step * k].name, s->chain[start + step * k].name) == 0 &&
                    strcmp(s->chain[other + step * k].module, s->chain[start + step * k].module) ==
                        0)
                    k++;
                is_new = k <= length;
            }
            count += is_new;
        }
    }
    return count;
}

/* As a screen shows them, with rows for what is missing. */
static void check_rows_add_up(struct trial *t, int side, enum outline_kind kind,
                              const struct subject *subject)
{
    struct outline outline;
    int64_t sum = 0;

    outline_init(&outline, t->answer, kind, subject, OUTLINE_WHOLE);
    for (uint32_t i = ROOT_BRANCH + 1; i < outline.branches.len; i++)
        sum += outline_branch(&outline, i)->entry.total[side];
    if (!t->query.vanished)
        check_equal(t, "rows", subject ? subject->name : "the tree", sum, outline.whole[side]);
    if (subject) {
        struct leaders brief = kind == OUTLINE_CALLERS ? neighbours_above(t->answer, subject)
                                                       : neighbours_below(t->answer, subject);

        for (size_t i = 0; i < brief.len; i++) {
            uint32_t branch = outline_child(&outline, ROOT_BRANCH, brief.id[i]);

            assert_int_not_equal(branch, NO_ID);
            check_equal(t, "neighbour", subject->name, brief.weight[i],
                        outline_branch(&outline, branch)->entry.total[SIDE_CURRENT]);
        }
    }
    outline_free(&outline);
}

static void check_calls(struct trial *t, int side)
{
    uint32_t item = random_below(&t->seed, (uint32_t)t->answer->tree->names->items.len);
    struct subject subject = {0};
    struct error err;

    assert_true(subject_of(t->answer, BY_FUNCTION, item, &subject, &err));
    for (int step = -1; step <= 1; step += 2) {
        int64_t paths = 0;

        EACH_SEEN (t, side, s)
            paths += count_paths(t, s, item, step) * s->in_chain;
        check_equal(t, "paths", subject.name,
                    check_outline(t, side, step < 0 ? OUTLINE_CALLERS : OUTLINE_CALLEES, &subject),
                    paths);
        check_rows_add_up(t, side, step < 0 ? OUTLINE_CALLERS : OUTLINE_CALLEES, &subject);
    }
    check_rows_add_up(t, side, OUTLINE_TOP_DOWN, NULL);
    check_rows_add_up(t, side, OUTLINE_INVERTED, NULL);
    subject_free(&subject);
}

static bool is_asked_by(const struct trial *t, const struct seen *s, int at, uint32_t item)
{
    if (strcmp(s->chain[at].module, "lib") != 0)
        return false;
    while (at >= 0 && strcmp(s->chain[at].module, "app") != 0)
        at--;
    return at < 0 ? item == ITEM_NO_MAIN_FRAME : is_item(t, &s->chain[at], item);
}

static void check_module_callers(struct trial *t, int side)
{
    struct query query = t->query;
    struct subject subject = {0};
    struct outline outline;
    struct error err;
    int64_t listed = 0, in_module = 0;

    query.module = "lib";
    const struct answer *answer = subject_ask(t->engine, &query, &subject, &err);
    assert_non_null(answer);
    outline_init(&outline, answer, OUTLINE_CALLERS, &subject, 0);
    for (uint32_t i = 1; !subject.shown_blocked && i < outline.branches.len; i++) {
        const struct branch *branch = outline_branch(&outline, i);
        int64_t total = 0, through = 0;

        EACH_SEEN (t, side, s) {
            bool passes = false;

            for (int at = 0; at < s->depth; at++)
                passes |= is_asked_by(t, s, at, branch->entry.id);
            total += is_asked_by(t, s, s->depth - 1, branch->entry.id) ? s->in_chain : 0;
            through += passes ? s->in_chain : 0;
        }
        check_equal(t, "module caller", answer_item(t->answer, branch->entry.id)->name,
                    branch->entry.self[side], total);
        check_equal(t, "through", answer_item(t->answer, branch->entry.id)->name,
                    branch->entry.total[side], through);
        listed += total;
    }
    EACH_SEEN (t, side, s)
        in_module += strcmp(s->chain[s->depth - 1].module, "lib") == 0 ? s->in_chain : 0;
    if (!subject.shown_blocked)
        check_equal(t, "sum", "module callers", listed, in_module);
    outline_free(&outline);
    subject_free(&subject);
    counted_drop(answer);
}

/* ---- Time and comparison ---- */

static const struct answer *ask(struct trial *t, const struct query *query)
{
    struct error err;
    const struct answer *answer = engine_ask_threads(t->engine, query, &err);

    assert_non_null(answer);
    return answer;
}

/* Each cell holds what its own range selects, and together they hold everything. */
static void check_adjacent_ranges(struct trial *t)
{
    enum { CELLS = 14 };
    struct time_grid grid = {700, 7};
    struct query query = t->query;
    int64_t sum = 0;

    query.range.is_set = query.swap = false;
    const struct answer *whole = ask(t, &query);
    int64_t *cells = grid_weigh(whole, grid, 0, CELLS, NULL);
    for (int i = 0; i < CELLS; i++) {
        query.range =
            (struct time_range){true, grid_cell_start(grid, i), grid_cell_start(grid, i + 1)};
        const struct answer *part = ask(t, &query);
        check_equal(t, "cell", "the heat map", cells[i],
                    part->selection->sides[SIDE_CURRENT].self_sum);
        sum += cells[i];
        counted_drop(part);
    }
    check_equal(t, "sum", "adjacent ranges", sum, whole->selection->sides[SIDE_CURRENT].self_sum);
    free(cells);
    counted_drop(whole);
}

static void check_against_itself(struct trial *t)
{
    struct query query = t->query;
    entry_vec rows = {0};

    query.base_range =
        query.range.is_set ? query.range : (struct time_range){true, INT64_MIN, INT64_MAX};
    query.base_threads.len = query.base_labels.len = 0;
    query.normalize = true;
    const struct answer *same = ask(t, &query);
    query.vanished = true;
    const struct answer *vanished = ask(t, &query);
    flat_rows(same, SORT_CHANGE, &rows);
    for (size_t i = 0; i < rows.len; i++)
        check_equal(t, "change", "a capture against itself",
                    llabs(weight_change(rows.at[i].self)) + llabs(weight_change(rows.at[i].total)),
                    0);
    flat_rows(vanished, SORT_CHANGE, &rows);
    assert_int_equal(rows.len, 0);
    vec_free(&rows);
    counted_drop(same);
    counted_drop(vanished);
}

/* ---- Labels and columns ---- */

static void check_values(struct trial *t, const char *key)
{
    struct query query = t->query;
    thread_rows rows = {0};
    struct error err;

    query.split = (struct words){&key, 1};
    const struct answer *answer = ask(t, &query);
    assert_true(threads_build(answer, &rows, &err));
    for (int side = 0; side < answer->selection->side_count; side++) {
        int64_t sum = 0;

        for (size_t i = 0; i < rows.len; i++) {
            int64_t want = 0;

            EACH_SEEN (t, side, s)
                want += strcmp(s->zone, rows.at[i].group->name) == 0 ? s->self : 0;
            if (strcmp(key, "zone") == 0)
                check_equal(t, "value", rows.at[i].group->name, rows.at[i].entry.self[side], want);
            sum += rows.at[i].entry.self[side];
        }
        check_equal(t, "values", key, sum, t->answer->selection->sides[side].self_sum);
    }
    thread_rows_free(&rows);
    counted_drop(answer);
}

/* Below two labels, the reference's chains are whole. */
static void check_split_trees(struct trial *t)
{
    static const char *const keys[] = {"zone", "capture"};
    struct trial *split = memcpy(NEW(struct trial), t, sizeof *t);
    struct error err;

    split->query.split = (struct words){keys, 2};
    split->answer = engine_ask_split(t->engine, &split->query, &err);
    assert_non_null(split->answer);
    for (int side = 0; side < split->answer->selection->side_count; side++) {
        for (struct seen *s = split->seen[side]; s < split->seen[side] + t->capture.count; s++) {
            memmove(s->chain + 2, s->chain, (size_t)s->depth * sizeof *s->chain);
            s->chain[0] = s->chain[1] = (struct shown_name){"capture=random", ""};
            memcpy(s->chain[0].name, s->zone, sizeof s->zone);
            s->depth += 2;
        }
        check_trees(split, side);
    }
    counted_drop(split->answer);
    free(split);
}

/* By a row's key: its weight in a column of one answer, or in the other's own metric. */
struct figures {
    struct idmap ids;
    i64_vec weights;
    bool of_column;
    size_t count; /* of those that are not 0 */
};

static void add_figure(struct figures *f, uint64_t key, const struct entry *entry,
                       const int64_t *own)
{
    vec_push(&f->weights, f->of_column ? entry->sums[0] : own[SIDE_CURRENT]);
    *idmap_slot(&f->ids, key) = (uint32_t)f->weights.len - 1;
    f->count += vec_last(&f->weights) != 0;
}

static bool add_branch(void *context, const struct outline *outline, uint32_t id, bool *descend)
{
    const struct branch *branch = outline_branch(outline, id);

    add_figure(context, branch->key, &branch->entry, branch->entry.total);
    *descend = true;
    return true;
}

static void list_figures(const struct answer *answer, uint32_t item, struct figures *f)
{
    entry_vec flat = {0};
    thread_rows threads = {0};
    struct subject subject = {0};
    struct error err;

    flat_rows(answer, SORT_SELF, &flat);
    for (size_t i = 0; i < flat.len; i++)
        add_figure(f, flat.at[i].id, &flat.at[i], flat.at[i].self);
    assert_true(threads_build(answer, &threads, &err));
    for (size_t i = 0; i < threads.len; i++)
        add_figure(f, ~(uint64_t)threads.at[i].entry.id, &threads.at[i].entry,
                   threads.at[i].entry.self);
    assert_true(subject_of(answer, answer->query.by, item, &subject, &err));
    for (enum outline_kind kind = OUTLINE_TOP_DOWN; kind <= OUTLINE_CALLEES; kind++) {
        struct outline outline;

        outline_init(&outline, answer, kind, kind >= OUTLINE_CALLERS ? &subject : NULL, 0);
        outline_walk(&outline, true, add_branch, f);
        outline_free(&outline);
    }
    subject_free(&subject);
    thread_rows_free(&threads);
    vec_free(&flat);
}

/* In every list, a column is what its metric gives alone, and has all of that one's rows. */
static void check_columns(struct trial *t)
{
    static const char *const columns[] = {"bytes", "bytes per time"};
    struct query queries[2] = {t->query, t->query};
    struct figures figures[2] = {{.of_column = true}, {.of_column = false}};
    uint32_t item = random_below(&t->seed, (uint32_t)t->answer->tree->names->items.len);

    queries[0].columns = (struct words){columns, 2};
    queries[0].sort = columns[1];
    queries[1].metric = "bytes/all";
    for (int i = 0; i < 2; i++) {
        const struct answer *answer = ask(t, &queries[i]);

        list_figures(answer, item, &figures[i]);
        counted_drop(answer);
    }
    check_equal(t, "rows", "a column", (int64_t)figures[0].count, (int64_t)figures[1].count);
    for (size_t i = 0; i < figures[1].ids.cap; i++) {
        struct idmap_entry alone = figures[1].ids.entries[i];
        uint32_t beside = idmap_get(&figures[0].ids, idmap_pair(alone.high, alone.low));

        if (alone.id != NO_ID)
            check_equal(t, "row", "a column", beside == NO_ID ? 0 : figures[0].weights.at[beside],
                        figures[1].weights.at[alone.id]);
    }
    for (int i = 0; i < 2; i++) {
        idmap_free(&figures[i].ids);
        vec_free(&figures[i].weights);
    }
}

static void check_labels_and_columns(struct trial *t)
{
    struct words keys;
    struct error err;

    assert_true(labels_keys(engine_catalog(t->engine), &keys, &err));
    assert_true(keys.len >= 3);
    for (size_t i = 0; i < keys.len; i++)
        check_values(t, keys.at[i]);
    check_split_trees(t);
    check_columns(t);
}

/* Other questions, answered or refused, leave an answer whole, and its stages are found again. */
static void ask_others(struct trial *t)
{
    struct query other = {.by = BY_MODULE, .raw = !t->query.raw}, refused = {.metric = "none"};
    struct error err;

    counted_drop(ask(t, &other));
    assert_null(engine_ask(t->engine, &refused, &err));

    const struct answer *again = ask(t, &t->query);
    assert_ptr_equal(again->selection, t->answer->selection);
    counted_drop(again);
    counted_drop(ask(t, &other));
}

/* Returns whether the query selected anything. */
static bool check_query(struct trial *t)
{
    t->answer = ask(t, &t->query);
    if (random_below(&t->seed, 4) == 0)
        ask_others(t);

    bool has_weight = t->answer->selection->sides[SIDE_CURRENT].self_sum > 0;
    for (int side = 0; side < t->answer->selection->side_count; side++) {
        for (int i = 0; i < t->capture.count; i++)
            t->seen[side][i] = see(&t->capture, i, &t->query, side);
        check_flat(t, side);
        check_categories(t, side);
        check_threads(t, side);
        check_trees(t, side);
        if (t->query.by == BY_FUNCTION) {
            check_calls(t, side);
            check_module_callers(t, side);
        }
    }
    if (random_below(&t->seed, 2) == 0)
        check_labels_and_columns(t);
    if (random_below(&t->seed, 4) == 0)
        check_adjacent_ranges(t);
    if (random_below(&t->seed, 4) == 0 && !t->capture.has_base)
        check_against_itself(t);
    counted_drop(t->answer);
    return has_weight;
}

static void queries_agree_with_the_reference(void **state)
{
    struct trial *t = NEW(struct trial);
    struct error err;
    int with_weight = 0;

    (void)state;
    pool_set_grain(1);
    assert_true(
        directives_parse("rules", reference_rules, &t->rules.arena, rules_add, &t->rules, &err));
    for (uint64_t capture = 0; capture < CAPTURES; capture++) {
        pool_set_jobs((unsigned)(1 + capture % 5)); /* so that stripes end anywhere */
        t->seed = capture << 32;
        random_capture(&t->seed, &t->capture);
        t->profile = build_profile(&t->capture);
        t->engine = engine_new(t->profile, &t->rules, NULL);
        t->query = (struct query){0};
        for (int edit = 0; edit < EDITS; edit++) {
            with_weight += check_query(t);
            random_edit(&t->seed, &t->query, &t->rules.arena);
        }
        engine_free(t->engine);
        profile_free(t->profile);
    }
    assert_true(with_weight > CAPTURES * EDITS / 2);
    rules_free(&t->rules);
    free(t);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(queries_agree_with_the_reference)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
