/* The kinds of legacy profile, the one that is binary, and how records become samples. */
#include "formats/legacy_pprof/legacy.h"

#include <inttypes.h>
#include <math.h>

#include "base/bytes.h"
#include "base/human.h"
#include "base/limits.h"
#include "formats/readers.h"

/* clang-format off */
#define HEAP_METRICS {{"alloc_objects", "count"}, {"alloc_space", "bytes"}, \
                      {"inuse_objects", "count"}, {"inuse_space", "bytes"}}
#define WAIT_METRICS {{"contentions", "count"}, {"delay", "nanoseconds"}}

static const struct kind {
    const char *name;
    struct { const char *name, *unit; } metrics[LEGACY_VALUES]; /* the default last */
} kinds[] = {
    [LEGACY_CPU] = {"CPU profile", {{"samples", "count"}, {"cpu", "nanoseconds"}}},
    [LEGACY_HEAP] = {"heap profile", HEAP_METRICS},
    [LEGACY_GROWTH] = {"heap growth profile", HEAP_METRICS},
    [LEGACY_BLOCK] = {"block profile", WAIT_METRICS},
    [LEGACY_MUTEX] = {"mutex profile", WAIT_METRICS},
    [LEGACY_COUNT] = {"profile of counts", {{"", "count"}}},
};
/* clang-format on */

/* The ways into an allocator. A tail call can leave only its inner functions on the stack. */
static const char ALLOCATOR[] =
    "^((tc_)?((m|c|re|p?v|aligned_)alloc|(posix_)?memalign)$|[mr]allocx$|je_|_rjem_|tc_new|"
    "operator new|_Zn[wa][mj]|tcmalloc::|_ZN8tcmalloc|_Z\\d+(fallback_impl|\\w*[nN]ewImpl)I)";

void legacy_add(struct legacy *l, const struct legacy_record *record)
{
    const uint64_t key[] = {idmap_pair(record->stack, record->labels), record->leaf};
    uint32_t *known = memo_slot(&l->known_records, hash_record(key, sizeof key));

    if (*known == NO_ID) {
        *known = (uint32_t)l->records.len;
        vec_push(&l->records, *record);
        return;
    }
    for (size_t i = 0; i < LEGACY_VALUES; i++)
        l->records.at[*known].values[i] += record->values[i];
}

/* ---- gperftools' CPU profile ---- */

enum { HEADER_VERSION = 2, HEADER_PERIOD, HEADER_PADDING, HEADER_WORDS };
enum { RECORD_COUNT, RECORD_DEPTH, RECORD_CHAIN };

struct word_form {
    size_t size;
    bool is_big_endian;
};

static uint64_t word_at(struct span bytes, const struct word_form *form, size_t index)
{
    uint64_t word = number_at(bytes, index * form->size, form->size);

    return form->is_big_endian ? __builtin_bswap64(word) >> (64 - 8 * form->size) : word;
}

/* The form in which the first words are 0, 3, a version, the period and 0; or NULL. */
static const struct word_form *word_form_of(struct span head)
{
    static const struct word_form forms[] = {{8, false}, {8, true}, {4, false}, {4, true}};

    for (const struct word_form *form = forms; form < forms + ARRAY_LEN(forms); form++)
        if (word_at(head, form, 0) == 0 && word_at(head, form, 1) == 3 &&
            word_at(head, form, HEADER_VERSION) <= UINT8_MAX &&
            word_at(head, form, HEADER_PADDING) == 0)
            return form;
    return NULL;
}

/* False at the end record, or where there is no whole one. */
static bool read_cpu_record(struct legacy *l, const struct word_form *form, uint64_t period)
{
    struct input *in = l->ld->in;
    uint64_t depth = word_at(input_peek(in, RECORD_CHAIN * form->size), form, RECORD_DEPTH);
    size_t size = (RECORD_CHAIN + MIN(depth, LIMIT_CHAIN)) * form->size;
    struct span bytes = input_peek(in, size);
    long double count = word_at(bytes, form, RECORD_COUNT);
    bool is_end = count == 0 && depth == 1 && word_at(bytes, form, RECORD_CHAIN) == 0;

    if (depth > LIMIT_CHAIN || bytes.len < size || (count == 0 && !is_end)) {
        load_damage(l->ld, "byte %" PRIu64 ": %s; later samples and the memory map are lost",
                    input_offset(in),
                    depth <= LIMIT_CHAIN && bytes.len < size
                        ? "the file is cut short, or the program never stopped its profiler"
                        : "a record is damaged");
        input_skip(in, UINT64_MAX);
        return false;
    }
    l->addresses.len = 0;
    for (size_t i = 0; i < depth; i++) {
        uint64_t address = word_at(bytes, form, RECORD_CHAIN + i);

        if (i != 1 || address != l->addresses.at[0]) /* some unwinders repeat the leaf */
            vec_push(&l->addresses, address);
    }
    input_take(in, size);
    if (!is_end)
        legacy_add(l, &(struct legacy_record){.values = {count, count * period * 1000},
                                              .stack = legacy_stack(l, true)});
    return !is_end;
}

static bool read_cpu(struct legacy *l, const struct word_form *form, struct span header)
{
    uint64_t version = word_at(header, form, HEADER_VERSION);
    uint64_t period = word_at(header, form, HEADER_PERIOD);
    struct span line;

    if (version == 1)
        return load_fail(l->ld, "this is a Java CPU profile in gperftools' form, which is not "
                                "read; convert it with: go tool pprof -proto FILE >out.pb.gz");
    if (version)
        return load_fail(l->ld, "version %" PRIu64 " of gperftools' CPU profile is too new",
                         version);
    builder_fact(l->b, "period", "%s", human_duration((int64_t)MIN(period, INT32_MAX) * 1000).text);
    input_skip(l->ld->in, HEADER_WORDS * form->size);
    while (read_cpu_record(l, form, period))
        continue;
    while (input_line(l->ld->in, &line))
        legacy_map_line(l, line);
    l->ld->in->line = 0; /* what is said from here on is of no line */
    return true;
}

/* ---- Samples ---- */

/* A shared allocator is known without symbols. */
static uint32_t without_allocator(struct builder *b, uint32_t stack)
{
    for (; stack != EMPTY_STACK; stack = builder_caller(b, stack)) {
        uint32_t mapping = builder_location(b, builder_leaf(b, stack))->mapping;
        struct span name =
            span_of(builder_module_name(b, builder_edit_mapping(b, mapping)->module));

        if (builder_caller(b, stack) == EMPTY_STACK ||
            !(span_starts(name, "libjemalloc") || span_starts(name, "libtcmalloc")))
            break;
    }
    return stack;
}

/* jemalloc counts what was ever allocated only if it is asked to. */
static size_t first_metric(const struct legacy *l)
{
    enum { INUSE_OBJECTS = 2 };

    for (size_t i = 0; i < l->records.len; i++)
        if (l->records.at[i].values[0] > 0)
            return 0;
    return legacy_is_heap(l->kind) ? INUSE_OBJECTS : 0;
}

static bool add_samples(struct legacy *l)
{
    const struct kind *kind = &kinds[l->kind];
    uint32_t metrics[LEGACY_VALUES], thread = builder_thread(l->b, NO_NUMBER, NO_NUMBER);
    size_t first = first_metric(l), end = first;

    for (; end < LEGACY_VALUES && kind->metrics[end].name; end++) {
        metrics[end] = builder_metric(
            l->b, l->counted.len ? buf_span(&l->counted) : span_of(kind->metrics[end].name),
            span_of(kind->metrics[end].unit), METRIC_AT_START);
        builder_default_metric(l->b, metrics[end]);
    }
    for (size_t i = 0; i < l->records.len; i++) {
        const struct legacy_record *record = &l->records.at[i];
        bool is_blocked =
            legacy_is_waiting(l->kind) || (l->parked_at && record->leaf == l->parked_at);
        uint32_t sample = builder_labelled_sample(
            l->b, legacy_is_heap(l->kind) ? without_allocator(l->b, record->stack) : record->stack,
            thread, record->labels, is_blocked ? SAMPLE_BLOCKED : 0);

        for (size_t k = first; k < end; k++) {
            if (record->values[k] >= (long double)INT64_MAX)
                return load_fail(l->ld, "a weight overflows the limit of 64 bits");
            if (!load_weigh(l->ld, sample, metrics[k], decimal_whole(llroundl(record->values[k]))))
                return false;
        }
    }
    return true;
}

static void describe(enum legacy_kind kind, struct capture *capture)
{
    capture->kind = kinds[kind].name;
    capture->is_cumulative = legacy_is_heap(kind) || legacy_is_waiting(kind);
    capture->drop_frames = legacy_is_heap(kind) ? ALLOCATOR : NULL;
    capture->advice[LACK_TIMES] = "This profile holds only sums; take two and compare them with "
                                  "--base, or record with perf.";
    capture->advice[LACK_THREAD_IDS] = "This profile sums all threads; record with perf.";
    capture->advice[LACK_BLOCKED] =
        "Of these formats, only Go's block, mutex and goroutine profiles see waiting.";
}

static bool legacy_read(struct load *ld)
{
    struct legacy l = {.ld = ld, .b = ld->builder, .kind = LEGACY_CPU};
    struct span header = input_peek(ld->in, HEADER_WORDS * sizeof(uint64_t));
    const struct word_form *form = word_form_of(header);
    bool ok = form ? read_cpu(&l, form, header) : legacy_read_text(&l);

    if (ok) {
        describe(l.kind, builder_capture(l.b));
        legacy_place(&l);
        ok = add_samples(&l);
    }
    buf_free(&l.counted);
    vec_free(&l.records);
    memo_free(&l.known_records);
    vec_free(&l.addresses);
    idmap_free(&l.locations[false]);
    idmap_free(&l.locations[true]);
    vec_free(&l.unplaced);
    range_pool_free(&l.pool);
    idmap_free(&l.variables);
    return ok;
}

static enum probe legacy_probe(struct span head)
{
    return word_form_of(head) || legacy_is_text(head) ? PROBE_SURE : PROBE_NO;
}

const struct reader reader_legacy_pprof = {
    .name = "legacy-pprof",
    .summary = "gperftools' CPU and heap profiles, jemalloc's, and Go's with debug=1",
    .probe = legacy_probe,
    .read = legacy_read,
};
