/* The syntax of Trace Event JSON. */
#include "formats/trace_event/trace.h"

#include <inttypes.h>

#include "formats/json/document.h"
#include "formats/readers.h"

enum { MOST_ARGS = 2000, MOST_CPU_TIMES = (1 << 30) - 1 };

struct event {
    char phase;
    struct trace_id pid, tid;
    int64_t ts, dur, tts, tdur;
    bool has_data; /* args.data, which went to the open part of a V8 profile */
    bool is_whole; /* all but its arguments was read */
};

static const struct trace_id no_id = {NO_NUMBER, 0};

/* ---- Threads and titles ---- */

static struct trace_id take_id(struct trace *t)
{
    struct trace_id id = no_id;
    struct span text;

    if (char_is_digit(*t->json->in->next) || json_peek(t->json) != JSON_STRING)
        json_integer(t->json, &id.number);
    else if (json_text(t->json, &text) && !span_to_i64(text, &id.number))
        id = (struct trace_id){NO_NUMBER, strtab_add(&t->strings, text)};
    return id;
}

static uint32_t process_of(struct trace *t, struct trace_id pid)
{
    uint32_t *process = memo_slot(&t->process_ids, hash_record(&pid, sizeof pid));

    if (*process == NO_ID) {
        *process = (uint32_t)t->process_names.len;
        vec_push(&t->process_names, (uint32_t)pid.text);
    }
    return *process;
}

static bool same_id(struct trace_id a, struct trace_id b)
{
    return a.number == b.number && a.text == b.text;
}

static uint32_t thread_of(struct trace *t, struct trace_id pid, struct trace_id tid)
{
    if (t->threads.len && same_id(t->threads.at[t->last_thread].tid, tid) &&
        same_id(t->threads.at[t->last_thread].pid, pid))
        return t->last_thread;

    const struct trace_id key[] = {pid, tid};
    uint32_t *thread = memo_slot(&t->thread_ids, hash_record(key, sizeof key));
    if (*thread == NO_ID) {
        *thread = (uint32_t)t->threads.len;
        vec_push(&t->threads, (struct trace_thread){.pid = pid,
                                                    .tid = tid,
                                                    .name = (uint32_t)tid.text,
                                                    .process = process_of(t, pid),
                                                    .in_model = NO_ID});
    }
    return t->last_thread = *thread;
}

/* Starts fetching the title's entry, which arrives while the rest of the event is scanned. */
static void take_title_part(struct trace *t, enum title_part part)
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

static void begin_title(struct trace *t)
{
    for (size_t i = 0; i < TITLE_PART_COUNT; i++)
        if (t->title[i].len)
            buf_clear(&t->title[i]);
    t->title_key = (struct digest){0};
}

static uint32_t intern_part(struct trace *t, enum title_part part)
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

static bool title_is(const struct trace *t, enum title_part part, const char *text)
{
    return span_is(buf_span(&t->title[part]), text);
}

static uint32_t end_title(struct trace *t, struct trace_place place)
{
    if (place.file || place.start_line)
        t->title_key.low += hash_record(&place, sizeof place).low;
    if (t->title[TITLE_ARGS].len)
        settle_args(t);

    uint32_t *id = memo_slot(&t->title_ids, t->title_key);
    if (*id == NO_ID) {
        *id = (uint32_t)t->titles.len;
        vec_push(&t->titles, (struct trace_title){.name = intern_part(t, TITLE_NAME),
                                                  .category = intern_part(t, TITLE_CATEGORY),
                                                  .args = intern_part(t, TITLE_ARGS),
                                                  .place = place});
    }
    return *id;
}

/* ---- Arguments ---- */

/* Skips an argument, and spells it out if slices are told apart by them. */
static void note_argument(struct trace *t, struct span key)
{
    struct buf *args = &t->title[TITLE_ARGS];

    if (!t->ld->request->trace_args) {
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
    if (t->ld->request->trace_args) {
        buf_separate(args, ", ");
        buf_printf(args, "%s=", key);
        buf_add(args, buf_span(value));
    }
}

static uint32_t intern_argument(struct trace *t, enum argument argument)
{
    return strtab_add(&t->strings, buf_span(&t->arguments[argument]));
}

/* To other writers than py-spy, a filename is what the slice works on. */
static struct trace_place place_in_arguments(struct trace *t)
{
    int64_t line;

    if (!t->arguments[ARGUMENT_FILENAME].len || !title_is(t, TITLE_CATEGORY, "py-spy"))
        return (struct trace_place){0};
    return (struct trace_place){
        .file = intern_argument(t, ARGUMENT_FILENAME),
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

static void read_event(struct trace *t, struct event *event)
{
    struct json *j = t->json;
    struct span key, text;

    while (json_member(j, &key)) {
        if (span_is(key, "name")) {
            take_title_part(t, TITLE_NAME);
        } else if (span_is(key, "cat")) {
            take_title_part(t, TITLE_CATEGORY);
        } else if (span_is(key, "ph")) {
            if (json_text(j, &text) && text.len == 1)
                event->phase = text.at[0];
        } else if (span_is(key, "pid")) {
            event->pid = take_id(t);
        } else if (span_is(key, "tid")) {
            event->tid = take_id(t);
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

static void add_slice(struct trace *t, const struct event *event, enum slice_phase phase)
{
    struct slice slice = {.start = event->ts, .phase = phase};
    int64_t cpu = event->phase == 'X' ? event->tdur : event->tts;

    if (event->ts == NO_TIME) {
        load_skip(t->ld, "the event that ends at byte %" PRIu64 " has no usable ts; it is skipped",
                  input_offset(t->ld->in));
        return;
    }
    slice.title = end_title(t, place_in_arguments(t));
    if (event->phase == 'X')
        slice.duration = event->dur != NO_TIME ? event->dur : MAX(event->tdur, 0);
    if (slice.duration < 0) {
        load_skip(t->ld,
                  "the event that ends at byte %" PRIu64 " has a negative dur; it counts as 0",
                  input_offset(t->ld->in));
        slice.duration = 0;
    }
    if (cpu != NO_TIME && t->cpu_times.len < MOST_CPU_TIMES) {
        vec_push(&t->cpu_times, cpu);
        slice.cpu = t->cpu_times.len & MOST_CPU_TIMES;
    }
    uint32_t thread = thread_of(t, event->pid, event->tid);
    vec_push(&t->threads.at[thread].slices, slice);
}

/*
 * From Clang 19, the time in a header is an async pair. Each e directly follows its b, which
 * pairs them even where times are equal. Failing that, they are paired like B and E.
 */
static void add_header_event(struct trace *t, const struct event *event)
{
    uint32_t index = thread_of(t, event->pid, event->tid);
    struct trace_thread *thread = &t->threads.at[index];
    struct slice *last = thread->slices.len ? &vec_last(&thread->slices) : NULL;

    if (event->phase == 'e' && last && last->phase == SLICE_BEGIN && last->start <= event->ts &&
        t->titles.at[last->title].name == intern_part(t, TITLE_NAME))
        *last = (struct slice){.start = last->start,
                               .duration = event->ts - last->start,
                               .title = last->title,
                               .phase = SLICE_WHOLE};
    else
        add_slice(t, event, event->phase == 'b' ? SLICE_BEGIN : SLICE_END);
}

static void add_metadata(struct trace *t, const struct event *event, struct span name)
{
    if (span_is(name, "thread_name")) {
        uint32_t thread = thread_of(t, event->pid, event->tid);

        t->threads.at[thread].name = intern_argument(t, ARGUMENT_NAME);
    } else if (span_is(name, "process_name")) {
        uint32_t process = process_of(t, event->pid);

        t->process_names.at[process] = intern_argument(t, ARGUMENT_NAME);
    }
}

/* Ids are unique only within a process. Chunks are written by another thread than was sampled. */
static void add_profile_part(struct trace *t, const struct event *event, struct span name)
{
    uint32_t thread = thread_of(t, event->pid, event->tid);
    uint32_t profile = (uint32_t)t->profile_threads.len;
    struct span source = buf_span(&t->arguments[ARGUMENT_SOURCE]);

    if (!span_is(name, "CpuProfile")) {
        struct digest key = hash_digest(buf_span(&t->id));

        key.low ^= hash_mix(0, t->threads.at[thread].process);
        uint32_t *known = memo_slot(&t->profile_ids, key);
        profile = *known = MIN(*known, profile);
    }
    if (profile == t->profile_threads.len)
        vec_push(&t->profile_threads, thread);
    if (span_is(name, "Profile"))
        t->profile_threads.at[profile] = thread;
    if (span_is(source, "Internal"))
        t->v8.open.source = V8_INTERNAL;
    else if (span_is(source, "Inspector"))
        t->v8.open.source = V8_INSPECTOR;
    t->v8.open.is_chunk = span_is(name, "ProfileChunk");
    v8_keep_part(&t->v8, profile, event->ts);
}

static void add_event(struct trace *t, const struct event *event)
{
    struct span name = buf_span(&t->title[TITLE_NAME]);

    if (event->phase == 'X')
        add_slice(t, event, SLICE_WHOLE);
    else if (event->phase == 'B' || event->phase == 'E')
        add_slice(t, event, event->phase == 'B' ? SLICE_BEGIN : SLICE_END);
    else if ((event->phase == 'b' || event->phase == 'e') && span_is(name, "Source") &&
             title_is(t, TITLE_CATEGORY, "Source"))
        add_header_event(t, event);
    else if (event->phase == 'M')
        add_metadata(t, event, name);
    else if ((event->has_data || event->phase == 'P') &&
             (span_is(name, "Profile") || span_is(name, "ProfileChunk") ||
              span_is(name, "CpuProfile")))
        add_profile_part(t, event, name);
    else if (event->phase)
        t->other_events++;
    else if (name.len || event->ts != NO_TIME) /* an empty event may close the array */
        load_skip(t->ld, "the event that ends at byte %" PRIu64 " has no ph; it is skipped",
                  input_offset(t->ld->in));
}

static void take_event(struct trace *t)
{
    struct event event = {.pid = no_id, .tid = no_id};

    event.ts = event.dur = event.tts = event.tdur = NO_TIME;
    begin_title(t);
    if (t->id.len)
        buf_clear(&t->id);
    for (size_t i = 0; t->has_arguments && i < ARGUMENT_COUNT; i++)
        buf_clear(&t->arguments[i]);
    t->has_arguments = false;
    if (!json_object(t->json)) {
        if (!t->json->state)
            load_skip(t->ld, "what ends at byte %" PRIu64 " is no event; it is skipped",
                      input_offset(t->ld->in));
        return;
    }
    read_event(t, &event);
    t->has_events |= event.phase != 0;
    if (event.is_whole)
        add_event(t, &event);
    if (event.has_data)
        v8_drop_part(&t->v8);
}

/* Warns of bad JSON among the events, and goes on with the next of them if there is one. */
static bool recover(struct trace *t, uint32_t depth)
{
    struct error why;

    if (t->json->state != JSON_MALFORMED)
        return false;
    json_explain(t->json, &why);
    load_skip(t->ld, "%s; the rest of that event is skipped", why.text);
    return json_resume(t->json, depth);
}

static void read_events(struct trace *t)
{
    struct json *j = t->json;
    bool is_between_events;

    if (!json_array(j))
        return;
    uint32_t depth = j->depth;
    do {
        is_between_events = !j->state;
        while (json_element(j)) {
            take_event(t);
            is_between_events = !j->state;
        }
    } while (recover(t, depth));
    /* A bare array need not be closed, and recover has said all there is to say of bad JSON. */
    if (j->state == JSON_MALFORMED || (j->state == JSON_CUT && is_between_events && depth == 1))
        j->state = JSON_FINISHED;
}

/* ---- Sampled stacks, as Hermes writes them ---- */

static void read_frames(struct trace *t)
{
    struct json *j = t->json;
    struct span key;

    if (!json_object(j))
        return;
    while (json_member(j, &key)) {
        struct trace_frame frame = {.id = strtab_add(&t->strings, key)};
        struct trace_place place = {0};

        if (!json_object(j))
            continue;
        begin_title(t);
        while (json_member(j, &key)) {
            if (span_is(key, "name"))
                take_title_part(t, TITLE_NAME);
            else if (span_is(key, "category"))
                take_title_part(t, TITLE_CATEGORY);
            else if (span_is(key, "parent"))
                frame.parent = take_text(j, &t->strings);
            else if (span_is(key, "funcLine"))
                place.start_line = position_of(take_number(j, 0));
            else if (span_is(key, "funcColumn"))
                place.start_column = position_of(take_number(j, 0));
            else
                json_skip(j);
        }
        frame.title = end_title(t, place);
        if (!j->state)
            vec_push(&t->frames, frame);
    }
}

static void read_sample(struct trace *t)
{
    struct json *j = t->json;
    struct trace_sample sample = {.time = NO_TIME, .weight = decimal_whole(1)};
    struct trace_id pid = no_id, tid = no_id;
    struct span key;

    if (!json_object(j))
        return;
    while (json_member(j, &key)) {
        if (span_is(key, "ts"))
            sample.time = take_time(j, FROM_MICROSECONDS);
        else if (span_is(key, "sf"))
            sample.frame = take_text(j, &t->strings);
        else if (span_is(key, "weight"))
            json_decimal(j, &sample.weight);
        else if (span_is(key, "pid"))
            pid = take_id(t);
        else if (span_is(key, "tid"))
            tid = take_id(t);
        else
            json_skip(j);
    }
    sample.thread = thread_of(t, pid, tid);
    if (!j->state)
        vec_push(&t->samples, sample);
}

/* ---- The reader ---- */

static void *trace_open(struct json_document *document)
{
    struct trace *state = NEW(struct trace);

    state->ld = state->v8.ld = document->ld;
    state->json = state->v8.json = &document->json;
    return state;
}

static bool trace_take(void *state, enum json_place place, struct span key)
{
    struct trace *t = state;

    if (place == JSON_IN_SAMPLES && json_peek(t->json) == JSON_OBJECT) { /* V8's are numbers */
        read_sample(t);
    } else if (place == JSON_BARE_ARRAY) {
        read_events(t);
    } else if (place == JSON_AT_TOP && span_is(key, "traceEvents")) {
        t->has_events = true;
        read_events(t);
    } else if (place == JSON_AT_TOP && span_is(key, "stackFrames")) {
        t->has_events = true;
        read_frames(t);
    } else {
        return false;
    }
    return true;
}

/* Not sure, so that the CPU profiles in a trace count for more than its slices. */
static enum probe trace_claim(const void *state)
{
    const struct trace *t = state;

    return t->has_events ? PROBE_LIKELY : PROBE_NO;
}

static void trace_close(void *state)
{
    struct trace *trace = state;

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
    free(trace);
}

static enum probe trace_probe(struct span head)
{
    static const char *const sure[] = {"traceEvents", "ph", NULL};
    enum probe answer = json_document_probe(head, sure, "sf");
    struct span text = json_below_banner(head);

    /* Long JSON of any format may have shown no telling key yet, and some reader must take it. */
    if (!answer && head.len == PROBE_BYTES && text.len)
        return text.len == span_trim_left(head).len ? PROBE_LIKELY : PROBE_MAYBE;
    return answer;
}

static const struct json_format trace_json = {
    .open = trace_open,
    .take = trace_take,
    .claim = trace_claim,
    .build = trace_build,
    .close = trace_close,
};

const struct reader reader_trace_event = {
    .name = "trace-event",
    .summary = "Trace Event JSON, from Chrome, clang -ftime-trace, Bazel, VizTracer and others",
    .probe = trace_probe,
    .read = json_document_read,
    .json = &trace_json,
};
