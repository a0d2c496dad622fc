#include "analysis/outline.h"

#include "analysis/describe.h"
#include "base/sort.h"

/* Cursors on their way into a branch's children: the key's top half is the child's item. */
typedef VEC(struct keyed) move_vec;

static void add_move(move_vec *moves, uint32_t item, struct cursor cursor)
{
    vec_push(moves, (struct keyed){idmap_pair(item, cursor.anchor), cursor.at});
}

/* ---- Weights ---- */

static int64_t sum_leaves(const struct branch *branch, const int64_t *leaf)
{
    int64_t sum = 0;

    for (uint32_t i = 0; i < branch->cursor_count; i++)
        sum += leaf[branch->cursors[i].anchor];
    return sum;
}

static int64_t sum_chains(const struct outline *o, const struct branch *branch,
                          const int64_t *total)
{
    int64_t sum = 0;

    for (uint32_t i = 0, covered = 0; i < branch->cursor_count; i++) {
        uint32_t anchor = branch->cursors[i].anchor;

        if (anchor >= covered) {
            sum += total[anchor];
            covered = o->answer->tree->end[anchor];
        }
    }
    return sum;
}

static int64_t sum_total(const struct outline *o, const struct branch *branch, const int64_t *leaf,
                         const int64_t *total)
{
    return o->counts_leaves ? sum_leaves(branch, leaf) : sum_chains(o, branch, total);
}

/* Indexed as `leaf` is. NULL for one that the answer lacks. */
static const struct selection_side *side_at(const struct answer *answer, int index)
{
    if (index < SIDE_COUNT)
        return index < answer->selection->side_count ? &answer->selection->sides[index] : NULL;
    return &answer->extras->measures[index - SIDE_COUNT];
}

static int64_t *new_sums(struct outline *o)
{
    size_t size = (size_t)answer_measures(o->answer) * sizeof(int64_t);

    return size ? memset(arena_alloc(&o->sums, size), 0, size) : NULL;
}

static void weigh(struct outline *o, struct branch *branch)
{
    const struct selection *selection = o->answer->selection;
    int64_t *sums = new_sums(o);

    for (int m = 0; m < answer_measures(o->answer); m++)
        sums[m] =
            sum_total(o, branch, o->leaf[SIDE_COUNT + m], o->answer->extras->measures[m].total);
    branch->entry.sums = sums;
    for (int s = 0; s < selection->side_count; s++) {
        branch->entry.total[s] = sum_total(o, branch, o->leaf[s], selection->sides[s].total);
        if (o->kind != OUTLINE_INVERTED || branch->depth == 0)
            branch->entry.self[s] = sum_leaves(branch, o->leaf[s]);
    }
    for (uint32_t i = 0; selection->has_edges && i < branch->cursor_count; i++)
        branch->entry.is_bound |= answer_is_bound(o->answer, branch->cursors[i].anchor);
    branch->entry.blocked = o->blocked ? sum_total(o, branch, o->blocked, o->blocked) : 0;
    entry_scale_base(&branch->entry, o->answer, FOR_CHAIN);
}

/* Adds the samples that weigh() counts. False if they are not those of whole nodes. */
static bool add_samples(const struct outline *o, const struct branch *branch)
{
    const struct calltree *tree = o->answer->tree;
    bool is_own = branch->entry.id == ITEM_SELF || branch->entry.id == ITEM_RECORDED_SELF;

    if ((o->counts_leaves && o->subject) || (!branch->cursor_count && !is_own))
        return false;
    for (uint32_t node = 1;
         is_own && (node = calltree_find(tree, o->subject_items, node)) < tree->count; node++)
        noise_add(o->noise, node, node + 1, FOR_CHAIN);
    for (uint32_t i = 0, covered = 0; i < branch->cursor_count; i++) {
        uint32_t anchor = branch->cursors[i].anchor;

        if (anchor >= covered) {
            covered = o->counts_leaves || o->judges_self ? anchor + 1 : tree->end[anchor];
            noise_add(o->noise, anchor, covered, FOR_CHAIN);
        }
    }
    return true;
}

struct verdict outline_judge(const struct outline *o, uint32_t id)
{
    struct branch *branch = outline_branch(o, id);

    if (!branch->verdict) {
        branch->verdict = NEW(struct verdict);
        if (add_samples(o, branch))
            *branch->verdict = noise_take(o->noise, FOR_CHAIN);
    }
    return *branch->verdict;
}

/* ---- Growing ---- */

static bool can_move(const struct outline *o, const struct branch *branch)
{
    for (uint32_t i = 0; i < branch->cursor_count; i++) {
        uint32_t at = branch->cursors[i].at;

        if (outline_goes_up(o) ? o->answer->tree->parent[at] != ROOT_NODE
                               : o->answer->live[at] & NODE_HAS_LIVE_CHILD)
            return true;
    }
    return false;
}

static void add_child(struct outline *o, uint32_t parent, const struct keyed *moves, size_t count,
                      bool is_only)
{
    uint32_t item = (uint32_t)(moves->key >> 32);
    const struct branch *above = outline_branch(o, parent);
    bool goes_straight = is_only && outline_branch(o, above->parent)->child_count == 1;
    struct branch child = {
        .entry.id = item,
        .key = hash_mix(above->key, answer_item(o->answer, item)->key),
        .parent = parent,
        .first_child = NO_ID,
        .depth = above->depth + 1,
        .indent = parent == ROOT_BRANCH ? 0 : above->indent + !goes_straight,
        .cursor_count = (uint32_t)count,
        .cursors = mem_resize(NULL, count, sizeof(struct cursor)),
    };

    for (size_t i = 0; i < count; i++)
        child.cursors[i] = (struct cursor){(uint32_t)moves[i].key, moves[i].id};
    child.has_children = can_move(o, &child);
    weigh(o, &child);
    vec_push(&o->branches, child);
}

/* Takes the moves, and frees them. */
static void add_children(struct outline *o, uint32_t parent, move_vec *moves)
{
    uint32_t first = (uint32_t)o->branches.len;

    /* Moves upwards keep their anchors, and so are in that order already. */
    sort_keyed_by(moves->at, moves->len, outline_goes_up(o) ? idmap_pair(NO_ID, 0) : UINT64_MAX);
    for (size_t start = 0, end = 0; start < moves->len; start = end) {
        while (end < moves->len && moves->at[end].key >> 32 == moves->at[start].key >> 32)
            end++;
        add_child(o, parent, moves->at + start, end - start, end - start == moves->len);
    }
    o->moves += moves->len;
    vec_free(moves);

    struct branch *branch = outline_branch(o, parent);
    free(branch->cursors);
    branch->cursors = NULL;
    branch->cursor_count = 0;
    branch->first_child = first;
    branch->child_count = (uint32_t)o->branches.len - first;
    entries_sort(o->answer, o->answer->tree->names, o->branches.at + first, branch->child_count,
                 sizeof *branch, o->order);
}

/* `except` marks items to leave out, and may be NULL. */
static void move_down(const struct outline *o, uint32_t node, const uint8_t *except,
                      move_vec *moves)
{
    const struct calltree *tree = o->answer->tree;

    for (uint32_t child = node + 1; child < tree->end[node]; child = tree->end[child])
        if (o->answer->live[child] && !(except && except[tree->item[child]]))
            add_move(moves, tree->item[child], (struct cursor){child, child});
}

static void move_up(const struct outline *o, struct cursor cursor, move_vec *moves)
{
    const struct calltree *tree = o->answer->tree;

    cursor.at = tree->parent[cursor.at];
    if (cursor.at != ROOT_NODE)
        add_move(moves, tree->item[cursor.at], cursor);
}

void outline_expand(struct outline *o, uint32_t id)
{
    const struct branch *branch = outline_branch(o, id);
    move_vec moves = {0};

    if (branch->first_child != NO_ID)
        return;
    if (o->noise) /* while it has its cursors */
        outline_judge(o, id);
    vec_reserve(&moves, branch->cursor_count);
    for (uint32_t i = 0; i < branch->cursor_count; i++) {
        if (outline_goes_up(o))
            move_up(o, branch->cursors[i], &moves);
        else
            move_down(o, branch->cursors[i].at, NULL, &moves);
    }
    add_children(o, id, &moves);
}

/* ---- The first level ---- */

static void weigh_group_leaves(struct outline *o, const struct subject *subject)
{
    const struct answer *answer = o->answer;

    for (int s = 0; s < SIDE_COUNT + answer_measures(answer); s++) {
        const struct selection_side *side = side_at(answer, s);

        if (!side)
            continue;
        o->leaf[s] = o->own_leaf[s] = NEW_ARRAY(int64_t, answer->tree->count);
        for (size_t i = 0; i < answer->profile->buckets.len; i++) {
            int64_t weight = selection_weight(side, i, FOR_CHAIN);

            if (weight && subject_has_leaf(answer, subject, i))
                o->own_leaf[s][answer->tree->node_of[i]] += weight;
        }
    }
}

static bool ends_chains(const struct outline *o, uint32_t node)
{
    for (int s = 0; s < SIDE_COUNT + answer_measures(o->answer); s++)
        if (o->leaf[s] && o->leaf[s][node])
            return true;
    return false;
}

bool outline_asks_program(const struct answer *answer, const struct subject *subject)
{
    return !answer->selection->has_edges &&
           (answer->query.callers == CALLERS_PROGRAM ||
            (answer->query.callers != CALLERS_DIRECT && subject->is_group));
}

/* Which items answer "who asked for it?": those of the main program, if any are outside it. */
static uint8_t *find_askers(const struct answer *answer, const struct subject *subject,
                            uint32_t *nobody)
{
    const struct frame_names *names = answer->tree->names;
    uint8_t *askers = NEW_ARRAY(uint8_t, names->items.len);
    bool any = false;

    *nobody = ITEM_NO_MAIN_FRAME;
    for (size_t i = 0; outline_asks_program(answer, subject) && i < names->items.len; i++) {
        bool is_main = answer->profile->modules.at[names->items.at[i].module].is_main;

        askers[i] = is_main && !subject->items[i];
        any |= askers[i];
        if (is_main && subject->items[i])
            *nobody = ITEM_NO_CALLER;
    }
    for (size_t i = 0; !any && i < names->items.len; i++)
        askers[i] = !subject->items[i];
    *nobody = any ? *nobody : ITEM_NO_CALLER;
    return askers;
}

static void start_from_askers(struct outline *o, const struct subject *subject, move_vec *moves)
{
    const struct calltree *tree = o->answer->tree;
    uint32_t nobody;
    uint8_t *askers = find_askers(o->answer, subject, &nobody);
    uint32_t *asker_of = NEW_ARRAY(uint32_t, tree->count);   /* at or above each node */
    uint32_t *entered_at = NEW_ARRAY(uint32_t, tree->count); /* the top of a run in the subject */

    if (subject->is_group)
        weigh_group_leaves(o, subject);
    for (uint32_t node = 1; node < tree->count; node++) {
        uint32_t parent = tree->parent[node], asker = asker_of[parent];

        asker_of[node] = askers[tree->item[node]] ? node : asker;
        if (!o->answer->live[node] ||
            !(subject->items[tree->item[node]] || (subject->is_of_samples && ends_chains(o, node))))
            continue;
        uint32_t top = entered_at[node] = entered_at[parent] ? entered_at[parent] : node;
        if (asker != ROOT_NODE)
            add_move(moves, tree->item[asker], (struct cursor){node, asker});
        else if (o->answer->selection->has_edges)
            continue;
        else if (o->extras & OUTLINE_WHOLE && tree->parent[top] == ROOT_NODE)
            add_move(moves, calltree_start(tree, top), (struct cursor){node, top});
        else /* opening this row leads to whatever did call it */
            add_move(moves, nobody, (struct cursor){node, top});
    }
    free(entered_at);
    free(asker_of);
    free(askers);
}

static void start_from_leaves(const struct outline *o, move_vec *moves)
{
    const struct calltree *tree = o->answer->tree;

    for (uint32_t node = 1; node < tree->count; node++)
        if (o->answer->live[node] & NODE_ENDS_CHAINS)
            add_move(moves, tree->item[node], (struct cursor){node, node});
}

/* Also adds up the chains that end in the subject. */
static void start_from_subject(struct outline *o, const struct subject *subject, move_vec *moves,
                               struct entry *own)
{
    const struct calltree *tree = o->answer->tree;
    const struct selection *selection = o->answer->selection;
    int64_t *sums = new_sums(o);

    own->sums = sums;
    for (uint32_t node = 1; (node = calltree_find(tree, subject->items, node)) < tree->count;
         node++) {
        if (!o->answer->live[node])
            continue;
        for (int s = 0; s < selection->side_count; s++)
            own->total[s] += selection->sides[s].leaf[node];
        for (int m = 0; m < answer_measures(o->answer); m++)
            sums[m] += o->answer->extras->measures[m].leaf[node];
        if (o->kind == OUTLINE_CALLEES)
            move_down(o, node, subject->is_group ? subject->items : NULL, moves);
        else if (tree->parent[node] != ROOT_NODE)
            move_up(o, (struct cursor){node, node}, moves);
        else if (o->extras & OUTLINE_WHOLE && !selection->has_edges)
            add_move(moves, calltree_start(tree, node), (struct cursor){node, node});
    }
    entry_scale_base(own, o->answer, FOR_CHAIN);
}

/* By node: the blocked weight of the chains that end there, and that pass through. */
static void *blocked_leaves(const struct answer *answer)
{
    return selection_blocked_leaves(answer->selection, answer->profile->buckets.len);
}

static void *blocked_totals(const struct answer *answer)
{
    int64_t *leaves = blocked_leaves(answer), *totals = calltree_totals(answer->tree, leaves);

    free(leaves);
    return totals;
}

/* After the first level, unless it is empty. */
static void add_placeholder(struct outline *o, struct entry entry)
{
    if (!entry_is_listed(&entry, o->answer))
        return;
    uint64_t key = hash_mix(outline_branch(o, ROOT_BRANCH)->key, entry.id);
    vec_push(&o->branches, (struct branch){.entry = entry, .key = key, .first_child = NO_ID});
    outline_branch(o, ROOT_BRANCH)->child_count++;
}

static void complete_tree(struct outline *o)
{
    const struct answer *answer = o->answer;
    struct entry missing = {.id = ITEM_NOT_RECORDED};

    for (int s = 0; s < answer->selection->side_count && !answer->query.vanished; s++)
        missing.total[s] = missing.self[s] =
            o->whole[s] -
            answer->selection->sides[answer->query.normalize ? SIDE_CURRENT : s].chain_whole;
    add_placeholder(o, missing);
}

/* Edges need not add up to a total: calls from outside have none, and writers round. */
static void explain_rest(const struct outline *o, struct entry *rest)
{
    enum { ROUNDING = 1000 };
    bool is_told = true;

    for (uint32_t i = ROOT_BRANCH + 1; i < o->branches.len; i++)
        is_told &= !outline_branch(o, i)->entry.is_bound;
    for (int s = 0; s < SIDE_COUNT; s++)
        rest->total[s] *= is_told && llabs(rest->total[s]) > llabs(o->whole[s]) / ROUNDING;
    if (rest->total[SIDE_CURRENT] > 0 || rest->total[SIDE_BASE] > 0)
        rest->id = ITEM_NO_EDGE;
}

/* `own` is the weight of the chains that end in the subject. */
static void complete_neighbours(struct outline *o, const struct entry *subject, struct entry own)
{
    struct entry twice = {.id = ITEM_COUNTED_TWICE}, missing = {.id = ITEM_NOT_RECORDED};
    int64_t count = (int64_t)o->branches.len;

    if (o->kind == OUTLINE_CALLEES) {
        own.id =
            own.total[SIDE_CURRENT] == subject->self[SIDE_CURRENT] ? ITEM_SELF : ITEM_RECORDED_SELF;
        own.self[SIDE_CURRENT] = own.total[SIDE_CURRENT];
        add_placeholder(o, own);
    }
    for (int s = 0; s < SIDE_COUNT; s++) {
        int128 rest = subject->total[s]; /* rows overlap, so their sum can be past 64 bits */

        for (uint32_t i = ROOT_BRANCH + 1; i < o->branches.len; i++)
            rest -= outline_branch(o, i)->entry.total[s];
        twice.total[s] = (int64_t)MAX(MIN(rest, INT64_MAX), -INT64_MAX);
    }
    if (o->answer->query.normalize && llabs(twice.total[SIDE_BASE]) <= count)
        twice.total[SIDE_BASE] = 0; /* each row was rounded */
    missing.total[SIDE_CURRENT] = o->whole[SIDE_CURRENT] - subject->total[SIDE_CURRENT];
    missing.self[SIDE_CURRENT] = o->kind == OUTLINE_CALLERS ? missing.total[SIDE_CURRENT] : 0;
    add_placeholder(o, missing);
    if (o->answer->selection->has_edges)
        explain_rest(o, &twice);
    add_placeholder(o, twice);
}

void outline_init(struct outline *o, const struct answer *answer, enum outline_kind kind,
                  const struct subject *subject, unsigned extras)
{
    bool is_of_samples = subject && subject->is_of_samples;
    struct entry own = {0};
    move_vec moves = {0};

    *o = (struct outline){.answer = answer,
                          .kind = kind,
                          .subject = subject ? subject->name : NULL,
                          .subject_items = subject ? subject->items : NULL,
                          .order = entry_order(answer, SORT_TOTAL),
                          .extras = extras,
                          .counts_leaves = kind == OUTLINE_INVERTED ||
                                           (is_of_samples && extras & OUTLINE_WHOLE)};
    for (int s = 0; s < answer->selection->side_count; s++) {
        o->leaf[s] = answer->selection->sides[s].leaf;
        o->whole[s] = subject ? subject->entry.total[s] : describe_whole(answer, s);
    }
    for (int m = 0; m < answer_measures(answer); m++)
        o->leaf[SIDE_COUNT + m] = answer->extras->measures[m].leaf;
    if (subject)
        o->whole[SIDE_CURRENT] = entry_least_total(&subject->entry, answer);
    vec_push(&o->branches, (struct branch){.entry.id = NO_ID, .key = kind, .depth = -1});
    if (kind == OUTLINE_TOP_DOWN)
        move_down(o, ROOT_NODE, NULL, &moves);
    else if (!subject)
        start_from_leaves(o, &moves);
    else if (kind == OUTLINE_CALLERS &&
             (subject->is_group || outline_asks_program(answer, subject)))
        start_from_askers(o, subject, &moves);
    else if (o->counts_leaves)
        own = subject->entry;
    else
        start_from_subject(o, subject, &moves, &own);
    if (extras & OUTLINE_BLOCKED && answer_counts_waits(answer) && answer->selection->has_chains)
        o->blocked =
            answer_derive(answer, o->counts_leaves ? blocked_leaves : blocked_totals, NULL);
    add_children(o, ROOT_BRANCH, &moves);
    if (extras & OUTLINE_WHOLE && subject)
        complete_neighbours(o, &subject->entry, own);
    else if (extras & OUTLINE_WHOLE)
        complete_tree(o);
}

static void drop_branches(struct outline *o, size_t first)
{
    for (; o->branches.len > first; o->branches.len--) {
        free(vec_last(&o->branches).cursors);
        free(vec_last(&o->branches).verdict);
    }
}

void outline_free(struct outline *o)
{
    drop_branches(o, 0);
    vec_free(&o->branches);
    for (size_t i = 0; i < ARRAY_LEN(o->own_leaf); i++)
        free(o->own_leaf[i]);
    arena_free(&o->sums);
    *o = (struct outline){0};
}

void outline_walk(struct outline *o, bool forget, branch_visitor *visit, void *context)
{
    uint32_t parent = ROOT_BRANCH, next = outline_branch(o, parent)->first_child;
    size_t kept = forget ? o->branches.len : SIZE_MAX;

    for (;;) {
        struct branch *above = outline_branch(o, parent);
        bool descend = false;

        if (next == above->first_child + above->child_count) {
            if (parent == ROOT_BRANCH)
                return;
            if (above->first_child >= kept)
                drop_branches(o, above->first_child);
            next = parent + 1;
            parent = above->parent;
        } else if (!visit(context, o, next, &descend)) {
            return;
        } else if (descend && outline_branch(o, next)->has_children) {
            outline_expand(o, next);
            parent = next;
            next = outline_branch(o, parent)->first_child;
        } else {
            next++;
        }
    }
}
