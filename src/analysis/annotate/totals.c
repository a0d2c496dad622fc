/*
 * Totals and callees, from the recorded stacks. A stack that ends in one of a row's frames brings
 * all the stacks below it. Taken in order, one that lies below an earlier one of the same row is
 * recursion, and brings nothing new.
 */
#include "analysis/annotate/annotator.h"
#include "base/human.h"
#include "base/sort.h"

enum { COSTLY = 100 }; /* callees are listed from one part in so many of the function's total */

/* Of a row, of one of its callees, or of the function. */
struct sum {
    int64_t total[SIDE_COUNT];
    uint32_t counted_until; /* a stack */
    uint32_t row, frame;    /* of a callee: its caller, and one of its frames */
    uint32_t listed_at;     /* its row once callees are listed too, or NO_ID */
    enum link { LINK_REACHES, LINK_CALLS, LINK_INLINES } link;
};

struct summer {
    struct annotator *a;
    VEC(struct sum) sums;     /* the rows', the function's, then the callees' */
    uint32_t *subtotal_of;    /* for each row: the source line that stands for it, or NO_ID */
    struct idmap callee_sums; /* by row and item */
    VEC(struct keyed) calls;  /* a stack, and the callee's sum that it is in */
};

/* ---- The stacks ---- */

/* No call costs more than its callee, of which a filter may have left less. */
static void add_edges(struct chains *c, const struct answer *answer)
{
    const struct profile *p = answer->profile;
    const struct calltree *tree = answer->tree;
    uint32_t *node_of = NEW_ARRAY(uint32_t, tree->names->items.len);

    for (uint32_t node = 1; node < tree->count; node = tree->end[node])
        node_of[tree->item[node]] = node;
    for (int s = 0; s < answer->selection->side_count; s++) {
        const struct selection_side *side = &answer->selection->sides[s];

        for (size_t i = 0; i < p->buckets.len; i++) {
            uint32_t stack = p->buckets.at[i].stack;
            int64_t weight = selection_weight(side, i, FOR_EDGE);

            if (side->self_sum != side->all)
                weight = MIN(weight, MAX(side->total[node_of[tree->item_of[i]]], 0));
            c->weights[stack][s] += p->stacks.nodes.at[stack].parent == EMPTY_STACK ? 0 : weight;
        }
    }
    free(node_of);
}

static void index_chains(struct chains *c, const struct answer *answer)
{
    const struct profile *p = answer->profile;
    const struct trie_node *stacks = p->stacks.nodes.at;
    const uint8_t *is_trimmed =
        answer->query.raw || p->has_edges ? NULL : answer->catalog->classes.all_startup;
    size_t count = p->stacks.nodes.len;

    *c = (struct chains){.weights = mem_alloc(count, sizeof *c->weights),
                         .end = NEW_ARRAY(uint32_t, count),
                         .first_stack = mem_ids(p->locations.len),
                         .next_stack = NEW_ARRAY(uint32_t, count)};
    for (int s = 0; s < answer->selection->side_count; s++)
        for (size_t i = 0; i < p->buckets.len; i++)
            c->weights[p->buckets.at[i].stack][s] +=
                selection_weight(&answer->selection->sides[s], i, annotate_total_use(answer));
    if (answer->selection->has_edges && answer->selection->has_totals)
        add_edges(c, answer);
    for (uint32_t i = (uint32_t)count - 1; i != EMPTY_STACK; i--) {
        for (int s = 0; s < SIDE_COUNT; s++)
            c->weights[stacks[i].parent][s] += c->weights[i][s];
        c->end[i] = MAX(c->end[i], i + 1);
        c->end[stacks[i].parent] = MAX(c->end[stacks[i].parent], c->end[i]);
        if (p->has_edges ? stacks[i].parent != EMPTY_STACK : is_trimmed && is_trimmed[i])
            continue;
        c->next_stack[i] = c->first_stack[stacks[i].key];
        c->first_stack[stacks[i].key] = i;
    }
}

void chains_free(struct chains *chains)
{
    free(chains->weights);
    free(chains->end);
    free(chains->first_stack);
    free(chains->next_stack);
}

/* A frame that is taken out is in no chain, though it may be left as a leaf. */
static uint32_t first_stack(const struct annotator *a, uint32_t frame)
{
    return a->answer->tree->fate[frame] == FRAME_SHOWN
               ? a->chains.first_stack[a->profile->frames.at[frame].location]
               : NO_ID;
}

void annotate_weigh_hits(struct annotator *a)
{
    if (!a->chains.end)
        index_chains(&a->chains, a->answer);
    for (size_t i = 0; i < a->hits.len; i++) {
        struct hit *hit = &a->hits.at[i];

        for (uint32_t at = first_stack(a, hit->frame); at != NO_ID; at = a->chains.next_stack[at])
            hit->heat += heat_of(a->chains.weights[at]);
    }
}

/* ---- Adding up ---- */

static void count(struct summer *m, uint32_t id, uint32_t stack)
{
    const struct chains *chains = &m->a->chains;
    struct sum *sum = &m->sums.at[id];

    if (stack < sum->counted_until)
        return;
    sum->counted_until = chains->end[stack];
    for (int s = 0; s < SIDE_COUNT; s++)
        sum->total[s] += chains->weights[stack][s];
    if (answer_compares(m->a->answer))
        vec_push(&m->a->out->reaches, (struct reach){id, stack, chains->end[stack]});
}

/* The first frame of a location, from this one on, that is shown or ends the chain. Or NO_ID. */
static uint32_t next_frame(const struct annotator *a, const struct location *location,
                           uint32_t frame)
{
    for (; frame < location->first_frame + location->frame_count; frame++)
        if (a->answer->tree->fate[frame] != FRAME_SKIPPED)
            return frame;
    return NO_ID;
}

/* Of a frame of the function that follows another: else it is only more of the same call. */
static bool is_recursion(const struct annotator *a, uint32_t frame)
{
    const struct frame_names *names = a->answer->tree->names;

    return !names->items.at[a->item].merges &&
           !(names->is_part && names->is_part[a->profile->frames.at[frame].function]);
}

static void add_call(struct summer *m, uint32_t row, uint32_t frame, uint32_t stack, enum link link)
{
    const struct calltree *tree = m->a->answer->tree;
    uint32_t item = tree->names->of_frame[frame];

    if (tree->fate[frame] != FRAME_SHOWN || (item == m->a->item && !is_recursion(m->a, frame)))
        return;
    uint32_t *id = idmap_slot(&m->callee_sums, idmap_pair(row, item));
    if (*id == NO_ID) {
        *id = (uint32_t)m->sums.len;
        vec_push(&m->sums,
                 (struct sum){.row = row, .frame = frame, .listed_at = NO_ID, .link = link});
    }
    if (m->sums.at[*id].link == LINK_REACHES)
        m->sums.at[*id].link = link;
    vec_push(&m->calls, (struct keyed){stack, *id});
}

/* A chain skips a function that has no frame or ends in a jump, and any instruction can trap. */
static enum link link_to(const struct annotator *a, const struct hit *hit, uint32_t frame)
{
    return hit->cannot_call || (routine_is_known(&hit->target) &&
                                !frame_is_in_routine(a->answer, frame, &hit->target))
               ? LINK_REACHES
               : LINK_CALLS;
}

/* Through hidden frames, to the first that is shown. */
static void add_calls_below(struct summer *m, struct frame_row listed, uint32_t stack)
{
    const struct annotator *a = m->a;

    for (uint32_t at = stack + 1; at < a->chains.end[stack];) {
        const struct location *location =
            &a->profile->locations.at[a->profile->stacks.nodes.at[at].key];
        uint32_t frame = next_frame(a, location, location->first_frame);

        if (frame != NO_ID)
            add_call(m, listed.row, frame, at, link_to(a, &a->hits.at[listed.hit], frame));
        at = frame != NO_ID ? a->chains.end[at] : at + 1;
    }
}

/* A line calls what is inlined on it; an instruction, what it really calls. */
static void visit(struct summer *m, struct frame_row listed, uint32_t stack)
{
    const struct annotator *a = m->a;
    const struct location *location =
        &a->profile->locations.at[a->profile->frames.at[listed.frame].location];
    uint32_t inlined = next_frame(a, location, listed.frame + 1);
    bool is_code = a->out->rows.at[listed.row].kind == ROW_CODE;
    uint32_t line = is_code ? m->subtotal_of[listed.row] : listed.row;

    count(m, (uint32_t)a->out->rows.len, stack);
    count(m, listed.row, stack);
    if (line != NO_ID)
        count(m, line, stack);
    if (line != NO_ID && inlined != NO_ID)
        add_call(m, line, inlined, stack, LINK_INLINES);
    if (is_code || inlined == NO_ID)
        add_calls_below(m, listed, stack);
}

static void add_up(struct summer *m)
{
    const struct annotator *a = m->a;
    VEC(struct keyed) visits = {0};

    for (uint32_t i = 0; i < a->out->frame_rows.len; i++)
        for (uint32_t at = first_stack(a, a->out->frame_rows.at[i].frame); at != NO_ID;
             at = a->chains.next_stack[at])
            vec_push(&visits, (struct keyed){at, i});
    sort_keyed(visits.at, visits.len);
    for (size_t i = 0; i < visits.len; i++)
        visit(m, a->out->frame_rows.at[visits.at[i].id], (uint32_t)visits.at[i].key);
    sort_keyed(m->calls.at, m->calls.len);
    for (size_t i = 0; i < m->calls.len; i++)
        count(m, m->calls.at[i].id, (uint32_t)m->calls.at[i].key);
    for (size_t i = 0; i < m->sums.len; i++)
        m->sums.at[i].total[SIDE_BASE] = answer_scale_base(
            a->answer, m->sums.at[i].total[SIDE_BASE], annotate_total_use(a->answer));
    vec_free(&visits);
}

/* Edges count a recursive call again at every depth, but no line has more than its function. */
static void bound_sums(struct summer *m)
{
    const struct answer *answer = m->a->answer;
    struct sum *whole = &m->sums.at[m->a->out->rows.len];
    struct subject function = {0};
    bool is_bound = false;

    subject_of_entry(answer, BY_FUNCTION, (struct entry){.id = m->a->item}, &function);
    subject_weigh_total(answer, &function);
    for (int s = 0; s < SIDE_COUNT; s++) {
        int64_t total = function.entry.total[s];

        is_bound |= whole->total[s] - total > total / COSTLY / 10;
        whole->total[s] = total;
        for (size_t i = 0; i < m->sums.len; i++)
            m->sums.at[i].total[s] = MIN(m->sums.at[i].total[s], total);
    }
    if (is_bound || function.entry.is_bound)
        annotate_note(m->a, "totals are upper bounds: without chains, recursion and filters cannot "
                            "be followed through calls");
    subject_free(&function);
}

static void find_subtotals(struct summer *m)
{
    struct listing_row *rows = m->a->out->rows.at;
    uint32_t line = NO_ID;

    for (uint32_t i = 0; i < m->a->out->rows.len; i++) {
        if (rows[i].kind == ROW_SOURCE || rows[i].kind == ROW_HEADING || rows[i].shows_place)
            line = rows[i].is_subtotal ? i : NO_ID;
        if (rows[i].kind != ROW_CODE || line == NO_ID || rows[i].line != rows[line].line)
            continue;
        m->subtotal_of[i] = line;
        for (int s = 0; s < SIDE_COUNT; s++)
            rows[line].self[s] =
                (int64_t)((uint64_t)rows[line].self[s] + (uint64_t)rows[i].self[s]);
    }
}

/* Self is the better bound where only some chains were kept, or none holds the frame. */
static void set_total(const struct answer *answer, int64_t total[SIDE_COUNT],
                      const int64_t self[SIDE_COUNT], const struct sum *sum)
{
    struct entry entry = {.self = {self[SIDE_CURRENT]}, .total = {sum->total[SIDE_CURRENT]}};

    memcpy(total, sum->counted_until ? sum->total : self, sizeof sum->total);
    if (entry_total_is_cut(&entry, answer))
        total[SIDE_CURRENT] = self[SIDE_CURRENT];
}

/* ---- Listing the callees ---- */

static uint32_t item_of(const struct summer *m, const struct sum *callee)
{
    return m->a->answer->tree->names->of_frame[callee->frame];
}

static void list_callee(struct summer *m, const struct listing_row *caller, struct sum *callee)
{
    static const char *const verbs[] = {
        [LINK_REACHES] = "reaches ", [LINK_CALLS] = "calls ", [LINK_INLINES] = "inlines "};
    struct annotator *a = m->a;
    struct listing_row row = annotate_new_row(a, ROW_CALLEE, verbs[callee->link]);

    row.callee = item_of(m, callee);
    row.name = answer_item(a->answer, row.callee)->name;
    row.file = caller->file;
    row.line = caller->line;
    memcpy(row.total, callee->total, sizeof row.total);
    callee->listed_at = (uint32_t)a->out->rows.len;
    vec_push(&a->out->rows, row);
}

/* `order` is those of the last row, hottest first. */
static void list_callees(struct summer *m, const struct keyed *order, size_t count)
{
    enum { ALWAYS_LISTED = 3 };
    struct annotator *a = m->a;
    const struct listing_row caller = vec_last(&a->out->rows);
    uint64_t least = MAX(heat_of(a->out->total) / COSTLY, 1), rest = 0;
    const struct sum *hottest = &m->sums.at[order->id];

    a->absent = caller.absent;
    vec_last(&a->out->rows).callee = item_of(m, hottest);
    for (size_t i = 0; i < count; i++)
        rest += heat_of(m->sums.at[order[i].id].total);
    if (rest - heat_of(hottest->total) < least &&
        frame_is_in_routine(a->answer, hottest->frame, &caller.target))
        return; /* the instruction says it all */
    for (size_t i = 0; i < count && rest >= least; i++) {
        struct sum *callee = &m->sums.at[order[i].id];

        if (i >= ALWAYS_LISTED && heat_of(callee->total) < least) {
            annotate_row(a, ROW_CALLEE,
                         arena_printf(&a->out->arena, "and %s more, each under 1%%",
                                      human_count((int64_t)(count - i)).text));
            return;
        }
        list_callee(m, &caller, callee);
        rest -= heat_of(callee->total);
    }
}

/* By caller, then hottest first. Returns how many have weight. */
static size_t order_callees(const struct summer *m, struct keyed *order)
{
    size_t count = 0;

    for (uint32_t i = (uint32_t)m->a->out->rows.len + 1; i < m->sums.len; i++)
        if (weighs(m->sums.at[i].total))
            order[count++] = (struct keyed){~heat_of(m->sums.at[i].total), i};
    sort_keyed(order, count);
    for (size_t i = 0; i < count; i++)
        order[i].key = m->sums.at[order[i].id].row;
    sort_keyed(order, count);
    return count;
}

static void relist(struct summer *m)
{
    struct annotation *out = m->a->out;
    struct keyed *order = NEW_ARRAY(struct keyed, m->sums.len);
    size_t count = order_callees(m, order), row_count = out->rows.len;
    struct listing_row *rows = out->rows.at;

    out->rows.at = NULL;
    out->rows.len = out->rows.cap = 0;
    vec_reserve(&out->rows, row_count + MIN(count, COSTLY));
    for (size_t i = 0, next = 0; i < row_count; i++) {
        size_t first = next;

        set_total(m->a->answer, rows[i].total, rows[i].self, &m->sums.at[i]);
        m->sums.at[i].listed_at = (uint32_t)out->rows.len;
        vec_push(&out->rows, rows[i]);
        while (next < count && order[next].key == i)
            next++;
        if (first < next)
            list_callees(m, order + first, next - first);
    }
    free(rows);
    free(order);
}

static void renumber(struct annotation *out, const struct sum *sums)
{
    for (size_t i = 0; i < out->rows.len; i++)
        if (out->rows.at[i].jump != NO_ID)
            out->rows.at[i].jump = sums[out->rows.at[i].jump].listed_at;
    for (size_t i = 0; i < out->frame_rows.len; i++)
        out->frame_rows.at[i].row = sums[out->frame_rows.at[i].row].listed_at;
    for (size_t i = 0; i < out->reaches.len; i++)
        out->reaches.at[i].row = sums[out->reaches.at[i].row].listed_at;
}

/* Some formats give a caller no line but that of its definition. */
static void doubt_lines_of_calls(const struct summer *m)
{
    const struct profile *p = m->a->profile;
    const struct annotation *out = m->a->out;
    bool calls = false;

    for (size_t i = 0; i < out->frame_rows.len; i++) {
        const struct frame *frame = &p->frames.at[out->frame_rows.at[i].frame];
        const struct function *function = &p->functions.at[frame->function];
        const struct listing_row *row = &out->rows.at[out->frame_rows.at[i].row];
        bool is_first = !function->is_symbol && frame->line && frame->line == function->start >> 32;

        if (row->callee != NO_ID && !is_first)
            return;
        calls |= row->callee != NO_ID;
    }
    if (calls)
        annotate_note(m->a, "all calls are on the first line: the capture may not have their own");
}

void annotate_totals(struct annotator *a)
{
    struct annotation *out = a->out;
    struct summer m = {.a = a, .subtotal_of = mem_ids(out->rows.len)};

    vec_resize(&m.sums, out->rows.len + 1);
    vec_last(&m.sums).listed_at = NO_ID;
    find_subtotals(&m);
    add_up(&m);
    if (a->answer->selection->has_edges && a->answer->selection->has_totals)
        bound_sums(&m);
    set_total(a->answer, out->total, out->self, &m.sums.at[out->rows.len]);
    relist(&m);
    renumber(out, m.sums.at);
    doubt_lines_of_calls(&m);
    vec_free(&m.sums);
    vec_free(&m.calls);
    idmap_free(&m.callee_sums);
    free(m.subtotal_of);
}
