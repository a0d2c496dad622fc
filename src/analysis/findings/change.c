/*
 * What differs from the base beyond noise. When one function grows, its callers grow and every
 * other share falls. So the function that explains most is taken out, and the rest judged again.
 */
#include <assert.h>
#include <math.h>

#include "analysis/findings/inquiry.h"
#include "analysis/flat.h"
#include "analysis/noise.h"

enum { MOST_CHANGES = 16 };
static const double LEAST_POINTS = 0.1;
static const double NEARLY = 0.75; /* as good an explanation as the best */

struct candidate {
    uint32_t item;
    enum bucket_use use;
    struct verdict first, now; /* with nothing taken out; and with what has been so far */
    double strength;
    uint32_t node;             /* where it changed most */
    const struct item *within; /* the library function below it that changed, or NULL */
};

typedef VEC(struct candidate) candidate_vec;

static bool grew(const struct candidate *c)
{
    return verdict_points(&c->first) > 0;
}

static double change_at(const struct answer *answer, uint32_t node)
{
    const struct selection_side *sides = answer->selection->sides;

    return fabs((double)sides[SIDE_CURRENT].total[node] * (double)sides[SIDE_BASE].chain_sum -
                (double)sides[SIDE_BASE].total[node] * (double)sides[SIDE_CURRENT].chain_sum);
}

static void list_candidates(const struct answer *answer, struct noise *noise, candidate_vec *list)
{
    const struct calltree *tree = answer->tree;
    uint32_t *most_changed = NEW_ARRAY(uint32_t, tree->names->items.len);

    for (uint32_t node = 1; node < tree->count; node++) {
        uint32_t *best = &most_changed[tree->item[node]];

        if (!*best || change_at(answer, node) > change_at(answer, *best))
            *best = node;
    }
    for (uint32_t item = FIRST_NAMED_ITEM; item < tree->names->items.len; item++) {
        for (enum bucket_use use = FOR_SELF; use <= FOR_CHAIN; use++) {
            struct verdict verdict = noise_of_item(noise, item, use);

            if (verdict.is == NOISE_BEYOND && fabs(verdict_points(&verdict)) >= LEAST_POINTS)
                vec_push(list, (struct candidate){item, use, verdict, .node = most_changed[item]});
        }
    }
    free(most_changed);
}

/* The square of the difference in the scale on which every share has the same noise. */
static double strength_of(const struct verdict *v)
{
    return pow(asin(sqrt(v->share[SIDE_CURRENT])) - asin(sqrt(v->share[SIDE_BASE])), 2);
}

/* Drops those that the changes found so far explain. Returns the greatest strength. */
static double judge_again(struct noise *noise, candidate_vec *list)
{
    double strongest = 0;
    size_t kept = 0;

    for (size_t i = 0; i < list->len; i++) {
        struct candidate c = list->at[i];

        c.now = noise_of_item(noise, c.item, c.use);
        c.strength = strength_of(&c.now);
        if (c.now.is == NOISE_BEYOND && (verdict_points(&c.now) > 0) == grew(&c)) {
            list->at[kept++] = c;
            strongest = fmax(strongest, c.strength);
        }
    }
    list->len = kept;
    return strongest;
}

/*
 * That one function grew is the same in shares as that all the rest shrank. What moved is then
 * told by the counts, if the sides are of like length; where those do not tell, it is the growth.
 */
static double moved(const struct candidate *c, double base_scale)
{
    if (base_scale == 0)
        return grew(c);
    return fabs(c->now.count[SIDE_CURRENT] - base_scale * c->now.count[SIDE_BASE]) * (1 + grew(c));
}

/* Of those that explain nearly as much as the strongest, the deepest. */
static struct candidate choose(const struct calltree *tree, const candidate_vec *list,
                               double strongest, double base_scale)
{
    const struct candidate *of_sign[2] = {NULL}, *end = list->at + list->len;

    for (const struct candidate *c = list->at; c < end; c++)
        if (c->strength >= NEARLY * strongest &&
            (!of_sign[grew(c)] || c->strength > of_sign[grew(c)]->strength))
            of_sign[grew(c)] = c;

    const struct candidate *best = of_sign[true];
    if (!best || (of_sign[false] && moved(of_sign[false], base_scale) > moved(best, base_scale)))
        best = of_sign[false];
    assert(best); /* the strongest is among them */
    double enough = NEARLY * best->strength;
    for (const struct candidate *c = list->at; c < end; c++)
        if (c->strength >= enough && grew(c) == grew(best) &&
            (c->node == best->node ? c->use == FOR_SELF
                                   : c->node > best->node && c->node < tree->end[best->node]))
            best = c;
    return *best;
}

/* Library code changes because of who calls it: the nearest own caller, if that changed as much. */
static struct candidate own_cause(const struct answer *answer, const candidate_vec *list,
                                  struct candidate c)
{
    const struct calltree *tree = answer->tree;
    const uint8_t *ownership = answer->catalog->classes.ownership;
    uint32_t node = c.node;

    while (ownership && node != ROOT_NODE &&
           ownership[answer_item(answer, tree->item[node])->frame] != OWNED)
        node = tree->parent[node];
    for (size_t i = 0; node != c.node && node != ROOT_NODE && i < list->len; i++) {
        struct candidate caller = list->at[i];

        caller.within = answer_item(answer, c.item);
        if (caller.item == tree->item[node] && caller.use == FOR_CHAIN &&
            verdict_points(&caller.now) / verdict_points(&c.now) >= NEARLY)
            return caller;
    }
    return c;
}

static const char *say_method(struct inquiry *q, const struct noise *noise, const struct verdict *v)
{
    struct buf range = {0};

    noise_describe(&range, noise, v);
    const char *text =
        noise_runs(noise, SIDE_CURRENT)
            ? say(q, "%s, over %zu runs against %zu.", buf_text(&range),
                  noise_runs(noise, SIDE_CURRENT), noise_runs(noise, SIDE_BASE))
            : say(q, "%s. Runs differ by more than that; give several on each side to tell.",
                  buf_text(&range));
    buf_free(&range);
    return text;
}

static void add_change(struct inquiry *q, const struct answer *answer, const struct noise *noise,
                       const struct entry *entry, const struct candidate *c)
{
    const int64_t *weights = c->use == FOR_SELF ? entry->self : entry->total;
    int64_t whole = describe_whole(answer, SIDE_CURRENT);
    struct finding f = finding_of(q, answer, c->item, weight_change(weights), whole);

    f.growth = verdict_points(&c->first);
    f.brief = say(q, "%s%s %s from %s to %s", say_name(q, f.item),
                  c->use == FOR_SELF ? "" : ", with what it calls,", grew(c) ? "grows" : "shrinks",
                  human_share(weights[SIDE_BASE], whole).text,
                  human_share(weights[SIDE_CURRENT], whole).text);
    f.text = say(q, "%s of %s, %s.", f.brief, say_whole(q), noise_words(noise, &c->first));
    f.evidence = say_method(q, noise, &c->first);
    if (c->within)
        f.evidence = say(q, "%s Much of it is in %s.", f.evidence, say_name(q, c->within));
    f.stake = fmin(f.stake, fabs(verdict_points(&c->now)) / 100); /* less what others explain */
    finding_set_callers(q, &f, answer, c->node);
    finding_show_function(&f, answer, f.item);
    inquiry_add(q, f);
}

static void say_unpaired(struct inquiry *q, const struct answer *answer,
                         const struct entry *entries)
{
    const struct profile *p = q->profile;
    struct tally unpaired = tally_new(p->modules.len);

    for (uint32_t item = FIRST_NAMED_ITEM; item < answer->tree->names->items.len; item++)
        if (p->modules.at[answer_item(answer, item)->module].unlike)
            tally_add(&unpaired, answer_item(answer, item)->module,
                      entries[item].self[SIDE_CURRENT]);

    struct leaders modules = tally_take(&unpaired);
    if (modules.len && modules.weight[0] >= describe_whole(answer, SIDE_CURRENT) / 20)
        inquiry_cannot(q,
                       say(q, "the functions of %s cannot be paired: %s",
                           profile_module_name(p, modules.id[0]),
                           p->modules.at[modules.id[0]].unlike),
                       "Give both sides symbols of one kind.");
    tally_free(&unpaired);
}

/* The noise is that of all the samples, and stays so. */
static void find_functions(struct inquiry *q, const struct answer *answer, struct noise *noise,
                           double base_scale)
{
    struct entry *entries = flat_weights(answer);
    candidate_vec list = {0};

    list_candidates(answer, noise, &list);
    if (answer->query.by <= BY_LINE)
        say_unpaired(q, answer, entries);

    struct noise *rest = list.len ? noise_new(answer) : NULL;
    for (int found = 0; found < MOST_CHANGES; found++) {
        double strongest = judge_again(rest, &list);
        size_t kept = 0;

        if (list.len == 0)
            break;
        struct candidate best =
            own_cause(answer, &list, choose(answer->tree, &list, strongest, base_scale));
        add_change(q, answer, noise, &entries[best.item], &best);
        noise_leave_out(rest, best.item, best.use);
        for (size_t i = 0; i < list.len; i++)
            if (list.at[i].item != best.item)
                list.at[kept++] = list.at[i];
        list.len = kept;
    }
    noise_free(rest);
    vec_free(&list);
    free(entries);
}

/* One capture may simply be longer than another, so only runs tell that the whole has changed. */
static void add_whole(struct inquiry *q, const struct answer *answer, const struct noise *noise,
                      const struct verdict *v)
{
    const struct selection_side *sides = answer->selection->sides;
    struct finding f = finding_of(q, answer, NO_ID, NO_NUMBER, 0);
    struct human means[SIDE_COUNT];

    for (enum side s = 0; s < SIDE_COUNT; s++)
        means[s] = describe_amount(answer, sides[s].self_sum / (int64_t)noise_runs(noise, s));
    f.growth = verdict_points(v);
    f.share = f.growth / 100;
    f.brief = say(q, "the whole %s by %.1f%%", f.growth > 0 ? "grows" : "shrinks", fabs(f.growth));
    f.text = say(q, "T%s, from %s to %s %s a run, beyond noise.", f.brief + 1,
                 means[SIDE_BASE].text, means[SIDE_CURRENT].text, answer->selection->metric->name);
    f.evidence = say(q,
                     "the %zu runs lie between %+.1f%% and %+.1f%% of the base's mean, and its "
                     "%zu between %+.1f%% and %+.1f%%. Longer recordings would look the same.",
                     noise_runs(noise, SIDE_CURRENT), 100 * v->least[SIDE_CURRENT] - 100,
                     100 * v->most[SIDE_CURRENT] - 100, noise_runs(noise, SIDE_BASE),
                     100 * v->least[SIDE_BASE] - 100, 100 * v->most[SIDE_BASE] - 100);
    f.query.normalize = false;
    inquiry_add(q, f);
}

static void judge(struct inquiry *q, const struct answer *answer, struct noise *noise)
{
    struct verdict whole = noise_of_whole(noise);
    size_t runs = noise_runs(noise, SIDE_CURRENT);
    double ratio = whole.share[SIDE_CURRENT];
    bool is_alike = !q->query.normalize && ratio > 0.25 && ratio < 4;

    if (!q->query.normalize && whole.is == NOISE_BEYOND)
        q->findings->whole_growth = verdict_points(&whole);
    find_functions(q, answer, noise,
                   !is_alike ? 0
                   : runs    ? (double)runs / (double)noise_runs(noise, SIDE_BASE)
                             : 1);
    if (runs && q->findings->whole_growth != 0)
        add_whole(q, answer, noise, &whole);
}

bool find_changes(struct inquiry *q)
{
    struct query query = q->query;

    if (!query_compares(&query, profile_has_base(q->profile)))
        return inquiry_cannot(q, "there is no base",
                              "Give one with --base; several runs a side tell more than one.");
    query.exclude_blocked = query.normalize = true;

    const struct answer *answer = engine_ask(q->engine, &query, q->err);
    if (!answer)
        return false;
    struct noise *noise = noise_new(answer);
    if (noise_obstacle(noise))
        inquiry_cannot(q, noise_obstacle(noise), "Noise is judged on counts of running samples.");
    else
        judge(q, answer, noise);
    noise_free(noise);
    counted_drop(answer);
    return true;
}
