#include "formats/json/document.h"

#include <inttypes.h>

struct json_candidate {
    const struct reader *reader;
    void *state;
};

/* ---- Reading ---- */

/* The next value goes to the first format that takes it. */
static inline void offer(struct json_document *d, enum json_place place, struct span key)
{
    const struct json_candidate *candidate = d->candidates.at, *end = candidate + d->candidates.len;

    for (; candidate < end; candidate++)
        if (candidate->reader->json->take &&
            candidate->reader->json->take(candidate->state, place, key))
            return;
    json_skip(&d->json);
}

static void read_samples(struct json_document *d)
{
    if (json_array(&d->json))
        while (json_element(&d->json))
            offer(d, JSON_IN_SAMPLES, SPAN(""));
}

static void read_shared(struct json_document *d)
{
    struct span key;

    if (json_object(&d->json))
        while (json_member(&d->json, &key))
            offer(d, JSON_IN_SHARED, key);
}

static void read_members(struct json_document *d)
{
    struct span key;

    while (json_member(&d->json, &key)) {
        if (span_is(key, "samples"))
            read_samples(d);
        else if (span_is(key, "shared"))
            read_shared(d);
        else
            offer(d, JSON_AT_TOP, key);
    }
}

static void warn_of_the_end(struct json_document *d)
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

/* The format that was asked for, or else the first of the surest. NULL if none claims the file. */
static const struct json_candidate *choose(const struct json_document *d)
{
    const char *asked = d->ld->request->format;
    const struct json_candidate *best = NULL;
    enum probe surest = PROBE_NO;

    for (size_t i = 0; i < d->candidates.len; i++) {
        const struct json_candidate *candidate = &d->candidates.at[i];
        enum probe claim = candidate->reader->json->claim(candidate->state);

        if (asked && strcmp(asked, candidate->reader->name) == 0)
            return candidate;
        if (claim > surest) {
            surest = claim;
            best = candidate;
        }
    }
    return best;
}

static bool refuse(struct json_document *d)
{
    struct buf names = {0};
    struct error why;

    if (d->json.state == JSON_CUT || d->json.state == JSON_MALFORMED) {
        json_explain(&d->json, &why);
        return load_fail(d->ld, "%s; no samples come before that", why.text);
    }
    for (size_t i = 0; i < d->candidates.len; i++) {
        buf_separate(&names, i + 1 < d->candidates.len ? ", " : " and ");
        buf_puts(&names, d->candidates.at[i].reader->name);
    }
    load_fail(d->ld, "this is JSON of no known kind; of JSON, profnav reads %s", buf_text(&names));
    buf_free(&names);
    return false;
}

static bool build(struct json_document *d)
{
    const struct json_candidate *chosen = choose(d);

    if (!chosen)
        return refuse(d);
    warn_of_the_end(d);
    d->ld->in->line = 0;
    builder_capture(d->ld->builder)->format = chosen->reader->name;
    return chosen->reader->json->build(chosen->state);
}

bool json_document_read(struct load *ld)
{
    struct json_document d = {.ld = ld};

    json_init(&d.json, ld->in);
    for (const struct reader *const *reader = ld->request->readers; *reader; reader++)
        if ((*reader)->json)
            vec_push(&d.candidates, (struct json_candidate){.reader = *reader,
                                                            .state = (*reader)->json->open
                                                                         ? (*reader)->json->open(&d)
                                                                         : &d});
    if (json_peek(&d.json) == JSON_ARRAY)
        offer(&d, JSON_BARE_ARRAY, SPAN(""));
    else if (json_object(&d.json))
        read_members(&d);

    bool ok = ld->in->state != INPUT_FAILED && build(&d);
    for (size_t i = 0; i < d.candidates.len; i++)
        if (d.candidates.at[i].reader->json->close)
            d.candidates.at[i].reader->json->close(d.candidates.at[i].state);
    vec_free(&d.candidates);
    json_free(&d.json);
    return ok;
}

enum probe json_document_probe(struct span head, const char *const *sure, const char *likely)
{
    struct span text = json_below_banner(head);

    for (; text.len && *sure; sure++)
        if (json_mentions(text, *sure))
            return PROBE_SURE;
    return text.len && json_mentions(text, likely) ? PROBE_LIKELY : PROBE_NO;
}

void *json_document_state(const struct json_document *document, const struct reader *reader)
{
    const struct json_candidate *candidate = document->candidates.at;

    while (candidate->reader != reader)
        candidate++;
    return candidate->state;
}
