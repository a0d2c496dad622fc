/*
 * The four kinds of capture that are JSON. Keys come in any order, so what a file is may show only
 * at its end: a probe just claims the file, and one pass hands each key to the format that has it.
 */
#include <inttypes.h>

#include "formats/firefox/firefox.h"
#include "formats/readers.h"
#include "formats/speedscope/speedscope.h"
#include "formats/trace_event/trace.h"
#include "io/json_slabs.h"

struct document {
    struct load *ld;
    struct json json;
    struct trace trace;
    struct v8 file_v8, traced_v8; /* the profile that the file is, and those inside its events */
    struct speedscope speedscope;
    struct firefox firefox;
};

/* ---- Reading ---- */

/* A trace's samples are objects; those of a V8 profile are node ids. */
static void read_samples(struct document *d)
{
    if (!json_array(&d->json))
        return;
    while (json_element(&d->json)) {
        if (json_peek(&d->json) == JSON_OBJECT)
            trace_read_sample(&d->trace);
        else
            v8_add_sample(&d->file_v8);
    }
}

static void read_shared(struct document *d)
{
    struct span key;

    if (json_object(&d->json))
        while (json_member(&d->json, &key))
            if (!speedscope_shared_member(&d->speedscope, key) &&
                !firefox_shared_member(&d->firefox, key))
                json_skip(&d->json);
}

static void read_members(struct document *d)
{
    struct span key;

    while (json_member(&d->json, &key)) {
        if (span_is(key, "traceEvents")) {
            d->trace.has_events = true;
            trace_read_events(&d->trace);
        } else if (span_is(key, "stackFrames")) {
            d->trace.has_events = true;
            trace_read_frames(&d->trace);
        } else if (span_is(key, "samples")) {
            read_samples(d);
        } else if (span_is(key, "profile")) { /* the inspector's answer to Profiler.stop */
            v8_read_object(&d->file_v8);
        } else if (span_is(key, "shared")) {
            read_shared(d);
        } else if (!v8_member(&d->file_v8, key) && !speedscope_member(&d->speedscope, key) &&
                   !firefox_member(&d->firefox, key)) {
            json_skip(&d->json);
        }
    }
}

static void warn_of_the_end(struct document *d)
{
    struct error why;

    if (d->json.state == JSON_CUT || d->json.state == JSON_MALFORMED) {
        json_explain(&d->json, &why);
        load_skip(d->ld, "%s; what came before is kept", why.text);
    } else if (!json_at_end(&d->json)) {
        load_skip(d->ld, "the JSON ends before byte %" PRIu64 "; what follows is not read",
                  input_offset(d->ld->in));
    }
}

/* ---- Deciding ---- */

static const struct reader *kind_of(const struct document *d)
{
    const char *asked = d->ld->request->format;

    if (asked)
        return reader_named(asked);
    if (d->file_v8.open.has_nodes && d->file_v8.strings.texts.len)
        return &reader_cpuprofile;
    if (d->trace.has_events)
        return d->traced_v8.parts.len ? &reader_cpuprofile : &reader_trace_event;
    if (d->firefox.has_threads)
        return &reader_firefox;
    return d->speedscope.has_profiles ? &reader_speedscope : NULL;
}

static bool build_cpuprofile(struct document *d)
{
    struct builder *b = d->ld->builder;
    const id_vec *threads = &d->trace.profile_threads;

    if (threads->len) {
        for (size_t i = 0; i < threads->len; i++)
            vec_push(&d->traced_v8.threads, trace_model_thread(&d->trace, threads->at[i]));
        builder_fact(b, "slices", "not counted; --input-format trace-event reads them");
        if (!d->traced_v8.nodes.len && !d->traced_v8.columns[V8_SAMPLES].len)
            return load_fail(d->ld, "the CPU profiles in this trace are empty; "
                                    "--input-format trace-event reads its slices");
        return v8_build(&d->traced_v8);
    }

    vec_push(&d->file_v8.threads, v8_file_thread(d->ld));
    v8_keep_part(&d->file_v8, 0, 0);
    return v8_build(&d->file_v8);
}

static bool refuse(struct document *d)
{
    struct error why;

    if (d->json.state != JSON_CUT && d->json.state != JSON_MALFORMED)
        return load_fail(d->ld,
                         "this is JSON of no known kind; of JSON, profnav reads trace-event, "
                         "cpuprofile, speedscope and firefox");
    json_explain(&d->json, &why);
    return load_fail(d->ld, "%s; no samples come before that", why.text);
}

static bool build(struct document *d)
{
    const struct reader *kind = kind_of(d);

    if (!kind)
        return refuse(d);
    warn_of_the_end(d);
    d->ld->in->line = 0;
    builder_capture(d->ld->builder)->format = kind->name;
    if (kind == &reader_cpuprofile)
        return build_cpuprofile(d);
    if (kind == &reader_trace_event)
        return trace_build(&d->trace);
    return kind == &reader_firefox ? firefox_build(&d->firefox) : speedscope_build(&d->speedscope);
}

static bool read_document(struct load *ld)
{
    struct document d = {.ld = ld};

    d.file_v8 = d.traced_v8 = (struct v8){.ld = ld, .json = &d.json};
    d.trace = (struct trace){.ld = ld, .json = &d.json, .v8 = &d.traced_v8};
    d.speedscope = (struct speedscope){.ld = ld, .json = &d.json};
    d.firefox = (struct firefox){.ld = ld, .json = &d.json};
    json_init(&d.json, ld->in);
    if (json_peek(&d.json) == JSON_ARRAY)
        trace_read_events(&d.trace);
    else if (json_object(&d.json))
        read_members(&d);

    bool ok = ld->in->state != INPUT_FAILED && build(&d);
    trace_free(&d.trace);
    v8_free(&d.file_v8);
    v8_free(&d.traced_v8);
    speedscope_free(&d.speedscope);
    firefox_free(&d.firefox);
    json_free(&d.json);
    return ok;
}

/* Lines and bytes in messages are those of the unpacked text, so its name says that. */
static bool read_firefox(struct load *ld)
{
    struct span file;

    if (!json_slabs_recognise(input_peek(ld->in, PROBE_BYTES)))
        return read_document(ld);
    if (!input_peek_all(ld->in, ld->request->symbols.max_size, &file))
        return false;

    struct load unpacked = *ld;
    struct buf name = {0};
    buf_printf(&name, "%s (unpacked)", ld->in->name);
    unpacked.in = json_slabs_open(name.at, file, ld->progress);
    unpacked.in->rereadable = ld->in->rereadable;

    bool ok = read_document(&unpacked);
    if (unpacked.in->state == INPUT_FAILED) {
        input_fail(ld->in, "%s", unpacked.in->error.text);
        ld->in->error.kind = unpacked.in->error.kind;
    }
    input_close(unpacked.in);
    buf_free(&name);
    return ok;
}

/* ---- Probes ---- */

/* `sure`, which ends with NULL, and `likely` are keys that give the format away. */
static enum probe probe_keys(struct span head, const char *const *sure, const char *likely)
{
    struct span text = json_below_banner(head);

    for (; text.len && *sure; sure++)
        if (json_mentions(text, *sure))
            return PROBE_SURE;
    return text.len && json_mentions(text, likely) ? PROBE_LIKELY : PROBE_NO;
}

static enum probe probe_trace_event(struct span head)
{
    enum probe answer = probe_keys(head, (const char *const[]){"traceEvents", "ph", NULL}, "sf");
    struct span text = json_below_banner(head);

    /* Long JSON of any of the four kinds may have shown no telling key yet. */
    if (!answer && head.len == PROBE_BYTES && text.len)
        return text.len == span_trim_left(head).len ? PROBE_LIKELY : PROBE_MAYBE;
    return answer;
}

static enum probe probe_cpuprofile(struct span head)
{
    return probe_keys(head, (const char *const[]){"callFrame", "hitCount", NULL}, "functionName");
}

static enum probe probe_speedscope(struct span head)
{
    return probe_keys(head, (const char *const[]){"startValue", NULL}, "profiles");
}

static enum probe probe_firefox(struct span head)
{
    if (json_slabs_recognise(head))
        return PROBE_SURE;
    return probe_keys(head, (const char *const[]){"preprocessedProfileVersion", "funcTable", NULL},
                      "stackTable");
}

const struct reader reader_trace_event = {
    .name = "trace-event",
    .summary = "Trace Event JSON, from Chrome, clang -ftime-trace, Bazel, VizTracer and others",
    .probe = probe_trace_event,
    .read = read_document,
};

const struct reader reader_cpuprofile = {
    .name = "cpuprofile",
    .summary = "V8 CPU profiles, from node --cpu-prof or inside a DevTools trace",
    .probe = probe_cpuprofile,
    .read = read_document,
};

const struct reader reader_speedscope = {
    .name = "speedscope",
    .summary = "speedscope JSON, from py-spy, rbspy, dotnet-trace and others",
    .probe = probe_speedscope,
    .read = read_document,
};

const struct reader reader_firefox = {
    .name = "firefox",
    .summary = "processed Firefox Profiler JSON or .jslb, from samply, Firefox and Vernier",
    .probe = probe_firefox,
    .read = read_firefox,
};
