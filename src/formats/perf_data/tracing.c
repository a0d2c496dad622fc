#include "formats/perf_data/tracing.h"

enum { MOST_STATES = 32 };

struct raw_field {
    uint64_t offset, size; /* the size is 0 if there is no such field */
};

struct perf_format {
    struct raw_field flags, tid, state;
    struct state_flag {
        uint64_t bits;
        char letter;
    } states[MOST_STATES];
    size_t state_count;
};

/* ---- Formats ---- */

/* What lies between a key and the next `end`, or nothing. */
static struct span value_of(struct span text, const char *key, char end)
{
    const char *found = span_find(text, key);

    if (!found)
        return SPAN("");
    text = span_between(found + strlen(key), text.at + text.len);
    return span_trim(span_field(&text, end));
}

/* "field:pid_t pid; offset:24; size:4; signed:1;", by its " pid;". */
static struct raw_field find_field(struct span text, const char *name)
{
    struct span line = value_of(text, name, '\n');
    struct raw_field field;

    if (span_to_u64(value_of(line, "offset:", ';'), &field.offset) &&
        span_to_u64(value_of(line, "size:", ';'), &field.size))
        return field;
    return (struct raw_field){0};
}

/* The bits of a state have changed their meanings; the print format has them as { 0x01, "S" }. */
static void find_states(struct span text, struct perf_format *format)
{
    struct span rest = value_of(text, "__print_flags(", '\n'), number, name;

    for (span_field(&rest, '{'); rest.len && format->state_count < MOST_STATES;) {
        uint64_t bits;

        if (!span_split(span_field(&rest, '{'), ',', &number, &name))
            continue;
        number = span_trim(number);
        name = value_of(name, "\"", '"');
        if (name.len == 1 &&
            (span_starts(number, "0x") ? span_to_hex(number, &bits) : span_to_u64(number, &bits)))
            format->states[format->state_count++] = (struct state_flag){bits, name.at[0]};
    }
}

static void read_format(struct perf_recording *r, struct span text)
{
    enum perf_event_kind kind = perf_sched_kind(value_of(text, "name:", '\n'));
    uint64_t id;

    if (kind == EVENT_KIND_OTHER || !span_to_u64(value_of(text, "\nID:", '\n'), &id))
        return;

    struct perf_format *format = arena_alloc(&r->arena, sizeof *format);
    *format = (struct perf_format){
        .flags = find_field(text, " common_flags;"),
        .tid = find_field(text, kind == EVENT_KIND_SWITCH ? " prev_pid;" : " pid;"),
        .state = find_field(text, " prev_state;"),
    };
    find_states(text, format);
    for (size_t i = 0; i < r->events.len; i++) {
        if (r->events.at[i].type == TYPE_TRACEPOINT && r->events.at[i].config == id) {
            r->events.at[i].kind = kind;
            r->events.at[i].format = format;
        }
    }
}

static struct span take_file(struct fields *f)
{
    return fields_bytes(f, fields_u64(f));
}

static void take_system(struct perf_recording *r, struct fields *f, struct span name)
{
    for (uint32_t count = fields_u32(f); count && !f->overran; count--) {
        struct span text = take_file(f);

        if (span_is(name, "sched"))
            read_format(r, text);
    }
}

static bool has_tracepoints(const struct perf_recording *r)
{
    for (size_t i = 0; i < r->events.len; i++)
        if (r->events.at[i].type == TYPE_TRACEPOINT)
            return true;
    return false;
}

void perf_read_tracing(struct perf_recording *r, struct fields *f)
{
    if (!has_tracepoints(r))
        return;
    fields_string(f);             /* magic, version */
    fields_bytes(f, 6);           /* byte order, the sizes of a long and of a page */
    for (int i = 0; i < 2; i++) { /* header_page, header_event */
        fields_string(f);
        take_file(f);
    }
    take_system(r, f, SPAN("ftrace"));
    for (uint32_t count = fields_u32(f); count && !f->overran; count--)
        take_system(r, f, fields_string(f));
}

/* ---- Raw bytes ---- */

static bool read_field(const struct fields *raw, struct raw_field field, uint64_t *value)
{
    struct fields f = fields_at(raw, MIN(field.offset, raw->rest.len));

    *value = field.size == 1 ? fields_u8(&f) : fields_word(&f, field.size == 4 ? 4 : 8);
    return !f.overran && (field.size == 1 || field.size == 4 || field.size == 8);
}

static enum perf_state state_of(const struct perf_format *format, uint64_t bits)
{
    char letters[MOST_STATES];
    size_t count = 0;

    for (size_t i = 0; i < format->state_count; i++)
        if (bits & format->states[i].bits)
            letters[count++] = format->states[i].letter;
    return count ? perf_state_of((struct span){letters, count}) : STATE_RUNNABLE;
}

struct perf_sched perf_sched_of(const struct perf_recording *r, const struct perf_sample *sample)
{
    enum { IN_HARDIRQ = 0x08, IN_SOFTIRQ = 0x10, IN_NMI = 0x40 };
    const struct perf_format *format = sample->event->format;
    struct fields raw = perf_fields(r, sample->raw);
    struct perf_sched sched = {0};
    uint64_t value;

    if (!format || !read_field(&raw, format->tid, &value))
        return sched;
    sched.tid = (int32_t)value;
    if (format->state_count && read_field(&raw, format->state, &value))
        sched.state = state_of(format, value);
    if (sample->tid > 0 && read_field(&raw, format->flags, &value))
        sched.is_own_act = !(value & (IN_HARDIRQ | IN_SOFTIRQ | IN_NMI));
    return sched;
}
