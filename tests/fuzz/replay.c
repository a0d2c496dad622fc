/* Runs each target on its seeds and on what fuzzing once found. A broken promise aborts. */
#include "../unit/rows.h"
#include "io/file.h"
#include "target.h"

static void run_all(const struct fuzz_target *target, const struct fixtures *set)
{
    for (size_t i = 0; i < set->files.len; i++) {
        print_message("# %s\n", set->files.at[i].path);
        target->run(target, set->files.at[i].bytes);
    }
}

static void replay(void **state)
{
    const struct fuzz_target *target = *state;
    struct fixtures finds = fixtures_read("fuzz/finds", target->name);

    assert_true(target->fixtures.files.len + finds.files.len > 0);
    run_all(target, &target->fixtures);
    run_all(target, &finds);
    fixtures_free(&finds);
}

static void other_files_are_out_of_reach(void **state)
{
    struct error err;
    struct input *own = input_open(confined_file(SPAN("text")), NULL, &err);

    (void)state;
    assert_true(span_is(input_peek(own, 5), "text"));
    input_close(own);
    assert_null(input_open("/proc/self/exe", NULL, &err));
    assert_false(file_is_regular("/proc/self/exe"));
}

int main(void)
{
    struct fuzz_targets targets;
    struct test_list tests = {0};

    targets_init(&targets);
    TEST_ONE(&tests, other_files_are_out_of_reach);
    for (size_t i = 0; i < targets.list.len; i++)
        TEST_ROW(&tests, replay, &targets.list.at[i]);

    int failures = test_list_run(&tests);
    targets_free(&targets);
    return failures;
}
