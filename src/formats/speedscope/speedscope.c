/* The syntax of speedscope files: sampled and evented profiles both become rows. */
#include "formats/speedscope/speedscope.h"

#include <inttypes.h>

#include "formats/json/document.h"
#include "formats/readers.h"

/* Values in any unit, with DECIMAL_MAX_SCALE decimals: sums and differences are exact. */
typedef int128 fine;

/* A profile whose members are still coming. */
struct draft {
    struct speedscope_profile header;
    struct decimal start, end;
    bool has_end;
    id_vec samples;
    VEC(struct decimal) weights;
    /* Of an evented one: */
    uint32_t stack, depth;
    struct idmap open_counts; /* by frame */
    struct decimal now;
    bool has_events;
};

static fine fine_of(struct decimal value)
{
    return (fine)value.digits * decimal_power(DECIMAL_MAX_SCALE - value.scale);
}

static struct decimal decimal_of(fine value)
{
    int scale = DECIMAL_MAX_SCALE;

    for (; scale && (value > INT64_MAX || value < -INT64_MAX); scale--)
        value /= 10;
    int64_t digits = (int64_t)MAX(MIN(value, INT64_MAX), -INT64_MAX);
    for (; scale && digits % 10 == 0; scale--)
        digits /= 10;
    return (struct decimal){digits, scale};
}

/* NO_ID for what can be no index. */
static uint32_t take_index(struct json *j)
{
    struct decimal index = decimal_whole(-1);

    json_decimal(j, &index);
    return index.scale || index.digits < 0 || index.digits >= NO_ID ? NO_ID
                                                                    : (uint32_t)index.digits;
}

/* ---- Sampled profiles ---- */

static uint32_t take_stack(struct speedscope *s)
{
    struct json *j = s->json;
    uint32_t stack = TRIE_ROOT, outside = j->depth;
    size_t depth = 0;

    if (json_peek(j) != JSON_ARRAY)
        return trie_child(&s->stacks, stack, take_index(j));
    json_array(j);
    while (j->depth > outside && !j->state) {
        if (!json_element(j))
            continue;
        if (json_peek(j) == JSON_ARRAY) /* some exporters wrap the indexes once more */
            json_array(j);
        else if (++depth <= LIMIT_CHAIN)
            stack = trie_child(&s->stacks, stack, take_index(j));
        else
            json_skip(j);
    }
    s->is_too_deep |= depth > LIMIT_CHAIN;
    return stack;
}

static void read_samples(struct speedscope *s, struct draft *draft)
{
    if (!json_array(s->json))
        return;
    while (json_element(s->json)) {
        uint32_t stack = take_stack(s);

        if (!s->json->state)
            vec_push(&draft->samples, stack);
    }
}

static void read_weights(struct speedscope *s, struct draft *draft)
{
    if (!json_array(s->json))
        return;
    while (json_element(s->json)) {
        struct decimal weight = {0};

        if (!json_decimal(s->json, &weight) && !s->json->state)
            load_skip(s->ld, "the weight that ends at byte %" PRIu64 " is no usable number",
                      input_offset(s->ld->in));
        if (!s->json->state)
            vec_push(&draft->weights, weight);
    }
}

static void end_samples(struct speedscope *s, struct draft *draft)
{
    size_t samples = draft->samples.len, weights = draft->weights.len;
    fine start = fine_of(draft->start);

    draft->header.is_sampled = samples > 0;
    draft->header.is_unweighted = !weights && !draft->has_events;
    if (samples != weights)
        load_skip(s->ld, "a profile has %zu samples and %zu weights; %s", samples, weights,
                  weights ? "what has no partner is skipped" : "its samples are only counted");
    for (size_t i = 0; i < samples && (i < weights || draft->header.is_unweighted); i++) {
        struct decimal weight = weights ? draft->weights.at[i] : decimal_whole(1);

        vec_push(&s->rows, (struct speedscope_row){.stack = draft->samples.at[i],
                                                   .start = decimal_of(start),
                                                   .weight = weight});
        start += fine_of(weight);
    }
}

/* ---- Evented profiles ---- */

/* Gives the span up to `until` to the frames that are open. False if that lies in the past. */
static bool advance(struct speedscope *s, struct draft *draft, struct decimal until)
{
    fine span = draft->has_events ? fine_of(until) - fine_of(draft->now) : 0;

    if (span < 0)
        return false;
    if (span && draft->depth)
        vec_push(&s->rows, (struct speedscope_row){.stack = draft->stack,
                                                   .start = draft->now,
                                                   .weight = decimal_of(span)});
    draft->now = until;
    draft->has_events = true;
    return true;
}

static void open_frame(struct speedscope *s, struct draft *draft, uint32_t frame)
{
    uint32_t *count = idmap_slot(&draft->open_counts, frame);

    *count = *count == NO_ID ? 1 : *count + 1;
    draft->stack = trie_child(&s->stacks, draft->stack, frame);
    s->is_too_deep |= ++draft->depth > LIMIT_CHAIN;
}

static void close_frame(struct speedscope *s, struct draft *draft, uint32_t frame)
{
    uint32_t count = idmap_get(&draft->open_counts, frame);
    bool is_open = count && count != NO_ID;

    if (!is_open || s->stacks.nodes.at[draft->stack].key != frame)
        load_skip(s->ld, "the event that ends at byte %" PRIu64 " closes a frame that is not %s",
                  input_offset(s->ld->in),
                  is_open ? "on top; those above it close too" : "open; it is ignored");
    while (is_open) {
        struct trie_node top = s->stacks.nodes.at[draft->stack];

        --*idmap_slot(&draft->open_counts, top.key);
        draft->stack = top.parent;
        draft->depth--;
        is_open = top.key != frame;
    }
}

static void read_event(struct speedscope *s, struct draft *draft)
{
    struct json *j = s->json;
    struct span key, text;
    struct decimal at = {0};
    uint32_t frame = NO_ID;
    bool opens = false, closes = false, has_time = false, is_object = json_object(j);

    while (is_object && json_member(j, &key)) {
        if (span_is(key, "at")) {
            has_time = json_decimal(j, &at);
        } else if (span_is(key, "frame")) {
            frame = take_index(j);
        } else if (!span_is(key, "type")) {
            json_skip(j);
        } else if (json_text(j, &text)) {
            opens = span_is(text, "O");
            closes = span_is(text, "C");
        }
    }
    if (j->state)
        return;
    if (!has_time || opens == closes) {
        load_skip(s->ld,
                  "the event that ends at byte %" PRIu64 " lacks a type or time; it is skipped",
                  input_offset(s->ld->in));
        return;
    }
    if (!advance(s, draft, at))
        load_skip(s->ld, "the event that ends at byte %" PRIu64 " goes back in time; it is delayed",
                  input_offset(s->ld->in));
    if (opens)
        open_frame(s, draft, frame);
    else
        close_frame(s, draft, frame);
}

static void end_events(struct speedscope *s, struct draft *draft)
{
    if (!draft->depth || s->json->state)
        return;
    load_skip(s->ld, "a profile ends with open frames; they last until its endValue");
    if (draft->has_end)
        advance(s, draft, draft->end);
}

/* ---- The document ---- */

static void read_profile(struct speedscope *s)
{
    struct json *j = s->json;
    struct draft draft = {.header.first_row = s->rows.len};
    struct span key;

    if (!s->stacks.nodes.len)
        trie_init(&s->stacks);
    while (json_member(j, &key)) {
        if (span_is(key, "name"))
            draft.header.name = take_text(j, &s->strings);
        else if (span_is(key, "unit"))
            draft.header.unit = take_text(j, &s->strings);
        else if (span_is(key, "startValue"))
            json_decimal(j, &draft.start);
        else if (span_is(key, "endValue"))
            draft.has_end = json_decimal(j, &draft.end);
        else if (span_is(key, "samples"))
            read_samples(s, &draft);
        else if (span_is(key, "weights"))
            read_weights(s, &draft);
        else if (!span_is(key, "events"))
            json_skip(j);
        else if (json_array(j))
            while (json_element(j))
                read_event(s, &draft);
    }
    end_samples(s, &draft);
    end_events(s, &draft);
    draft.header.end_row = s->rows.len;
    if (draft.header.end_row > draft.header.first_row)
        vec_push(&s->profiles, draft.header);
    s->has_profiles |= draft.header.unit || s->rows.len;
    vec_free(&draft.samples);
    vec_free(&draft.weights);
    idmap_free(&draft.open_counts);
}

static bool document_member(struct speedscope *s, struct span key)
{
    if (span_is(key, "name"))
        s->title = take_text(s->json, &s->strings);
    else if (span_is(key, "exporter"))
        s->exporter = take_text(s->json, &s->strings);
    else if (!span_is(key, "profiles"))
        return false;
    else if (json_array(s->json))
        while (json_element(s->json))
            if (json_object(s->json))
                read_profile(s);
    return true;
}

static void read_frame(struct speedscope *s)
{
    struct json *j = s->json;
    struct speedscope_frame frame = {0};
    struct span key;

    if (json_peek(j) != JSON_OBJECT) {
        frame.name = take_text(j, &s->strings);
    } else if (json_object(j)) {
        while (json_member(j, &key)) {
            if (span_is(key, "name"))
                frame.name = take_text(j, &s->strings);
            else if (span_is(key, "file"))
                frame.file = take_text(j, &s->strings);
            else if (span_is(key, "line"))
                frame.line = position_of(take_number(j, 0));
            else if (span_is(key, "col"))
                frame.column = position_of(take_number(j, 0));
            else
                json_skip(j);
        }
    }
    if (!j->state)
        vec_push(&s->frames, frame);
}

static bool shared_member(struct speedscope *s, struct span key)
{
    if (!span_is(key, "frames"))
        return false;
    s->has_profiles = true;
    if (json_array(s->json))
        while (json_element(s->json))
            read_frame(s);
    return true;
}

/* ---- The reader ---- */

static void *speedscope_open(struct json_document *document)
{
    struct speedscope *state = NEW(struct speedscope);

    state->ld = document->ld;
    state->json = &document->json;
    return state;
}

static bool speedscope_take(void *state, enum json_place place, struct span key)
{
    if (place == JSON_IN_SHARED)
        return shared_member(state, key);
    return place == JSON_AT_TOP && document_member(state, key);
}

static enum probe speedscope_claim(const void *state)
{
    const struct speedscope *s = state;

    return s->has_profiles ? PROBE_MAYBE : PROBE_NO;
}

static void speedscope_close(void *state)
{
    struct speedscope *s = state;

    strtab_free(&s->strings);
    trie_free(&s->stacks);
    vec_free(&s->frames);
    vec_free(&s->rows);
    vec_free(&s->profiles);
    free(s);
}

static enum probe speedscope_probe(struct span head)
{
    return json_document_probe(head, (const char *const[]){"startValue", NULL}, "profiles");
}

static const struct json_format speedscope_json = {
    .open = speedscope_open,
    .take = speedscope_take,
    .claim = speedscope_claim,
    .build = speedscope_build,
    .close = speedscope_close,
};

const struct reader reader_speedscope = {
    .name = "speedscope",
    .summary = "speedscope JSON, from py-spy, rbspy, dotnet-trace and others",
    .probe = speedscope_probe,
    .read = json_document_read,
    .json = &speedscope_json,
};
