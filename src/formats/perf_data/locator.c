#include "formats/perf_data/locator.h"

/* Generated code that a log which still grows may yet name, or name otherwise. */
struct open_address {
    const struct perf_task *task;
    struct perf_address at;
    uint64_t time; /* when it was first met */
    uint32_t location;
};

void perf_locator_init(struct perf_locator *locator, struct perf_jit *jit)
{
    *locator = (struct perf_locator){.machine = jit->machine, .jit = jit};
}

void perf_locator_free(struct perf_locator *locator)
{
    memo_free(&locator->locations);
    vec_free(&locator->open);
    memo_free(&locator->addresses);
}

/* A location that is new has no frames yet. */
static uint32_t location_in(struct perf_locator *locator, uint32_t mapping, uint64_t offset,
                            bool is_return, uint8_t flags)
{
    struct builder *b = locator->machine->builder;
    const uint64_t key[] = {offset, idmap_pair(mapping, (uint32_t)flags << 1 | is_return)};
    uint32_t *location = memo_slot(&locator->locations, hash_record(key, sizeof key));

    if (*location == NO_ID) {
        *location = builder_add_address(b, mapping, offset, is_return);
        builder_edit_location(b, *location)->flags = flags;
    }
    return *location;
}

static bool is_unnamed(const struct builder *b, uint32_t location)
{
    return builder_location(b, location)->frame_count == 0;
}

static uint32_t location_in_range(struct perf_locator *locator, const struct range *range,
                                  struct perf_address at, uint8_t flags)
{
    if (!range)
        return location_in(locator, NO_MAPPING, at.address, at.is_return, flags);
    return location_in(locator, perf_machine_mapping(locator->machine, range->id),
                       at.address - range->start + range->offset, at.is_return, flags);
}

static uint32_t find_in_kernel(struct perf_locator *locator, struct perf_address at)
{
    struct perf_machine *m = locator->machine;
    const struct range *range = perf_machine_in_kernel(m, at.address - at.is_return);
    uint32_t location = location_in_range(locator, range, at, FRAME_KERNEL);

    if (range && m->images.at[range->id].kind == IMAGE_BPF && is_unnamed(m->builder, location)) {
        const char *name = builder_text_of(m->builder, m->images.at[range->id].path);

        builder_name_location(m->builder, location, &(struct frame_text){.name = span_of(name)}, 1);
    }
    return location;
}

/* A perf map gives an address its last name. A log with times names only what was there then. */
static void name_open(struct perf_locator *locator, const struct open_address *open)
{
    struct builder *b = locator->machine->builder;
    struct jit_hit hit =
        perf_jit_find(locator->jit, open->task, open->at.address, open->at.is_return);

    if (!hit.map || hit.map->log->kind == JITLOG_V8 ||
        (hit.map->is_timed && !codemap_was_there(hit.map, hit.code, open->time)))
        return;

    uint32_t mapping = codemap_mapping(hit.map, b, hit.code);
    struct location *location = builder_edit_location(b, open->location);
    if (location->mapping != mapping) {
        location->mapping = mapping;
        location->offset = hit.offset;
        codemap_name(hit.map, b, hit.code, open->location);
    }
}

static uint32_t open_location(struct perf_locator *locator, const struct perf_task *task,
                              const struct range *range, struct perf_address at)
{
    struct builder *b = locator->machine->builder;
    const uint64_t key[] = {at.address, task->process->index, at.is_return};
    uint32_t *slot = memo_slot(&locator->locations, hash_record(key, sizeof key));

    if (*slot != NO_ID)
        return *slot;
    *slot = builder_add_address(b, perf_machine_mapping(locator->machine, range->id), at.address,
                                at.is_return);
    builder_edit_location(b, *slot)->flags = FRAME_JIT;
    vec_push(&locator->open, (struct open_address){task, at, locator->jit->now, *slot});
    name_open(locator, &vec_last(&locator->open));
    return *slot;
}

void perf_locator_catch_up(struct perf_locator *locator, bool is_at_end)
{
    if (!locator->machine->recording->ld->is_live ||
        !(perf_jit_catch_up(locator->jit, is_at_end) || is_at_end))
        return;
    for (size_t i = 0; i < locator->open.len; i++)
        name_open(locator, &locator->open.at[i]);
}

/* Clears `may_cache` if the address may yet be mapped, or named by a JIT log. */
static uint32_t find_in_process(struct perf_locator *locator, const struct perf_task *task,
                                struct perf_address at, bool *may_cache)
{
    struct perf_machine *m = locator->machine;
    const struct range *range = ranges_find(&task->process->space, at.address - at.is_return);
    enum image_kind kind = range ? m->images.at[range->id].kind : IMAGE_DATA;
    struct jit_hit hit =
        kind == IMAGE_FILE
            ? perf_jit_find_builtin(locator->jit, task, range, at.address, at.is_return)
            : perf_jit_find(locator->jit, task, at.address, at.is_return);

    *may_cache =
        range && (hit.map || kind == IMAGE_FILE || !perf_jit_may_grow(locator->jit, task->process));
    if (kind == IMAGE_GENERATED && m->recording->ld->is_live &&
        (!hit.map || (!hit.map->is_timed && hit.map->log->kind != JITLOG_V8)))
        return open_location(locator, task, range, at);
    if (!hit.map)
        return location_in_range(locator, range, at, kind == IMAGE_GENERATED ? FRAME_JIT : 0);

    uint32_t mapping = codemap_mapping(hit.map, m->builder, hit.code);
    uint32_t location = location_in(locator, mapping, hit.offset, at.is_return, FRAME_JIT);
    if (is_unnamed(m->builder, location))
        codemap_name(hit.map, m->builder, hit.code, location);
    return location;
}

struct perf_spaces perf_locator_spaces(const struct perf_locator *locator,
                                       const struct perf_task *task)
{
    uint32_t thread = perf_jit_is_by_thread(locator->jit, task->process) ? task->index + 1 : 0;

    return (struct perf_spaces){idmap_pair(task->process->version, thread << 1),
                                idmap_pair(locator->machine->kernel.version, 0)};
}

static inline struct digest key_of(struct perf_spaces spaces, struct perf_address at)
{
    uint64_t context = (at.mode == MODE_USER ? spaces.process : spaces.kernel) | at.is_return;

    return (struct digest){hash_mix(context, at.address), at.address ^ at.address >> 32};
}

bool perf_locator_find(struct perf_locator *locator, const struct perf_task *task,
                       const struct perf_address *addresses, size_t count, uint32_t *locations)
{
    enum { MOST_KEPT = 600000 }; /* since those of spaces that have changed are of no more use */
    const struct perf_spaces spaces = perf_locator_spaces(locator, task);
    bool all_hold = true;

    if (locator->addresses.len > MOST_KEPT)
        memo_free(&locator->addresses);
    for (size_t i = 0; i < count; i++)
        memo_prefetch(&locator->addresses, key_of(spaces, addresses[i]));
    for (size_t i = 0; i < count; i++) {
        struct perf_address at = addresses[i];
        bool holds = true;

        if (at.mode != MODE_USER && at.mode != MODE_KERNEL) { /* in a guest or a hypervisor */
            locations[i] = location_in_range(locator, NULL, at, 0);
        } else if ((locations[i] = memo_get(&locator->addresses, key_of(spaces, at))) == NO_ID) {
            locations[i] = at.mode == MODE_USER ? find_in_process(locator, task, at, &holds)
                                                : find_in_kernel(locator, at);
            if (holds)
                *memo_slot(&locator->addresses, key_of(spaces, at)) = locations[i];
        }
        all_hold &= holds;
    }
    return all_hold;
}
