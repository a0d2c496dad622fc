#include "formats/perf_data/chain.h"

#include "base/human.h"

/* Entries from here up are no addresses: they say whose the addresses after them are. */
#define FIRST_CONTEXT ((uint64_t)-4095)
#define CONTEXT_KERNEL ((uint64_t)-128)
#define CONTEXT_USER ((uint64_t)-512)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

struct link {
    struct perf_address at;
    uint32_t location, stack;
};

/* A task's last chain, outermost first. The next mostly begins the same way. */
struct last_chain {
    VEC(struct link) links;
    struct perf_spaces spaces; /* in which its addresses are at those locations; or 0 */
};

void perf_chains_init(struct perf_chains *chains, struct perf_jit *jit)
{
    *chains = (struct perf_chains){.machine = jit->machine,
                                   .user_stack = {.machine = jit->machine, .jit = jit}};
    perf_locator_init(&chains->locator, jit);
}

void perf_chains_forget(struct perf_chains *chains)
{
    for (size_t i = 0; i < chains->last.len; i++)
        vec_free(&chains->last.at[i].links);
    vec_free(&chains->last);
}

void perf_chains_free(struct perf_chains *chains)
{
    perf_locator_free(&chains->locator);
    perf_user_stack_free(&chains->user_stack);
    vec_free(&chains->addresses);
    vec_free(&chains->locations);
    vec_free(&chains->unnamed_jit);
    perf_chains_forget(chains);
}

/* ---- Addresses ---- */

/* Returns the cookie that ends the entries, or 0. */
static uint64_t add_entries(struct perf_chains *chains, struct span entries, enum perf_mode mode)
{
    struct fields f = perf_fields(chains->machine->recording, entries);
    bool is_return = false;

    while (f.rest.len) {
        uint64_t entry = fields_u64(&f);

        if (entry == CONTEXT_USER_DEFERRED)
            return fields_u64(&f);
        if (entry < FIRST_CONTEXT)
            vec_push(&chains->addresses,
                     (struct perf_address){.address = entry, .mode = mode, .is_return = is_return});
        else
            mode = entry == CONTEXT_KERNEL ? MODE_KERNEL
                   : entry == CONTEXT_USER ? MODE_USER
                                           : MODE_HYPERVISOR;
        is_return = entry < FIRST_CONTEXT;
    }
    return 0;
}

static size_t first_in_user(const perf_address_vec *addresses)
{
    size_t first = 0;

    while (first < addresses->len && addresses->at[first].mode != MODE_USER)
        first++;
    return first;
}

/* With --call-graph lbr the CPU's record of calls replaces the callers in user code. */
static void add_branches(struct perf_chains *chains, struct span branches)
{
    perf_address_vec *addresses = &chains->addresses;
    size_t leaf = first_in_user(addresses);

    addresses->len = MIN(addresses->len, leaf + 1);
    for (struct fields f = perf_fields(chains->machine->recording, branches); f.rest.len;) {
        vec_push(addresses, (struct perf_address){.address = fields_u64(&f), .mode = MODE_USER});
        fields_bytes(&f, 16); /* target, flags */
    }
}

static void insert(perf_address_vec *addresses, size_t at, struct perf_address address)
{
    vec_push(addresses, address);
    memmove(addresses->at + at + 1, addresses->at + at, (addresses->len - 1 - at) * sizeof address);
    addresses->at[at] = address;
}

/* On ARM64 a leaf function may have no frame record, and then the chain skips its caller. */
static void add_leaf_caller(struct perf_chains *chains, const struct perf_task *task,
                            const struct perf_sample *sample)
{
    perf_address_vec *addresses = &chains->addresses;
    size_t leaf = first_in_user(addresses);

    if (leaf == addresses->len)
        return;

    uint64_t next = leaf + 1 < addresses->len ? addresses->at[leaf + 1].address : 0;
    uint64_t caller = perf_user_stack_leaf_caller(&chains->user_stack, task, sample,
                                                  addresses->at[leaf].address, next);
    if (caller)
        insert(addresses, leaf + 1,
               (struct perf_address){.address = caller, .mode = MODE_USER, .is_return = true});
}

/* The leaf is the sample's own address: a precise event's chain may start a little past it. */
static void put_first(perf_address_vec *addresses, struct perf_address leaf)
{
    if (!addresses->len || addresses->at[0].mode != leaf.mode)
        insert(addresses, 0, leaf);
    addresses->at[0] = leaf;
}

/* ---- Stacks ---- */

static bool is_same_address(struct perf_address a, struct perf_address b)
{
    return a.address == b.address && a.mode == b.mode && a.is_return == b.is_return;
}

/* Fills in `locations`. Returns how many of the outermost are those of the last chain. */
static size_t locate(struct perf_chains *chains, const struct perf_task *task,
                     struct last_chain *last)
{
    struct perf_spaces spaces = perf_locator_spaces(&chains->locator, task);
    size_t count = chains->addresses.len, depth = 0, most = MIN(count, last->links.len);
    const struct link *links = last->links.at;

    vec_reserve(&chains->locations, count);
    chains->locations.len = count;

    uint32_t *locations = chains->locations.at;
    if (spaces.process == last->spaces.process && spaces.kernel == last->spaces.kernel)
        for (; depth < most &&
               is_same_address(links[depth].at, chains->addresses.at[count - 1 - depth]);
             depth++)
            locations[count - 1 - depth] = links[depth].location;
    bool holds =
        perf_locator_find(&chains->locator, task, chains->addresses.at, count - depth, locations);
    last->spaces = holds ? spaces : (struct perf_spaces){0};
    for (; depth < most && links[depth].location == locations[count - 1 - depth]; depth++)
        last->links.at[depth].at = chains->addresses.at[count - 1 - depth];
    return depth;
}

static uint32_t stack_of_addresses(struct perf_chains *chains, const struct perf_task *task)
{
    if (task->index >= chains->last.len)
        vec_resize(&chains->last, chains->machine->tasks.len);

    struct last_chain *last = &chains->last.at[task->index];
    size_t count = chains->addresses.len, depth = locate(chains, task, last);
    const uint32_t *locations = chains->locations.at;
    uint32_t stack = depth ? last->links.at[depth - 1].stack : EMPTY_STACK;
    for (last->links.len = depth; depth < count; depth++) {
        stack = builder_stack(chains->machine->builder, stack, locations[count - 1 - depth]);
        vec_push(&last->links, (struct link){chains->addresses.at[count - 1 - depth],
                                             locations[count - 1 - depth], stack});
    }
    return stack;
}

static void count_leaf(struct perf_chains *chains)
{
    const struct builder *b = chains->machine->builder;
    const struct location *leaf =
        chains->locations.len ? builder_location(b, chains->locations.at[0]) : NULL;

    chains->unmapped += !leaf || leaf->mapping == NO_MAPPING;
    if (leaf && leaf->flags & FRAME_JIT && !leaf->frame_count) {
        vec_resize(&chains->unnamed_jit, builder_next_location(b));
        chains->unnamed_jit.at[chains->locations.at[0]]++;
    }
}

/* Without a frame pointer the kernel finds no caller, or junk in place of one. */
static bool looks_broken(const struct perf_chains *chains)
{
    const struct builder *b = chains->machine->builder;
    size_t leaf = first_in_user(&chains->addresses), count = chains->addresses.len;

    if (leaf + 1 >= count)
        return leaf + 1 == count;
    return builder_location(b, chains->locations.at[leaf + 1])->mapping == NO_MAPPING;
}

struct perf_chain perf_chain_of_sample(struct perf_chains *chains, const struct perf_task *task,
                                       const struct perf_sample *sample)
{
    const struct perf_event *event = sample->event;
    enum perf_mode mode = sample->mode == MODE_UNKNOWN ? MODE_USER
                          : sample->mode > MODE_USER   ? MODE_HYPERVISOR
                                                       : sample->mode;
    bool has_copy = sample->registers.len && event->fields & FIELD_STACK_USER;
    enum unwind_step unwound = UNWIND_ROOT;
    struct perf_chain chain;

    chains->addresses.len = 0;
    chain.cookie = add_entries(chains, sample->chain, mode);
    bool is_at_limit = chains->addresses.len >= event->max_chain;
    if (has_copy) {
        chains->addresses.len = first_in_user(&chains->addresses);
        unwound = perf_user_stack_unwind(&chains->user_stack, task, sample, &chains->addresses);
    } else if (sample->registers.len) {
        add_leaf_caller(chains, task, sample);
    }
    /* A wait's address is the first of its chain, and 0 if that is empty. */
    if (event->fields & FIELD_IP && (sample->ip || event->kind != EVENT_KIND_WAIT))
        put_first(&chains->addresses, (struct perf_address){.address = sample->ip, .mode = mode});
    if (sample->branches.len)
        add_branches(chains, sample->branches);
    chain.stack = stack_of_addresses(chains, task);

    count_leaf(chains);
    if (event->fields & FIELD_CALLCHAIN && !chain.cookie &&
        !(event->kind == EVENT_KIND_SWITCH && chains->machine->recording->is_ours)) {
        chains->with_chain++;
        chains->at_limit += is_at_limit;
        chains->past_copy += unwound == UNWIND_PAST_COPY;
        chains->broken += has_copy ? unwound == UNWIND_LOST : looks_broken(chains);
    }
    return chain;
}

uint32_t perf_chain_of_deferred(struct perf_chains *chains, const struct perf_task *task,
                                struct span entries)
{
    chains->addresses.len = 0;
    add_entries(chains, entries, MODE_USER);
    return stack_of_addresses(chains, task);
}

uint32_t perf_chain_graft(struct perf_chains *chains, uint32_t callers, uint32_t stack)
{
    struct builder *b = chains->machine->builder;
    id_vec *inner = &chains->locations;

    for (inner->len = 0; stack != EMPTY_STACK; stack = builder_caller(b, stack))
        vec_push(inner, builder_leaf(b, stack));
    /* A sample in user code has its own address, which the later record repeats. */
    if (inner->len && callers != EMPTY_STACK &&
        !(builder_location(b, vec_last(inner))->flags & FRAME_KERNEL))
        callers = builder_caller(b, callers);
    while (inner->len)
        callers = builder_stack(b, callers, inner->at[--inner->len]);
    return callers;
}

/* ---- The end ---- */

#define JIT_REMEDY                                                                                 \
    "the runtime write a perf map, a jitdump or a V8 log (node --perf-basic-prof, --perf-prof or " \
    "--ll-prof; python -X perf; jcmd PID Compiler.perfmap), and give it on the command line"

static void state_share(struct builder *b, const char *name, uint64_t part, uint64_t whole)
{
    builder_fact(b, name, "%s (%s)", human_count((int64_t)part).text,
                 human_share((int64_t)part, (int64_t)whole).text);
}

static void warn_if_many(const struct perf_chains *chains, uint64_t count, const char *how)
{
    enum { FEWEST = 10, ONE_IN = 5 };
    struct capture *capture = builder_capture(chains->machine->builder);

    if (count < FEWEST || count < chains->with_chain / ONE_IN)
        return;
    load_notice(chains->machine->recording->ld,
                "%s of the chains look cut short, so totals are too low: %s",
                human_share((int64_t)count, (int64_t)chains->with_chain).text, how);
    if ((double)count / (double)chains->with_chain > capture->cut_share) {
        capture->cut_share = (double)count / (double)chains->with_chain;
        capture->advice[LACK_WHOLE_CHAINS] = how;
    }
}

static const char *why_broken(const struct perf_chains *chains)
{
    if (!chains->user_stack.has_copies)
        return "they end in code without frame pointers; build with -fno-omit-frame-pointer, or "
               "record with --call-graph dwarf";
    if (chains->user_stack.lost_in_generated > chains->broken / 2)
        return "they end in generated code that has no frame pointer, and no unwind data in a "
               "jitdump; python -X perf_jit writes that, for perf record -k mono";
    return "they end in code that cannot be unwound";
}

void perf_chains_finish(const struct perf_chains *chains, uint64_t samples)
{
    struct builder *b = chains->machine->builder;
    uint64_t cut = chains->at_limit + chains->past_copy + chains->broken, unnamed_jit = 0;

    for (uint32_t i = 0; i < chains->unnamed_jit.len; i++)
        unnamed_jit +=
            builder_location(b, i)->frame_count ? 0 : (uint64_t)chains->unnamed_jit.at[i];
    state_share(b, "ticks without a mapping", chains->unmapped, samples);
    if (unnamed_jit) {
        builder_capture(b)->advice[LACK_JIT_NAMES] = "Have " JIT_REMEDY ".";
        state_share(b, "ticks in JIT code without a name", unnamed_jit, samples);
        builder_fact(b, "to name JIT code", "have " JIT_REMEDY);
    }
    if (chains->with_chain)
        state_share(b, "chains that look cut short", MIN(cut, chains->with_chain),
                    chains->with_chain);
    warn_if_many(chains, chains->at_limit,
                 "they are as deep as the kernel allows; raise the sysctl "
                 "kernel.perf_event_max_stack");
    warn_if_many(chains, chains->past_copy,
                 "they go beyond the copied stack; record with --call-graph dwarf,65528");
    warn_if_many(chains, chains->broken, why_broken(chains));
}
