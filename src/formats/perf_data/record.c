#include "formats/perf_data/record.h"

enum { WORD = sizeof(uint64_t) };

enum read_format {
    READ_ENABLED = 1 << 0,
    READ_RUNNING = 1 << 1,
    READ_ID = 1 << 2,
    READ_GROUP = 1 << 3,
    READ_LOST = 1 << 4,
};

enum branch_type { BRANCH_CALL_STACK = 1 << 11, BRANCH_INDEX = 1 << 17, BRANCH_COUNTERS = 1 << 19 };

/* The bytes that those of the `wanted` fields take which are `present`, at a word each. */
static size_t size_of(uint64_t present, uint64_t wanted)
{
    return WORD * (size_t)__builtin_popcountll(present & wanted);
}

static void take_origin(struct fields *f, uint64_t present, struct perf_origin *origin)
{
    if (present & FIELD_TID) {
        origin->pid = fields_s32(f);
        origin->tid = fields_s32(f);
    }
    if (present & FIELD_TIME)
        origin->time = fields_u64(f);
    /* That is perf's way to say that there is none. */
    if (origin->time == UINT64_MAX ||
        (origin->time > INT64_MAX && origin->time < PERF_TIME_AT_EXIT))
        origin->time = 0;
    if (present & FIELD_CPU) {
        fields_bytes(f, size_of(present, FIELD_ADDR | FIELD_ID | FIELD_STREAM_ID));
        origin->cpu = fields_u32(f);
    }
}

/* All events keep their id in one place, so the first tells where. */
static void find_in_sample(const struct perf_recording *r, struct perf_record *record)
{
    uint64_t present = r->events.at[0].fields;
    struct fields body = perf_fields(r, record->body), id = body;

    if (!(present & FIELD_IDENTIFIER))
        fields_bytes(&id, size_of(present, FIELD_IP | FIELD_TID | FIELD_TIME | FIELD_ADDR));
    record->origin.event =
        present & (FIELD_IDENTIFIER | FIELD_ID) ? perf_event_of(r, fields_u64(&id)) : 0;
    if (record->origin.event == NO_ID)
        return;
    present = r->events.at[record->origin.event].fields;
    fields_bytes(&body, size_of(present, FIELD_IDENTIFIER | FIELD_IP));
    take_origin(&body, present, &record->origin);
}

/* The last `size` bytes, or nothing if there are fewer. */
static struct fields tail_of(const struct perf_recording *r, struct span body, size_t size)
{
    return perf_fields(r, span_from(body, body.len - size));
}

static void find_in_trailer(const struct perf_recording *r, struct perf_record *record)
{
    const uint64_t from_id = FIELD_ID | FIELD_STREAM_ID | FIELD_CPU;
    uint64_t present = r->events.at[0].fields;
    uint32_t event = 0;

    if (!(r->events.at[0].flags & EVENT_SAMPLE_ID_ALL))
        return;
    if (present & (FIELD_IDENTIFIER | FIELD_ID)) {
        struct fields id =
            tail_of(r, record->body, present & FIELD_IDENTIFIER ? WORD : size_of(present, from_id));

        event = perf_event_of(r, fields_u64(&id));
    }
    record->origin.event = event;
    present = r->events.at[event == NO_ID ? 0 : event].fields;

    size_t size = size_of(present, FIELD_TID | FIELD_TIME | from_id | FIELD_IDENTIFIER);
    struct fields trailer = tail_of(r, record->body, size);
    if (trailer.rest.len)
        take_origin(&trailer, present & ~(uint64_t)FIELD_ADDR, &record->origin);
}

void perf_find_origin(const struct perf_recording *r, struct perf_record *record)
{
    record->origin = (struct perf_origin){.event = NO_ID, .pid = -1, .tid = -1, .cpu = NO_ID};
    if (r->events.len && record->type == RECORD_SAMPLE)
        find_in_sample(r, record);
    else if (r->events.len)
        find_in_trailer(r, record);
}

static void take_counters(struct fields *f, uint64_t format, struct perf_sample *sample)
{
    size_t times = size_of(format, READ_ENABLED | READ_RUNNING);
    uint64_t count = 1;

    if (format & READ_GROUP) {
        count = fields_u64(f);
        fields_bytes(f, times);
        times = 0;
    }
    sample->counter_id_at = WORD + times;
    sample->counter_size = WORD + times + size_of(format, READ_ID | READ_LOST);
    sample->counters = fields_array(f, count, sample->counter_size);
    if (!(format & READ_ID)) /* nothing tells whose they are */
        sample->counters.len = 0;
}

static void take_branches(struct fields *f, uint64_t type, struct perf_sample *sample)
{
    uint64_t count = fields_u64(f);

    fields_bytes(f, size_of(type, BRANCH_INDEX));
    struct span branches = fields_array(f, count, 3 * WORD);
    fields_array(f, count, size_of(type, BRANCH_COUNTERS));
    if (type & BRANCH_CALL_STACK)
        sample->branches = branches;
}

static void take_user_state(struct fields *f, struct perf_sample *sample)
{
    enum { ABI_NONE, ABI_32 };
    const struct perf_event *event = sample->event;
    uint64_t abi = event->fields & FIELD_REGS_USER ? fields_u64(f) : ABI_NONE;

    sample->is_32_bit = abi == ABI_32;
    if (abi != ABI_NONE)
        sample->registers = fields_bytes(f, size_of(event->user_registers, UINT64_MAX));
    if (event->fields & FIELD_STACK_USER)
        sample->stack = fields_bytes(f, fields_u64(f));
    if (sample->stack.len)
        sample->stack = span_head(sample->stack, fields_u64(f));
}

/* A wait that BPF reports is all in the raw bytes. The other fields are of whoever was running. */
static bool take_raw_wait(struct fields raw, struct perf_sample *sample)
{
    *sample = (struct perf_sample){.event = sample->event, .mode = MODE_USER};
    sample->pid = fields_s32(&raw);
    sample->tid = fields_s32(&raw);
    sample->period = fields_u64(&raw);
    sample->chain = fields_array(&raw, fields_u64(&raw), WORD);
    return !raw.overran;
}

bool perf_parse_sample(const struct perf_recording *r, const struct perf_record *record,
                       struct perf_sample *sample)
{
    const struct perf_event *event = &r->events.at[record->origin.event];
    const uint64_t present = event->fields;
    struct fields f = perf_fields(r, record->body);

    *sample = (struct perf_sample){.event = event,
                                   .pid = record->origin.pid,
                                   .tid = record->origin.tid,
                                   .mode = perf_mode_of(record->misc)};
    fields_bytes(&f, size_of(present, FIELD_IDENTIFIER));
    if (present & FIELD_IP)
        sample->ip = fields_u64(&f);
    fields_bytes(&f, size_of(present, FIELD_TID | FIELD_TIME | FIELD_ADDR | FIELD_ID |
                                          FIELD_STREAM_ID | FIELD_CPU));
    if (present & FIELD_PERIOD)
        sample->period = fields_u64(&f);
    else
        sample->period = event->flags & EVENT_FREQUENCY ? 1 : MAX(event->period, 1);
    if (present & FIELD_READ)
        take_counters(&f, event->read_format, sample);
    if (present & FIELD_CALLCHAIN)
        sample->chain = fields_array(&f, fields_u64(&f), WORD);
    if (present & FIELD_RAW)
        sample->raw = fields_bytes(&f, fields_u32(&f));
    if (present & FIELD_RAW && event->kind == EVENT_KIND_WAIT)
        return take_raw_wait(perf_fields(r, sample->raw), sample);
    if (present & FIELD_BRANCH_STACK)
        take_branches(&f, event->branch_type, sample);
    take_user_state(&f, sample);
    return !f.overran; /* the fields that may follow are of no use here */
}
