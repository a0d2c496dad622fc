#include "formats/perf_data/stream.h"

#include "base/limits.h"

#ifdef HAVE_ZSTD
#include <zstd.h>
#endif

enum { MOST_RECORD = UINT16_MAX, PLAIN_ROOM = 4 * MOST_RECORD };

/*
 * All compressed records form one zstd stream, whose output is records again. One of those may
 * begin in one compressed record and end in the next.
 */
struct perf_unpacker {
    void *zstd;
    uint64_t offset;           /* of the latest compressed record */
    struct span packed, plain; /* what is left in each buffer */
    bool may_hold_more;
    char packed_buffer[MOST_RECORD], plain_buffer[PLAIN_ROOM];
};

enum framing { FRAMING_WHOLE, FRAMING_PARTIAL, FRAMING_BAD };

/* Finds the record at the front of the bytes. Of a partial one, `body.len` is the full length. */
static enum framing frame_record(struct fields f, struct perf_record *record)
{
    record->type = fields_u32(&f);
    record->misc = fields_u16(&f);
    size_t size = fields_u16(&f);

    record->body = (struct span){f.rest.at, 0};
    if (f.overran)
        return FRAMING_PARTIAL;
    if (size < PERF_RECORD_HEADER || record->type > UINT16_MAX)
        return FRAMING_BAD;
    record->body.len = size - PERF_RECORD_HEADER;
    return record->body.len <= f.rest.len ? FRAMING_WHOLE : FRAMING_PARTIAL;
}

/* Ends the stream, and is false. */
#define give_up(stream, record, what)                                                              \
    (perf_damage((stream)->recording->ld, record, what "; what came before is kept"),              \
     (stream)->has_ended = true, false)

/* ---- Compressed records ---- */

#ifdef HAVE_ZSTD

static bool start_unpacking(struct perf_stream *stream)
{
    stream->unpacker = NEW(struct perf_unpacker);
    stream->unpacker->zstd = ZSTD_createDStream();
    if (!stream->unpacker->zstd)
        mem_exhausted();
    return true;
}

static bool unpack_more(struct perf_unpacker *u)
{
    ZSTD_inBuffer packed = {u->packed.at, u->packed.len, 0};
    ZSTD_outBuffer plain = {u->plain_buffer, PLAIN_ROOM, u->plain.len};

    if (u->plain.len)
        memmove(u->plain_buffer, u->plain.at, u->plain.len);
    if (ZSTD_isError(ZSTD_decompressStream(u->zstd, &plain, &packed)))
        return false;
    u->packed = span_from(u->packed, packed.pos);
    u->plain = (struct span){u->plain_buffer, plain.pos};
    u->may_hold_more = u->packed.len || plain.pos == plain.size;
    return true;
}

void perf_stream_free(struct perf_stream *stream)
{
    if (stream->unpacker)
        ZSTD_freeDStream(stream->unpacker->zstd);
    free(stream->unpacker);
}

#else

static bool start_unpacking(struct perf_stream *stream)
{
    stream->has_ended = stream->has_failed = true;
    return load_fail(stream->recording->ld,
                     "its records are compressed, and this build lacks zstd; record without -z, "
                     "or unpack it with perf inject");
}

static bool unpack_more(struct perf_unpacker *u)
{
    (void)u;
    return false;
}

void perf_stream_free(struct perf_stream *stream)
{
    (void)stream;
}

#endif

static void take_compressed(struct perf_stream *stream, const struct perf_record *record)
{
    struct fields body = perf_fields(stream->recording, record->body);
    struct span packed =
        record->type == RECORD_COMPRESSED2 ? fields_bytes(&body, fields_u64(&body)) : body.rest;

    if (body.overran) {
        (void)give_up(stream, record, "a compressed record is shorter than it says");
    } else if (stream->unpacker || start_unpacking(stream)) {
        struct perf_unpacker *u = stream->unpacker;

        u->packed = (struct span){memcpy(u->packed_buffer, packed.at, packed.len), packed.len};
        u->offset = record->offset;
        u->may_hold_more = true;
    }
}

static bool next_unpacked(struct perf_stream *stream, struct perf_record *record)
{
    struct perf_unpacker *u = stream->unpacker;

    record->offset = u->offset;
    for (;;) {
        enum framing framing = frame_record(perf_fields(stream->recording, u->plain), record);

        if (framing == FRAMING_WHOLE) {
            u->plain = span_from(u->plain, PERF_RECORD_HEADER + record->body.len);
            return true;
        }
        if (framing == FRAMING_PARTIAL && !u->may_hold_more)
            return false;
        if (framing == FRAMING_BAD || !unpack_more(u))
            return give_up(stream, record, "the compressed records are damaged");
    }
}

/* ---- Records as they lie in the file ---- */

static bool is_text(struct span bytes)
{
    for (size_t i = 0; i < MIN(bytes.len, 16); i++)
        if (!char_is_space(bytes.at[i]) && (bytes.at[i] < ' ' || bytes.at[i] > '~'))
            return false;
    return bytes.len >= 4;
}

static bool reach_end(struct perf_stream *stream, const struct perf_record *record)
{
    if (stream->end != PERF_NO_END && record->offset < stream->end)
        return give_up(stream, record, "the file is cut short");
    if (stream->unpacker && stream->unpacker->plain.len)
        return give_up(stream, record, "the compressed records are cut short");
    stream->has_ended = true;
    return false;
}

static struct fields peek(struct perf_stream *stream, size_t want)
{
    uint64_t offset = input_offset(stream->in), left = stream->end - MIN(offset, stream->end);

    return perf_fields(stream->recording, span_head(input_peek(stream->in, want), left));
}

static bool next_stored(struct perf_stream *stream, struct perf_record *record)
{
    struct fields window = peek(stream, PERF_RECORD_HEADER);
    enum framing framing = frame_record(window, record);

    record->offset = input_offset(stream->in);
    if (!window.rest.len)
        return reach_end(stream, record);
    if (framing == FRAMING_PARTIAL) {
        window = peek(stream, PERF_RECORD_HEADER + record->body.len);
        framing = frame_record(window, record);
    }
    if (framing == FRAMING_WHOLE) {
        input_take(stream->in, PERF_RECORD_HEADER + record->body.len);
        return true;
    }
    if (stream->is_followed)
        return reach_end(stream, record);
    if (is_text(window.rest))
        return give_up(stream, record, "text, such as perf's own messages, follows the records");
    if (framing == FRAMING_PARTIAL)
        return give_up(stream, record, "the file is cut short, inside a record");
    return give_up(stream, record, "no record can start like this, so the rest cannot be read");
}

/* Two kinds of record are followed by bytes that their size leaves out. Tracing data is of use. */
static void take_payload(struct perf_stream *stream, struct perf_record *record)
{
    struct fields body = perf_fields(stream->recording, record->body);
    uint64_t size = record->type == RECORD_AUXTRACE ? fields_u64(&body) : fields_u32(&body);

    record->body.len = 0; /* skipping moves the window */
    if (record->type == RECORD_TRACING_DATA && size <= LIMIT_TEXT &&
        peek(stream, size).rest.len >= size)
        record->body = span_head(input_window(stream->in), size);
    if (record->body.len)
        input_take(stream->in, size);
    else if (size > stream->end - input_offset(stream->in) || !input_skip(stream->in, size))
        (void)give_up(stream, record, "the file is cut short, inside trace data");
}

bool perf_stream_next(struct perf_stream *stream, struct perf_record *record)
{
    record->file = stream->in->name;
    while (!stream->has_ended) {
        if (stream->unpacker && next_unpacked(stream, record))
            return true;
        if (stream->has_ended || !next_stored(stream, record))
            break;
        if (record->type == RECORD_TRACING_DATA || record->type == RECORD_AUXTRACE)
            take_payload(stream, record);
        if (record->type != RECORD_COMPRESSED && record->type != RECORD_COMPRESSED2)
            return true;
        take_compressed(stream, record);
    }
    return false;
}
