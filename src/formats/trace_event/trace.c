/* The arrays of Trace Event JSON, and what each kind of event means. */
#include <inttypes.h>

#include "formats/json/document.h"
#include "formats/readers.h"
#include "formats/trace_event/event.h"

enum { MOST_CPU_TIMES = (1 << 30) - 1 };

/* ---- Threads ---- */

static uint32_t process_of(struct trace *t, struct trace_id pid)
{
    uint32_t *process = memo_slot(&t->process_ids, hash_record(&pid, sizeof pid));

    if (*process == NO_ID) {
        *process = (uint32_t)t->process_names.len;
        vec_push(&t->process_names, (uint32_t)pid.text);
    }
    return *process;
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

/* ---- Events ---- */

static enum slice_phase slice_phase_of(char phase)
{
    return phase == 'X' ? SLICE_WHOLE : phase == 'B' || phase == 'b' ? SLICE_BEGIN : SLICE_END;
}

/* With NO_ID, the title is that of the event in hand. */
static void add_slice(struct trace *t, const struct event *event, uint32_t title)
{
    struct slice slice = {.start = event->ts, .phase = slice_phase_of(event->phase)};
    int64_t cpu = event->phase == 'X' ? event->tdur : event->tts;

    if (event->ts == NO_TIME) {
        load_skip(t->ld, "the event that ends at byte %" PRIu64 " has no usable ts; it is skipped",
                  input_offset(t->ld->in));
        return;
    }
    slice.title = title != NO_ID ? title : trace_end_title(t, trace_place_in_arguments(t));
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
        t->titles.at[last->title].name == trace_intern_part(t, TITLE_NAME))
        *last = (struct slice){.start = last->start,
                               .duration = event->ts - last->start,
                               .title = last->title,
                               .phase = SLICE_WHOLE};
    else
        add_slice(t, event, NO_ID);
}

static void add_metadata(struct trace *t, const struct event *event, struct span name)
{
    if (span_is(name, "thread_name")) {
        uint32_t thread = thread_of(t, event->pid, event->tid);

        t->threads.at[thread].name = trace_intern_argument(t, ARGUMENT_NAME);
    } else if (span_is(name, "process_name")) {
        uint32_t process = process_of(t, event->pid);

        t->process_names.at[process] = trace_intern_argument(t, ARGUMENT_NAME);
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

    if (event_is_slice(event))
        add_slice(t, event, NO_ID);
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

/* A slice with a title that is known needs no more than its note. */
static bool take_noted_slice(struct trace *t)
{
    struct input *in = t->ld->in;
    const struct slice_note *noted = input_note(in, &trace_scanner), *later = input_later_note(in);
    uint32_t title = noted ? memo_get(&t->title_ids, noted->title_key) : NO_ID;

    if (title == NO_ID)
        return false;
    if (later)
        memo_prefetch(&t->title_ids, later->title_key);
    input_take_note(in, &noted->note);
    add_slice(t, &noted->event, title);
    return true;
}

static void take_event(struct trace *t)
{
    struct event event;

    if (take_noted_slice(t))
        return;
    if (!trace_read_event(t, &event)) {
        if (!t->json->state)
            load_skip(t->ld, "what ends at byte %" PRIu64 " is no event; it is skipped",
                      input_offset(t->ld->in));
        return;
    }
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
        trace_begin_title(t);
        while (json_member(j, &key)) {
            if (span_is(key, "name"))
                trace_take_title_part(t, TITLE_NAME);
            else if (span_is(key, "category"))
                trace_take_title_part(t, TITLE_CATEGORY);
            else if (span_is(key, "parent"))
                frame.parent = take_text(j, &t->strings);
            else if (span_is(key, "funcLine"))
                place.start_line = position_of(take_number(j, 0));
            else if (span_is(key, "funcColumn"))
                place.start_column = position_of(take_number(j, 0));
            else
                json_skip(j);
        }
        frame.title = trace_end_title(t, place);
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
            pid = trace_take_id(t);
        else if (span_is(key, "tid"))
            tid = trace_take_id(t);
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

    state->tells_by_args = document->ld->request->trace_args;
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
    trace_free(state);
    free(state);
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
    .scanner = &trace_scanner,
    .json = &trace_json,
};
