#include "formats/pprof/labels.h"

#include <ctype.h>
#include <inttypes.h>

/* Strings are shared, so without a bound a small file could spell out values without end. */
enum { LONGEST_LABEL = 4096, LONGEST_ID = 200 };

enum meaning {
    MEANS_ITSELF,
    MEANS_TID,
    MEANS_PID,
    MEANS_THREAD,
    MEANS_PROCESS,
    MEANS_STATE,
    MEANS_BLOCKED,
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

struct pprof_key {
    struct span name;
    enum meaning meaning;
    bool is_left_out; /* by the builder */
};

/* ---- Keys ---- */

static struct span bounded(struct pprof *p, struct span text)
{
    if (text.len > LONGEST_LABEL)
        load_notice(p->ld, "a label is cut to its first 4,096 bytes: '%.*s'", SPAN_BRIEF(text));
    return span_head(text, LONGEST_LABEL);
}

static enum meaning meaning_of(struct span key)
{
    char letters[32];
    size_t len = 0;

    if (span_is(key, PPROF_BASE_LABEL))
        return MEANS_BASE;
    if (span_is(key, PPROF_BLOCKED_LABEL))
        return MEANS_BLOCKED;
    for (size_t i = 0; i < MIN(key.len, sizeof letters); i++)
        if (isalnum((uint8_t)key.at[i]))
            letters[len++] = (char)tolower((uint8_t)key.at[i]);
    for (size_t i = 0; i < ARRAY_LEN(label_keys); i++)
        if (span_is((struct span){letters, len}, label_keys[i].key))
            return label_keys[i].meaning;
    return MEANS_ITSELF;
}

/* The table of strings may have one text twice. */
static uint32_t find_key(struct pprof_labels *l, uint64_t index)
{
    struct pprof_key key = {.name = bounded(l->p, pprof_string(l->p, index))};

    key.meaning = meaning_of(key.name);
    if (key.meaning == MEANS_STATE)
        key.name = SPAN(LABEL_STATE);
    uint32_t *same = idmap_slot(&l->key_of_text, builder_text(l->p->b, key.name));
    if (*same == NO_ID) {
        *same = (uint32_t)l->keys.len;
        vec_push(&l->keys, key);
    }
    return *same;
}

/* Its place in `keys`. */
static uint32_t key_of(struct pprof_labels *l, uint64_t index)
{
    if (index >= l->p->strings.len)
        return find_key(l, index);
    if (l->key_of_string[index] == 0)
        l->key_of_string[index] = find_key(l, index) + 1;
    return l->key_of_string[index] - 1;
}

/* ---- Reading ---- */

/* An id is a number, or digits in a string. Any other string has to serve as a name. */
static void read_id(struct pprof *p, const uint64_t *label, int64_t *id, uint32_t *name)
{
    struct span text = span_head(pprof_string(p, label[LABEL_TEXT]), LONGEST_ID);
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

/* A 0 without a unit looks like an empty string, and pprof takes both for no label. */
static void keep(struct pprof_labels *l, uint32_t key, const struct pprof_label *label)
{
    if (l->keys.at[key].is_left_out ||
        !(label->field[LABEL_TEXT] | label->field[LABEL_NUMBER] | label->field[LABEL_UNIT]))
        return;
    vec_push(&l->order, (struct keyed){key, (uint32_t)l->own.len});
    vec_push(&l->own, *label);
}

bool pprof_labels_read(struct pprof_labels *l, struct span message)
{
    struct pprof *p = l->p;
    struct pprof_owner *sample = &l->sample;
    struct pprof_label label;

    if (!pb_integers(message, label.field, LABEL_FIELDS))
        return false;

    uint32_t key = key_of(l, label.field[LABEL_KEY]);
    uint64_t text = label.field[LABEL_TEXT];
    switch (l->keys.at[key].meaning) {
    case MEANS_TID:
        read_id(p, label.field, &sample->thread.tid, &sample->thread.name);
        break;
    case MEANS_PID:
        read_id(p, label.field, &sample->thread.pid, &sample->thread.process);
        break;
    case MEANS_THREAD:
        sample->thread.name = pprof_text(p, text);
        break;
    case MEANS_PROCESS:
        sample->thread.process = pprof_text(p, text);
        break;
    case MEANS_BLOCKED:
        sample->says_blocked = span_is(pprof_string(p, text), "true");
        sample->says_running = span_is(pprof_string(p, text), "false");
        break;
    case MEANS_BASE:
        sample->is_base = span_is(pprof_string(p, text), "true");
        break;
    case MEANS_STATE:
        sample->state_waits = is_waiting(pprof_string(p, text));
        keep(l, key, &label);
        break;
    case MEANS_ITSELF:
        keep(l, key, &label);
        break;
    }
    return true;
}

/* ---- The model's labels ---- */

/* Go's heap profiles give none, and pprof takes these keys for sizes. */
static struct span unit_of(struct pprof *p, struct span key, const struct pprof_label *label)
{
    if (!label->field[LABEL_UNIT] &&
        (span_is(key, "bytes") || span_is(key, "request") || span_is(key, "alignment")))
        return SPAN("bytes");
    return span_head(pprof_string(p, label->field[LABEL_UNIT]), LONGEST_ID);
}

static void spell(struct pprof *p, struct span key, const struct pprof_label *label,
                  struct buf *out)
{
    if (label->field[LABEL_TEXT]) {
        buf_add(out, span_head(pprof_string(p, label->field[LABEL_TEXT]), LONGEST_LABEL + 1));
        return;
    }

    struct span unit = unit_of(p, key, label);
    buf_printf(out, "%" PRId64 "%s", (int64_t)label->field[LABEL_NUMBER], unit.len ? " " : "");
    buf_add(out, unit);
}

/* One label of a key's `count` values: a sample that counted under each would not add up. */
static uint32_t make_label(struct pprof_labels *l, const struct keyed *values, size_t count)
{
    struct pprof *p = l->p;
    struct pprof_key *key = &l->keys.at[values->key];
    const struct pprof_label *first = &l->own.at[values->id];
    struct buf text = {0};

    for (size_t i = 0; i < count && text.len <= LONGEST_LABEL; i++) {
        buf_separate(&text, ",");
        spell(p, key->name, &l->own.at[values[i].id], &text);
    }

    uint32_t label =
        count == 1 && !first->field[LABEL_TEXT]
            ? builder_number_label(p->b, key->name, (int64_t)first->field[LABEL_NUMBER],
                                   unit_of(p, key->name, first))
            : builder_label(p->b, key->name, bounded(p, buf_span(&text)));
    key->is_left_out = label == NO_ID && text.len;
    buf_free(&text);
    return label;
}

static uint32_t label_of(struct pprof_labels *l, const struct keyed *values, size_t count)
{
    struct digest digests[2] = {hash_record(&l->own.at[values->id], sizeof *l->own.at)};

    for (size_t i = 1; i < count; i++) {
        digests[1] = hash_record(&l->own.at[values[i].id], sizeof *l->own.at);
        digests[0] = hash_record(digests, sizeof digests);
    }

    uint32_t label = memo_get(&l->made, digests[0]);
    if (label == NO_ID && (label = make_label(l, values, count)) != NO_ID)
        *memo_slot(&l->made, digests[0]) = label;
    return label;
}

/* The engine gives a blocked sample this state in any case. */
static bool is_state_blocked(struct pprof_labels *l, const struct keyed *value)
{
    return l->keys.at[value->key].meaning == MEANS_STATE &&
           span_is(pprof_string(l->p, l->own.at[value->id].field[LABEL_TEXT]), "blocked");
}

/* Go writes a sample's labels in any order, which must not make a new set. */
static uint32_t add_own_labels(struct pprof_labels *l, uint32_t set, bool is_blocked)
{
    const struct keyed *order = l->order.at;

    sort_keyed(l->order.at, l->order.len);
    for (size_t first = 0, end = 0; first < l->order.len; first = end) {
        while (end < l->order.len && order[end].key == order[first].key)
            end++;
        if (end - first > 1 || !is_blocked || !is_state_blocked(l, &order[first]))
            set = builder_with_label(l->p->b, set, label_of(l, &order[first], end - first));
    }
    return set;
}

/* A thread keeps only the last name of its process, and any sample may turn out to be earlier. */
static uint32_t process_label(struct pprof_labels *l, uint32_t name)
{
    struct builder *b = l->p->b;
    uint32_t label = idmap_get(&l->processes, name);

    if (label == NO_ID) {
        label = builder_label(b, SPAN(LABEL_PROCESS), span_of(builder_text_of(b, name)));
        if (label != NO_ID)
            *idmap_slot(&l->processes, name) = label;
    }
    return label;
}

static uint32_t thread_in_hand(struct pprof_labels *l)
{
    const struct pprof_owner *sample = &l->sample;
    struct pprof_thread key = sample->thread;

    if (key.tid != NO_NUMBER) /* it stays one thread when it is renamed */
        key.name = key.process = 0;
    uint32_t *id = memo_slot(&l->threads[sample->is_base ? SIDE_BASE : SIDE_CURRENT],
                             hash_record(&key, sizeof key));
    if (*id == NO_ID)
        *id = builder_add_thread(l->p->b, key.pid, key.tid);

    struct thread *thread = builder_edit_thread(l->p->b, *id);
    thread->is_base |= sample->is_base;
    thread->name = sample->thread.name ? sample->thread.name : thread->name;
    thread->process = sample->thread.process ? sample->thread.process : thread->process;
    return *id;
}

struct bucket pprof_labels_bucket(struct pprof_labels *l, uint32_t stack, bool waits)
{
    const struct pprof_owner *sample = &l->sample;
    bool is_blocked =
        sample->says_blocked || (!sample->says_running && (waits || sample->state_waits));
    uint32_t set = NO_LABELS;

    if (sample->thread.process && sample->thread.tid != NO_NUMBER)
        set = builder_with_label(l->p->b, set, process_label(l, sample->thread.process));
    return (struct bucket){.stack = stack,
                           .thread = thread_in_hand(l),
                           .labels = l->order.len ? add_own_labels(l, set, is_blocked) : set,
                           .flags = is_blocked ? SAMPLE_BLOCKED : 0};
}

void pprof_labels_init(struct pprof_labels *l, struct pprof *p)
{
    *l = (struct pprof_labels){.p = p, .key_of_string = NEW_ARRAY(uint32_t, p->strings.len)};
}

void pprof_labels_free(struct pprof_labels *l)
{
    vec_free(&l->keys);
    free(l->key_of_string);
    idmap_free(&l->key_of_text);
    memo_free(&l->made);
    idmap_free(&l->processes);
    memo_free(&l->threads[SIDE_CURRENT]);
    memo_free(&l->threads[SIDE_BASE]);
    vec_free(&l->own);
    vec_free(&l->order);
}
