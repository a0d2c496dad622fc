/* The events of a recording: their attributes, ids and names. */
#include <inttypes.h>

#include "formats/perf_data/recording.h"

enum { MOST_EVENTS = 4096, DEFAULT_MAX_CHAIN = 127 };

enum { CPU_CLOCK = 0, TASK_CLOCK = 1, CONTEXT_SWITCHES = 3, DUMMY = 9 };

static const char *const hardware_names[] = {
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
    "stalled-cycles-frontend",
    "stalled-cycles-backend",
    "ref-cycles",
};

static const char *const software_names[] = {
    "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
    "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy",
};

static const char *const type_names[] = {
    "hardware", "software", "tracepoint", "cache", "raw", "breakpoint",
};

static const char *default_name(struct arena *arena, const struct perf_event *event)
{
    uint32_t counter = (uint32_t)event->config, core_type = (uint32_t)(event->config >> 32);

    /* A hybrid CPU's event is named as perf would, but for the number in place of its PMU. */
    if (event->type == TYPE_HARDWARE && counter < ARRAY_LEN(hardware_names))
        return core_type
                   ? arena_printf(arena, "cpu_%" PRIu32 "/%s/", core_type, hardware_names[counter])
                   : hardware_names[counter];
    if (event->type == TYPE_SOFTWARE && event->config < ARRAY_LEN(software_names))
        return software_names[event->config];
    if (event->type < ARRAY_LEN(type_names))
        return arena_printf(arena, "%s:0x%" PRIx64, type_names[event->type], event->config);
    return arena_printf(arena, "pmu%" PRIu32 ":0x%" PRIx64, event->type, event->config);
}

static enum perf_event_kind kind_of(const struct perf_event *event)
{
    if (event->type == TYPE_TRACEPOINT || event->type == TYPE_BREAK)
        return EVENT_KIND_OTHER;
    if (event->type != TYPE_SOFTWARE)
        return EVENT_KIND_HARDWARE;
    switch (event->config) {
    case CPU_CLOCK:
    case TASK_CLOCK:
        return EVENT_KIND_CLOCK;
    case CONTEXT_SWITCHES:
        return EVENT_KIND_SWITCH;
    case DUMMY:
        return EVENT_KIND_DUMMY;
    default:
        return EVENT_KIND_OTHER;
    }
}

/* The flags are C bit-fields, which a big-endian compiler lays out from each byte's top bit. */
static uint64_t take_flags(struct fields *f)
{
    bool is_big_endian = f->swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    uint64_t flags = 0;

    for (int byte = 0; byte < 8; byte++) {
        uint64_t bits = fields_u8(f);

        for (int bit = 0; bit < 8; bit++)
            flags |= (bits >> (is_big_endian ? 7 - bit : bit) & 1) << (8 * byte + bit);
    }
    return flags;
}

/* The attr has grown over the years; what an old one lacks reads as 0. */
static struct perf_event parse_attr(struct fields f)
{
    struct perf_event event = {.type = fields_u32(&f)};

    fields_u32(&f); /* size */
    event.config = fields_u64(&f);
    event.period = fields_u64(&f);
    event.fields = fields_u64(&f);
    event.read_format = fields_u64(&f);
    event.flags = take_flags(&f);
    fields_bytes(&f, 24); /* wake-up and breakpoint settings */
    event.branch_type = fields_u64(&f);
    event.user_registers = fields_u64(&f);
    fields_u32(&f); /* sample_stack_user */
    event.clock = fields_s32(&f);
    fields_bytes(&f, 12); /* sample_regs_intr, aux_watermark */
    event.max_chain = fields_u16(&f);
    if (!event.max_chain)
        event.max_chain = DEFAULT_MAX_CHAIN;
    return event;
}

bool perf_add_event(struct perf_recording *r, struct span attr, struct span ids)
{
    struct perf_event event = parse_attr(perf_fields(r, attr));

    if (r->events.len == MOST_EVENTS)
        return load_fail(r->ld, "more events than the limit of %d", MOST_EVENTS);
    event.name = default_name(&r->arena, &event);
    event.kind = kind_of(&event);
    for (struct fields f = perf_fields(r, ids); f.rest.len >= sizeof(uint64_t);)
        *idmap_slot(&r->event_of_id, fields_u64(&f)) = (uint32_t)r->events.len;
    vec_push(&r->events, event);
    return true;
}

void perf_name_event(struct perf_recording *r, uint32_t event, struct span name)
{
    if (event >= r->events.len || !name.len)
        return;
    r->events.at[event].name = arena_copy(&r->arena, name);
    r->events.at[event].is_named = true;
    if (span_starts(name, "sched:sched_switch"))
        r->events.at[event].kind = EVENT_KIND_SWITCH;
    if (span_starts(name, PERF_OFF_CPU))
        r->events.at[event].kind = EVENT_KIND_WAIT;
}

uint32_t perf_event_of(const struct perf_recording *r, uint64_t id)
{
    return r->events.len == 1 || (id == 0 && r->events.len) ? 0 : idmap_get(&r->event_of_id, id);
}

bool perf_counts_time(const struct perf_event *event)
{
    return event->kind == EVENT_KIND_CLOCK &&
           (event->fields & (FIELD_PERIOD | FIELD_READ) || !(event->flags & EVENT_FREQUENCY));
}
