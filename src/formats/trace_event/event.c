#include "formats/trace_event/event.h"

#include <inttypes.h>

enum { MOST_ARGS = 2000 };

struct trace_id trace_take_id(struct trace *t)
{
    struct trace_id id = no_id;
    struct span text;

    if (char_is_digit(*t->json->in->next) || json_peek(t->json) != JSON_STRING)
        json_integer(t->json, &id.number);
    else if (json_text(t->json, &text) && !span_to_i64(text, &id.number))
        id = (struct trace_id){NO_NUMBER, strtab_add(&t->strings, text)};
    return id;
}

/* ---- Titles ---- */

/* Starts fetching the title's entry, which arrives while the rest of the event is scanned. */
void trace_take_title_part(struct trace *t, enum title_part part)
{
    struct span text;

    if (!json_text(t->json, &text))
        return;
    struct digest digest = hash_digest(text);
    t->title_key.low += hash_mix(part, digest.low);
    t->title_key.high += digest.high >> part;
    memo_prefetch(&t->title_ids, t->title_key);
    buf_add(&t->title[part], text);
}

void trace_begin_title(struct trace *t)
{
    for (size_t i = 0; i < TITLE_PART_COUNT; i++)
        if (t->title[i].len)
            buf_clear(&t->title[i]);
    t->title_key = (struct digest){0};
}

uint32_t trace_intern_part(struct trace *t, enum title_part part)
{
    return strtab_add(&t->strings, buf_span(&t->title[part]));
}

/* Arguments can be megabytes long. A digest of the whole keeps apart those that start alike. */
static void settle_args(struct trace *t)
{
    struct buf *args = &t->title[TITLE_ARGS];
    uint64_t digest = hash_digest(buf_span(args)).low;
    size_t kept = MOST_ARGS;

    t->title_key.low += hash_mix(TITLE_ARGS, digest);
    if (args->len <= kept)
        return;
    while (kept && (args->at[kept] & 0xc0) == 0x80)
        kept--;
    buf_cut(args, kept);
    buf_printf(args, "... #%016" PRIx64, digest);
}

uint32_t trace_end_title(struct trace *t, struct trace_place place)
{
    if (place.file || place.start_line)
        t->title_key.low += hash_record(&place, sizeof place).low;
    if (t->title[TITLE_ARGS].len)
        settle_args(t);

    uint32_t *id = memo_slot(&t->title_ids, t->title_key);
    if (*id == NO_ID) {
        *id = (uint32_t)t->titles.len;
        vec_push(&t->titles, (struct trace_title){.name = trace_intern_part(t, TITLE_NAME),
                                                  .category = trace_intern_part(t, TITLE_CATEGORY),
                                                  .args = trace_intern_part(t, TITLE_ARGS),
                                                  .place = place});
    }
    return *id;
}

/* ---- Arguments ---- */

/* Skips an argument, and spells it out if slices are told apart by them. */
static void note_argument(struct trace *t, struct span key)
{
    struct buf *args = &t->title[TITLE_ARGS];

    if (!t->tells_by_args) {
        json_skip(t->json);
        return;
    }
    buf_separate(args, ", ");
    if (!span_is(key, "detail")) { /* Clang's subject of a slice needs no key */
        buf_add(args, key);
        buf_putc(args, '=');
    }
    json_describe(t->json, args);
}

/* The same, and keeps its value until the event ends. */
static void keep_argument(struct trace *t, const char *key, enum argument argument)
{
    struct buf *args = &t->title[TITLE_ARGS], *value = &t->arguments[argument];

    t->has_arguments = true;
    buf_clear(value);
    json_describe(t->json, value);
    if (t->tells_by_args) {
        buf_separate(args, ", ");
        buf_printf(args, "%s=", key);
        buf_add(args, buf_span(value));
    }
}

uint32_t trace_intern_argument(struct trace *t, enum argument argument)
{
    return strtab_add(&t->strings, buf_span(&t->arguments[argument]));
}

/* To other writers than py-spy, a filename is what the slice works on. */
struct trace_place trace_place_in_arguments(struct trace *t)
{
    int64_t line;

    if (!t->arguments[ARGUMENT_FILENAME].len || !title_is(t, TITLE_CATEGORY, "py-spy"))
        return (struct trace_place){0};
    return (struct trace_place){
        .file = trace_intern_argument(t, ARGUMENT_FILENAME),
        .line = span_to_i64(buf_span(&t->arguments[ARGUMENT_LINE]), &line) ? position_of(line) : 0,
    };
}

/* Only the event's name tells whether this is part of a profile, and that may come later. */
static void read_data(struct trace *t, struct event *event)
{
    bool may_be_profile = event->phase != 'X' && event->phase != 'B';
    struct span key;

    event->has_data = true;
    if (!json_object(t->json))
        return;
    while (json_member(t->json, &key)) {
        bool is_timing = span_is(key, "timeDeltas") || span_is(key, "lines") ||
                         span_is(key, "startTime") || span_is(key, "endTime");

        if (span_is(key, "cpuProfile"))
            v8_read_object(&t->v8);
        else if (is_timing && may_be_profile)
            v8_member(&t->v8, key);
        else if (span_is(key, "source") && may_be_profile)
            keep_argument(t, "source", ARGUMENT_SOURCE);
        else
            note_argument(t, key);
    }
}

static void read_args(struct trace *t, struct event *event)
{
    struct span key;

    if (!json_object(t->json))
        return;
    while (json_member(t->json, &key)) {
        if (span_is(key, "name")) {
            keep_argument(t, "name", ARGUMENT_NAME);
        } else if (span_is(key, "filename")) {
            keep_argument(t, "filename", ARGUMENT_FILENAME);
        } else if (span_is(key, "line")) {
            keep_argument(t, "line", ARGUMENT_LINE);
        } else if (!span_is(key, "data")) {
            note_argument(t, key);
        } else if (json_peek(t->json) == JSON_OBJECT) {
            read_data(t, event);
        } else {
            note_argument(t, SPAN("data")); /* peeking may have moved the key */
        }
    }
}

/* ---- Events ---- */

static void read_members(struct trace *t, struct event *event)
{
    struct json *j = t->json;
    struct span key, text;

    while (json_member(j, &key)) {
        if (span_is(key, "name")) {
            trace_take_title_part(t, TITLE_NAME);
        } else if (span_is(key, "cat")) {
            trace_take_title_part(t, TITLE_CATEGORY);
        } else if (span_is(key, "ph")) {
            if (json_text(j, &text) && text.len == 1)
                event->phase = text.at[0];
        } else if (span_is(key, "pid")) {
            event->pid = trace_take_id(t);
        } else if (span_is(key, "tid")) {
            event->tid = trace_take_id(t);
        } else if (span_is(key, "ts")) {
            event->ts = take_time(j, FROM_MICROSECONDS);
        } else if (span_is(key, "dur")) {
            event->dur = take_time(j, FROM_MICROSECONDS);
        } else if (span_is(key, "tts")) {
            event->tts = take_time(j, FROM_MICROSECONDS);
        } else if (span_is(key, "tdur")) {
            event->tdur = take_time(j, FROM_MICROSECONDS);
        } else if (span_is(key, "args")) {
            read_args(t, event);
            event->is_whole = j->state == JSON_MALFORMED;
        } else if (span_is(key, "id")) {
            json_describe(j, &t->id);
        } else {
            json_skip(j);
        }
    }
    /* Luau does not escape its arguments, which come last. Dropping the B would misplace its E. */
    event->is_whole &= event->phase == 'B' && !same_id(event->tid, no_id);
    event->is_whole |= !j->state;
}

bool trace_read_event(struct trace *t, struct event *event)
{
    *event = (struct event){.pid = no_id, .tid = no_id};
    event->ts = event->dur = event->tts = event->tdur = NO_TIME;
    trace_begin_title(t);
    if (t->id.len)
        buf_clear(&t->id);
    for (size_t i = 0; t->has_arguments && i < ARGUMENT_COUNT; i++)
        buf_clear(&t->arguments[i]);
    t->has_arguments = false;
    if (!json_object(t->json))
        return false;
    read_members(t, event);
    return true;
}

static void scan_event(struct trace *t, struct notes *notes)
{
    const struct input *in = t->json->in;
    const char *start = in->next;
    uint64_t line = in->line;
    struct event event;

    if (!trace_read_event(t, &event) || t->json->state || !event_is_slice(&event) ||
        event.pid.text || event.tid.text || trace_place_in_arguments(t).file)
        return;
    if (t->title[TITLE_ARGS].len)
        settle_args(t);

    struct slice_note *slice = notes_add(notes, sizeof *slice);
    slice->note.bytes = span_between(start, in->next);
    slice->note.lines = (uint32_t)(in->line - line);
    slice->event = event;
    slice->title_key = t->title_key;
}

/* Reads the piece as a damaged trace of its own, and keeps only the notes. */
static void scan_events(struct span piece, const void *request, struct notes *notes)
{
    enum { DEPTH_OF_EVENTS = 2 };
    struct input in = {.next = piece.at, .end = piece.at + piece.len, .state = INPUT_ENDED};
    struct json json = {.in = &in, .state = JSON_MALFORMED};
    struct trace t = {.json = &json,
                      .v8.json = &json,
                      .tells_by_args = ((const struct load_request *)request)->trace_args};

    for (; json_resume(&json, DEPTH_OF_EVENTS); json.state = JSON_MALFORMED)
        while (json_element(&json))
            scan_event(&t, notes);
    trace_free(&t);
    json_free(&json);
}

const struct scanner trace_scanner = {.piece = scan_events};

void trace_free(struct trace *trace)
{
    for (size_t i = 0; i < trace->threads.len; i++)
        vec_free(&trace->threads.at[i].slices);
    strtab_free(&trace->strings);
    memo_free(&trace->thread_ids);
    memo_free(&trace->process_ids);
    memo_free(&trace->title_ids);
    memo_free(&trace->profile_ids);
    vec_free(&trace->threads);
    vec_free(&trace->process_names);
    vec_free(&trace->titles);
    vec_free(&trace->cpu_times);
    vec_free(&trace->profile_threads);
    vec_free(&trace->frames);
    vec_free(&trace->samples);
    for (size_t i = 0; i < TITLE_PART_COUNT; i++)
        buf_free(&trace->title[i]);
    for (size_t i = 0; i < ARGUMENT_COUNT; i++)
        buf_free(&trace->arguments[i]);
    buf_free(&trace->id);
    v8_free(&trace->v8);
}
