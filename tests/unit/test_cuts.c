/* Every reader and kind of symbol file, on its fixtures: cut at every length, and in tiny chunks.
 */
#include "support.h"

#include "base/limits.h"
#include "fixtures.h"
#include "formats/readers.h"
#include "rows.h"

/* Fails the test, naming the fixture and the length, unless the claim holds. */
#define expect(claim, file, length, detail)                                                        \
    do {                                                                                           \
        if (!(claim))                                                                              \
            print_error("%s at %zu bytes: %s\n", (file)->path, (size_t)(length), detail);          \
        assert_true(claim);                                                                        \
    } while (0)

/* Where a cut can go unnoticed, because what is left is a whole file too. */
enum silence {
    SILENT_NOWHERE,
    SILENT_BETWEEN_RECORDS, /* binary, without an end mark */
    SILENT_BETWEEN_EVENTS,  /* a JSON array that may be left open */
    SILENT_ANYWHERE,        /* lines, of which the last needs no newline */
};

static enum silence silence_of(const struct reader *reader)
{
    static const struct {
        const char *format;
        enum silence silence;
    } excuses[] = {
        {"totk", SILENT_ANYWHERE},
        {"perf-script", SILENT_ANYWHERE},
        {"dtrace", SILENT_ANYWHERE},
        {"bpftrace", SILENT_ANYWHERE},
        {"bcc", SILENT_ANYWHERE},
        {"thread-dump", SILENT_ANYWHERE},
        {"folded", SILENT_ANYWHERE},
        {"callgrind", SILENT_ANYWHERE},
        {"legacy-pprof", SILENT_ANYWHERE},
        {"macos-sample", SILENT_ANYWHERE},
        {"trace-event", SILENT_BETWEEN_EVENTS},
        {"cpuprofile", SILENT_BETWEEN_EVENTS},
        {"pprof", SILENT_BETWEEN_RECORDS},
        {"nflxprofile", SILENT_BETWEEN_RECORDS},
        {"jfr", SILENT_BETWEEN_RECORDS},
        {"perf-data", SILENT_BETWEEN_RECORDS},
    };

    for (size_t i = 0; i < ARRAY_LEN(excuses); i++)
        if (strcmp(excuses[i].format, reader->name) == 0)
            return excuses[i].silence;
    return SILENT_NOWHERE;
}

/* ---- What a profile says ---- */

/* The name of a frame's function, or "" for an address. */
static const char *name_of(const struct profile *p, uint32_t frame)
{
    return profile_text(p, p->functions.at[p->frames.at[frame].function].name);
}

/* A NULL name is in every stack. */
static bool stack_has(const struct profile *p, uint32_t stack, const char *name)
{
    for (; name && stack != EMPTY_STACK; stack = p->stacks.nodes.at[stack].parent) {
        const struct location *location = &p->locations.at[p->stacks.nodes.at[stack].key];

        for (uint32_t i = 0; i < location->frame_count; i++)
            if (strcmp(name_of(p, location->first_frame + i), name) == 0)
                return true;
    }
    return !name;
}

/* The weight of the samples that hold a function, without signs, in millionths. */
static int64_t total_of(const struct profile *p, const struct metric *metric, const char *name)
{
    int64_t sum = 0, scaled;

    for (size_t i = 0; i < metric->weights.len; i++)
        if (stack_has(p, p->buckets.at[p->samples.bucket.at[i]].stack, name))
            sum += llabs(sample_weight(metric, i));
    assert_true(decimal_at_scale((struct decimal){sum, metric->scale}, 6, &scaled));
    return scaled;
}

static const struct metric *find_metric(const struct profile *p, const char *name)
{
    for (size_t i = 0; i < p->metrics.len; i++)
        if (strcmp(p->metrics.at[i].name, name) == 0)
            return &p->metrics.at[i];
    return NULL;
}

/* How many functions weigh more than in the whole file, other than those that `excused` names. */
static size_t count_gainers(const struct profile *cut, const struct profile *whole,
                            struct span excused)
{
    size_t most = 0;

    for (size_t m = 0; m < cut->metrics.len; m++) {
        const struct metric *part = &cut->metrics.at[m], *all = find_metric(whole, part->name);
        size_t gainers = 0;

        for (size_t i = 0; all && i < cut->functions.len; i++) {
            const char *name = profile_text(cut, cut->functions.at[i].name);

            gainers += *name && !span_find(excused, name) &&
                       total_of(cut, part, name) > total_of(whole, all, name);
        }
        most = MAX(most, gainers);
    }
    return most;
}

static bool has_all_weight(const struct profile *cut, const struct profile *whole)
{
    const struct metric *all = &whole->metrics.at[whole->default_metric];
    const struct metric *part = find_metric(cut, all->name);

    return part && total_of(cut, part, NULL) == total_of(whole, all, NULL);
}

/* ---- Cuts ---- */

/* The start of a file, with the capture that it names if there is one. A refusal must be clear. */
static struct profile *load_cut(const struct fixtures *set, const struct fixture *file,
                                size_t length)
{
    struct load_request request = {.symbols.max_size = LIMIT_HELD};
    struct error err = {0};
    struct profile *profile = fixtures_load(set, span_head(file->bytes, length), request, &err);

    expect(profile || length < file->bytes.len, file, length, err.text);
    expect(profile || strstr(err.text, FIXTURE_NAME), file, length, err.text);
    expect(profile || (err.kind == ERROR_INPUT && !strchr(err.text, '\n')), file, length, err.text);
    return profile;
}

static bool may_be_silent(enum silence silence, struct span left, struct span lost,
                          bool shorter_was_silent)
{
    left = span_trim(left);
    if (silence == SILENT_BETWEEN_RECORDS)
        return !shorter_was_silent; /* no record is one byte long */
    if (silence == SILENT_BETWEEN_EVENTS && span_starts(left, "[") &&
        (span_ends(left, "}") || span_ends(left, ",")))
        return true;
    return silence == SILENT_ANYWHERE || span_trim(lost).len == 0;
}

/*
 * The text that a cut inside a line may give another meaning: "main;Thread 12 9" looks whole
 * without its 9. And one line with a single count makes the lines above it no comparison.
 */
static struct span in_doubt(struct span left, const struct profile *whole)
{
    struct span before, last = left;

    span_split_last(left, '\n', &before, &last);
    return last.len && profile_has_base(whole) ? left : last;
}

/* Where times come apart from their samples, estimates stand in for those that are lost. */
static bool admits_guessing(const struct profile *cut, const struct profile *whole)
{
    for (size_t i = 0; i < cut->warnings.lines.len; i++)
        if (strstr(cut->warnings.lines.at[i], "have no time"))
            return true;
    return cut->warnings.first_damage && whole->captures.at[0].has_times &&
           !cut->captures.at[0].has_times;
}

static void cut_capture(const struct reader *reader, const struct fixtures *set,
                        const struct fixture *file)
{
    struct profile *whole = load_cut(set, file, file->bytes.len);
    enum silence silence = silence_of(reader);
    bool was_silent = false, kept_all = false;

    assert_string_equal(whole->captures.at[0].format, reader->name);
    for (size_t length = 0; length < file->bytes.len; length++) {
        struct span left = span_head(file->bytes, length), lost = span_from(file->bytes, length);
        struct profile *cut = load_cut(set, file, length);
        bool is_silent = cut && !cut->warnings.first_damage;
        struct span excused = silence == SILENT_ANYWHERE ? in_doubt(left, whole) : SPAN("");

        expect(!is_silent || may_be_silent(silence, left, lost, was_silent), file, length,
               "no warning");
        expect(!cut || admits_guessing(cut, whole) || !count_gainers(cut, whole, excused), file,
               length, "gained weight");
        was_silent = is_silent;
        kept_all = cut && has_all_weight(cut, whole);
        profile_free(cut);
    }
    if (span_ends(file->bytes, "\n"))
        expect(kept_all, file, file->bytes.len - 1, "lost weight with the last newline");
    profile_free(whole);
}

static void captures_cut_at_every_length(void **state)
{
    const struct reader *reader = *state;
    struct fixtures set = fixtures_read("fixtures/formats", reader->name);

    assert_int_not_equal(set.files.len, 0);
    for (size_t i = 0; i < set.files.len; i++)
        cut_capture(reader, &set, &set.files.at[i]);
    fixtures_free(&set);
}

/*
 * How many addresses have another name than the whole file gives them. A listing has no end mark,
 * so its last symbol, whose name may be cut, seems to go on: only names that are in its whole lines
 * count.
 */
static size_t count_misnamed(const struct profile *cut, const struct profile *whole,
                             struct span left, bool is_listing)
{
    struct span last_line;
    size_t count = 0;

    span_split_last(left, '\n', &left, &last_line);
    assert_int_equal(cut->locations.len, whole->locations.len);
    for (size_t i = 0; i < cut->locations.len; i++) {
        const char *name = name_of(cut, cut->locations.at[i].first_frame);
        const char *right = name_of(whole, whole->locations.at[i].first_frame);
        const char *found = *right ? span_find(left, right) : NULL;

        count += !span_starts(span_of(right), name) && (!is_listing || (found && found[-1] == ' '));
    }
    return count;
}

static void cut_symbols(const struct symfile_kind *kind, const struct fixtures *set,
                        const struct fixture *file)
{
    struct profile *whole = load_cut(set, file, file->bytes.len);
    bool is_listing = kind->parse_map || strcmp(kind->name, "kallsyms") == 0;
    enum probe certainty;
    size_t named = 0;

    assert_ptr_equal(symfile_detect(file->bytes, &certainty), kind);
    expect(!whole->warnings.first_damage, file, file->bytes.len, whole->warnings.first_damage);
    for (size_t i = 0; i < whole->frames.len; i++)
        named += *name_of(whole, (uint32_t)i) != '\0';
    assert_true(named >= 2);
    for (size_t length = 0; length < file->bytes.len; length++) {
        struct profile *cut = load_cut(set, file, length);

        expect(!cut || !count_misnamed(cut, whole, span_head(file->bytes, length), is_listing),
               file, length, "wrong names");
        expect(!cut || has_all_weight(cut, whole), file, length, "the weight changed");
        profile_free(cut);
    }
    profile_free(whole);
}

static void symbols_cut_at_every_length(void **state)
{
    const struct symfile_kind *kind = *state;
    struct fixtures set = fixtures_read("fixtures/symbols", kind->name);

    assert_int_not_equal(set.files.len, 0);
#ifndef HAVE_ELFUTILS
    if (strcmp(kind->name, "elf") == 0) {
        fixtures_free(&set);
        skip();
    }
#endif
    for (size_t i = 0; i < set.files.len; i++)
        cut_symbols(kind, &set, &set.files.at[i]);
    fixtures_free(&set);
}

/* A log that is cut misses moves too, so any name may be stale; but no sample is lost. */
static void jit_logs_cut_at_every_length(void **state)
{
    const char *name = *state;
    struct fixtures set = fixtures_read("fixtures/symbols", name);
    enum probe certainty;

    assert_int_not_equal(set.files.len, 0);
    for (const struct fixture *file = set.files.at; file <= &vec_last(&set.files); file++) {
        struct profile *whole = load_cut(&set, file, file->bytes.len);
        bool is_text = !memchr(file->bytes.at, '\0', file->bytes.len);
        size_t silent = 0;

        assert_string_equal(jitlog_name(jitlog_detect(file->bytes, &certainty)), name);
        expect(!whole->warnings.lines.len, file, file->bytes.len, whole->warnings.lines.at[0]);
        assert_true(total_of(whole, whole->metrics.at, "Stub:work") > 0);
        for (size_t length = 0; length < file->bytes.len; length++) {
            struct profile *cut = load_cut(&set, file, length);

            silent = cut && !cut->warnings.lines.len ? silent + 1 : 0;
            /* The shortest record is one byte long. */
            expect(is_text || silent <= 2, file, length, "no warning inside a record");
            expect(!cut || has_all_weight(cut, whole), file, length, "the weight changed");
            profile_free(cut);
        }
        profile_free(whole);
    }
    fixtures_free(&set);
}

/* ---- Chunks ---- */

/* Calls the reader directly, since detection would gather a small file into one window. */
static void describe_reading(struct buf *out, const struct reader *reader, struct span bytes,
                             size_t chunk)
{
    struct load_request request = {.readers = readers, .symbols.max_size = LIMIT_HELD};
    struct builder builder;
    struct error err;
    struct load ld = {.in = input_of_bytes("file", bytes, chunk, &err),
                      .builder = &builder,
                      .request = &request,
                      .err = &err};

    builder_init(&builder);
    ld.warnings = &builder.profile->warnings;
    builder_begin_capture(&builder, "file", reader->name, false);
    assert_true(reader->read(&ld));
    builder_settle_capture(&builder);
    builder_end_capture(&builder);
    input_close(ld.in);

    struct profile *profile = builder_finish(&builder);
    must_write(out, profile, profile->has_edges ? "dot" : "folded", "raw");
    must_write(out, profile, "threads", "");
    for (size_t i = 0; i < profile->warnings.lines.len; i++)
        buf_puts(out, profile->warnings.lines.at[i]);
    profile_free(profile);
}

static void tiny_chunks_read_the_same(void **state)
{
    static const size_t chunks[] = {1, 2, 3, 7, 61};
    const struct reader *reader = *state;
    struct fixtures set = fixtures_read("fixtures/formats", reader->name);

    for (size_t i = 0; i < set.files.len; i++) {
        struct buf at_once = {0}, in_chunks = {0};

        describe_reading(&at_once, reader, set.files.at[i].bytes, 0);
        for (size_t k = 0; k < ARRAY_LEN(chunks); k++) {
            buf_clear(&in_chunks);
            describe_reading(&in_chunks, reader, set.files.at[i].bytes, chunks[k]);
            assert_string_equal(buf_text(&in_chunks), buf_text(&at_once));
        }
        buf_free(&at_once);
        buf_free(&in_chunks);
    }
    fixtures_free(&set);
}

int main(void)
{
    struct test_list tests = {0};

    for (size_t i = 0; readers[i]; i++) {
        TEST_ROW(&tests, captures_cut_at_every_length, readers[i]);
        TEST_ROW(&tests, tiny_chunks_read_the_same, readers[i]);
    }
    for (size_t i = 0; symfile_kinds[i]; i++)
        TEST_ROW(&tests, symbols_cut_at_every_length, symfile_kinds[i]);
    for (enum jitlog_kind kind = 0; kind < JITLOG_KINDS; kind++)
        TEST_NAMED(&tests, jit_logs_cut_at_every_length, jitlog_name(kind), jitlog_name(kind));
    return test_list_run(&tests);
}
