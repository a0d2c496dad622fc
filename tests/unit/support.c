#include "support.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/thread.h"
#include "formats/readers.h"
#include "query/options.h"

uint64_t random_next(uint64_t *state)
{
    *state += 1;
    return hash_mix(*state, 0x5eed);
}

uint32_t random_below(uint64_t *state, uint32_t limit)
{
    return (uint32_t)(random_next(state) % limit);
}

static void must(bool ok, const struct error *err)
{
    if (!ok)
        print_error("%s\n", err->text);
    assert_true(ok);
}

void read_source_file(struct buf *out, const char *path)
{
    const char *root = getenv("SOURCE_ROOT");
    struct buf full = {0};
    char block[4096];

    buf_printf(&full, "%s/%s", root ? root : ".", path);
    FILE *file = fopen(buf_text(&full), "rb");
    assert_non_null(file);
    for (size_t got; (got = fread(block, 1, sizeof block, file)) > 0;)
        buf_add(out, (struct span){block, got});
    fclose(file);
    buf_free(&full);
}

struct profile *try_load(struct span bytes, const char *format, struct error *err)
{
    struct load_file file = {.path = "test", .bytes = bytes};
    struct load_request request = {.readers = readers,
                                   .files = &file,
                                   .file_count = 1,
                                   .format = format,
                                   .symbols.max_size = LIMIT_HELD};

    return load_profile(&request, NULL, err);
}

struct profile *must_load(const char *text)
{
    struct error err;
    struct profile *profile = try_load(span_of(text), NULL, &err);

    must(profile != NULL, &err);
    return profile;
}

struct trickle {
    struct span rest;
    size_t chunk;
    int fd;
};

static void *write_slowly(void *context)
{
    struct trickle *t = context;

    while (t->rest.len && write(t->fd, t->rest.at, MIN(t->chunk, t->rest.len)) > 0)
        t->rest = span_from(t->rest, t->chunk);
    close(t->fd);
    return NULL;
}

static void keep_snapshot(void *profiles, struct profile *snapshot)
{
    vec_push((profile_vec *)profiles, snapshot);
}

profile_vec load_slowly(struct span bytes, size_t chunk, int64_t window)
{
    profile_vec profiles = {0};
    struct error err;
    pthread_t writer;
    char path[32];
    int ends[2];

    assert_int_equal(pipe2(ends, O_DIRECT), 0); /* so each read takes one write */
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    must(thread_start(&writer, write_slowly, &(struct trickle){bytes, chunk, ends[1]}, &err), &err);

    struct load_request request = {.readers = readers,
                                   .files = &(struct load_file){.path = path},
                                   .file_count = 1,
                                   .symbols.max_size = LIMIT_HELD,
                                   .watcher = &(struct watcher){keep_snapshot, &profiles, 0},
                                   .window = window};
    struct profile *last = load_profile(&request, NULL, &err);
    close(ends[0]);
    pthread_join(writer, NULL);
    vec_push(&profiles, last);
    return profiles;
}

void profiles_free(profile_vec *profiles)
{
    for (size_t i = 0; i < profiles->len; i++)
        profile_free(profiles->at[i]);
    vec_free(profiles);
}

struct query query_of(struct arena *arena, const char *options)
{
    struct query query = {0};
    struct error err;

    for (struct span rest = span_of(options); rest.len;) {
        struct span value = span_field(&rest, '|');
        const struct option_row *option = option_named(query_options, span_word(&value));

        assert_non_null(option);
        must(option_set(option, &query, value.len ? arena_copy(arena, span_trim(value)) : NULL,
                        arena, &err),
             &err);
    }
    return query;
}

static bool write_to(FILE *stream, struct engine *engine, const struct query *query,
                     const char *name, struct error *err)
{
    struct write_job job = {
        .report = report_named(name), .chains = ROWS_DEFAULT, .command = {"profnav", ""}};
    struct table table = {.out = stream,
                          .form = FORM_TSV,
                          .engine = engine,
                          .view = name,
                          .limit = SIZE_MAX,
                          .err = err};

    for (size_t i = 0; export_names[i]; i++)
        if (strcmp(export_names[i], name) == 0)
            return write_export(engine, query, &exports[i], stream, err);
    assert_non_null(job.report);
    bool ok = job.report->write(&table, query, &job);
    return table_end(&table) && ok;
}

void must_write(struct buf *out, const struct profile *profile, const char *name,
                const char *options)
{
    struct rules rules = {0};
    struct error err;
    struct query query = query_of(&rules.arena, options);
    char *text;
    size_t len;
    FILE *stream = open_memstream(&text, &len);

    must(rules_add_defaults(&rules, &err), &err);
    struct engine *engine = engine_new(profile, &rules, NULL);
    must(write_to(stream, engine, &query, name, &err), &err);
    fclose(stream);
    buf_add(out, (struct span){text, len});
    free(text);
    engine_free(engine);
    rules_free(&rules);
}

void assert_written(const struct profile *profile, const char *name, const char *options,
                    const char *expected)
{
    struct buf text = {0};

    must_write(&text, profile, name, options);
    assert_string_equal(buf_text(&text), expected);
    buf_free(&text);
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        print_error("'%s' is not in:\n%s\n", part, text);
    assert_non_null(strstr(text, part));
}
