/* The result of Ruby's stackprof, as JSON. */
#include <inttypes.h>

#include "formats/json/document.h"
#include "formats/readers.h"

struct ruby_frame {
    uint32_t name, file; /* in `strings` */
    uint32_t line;
    uint32_t location; /* or NO_ID, until a stack has it */
};

struct stackprof {
    struct load *ld;
    struct json *json;
    struct strtab strings;
    uint32_t mode, version; /* in `strings` */
    int64_t interval, missed;
    bool has_frames, has_raw;
    struct idmap frame_ids;
    VEC(struct ruby_frame) frames;
    VEC(uint64_t) raw; /* records: a depth, so many frame ids from the root, and a count */
    i64_vec deltas;    /* one for each sample */
    uint32_t thread, metric;
    int64_t time;
};

/* ---- Reading ---- */

static void read_frame(struct stackprof *s, uint64_t id)
{
    struct ruby_frame frame = {.location = NO_ID};
    struct span key;

    while (json_member(s->json, &key)) {
        if (span_is(key, "name"))
            frame.name = take_text(s->json, &s->strings);
        else if (span_is(key, "file"))
            frame.file = take_text(s->json, &s->strings);
        else if (span_is(key, "line"))
            frame.line = position_of(take_number(s->json, 0));
        else
            json_skip(s->json);
    }
    if (span_is(text_of(&s->strings, frame.file), "<cfunc>"))
        frame.file = frame.line = 0;
    *idmap_slot(&s->frame_ids, id) = (uint32_t)s->frames.len;
    vec_push(&s->frames, frame);
}

static void read_frames(struct stackprof *s)
{
    struct span key;
    uint64_t id;

    s->has_frames = json_object(s->json);
    while (s->has_frames && json_member(s->json, &key)) {
        if (!span_to_u64(key, &id))
            json_skip(s->json);
        else if (json_object(s->json))
            read_frame(s, id);
    }
}

/* Ids take all 64 bits. What is no number stays in its place, so that records keep theirs. */
static void read_raw(struct stackprof *s)
{
    s->has_raw = json_array(s->json);
    while (s->has_raw && json_element(s->json)) {
        struct span text;
        uint64_t number;

        if (!json_text(s->json, &text) || !span_to_u64(text, &number))
            number = UINT64_MAX;
        if (!s->json->state)
            vec_push(&s->raw, number);
    }
}

static bool stackprof_take(void *state, enum json_place place, struct span key)
{
    struct stackprof *s = state;

    if (place != JSON_AT_TOP)
        return false;
    if (span_is(key, "frames"))
        read_frames(s);
    else if (span_is(key, "raw"))
        read_raw(s);
    else if (span_is(key, "raw_timestamp_deltas"))
        take_numbers(s->json, FROM_MICROSECONDS, &s->deltas);
    else if (span_is(key, "mode"))
        s->mode = take_text(s->json, &s->strings);
    else if (span_is(key, "version"))
        s->version = take_text(s->json, &s->strings);
    else if (span_is(key, "interval"))
        json_integer(s->json, &s->interval);
    else if (span_is(key, "missed_samples"))
        json_integer(s->json, &s->missed);
    else
        return false;
    return true;
}

/* ---- Building ---- */

static bool has_mode(const struct stackprof *s, const char *mode)
{
    return span_is(text_of(&s->strings, s->mode), mode);
}

/* These are no rules in data/, as those cannot see the mode: in any other, they are working. */
static bool is_waiting(const struct stackprof *s, uint64_t leaf)
{
    static const char *const waits[] = {
        "Kernel#sleep",     "IO.select",   "Kernel#select",  "IO#wait_readable",
        "IO#wait_writable", "Thread#join", "Thread#value",   "Process.wait",
        "Process.waitpid",  "Queue#pop",   "SizedQueue#pop", "ConditionVariable#wait",
        "Mutex#lock",       "Mutex#sleep", "Kernel#system",  "Kernel#`"};
    uint32_t frame = idmap_get(&s->frame_ids, leaf);
    struct span name = text_of(&s->strings, frame == NO_ID ? 0 : s->frames.at[frame].name);

    span_strip_prefix(&name, "Thread::");
    for (size_t i = 0; i < ARRAY_LEN(waits); i++)
        if (span_is(name, waits[i]))
            return has_mode(s, "wall");
    return false;
}

/* A frame has no `start`, since a method and its blocks may share a name, and are one function. */
static uint32_t location_of(struct stackprof *s, uint64_t id)
{
    uint32_t index = idmap_get(&s->frame_ids, id);
    struct ruby_frame unknown = {.location = NO_ID};
    struct ruby_frame *frame = index == NO_ID ? &unknown : &s->frames.at[index];

    if (index == NO_ID)
        load_damage(s->ld, "a stack has the frame %" PRIu64 ", which the file lacks", id);
    if (frame->location == NO_ID)
        frame->location =
            builder_frame(s->ld->builder, NO_MAPPING, NO_OFFSET,
                          &(struct frame_text){.name = text_of(&s->strings, frame->name),
                                               .file = text_of(&s->strings, frame->file),
                                               .line = frame->line});
    return frame->location;
}

static bool add_record(struct stackprof *s, const uint64_t *ids, size_t depth, size_t *timed)
{
    struct builder *b = s->ld->builder;
    uint8_t flags = depth && is_waiting(s, ids[depth - 1]) ? SAMPLE_BLOCKED : 0;
    int64_t count = (int64_t)ids[depth], step = s->deltas.len ? 1 : count;
    uint32_t stack = EMPTY_STACK;

    if (!load_check_depth(s->ld, depth))
        return false;
    for (size_t i = 0; i < depth; i++)
        stack = builder_stack(b, stack, location_of(s, ids[i]));
    for (; count > 0; count -= step) {
        uint32_t sample = builder_sample(b, stack, s->thread, flags);

        if (s->deltas.len) {
            s->time = time_after(s->time, s->deltas.at[(*timed)++]);
            builder_time(b, sample, s->time, 0);
        }
        if (!load_weigh(s->ld, sample, s->metric, decimal_whole(step)))
            return false;
    }
    return true;
}

/* Drops what follows the whole records, and the times unless each sample has one. */
static void keep_what_is_whole(struct stackprof *s)
{
    const uint64_t *raw = s->raw.at;
    size_t at = 0;
    int128 samples = 0;

    while (at + 1 < s->raw.len && raw[at] < s->raw.len - at - 1 &&
           raw[at + 1 + raw[at]] <= INT64_MAX) {
        samples += raw[at + 1 + raw[at]];
        at += raw[at] + 2;
    }
    if (at < s->raw.len && !s->json->state)
        load_damage(s->ld, "'raw' has no whole record at element %zu; what came before is kept",
                    at);
    s->raw.len = at;
    if (s->deltas.len && s->deltas.len < samples) {
        load_notice(s->ld, "only the first %zu samples have times, so none are used",
                    s->deltas.len);
        s->deltas.len = 0;
    }
}

static void describe_capture(struct stackprof *s)
{
    struct builder *b = s->ld->builder;
    struct capture *capture = builder_capture(b);
    struct buf kind = {0};

    buf_printf(&kind, "stackprof in %s mode", strtab_text(&s->strings, s->mode));
    capture->kind = builder_text_of(b, builder_text(b, buf_span(&kind)));
    buf_free(&kind);
    capture->advice[LACK_TIMES] = "Record with a newer stackprof, which times each sample.";
    capture->advice[LACK_THREAD_IDS] = "stackprof does not tell threads apart.";
    capture->advice[LACK_BLOCKED] = "Only mode: :wall samples waiting.";
    if (s->interval > 0)
        builder_fact(b, "interval", "%" PRId64 " %s", s->interval,
                     has_mode(s, "object") ? "allocations" : "microseconds");
    if (s->missed > 0 && !has_mode(s, "object")) /* there, it counts those between samples */
        builder_fact(b, "missed samples", "%" PRId64, s->missed);
    s->thread = builder_add_thread(b, NO_NUMBER, NO_NUMBER);
    builder_edit_thread(b, s->thread)->name = builder_text(b, SPAN("Ruby"));
    s->metric = builder_metric(b, SPAN("samples"), SPAN("count"), METRIC_AT_START);
    builder_edit_metric(b, s->metric)->is_no_time = !has_mode(s, "wall") && !has_mode(s, "cpu");
}

static bool stackprof_build(void *state)
{
    struct stackprof *s = state;
    struct span version = text_of(&s->strings, s->version);
    size_t timed = 0;

    if (version.len && !span_starts(version, "1.") && !span_is(version, "1"))
        return load_fail(s->ld, "this is version %.*s of stackprof's format; only 1.x is read",
                         SPAN_BRIEF(version));
    if (!s->has_raw && s->frames.len && !s->json->state)
        return load_fail(s->ld, "this stackprof profile has sums and no stacks; "
                                "record with raw: true");
    keep_what_is_whole(s);
    describe_capture(s);
    for (size_t at = 0; at < s->raw.len; at += s->raw.at[at] + 2)
        if (!add_record(s, &s->raw.at[at + 1], s->raw.at[at], &timed))
            return false;
    return true;
}

static void *stackprof_open(struct json_document *document)
{
    struct stackprof *s = NEW(struct stackprof);

    *s = (struct stackprof){.ld = document->ld, .json = &document->json};
    return s;
}

static enum probe stackprof_claim(const void *state)
{
    const struct stackprof *s = state;

    return s->has_frames && s->mode ? PROBE_SURE : PROBE_NO;
}

static void stackprof_close(void *state)
{
    struct stackprof *s = state;

    strtab_free(&s->strings);
    idmap_free(&s->frame_ids);
    vec_free(&s->frames);
    vec_free(&s->raw);
    vec_free(&s->deltas);
    free(s);
}

static enum probe stackprof_probe(struct span head)
{
    struct span text = json_below_banner(head);

    return json_mentions(text, "mode") && json_mentions(text, "interval") &&
                   json_mentions(text, "frames")
               ? PROBE_SURE
               : PROBE_NO;
}

static const struct json_format stackprof_json = {
    .open = stackprof_open,
    .take = stackprof_take,
    .claim = stackprof_claim,
    .build = stackprof_build,
    .close = stackprof_close,
};

const struct reader reader_stackprof = {
    .name = "stackprof",
    .summary = "Ruby's stackprof, recorded with raw: true and saved as JSON",
    .probe = stackprof_probe,
    .read = json_document_read,
    .json = &stackprof_json,
};
