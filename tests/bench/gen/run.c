#include "run.h"

static uint32_t child_of(struct run *run, uint32_t parent, uint32_t function, uint32_t site)
{
    const struct node above = run->nodes.at[parent];

    for (uint32_t n = above.child; n; n = run->nodes.at[n].sibling)
        if (run->nodes.at[n].function == function)
            return n;
    vec_push(&run->nodes, (struct node){.parent = parent,
                                        .sibling = above.child,
                                        .function = function,
                                        .depth = (uint16_t)(above.depth + 1),
                                        .site = (uint16_t)site});
    return run->nodes.at[parent].child = (uint32_t)run->nodes.len - 1;
}

/* Returns from a few calls (rarely from many), then makes some new ones. */
static uint32_t wander(struct run *run, struct random *random, uint32_t node)
{
    uint32_t returns = random_chance(random, 4) ? random_below(random, run->nodes.at[node].depth)
                                                : 1 + random_zipf(random, 5);

    for (; returns && run->nodes.at[node].depth > 1; returns--)
        node = run->nodes.at[node].parent;
    do {
        const struct function *function = run_node_function(run, node);

        if (!function->callee_count || run->nodes.at[node].depth == MAX_DEPTH)
            break;
        uint32_t site = random_zipf(random, function->callee_count);
        node = child_of(run, node, function->callees[site], site);
    } while (random_below(random, 48) + 18 > run->nodes.at[node].depth);
    return node;
}

/* A stack for sample i, near to the one before it on its thread. */
static uint32_t explore(struct run *run, struct random *random, uint32_t i)
{
    bool is_first = i < THREADS;
    uint32_t node = is_first ? child_of(run, 0, 0, 0) : run_sample_node(run, i - THREADS);

    if (is_first || random_chance(random, 85))
        node = wander(run, random, node);
    return node * LEAF_SITES + random_zipf(random, LEAF_SITES);
}

/* The earlier sample that sample i repeats: mostly the one after that which was repeated last. */
static uint32_t replay(struct random *random, uint32_t last, uint32_t i)
{
    if (last + THREADS < i && !random_chance(random, 3))
        return last + THREADS;
    return random_below(random, i / POOLS) * POOLS + i % POOLS;
}

/*
 * Like a real main loop, a thread mostly replays what its pool did earlier and sometimes explores.
 * That keeps neighbouring samples alike, stack weights heavy-tailed and the share of distinct
 * stacks about the same at any size.
 */
static void take_samples(struct run *run, struct random *random)
{
    uint32_t cursors[THREADS];

    for (uint32_t t = 0; t < THREADS; t++)
        cursors[t] = t;
    for (uint32_t i = 0; i < run->sample_count; i++) {
        uint32_t *cursor = &cursors[i % THREADS];

        if (i >= THREADS && random_chance(random, 74)) {
            *cursor = replay(random, *cursor, i);
            run->samples[i] = run->samples[*cursor];
        } else {
            run->samples[i] = explore(run, random, i);
        }
    }
}

static void sum_weights(struct run *run)
{
    run->stack_limit = (uint32_t)run->nodes.len * LEAF_SITES;
    run->stack_weight = NEW_ARRAY(uint32_t, run->stack_limit);
    run->frame_weight = NEW_ARRAY(uint32_t, FRAMES);
    for (uint32_t i = 0; i < run->sample_count; i++) {
        run->stack_weight[run->samples[i]]++;
        run->nodes.at[run_sample_node(run, i)].self++;
        run->frame_weight[run_leaf_frame(run, run->samples[i])]++;
    }
}

struct run run_program(const struct program *program, struct random *random, uint32_t sample_count)
{
    struct run run = {.program = program,
                      .samples = NEW_ARRAY(uint32_t, sample_count),
                      .sample_count = sample_count};

    vec_push(&run.nodes, (struct node){0});
    take_samples(&run, random);
    sum_weights(&run);
    return run;
}

void run_free(struct run *run)
{
    vec_free(&run->nodes);
    free(run->samples);
    free(run->stack_weight);
    free(run->frame_weight);
}

uint32_t run_leaf_frame(const struct run *run, uint32_t stack)
{
    return run->nodes.at[stack / LEAF_SITES].function * SITES + CALL_SITES + stack % LEAF_SITES;
}

uint32_t run_unwind(const struct run *run, uint32_t stack, uint32_t frames[MAX_DEPTH])
{
    const struct node *nodes = run->nodes.at;
    uint32_t depth = 0;

    frames[depth++] = run_leaf_frame(run, stack);
    for (const struct node *n = &nodes[stack / LEAF_SITES]; n->parent; n = &nodes[n->parent])
        frames[depth++] = nodes[n->parent].function * SITES + n->site;
    return depth;
}
