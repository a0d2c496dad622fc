/*
 * The addresses that one call site leads to are mostly of one function. Where such ranges overlap
 * they are joined into a body, which shows where a function lies without asking the symbols.
 *
 *     bodies           aaaaaaa bbbbbbbbb cccccc
 *     right symbols   |f      |g        |h     |
 *     stale symbols      |f      |g        |h     |
 *
 * A symbol that starts inside a body proves nothing yet: virtual and tail calls often lead into two
 * neighbours. But then the body covers both of them. It is odd only if it also leaves a part of one
 * to another body, or begins far into the first, as if the call had entered it midway.
 */
#include "analysis/misfit.h"

#include "base/sort.h"

enum {
    FEWEST_POINTS = 3, /* of a body: fewer say little about where it begins and ends */
    NEAR = 64,         /* bytes: a boundary is judged only between points as close as this */
};

/*
 * A sequential probability ratio test, in thirds of a bit, of whether 5% of the boundaries are odd
 * or 40%. Right symbols mostly give none, and about 5% in code made of nothing but virtual calls.
 * If boundaries were independent, 5% would reach the verdict about once in 30,000 profiles.
 */
enum { ODD_SCORE = 9, SOUND_SCORE = -2, VERDICT = 45 };

/* A named address. Points lie in order of group and offset, and refer to each other by index. */
struct point {
    uint32_t group; /* the first mapping with its module, side and symbol file */
    uint32_t offset, into_symbol;
    uint32_t symbol;          /* counts up by one from each sampled symbol to the next */
    uint32_t lowest, highest; /* that the call here leads to; NO_ID and 0 if none */
    uint32_t reach;           /* the highest that is known to be in one body with it, or 0 */
    bool is_called;
};

struct body {
    const struct point *first, *last;
    uint32_t count;
    bool is_cut; /* a symbol starts between two of its points that are near */
};

typedef VEC(struct point) point_vec;
typedef VEC(struct body) body_vec;

static uint64_t module_and_side(const struct profile *p, uint32_t id)
{
    const struct mapping *mapping = &p->mappings.at[id];

    return idmap_pair(mapping->module, p->captures.at[mapping->capture].is_base);
}

/* Each mapping's group, or NO_MAPPING if it is not in doubt, as an array to free. */
static uint32_t *group_mappings(const struct profile *p)
{
    uint32_t *groups = NEW_ARRAY(uint32_t, p->mappings.len);
    struct memo firsts = {0};

    for (uint32_t i = NO_MAPPING + 1; i < p->mappings.len; i++) {
        const struct mapping *mapping = &p->mappings.at[i];
        const uint64_t key[] = {module_and_side(p, i),
                                idmap_pair(mapping->symbols, mapping->offsets_in_file)};

        if (!mapping->symbols || mapping->proven)
            continue;
        uint32_t *first = memo_slot(&firsts, hash_record(key, sizeof key));
        groups[i] = *first = MIN(*first, i);
    }
    memo_free(&firsts);
    return groups;
}

/* Generated code moves, and a kernel is full of labels and patched jumps. */
static bool can_judge(const struct location *location)
{
    return location->into_symbol != NO_ID && location->offset - location->is_return < UINT32_MAX &&
           !(location->flags & (FRAME_JIT | FRAME_KERNEL));
}

static void add_point(point_vec *points, uint32_t group, const struct location *location)
{
    struct point point = {.group = group,
                          .offset = (uint32_t)(location->offset - location->is_return),
                          .into_symbol = location->into_symbol - location->is_return,
                          .lowest = NO_ID};

    if (points->len) {
        const struct point *last = &vec_last(points);

        point.symbol =
            last->symbol + (point.offset - point.into_symbol != last->offset - last->into_symbol);
    }
    vec_push(points, point);
}

/* Also sets each location's point, or NO_ID. */
static point_vec list_points(const struct profile *p, uint32_t *point_of)
{
    uint32_t *groups = group_mappings(p);
    VEC(struct keyed) order = {0};
    point_vec points = {0};

    for (uint32_t i = 0; i < p->locations.len; i++) {
        const struct location *location = &p->locations.at[i];
        uint32_t group = groups[location->mapping];
        uint32_t offset = (uint32_t)(location->offset - location->is_return);

        point_of[i] = NO_ID;
        if (group != NO_MAPPING && can_judge(location))
            vec_push(&order, (struct keyed){idmap_pair(group, offset), i});
    }
    sort_keyed(order.at, order.len);
    for (size_t i = 0; i < order.len; i++) {
        const struct location *location = &p->locations.at[order.at[i].id];

        if (i == 0 || order.at[i].key != order.at[i - 1].key)
            add_point(&points, groups[location->mapping], location);
        point_of[order.at[i].id] = (uint32_t)points.len - 1;
    }
    vec_free(&order);
    free(groups);
    return points;
}

static void follow_calls(const struct profile *p, const uint32_t *point_of, point_vec *points)
{
    const struct trie_node *stacks = p->stacks.nodes.at;
    struct point *at = points->at;

    for (size_t i = EMPTY_STACK + 1; i < p->stacks.nodes.len; i++) {
        if (stacks[i].parent == EMPTY_STACK)
            continue;
        uint32_t site = point_of[stacks[stacks[i].parent].key], callee = point_of[stacks[i].key];
        if (site == NO_ID || callee == NO_ID || at[site].group != at[callee].group)
            continue;
        at[site].lowest = MIN(at[site].lowest, callee);
        at[site].highest = MAX(at[site].highest, callee);
        at[callee].is_called = true;
    }
    /* A site that leads further than into two neighbours has several callees for certain. */
    for (const struct point *site = at; site < at + points->len; site++)
        if (site->lowest != NO_ID && at[site->highest].symbol - at[site->lowest].symbol <= 1)
            at[site->lowest].reach = MAX(at[site->lowest].reach, site->highest);
}

static bool is_near_boundary(const struct point *below, const struct point *above)
{
    return below->symbol != above->symbol && above->offset - below->offset <= NEAR;
}

static body_vec list_bodies(const point_vec *points)
{
    body_vec bodies = {0};

    for (uint32_t next = 0; next < points->len;) {
        struct body body = {.first = &points->at[next], .last = &points->at[next]};

        for (uint32_t end = next; next <= end; next++) {
            const struct point *point = &points->at[next];

            if (!point->is_called)
                continue;
            end = MAX(end, point->reach);
            body.is_cut |= is_near_boundary(body.last, point);
            body.last = point;
            body.count++;
        }
        if (body.count >= FEWEST_POINTS)
            vec_push(&bodies, body);
    }
    return bodies;
}

/* `below` and `above` are the bodies next to it, or NULL. */
static bool is_odd(const struct body *below, const struct body *body, const struct body *above)
{
    /* With the fewest points, chance leaves the beginning unsampled too often. */
    bool begins_midway = body->count > FEWEST_POINTS &&
                         body->first->into_symbol > body->last->offset - body->first->offset;

    return begins_midway || (below && below->last->symbol == body->first->symbol) ||
           (above && above->first->symbol == body->last->symbol);
}

/* From the top down, since an edit moves what follows it and leaves the rest in place. */
static bool judge(const struct body *bodies, size_t count, struct misfit *misfit)
{
    int64_t score = 0;
    bool is_misfit = false;

    for (size_t i = count; i-- > 0;) {
        const struct body *body = &bodies[i];
        const struct body *below = i ? body - 1 : NULL, *above = i + 1 < count ? body + 1 : NULL;
        int odd = body->is_cut && is_odd(below, body, above);
        int seen = body->is_cut + (above && is_near_boundary(body->last, above->first));

        misfit->odd += odd;
        misfit->seen += seen;
        score += odd * ODD_SCORE + (seen - odd) * SOUND_SCORE;
        is_misfit |= score >= VERDICT;
    }
    return is_misfit;
}

void misfits_find(const struct profile *profile, misfit_vec *misfits)
{
    uint32_t *point_of = NEW_ARRAY(uint32_t, profile->locations.len);
    point_vec points = list_points(profile, point_of);
    struct idmap reported = {0};

    if (points.len)
        follow_calls(profile, point_of, &points);

    body_vec bodies = list_bodies(&points);
    for (size_t start = 0, end = 0; start < bodies.len; start = end) {
        struct misfit misfit = {
            .mapping = bodies.at[start].first->group,
            .what = "well-sampled function boundaries cut through code that one call leads to"};
        uint64_t key = module_and_side(profile, misfit.mapping);

        while (end < bodies.len && bodies.at[end].first->group == misfit.mapping)
            end++;
        if (judge(&bodies.at[start], end - start, &misfit) && idmap_get(&reported, key) == NO_ID) {
            *idmap_slot(&reported, key) = misfit.mapping;
            vec_push(misfits, misfit);
        }
    }
    idmap_free(&reported);
    vec_free(&bodies);
    vec_free(&points);
    free(point_of);
}
