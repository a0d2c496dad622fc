/* pprof's sample types, which are metrics, and its samples. */
#include "formats/pprof/chains.h"
#include "formats/pprof/labels.h"

enum { MOST_TYPES = 1000, LONGEST_WORD = 200 };

struct column {
    uint32_t metric;
    int scale;
};

struct sampler {
    struct pprof *p;
    VEC(struct column) columns;
    bool only_waiting; /* a block or mutex profile */
    struct pprof_labels labels;
    struct pprof_chains chains;
    u64_vec values; /* of the sample in hand */
};

/* ---- Metrics ---- */

/* Undoes the finer unit in which profnav writes weights that have decimals. */
static int restore_unit(struct pprof *p, struct span name, struct span *unit)
{
    for (size_t i = 0; i < MIN(p->comments.len, MOST_TYPES); i++) {
        struct span text = span_head(pprof_string(p, p->comments.at[i]), 3 * (size_t)LONGEST_WORD);
        const char *infix = NULL;

        if (span_strip_prefix(&text, PPROF_SCALE_PREFIX))
            infix = span_find(span_from(text, 2), PPROF_SCALE_INFIX);
        if (infix && char_is_digit(text.at[0]) &&
            span_equal(span_between(infix + strlen(PPROF_SCALE_INFIX), text.at + text.len), name)) {
            *unit = span_between(text.at + 2, infix);
            return text.at[0] - '0';
        }
    }
    return 0;
}

static bool has_column(const struct sampler *s, const char *name)
{
    for (size_t i = 0; i < s->columns.len; i++)
        if (strcmp(builder_metric_name(s->p->b, s->columns.at[i].metric), name) == 0)
            return true;
    return false;
}

/* A metric is asked for by name, so a type whose name is taken, or lost, gets its number too. */
static void add_column(struct sampler *s, struct span name, struct span unit)
{
    int scale = restore_unit(s->p, name, &unit);
    struct buf unique = {0};

    buf_add(&unique, name.len ? name : SPAN("value"));
    while (has_column(s, unique.at))
        buf_printf(&unique, "_%zu", s->columns.len + 1);
    uint32_t metric = builder_metric(s->p->b, buf_span(&unique), unit, METRIC_AT_START);
    vec_push(&s->columns, (struct column){metric, scale});
    buf_free(&unique);
}

static bool add_metrics(struct sampler *s)
{
    struct pprof *p = s->p;
    uint32_t wanted = pprof_text(p, p->header[PPROF_DEFAULT_TYPE]), chosen = NO_ID;

    if (p->types.len == 0)
        return load_fail(p->ld, "this pprof profile has no sample type%s",
                         p->is_cut ? " before the place where it is cut or damaged" : "");
    if (p->types.len > MOST_TYPES)
        return load_fail(p->ld, "there are more sample types than the limit of 1,000");
    s->only_waiting = true;
    for (size_t i = 0; i < p->types.len; i++) {
        uint64_t type[TYPE_FIELDS];

        if (!pb_integers(p->types.at[i], type, TYPE_FIELDS))
            load_damage(p->ld, "byte %zu: a sample type is damaged",
                        pprof_offset(p, p->types.at[i]));
        struct span name = span_head(pprof_string(p, type[TYPE_NAME]), LONGEST_WORD);
        add_column(s, name, span_head(pprof_string(p, type[TYPE_UNIT]), LONGEST_WORD));
        if (chosen == NO_ID && wanted && pprof_text(p, type[TYPE_NAME]) == wanted)
            chosen = vec_last(&s->columns).metric;
        s->only_waiting &= span_is(name, "contentions") || span_is(name, "delay");
    }
    builder_default_metric(p->b, chosen != NO_ID ? chosen : vec_last(&s->columns).metric);
    return true;
}

/* ---- Samples ---- */

static bool parse_sample(struct sampler *s, struct span message)
{
    struct pb_scanner scanner = pb_scan(message);
    struct pb_field field;
    bool ok = true;

    s->values.len = 0;
    pprof_labels_clear(&s->labels);
    while (ok && pb_next(&scanner, &field)) {
        if (field.number == SAMPLE_VALUES)
            ok = pb_repeated(&field, PB_VARINT, &s->values);
        else if (field.number == SAMPLE_LABEL)
            ok = pprof_labels_read(&s->labels, field.bytes);
    }
    return ok && scanner.state == PB_OK;
}

static bool read_sample(struct sampler *s, struct span message)
{
    struct pprof *p = s->p;
    uint32_t stack;

    if (!pprof_chains_next(&s->chains, message, &stack))
        return false;
    if (!parse_sample(s, message) || stack == NO_ID) {
        load_damage(p->ld, "byte %zu: a damaged sample is skipped", pprof_offset(p, message));
        return true;
    }
    if (s->values.len != s->columns.len) {
        load_damage(p->ld, "byte %zu: a sample with %zu values for %zu types is skipped",
                    pprof_offset(p, message), s->values.len, s->columns.len);
        return true;
    }
    bool is_base = s->labels.sample.is_base;
    if (is_base && builder_capture(p->b)->is_base)
        return true; /* a comparison that is itself a base stands for its current side */

    struct bucket bucket = pprof_labels_bucket(&s->labels, stack, s->only_waiting);
    uint32_t sample =
        builder_labelled_sample(p->b, bucket.stack, bucket.thread, bucket.labels, bucket.flags);
    for (size_t i = 0; i < s->values.len; i++) {
        struct decimal weight = {(int64_t)(is_base ? -s->values.at[i] : s->values.at[i]),
                                 s->columns.at[i].scale};

        if (!load_weigh(p->ld, sample, s->columns.at[i].metric, weight))
            return false;
    }
    return true;
}

bool pprof_read_samples(struct pprof *p)
{
    struct sampler s = {.p = p};
    struct pb_scanner scanner = pb_scan(p->file);
    struct pb_field field;
    bool ok = add_metrics(&s);

    pprof_labels_init(&s.labels, p);
    pprof_chains_start(&s.chains, p);
    for (uint16_t fields = 1; ok && pb_next(&scanner, &field); fields++) {
        if (field.number == PPROF_SAMPLE)
            ok = read_sample(&s, field.bytes);
        if (ok && fields == 0)
            ok = progress_report(p->ld->progress, "samples", pprof_offset(p, scanner.rest),
                                 p->file.len, p->ld->err);
    }
    pprof_labels_free(&s.labels);
    vec_free(&s.columns);
    pprof_chains_stop(&s.chains);
    vec_free(&s.values);
    return ok;
}
