/*
 * The legacy profiles that are text. A record is numbers, "@" and addresses:
 *
 *     2: 4096 [9: 18432] @ 0x47c68c 0x4dcbbe       heap: objects and bytes in use [and ever]
 *     1106739381 119 @ 0x4b54b1 0x4b5485           block and mutex: cycles, count
 *     6 @ 0x4378b6 0x4b51bb                        goroutines and the like
 *     #   0x4b51ba   main.await+0x1a   main.go:24  Go names the frames below each record
 *
 * jemalloc puts the numbers on the line after the "@".
 */
#include <math.h>

#include "base/human.h"
#include "formats/legacy_pprof/legacy.h"
#include "formats/text/frame_syntax.h"
#include "io/json_escape.h"

struct header {
    enum legacy_kind kind;
    struct span name; /* of what is counted, or of the kind of heap profile */
    uint64_t total;   /* of the records' first numbers, or 0 */
    bool is_jemalloc;
};

struct text {
    struct legacy *l;
    bool is_jemalloc, is_go_heap, in_map;
    uint64_t rate; /* bytes or contentions for each that is sampled */
    uint64_t cycles_per_second;
    uint64_t stated, found; /* sums of the records' first numbers */
    bool has_odd_count;     /* which is no multiple of the rate */

    bool has_chain, has_values; /* of the record in hand */
    struct legacy_record record;
    struct chain_text frames;
    struct buf key, value;
};

/* ---- Headers ---- */

/* Exactly this many, parted by blanks, colons and brackets. */
static bool parse_numbers(struct span text, uint64_t *numbers, size_t count)
{
    size_t found = 0;

    while (text.len) {
        size_t digits = 0;

        while (digits < text.len && char_is_digit(text.at[digits]))
            digits++;
        if (digits ? found == count || !span_to_u64(span_head(text, digits), &numbers[found++])
                   : !strchr(" \t\r:[]", text.at[0]))
            return false;
        text = span_from(text, MAX(digits, 1));
    }
    return found == count;
}

static bool parse_header(struct span line, struct header *header)
{
    const char *total = span_find(line, " profile: total ");
    struct span version;
    uint64_t numbers[LEGACY_VALUES];

    *header = (struct header){.kind = LEGACY_HEAP, .name = line};
    if (total) {
        *header = (struct header){.kind = LEGACY_COUNT, .name = span_between(line.at, total)};
        return span_to_u64(span_from(line, header->name.len + strlen(" profile: total ")),
                           &header->total);
    }
    if (span_strip_prefix(&line, "heap profile:")) {
        if (!parse_numbers(span_field(&line, '@'), numbers, LEGACY_VALUES))
            return false;
        header->name = span_trim(line);
        header->total = numbers[0];
        return true;
    }
    if (span_strip_prefix(&line, "heap_v"))
        return header->is_jemalloc = span_split(line, '/', &version, &line) &&
                                     span_to_u64(version, numbers) && span_to_u64(line, numbers);
    header->kind = span_is(line, "--- mutex:") ? LEGACY_MUTEX : LEGACY_BLOCK;
    return header->kind == LEGACY_MUTEX || span_is(line, "--- contention:") ||
           (span_starts(line, "--- contentionz") && span_ends(line, "---"));
}

bool legacy_is_text(struct span head)
{
    enum { MOST_LINES = 30 }; /* of a banner, or of tcmalloc's warnings */
    struct header header;
    uint64_t count;

    for (int i = 0; i < MOST_LINES && head.len; i++) {
        if (!parse_header(span_trim(span_field(&head, '\n')), &header))
            continue;
        /* "a profile: total 3" could be a folded stack. */
        return header.kind != LEGACY_COUNT || (header.total == 0 && !span_trim(head).len) ||
               (span_to_u64(span_word(&head), &count) && span_is(span_word(&head), "@"));
    }
    return false;
}

static bool begin_heap(struct text *t, struct span kind)
{
    static const struct {
        const char *name;
        enum legacy_kind kind;
    } kinds[] = {{"heapprofile", LEGACY_HEAP}, {"heap", LEGACY_HEAP},
                 {"heap_v2", LEGACY_HEAP},     {"heapz_v2", LEGACY_HEAP},
                 {"growth", LEGACY_GROWTH},    {"growthz", LEGACY_GROWTH}};
    struct span rate = kind, name = span_field(&rate, '/');
    size_t i = 0;

    while (i < ARRAY_LEN(kinds) && !span_is(name, kinds[i].name))
        i++;
    if (i == ARRAY_LEN(kinds) || (rate.len && !span_to_u64(rate, &t->rate)))
        return load_fail(t->l->ld, "a heap profile of the kind '%.*s' is too new, or damaged",
                         SPAN_BRIEF(kind));
    t->l->kind = kinds[i].kind;
    t->is_go_heap = span_is(name, "heap");
    t->rate /= t->is_go_heap ? 2 : 1;
    return true;
}

static bool begin(struct text *t)
{
    enum { LONGEST_NAME = 200 };
    struct header header;
    struct span line;

    do {
        if (!input_line(t->l->ld->in, &line))
            return load_fail(t->l->ld, "no header of gperftools, jemalloc or Go was found");
    } while (!parse_header(span_trim(line), &header));
    t->l->kind = header.kind;
    t->is_jemalloc = header.is_jemalloc;
    t->stated = header.total;
    if (header.kind == LEGACY_COUNT)
        buf_add(&t->l->counted, span_head(header.name, LONGEST_NAME));
    return header.kind != LEGACY_HEAP || begin_heap(t, header.name);
}

static bool read_setting(struct text *t, struct span key, struct span value)
{
    uint64_t *setting = span_is(key, "cycles/second")     ? &t->cycles_per_second
                        : span_is(key, "sampling period") ? &t->rate
                                                          : NULL;

    if (span_is(key, "format") && span_is(value, "java"))
        return load_fail(t->l->ld, "this is a Java contention profile, which is not read; "
                                   "convert it with: go tool pprof -proto FILE >out.pb.gz");
    if (setting && !span_to_u64(value, setting))
        load_skip(t->l->ld, "expected a number after '='");
    return true;
}

/* ---- Go's lines below a record ---- */

/* "0x4b51ba  main.await+0x1a  main.go:24", or only the address. A name may hold blanks. */
static uint32_t parse_frame(void *context, struct span line, uint8_t flags)
{
    struct frame_text frame = {.flags = flags};
    uint64_t address = NO_OFFSET;

    span_take_hex(&line, &address);
    const char *offset = span_find(line, "+0x");
    if (offset) {
        frame.name = span_trim(span_between(line.at, offset));
        line = span_from(line, (size_t)(offset - line.at));
        span_word(&line);
        frame_syntax_position(span_trim(line), &frame);
    }
    return builder_frame(context, NO_MAPPING, offset ? NO_OFFSET : address, &frame);
}

static bool is_wait(struct span frame)
{
    static const char *const waits[] = {
        "time.Sleep+",     "internal/poll.runtime_pollWait+", "sync.runtime_Semacquire",
        "runtime.gopark+", "sync.runtime_notifyListWait+",    "internal/sync.runtime_Semacquire"};

    for (size_t i = 0; i < ARRAY_LEN(waits); i++)
        if (span_starts(frame, waits[i]))
            return true;
    return false;
}

static bool take_quoted(struct span *rest, struct buf *out)
{
    span_field(rest, '"');
    for (size_t i = 0; i < rest->len; i += rest->at[i] == '\\' ? 2 : 1) {
        if (rest->at[i] == '"') {
            json_unescape(out, span_head(*rest, i));
            *rest = span_from(*rest, i + 1);
            return true;
        }
    }
    return false;
}

static bool read_comment(struct text *t, struct span line)
{
    struct legacy *l = t->l;
    struct span rest = line;
    uint64_t address;

    if (span_strip_prefix(&rest, "labels:")) {
        while (take_quoted(&rest, &t->key) && take_quoted(&rest, &t->value))
            t->record.labels =
                builder_with_label(l->b, t->record.labels,
                                   builder_label(l->b, buf_span(&t->key), buf_span(&t->value)));
        return true;
    }
    if (!span_starts(line, "0") || !span_take_hex(&rest, &address))
        return true; /* runtime.MemStats */
    if (rest.len && !span_find(rest, "+0x")) {
        load_skip(l->ld, "expected a frame: ADDRESS NAME+0xOFFSET FILE:LINE");
        return true;
    }
    /* Go hides runtime.gopark, but a goroutine that is seen to wait gives its address away. */
    if (!l->parked_at && !t->frames.lines && span_starts(buf_span(&l->counted), "goroutine") &&
        is_wait(span_trim(rest)))
        l->parked_at = t->record.leaf;
    return chain_text_add(&t->frames, l->ld, line);
}

/* ---- Records ---- */

static void end_record(struct text *t)
{
    struct legacy *l = t->l;

    if (t->has_chain && t->has_values) {
        t->record.stack = t->frames.lines
                              ? chain_text_stack(&t->frames, l->b, EMPTY_STACK, parse_frame, l->b)
                              : legacy_stack(l, false);
        legacy_add(l, &t->record);
    } else if (t->has_chain) {
        load_skip(l->ld, "the chain above has no line of counts, and is skipped");
    }
    chain_text_clear(&t->frames);
    t->record = (struct legacy_record){0};
    t->has_chain = t->has_values = false;
}

/* Divides objects and their bytes by the chance that one of their mean size is sampled. */
static void unsample(const uint64_t *pair, uint64_t rate, long double *values)
{
    double chance = pair[0] && pair[1] && rate > 1
                        ? -expm1(-(double)pair[1] / (double)pair[0] / (double)rate)
                        : 1;

    values[0] = (long double)pair[0] / chance;
    values[1] = (long double)pair[1] / chance;
}

static bool parse_values(struct text *t, struct span text)
{
    enum legacy_kind kind = t->l->kind;
    size_t count = legacy_is_heap(kind) ? LEGACY_VALUES : legacy_is_waiting(kind) ? 2 : 1;
    uint64_t numbers[LEGACY_VALUES] = {0}, period = MAX(t->rate, 1);
    long double *values = t->record.values;

    if (!parse_numbers(text, numbers, count))
        return false;
    if (kind == LEGACY_COUNT) {
        values[0] = numbers[0];
    } else if (legacy_is_waiting(kind)) {
        values[0] = (long double)numbers[1] * period;
        values[1] = (long double)numbers[0] * period * 1e9L / MAX(t->cycles_per_second, 1);
        t->has_odd_count |= numbers[1] % period != 0;
    } else {
        unsample(numbers + 2, t->rate, values);
        unsample(numbers, t->rate, values + 2);
    }
    t->found += numbers[0];
    return t->has_values = true;
}

static bool read_record(struct text *t, struct span line)
{
    struct legacy *l = t->l;
    struct span numbers = {0}, chain = {0};
    bool has_sign = span_split(line, '@', &numbers, &chain);
    uint64_t address;

    end_record(t);
    l->addresses.len = 0;
    while (span_take_hex(&chain, &address))
        vec_push(&l->addresses, address);
    t->record.leaf = l->kind == LEGACY_COUNT && l->addresses.len ? l->addresses.at[0] : 0;
    t->has_chain = has_sign && chain.len == 0 && (t->is_jemalloc || parse_values(t, numbers));
    if (!t->has_chain)
        load_skip(l->ld, "expected a record: its numbers, '@' and addresses");
    if (t->has_chain && legacy_is_waiting(l->kind) && !t->cycles_per_second)
        return load_fail(l->ld, "no line has given cycles/second, so the delays have no unit");
    return load_check_depth(l->ld, l->addresses.len);
}

/* "t*:" has the sum of the lines for each thread. Those above the first chain are no record. */
static void read_jemalloc_counts(struct text *t, struct span line)
{
    if (span_strip_prefix(&line, "t*:") && t->has_chain &&
        (t->has_values || !span_ends(line, "]") || !parse_values(t, line)))
        load_skip(t->l->ld, "expected one line of counts for a chain: t*: 1: 80 [2: 160]");
}

static bool read_line(struct text *t, struct span line)
{
    struct span key, value;

    if (span_is(line, "MAPPED_LIBRARIES:") || span_starts(line, "--- Memory map:"))
        t->in_map = true;
    else if (t->in_map)
        legacy_map_line(t->l, line);
    else if (span_strip_prefix(&line, "#"))
        return !t->has_chain || read_comment(t, span_trim_left(line));
    else if (t->is_jemalloc && span_starts(line, "t"))
        read_jemalloc_counts(t, line);
    else if (span_split(line, '=', &key, &value))
        return read_setting(t, span_trim(key), span_trim(value));
    else if (line.len)
        return read_record(t, line);
    return true;
}

static void judge_whole(const struct text *t)
{
    struct legacy *l = t->l;

    if (t->found < t->stated)
        load_damage(l->ld, "the header counts %s, but the records only %s; some are lost",
                    human_count((int64_t)MIN(t->stated, INT64_MAX)).text,
                    human_count((int64_t)MIN(t->found, INT64_MAX)).text);
    else if (legacy_is_heap(l->kind) && !t->is_go_heap && !t->in_map && l->records.len)
        load_damage(l->ld, "the file ends before its memory map; records may be lost too");
    if (t->rate > 1)
        builder_fact(l->b, "sampled", "once in %s %s; weights are estimates of the whole",
                     human_count((int64_t)MIN(t->rate, INT64_MAX)).text,
                     l->kind == LEGACY_HEAP ? "bytes" : "contentions");
    if (l->kind == LEGACY_MUTEX && t->rate > 1 && !t->has_odd_count && l->records.len)
        load_notice(l->ld,
                    "if Go 1.20 or later wrote this, its weights are %s times too large, as they "
                    "are in pprof; shares are right. Fetch it without debug=1",
                    human_count((int64_t)MIN(t->rate, INT64_MAX)).text);
    builder_capture(l->b)->is_dump = span_is(buf_span(&l->counted), "goroutine");
    if (builder_capture(l->b)->is_dump && !l->parked_at && l->records.len)
        load_notice(l->ld, "the file does not show which goroutines wait, so all count as "
                           "running; fetch it without debug=1");
}

bool legacy_read_text(struct legacy *l)
{
    struct text t = {.l = l};
    struct header another;
    struct span line;
    bool ok = begin(&t);

    while (ok && input_line(l->ld->in, &line)) {
        line = span_trim_left(line);
        if (!span_starts(line, "#") && parse_header(line, &another)) {
            load_skip(l->ld, "another profile starts here, and is left out with all that follows");
            break;
        }
        ok = read_line(&t, line);
    }
    end_record(&t);
    judge_whole(&t);
    chain_text_free(&t.frames);
    buf_free(&t.key);
    buf_free(&t.value);
    return ok;
}
