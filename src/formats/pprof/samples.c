/* pprof's sample types, which are metrics, and its samples, whose labels may name a thread. */
#include <ctype.h>

#include "formats/pprof/pprof.h"

enum { MOST_TYPES = 1000, LONGEST_WORD = 200, BATCH = 64 };

enum meaning {
    MEANS_UNSEEN,
    MEANS_NOTHING,
    MEANS_TID,
    MEANS_PID,
    MEANS_THREAD,
    MEANS_PROCESS,
    MEANS_STATE,
    MEANS_BASE,
};

/* There is no standard. Keys are compared in lower case, and with letters only. */
static const struct {
    const char *key;
    enum meaning meaning;
} label_keys[] = {
    {"tid", MEANS_TID},           {"threadid", MEANS_TID},
    {"thread", MEANS_TID}, /* a number or a name */
    {"threadname", MEANS_THREAD}, {"threadcomm", MEANS_THREAD},
    {"pid", MEANS_PID},           {"processid", MEANS_PID},
    {"processpid", MEANS_PID},    {"processname", MEANS_PROCESS},
    {"comm", MEANS_PROCESS},      {"state", MEANS_STATE},
    {"threadstate", MEANS_STATE},
};

struct thread_key {
    int64_t pid, tid;
    uint32_t name, process; /* text */
};

struct column {
    uint32_t metric;
    int scale;
};

struct sampler {
    struct pprof *p;
    VEC(struct column) columns;
    uint8_t flags;     /* of every sample */
    uint8_t *meanings; /* for each string, as a label's key */
    struct buf unused_keys;
    struct memo threads[SIDE_COUNT];
    struct span last_ids; /* of the latest sample that had them packed */
    uint32_t last_stack;
    /* Samples wait here, with their values, while their buckets are fetched from memory. */
    VEC(struct bucket) batch;
    u64_vec batch_values;

    /* The sample in hand: */
    struct span packed_ids; /* not yet among `ids`, as their stack may be known */
    u64_vec ids, values;
    struct thread_key thread;
    bool is_blocked, is_base;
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
    bool only_waiting = true;

    if (p->types.len == 0)
        return load_fail(p->ld, "this pprof profile has no sample type%s",
                         p->is_cut ? " before the place where it is cut or damaged" : "");
    if (p->types.len > MOST_TYPES)
        return load_fail(p->ld, "there are more sample types than the limit of 1,000");
    for (size_t i = 0; i < p->types.len; i++) {
        uint64_t type[TYPE_FIELDS];

        if (!pb_integers(p->types.at[i], type, TYPE_FIELDS))
            load_damage(p->ld, "byte %zu: a sample type is damaged",
                        pprof_offset(p, p->types.at[i]));
        struct span name = span_head(pprof_string(p, type[TYPE_NAME]), LONGEST_WORD);
        add_column(s, name, span_head(pprof_string(p, type[TYPE_UNIT]), LONGEST_WORD));
        if (chosen == NO_ID && wanted && pprof_text(p, type[TYPE_NAME]) == wanted)
            chosen = vec_last(&s->columns).metric;
        only_waiting &= span_is(name, "contentions") || span_is(name, "delay");
    }
    builder_default_metric(p->b, chosen != NO_ID ? chosen : vec_last(&s->columns).metric);
    s->flags = only_waiting ? SAMPLE_BLOCKED : 0; /* a block or mutex profile */
    return true;
}

/* ---- Labels ---- */

static enum meaning meaning_of(struct span key)
{
    char letters[32];
    size_t len = 0;

    if (span_is(key, PPROF_BASE_LABEL))
        return MEANS_BASE;
    for (size_t i = 0; i < MIN(key.len, sizeof letters); i++)
        if (isalnum((uint8_t)key.at[i]))
            letters[len++] = (char)tolower((uint8_t)key.at[i]);
    for (size_t i = 0; i < ARRAY_LEN(label_keys); i++)
        if (span_is((struct span){letters, len}, label_keys[i].key))
            return label_keys[i].meaning;
    return MEANS_NOTHING;
}

static enum meaning look_up_key(struct sampler *s, uint64_t index)
{
    struct span key = pprof_string(s->p, index);

    if (key.len == 0)
        return MEANS_NOTHING;
    if (s->meanings[index] == MEANS_UNSEEN) {
        s->meanings[index] = (uint8_t)meaning_of(key);
        if (s->meanings[index] == MEANS_NOTHING && s->unused_keys.len < LONGEST_WORD)
            buf_printf(&s->unused_keys, "%s%.*s", s->unused_keys.len ? ", " : "", SPAN_BRIEF(key));
    }
    return s->meanings[index];
}

/* An id is a number, or digits in a string. Any other string has to serve as a name. */
static void read_id(struct pprof *p, const uint64_t *label, int64_t *id, uint32_t *name)
{
    struct span text = span_head(pprof_string(p, label[LABEL_TEXT]), LONGEST_WORD);
    int64_t number = (int64_t)label[LABEL_NUMBER];

    if (label[LABEL_TEXT] == 0 || span_to_i64(text, &number))
        *id = number;
    else if (!*name)
        *name = pprof_text(p, label[LABEL_TEXT]);
}

static bool is_waiting(struct span state)
{
    static const char *const states[] = {"blocked", "sleeping", "waiting", "idle", "parked"};

    for (size_t i = 0; i < ARRAY_LEN(states); i++)
        if (span_equal_nocase(state, span_of(states[i])))
            return true;
    return false;
}

static bool read_label(struct sampler *s, struct span message)
{
    uint64_t label[LABEL_FIELDS];

    if (!pb_integers(message, label, LABEL_FIELDS))
        return false;
    switch (look_up_key(s, label[LABEL_KEY])) {
    case MEANS_TID:
        read_id(s->p, label, &s->thread.tid, &s->thread.name);
        break;
    case MEANS_PID:
        read_id(s->p, label, &s->thread.pid, &s->thread.process);
        break;
    case MEANS_THREAD:
        s->thread.name = pprof_text(s->p, label[LABEL_TEXT]);
        break;
    case MEANS_PROCESS:
        s->thread.process = pprof_text(s->p, label[LABEL_TEXT]);
        break;
    case MEANS_STATE:
        s->is_blocked = is_waiting(pprof_string(s->p, label[LABEL_TEXT]));
        break;
    case MEANS_BASE:
        s->is_base = span_is(pprof_string(s->p, label[LABEL_TEXT]), "true");
        break;
    default:
        break;
    }
    return true;
}

static uint32_t thread_in_hand(struct sampler *s)
{
    struct thread_key key = s->thread;

    if (key.tid != NO_NUMBER) /* it stays one thread when it is renamed */
        key.name = key.process = 0;
    uint32_t *id = memo_slot(&s->threads[s->is_base ? SIDE_BASE : SIDE_CURRENT],
                             hash_record(&key, sizeof key));
    if (*id == NO_ID)
        *id = builder_add_thread(s->p->b, key.pid, key.tid);

    struct thread *thread = builder_edit_thread(s->p->b, *id);
    thread->is_base |= s->is_base;
    thread->name = s->thread.name ? s->thread.name : thread->name;
    thread->process = s->thread.process ? s->thread.process : thread->process;
    return *id;
}

/* ---- Samples ---- */

static bool unpack_ids(struct sampler *s)
{
    struct pb_field packed = {.wire = PB_BYTES, .bytes = s->packed_ids};

    s->packed_ids.len = 0;
    return pb_repeated(&packed, PB_VARINT, &s->ids);
}

static bool read_ids(struct sampler *s, const struct pb_field *field)
{
    if (field->wire == PB_BYTES && s->ids.len == 0 && s->packed_ids.len == 0) {
        s->packed_ids = field->bytes;
        return true;
    }
    return unpack_ids(s) && pb_repeated(field, PB_VARINT, &s->ids);
}

static bool parse_sample(struct sampler *s, struct span message)
{
    struct pb_scanner scanner = pb_scan(message);
    struct pb_field field;
    bool ok = true;

    s->packed_ids.len = s->ids.len = s->values.len = 0;
    s->thread = (struct thread_key){.pid = NO_NUMBER, .tid = NO_NUMBER};
    s->is_blocked = s->is_base = false;
    while (ok && pb_next(&scanner, &field)) {
        if (field.number == SAMPLE_LOCATIONS)
            ok = read_ids(s, &field);
        else if (field.number == SAMPLE_VALUES)
            ok = pb_repeated(&field, PB_VARINT, &s->values);
        else if (field.number == SAMPLE_LABEL)
            ok = read_label(s, field.bytes);
    }
    return ok && scanner.state == PB_OK;
}

/* A chain often repeats at once with other labels. A damaged one gives NO_ID. */
static bool stack_in_hand(struct sampler *s, uint32_t *stack)
{
    if (s->packed_ids.len == 0)
        return pprof_stack(s->p, &s->ids, stack);
    if (!span_equal(s->packed_ids, s->last_ids)) {
        s->last_ids = s->packed_ids;
        s->last_stack = NO_ID;
        if (unpack_ids(s) && !pprof_stack(s->p, &s->ids, &s->last_stack))
            return false;
    }
    *stack = s->last_stack;
    return true;
}

static bool add_batch(struct sampler *s)
{
    const uint64_t *value = s->batch_values.at;

    for (size_t i = 0; i < s->batch.len; i++) {
        const struct bucket *bucket = &s->batch.at[i];
        uint32_t sample = builder_sample(s->p->b, bucket->stack, bucket->thread, bucket->flags);

        for (size_t k = 0; k < s->columns.len; k++) {
            struct decimal weight = {(int64_t)*value++, s->columns.at[k].scale};

            if (!load_weigh(s->p->ld, sample, s->columns.at[k].metric, weight))
                return false;
        }
    }
    s->batch.len = s->batch_values.len = 0;
    return true;
}

static bool read_sample(struct sampler *s, struct span message)
{
    struct pprof *p = s->p;
    uint32_t stack = NO_ID;

    if (parse_sample(s, message) && !stack_in_hand(s, &stack))
        return false;
    if (stack == NO_ID) {
        load_damage(p->ld, "byte %zu: a damaged sample is skipped", pprof_offset(p, message));
        return true;
    }
    if (s->values.len != s->columns.len) {
        load_damage(p->ld, "byte %zu: a sample with %zu values for %zu types is skipped",
                    pprof_offset(p, message), s->values.len, s->columns.len);
        return true;
    }
    if (s->is_base && builder_capture(p->b)->is_base)
        return true; /* a comparison that is itself a base stands for its current side */

    struct bucket bucket = {.stack = stack,
                            .thread = thread_in_hand(s),
                            .flags = s->is_blocked ? SAMPLE_BLOCKED : s->flags};
    builder_expect_sample(p->b, bucket.stack, bucket.thread);
    vec_push(&s->batch, bucket);
    for (size_t i = 0; i < s->values.len; i++)
        vec_push(&s->batch_values, s->is_base ? -s->values.at[i] : s->values.at[i]);
    return s->batch.len < BATCH || add_batch(s);
}

bool pprof_read_samples(struct pprof *p)
{
    struct sampler s = {.p = p, .meanings = NEW_ARRAY(uint8_t, p->strings.len)};
    struct pb_scanner scanner = pb_scan(p->file);
    struct pb_field field;
    bool ok = add_metrics(&s);

    for (uint16_t fields = 1; ok && pb_next(&scanner, &field); fields++) {
        if (field.number == PPROF_SAMPLE)
            ok = read_sample(&s, field.bytes);
        if (ok && fields == 0)
            ok = progress_report(p->ld->progress, "samples", pprof_offset(p, scanner.rest),
                                 p->file.len, p->ld->err);
    }
    ok = ok && add_batch(&s);
    if (s.unused_keys.len)
        builder_fact(p->b, "labels not used", "%s", s.unused_keys.at);
    buf_free(&s.unused_keys);
    memo_free(&s.threads[SIDE_CURRENT]);
    memo_free(&s.threads[SIDE_BASE]);
    vec_free(&s.columns);
    vec_free(&s.batch);
    vec_free(&s.batch_values);
    vec_free(&s.ids);
    vec_free(&s.values);
    free(s.meanings);
    return ok;
}
