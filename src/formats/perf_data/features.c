/* The features of a recording: the sections after a file's records, or records in a pipe. */
#include <inttypes.h>
#include <sys/utsname.h>

#include "base/human.h"
#include "base/text.h"
#include "formats/perf_data/tracing.h"
#include "symbols/binary/build_id.h"

static struct span take_string(struct fields *f)
{
    return fields_padded(f, fields_u32(f));
}

static const char *read_text(struct perf_recording *r, struct fields *f)
{
    return arena_copy(&r->arena, take_string(f));
}

static const char *read_cpu_count(struct perf_recording *r, struct fields *f)
{
    fields_u32(f); /* available; those online follow */
    return arena_printf(&r->arena, "%" PRIu32, fields_u32(f));
}

static const char *read_memory(struct perf_recording *r, struct fields *f)
{
    uint64_t bytes = fields_u64(f) * 1024 & INT64_MAX;

    return arena_copy(&r->arena,
                      span_of(human_weight(decimal_whole((int64_t)bytes), "bytes").text));
}

static const char *read_clock(struct perf_recording *r, struct fields *f)
{
    fields_bytes(f, 8); /* version, clock id */
    return arena_printf(&r->arena, "%s", human_date(fields_u64(f)).text);
}

static const char *read_command(struct perf_recording *r, struct fields *f)
{
    struct buf line = {0};

    for (uint32_t count = fields_u32(f); count && !f->overran; count--) {
        const char *word = read_text(r, f);
        struct span option = span_of(word);

        if (span_strip_prefix(&option, "--gc-fake-mmap=") ||
            span_strip_prefix(&option, "--gc_fake_mmap="))
            r->gc_marker = option.at;
        else if (span_strip_prefix(&option, "--logfile="))
            r->v8_log = option.at;
        buf_separate(&line, " ");
        text_quote_shell(&line, word);
    }
    const char *text = arena_copy(&r->arena, buf_span(&line));
    buf_free(&line);
    return text;
}

static const char *read_event_names(struct perf_recording *r, struct fields *f)
{
    uint32_t count = fields_u32(f), attr_size = fields_u32(f);

    for (uint32_t i = 0; i < count && !f->overran; i++) {
        fields_bytes(f, attr_size);
        uint32_t id_count = fields_u32(f);
        struct span name = take_string(f);
        struct fields ids = perf_fields(r, fields_array(f, id_count, sizeof(uint64_t)));
        uint32_t event = idmap_get(&r->event_of_id, fields_u64(&ids));

        perf_name_event(r, event == NO_ID || ids.overran ? i : event, name);
    }
    return NULL;
}

static const char *read_groups(struct perf_recording *r, struct fields *f)
{
    for (uint32_t count = fields_u32(f); count && !f->overran; count--) {
        take_string(f); /* its name */
        uint32_t leader = fields_u32(f), members = fields_u32(f);

        for (size_t i = leader; i < r->events.len && i - leader < members; i++)
            r->events.at[i].is_grouped = true;
    }
    return NULL;
}

static const char *read_tracing(struct perf_recording *r, struct fields *f)
{
    perf_read_tracing(r, f);
    return NULL;
}

uint32_t perf_build_id(struct perf_recording *r, struct span bytes)
{
    struct buf hex = {0};

    build_id_print(&hex, bytes.at, bytes.len);
    bool is_zero = strspn(buf_text(&hex), "0") == hex.len;
    uint32_t text = is_zero ? 0 : builder_text(r->ld->builder, buf_span(&hex));
    buf_free(&hex);
    return text;
}

void perf_read_build_id(struct perf_recording *r, uint16_t misc, struct fields *body)
{
    enum { HAS_LENGTH = 0x8000, ID_ROOM = 20 };
    enum perf_mode mode = perf_mode_of(misc);

    fields_s32(body); /* the pid of a virtual machine */
    struct span id = fields_bytes(body, ID_ROOM);
    uint8_t length = fields_u8(body);
    fields_bytes(body, 3);
    struct span path = fields_padded(body, body->rest.len);

    if (body->overran || mode == MODE_GUEST_KERNEL || mode == MODE_GUEST_USER)
        return;
    if (mode == MODE_KERNEL && span_starts(span_basename(path), "vmlinux"))
        path = SPAN(PERF_KERNEL);
    uint32_t text = perf_build_id(r, misc & HAS_LENGTH ? span_head(id, length) : id);
    *idmap_slot(&r->build_ids, builder_text(r->ld->builder, path)) = text;
}

static const char *read_build_ids(struct perf_recording *r, struct fields *f)
{
    while (f->rest.len) {
        fields_u32(f); /* the record type */
        uint16_t misc = fields_u16(f);
        uint64_t size = fields_u16(f);
        struct fields body = perf_fields(r, fields_bytes(f, size - PERF_RECORD_HEADER));

        perf_read_build_id(r, misc, &body);
    }
    return NULL;
}

static const struct feature {
    enum perf_feature number;
    const char *name;
    /* Returns the line for the info report, if there is one. */
    const char *(*read)(struct perf_recording *r, struct fields *f);
} features[] = {
    {FEATURE_COMMAND, "command line", read_command},
    {FEATURE_CLOCK, "recorded", read_clock},
    {FEATURE_HOST, "host", read_text},
    {FEATURE_RELEASE, "kernel release", read_text},
    {FEATURE_ARCHITECTURE, "architecture", read_text},
    {FEATURE_CPU, "CPU", read_text},
    {FEATURE_CPU_COUNT, "CPUs online", read_cpu_count},
    {FEATURE_MEMORY, "memory", read_memory},
    {FEATURE_VERSION, "perf version", read_text},
    {FEATURE_BUILD_IDS, "build ids", read_build_ids},
    {FEATURE_EVENT_NAMES, "event names", read_event_names},
    {FEATURE_GROUPS, "groups of events", read_groups},
    {FEATURE_TRACING, "formats of tracepoints", read_tracing},
};

static const struct feature *find_feature(uint64_t number)
{
    for (size_t i = 0; i < ARRAY_LEN(features); i++)
        if (features[i].number == number)
            return &features[i];
    return NULL;
}

bool perf_wants_feature(uint64_t feature)
{
    return find_feature(feature) != NULL;
}

void perf_read_feature(struct perf_recording *r, uint64_t number, struct span content)
{
    const struct feature *feature = find_feature(number);
    struct fields f = perf_fields(r, content);

    if (!feature || !content.len)
        return;
    const char *text = feature->read(r, &f);
    if (f.overran)
        load_damage(r->ld, "the header's section for the %s is damaged", feature->name);
    else if (text && *text)
        r->about[number] = text;
    r->is_ours |= number == FEATURE_VERSION && text && span_starts(span_of(text), PACKAGE_NAME);
}

bool perf_is_from_elsewhere(const struct perf_recording *r)
{
    struct utsname here;

    return r->about[FEATURE_HOST] && uname(&here) == 0 &&
           strcmp(here.nodename, r->about[FEATURE_HOST]) != 0;
}

void perf_state_features(const struct perf_recording *r)
{
    for (size_t i = 0; i < ARRAY_LEN(features); i++)
        if (r->about[features[i].number])
            builder_fact(r->ld->builder, features[i].name, "%s", r->about[features[i].number]);
}

void perf_recording_free(struct perf_recording *r)
{
    vec_free(&r->events);
    idmap_free(&r->event_of_id);
    idmap_free(&r->build_ids);
    arena_free(&r->arena);
}
