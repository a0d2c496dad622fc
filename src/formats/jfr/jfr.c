/*
 * JDK Flight Recorder files, as the JDK and async-profiler write them. A file is chunks end to end,
 * each with its own classes, constants and clock. Those follow the events that use them, so one
 * chunk at a time is held whole.
 */
#include <inttypes.h>

#include "base/human.h"
#include "base/limits.h"
#include "formats/jfr/events.h"
#include "formats/readers.h"

#define MAGIC SPAN("FLR\0")

enum { MAJOR = 2, NEWEST_MINOR = 1, HAS_VARINTS = 1 };

struct header {
    unsigned major, minor;
    uint64_t size, checkpoint, metadata;
    int64_t start, duration;
    struct jfr_clock clock;
    bool is_open, has_varints;
};

struct recording {
    struct load *ld;
    struct jfr_events events;
    int64_t chunks, repeats; /* that were read, and passed over */
    int64_t origin;          /* since 1970 */
    int64_t end;             /* of the latest chunk, likewise */
    struct idmap file_of;    /* by a chunk's start: which of the files had it first */
    uint32_t file;
    bool has_loss;
};

static enum probe jfr_probe(struct span head)
{
    return span_equal(span_head(head, MAGIC.len), MAGIC) ? PROBE_SURE : PROBE_NO;
}

/* Small enough for sums of them to fit. */
static int64_t take_time(struct fields *f)
{
    uint64_t time = fields_u64(f);

    return (int64_t)MIN(time, 3 * (uint64_t)LIMIT_TIME / 2);
}

/* What is cut off reads as 0. */
static struct header header_of(struct span bytes)
{
    struct fields f = {.rest = span_from(bytes, MAGIC.len),
                       .swapped = __BYTE_ORDER__ != __ORDER_BIG_ENDIAN__};
    struct header h = {0};

    h.major = fields_u16(&f);
    h.minor = fields_u16(&f);
    h.size = fields_u64(&f);
    h.checkpoint = fields_u64(&f);
    h.metadata = fields_u64(&f);
    h.start = take_time(&f);
    h.duration = take_time(&f);
    h.clock.start_ticks = fields_u64(&f);
    h.clock.ticks_per_second = (int64_t)fields_u64(&f);
    h.is_open = fields_u8(&f);
    fields_u16(&f);
    h.has_varints = fields_u8(&f) & HAS_VARINTS;
    return h;
}

/* Says what is left out from the input's place on, and returns true: earlier chunks count. */
static bool lose(struct recording *r, const char *what)
{
    r->has_loss = true;
    load_damage(r->ld, "byte %" PRIu64 ": %s", input_offset(r->ld->in), what);
    return true;
}

static void note_times(struct recording *r, struct header *h)
{
    struct builder *b = r->ld->builder;
    struct capture *capture = builder_capture(b);

    if (r->chunks++ == 0) {
        r->origin = h->start - h->start % JFR_SECOND;
        capture->start = h->start - r->origin;
        builder_origin(b, 0);
        builder_fact(b, "recorded", "%s", human_date((uint64_t)h->start).text);
    }
    r->end = h->start + h->duration;
    h->clock.start = h->start - r->origin;
    capture->end = MAX(capture->end, h->clock.start + h->duration);
}

static bool is_repeated(struct recording *r, const struct header *h)
{
    uint32_t *file = idmap_slot(&r->file_of, (uint64_t)h->start);

    *file = MIN(*file, r->file);
    return *file != r->file;
}

/* A JVM's repository has a file for each chunk, and a dump repeats the chunks of earlier ones. */
static bool continues(void *context, struct span head)
{
    const struct recording *r = context;
    int64_t start = header_of(head).start;

    return r->chunks && (start == r->end || idmap_get(&r->file_of, (uint64_t)start) != NO_ID);
}

/* False after load_fail. */
static bool read_chunk(struct recording *r, struct header *h, struct span bytes)
{
    struct jfr_chunk chunk = {.bytes = bytes};
    bool ok = true;

    if (!h->metadata || !h->checkpoint) {
        lose(r, "a chunk that its writer never completed is left out");
    } else if (h->clock.ticks_per_second <= 0) {
        lose(r, "a chunk with a damaged header is left out");
    } else if (!jfr_read_metadata(&chunk, h->metadata)) {
        lose(r, "a chunk with damaged metadata is left out");
    } else if (!jfr_read_pools(&chunk, h->checkpoint)) {
        lose(r, "a chunk with damaged constants is left out");
    } else if (is_repeated(r, h)) {
        r->repeats++;
    } else {
        if (h->is_open)
            load_notice(r->ld, "the JVM was still writing, so its last events are missing");
        note_times(r, h);
        ok = jfr_read_events(&r->events, &chunk, h->clock);
    }
    jfr_chunk_free(&chunk);
    return ok;
}

/* Whether the chunk is of a kind that is read. Else it is refused. */
static bool check_version(struct load *ld, const struct header *h)
{
    if (h->major != MAJOR)
        return load_fail(ld,
                         "JFR version %u.%u is too %s; only version 2 is read, of JDK 11 and later",
                         h->major, h->minor, h->major < MAJOR ? "old" : "new");
    if (!h->has_varints)
        return load_fail(ld, "JFR chunks with uncompressed integers are not read");
    return true;
}

static bool read_chunks(struct recording *r)
{
    struct load *ld = r->ld;
    uint64_t limit = MIN(ld->request->symbols.max_size, NO_ID - 1);
    bool is_newer = false;

    for (struct span bytes; (bytes = input_peek(ld->in, JFR_HEADER_SIZE)).len;) {
        struct header h = header_of(bytes);

        if (bytes.len >= MAGIC.len && jfr_probe(bytes) == PROBE_NO)
            return lose(r, "no JFR chunk starts here, so the rest is left out");
        if (bytes.len < JFR_HEADER_SIZE)
            return lose(r, "the file is cut short in a chunk's header");
        if (!check_version(ld, &h))
            return false;
        if (h.minor > NEWEST_MINOR && !is_newer)
            load_notice(ld, "JFR version 2.%u is newer than 2.1, and is read as that", h.minor);
        is_newer |= h.minor > NEWEST_MINOR;
        if (h.size < JFR_HEADER_SIZE)
            return lose(r, "a chunk's size is wrong, so the rest is left out");
        if (h.size > limit && !input_peek_all(ld->in, limit, &bytes))
            return false;
        if ((bytes = input_peek(ld->in, (size_t)MIN(h.size, limit))).len < h.size)
            return lose(r, "a chunk is cut short, or was never completed, and is left out");
        if (!read_chunk(r, &h, span_head(bytes, h.size)))
            return false;
        input_take(ld->in, h.size);
    }
    return true;
}

static bool jfr_conclude(void *recording)
{
    jfr_finish_events(&((struct recording *)recording)->events);
    return true;
}

static bool jfr_read(struct load *ld)
{
    struct recording r = {.ld = ld, .events.constants.ld = ld};

    ld->state = &r;
    bool ok = read_chunks(&r);
    while (ok && load_continue(ld, continues, &r)) {
        r.file++;
        ok = read_chunks(&r);
    }
    jfr_finish_events(&r.events);
    if (r.file)
        builder_fact(ld->builder, "files", "%s, of one recording", human_count(r.file + 1).text);
    if (r.repeats)
        load_notice(ld, "chunks that an earlier file has too are counted once: %s",
                    human_count(r.repeats).text);
    builder_fact(ld->builder, "chunks", "%s", human_count(r.chunks).text);
    if (ok && !builder_has_samples(ld->builder) && !r.has_loss)
        ok = load_fail(ld, "this JFR recording has no samples, allocations or waits; record with "
                           "settings=profile, and for longer");
    jfr_constants_free(&r.events.constants);
    idmap_free(&r.file_of);
    return ok;
}

const struct reader reader_jfr = {
    .name = "jfr",
    .summary = "JDK Flight Recorder files, of the JDK or async-profiler",
    .probe = jfr_probe,
    .read = jfr_read,
    .streams = true,
    .conclude = jfr_conclude,
};
