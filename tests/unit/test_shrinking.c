/* A capture that its recorder truncates while it is being read. */
#include "support.h"

#include <unistd.h>

#include "formats/readers.h"

/* Far more than is read ahead. */
enum { LINES = 1000000, LINE_BYTES = sizeof "main;work 25\n" - 1 };

struct shrinking {
    char path[sizeof "/tmp/profnav-test-XXXXXX"];
    int fd;
    uint64_t when; /* this many bytes have been read */
    off_t left;
};

static bool shrink(void *context, const char *what, uint64_t done, uint64_t total)
{
    const struct shrinking *file = context;

    (void)what;
    (void)total;
    return done < file->when || ftruncate(file->fd, file->left) == 0;
}

static struct profile *load_shrinking(uint64_t when, off_t left, struct error *err)
{
    struct shrinking file = {.path = "/tmp/profnav-test-XXXXXX", .when = when, .left = left};
    struct load_request request = {
        .readers = readers, .files = &(struct load_file){.path = file.path}, .file_count = 1};
    struct buf text = {0};

    file.fd = mkstemp(file.path);
    for (int i = 0; i < LINES; i++)
        buf_puts(&text, "main;work 25\n");
    assert_int_equal(write(file.fd, text.at, text.len), text.len);
    buf_free(&text);

    struct profile *profile = load_profile(&request, &(struct progress){shrink, &file}, err);
    close(file.fd);
    unlink(file.path);
    return profile;
}

static void whole_lines_are_kept_with_a_warning(void **state)
{
    enum { KEPT = LINES * 3 / 4 };
    struct error err;
    /* The cut leaves "main;work 2". */
    struct profile *profile =
        load_shrinking(LINES * LINE_BYTES / 3, (KEPT + 1) * LINE_BYTES - 2, &err);

    (void)state;
    assert_non_null(profile);
    assert_contains(profile->warnings.first_damage, "shrank");
    assert_int_equal(profile->metrics.at[0].magnitude, KEPT * 25);
    profile_free(profile);
}

static void a_file_emptied_at_once_is_refused(void **state)
{
    struct error err;

    (void)state;
    assert_null(load_shrinking(0, 0, &err));
    assert_contains(err.text, "profnav-test-");
    assert_contains(err.text, "shrank");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(whole_lines_are_kept_with_a_warning),
        cmocka_unit_test(a_file_emptied_at_once_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
