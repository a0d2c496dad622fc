/* Files that are large enough to be read on a second thread. `make check-threads` adds TSan. */
#include "support.h"

#include <unistd.h>

#include "io/input.h"
#include "io/source.h"

enum { SIZE = 9 << 20 };

struct sample_file {
    char path[sizeof "/tmp/profnav-test-XXXXXX"];
    int fd;
    struct buf text;
};

/* Lines are mostly short. Some are about as long as a block's margin, and some span blocks. */
static int write_file(void **state)
{
    struct sample_file *file = *state = NEW(struct sample_file);
    uint64_t seed = 6;

    *file = (struct sample_file){.path = "/tmp/profnav-test-XXXXXX"};
    while (file->text.len < SIZE) {
        uint32_t kind = random_below(&seed, 400);
        uint32_t most = kind == 0 ? 1500000 : kind < 20 ? 2 * SOURCE_MARGIN : 200;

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
    struct error err;
    struct input *in = input_open(file->path, NULL, &err);

    assert_int_equal(take_lines(in, buf_span(&file->text), 0).len, 0);
    assert_true(in->borrows);
    assert_int_equal(input_peek(in, 1).len, 0);
    assert_int_equal(in->state, INPUT_ENDED);
    input_close(in);
}

static void the_rest_can_be_held_whole(void **state)
{
    const struct sample_file *file = *state;
    struct error err;
    struct input *in = input_open(file->path, NULL, &err);
    struct span rest = take_lines(in, buf_span(&file->text), SIZE / 2), all;

    assert_true(in->borrows);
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
    struct error err;
    struct input *in = input_open(file->path, &progress, &err);

    assert_in_range(take_lines(in, buf_span(&file->text), 0).len, SIZE / 4, SIZE * 3 / 4);
    assert_int_equal(in->error.kind, ERROR_CANCELLED);
    input_close(in);
}

static void a_file_that_shrinks_gives_its_whole_lines(void **state)
{
    const struct sample_file *file = *state;
    struct error err;
    struct input *in = input_open(file->path, NULL, &err);
    struct span rest = take_lines(in, buf_span(&file->text), SIZE * 7 / 8);
    const char *newline = memrchr(file->text.at, '\n', SIZE - 1);

    assert_int_equal(ftruncate(file->fd, SIZE - 1), 0);
    assert_ptr_equal(take_lines(in, rest, 0).at, newline + 1);
    assert_int_equal(in->state, INPUT_DAMAGED);
    assert_contains(in->error.text, "shrank");
    input_close(in);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_those_of_the_file), cmocka_unit_test(the_rest_can_be_held_whole),
        cmocka_unit_test(it_can_be_cancelled),
        cmocka_unit_test(a_file_that_shrinks_gives_its_whole_lines), /* last: it cuts the file */
    };

    return cmocka_run_group_tests(tests, write_file, remove_file);
}
