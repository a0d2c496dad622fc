#include "formats/perf_data/container.h"

#include <inttypes.h>

#include "base/limits.h"
#include "io/file.h"

enum {
    MAGIC_SIZE = 8,
    PIPE_HEADER = 16,
    OLD_HEADER = 72, /* without the bitmap of features */
    FILE_HEADER = 104,
    LEAST_ATTR = 64,
    SECTION_SIZE = 16,
};

struct section {
    uint64_t offset, size;
};

struct header {
    uint64_t attr_size;
    struct section attrs, records;
    uint64_t features[FEATURE_COUNT / 64];
};

bool perf_is_container(struct span head)
{
    return span_starts(head, "PERFILE2") || span_starts(head, "2ELIFREP") ||
           span_starts(head, "PERFFILE") || span_starts(head, "ELIFFREP");
}

static struct section take_section(struct fields *f)
{
    uint64_t offset = fields_u64(f);

    return (struct section){offset, fields_u64(f)};
}

static bool has_feature(const struct header *header, unsigned feature)
{
    return header->features[feature / 64] >> feature % 64 & 1;
}

static struct header parse_header(struct fields f)
{
    struct header header = {.attr_size = fields_u64(&f)};

    header.attrs = take_section(&f);
    header.records = take_section(&f);
    take_section(&f); /* event types, long out of use */
    for (size_t i = 0; i < ARRAY_LEN(header.features); i++)
        header.features[i] = fields_u64(&f);

    /* The bitmap is made of longs, so a 32-bit big-endian machine has the halves swapped. */
    if (f.swapped && !has_feature(&header, FEATURE_HOST) && has_feature(&header, 32 + FEATURE_HOST))
        for (size_t i = 0; i < ARRAY_LEN(header.features); i++)
            header.features[i] = header.features[i] << 32 | header.features[i] >> 32;
    return header;
}

/* ---- Sections ---- */

/* Streams only go forward, so going back means opening the file again. */
static bool seek(struct perf_container *c, uint64_t offset)
{
    struct load *ld = c->recording->ld;

    if (c->reader && c->reader->state == INPUT_FAILED)
        return false;
    if (!c->reader || input_offset(c->reader) > offset) {
        input_close(c->reader);
        c->reader = c->whole.at ? input_of_bytes(ld->in->name, c->whole, 0, ld->err)
                                : input_open(ld->in->name, ld->progress, ld->err);
        c->has_failed |= !c->reader;
    }
    return c->reader && input_skip(c->reader, offset - input_offset(c->reader));
}

/* The content lasts until the next is read. False if it is not all there. */
static bool read_section(struct perf_container *c, struct section section, struct span *content)
{
    *content = SPAN("");
    if (section.size == 0)
        return true;
    if (section.size > LIMIT_TEXT || !seek(c, section.offset))
        return false;
    *content = span_head(input_peek(c->reader, section.size), section.size);
    return content->len == section.size;
}

static bool add_events(struct perf_container *c, struct span entries, size_t entry_size)
{
    struct perf_recording *r = c->recording;
    uint64_t ids_end = 0;

    for (struct fields f = perf_fields(r, entries); f.rest.len >= entry_size;) {
        struct span attr = fields_bytes(&f, entry_size - SECTION_SIZE), ids = {0};
        struct section section = take_section(&f);

        /* perf writes them one after another; a file that goes back is not read many times. */
        if (section.size && (section.offset < ids_end || !read_section(c, section, &ids)))
            load_damage(r->ld, "byte %" PRIu64 ": an event's ids are missing", section.offset);
        if (section.size)
            ids_end = MAX(ids_end, section.offset);
        ids_end += ids.len;
        if (!perf_add_event(r, attr, ids))
            return false;
    }
    return true;
}

static bool read_events(struct perf_container *c, const struct header *header)
{
    struct perf_recording *r = c->recording;
    struct span entries;

    if (header->attr_size < LEAST_ATTR + SECTION_SIZE || header->attrs.size < header->attr_size)
        return load_fail(r->ld, "byte 16: the header is damaged: it describes no events");
    if (!read_section(c, header->attrs, &entries))
        return perf_container_check(c) &&
               load_fail(r->ld, "byte %" PRIu64 ": the file is cut short, in the list of events",
                         header->attrs.offset);
    entries.at = memcpy(arena_alloc(&r->arena, entries.len), entries.at, entries.len);
    return add_events(c, entries, header->attr_size);
}

static void read_features(struct perf_container *c, const struct header *header)
{
    struct perf_recording *r = c->recording;
    struct section table = {header->records.offset + header->records.size, 0};
    struct section sections[FEATURE_COUNT] = {0};
    struct span content;

    for (unsigned i = 0; i < FEATURE_COUNT; i++)
        table.size += has_feature(header, i) ? SECTION_SIZE : 0;
    bool is_whole = read_section(c, table, &content);
    struct fields f = perf_fields(r, content);
    for (unsigned i = 0; is_whole && i < FEATURE_COUNT; i++)
        if (has_feature(header, i))
            sections[i] = take_section(&f);
    for (unsigned i = 0; i < FEATURE_COUNT; i++) {
        if (perf_wants_feature(i) && read_section(c, sections[i], &content))
            perf_read_feature(r, i, content);
        else if (perf_wants_feature(i))
            is_whole = false;
    }
    if (!is_whole)
        load_damage(r->ld,
                    "byte %" PRIu64 ": the sections that end the file are cut short or missing, "
                    "so event names and build ids may be too",
                    table.offset);
}

/* ---- Streams ---- */

static void add_stream(struct perf_container *c, struct input *in, uint64_t end)
{
    vec_push(&c->streams, (struct perf_stream){.recording = c->recording, .in = in, .end = end});
}

/* perf record --threads writes DIR/data, and the samples to DIR/data.0, DIR/data.1 and so on. */
static bool add_siblings(struct perf_container *c)
{
    struct perf_recording *r = c->recording;
    struct load *ld = r->ld;
    path_vec paths = {0};
    struct error ignored;
    bool ok = true;

    if (ld->in->rereadable)
        file_list(file_beside(&r->arena, ld->in->name, ""), &r->arena, &paths, &ignored);
    for (size_t i = 0; ok && i < paths.len; i++) {
        struct span name = span_basename(span_of(paths.at[i]));
        uint64_t number;

        if (!span_strip_prefix(&name, "data.") || !span_to_u64(name, &number) ||
            !file_is_regular(paths.at[i]))
            continue;
        struct input *in = input_open(paths.at[i], ld->progress, ld->err);
        if (in)
            add_stream(c, in, PERF_NO_END);
        ok = in != NULL;
    }
    vec_free(&paths);
    if (ok && c->streams.len == 1)
        load_damage(ld, "it is part of a directory (perf record --threads), and data.0 and the "
                        "other parts are not beside it; give the directory");
    return ok;
}

static bool follow_file(struct perf_container *c, uint64_t offset)
{
    struct load *ld = c->recording->ld;

    load_notice(ld,
                "it has no event names or build ids until perf has ended, and it is read again");
    input_skip(ld->in, offset);
    add_stream(c, ld->in, PERF_NO_END);
    vec_last(&c->streams).is_followed = true;
    return true;
}

static bool open_file(struct perf_container *c, const struct header *header)
{
    struct perf_recording *r = c->recording;
    struct load *ld = r->ld;
    struct section records = header->records;

    if (!ld->in->rereadable && !input_peek_all(ld->in, ld->request->symbols.max_size, &c->whole))
        return false;
    if (records.size >= PERF_NO_END - records.offset)
        return load_fail(ld, "byte 40: the header is damaged: the records lie outside any file");
    if (!read_events(c, header))
        return false;
    if (records.size)
        read_features(c, header);
    else if (ld->is_followed)
        return follow_file(c, records.offset);
    else
        load_damage(ld, "the recording is unfinished: perf was killed, or still runs. Its records "
                        "are read, but it has no event names or build ids");
    if (!seek(c, records.offset))
        return perf_container_check(c) &&
               load_fail(ld, "byte %" PRIu64 ": the file is cut short, before its records",
                         records.offset);
    if (!c->whole.at)
        c->reader = input_read_ahead(c->reader, (struct ahead_request){0});
    add_stream(c, c->reader, records.size ? records.offset + records.size : PERF_NO_END);
    r->is_directory = has_feature(header, FEATURE_DIRECTORY);
    return !r->is_directory || add_siblings(c);
}

bool perf_container_open(struct perf_container *c, struct perf_recording *r)
{
    struct load *ld = r->ld;
    struct span head = input_peek(ld->in, FILE_HEADER);
    struct fields f = {.rest = span_from(head, MAGIC_SIZE)};
    uint64_t size = fields_u64(&f);

    c->recording = r;
    if (!perf_is_container(head))
        return load_fail(ld, "this is no perf.data file: it does not start with PERFILE2");
    r->swapped = size > UINT32_MAX; /* the old magic is the same in both byte orders */
    size = r->swapped ? __builtin_bswap64(size) : size;
    if (size == PIPE_HEADER) {
        input_take(ld->in, PIPE_HEADER);
        add_stream(c, ld->in, PERF_NO_END);
        return true;
    }
    if (f.overran || head.len < MIN(size, FILE_HEADER))
        return load_fail(ld, "byte %zu: the file is cut short, in its header", head.len);
    if (size < OLD_HEADER)
        return load_fail(ld, "byte 8: the header is damaged: its size is %" PRIu64, size);

    struct header header = parse_header(perf_fields(r, span_from(span_head(head, size), 16)));
    return open_file(c, &header);
}

/* ---- The header of a pipe ---- */

static bool learn_event(struct perf_recording *r, const struct perf_record *record)
{
    struct fields body = perf_fields(r, record->body), size = fields_at(&body, 4);
    uint32_t stated = fields_u32(&size);
    struct span attr = fields_bytes(&body, stated ? stated : LEAST_ATTR);

    if (attr.len >= LEAST_ATTR)
        return perf_add_event(r, attr, body.rest);
    perf_damage(r->ld, record, "the description of an event is damaged");
    return true;
}

static void learn_old_name(struct perf_recording *r, struct fields *body)
{
    uint64_t config = fields_u64(body);
    struct span name = fields_padded(body, body->rest.len);

    /* Events of different types may share a config; their names come in the same order. */
    for (uint32_t i = 0; i < r->events.len; i++) {
        if (r->events.at[i].config == config && !r->events.at[i].is_named) {
            perf_name_event(r, i, name);
            break;
        }
    }
}

bool perf_container_learn(struct perf_container *c, const struct perf_record *record)
{
    enum { UPDATE_NAME = 2 };
    struct perf_recording *r = c->recording;
    struct fields body = perf_fields(r, record->body);

    if (record->type == RECORD_ATTR)
        return learn_event(r, record);
    if (record->type == RECORD_EVENT_TYPE) {
        learn_old_name(r, &body);
    } else if (record->type == RECORD_BUILD_ID) {
        perf_read_build_id(r, record->misc, &body);
    } else if (record->type == RECORD_TRACING_DATA) {
        perf_read_feature(r, FEATURE_TRACING, record->body);
    } else if (record->type == RECORD_FEATURE) {
        uint64_t feature = fields_u64(&body);

        perf_read_feature(r, feature, body.rest);
    } else if (record->type == RECORD_EVENT_UPDATE && fields_u64(&body) == UPDATE_NAME) {
        uint32_t event = perf_event_of(r, fields_u64(&body));

        perf_name_event(r, event, fields_padded(&body, body.rest.len));
    }
    return true;
}

/* ---- The end ---- */

static bool check_input(struct load *ld, const struct input *in)
{
    if (in->state == INPUT_DAMAGED)
        warnings_add(ld->warnings, WARN_DAMAGE, in->name, 0, "%s; what came before is kept",
                     in->error.text);
    if (in->state == INPUT_FAILED) {
        *ld->err = in->error;
        error_locate(ld->err, "%s", in->name);
    }
    return in->state != INPUT_FAILED;
}

bool perf_container_check(struct perf_container *c)
{
    struct load *ld = c->recording->ld;
    bool ok = !c->has_failed && (!c->reader || check_input(ld, c->reader));

    for (size_t i = 0; ok && i < c->streams.len; i++)
        ok = !c->streams.at[i].has_failed && (i == 0 || check_input(ld, c->streams.at[i].in));
    return ok;
}

void perf_container_close(struct perf_container *c)
{
    for (size_t i = 0; i < c->streams.len; i++) {
        perf_stream_free(&c->streams.at[i]);
        if (i > 0)
            input_close(c->streams.at[i].in);
    }
    input_close(c->reader);
    vec_free(&c->streams);
}
