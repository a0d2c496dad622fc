/* One cmocka test for each row of a table. The row is the test's state. */
#pragma once

#include "support.h"

struct test_list {
    VEC(struct CMUnitTest) tests;
    struct arena names;
};

#define TEST_ONE(list, function)                                                                   \
    vec_push(&(list)->tests, (struct CMUnitTest){.name = #function, .test_func = function})
#define TEST_NAMED(list, function, name, row) test_list_add(list, function, #function, name, row)
#define TEST_ROW(list, function, row) TEST_NAMED(list, function, (row)->name, row)

static inline void test_list_add(struct test_list *list, CMUnitTestFunction function,
                                 const char *function_name, const char *row_name, const void *row)
{
    struct CMUnitTest test = {.name = arena_printf(&list->names, "%s: %s", function_name, row_name),
                              .test_func = function};

    memcpy(&test.initial_state, &row, sizeof row); /* cmocka has no const state */
    vec_push(&list->tests, test);
}

/* Runs and frees the list. Returns the number of failures. */
static inline int test_list_run(struct test_list *list)
{
    int failures = _cmocka_run_group_tests("tests", list->tests.at, list->tests.len, NULL, NULL);

    vec_free(&list->tests);
    arena_free(&list->names);
    return failures;
}
