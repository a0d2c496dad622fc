/* The pool, and files that it reads in pieces. `make check-threads` adds TSan. */
#include "support.h"

#include <unistd.h>

#include "base/pool.h"
#include "fixtures.h"
#include "formats/readers.h"
#include "io/read_ahead.h"

enum { SIZE = 9 << 20 };

struct sample_file {
    char path[sizeof "/tmp/profnav-test-XXXXXX"];
    int fd;
    struct buf text;
};

/* Lines are mostly short. Some are about as long as a piece's margin, and some span pieces. */
static int write_file(void **state)
{
    struct sample_file *file = *state = NEW(struct sample_file);
    uint64_t seed = 6;

    *file = (struct sample_file){.path = "/tmp/profnav-test-XXXXXX"};
    while (file->text.len < SIZE) {
        uint32_t kind = random_below(&seed, 400);
        uint32_t most = kind == 0 ? 1500000 : kind < 20 ? 2 * PIECE_MARGIN : 200;

        for (uint32_t left = random_below(&seed, most); left; left--)
            buf_putc(&file->text, (char)('a' + random_below(&seed, 26)));
        buf_putc(&file->text, '\n');
    }
    file->fd = mkstemp(file->path);
    return write(file->fd, file->text.at, file->text.len) != (ssize_t)file->text.len;
}

static int remove_file(void **state)
{
    struct sample_file *file = *state;

    close(file->fd);
    unlink(file->path);
    buf_free(&file->text);
    free(file);
    return 0;
}

static struct input *open_ahead(const struct sample_file *file, const struct progress *progress)
{
    struct error err;

    return input_read_ahead(input_open(file->path, progress, &err), (struct ahead_request){0});
}

/* Returns what is left of the text, which the lines must spell. */
static struct span take_lines(struct input *in, struct span text, size_t leave)
{
    static const char zeros[INPUT_PADDING];

    for (struct span line; text.len > leave && input_line(in, &line);) {
        assert_true(span_equal(line, span_field(&text, '\n')));
        assert_memory_equal(in->end, zeros, INPUT_PADDING);
    }
    return text;
}

static void lines_are_those_of_the_file(void **state)
{
    const struct sample_file *file = *state;
    struct input *in = open_ahead(file, NULL);

    assert_int_equal(take_lines(in, buf_span(&file->text), 0).len, 0);
    assert_int_equal(input_peek(in, 1).len, 0);
    assert_int_equal(in->state, INPUT_ENDED);
    input_close(in);
}

static void the_rest_can_be_held_whole(void **state)
{
    const struct sample_file *file = *state;
    struct input *in = open_ahead(file, NULL);
    struct span rest = take_lines(in, buf_span(&file->text), SIZE / 2), all;

    assert_true(input_peek_all(in, SIZE, &all));
    assert_true(span_equal(all, rest));
    input_close(in);
}

static bool stop_halfway(void *context, const char *what, uint64_t done, uint64_t total)
{
    (void)context;
    (void)what;
    return done < total / 2;
}

static void it_can_be_cancelled(void **state)
{
    const struct sample_file *file = *state;
    const struct progress progress = {.report = stop_halfway};
    struct input *in = open_ahead(file, &progress);

    assert_in_range(take_lines(in, buf_span(&file->text), 0).len, SIZE / 4, SIZE * 3 / 4);
    assert_int_equal(in->error.kind, ERROR_CANCELLED);
    input_close(in);
}

static void a_file_that_shrinks_gives_its_whole_lines(void **state)
{
    const struct sample_file *file = *state;
    struct input *in = open_ahead(file, NULL);
    struct span rest = take_lines(in, buf_span(&file->text), SIZE * 7 / 8);
    const char *newline = memrchr(file->text.at, '\n', SIZE - 1);

    assert_int_equal(ftruncate(file->fd, SIZE - 1), 0);
    assert_ptr_equal(take_lines(in, rest, 0).at, newline + 1);
    assert_int_equal(in->state, INPUT_DAMAGED);
    assert_contains(in->error.text, "shrank");
    input_close(in);
}

/* ---- Whole loads ---- */

static uint64_t fingerprint(struct span bytes, size_t piece_size, unsigned jobs)
{
    struct error err;

    pool_set_jobs(jobs);

    struct profile *p = fixtures_load(
        &(struct fixtures){0}, bytes,
        (struct load_request){.piece_size = piece_size, .symbols.max_size = SIZE}, &err);
    uint64_t hash = fixtures_fingerprint(p, &err);
    profile_free(p);
    return hash;
}

static void check_in_pieces(struct span bytes, uint64_t *seed)
{
    uint64_t whole = fingerprint(bytes, 0, 1);

    for (unsigned jobs = 1; jobs <= 4; jobs++)
        assert_int_equal(fingerprint(bytes, 1 + random_below(seed, (uint32_t)bytes.len), jobs),
                         whole);
    assert_int_equal(fingerprint(bytes, bytes.len + PIECE_MARGIN, 2), whole);
}

static void pieces_and_threads_change_nothing_even_in_a_damaged_file(void **state)
{
    static const char damage[] = "\n \t;{}\",x9\0";
    uint64_t seed = 18;

    (void)state;
    for (const struct reader *const *reader = readers; *reader; reader++) {
        struct fixtures set = fixtures_read("fixtures/formats", (*reader)->name);

        for (size_t i = 0; i < set.files.len; i++) {
            struct span bytes = set.files.at[i].bytes;
            char *copy = mem_copy(bytes.at, bytes.len, 1);

            for (int round = 0; round < ((*reader)->scanner ? 20 : 1); round++) {
                check_in_pieces((struct span){copy, bytes.len}, &seed);
                copy[random_below(&seed, (uint32_t)bytes.len)] =
                    damage[random_below(&seed, sizeof damage - 1)];
            }
            free(copy);
        }
        fixtures_free(&set);
    }
}

static void scan_length(struct span line, struct notes *notes)
{
    struct note *note = notes_add(notes, sizeof *note + sizeof line.len);

    memcpy(note + 1, &line.len, sizeof line.len);
}

static void every_line_has_its_note_and_most_are_made_ahead(void **state)
{
    static const struct scanner scanner = {.line = scan_length};
    const struct sample_file *file = *state;
    struct error err;
    struct input *in = input_read_ahead(input_open(file->path, NULL, &err),
                                        (struct ahead_request){.scanner = &scanner});
    struct span text = buf_span(&file->text);
    size_t ahead = 0, len;

    for (const struct note *note; (note = input_scan_line(in, &scanner));) {
        memcpy(&len, note + 1, sizeof len);
        assert_int_equal(len, span_field(&text, '\n').len);
        ahead += note->lines;
    }
    assert_int_equal(text.len, 0);
    assert_in_range(ahead, in->line / 2, in->line - 1);
    input_close(in);
}

/* ---- The pool ---- */

enum { PARTS = 40 };

static void count_part(void *counts, size_t part)
{
    ((int *)counts)[part]++;
}

static void count_row(void *counts, size_t row)
{
    pool_for(PARTS, count_part, (int *)counts + row * PARTS);
}

static void loops_within_loops_run_each_part_once(void **state)
{
    int counts[PARTS * PARTS] = {0};

    (void)state;
    for (unsigned jobs = 1; jobs <= 5; jobs++) {
        pool_set_jobs(jobs);
        pool_for(0, count_row, counts);
        pool_for(PARTS, count_row, counts);
    }
    for (size_t i = 0; i < ARRAY_LEN(counts); i++)
        assert_int_equal(counts[i], 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_within_loops_run_each_part_once),
        cmocka_unit_test(pieces_and_threads_change_nothing_even_in_a_damaged_file),
        cmocka_unit_test(every_line_has_its_note_and_most_are_made_ahead),
        cmocka_unit_test(lines_are_those_of_the_file),
        cmocka_unit_test(the_rest_can_be_held_whole),
        cmocka_unit_test(it_can_be_cancelled),
        cmocka_unit_test(a_file_that_shrinks_gives_its_whole_lines), /* last: it cuts the file */
    };

    return cmocka_run_group_tests(tests, write_file, remove_file);
}
