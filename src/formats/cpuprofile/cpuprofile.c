/*
 * V8 CPU profiles: a file that is one, or those inside the events of a DevTools trace. And heap
 * profiles, which are the same tree with bytes in place of samples.
 */
#include <inttypes.h>

#include "formats/json/document.h"
#include "formats/readers.h"
#include "formats/trace_event/trace.h"

struct cpuprofile {
    const struct json_document *document;
    struct v8 file; /* the profile that the file itself is */
};

static struct trace *trace_of(const struct cpuprofile *c)
{
    return json_document_state(c->document, &reader_trace_event);
}

static void *cpuprofile_open(struct json_document *document)
{
    struct cpuprofile *c = NEW(struct cpuprofile);

    c->document = document;
    c->file = (struct v8){.ld = document->ld, .json = &document->json};
    return c;
}

static bool cpuprofile_take(void *state, enum json_place place, struct span key)
{
    struct cpuprofile *c = state;

    if (place == JSON_IN_SAMPLES)
        v8_add_sample(&c->file);
    else if (place == JSON_AT_TOP && span_is(key, "profile"))
        v8_read_object(&c->file); /* the inspector's answer to Profiler.stop */
    else
        return place == JSON_AT_TOP && v8_member(&c->file, key);
    return true;
}

static enum probe cpuprofile_claim(const void *state)
{
    const struct cpuprofile *c = state;
    const struct trace *t = trace_of(c);
    bool is_profile = c->file.open.has_nodes && c->file.strings.texts.len && !c->file.is_heap;

    return is_profile || (t->has_events && t->v8.parts.len) ? PROBE_SURE : PROBE_NO;
}

/* node writes a file for each thread: CPU.DATE.TIME.PID.THREAD.SEQUENCE.cpuprofile, or Heap... */
static uint32_t add_file_thread(struct load *ld)
{
    enum { DATE, TIME, PID, THREAD, SEQUENCE, FIELD_COUNT };
    struct span rest = span_basename(span_of(ld->in->name));
    bool has_ids = span_strip_prefix(&rest, "CPU.") || span_strip_prefix(&rest, "Heap.");
    int64_t fields[FIELD_COUNT];
    struct builder *b = ld->builder;
    struct buf name = {0};

    for (size_t i = 0; has_ids && i < FIELD_COUNT; i++)
        has_ids = span_to_i64(span_field(&rest, '.'), &fields[i]);
    buf_puts(&name, "JavaScript");
    if (has_ids && fields[THREAD])
        buf_printf(&name, " worker %" PRId64, fields[THREAD]);

    uint32_t thread = has_ids ? builder_add_thread(b, fields[PID], fields[THREAD])
                              : builder_add_thread(b, NO_NUMBER, NO_NUMBER);
    builder_edit_thread(b, thread)->name = builder_text(b, buf_span(&name));
    buf_free(&name);
    return thread;
}

static bool build_traced(struct trace *t)
{
    for (size_t i = 0; i < t->profile_threads.len; i++)
        vec_push(&t->v8.threads, trace_model_thread(t, t->profile_threads.at[i]));
    builder_fact(t->ld->builder, "slices", "not counted; --input-format trace-event reads them");
    if (!t->v8.nodes.len && !t->v8.columns[V8_SAMPLES].len)
        return load_fail(t->ld, "the CPU profiles in this trace are empty; "
                                "--input-format trace-event reads its slices");
    return v8_build(&t->v8);
}

static bool build_file(struct v8 *file, bool as_heap)
{
    if (file->is_heap != as_heap)
        return load_fail(file->ld, "this is %s V8 heap profile; leave out --input-format",
                         as_heap ? "no" : "a");
    vec_push(&file->threads, add_file_thread(file->ld));
    v8_keep_part(file, 0, 0);
    return v8_build(file);
}

static bool cpuprofile_build(void *state)
{
    struct cpuprofile *c = state;

    if (trace_of(c)->profile_threads.len)
        return build_traced(trace_of(c));
    return build_file(&c->file, false);
}

static void cpuprofile_close(void *state)
{
    struct cpuprofile *c = state;

    v8_free(&c->file);
    free(c);
}

static enum probe cpuprofile_probe(struct span head)
{
    static const char *const sure[] = {"callFrame", "hitCount", NULL};

    return json_document_probe(head, sure, "functionName");
}

static const struct json_format cpuprofile_json = {
    .open = cpuprofile_open,
    .take = cpuprofile_take,
    .claim = cpuprofile_claim,
    .build = cpuprofile_build,
    .close = cpuprofile_close,
};

const struct reader reader_cpuprofile = {
    .name = "cpuprofile",
    .summary = "V8 CPU profiles, from node --cpu-prof or inside a DevTools trace",
    .probe = cpuprofile_probe,
    .read = json_document_read,
    .json = &cpuprofile_json,
};

/* ---- Heap profiles. The reader above takes their values, so their state is the document. ---- */

static struct v8 *file_of(const struct json_document *document)
{
    return &((struct cpuprofile *)json_document_state(document, &reader_cpuprofile))->file;
}

static enum probe heapprofile_claim(const void *document)
{
    return file_of(document)->is_heap ? PROBE_SURE : PROBE_NO;
}

static bool heapprofile_build(void *document)
{
    return build_file(file_of(document), true);
}

static enum probe heapprofile_probe(struct span head)
{
    return json_mentions(json_below_banner(head), "selfSize") ? PROBE_SURE : PROBE_NO;
}

const struct reader reader_heapprofile = {
    .name = "heapprofile",
    .summary = "V8 heap profiles, from node --heap-prof or allocation sampling in DevTools",
    .probe = heapprofile_probe,
    .read = json_document_read,
    .json = &(const struct json_format){.claim = heapprofile_claim, .build = heapprofile_build},
};
